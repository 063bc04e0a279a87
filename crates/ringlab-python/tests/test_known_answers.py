"""Checks docs/placement/known-answers.json, whose `format` member defines the cases."""

import json
import struct
from pathlib import Path

import pytest
from xxhash import xxh3_64_hexdigest

import ringlab

ANSWERS_PATH = Path(__file__).parents[3] / "docs/placement/known-answers.json"
ANSWERS = json.loads(ANSWERS_PATH.read_bytes())
# The package has no zone-aware replicas.
FALLBACK_CASES = [case for case in ANSWERS["fallbacks"] if "across_zones" not in case]


def format_case_id(case: dict) -> str:
    return f"{case['algorithm']}-{case['cluster']}-{case.get('changes')}"


def build_ring(case: dict) -> tuple[ringlab.Ring, dict[str, int]]:
    """Return the ring after the case's changes, and each name's cluster index."""
    weights = {n["name"]: n["weight"] for n in ANSWERS["clusters"][case["cluster"]]}
    names = list(weights)
    ring = ringlab.Ring(weights, case["algorithm"])
    for change in ANSWERS["changes"][case["changes"]] if "changes" in case else []:
        [(method, indices)] = change.items()
        listed = {names[index]: weights[names[index]] for index in indices}
        if method == "sync_incremental":
            ring.sync_incremental(listed)
            continue
        for name, weight in listed.items():
            getattr(ring, method)(*([name, weight] if method == "add" else [name]))
    return ring, {name: index for index, name in enumerate(names)}


def generate_keys(case: dict) -> list[str]:
    return [f"{case['key_prefix']}{i}" for i in range(case["key_count"])]


def test_every_algorithm_has_known_answers() -> None:
    for cases in ANSWERS["owners"], FALLBACK_CASES:
        recorded = {case["algorithm"].partition(":")[0] for case in cases}
        assert recorded == set(ringlab.list_algorithms())


@pytest.mark.parametrize("case", ANSWERS["owners"], ids=format_case_id)
def test_owners_and_replicas_match_known_answers(case: dict) -> None:
    ring, indices = build_ring(case)
    keys = generate_keys(case)
    owners = [ring.get(key) for key in keys]
    assert ring.get_many(keys) == owners
    assert [indices[owner] for owner in owners[:8]] == case["first_nodes"]

    if case["replica_count"] == 1:
        rows = [(indices[owner], 0, 0) for owner in owners]
    else:
        rows = [[indices[name] for name in ring.get_replicas(key, 3)] for key in keys]
    packed = b"".join(struct.pack("<3I", *row) for row in rows)
    assert xxh3_64_hexdigest(packed) == case["digest"]


@pytest.mark.parametrize("case", FALLBACK_CASES, ids=format_case_id)
def test_fallbacks_match_known_answers(case: dict) -> None:
    ring, indices = build_ring(case)
    orders = (ring.get_fallbacks(key, len(ring)) for key in generate_keys(case))
    nodes = [indices[name] for order in orders for name in order]
    assert nodes[:8] == case["first_nodes"]
    assert xxh3_64_hexdigest(bytes(nodes)) == case["digest"]
