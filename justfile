# List these recipes
default:
    @just --list --unsorted

# Write the report to results/, or with options run your own sweep
[positional-arguments]
bench *options:
    cargo run --release -- bench "$@"

# Benchmark against peer crates, and write results/peers.*
peers *benchmarks:
    cargo bench --package ringlab-benches --bench peers -- {{ benchmarks }}

# Run the criterion benchmarks, or those that match a pattern
[positional-arguments]
micro *pattern:
    cargo bench --package ringlab-benches --bench micro -- "$@"

# Run the tests
test:
    cargo test --workspace

# Check the format, the lints and the docs
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets --all-features --locked -- --deny warnings
    RUSTDOCFLAGS="--deny warnings" cargo doc --workspace --all-features --no-deps --locked

# Compare `locate` with a real nginx, haproxy and twemproxy on loopback, or with the one named
verify program="":
    PATH="$PATH:/usr/sbin" cargo test --workspace --test live -- --ignored --nocapture --test-threads=1 {{ program }}

# Lint the report's script, and drive the page in Chromium
verify-page: build-for-checks
    target/debug/ringlab bench --quick --out target/page
    cd crates/ringlab-report/page && npm ci --no-audit --no-fund && npm run lint
    cd crates/ringlab-report/page && REPORT="{{ justfile_directory() }}/target/page/index.html" npm test

# Build the Python wheel, and lint and test it in a clean environment
verify-python: build-for-checks
    crates/ringlab-python/check.sh target/debug/ringlab

# Run the Rust examples
verify-examples: build-for-checks
    target/debug/examples/swap_membership
    target/debug/examples/bounded_loads

# Lint the programs in docs/your-own-ring/, and run `check` on them with the real packages
verify-adapters: build-for-checks
    #!/usr/bin/env bash
    set -euo pipefail
    mkdir -p target/adapters
    cp docs/your-own-ring/*.{py,mjs} target/adapters
    cd target/adapters
    python3 -m venv python
    PATH="$PWD/python/bin:$PWD/node_modules/.bin:$PWD/../debug:$PATH"
    pip install --quiet pymemcache~=4.0 xxhash~=4.1 ruff~=0.17 mypy~=2.5
    npm install --prefix . --no-audit --no-fund --loglevel error \
        hashring@3 @types/hashring@3 @types/node@26 typescript@7 eslint@10 @eslint/js@10
    echo "import js from '@eslint/js'; export default [js.configs.recommended]" >eslint.config.mjs
    ruff check --isolated --select E,F,I,B,ANN -- *.py
    ruff format --isolated --check -- *.py
    mypy --strict --follow-untyped-imports --allow-untyped-calls -- *.py
    eslint hashring.mjs
    tsc --allowJs --checkJs --strict --noEmit --skipLibCheck --module nodenext --types node hashring.mjs
    seq -f 'user:%g' 5000 >keys.txt
    seq -f '10.0.0.%g:11212' 12 >equal.txt
    printf 'a 1\nb 2\nc 3\né 4\ndrained 0\n' >weighted.txt
    printf 'name,weight,rack\na,1,x\nb,2,x\nc,3,y\nd,1,y\ne,2,y\n' >racks.csv
    ringlab check --nodes equal.txt --keys keys.txt -- python3 pymemcache_ring.py {nodes}
    ringlab check --nodes equal.txt --keys keys.txt --copies 3 -- node hashring.mjs {nodes} {copies}
    ringlab check --nodes weighted.txt --copies 3 --same-as rendezvous \
        -- python3 rendezvous.py {nodes} {copies}
    ringlab check --nodes racks.csv --zones rack --keys keys.txt --copies 3 --same-as rendezvous \
        -- python3 rendezvous.py {nodes} {copies} {zones}

# Builds the binary and examples with the tests' features, so that nothing is compiled twice.
[private]
build-for-checks:
    cargo test --workspace --no-run --quiet
