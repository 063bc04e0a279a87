import doctest
import itertools
import re
from collections.abc import Callable
from pathlib import Path
from types import MappingProxyType

import pytest

from ringlab import Ring, list_algorithms

NAMES = ["a", "b", "c", "d", "e"]
KEYS = [f"user:{i}" for i in range(1000)]


def test_manual_examples_run() -> None:
    manual_path = Path(__file__).parents[3] / "docs/python.md"
    examples = "\n".join(
        re.findall(r"```pycon\n(.*?)```", manual_path.read_text("utf-8"), re.S)
    )
    test = doctest.DocTestParser().get_doctest(examples, {}, "python.md", None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert results.attempted > 0
    assert results.failed == 0


def test_default_algorithm_is_rendezvous() -> None:
    assert Ring(NAMES).get_many(KEYS) == Ring(NAMES, "rendezvous").get_many(KEYS)


def test_nodes_can_be_any_iterable_or_mapping() -> None:
    weights = dict.fromkeys(NAMES, 1)
    for nodes in tuple(NAMES), iter(NAMES), weights.keys(), MappingProxyType(weights):
        assert list(Ring(nodes, "jump").nodes.items()) == list(weights.items())
    assert Ring(set(NAMES)).nodes == weights


def test_str_key_is_its_utf8_bytes() -> None:
    class Key(str):
        pass

    ring = Ring(NAMES)
    keys = [f"clé\0{i}" for i in range(100)] + [""]
    expected = [ring.get(key.encode()) for key in keys]
    assert [ring.get(key) for key in keys] == expected
    assert ring.get_many(map(Key, keys)) == expected


@pytest.mark.parametrize("key_count", [0, 1, 255, 256, 257, 512])
def test_get_many_matches_get_at_batch_boundaries(key_count: int) -> None:
    ring, keys = Ring(NAMES), KEYS[:key_count]
    assert ring.get_many(iter(keys)) == [ring.get(key) for key in keys]


@pytest.mark.parametrize("algorithm", list_algorithms())
def test_key_has_no_owner_without_a_live_node(algorithm: str) -> None:
    # When every host is down, Envoy's panic mode uses them all.
    down = [] if algorithm.startswith("envoy") else NAMES
    for ring in Ring([], algorithm), Ring(down, algorithm, down=down):
        assert ring.get("key") is None
        assert ring.get_many(["key"]) == [None]
        assert ring.get_fallbacks("key", 3) == []


def test_key_that_the_hash_rejects_has_no_owner() -> None:
    ring = Ring(NAMES, "modulo:hash=identity")
    assert ring.get_many(["7", "user:7"]) == ["c", None]


def test_replica_count_is_limited_to_live_nodes() -> None:
    ring = Ring(NAMES, down=["b"])
    assert ring.get_replicas("key", 0) == []
    assert sorted(ring.get_replicas("key", 2**32 - 1)) == ["a", "c", "d", "e"]


def test_members_reflect_each_change() -> None:
    ring = Ring({"a": 1, "b": 2}, "VNODE:vnodes=10")
    ring.add("c", 3)
    ring.add("d")
    ring.remove("a")
    ring.reweight("b", 5)
    ring.mark_down("c")
    assert (ring.nodes, ring.down) == ({"b": 5, "c": 3, "d": 1}, ["c"])
    assert (len(ring), "c" in ring, "a" in ring, 1 in ring) == (3, True, False, False)
    assert repr(ring) == "<ringlab.Ring algorithm='vnode:vnodes=10' node_count=3>"


@pytest.mark.parametrize("algorithm", list_algorithms())
def test_sync_agrees_with_a_new_ring(algorithm: str) -> None:
    ring = Ring(NAMES, algorithm, down=["a"])
    names = ["a", "b", "x", "d", "e", "y"]
    assert ring.sync(names, down=["b"]) == (["x", "y"], ["c"])
    assert ring.get_many(KEYS) == Ring(names, algorithm, down=["b"]).get_many(KEYS)


@pytest.mark.parametrize("algorithm", ["jump", "modulo", "memento"])
def test_sync_rejects_a_changed_index_and_names_the_alternatives(
    algorithm: str,
) -> None:
    ring = Ring(NAMES, algorithm)
    with pytest.raises(ValueError, match='"c" from index 2 to 1') as error:
        ring.sync(["a", "c", "d", "e"])
    assert ring.get_many(KEYS) == Ring(NAMES, algorithm).get_many(KEYS)
    methods = re.findall("`(.*?)`", str(error.value))
    assert methods
    assert all(hasattr(ring, method) for method in methods)


def test_sync_incremental_keeps_history_and_sync_as_listed_discards_it() -> None:
    ring, names = Ring(NAMES, "memento"), ["a", "c", "d", "e"]
    previous_owners = ring.get_many(KEYS)
    ring.sync_incremental(names)
    pairs = zip(previous_owners, ring.get_many(KEYS), strict=True)
    assert {previous for previous, owner in pairs if previous != owner} == {"b"}

    with pytest.raises(ValueError, match="earlier removals"):
        ring.sync(names)
    ring.sync_as_listed(names)
    assert ring.get_many(KEYS) == Ring(names, "memento").get_many(KEYS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: Ring(NAMES, "ketama"), 'no algorithm is named "ketama"'),
        (lambda _: Ring(NAMES, "vnode:vnodes=0"), "vnode"),
        (lambda _: Ring({"a": 2**32 - 1}, "vnode"), "points and the limit is"),
        (lambda _: Ring(map(str, range(1000)), "maglev"), "set the table size"),
        (lambda ring: ring.sync(["a", "a"]), '"a" is listed twice'),
        (lambda ring: ring.sync({"a": 1, "b": 2}), "weights"),
        (lambda ring: ring.sync({"a": -1}), 'weight of node "a" .* not -1'),
        (lambda ring: ring.sync({"a": 2**32}), "from 0 to 4294967295"),
        (lambda ring: ring.sync(set(NAMES)), "order of a set"),
        (lambda ring: ring.sync(NAMES, down=["x"]), '"x" is in down but not in nodes'),
        (lambda ring: ring.sync(map(str, itertools.count())), "at most 250000 nodes"),
        (lambda ring: ring.remove("x"), 'no node is named "x"'),
        (lambda ring: ring.get_replicas("key", 2), "one owner"),
        (lambda ring: ring.get_fallbacks("key", -1), "count must be"),
        (lambda ring: ring.get("\ud800"), "surrogates"),
        (lambda ring: ring.restore_history("{"), "invalid history"),
        (lambda ring: ring.restore_history('{"nodes":[],"vacated":[9]}'), "9"),
    ],
)
def test_invalid_value_raises_and_changes_nothing(call: Callable, message: str) -> None:
    ring = Ring(NAMES, "jump")
    with pytest.raises(ValueError, match=message):
        call(ring)
    assert ring.dump_history() == Ring(NAMES, "jump").dump_history()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ring: ring.get(42), "a key must be str or bytes, not int"),
        (lambda ring: ring.get_many(["key", None]), "not NoneType"),
        (lambda ring: ring.get_many("key"), "keys must be a list"),
        (lambda ring: ring.sync("abc"), "nodes must be a list"),
        (lambda ring: ring.sync(NAMES, down="a"), "down must be a list"),
        (lambda ring: ring.sync([("a", 1)]), "name in nodes must be a str, not tuple"),
        (lambda ring: ring.sync({"a": 1.5}), 'weight of node "a" .* not float'),
    ],
)
def test_invalid_type_raises(call: Callable, message: str) -> None:
    with pytest.raises(TypeError, match=message):
        call(Ring(NAMES))
