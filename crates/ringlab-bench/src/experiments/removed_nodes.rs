//! The latency of the algorithms that keep removed nodes' slots, as up to 90% are removed.

use anyhow::Result;
use rand::seq::SliceRandom;
use ringlab_catalog::Spec;
use ringlab_measure::{
    Hashing, LookupMode, Quantiles, sample,
    timing::{Trial, interleave},
};
use ringlab_report::{
    Report,
    chart::{Axis, Body, Chart, Panel, Unit},
    format::{self, count},
};
use serde::Serialize;

use super::context::Context;
use crate::{
    captions::format_groups, render::WHISKER_NOTE, sections::charts::build_latency_axis,
    sweep::generate_timing_keys,
};

const NODE_COUNT: usize = 1000;
const REMOVED_SHARES: [f64; 6] = [0.0, 0.1, 0.3, 0.5, 0.7, 0.9];

#[derive(Serialize)]
struct Row<'a> {
    algorithm: &'a str,
    node_count: usize,
    removed_share: f64,
    latency_ns: Quantiles,
}

pub(super) fn add_section(report: &mut Report, context: &Context) -> Result<()> {
    let implementations: Vec<_> =
        context.implementations.iter().filter(|it| it.capabilities().history).collect();
    let nodes = sample::cluster(context.config.seed, NODE_COUNT);
    let mut removal_order = nodes.clone();
    removal_order.shuffle(&mut sample::rng(context.config.seed));
    let mut cases = Vec::new();
    for implementation in &implementations {
        for share in REMOVED_SHARES {
            let mut ring = implementation.build_ring(&nodes)?.into_ring();
            for node in &removal_order[..(share * NODE_COUNT as f64) as usize] {
                ring.remove(node.name())?;
            }
            cases.push((implementation.name.as_str(), share, ring));
        }
    }
    let keys = generate_timing_keys(&Hashing::default(), context.config);
    let keys = keys.slices();
    let trials = cases
        .iter()
        .map(|(name, _, ring)| Trial::lookups(name, &**ring, LookupMode::Latency, &keys));
    let latencies = interleave(trials.collect(), 3)?;
    let rows = Vec::from_iter(cases.iter().zip(latencies).map(
        |(&(algorithm, removed_share, _), latency_ns)| Row {
            algorithm,
            node_count: NODE_COUNT,
            removed_share,
            latency_ns,
        },
    ));

    let rows_by_algorithm = rows.as_chunks::<{ REMOVED_SHARES.len() }>().0;
    let series = implementations.iter().zip(rows_by_algorithm).map(|(implementation, rows)| {
        implementation.build_series(rows.iter().map(|row| (row.removed_share, row.latency_ns)))
    });
    let panel = Panel::new(
        "",
        &Axis::linear("nodes removed", Unit::Percent),
        &build_latency_axis(),
        series,
    );
    let last_latencies =
        rows_by_algorithm.iter().map(|[.., row]| (row.algorithm, row.latency_ns.median));
    report.add_chart(
        Chart::new(
            "latency-removed",
            "How does latency grow as nodes are removed?",
            format!(
                "Nodes are removed from {} in random order. The capacity setting, where there is one, is {} times that. {WHISKER_NOTE}",
                count(NODE_COUNT),
                Spec::CAPACITY_PER_NODE
            ),
            Body::lines([[panel]]),
        ),
        format!(
            "A key that lands on a removed node's slot takes further steps. With 90% removed, a lookup takes {}.",
            format_groups(last_latencies, 1.5, format::nanoseconds)
        ),
    );
    report.add_csv("latency-removed", &rows)
}
