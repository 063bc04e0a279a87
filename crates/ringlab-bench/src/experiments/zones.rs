//! The balance of replicas across zones, as one zone shrinks.

use anyhow::Result;
use ringlab_core::Node;
use ringlab_measure::{Placement, Quantiles, ideal, sample};
use ringlab_report::{
    Report,
    chart::{Axis, Body, Chart, Panel, Series, Unit},
    format::count,
};
use serde::Serialize;

use super::context::Context;
use crate::{
    captions::{format_load, format_range},
    render::{WHISKER_NOTE, build_max_load_axis},
};

const REPLICA_COUNT: usize = 3;
const ZONE_COUNTS: [usize; 2] = [REPLICA_COUNT, 5];
const FULL_ZONE_SIZE: usize = 8;
const SMALL_ZONE_SIZES: [usize; 4] = [2, 4, 6, FULL_ZONE_SIZE];

#[derive(Serialize)]
struct Row {
    algorithm: String,
    zone_count: usize,
    small_zone_size: usize,
    max_to_mean: Quantiles,
    /// The lowest that these zones allow.
    ideal_max_to_mean: f64,
}

/// Returns full zones, followed by one of `small_zone_size` nodes.
fn generate_nodes(seed: u64, zone_count: usize, small_zone_size: usize) -> Vec<Node> {
    let nodes = sample::cluster(seed, (zone_count - 1) * FULL_ZONE_SIZE + small_zone_size);
    let assign_zone =
        |(index, node): (usize, Node)| node.in_zone(format!("zone-{}", index / FULL_ZONE_SIZE));
    nodes.into_iter().enumerate().map(assign_zone).collect()
}

pub(super) fn add_section(report: &mut Report, context: &Context) -> Result<()> {
    let (key_count, trial_count) = (context.config.select_size(30_000, 5000), 3);
    let implementations = context.list_replicating();
    let rows = context.measure_each(&implementations, key_count, |implementation, hashes| {
        let measure = |(zone_count, small_zone_size)| {
            let loads = context.config.run_trials(trial_count, |seed| {
                let ring = implementation.build_ring(&generate_nodes(
                    seed,
                    zone_count,
                    small_zone_size,
                ))?;
                Ok(Placement::from_hashes_replicated(ring.ring(), hashes, REPLICA_COUNT)?
                    .key_load()
                    .max_to_mean)
            })?;
            Ok(Row {
                algorithm: implementation.name.clone(),
                zone_count,
                small_zone_size,
                max_to_mean: Quantiles::from_samples(loads),
                ideal_max_to_mean: ideal::lowest_max_load(
                    &generate_nodes(0, zone_count, small_zone_size),
                    REPLICA_COUNT,
                )
                .0,
            })
        };
        let layouts =
            ZONE_COUNTS.into_iter().flat_map(|count| SMALL_ZONE_SIZES.map(|size| (count, size)));
        layouts.map(measure).collect::<Result<Vec<_>>>()
    })?;

    let x = Axis::linear(
        format!("nodes in the small zone; others have {FULL_ZONE_SIZE}"),
        Unit::Number,
    );
    let panels = ZONE_COUNTS.map(|zone_count| {
        let is_in_panel = move |row: &&Row| row.zone_count == zone_count;
        let series = implementations.iter().zip(&rows).map(|(implementation, rows)| {
            implementation.build_series(
                rows.iter()
                    .filter(is_in_panel)
                    .map(|row| (row.small_zone_size as f64, row.max_to_mean)),
            )
        });
        let ideal = rows[0]
            .iter()
            .filter(is_in_panel)
            .map(|row| (row.small_zone_size as f64, row.ideal_max_to_mean));
        Panel::new(
            format!("{zone_count} zones"),
            &x,
            &build_max_load_axis(),
            series.chain([Series::reference("ideal", ideal)]),
        )
    });
    let sentences = ZONE_COUNTS.map(|zone_count| {
        let rows = rows.iter().flatten().filter(|row| (row.zone_count, row.small_zone_size) == (zone_count, FULL_ZONE_SIZE / 2));
        format!(
            "With {zone_count} zones, one of half the size gives a max/mean load of {}, where the ideal is {}.",
            format_range(rows.clone().map(|row| row.max_to_mean.median), format_load),
            format_range(rows.map(|row| row.ideal_max_to_mean), format_load)
        )
    });
    report.add_chart(
        Chart::new(
            "zones",
            "What do unequal zones cost in balance?",
            format!("{REPLICA_COUNT} replicas of {} keys, in distinct zones: medians of {trial_count} trials. {WHISKER_NOTE}", count(key_count)),
            Body::lines([panels]),
        ),
        sentences.join(" "),
    );
    report.add_csv("zones", rows.iter().flatten())
}
