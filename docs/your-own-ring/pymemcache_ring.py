"""pymemcache's HashClient as a placement program. It ignores weights."""

import sys
from pathlib import Path

from pymemcache.client.rendezvous import RendezvousHash

lines = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
ring = RendezvousHash([line.split("\t")[0] for line in lines])
for line in sys.stdin:
    key = line.removesuffix("\n")
    sys.stdout.write(f"{key}\t{ring.get_node(key)}\n")
