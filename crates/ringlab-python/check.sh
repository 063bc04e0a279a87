#!/usr/bin/env bash
# Builds the wheel, installs it in a clean environment, and runs every check on it.
# Needs Python 3.11 or later, and memcached.
# Usage: check.sh RINGLAB_BINARY
set -euo pipefail
ringlab=$(realpath "${1:?usage: check.sh RINGLAB_BINARY}")
cd "$(dirname "$0")"

work_directory=$PWD/target/check
python3 -m venv --clear "$work_directory"
export PATH=$work_directory/bin:$PATH
pip install --quiet --upgrade pip
pip install --quiet --group dev

ruff check
ruff format --check
mypy
cargo fmt --check
# Without --locked, because the library crates' dependencies change under the main lock file.
cargo clippy -- --deny warnings

pip wheel --quiet --wheel-dir "$work_directory" .
pip install --quiet --no-index "$work_directory"/ringlab-*-abi3-*.whl
python -m mypy.stubtest ringlab
pytest --quiet

nodes=$work_directory/nodes.txt
keys=$work_directory/keys.txt
printf '%s\n' cache-{1..11} caché-12 >"$nodes"
seq -f 'user:%g' 5000 >"$keys"
for algorithm in rendezvous vnode libmemcached-ketama; do
    "$ringlab" check --nodes "$nodes" --keys "$keys" --same-as "$algorithm" \
        -- python adapter.py '{nodes}' "$algorithm"
done
