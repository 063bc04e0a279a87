//! The probability that simultaneous failures destroy every replica of some key.

use anyhow::Result;
use ringlab_measure::{Copysets, Placement, Quantiles, sample};
use ringlab_report::{
    Report,
    chart::{Axis, Body, Chart, Panel, Unit},
    format::{self, count},
};
use serde::Serialize;

use super::context::Context;
use crate::{captions::format_load, implementation::Implementation, render::WHISKER_NOTE};

const REPLICA_COUNT: usize = 3;
const SPECS: [&str; 5] =
    ["rendezvous", "vnode", "vnode:vnodes=16", "vnode:vnodes=4", "vnode:vnodes=1"];
const FAILURE_COUNTS: [usize; 10] = [REPLICA_COUNT, 4, 5, 6, 7, 8, 10, 12, 16, 20];

#[derive(Serialize)]
struct Row {
    algorithm: String,
    node_count: usize,
    key_count: usize,
    trial_count: usize,
    max_to_mean: f64,
    failure_count: usize,
    loss_probability: Quantiles,
}

/// Returns the probability of data loss for each number of failures. Copysets overlap, so only that
/// for [`REPLICA_COUNT`] failures has a formula; the rest come from `order_count` random orders.
fn compute_loss_probabilities(placement: &Placement, order_count: usize, seed: u64) -> Vec<f64> {
    let copysets = Copysets::from_placement(placement);
    let mut probabilities = copysets.loss_probabilities(order_count, seed);
    probabilities[REPLICA_COUNT] = copysets.loss_probability();
    probabilities
}

pub(super) fn add_section(report: &mut Report, context: &Context) -> Result<()> {
    // Several keys for each possible copyset, as a real store has.
    let (node_count, key_count) = context.config.select_size((50, 150_000), (30, 30_000));
    let (trial_count, order_count) = context.config.select_size((5, 2000), (3, 500));
    let mut implementations: Vec<_> =
        SPECS.into_iter().map(Implementation::from_spec).collect::<Result<_>>()?;
    for (index, ring) in implementations[1..].iter_mut().enumerate() {
        ring.style = ring.style.with_tint(1.0 - 0.2 * index as f64);
    }
    let rows = context.measure_each(&implementations, key_count, |implementation, hashes| {
        let trials = context.config.run_trials(trial_count, |seed| {
            let ring = implementation.build_ring(&sample::cluster(seed, node_count))?;
            let placement = Placement::from_hashes_replicated(ring.ring(), hashes, REPLICA_COUNT)?;
            Ok((
                placement.key_load().max_to_mean,
                compute_loss_probabilities(&placement, order_count, seed),
            ))
        })?;
        Ok(FAILURE_COUNTS.map(|failure_count| Row {
            algorithm: implementation.name.clone(),
            node_count,
            key_count,
            trial_count,
            max_to_mean: Quantiles::from_samples(trials.iter().map(|trial| trial.0)).median,
            failure_count,
            loss_probability: Quantiles::from_samples(
                trials.iter().map(|trial| trial.1[failure_count]),
            ),
        }))
    })?;

    let series = implementations.iter().zip(&rows).map(|(implementation, rows)| {
        let points = rows.iter().map(|row| (row.failure_count as f64, row.loss_probability));
        let label =
            format!("{} (max/mean {})", implementation.name, format_load(rows[0].max_to_mean));
        implementation.build_series(points).with_label(label)
    });
    let x = Axis::linear("simultaneous failures", Unit::Number);
    let y = Axis::linear("probability that some key is lost", Unit::Percent);
    let probabilities = rows.iter().map(|[row, ..]| {
        format!("{} under {}", format::rough_percent(row.loss_probability.median), row.algorithm)
    });
    report.add_chart(
        Chart::new(
            "data-loss",
            "How likely are simultaneous failures to destroy every replica of some key?",
            format!(
                "{REPLICA_COUNT} replicas of {} keys on {node_count} nodes, without zones: medians of {trial_count} trials. {WHISKER_NOTE}",
                count(key_count)
            ),
            Body::lines([[Panel { height: 280.0, ..Panel::new("", &x, &y, series) }]]),
        ),
        format!(
            "Better balance makes a loss more likely. When {REPLICA_COUNT} random nodes fail, the \
             probability is {}. The expected share of keys lost is the same, so rarer losses are larger.",
            format::list(probabilities)
        ),
    );
    report.add_csv("data-loss", rows.as_flattened())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn loss_probabilities_match_exhaustive_enumeration() {
        const NODE_COUNT: usize = 14;
        let implementation = Implementation::from_spec("vnode:vnodes=4").unwrap();
        let ring = implementation.build_ring(&sample::cluster(1, NODE_COUNT)).unwrap();
        let placement =
            Placement::from_hashes_replicated(ring.ring(), &sample::hashes(1, 5000), REPLICA_COUNT)
                .unwrap();
        let to_mask = |replicas: &[u32]| replicas.iter().map(|node| 1u32 << node).sum::<u32>();
        let copysets: BTreeSet<u32> = placement.owners.chunks(REPLICA_COUNT).map(to_mask).collect();

        for (failure_count, actual) in
            compute_loss_probabilities(&placement, 20_000, 1).into_iter().enumerate()
        {
            let failures =
                (0..1u32 << NODE_COUNT).filter(|mask| mask.count_ones() as usize == failure_count);
            let losses =
                failures.clone().filter(|failed| copysets.iter().any(|set| set & !failed == 0));
            let expected = losses.count() as f64 / failures.count() as f64;
            let tolerance = if failure_count <= REPLICA_COUNT { 1e-12 } else { 0.015 };
            assert!((actual - expected).abs() < tolerance, "{failure_count}: {actual}, {expected}");
        }
    }
}
