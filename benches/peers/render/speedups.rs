//! The table and chart of speedups over the fastest peer.

use anyhow::Result;
use ringlab_bench::render::{get_style, to_estimate};
use ringlab_catalog::Algorithm;
use ringlab_measure::{LookupMode, sample::KEY_BYTES};
use ringlab_report::{
    Report, Table,
    chart::{Axis, Bar, BarPanel, Bars, Body, Chart, Unit},
    format::{count, counted, list, nanoseconds, number, optional, times},
};

use crate::{
    comparison::{Group, Measurement, SINGLE_LOOKUP_MODES},
    fixture::NODE_COUNTS,
};

/// A peer counts as faster only if it is this many times as fast in 90% of rounds.
const SIGNIFICANT_RATIO: f64 = 1.05;

/// The summary table's columns. `None` is a build.
const COLUMNS: [Option<LookupMode>; 5] = [
    Some(LookupMode::Latency),
    Some(LookupMode::ColdCache),
    Some(LookupMode::Throughput),
    Some(LookupMode::Batch),
    None,
];

/// Measurements against the fastest baseline, in the order that they were taken.
type Selection<'a> = Vec<&'a Measurement>;

pub(super) fn add_speedups(report: &mut Report, measurements: &[Measurement]) -> Result<()> {
    let peers = select_fastest(measurements, &[Group::Peers]);
    if peers.is_empty() {
        return Ok(());
    }
    let benchmarks = group_by(&peers, |row| &row.case.benchmark);
    let [smallest, .., largest] = NODE_COUNTS.map(count);
    report.add_text(format!(
        "Each figure is the fastest peer's time ÷ ringlab's, so above 1× ringlab is faster. A range \
         covers {smallest} to {largest} nodes."
    ));
    let format_row = |rows: &Selection| {
        let ranges = COLUMNS.map(|mode| optional(format_range(rows, mode), |range| range));
        [rows[0].case.benchmark.clone(), format_baselines(rows)].into_iter().chain(ranges)
    };
    let header = ["benchmark", "fastest peers"].into_iter().chain(COLUMNS.map(format_mode));
    report.add_table(Table::new(header, benchmarks.iter().map(format_row)));
    report.add_text(
        "For latency, each lookup waits for the previous one; cold cache also evicts the ring from \
         L1 and L2 first. For throughput, lookups overlap, as in a loop. No peer has a batch lookup, \
         so ringlab's batch is compared with their throughput.",
    );

    let all_levels = select_fastest(measurements, &[Group::Peers, Group::LowerSimdLevels]);
    let losses: Vec<String> =
        group_by(&all_levels, |row| &row.case).iter().filter_map(format_loss).collect();
    if losses.is_empty() {
        report.add_text("No peer is faster beyond noise, at any SIMD level.");
    } else {
        report.add_text("A peer is faster beyond noise in these cases:");
        report.add_list(losses);
    }
    add_chart(report, &benchmarks)?;
    report.add_csv("peers", measurements)
}

/// Adds a table of every case's speedup and time at each node count.
pub(crate) fn add_all_speedups(report: &mut Report, measurements: &[Measurement]) {
    let groups = [Group::Peers, Group::LowerSimdLevels, Group::Overheads];
    let cases = group_by(&select_fastest(measurements, &groups), |row| &row.case);
    if cases.is_empty() {
        return;
    }
    let format_row = |rows: &Selection| {
        let cells = NODE_COUNTS.map(|node_count| {
            optional(rows.iter().find(|row| row.nodes == node_count), |row| {
                format!("{}, {}", times(row.speedup.median), nanoseconds(row.ringlab_ns.median))
            })
        });
        [format_case(rows[0]), format_baselines(rows)].into_iter().chain(cells)
    };
    let sizes = NODE_COUNTS.map(|node_count| counted(node_count as u64, "node"));
    let header = ["case".into(), "baseline".into()].into_iter().chain(sizes);
    report.add_heading("The baseline's time ÷ ringlab's, and ringlab's time");
    report.add_table(Table::new(header, cases.iter().map(format_row)));
}

fn add_chart(report: &mut Report, benchmarks: &[Selection]) -> Result<()> {
    let shown: Vec<_> =
        benchmarks.iter().filter(|rows| rows.iter().any(|row| row.case.mode.is_some())).collect();
    if shown.is_empty() {
        return Ok(());
    }
    let to_label = |rows: &&Selection| {
        Ok((rows[0].case.benchmark.clone(), get_style(Algorithm::named(rows[0].algorithm)?)))
    };
    let labels: Vec<_> = shown.iter().map(to_label).collect::<Result<_>>()?;
    let build_panel = |mode: Option<LookupMode>, node_count: usize| {
        let bars = shown.iter().map(|rows| {
            let row = rows.iter().find(|row| (row.case.mode, row.nodes) == (mode, node_count))?;
            Some(Bar::new(to_estimate(row.speedup)))
        });
        let title = format!("{}, n = {}", format_mode(mode), count(node_count));
        BarPanel::new(title, Axis::log("peer's time ÷ ringlab's", Unit::Times), bars)
            .with_reference("equal", 1.0)
    };
    let panel_rows = SINGLE_LOOKUP_MODES.map(|mode| Bars {
        rows: labels.clone(),
        panels: NODE_COUNTS.map(|node_count| build_panel(Some(mode), node_count)).into(),
    });
    let chart = Chart::new(
        "peers",
        "How much faster is a lookup than the fastest peer's?",
        format!(
            "n is the node count. Keys have {KEY_BYTES} bytes, and hashing is included. Whiskers \
             span the 10th to the 90th percentile of the rounds."
        ),
        Body::bars(panel_rows),
    );
    let caption = "The CSV file has every peer, mode and SIMD level, and what weights, replicas, \
                   zones and RingMap add to a lookup.";
    report.add_chart(chart, caption);
    Ok(())
}

fn select_fastest<'a>(measurements: &'a [Measurement], groups: &[Group]) -> Selection<'a> {
    let is_selected =
        |row: &&Measurement| row.is_fastest_baseline && groups.contains(&row.case.group);
    measurements.iter().filter(is_selected).collect()
}

/// Groups `rows` by `get_key`, in order of first appearance.
fn group_by<'a, K: PartialEq>(
    rows: &[&'a Measurement],
    get_key: impl Fn(&'a Measurement) -> K,
) -> Vec<Selection<'a>> {
    let mut groups: Vec<Selection> = Vec::new();
    for &row in rows {
        match groups.iter_mut().find(|group| get_key(group[0]) == get_key(row)) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups
}

fn format_mode(mode: Option<LookupMode>) -> &'static str {
    match mode {
        Some(LookupMode::Latency) => "latency",
        Some(LookupMode::ColdCache) => "cold cache",
        Some(LookupMode::Throughput) => "throughput",
        Some(LookupMode::Batch) => "batch",
        Some(LookupMode::ThreeReplicas) => "three replicas",
        None => "build",
    }
}

fn format_case(row: &Measurement) -> String {
    format!("{}, {}", row.case.benchmark, format_mode(row.case.mode))
}

fn format_baselines(rows: &Selection) -> String {
    let groups = group_by(rows, |row| row.baseline);
    groups.iter().map(|group| group[0].baseline).collect::<Vec<_>>().join(", ")
}

/// Formats the least and greatest speedup in `mode`, if it was measured.
fn format_range(rows: &Selection, mode: Option<LookupMode>) -> Option<String> {
    let speedups = rows.iter().filter(|row| row.case.mode == mode).map(|row| row.speedup.median);
    let (least, greatest) = (speedups.clone().reduce(f64::min)?, speedups.reduce(f64::max)?);
    Some(format!("{}–{}", number(least), times(greatest)))
}

/// Describes the node counts at which a peer is faster in one case, if there are any.
fn format_loss(rows: &Selection) -> Option<String> {
    let losses: Selection =
        rows.iter().copied().filter(|row| row.speedup.p90 * SIGNIFICANT_RATIO < 1.0).collect();
    let worst = losses.iter().map(|row| row.speedup.median.recip()).reduce(f64::max)?;
    Some(format!(
        "{}: {} is up to {} as fast, at {} nodes.",
        format_case(rows[0]),
        format_baselines(&losses),
        times(worst),
        list(losses.iter().map(|row| count(row.nodes)))
    ))
}
