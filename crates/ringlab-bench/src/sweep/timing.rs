//! Times the cells of one node count, interleaved on one thread.

use anyhow::Result;
use rayon::prelude::*;
use ringlab_core::{NO_OWNER, Ring};
use ringlab_measure::{
    LiveRing, LookupMode, TimedRing,
    timing::{Trial, interleave_samples},
};

use super::{
    keys::generate_timing_keys,
    metric::{Metric, Sample},
    parameters::{MAX_REPLICA_COUNT, Sweep},
};
use crate::implementation::Implementation;

/// The rounds for every time except latency, which is in the main table and gets more.
const SECONDARY_ROUND_COUNT: usize = 3;

/// Returns the time and memory samples of each of `implementations` on `node_count` nodes.
pub(super) fn measure_costs(
    sweep: &Sweep,
    implementations: &[&Implementation],
    node_count: usize,
) -> Result<Vec<Vec<Sample>>> {
    let nodes = sweep.generate_nodes(sweep.config.trial_seed(0), node_count);
    let rings = implementations.par_iter().map(|implementation| implementation.build_ring(&nodes));
    let rings: Vec<LiveRing> = rings.collect::<Result<_>>()?;

    let generated_keys: Vec<_> =
        rings.par_iter().map(|ring| generate_timing_keys(ring.hashing(), sweep.config)).collect();
    let keys_by_ring = Vec::from_iter(generated_keys.iter().map(|generated| {
        sweep.workload.map_or_else(|| generated.slices(), |workload| workload.timing_keys())
    }));

    let mut samples = Vec::new();
    let (mut latency_trials, mut secondary_trials) = (Vec::new(), Vec::new());
    for (index, (implementation, ring)) in implementations.iter().zip(&rings).enumerate() {
        let (name, ring, keys) = (implementation.name.as_str(), ring.ring(), &keys_by_ring[index]);
        samples.push(vec![Metric::MemoryBytes.to_sample(ring.placement_bytes() as f64, None)]);
        let latency_trial = match sweep.replica_count {
            1 => Trial::lookups(name, ring, LookupMode::Latency, keys),
            replica_count => create_replica_trial(name, ring, replica_count, keys),
        };
        latency_trials.push(((index, Metric::LatencyNs), latency_trial));

        let mut add_trial = |metric, trial| secondary_trials.push(((index, metric), trial));
        if sweep.times_all_lookup_modes {
            add_trial(Metric::BatchNs, Trial::lookups(name, ring, LookupMode::Batch, keys));
            add_trial(
                Metric::ColdLatencyNs,
                Trial::lookups(name, ring, LookupMode::ColdCache, keys),
            );
        }
        if sweep.measures_changes {
            let empty = implementation.create_empty_ring(node_count);
            add_trial(Metric::BuildNs, Trial::build(name, empty, ring));
            if let Some([addition, removal]) = Trial::changes(name, ring) {
                add_trial(Metric::AddNs, addition);
                add_trial(Metric::RemoveNs, removal);
            }
        }
    }

    let latency_round_count = sweep.config.select_size(9, 5);
    for (trials, round_count) in
        [(latency_trials, latency_round_count), (secondary_trials, SECONDARY_ROUND_COUNT)]
    {
        let (targets, trials): (Vec<_>, Vec<_>) = trials.into_iter().unzip();
        let times = interleave_samples(trials, round_count)?;
        for ((index, metric), times) in targets.into_iter().zip(times) {
            samples[index].extend(times.into_iter().map(|time| metric.to_sample(time, None)));
        }
    }
    Ok(samples)
}

/// Returns a trial of the latency of finding `replica_count` replicas.
fn create_replica_trial<'a>(
    name: &str,
    ring: &'a dyn TimedRing,
    replica_count: usize,
    keys: &'a [&'a [u8]],
) -> Trial<'a> {
    let sum_replicas = move |key: &[u8]| {
        let replicas = &mut [NO_OWNER; MAX_REPLICA_COUNT][..replica_count];
        let found_count = Ring::copies(ring, key, replicas).unwrap_or(0);
        replicas[..found_count].iter().map(|&index| u64::from(index)).sum()
    };
    let sum_in = move |mode: LookupMode| move |keys: &[&[u8]]| mode.sum(keys, sum_replicas);
    let (check, run) = (sum_in(LookupMode::Throughput), sum_in(LookupMode::Latency));
    Trial::over_keys(name, LookupMode::Latency, keys, check, run)
}
