from collections.abc import Mapping

from ringlab._ringlab import Ring


class PymemcacheHasher:
    """A hasher for pymemcache: `HashClient(servers, hasher=PymemcacheHasher)`.

    Pass arguments through `functools.partial`. `algorithm` is as for `Ring`. If
    `weights` is given, it must have each server's name: "host:port" or a socket path.
    """

    def __init__(
        self, algorithm: str = "rendezvous", weights: Mapping[str, int] | None = None
    ) -> None:
        self.ring = Ring([], algorithm)
        self._weights = weights

    def add_node(self, name: str) -> None:
        """Add a server, or return a removed one to service."""
        if name in self.ring:
            self.ring.mark_up(name)
        elif self._weights is None:
            self.ring.add(name)
        elif name in self._weights:
            self.ring.add(name, self._weights[name])
        else:
            raise ValueError(f"weights has no entry for server {name!r}")

    def remove_node(self, name: str) -> None:
        """Take a failed server out of service."""
        # The server keeps its index, so that on an order-dependent algorithm this
        # client agrees with the others again when the server recovers.
        self.ring.mark_down(name)

    def get_node(self, key: str | bytes) -> str | None:
        """Return the server for `key`, or None if no server is live."""
        return self.ring.get(key)
