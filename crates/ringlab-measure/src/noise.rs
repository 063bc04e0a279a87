//! The imbalance that a workload causes under any algorithm.

use rayon::prelude::*;
use ringlab_core::{Node, math::draw};
use serde::Serialize;

use crate::{Hashing, LoadStats, Placement, Quantiles, Workload};

/// The total number of keys to place over all simulated placements.
const KEY_BUDGET: usize = 20_000_000;
const MIN_TRIAL_COUNT: usize = 3;
const MAX_TRIAL_COUNT: usize = 101;

/// The max/mean load by two measures.
#[derive(Clone, Copy, Serialize)]
pub struct MaxLoads<T = f64> {
    /// By distinct keys.
    #[serde(rename = "key_peak")]
    pub by_keys: T,
    /// By requests.
    #[serde(rename = "request_peak")]
    pub by_requests: T,
}

impl MaxLoads {
    /// Measures `workload` under `placement`.
    pub fn measure(placement: &Placement, workload: &Workload) -> Self {
        let requests = placement.sum_by_node(workload.requests.iter().copied());
        Self::from_counts(placement.nodes(), &placement.key_counts(), &requests)
    }

    fn from_counts(nodes: &[Node], keys: &[u64], requests: &[u64]) -> Self {
        let compute_max_load = |counts| LoadStats::from_counts(nodes, counts).max_to_mean;
        Self { by_keys: compute_max_load(keys), by_requests: compute_max_load(requests) }
    }
}

/// Simulates placements that give every node exactly its share of the key space. Keys with equal
/// hashes, such as those that share a tag, stay together.
pub fn simulate_ideal_max_loads(
    nodes: &[Node],
    workload: &Workload,
    hashing: &Hashing,
) -> MaxLoads<Quantiles> {
    let mut total = 0;
    let ends = nodes.iter().map(|node| {
        total += u64::from(node.weight());
        total
    });
    let ends: Vec<u64> = ends.collect();
    let run_trial = |seed| {
        let (mut keys, mut requests) = (vec![0; nodes.len()], vec![0; nodes.len()]);
        for (&hash, &count) in workload.hashes(hashing).iter().zip(&workload.requests) {
            let point = draw(hash, seed as u64) % total;
            let owner = ends.partition_point(|&end| end <= point);
            keys[owner] += 1;
            requests[owner] += count;
        }
        MaxLoads::from_counts(nodes, &keys, &requests)
    };
    let trial_count = (KEY_BUDGET / workload.key_count()).clamp(MIN_TRIAL_COUNT, MAX_TRIAL_COUNT);
    let loads: Vec<MaxLoads> = (0..trial_count).into_par_iter().map(run_trial).collect();
    MaxLoads {
        by_keys: Quantiles::from_samples(loads.iter().map(|loads| loads.by_keys)),
        by_requests: Quantiles::from_samples(loads.iter().map(|loads| loads.by_requests)),
    }
}
