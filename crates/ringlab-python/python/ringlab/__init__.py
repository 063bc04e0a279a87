"""Consistent hashing, with the same placement as the ringlab crates for Rust."""

from ringlab._pymemcache import PymemcacheHasher
from ringlab._ringlab import Ring, list_algorithms

__all__ = ["PymemcacheHasher", "Ring", "list_algorithms"]
