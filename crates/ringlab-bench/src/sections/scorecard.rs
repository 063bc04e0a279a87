//! The picture for the README, and its data.

use anyhow::Result;
use ringlab_analysis::Requirement;
use ringlab_report::{
    Report,
    chart::{Body, Chart, Score, ScoreColumn, Scorecard},
    format::{self, count},
};
use serde::Serialize;

use crate::{
    implementation::PRIMARY_COUNT,
    sweep::{Cell, Metric, SweepResults},
};

/// A row of `scorecard.csv`, whose columns are documented.
#[derive(Serialize)]
struct CsvRow<'a> {
    algorithm: &'a str,
    nodes: usize,
    keys: Option<usize>,
    deviation: Option<f64>,
    noise_floor: Option<f64>,
    moved_on_join: Option<f64>,
    least_moved_on_join: Option<f64>,
    lookup_ns: Option<f64>,
    cold_lookup_ns: Option<f64>,
}

/// Adds the files for `node_count` nodes, with the algorithm called `default_name` highlighted.
pub(crate) fn add_files(
    report: &mut Report,
    results: &SweepResults,
    node_count: usize,
    default_name: Option<&String>,
) -> Result<()> {
    let cells = results.cells_at(node_count).filter(|cell| cell.error.is_none());
    let metrics = [Metric::StdDev, Metric::RemapOnAdd, Metric::RemapOnRemove, Metric::LatencyNs];
    let mut scores = cells.clone().map(|cell| Score {
        label: cell.implementation.label(),
        style: cell.implementation.style,
        values: metrics.map(|metric| cell.median(metric).unwrap_or(0.0)).into(),
        note: format_limitation(cell, results),
        is_highlighted: Some(&cell.implementation.name) == default_name,
    });
    let build_column = |title: &str, explanation: &str, reference| ScoreColumn {
        title: title.into(),
        explanation: format!(
            "{explanation} {}",
            format::optional(results.find_reference(node_count, reference), format_share)
        ),
        format: format_share,
    };
    let scorecard = Scorecard {
        columns: vec![
            build_column("Std dev of load", "sampling noise is", Metric::SamplingStdDev),
            build_column("Remap on add", "the minimum is", Metric::MinRemapOnAdd),
            build_column("Remap on removal", "the minimum is", Metric::MinRemapOnRemove),
            ScoreColumn {
                title: "Lookup latency".into(),
                explanation: "hashing included".into(),
                format: |time| format!("{time:.0} ns"),
            },
        ],
        notes_title: "Main limitation".into(),
        leading: scores.by_ref().take(PRIMARY_COUNT).collect(),
        others: scores.collect(),
    };
    report.add_chart_file(&Chart::new(
        "scorecard",
        "Which consistent-hashing algorithm balances load, remaps little and is fast?",
        format!(
            "{node_count} equal nodes and {} keys, at default settings. Shorter bars are better. \
             The highlighted row is the pick for cache clients.",
            count(results.sweep.key_count)
        ),
        Body::scorecard(scorecard),
    ))?;
    let rows = cells.map(|cell| CsvRow {
        algorithm: &cell.implementation.name,
        nodes: node_count,
        keys: cell.key_count(Metric::StdDev),
        deviation: cell.median(Metric::StdDev),
        noise_floor: cell.median(Metric::SamplingStdDev),
        moved_on_join: cell.median(Metric::RemapOnAdd),
        least_moved_on_join: cell.median(Metric::MinRemapOnAdd),
        lookup_ns: cell.median(Metric::LatencyNs),
        cold_lookup_ns: cell.median(Metric::ColdLatencyNs),
    });
    report.add_csv("scorecard", rows)
}

fn format_share(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn format_limitation(cell: &Cell, results: &SweepResults) -> String {
    let capabilities = cell.list_capabilities();
    let is_above = |metric, limit| cell.median(metric).is_some_and(|value| value > limit);
    let latencies = results.list_points(&cell.implementation.name, Metric::LatencyNs);
    let latency_growth =
        latencies.last().zip(latencies.first()).map(|(a, b)| a.1.median / b.1.median);
    let limitations = [
        (is_above(Metric::ExcessRemapOnAdd, 0.5), "remaps most keys"),
        (!capabilities.contains(&Requirement::AnyRemoval), "removes only the last node"),
        (!capabilities.contains(&Requirement::AnyOrder), "clients must share state"),
        (is_above(Metric::ExcessRemapOnAdd, 0.0), "some excess remap"),
        (!is_above(Metric::KeySpaceMinToMean, 0.5), "some nodes nearly empty"),
        (is_above(Metric::KeySpaceMaxToMean, 1.05), "uneven load"),
        (latency_growth.is_some_and(|growth| growth > 2.0), "slower on large clusters"),
    ];
    let measured = limitations.into_iter().find(|&(applies, _)| applies).map(|(_, text)| text);
    measured.unwrap_or(format::NONE).into()
}
