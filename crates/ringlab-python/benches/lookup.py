"""Times lookups against the other Python implementations, and prints Markdown."""

import os
import platform
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from pymemcache.client.rendezvous import RendezvousHash
from uhashring import HashRing

from ringlab import Ring

NODE_COUNTS = [10, 100, 1000]
ROUND_COUNT = 21
KEYS = [f"user:{i}" for i in range(20_000)]
PORT_PATH = Path(__file__).parents[3] / "docs/your-own-ring/rendezvous.py"
BASELINE = "uhashring `get_node`"

# Runs one round, and returns the nanoseconds per key.
Timer = Callable[[], float]


def read_cpu_time() -> float:
    """Return the CPU nanoseconds of this process and its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time_ns() + (children.ru_utime + children.ru_stime) * 1e9


def create_timer(
    locate: Callable[[list[str]], Sequence[str | None]],
    keys: list[str],
    expected: Sequence[str | None],
) -> Timer:
    def time_round() -> float:
        start = read_cpu_time()
        owners = locate(keys)
        elapsed = read_cpu_time() - start
        assert owners == expected
        return elapsed / len(keys)

    return time_round


def create_loop_timer(
    get: Callable[[str], str | None], keys: list[str], names: list[str]
) -> Timer:
    expected = list(map(get, keys))
    assert set(expected) <= set(names)
    return create_timer(lambda keys: [get(key) for key in keys], keys, expected)


def create_port_timer(keys: list[str], names: list[str], directory: Path) -> Timer:
    """Time the port as the program that it is, minus a run with no keys."""
    nodes_path = directory / "nodes.tsv"
    nodes_path.write_text("".join(f"{name}\t1\n" for name in names))
    command = [sys.executable, str(PORT_PATH), str(nodes_path)]

    def run_port(keys: list[str]) -> list[str]:
        lines = "".join(f"{key}\n" for key in keys)
        output = subprocess.check_output(command, input=lines, text=True)
        return [line.split("\t")[1] for line in output.splitlines()]

    time_with_start_up = create_timer(run_port, keys, Ring(names).get_many(keys))

    def time_round() -> float:
        start = read_cpu_time()
        run_port([])
        start_up = read_cpu_time() - start
        return time_with_start_up() - start_up / len(keys)

    return time_round


def measure_cluster(node_count: int, directory: Path) -> dict[str, list[float]]:
    """Return each implementation's nanoseconds per key in each interleaved round."""
    names = [f"10.0.{i // 256}.{i % 256}:11211" for i in range(node_count)]
    ring = Ring(names)
    # The interpreted linear scans get fewer keys, so that a round stays short.
    port_keys = KEYS[: 200_000 // node_count]
    pymemcache_keys = KEYS[: 20_000 // node_count]
    timers = {
        "ringlab `get`, rendezvous": create_loop_timer(ring.get, KEYS, names),
        "ringlab `get_many`, rendezvous": create_timer(
            ring.get_many, KEYS, list(map(ring.get, KEYS))
        ),
        "ringlab `get`, vnode": create_loop_timer(
            Ring(names, "vnode").get, KEYS, names
        ),
        BASELINE: create_loop_timer(HashRing(names).get_node, KEYS, names),
        "pymemcache `RendezvousHash`": create_loop_timer(
            RendezvousHash(names).get_node, pymemcache_keys, names
        ),
        "rendezvous ported to Python": create_port_timer(port_keys, names, directory),
    }
    rounds = [[timer() for timer in timers.values()] for _ in range(ROUND_COUNT)]
    return {label: [row[i] for row in rounds] for i, label in enumerate(timers)}


def format_duration(times: list[float]) -> str:
    nanoseconds = statistics.median(times)
    if nanoseconds < 10_000:
        return f"{nanoseconds:,.0f} ns"
    return f"{nanoseconds / 1000:,.0f} µs"


def format_speedup(times: list[float], baseline_times: list[float]) -> str:
    ratios = [b / t for t, b in zip(times, baseline_times, strict=True)]
    low, median, high = statistics.quantiles(ratios, n=4)
    return f"{median:.1f} ({low:.1f} to {high:.1f})"


def print_row(label: str, cells: Sequence[str]) -> None:
    print("|", " | ".join([label, *cells]), "|")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        results = [measure_cluster(count, Path(directory)) for count in NODE_COUNTS]

    print_row("time per key", [f"{count:,} nodes" for count in NODE_COUNTS])
    print_row("---", ["--:"] * len(NODE_COUNTS))
    for label in results[0]:
        print_row(label, [format_duration(times[label]) for times in results])
    default_label = next(iter(results[0]))
    speedups = [format_speedup(t[default_label], t[BASELINE]) for t in results]
    print_row("speedup of the first row over uhashring", speedups)

    packages = [f"{name} {version(name)}" for name in ("uhashring", "pymemcache")]
    machine = f"{os.cpu_count()} {platform.machine()} cores"
    print(f"\nCPython {platform.python_version()}, {', '.join(packages)}; {machine}.")


if __name__ == "__main__":
    main()
