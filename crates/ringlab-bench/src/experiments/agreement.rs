//! Whether two clients agree when they learn the same facts in different orders.

use anyhow::Result;
use rand::seq::SliceRandom;
use ringlab_core::Node;
use ringlab_measure::{Placement, Quantiles, sample};
use ringlab_report::{
    Report,
    chart::{Bar, BarPanel, Body, Chart},
    format,
};
use serde::Serialize;

use super::context::Context;
use crate::{
    implementation::build_bars,
    render::{build_key_share_axis, to_estimate},
    sweep::{DEFAULT_NODE_COUNT, Metric},
};

const REMOVAL_COUNT: usize = 10;

#[derive(Serialize)]
struct Row {
    algorithm: String,
    /// The share of keys on which the clients disagree after removals in opposite orders.
    disagreement: Quantiles,
}

pub(super) fn add_section(report: &mut Report, context: &Context) -> Result<()> {
    let rows =
        context.measure_each(context.implementations, 20_000, |implementation, hashes| {
            let shares = context.config.run_trials(3, |seed| {
                let mut nodes = sample::cluster(seed, DEFAULT_NODE_COUNT);
                let ring = implementation.build_ring(&nodes)?;
                nodes.shuffle(&mut sample::rng(seed));
                let place_after = |removed: &mut dyn Iterator<Item = &Node>| {
                    let mut ring = ring.ring().clone_boxed();
                    for node in removed {
                        ring.remove(node.name())?;
                    }
                    anyhow::Ok(Placement::from_hashes(&*ring, hashes))
                };
                let removed = || nodes[..REMOVAL_COUNT].iter();
                Ok(place_after(&mut removed())?
                    .measure_remap(&place_after(&mut removed().rev())?)
                    .remapped)
            })?;
            Ok(Row {
                algorithm: implementation.name.clone(),
                disagreement: Quantiles::from_samples(shares),
            })
        })?;

    let cells = context.charts.results.cells_at(DEFAULT_NODE_COUNT);
    let reorder_shares: Vec<_> = cells.map(|cell| cell.median(Metric::RemapOnReorder)).collect();
    let panels = [
        BarPanel::new(
            "The node list in another order",
            build_key_share_axis(),
            reorder_shares.iter().map(|share| share.map(Bar::new)),
        ),
        BarPanel::new(
            format!("{REMOVAL_COUNT} removals in reverse order"),
            build_key_share_axis(),
            rows.iter().map(|row| Bar::new(to_estimate(row.disagreement))),
        ),
    ];
    let agreeing = rows
        .iter()
        .zip(reorder_shares)
        .filter(|(row, share)| row.disagreement.p90 == 0.0 && *share == Some(0.0));
    report.add_chart(
        Chart::new(
            "agreement",
            "On what share of keys do two clients disagree?",
            format!("Two clients of {DEFAULT_NODE_COUNT} nodes learn the same facts in different orders."),
            Body::bars([build_bars(context.implementations, panels)]),
        ),
        format!(
            "Clients agree without coordination under {}. Under the others they must share state.",
            format::list(agreeing.map(|(row, _)| &row.algorithm))
        ),
    );
    report.add_csv("agreement", &rows)
}
