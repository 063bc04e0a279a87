"""A port of ringlab's rendezvous hashing: rendezvous.py NODES [COPIES [ZONES]]."""

import math
import sys
from collections import Counter
from pathlib import Path

from xxhash import xxh3_64_intdigest as xxh3


def compute_score(combined_hash: int, weight: int) -> float:
    """Return a node's score for a key. The lowest score wins."""
    x = combined_hash * 0x85EBCA6B % 2**32
    draw = (x ^ (x >> 15) ^ (combined_hash >> 32)) * 0xC2B2AE35 % 2**32
    return -math.log(1 - (draw + 0.5) / 2**32) / weight


def spread_across_zones(names: list[bytes], zones: dict[bytes, bytes]) -> list[bytes]:
    """Return each zone's first node, then each zone's second, and so on."""
    zone_counts: Counter[bytes] = Counter()
    ranks = {}
    for name in names:
        ranks[name] = zone_counts[zones[name]]
        zone_counts[zones[name]] += 1
    return sorted(names, key=lambda name: ranks[name])


def read_table(path: str) -> dict[bytes, bytes]:
    """Read name<TAB>value lines."""
    rows = (line.split(b"\t") for line in Path(path).read_bytes().splitlines())
    return {name: value for name, value in rows}


weights = read_table(sys.argv[1])
replica_count = int(sys.argv[2]) if len(sys.argv) > 2 else 1
zones = read_table(sys.argv[3]) if len(sys.argv) > 3 else None
nodes = [(name, xxh3(name), int(text)) for name, text in weights.items() if int(text)]

for line in sys.stdin.buffer:
    key = line.removesuffix(b"\n")
    key_hash = xxh3(key)
    scores = (
        (compute_score(key_hash ^ name_hash, weight), name)
        for name, name_hash, weight in nodes
    )
    names = [name for _, name in sorted(scores)]
    if zones:
        names = spread_across_zones(names, zones)
    sys.stdout.buffer.write(b"\t".join([key, *names[:replica_count]]) + b"\n")
