from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from ringlab import Ring

KEYS = [f"user:{i}" for i in range(1000)]


def test_concurrent_updates_are_not_lost() -> None:
    ring = Ring([], "vnode")
    names = [f"node-{i}" for i in range(200)]
    with ThreadPoolExecutor(8) as executor:
        list(executor.map(ring.add, names))
    assert ring.get_many(KEYS) == Ring(names, "vnode").get_many(KEYS)


def test_lookups_see_whole_memberships_during_syncs() -> None:
    clusters = [[f"{prefix}-{i}" for i in range(50)] for prefix in "ab"]
    expected = [Ring(names, "vnode").get_many(KEYS) for names in clusters]
    ring = Ring(clusters[0], "vnode")
    with ThreadPoolExecutor(2) as executor:
        futures = [executor.submit(ring.sync, names) for names in clusters * 20]
        for future in futures:
            assert ring.get_many(KEYS) in expected
            assert ring.get(KEYS[0]) in (expected[0][0], expected[1][0])
            future.result()


def test_get_many_ignores_a_change_during_iteration() -> None:
    ring = Ring(["old"])

    def generate_keys() -> Iterator[str]:
        yield from KEYS
        ring.sync(["new"])
        yield from KEYS

    assert set(ring.get_many(generate_keys())) == {"old"}
    assert ring.get("key") == "new"
