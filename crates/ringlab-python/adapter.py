"""The package as a program for `ringlab check`: adapter.py NODES ALGORITHM."""

import sys
from pathlib import Path

import ringlab

rows = (row.split("\t") for row in Path(sys.argv[1]).read_text("utf-8").splitlines())
ring = ringlab.Ring({name: int(weight) for name, weight in rows}, sys.argv[2])
for line in sys.stdin.buffer:
    key = line.removesuffix(b"\n")
    sys.stdout.buffer.write(key + f"\t{ring.get(key) or ''}\n".encode())
