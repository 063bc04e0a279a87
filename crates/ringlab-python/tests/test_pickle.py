import copy
import pickle
import random

import pytest

from ringlab import Ring, list_algorithms

KEYS = [f"user:{i}" for i in range(1000)]


@pytest.mark.parametrize("algorithm", [*list_algorithms(), "dx:capacity=50:hash=md5"])
def test_unpickled_ring_agrees_after_the_same_changes(algorithm: str) -> None:
    rng = random.Random(0)
    ring = Ring([f"node-{i}" for i in range(20)], algorithm, down=["node-3"])
    for step in range(12):
        restored = pickle.loads(pickle.dumps(ring))
        assert restored.algorithm == ring.algorithm
        assert list(restored.nodes.items()) == list(ring.nodes.items())
        assert restored.down == ring.down
        assert restored.get_many(KEYS) == ring.get_many(KEYS)

        removed_name = rng.choice(list(ring.nodes))
        for client in ring, restored:
            if step % 3 == 2:
                client.add(f"added-{step}")
            else:
                client.remove(removed_name)
        assert restored.get_many(KEYS) == ring.get_many(KEYS)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_preserves_weights(protocol: int) -> None:
    ring = Ring({"é": 3, "b": 0, "c": 2}, "vnode:vnodes=7", down=["c"])
    restored = pickle.loads(pickle.dumps(ring, protocol))
    assert (restored.nodes, restored.down) == ({"é": 3, "b": 0, "c": 2}, ["c"])


def test_pickle_of_release_0_3_loads() -> None:
    stored = b"""cringlab\nRing\n((tVmemento\ntRV{"nodes":[\
{"name":"a","weight":1,"zone":null,"down":false},\
{"name":"c","weight":1,"zone":null,"down":false}],"vacated":[1]}\nb."""
    expected = Ring(["a", "b", "c"], "memento")
    expected.remove("b")
    assert pickle.loads(stored).get_many(KEYS) == expected.get_many(KEYS)


def test_copy_is_independent() -> None:
    ring = Ring(["a", "b"])
    copy.copy(ring).remove("a")
    assert "a" in ring
