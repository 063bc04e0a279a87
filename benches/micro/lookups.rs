//! Single lookups, batches, replicas and the trait object.

use std::hint::black_box;

use criterion::Criterion;
use ringlab_measure::LookupMode;

use crate::fixture::{NODE_COUNTS, bench, build_ring, create_nodes, list_cases};

pub(crate) fn bench_lookups(criterion: &mut Criterion, keys: &[&[u8]]) {
    for (algo, node_count) in list_cases(&NODE_COUNTS) {
        let keys = &keys[..if node_count > 1000 { keys.len() / 8 } else { keys.len() }];
        let setup = || build_ring(algo.name, &create_nodes(node_count));
        let modes = [
            ("lookup", LookupMode::Throughput),
            ("latency", LookupMode::Latency),
            ("batch", LookupMode::Batch),
        ];
        let replicas =
            algo.capabilities().copies.then_some(("replicas", LookupMode::ThreeReplicas));
        for (group, mode) in modes.into_iter().chain(replicas) {
            let id = (group, algo.name, node_count);
            bench(criterion, id, keys.len(), setup, |ring| ring.sum_lookups(mode, keys));
        }
        bench(criterion, ("trait-object", algo.name, node_count), keys.len(), setup, |ring| {
            let ring = black_box(&**ring);
            LookupMode::Throughput.sum(keys, |key| ring.index(key).unwrap_or(0) as u64)
        });
    }
}
