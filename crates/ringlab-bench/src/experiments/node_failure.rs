//! The effect of one node's failure on the caches and on the other nodes.

use anyhow::{Context as _, Result};
use rayon::prelude::*;
use ringlab_measure::{
    Event, Quantiles, Source, Workload,
    failure::{FailureSimulator, Replay, Trace},
    sample,
};
use ringlab_report::{
    Report,
    chart::{Axis, Bar, BarPanel, Body, Chart, Unit},
    format::{self, count},
};
use serde::Serialize;

use super::context::Context;
use crate::{
    captions::format_groups,
    config::BenchmarkConfig,
    implementation::{Implementation, PRIMARY_COUNT, build_bars},
    render::{
        WHISKER_NOTE,
        failure::{SeriesIdentity, add_timeline_csv, build_cache_miss_chart},
        to_estimate,
    },
};

const NODE_COUNT: usize = 10;
const ZIPF_SKEW: f64 = 0.9;

/// A middle node fails under a Zipf trace. The caches together hold half of the keys.
pub(super) fn add_cache_miss_section(report: &mut Report, context: &Context) -> Result<()> {
    // Every algorithm with minimal remap has the curve of rendezvous.
    let implementations = &context.implementations[..PRIMARY_COUNT];
    let (seed, request_count) =
        (context.config.seed, context.config.select_size(2_000_000, 200_000));
    let key_ids = sample::zipf_trace(seed, request_count / 10, ZIPF_SKEW, request_count);
    let workload =
        Workload::from_keys(key_ids.into_iter().map(|id| sample::key(seed, id)), [], true)?;
    let trace = Trace::new(workload.order.as_ref().context("the workload has no request order")?);
    let cache_size = workload.key_count().div_ceil(2 * NODE_COUNT);
    let nodes = sample::cluster(seed, NODE_COUNT);
    let failure = [Event::Down(nodes[(NODE_COUNT - 1) / 2].name().into())];
    let replay_failure = |implementation: &Implementation| {
        let ring = implementation.build_ring(&nodes)?;
        let (before, after) =
            (ring.place(&workload, 1)?, ring.after_events(&failure)?.place(&workload, 1)?);
        Ok(Replay::new(&trace, &before, cache_size).avalanche(&after))
    };
    let avalanches: Vec<_> =
        implementations.par_iter().map(replay_failure).collect::<Result<_>>()?;

    let identities =
        implementations.iter().filter_map(Implementation::algo).map(SeriesIdentity::from);
    let replays: Vec<_> = identities.zip(&avalanches).collect();
    let description =
        format!("One cluster of {NODE_COUNT} nodes under a Zipf trace of skew {ZIPF_SKEW}.");
    let miss_counts =
        replays.iter().map(|(identity, avalanche)| (&identity.name, avalanche.remap_misses as f64));
    report.add_chart(
        build_cache_miss_chart(&replays, trace.failure_point(), cache_size, &description),
        format!(
            "Algorithms differ in whether the other nodes' keys are remapped too. The number of \
             misses that remapping causes is {}.",
            format_groups(miss_counts, 1.5, format::number)
        ),
    );
    add_timeline_csv(report, &replays)
}

#[derive(Serialize)]
struct CascadeRow {
    algorithm: String,
    trial_count: usize,
    key_count: usize,
    least_capacity: Quantiles,
}

/// Returns the capacity, as a multiple of the expected load, that survives any one failure.
fn measure_capacity(
    config: BenchmarkConfig,
    implementation: &Implementation,
    hashes: &[u64],
    trial_count: usize,
) -> Result<Quantiles> {
    let request_counts = vec![1; hashes.len()];
    let capacities = config.run_trials(trial_count, |seed| {
        let ring = implementation.build_ring(&sample::cluster(seed, NODE_COUNT))?;
        let simulator = FailureSimulator::from_hashes(&ring, hashes, &request_counts);
        Ok(simulator.summarize_failures(None)?.capacity.worst)
    })?;
    Ok(Quantiles::from_samples(capacities))
}

pub(super) fn add_cascade_section(report: &mut Report, context: &Context) -> Result<()> {
    let (key_count, trial_count) = context.config.select_size((50_000, 9), (20_000, 3));
    let mut implementations = context.implementations.to_vec();
    implementations.push(Implementation::from_spec("vnode-1")?);
    let rows = context.measure_each(&implementations, key_count, |implementation, hashes| {
        let least_capacity = measure_capacity(context.config, implementation, hashes, trial_count)?;
        Ok(CascadeRow {
            algorithm: implementation.name.clone(),
            trial_count,
            key_count,
            least_capacity,
        })
    })?;

    let minimum = NODE_COUNT as f64 / (NODE_COUNT - 1) as f64;
    let bars = rows.iter().map(|row| Bar::new(to_estimate(row.least_capacity)));
    let panel = BarPanel::new("", Axis::linear("capacity ÷ expected load", Unit::Times), bars)
        .with_reference("minimum", minimum);
    let medians = rows.iter().map(|row| (&row.algorithm, row.least_capacity.median));
    report.add_chart(
        Chart::new(
            "cascade",
            "How much capacity does each node need to survive any one failure?",
            format!(
                "{NODE_COUNT} nodes and {} equally popular keys: medians of {trial_count} trials. {WHISKER_NOTE}",
                count(key_count)
            ),
            Body::bars([build_bars(&implementations, [panel])]),
        ),
        format!(
            "With less capacity, a successor of the failed node is overloaded and fails too. The need \
             is {}. vnode-1 is the ring without virtual nodes, where one successor takes every key.",
            format_groups(medians, 1.08, format::times)
        ),
    );
    report.add_csv("cascade", &rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_nodes_need_3_9_times_capacity_without_vnodes_and_1_3_with_160() {
        let hashes = sample::hashes(1, 100_000);
        let [plain, default] = ["vnode-1", "vnode"].map(|name| {
            let ring = Implementation::from_spec(name).unwrap();
            measure_capacity(BenchmarkConfig::default(), &ring, &hashes, 101).unwrap().median
        });
        assert!((plain - 3.9).abs() < 0.3 && (default - 1.3).abs() < 0.05, "{plain}, {default}");
    }
}
