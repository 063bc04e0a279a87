"""Runs HashClient against memcached servers on loopback."""

import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

import pytest
from pymemcache import Client, HashClient

from ringlab import PymemcacheHasher, Ring

KEYS = [f"user:{i}" for i in range(300)]


def wait_until(condition: Callable[[], bool], timeout: float = 10) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"condition is false after {timeout} s"
        time.sleep(0.01)


class Server:
    def __init__(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.name = f"127.0.0.1:{self.port}"

    def start(self) -> None:
        # memcached requires --user when run as root, and ignores it otherwise.
        options = ["--listen=127.0.0.1", f"--port={self.port}", "--user=nobody"]
        self.process = subprocess.Popen(["memcached", *options])
        wait_until(self.is_listening)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def is_listening(self) -> bool:
        with socket.socket() as connection:
            return connection.connect_ex(("127.0.0.1", self.port)) == 0

    def list_keys(self) -> set[str]:
        with closing(Client(self.name)) as client:
            return set(client.get_many(KEYS))


@pytest.fixture
def servers() -> Iterator[list[Server]]:
    started = []
    try:
        for _ in range(4):
            started.append(Server())
            started[-1].start()
        yield started
    finally:
        for server in started:
            server.stop()


def store_keys(client: HashClient) -> None:
    for key in KEYS:
        assert client.set(key, "value", noreply=False)


def assert_placement(servers: list[Server], ring: Ring) -> None:
    for server in servers:
        expected = {key for key in KEYS if ring.get(key) == server.name}
        assert expected
        assert server.list_keys() == expected


def test_class_is_a_hasher_without_arguments(servers: list[Server]) -> None:
    names = [server.name for server in servers]
    with closing(HashClient(names, hasher=PymemcacheHasher)) as client:
        store_keys(client)
    assert_placement(servers, Ring(names))


def test_weights_apply_by_server_name(servers: list[Server]) -> None:
    weights = {server.name: 1 + index for index, server in enumerate(servers)}
    hasher = partial(PymemcacheHasher, "libmemcached-ketama", weights)
    with closing(HashClient(list(weights), hasher=hasher)) as client:
        store_keys(client)
    assert_placement(servers, Ring(weights, "libmemcached-ketama"))


def test_server_without_a_weight_is_rejected() -> None:
    with pytest.raises(ValueError, match="no entry for server 'b:11211'"):
        PymemcacheHasher(weights={"a:11211": 2}).add_node("b:11211")


@pytest.mark.parametrize("algorithm", ["rendezvous", "jump", "memento"])
def test_failure_remaps_only_that_servers_keys_until_it_recovers(
    servers: list[Server], algorithm: str
) -> None:
    names = [server.name for server in servers]
    hasher = partial(PymemcacheHasher, algorithm)
    client = HashClient(names, hasher=hasher, retry_attempts=0, ignore_exc=True)
    with closing(client):
        store_keys(client)
        failed, *healthy = servers
        lost_keys = failed.list_keys()
        failed.stop()
        assert {key for key in KEYS if client.get(key) is None} == lost_keys
        assert client.hasher.ring.down == [failed.name]
        store_keys(client)
        assert_placement(healthy, Ring(names, algorithm, down=[failed.name]))

        failed.start()
        client.dead_timeout = 0
        store_keys(client)
        assert failed.list_keys() == lost_keys
        assert client.hasher.ring.get_many(KEYS) == Ring(names, algorithm).get_many(
            KEYS
        )
