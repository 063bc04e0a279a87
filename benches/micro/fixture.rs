//! Rings and timing loops that the benchmarks share.

use std::cell::LazyCell;

use criterion::{BenchmarkId, Criterion, Throughput};
use ringlab_catalog::{Algo, Algorithm};
use ringlab_core::Node;
use ringlab_input::RingConfig;
use ringlab_measure::{TimedRing, sample};

/// A benchmark's group, algorithm or case, and node count.
pub(crate) type Id<'a> = (&'a str, &'a str, usize);

pub(crate) const NODE_COUNTS: [usize; 5] = [10, 100, 1000, 10_000, 100_000];

/// Returns every algorithm with each of `node_counts`.
pub(crate) fn list_cases(node_counts: &[usize]) -> impl Iterator<Item = (Algo, usize)> {
    Algorithm::all().flat_map(move |algo| node_counts.iter().map(move |&count| (algo, count)))
}

pub(crate) fn create_nodes(node_count: usize) -> Vec<Node> {
    sample::cluster(1, node_count)
}

pub(crate) fn build_ring(spec: &str, nodes: &[Node]) -> Box<dyn TimedRing> {
    RingConfig::named(spec).unwrap().sized_for(nodes.len()).build(nodes).unwrap()
}

/// Times `run`, which does `operation_count` operations. `setup` runs once, untimed, and only if
/// the benchmark is selected.
pub(crate) fn bench<State, Output>(
    criterion: &mut Criterion,
    (group, name, node_count): Id,
    operation_count: usize,
    setup: impl FnOnce() -> State,
    mut run: impl FnMut(&mut State) -> Output,
) {
    let mut state = LazyCell::new(setup);
    criterion
        .benchmark_group(group)
        .throughput(Throughput::Elements(operation_count as u64))
        .bench_function(BenchmarkId::new(name, node_count), |bencher| {
            let state = LazyCell::force_mut(&mut state);
            bencher.iter(|| run(state));
        });
}
