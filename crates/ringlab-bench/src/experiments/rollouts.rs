//! The total remap of a rolling deployment and of an autoscaler, one node at a time.

use std::{num::NonZeroUsize, ops::Range};

use anyhow::Result;
use ringlab_measure::{Cluster, Placement, Quantiles, Rollout, sample};
use ringlab_report::{
    Report,
    chart::{Axis, Bar, BarPanel, Body, Chart, Unit},
    format::{self, count},
};
use serde::Serialize;

use super::context::Context;
use crate::{
    captions::format_groups,
    implementation::{Implementation, build_bars},
    render::to_estimate,
};

const NODE_COUNT: usize = 12;

/// The name of each schedule, and its successive clusters as ranges of one list of nodes.
const SCHEDULES: [(&str, &[Range<usize>]); 2] = [
    ("Every node is replaced under a new name", &[0..NODE_COUNT, NODE_COUNT..2 * NODE_COUNT]),
    (
        "The cluster doubles, then the older half is removed",
        &[0..NODE_COUNT / 2, 0..NODE_COUNT, NODE_COUNT / 2..NODE_COUNT],
    ),
];

#[derive(Serialize)]
struct Row {
    algorithm: String,
    schedule: &'static str,
    total_remap: Quantiles,
}

/// Returns the summed remap when one ring follows every step of `stages` with `sync_nodes`.
fn measure_total_remap(
    implementation: &Implementation,
    stages: &[Range<usize>],
    seed: u64,
    hashes: &[u64],
) -> Result<f64> {
    let nodes = sample::cluster(seed, 2 * NODE_COUNT);
    let clusters: Vec<_> = stages.iter().map(|range| Cluster::new(&nodes[range.clone()])).collect();
    let mut ring = implementation.build_ring(clusters[0].nodes())?.into_ring();
    let mut before = Placement::from_hashes(&*ring, hashes);
    let mut total_remap = 0.0;
    for [from, to] in clusters.array_windows() {
        for cluster in Rollout::between(from, to).steps(NonZeroUsize::MIN) {
            ring.sync_nodes(cluster.nodes().to_vec())?;
            let after = Placement::from_hashes(&*ring, hashes);
            total_remap += before.measure_remap(&after).remapped;
            before = after;
        }
    }
    Ok(total_remap)
}

pub(super) fn add_section(report: &mut Report, context: &Context) -> Result<()> {
    let (key_count, trial_count) = (context.config.select_size(10_000, 4000), 3);
    let rows =
        context.measure_each(context.implementations, key_count, |implementation, hashes| {
            let measure = |(schedule, stages)| {
                let totals = context.config.run_trials(trial_count, |seed| {
                    measure_total_remap(implementation, stages, seed, hashes)
                })?;
                Ok(Row {
                    algorithm: implementation.name.clone(),
                    schedule,
                    total_remap: Quantiles::from_samples(totals),
                })
            };
            SCHEDULES.into_iter().map(measure).collect::<Result<Vec<_>>>()
        })?;

    // Distinct labels give each panel its own scale.
    let axes = ["total remap of the deployment", "total remap of the scaling"]
        .map(|label| Axis::linear(label, Unit::Percent));
    let panels = SCHEDULES.iter().enumerate().map(|(index, (title, _))| {
        BarPanel::new(
            *title,
            axes[index].clone(),
            rows.iter().map(|rows| Bar::new(to_estimate(rows[index].total_remap))),
        )
    });
    let replacements = rows.iter().map(|rows| (&rows[0].algorithm, rows[0].total_remap.median));
    report.add_chart(
        Chart::new(
            "rollouts",
            "How many keys do a rolling deployment and an autoscaler remap in total?",
            format!(
                "Up to {NODE_COUNT} nodes change one at a time: medians of {trial_count} trials on {} \
                 keys. Order-dependent algorithms get their best case, in which every client sees every step.",
                count(key_count)
            ),
            Body::bars([build_bars(context.implementations, panels)]),
        ),
        format!(
            "Keep names stable, since a node that returns under its old name gets its old keys. \
             Replacing every node under a new name remaps {}.",
            format_groups(replacements, 1.3, format::percent)
        ),
    );
    report.add_csv("rollouts", rows.iter().flatten())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The removed node's keys scatter, and the new node takes as many from the others.
    #[test]
    fn replacement_remaps_twice_the_keys_unless_the_slot_is_reused() {
        let [rendezvous, memento] = ["rendezvous", "memento"].map(|name| {
            let implementation = Implementation::from_spec(name).unwrap();
            measure_total_remap(&implementation, SCHEDULES[0].1, 1, &sample::hashes(1, 20_000))
                .unwrap()
        });
        assert!((rendezvous - 2.0 * 12.0 / 13.0).abs() < 0.04, "{rendezvous}");
        assert!((memento - 1.0).abs() < 1e-9, "{memento}");
    }
}
