//! The fast paths that a ring can offer to `ringlab-zones`.

use std::fmt::Debug;

/// Computes the first zone-aware replicas of a key directly.
pub trait ZoneSearch: Debug + Send + Sync {
    /// Fills as long a prefix of `indices` as it can determine, and returns its length. The ring
    /// must have at least `indices.len()` live nodes.
    fn fill_replicas(&self, hash: u64, indices: &mut [u32]) -> usize;

    /// Returns the memory in bytes, `self` included.
    fn memory_bytes(&self) -> usize;
}

/// Searches a subset of a ring's live nodes in replica order, without visiting the other nodes.
pub trait SubsetSearch: Debug + Send + Sync {
    /// Returns the ring's index of the first node in the subset that satisfies `accept`.
    fn find_accepted(&self, hash: u64, accept: &mut dyn FnMut(usize) -> bool) -> Option<usize>;

    /// Returns the memory in bytes, `self` included.
    fn memory_bytes(&self) -> usize;
}
