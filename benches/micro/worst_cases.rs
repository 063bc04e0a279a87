//! Inputs that take an algorithm off its fast path.

use criterion::Criterion;
use ringlab_catalog::Algorithm;
use ringlab_core::math::draw;
use ringlab_measure::{LookupMode, TimedRing, sample};

use crate::fixture::{Id, bench, build_ring, create_nodes};

pub(crate) fn bench_worst_cases(criterion: &mut Criterion, keys: &[&[u8]]) {
    bench_weights(criterion, keys);
    bench_mostly_removed(criterion, keys);

    let setup = || build_ring("vnode:vnodes=102400", &create_nodes(10));
    bench_throughput(criterion, ("102400-vnodes", "vnode", 10), keys, &setup);

    let mut nodes = create_nodes(4);
    nodes[1] = nodes[1].clone().down();
    for name in ["nginx-consistent", "nginx-plain"] {
        bench_throughput(criterion, ("one-down", name, 4), keys, &|| build_ring(name, &nodes));
    }

    let long_keys = sample::Keys::random(1, 1024, 1024);
    // twemproxy rejects such keys without hashing them.
    for algo in Algorithm::all().filter(|algo| algo.program != Some("twemproxy")) {
        let setup = || build_ring(algo.name, &create_nodes(100));
        bench_throughput(criterion, ("1-KiB-keys", algo.name, 100), &long_keys.slices(), &setup);
    }
}

fn bench_weights(criterion: &mut Criterion, keys: &[&[u8]]) {
    for node_count in [10, 100, 1000] {
        let few = sample::mixed_cluster(1, node_count);
        let distinct = sample::weighted_cluster(1, 1..=node_count as u32);
        let cases = [
            ("few-weights", &few, LookupMode::Throughput),
            ("distinct-weights", &distinct, LookupMode::Throughput),
            ("distinct-weights-replicas", &distinct, LookupMode::ThreeReplicas),
        ];
        for (group, nodes, mode) in cases {
            let (id, setup) =
                ((group, "rendezvous", node_count), || build_ring("rendezvous", nodes));
            bench(criterion, id, keys.len(), setup, |ring| ring.sum_lookups(mode, keys));
        }
        for name in ["maglev", "slots"] {
            let id = ("weighted-build", name, node_count);
            bench(criterion, id, 1, || (), |()| build_ring(name, &few));
        }
    }
}

fn bench_mostly_removed(criterion: &mut Criterion, keys: &[&[u8]]) {
    for algo in Algorithm::native().filter(|algo| algo.capabilities().history) {
        for node_count in [100, 1000, 100_000] {
            bench_throughput(criterion, ("90%-removed", algo.name, node_count), keys, &|| {
                let mut nodes = create_nodes(node_count);
                let mut ring = build_ring(algo.name, &nodes);
                for i in 0..node_count as u64 * 9 / 10 {
                    let node = nodes.swap_remove(draw(1, i) as usize % nodes.len());
                    ring.remove(node.name()).unwrap();
                }
                ring
            });
        }
    }
}

fn bench_throughput(
    criterion: &mut Criterion,
    id: Id,
    keys: &[&[u8]],
    setup: &dyn Fn() -> Box<dyn TimedRing>,
) {
    bench(criterion, id, keys.len(), setup, |ring| ring.sum_lookups(LookupMode::Throughput, keys));
}
