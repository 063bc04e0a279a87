//! The text and report of `compare`.

use anyhow::Result;
use ringlab_analysis::{CandidateResult, MembershipChange, RunContext, compare::Comparison};
use ringlab_report::{
    Cell, Report,
    format::{bytes, nanoseconds, percent, ratio},
};
use serde_json::json;

use super::{charts::add_charts, json::Entry};
use crate::render::{
    Column, add_diagnostics, add_exclusions, add_recommendation, add_table,
    describe_recommendation, get_memory_bytes, list_shown,
};

pub(super) fn render(
    report: &mut Report,
    comparison: &Comparison,
    context: &RunContext,
    input_description: &str,
) -> Result<()> {
    let (analysis, nodes) = (&comparison.analysis, context.cluster.nodes());
    add_recommendation(report, &describe_recommendation(analysis, context), analysis, context);
    add_diagnostics(report, &comparison.diagnostics);
    report.add_text(input_description);

    let shown = list_shown(analysis);
    let create_remap_cell = |result: &CandidateResult, change| {
        Some(Cell::number(result.measurement.key_remaps.get(change)?.remapped, percent))
    };
    let columns: [Column<()>; _] = [
        ("std-dev", &|result| {
            // Rounding hides the floating-point error of an exactly even placement.
            let std_dev = (result.metrics().max_load.compute_std_dev(nodes) * 1e5).round() / 1e5;
            Some(Cell::number(std_dev, percent))
        }),
        ("add", &|result| create_remap_cell(result, MembershipChange::Add)),
        ("remove", &|result| create_remap_cell(result, MembershipChange::RemoveArbitrary)),
        ("excess", &|result| Some(Cell::number(result.metrics().excess_remap?, percent))),
        ("latency", &|result| Some(Cell::number(result.metrics().latency_ns?, nanoseconds))),
        ("max/mean", &|result| Some(Cell::number(result.metrics().max_load.value, ratio))),
        ("your keys", &|result| {
            let max_load = result.measurement.loads.request_max_load;
            (!context.keys_are_generated).then(|| Cell::number(max_load, ratio))
        }),
        ("memory", &|result| Some(Cell::number(get_memory_bytes(result)?, bytes))),
        ("switch", &|result| {
            let remap = result.metrics().switch_remap.filter(|_| !result.is_current())?;
            Some(Cell::number(remap, percent))
        }),
    ];
    add_table(report, &shown, &columns);
    report.add_text(
        "Std-dev and max/mean load cover the whole key space. Add, remove (an arbitrary node) and \
         switch are remap ratios; excess remap is between unchanged nodes.",
    );
    add_exclusions(report, analysis);
    add_charts(report, comparison, context, &shown);

    let node_rows = shown.iter().flat_map(|result| {
        let loads = &result.measurement.loads;
        let counts = loads.key_counts.counts.iter().zip(&loads.request_counts.counts);
        nodes.iter().zip(counts).map(|(node, (keys, requests))| {
            json!({
                "algorithm": result.candidate.title,
                "node": node.name(),
                "weight": node.weight(),
                "keys": keys,
                "requests": requests,
            })
        })
    });
    report.add_csv("compare", shown.iter().map(|result| Entry::without_node_counts(result)))?;
    report.add_csv("compare-nodes", node_rows)
}
