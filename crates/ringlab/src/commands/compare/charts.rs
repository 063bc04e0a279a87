//! The charts of `compare --out`.

use ringlab_analysis::{
    CandidateResult, MembershipChange, RunContext, compare::Comparison, thresholds::MAX_LOAD_TIE,
};
use ringlab_bench::render::{
    build_max_load_axis,
    remap::{EXCESS_REMAP_NOTE, build_remap_panel},
};
use ringlab_core::fair_shares;
use ringlab_measure::RemapQuantiles;
use ringlab_report::{
    Report,
    chart::{Axis, Bar, BarPanel, Bars, Body, Chart, Unit},
    format::{count, list, nanoseconds, ratio},
};

use crate::render::{assign_styles, build_bars, format_label, get_memory_bytes};

/// The number of nodes in the chart of load by node.
const SHOWN_NODE_COUNT: usize = 40;

pub(super) fn add_charts(
    report: &mut Report,
    comparison: &Comparison,
    context: &RunContext,
    results: &[&CandidateResult],
) {
    add_balance_chart(report, comparison, context, results);
    add_remap_chart(report, results);
    add_cost_chart(report, results);
    add_node_chart(report, comparison, context);
}

fn add_balance_chart(
    report: &mut Report,
    comparison: &Comparison,
    context: &RunContext,
    results: &[&CandidateResult],
) {
    let floor = &comparison.floor;
    let build_panel = |title, get_load: fn(&CandidateResult) -> f64| {
        let bars = results.iter().map(|result| Bar::new(get_load(result)));
        let label = if floor.limit.is_some() { "best possible" } else { "even" };
        BarPanel::new(title, build_max_load_axis(), bars).with_reference(label, floor.max_load)
    };
    let mut panels = vec![build_panel("Whole key space", |result| result.metrics().max_load.value)];
    if !context.keys_are_generated {
        panels.push(build_panel("Your keys", |result| result.measurement.loads.stats.max_to_mean));
    }
    if !comparison.hottest_keys.is_empty() && !context.workload.has_sizes {
        panels
            .push(build_panel("Your requests", |result| result.measurement.loads.request_max_load));
    }
    let lowest = results.iter().map(|it| it.metrics().max_load.value).fold(f64::INFINITY, f64::min);
    let tied = results.iter().filter(|it| it.metrics().max_load.value <= lowest * MAX_LOAD_TIE);
    let subtitle =
        "Only the whole key space ranks the candidates; counts on keys add sampling noise.";
    report.add_chart(
        Chart::new(
            "compare-balance",
            "How loaded is the busiest node?",
            subtitle,
            build_bars(results, panels),
        ),
        format!(
            "The lowest max/mean load is {}. Within 2% of it: {}.",
            ratio(lowest),
            list(tied.map(|it| &it.candidate.title))
        ),
    );
}

fn add_remap_chart(report: &mut Report, results: &[&CandidateResult]) {
    let titles = ["A node is added", "The last node is removed", "An arbitrary node is removed"];
    let build_panel = |(title, change)| {
        let remaps = results.iter().map(move |result| result.measurement.key_remaps.get(change));
        build_remap_panel(title, remaps.map(|remap| RemapQuantiles::from_trials(remap.into_iter())))
    };
    let panels = titles.into_iter().zip(MembershipChange::ALL).map(build_panel).collect();
    let has_excess = |result: &&&CandidateResult| {
        result.measurement.key_remaps.iter().any(|(_, remap)| remap.excess > 0.0)
    };
    let title = "What share of keys does a membership change remap?";
    report.add_chart(
        Chart::new("compare-remap", title, EXCESS_REMAP_NOTE, build_bars(results, panels)),
        format!(
            "With excess remap: {}.",
            list(results.iter().filter(has_excess).map(|it| &it.candidate.title))
        ),
    );
}

fn add_cost_chart(report: &mut Report, results: &[&CandidateResult]) {
    let latencies = results.iter().map(|result| result.metrics().latency_ns);
    let Some(highest) = latencies.clone().flatten().reduce(f64::max) else { return };
    let sizes = results.iter().map(|result| get_memory_bytes(result).map(Bar::new));
    let panels = vec![
        BarPanel::new(
            "Lookup latency",
            Axis::log("time", Unit::Nanoseconds),
            latencies.map(|it| it.map(Bar::new)),
        ),
        BarPanel::new("Memory, without the node list", Axis::log("bytes", Unit::Bytes), sizes),
    ];
    let subtitle = "Hashing is included. Other programs are not timed.";
    report.add_chart(
        Chart::new(
            "compare-cost",
            "What does each algorithm cost?",
            subtitle,
            build_bars(results, panels),
        ),
        format!(
            "No lookup takes over {}. Latency counts only against --max-latency.",
            nanoseconds(highest)
        ),
    );
}

/// Shows each node's load under the current and the recommended placement.
fn add_node_chart(report: &mut Report, comparison: &Comparison, context: &RunContext) {
    let analysis = &comparison.analysis;
    let winner = analysis.get_winner().filter(|winner| !winner.is_current());
    let results: Vec<_> = analysis.get_current().into_iter().chain(winner).collect();
    let Some(&first) = results.first() else { return };
    let (nodes, shares) = (context.cluster.nodes(), fair_shares(context.cluster.nodes()));
    let compute_loads = |result: &CandidateResult| -> Vec<f64> {
        let counts = &result.measurement.loads.request_counts.counts;
        let total = counts.iter().sum::<u64>().max(1) as f64;
        match context.keys_are_generated {
            true => result.metrics().max_load.by_node.clone(),
            false => counts
                .iter()
                .zip(&shares)
                .map(|(&count, share)| count as f64 / (share * total))
                .collect(),
        }
    };
    let first_loads = compute_loads(first);
    let mut indices: Vec<usize> = (0..nodes.len()).filter(|&index| shares[index] > 0.0).collect();
    indices.sort_by(|&a, &b| first_loads[b].total_cmp(&first_loads[a]));
    let live_count = indices.len();
    indices.truncate(SHOWN_NODE_COUNT);

    let build_panel = |result: &&CandidateResult| {
        let loads = compute_loads(result);
        let bars = indices.iter().map(|&index| Bar::new(loads[index]));
        let axis = Axis::linear("load ÷ expected load", Unit::Times);
        BarPanel::new(format_label(result), axis, bars).with_reference("even", 1.0)
    };
    let style = assign_styles(&results)[0];
    let rows = indices.iter().map(|&index| (nodes[index].to_string(), style)).collect();
    let body = Body::bars([Bars { rows, panels: results.iter().map(build_panel).collect() }]);
    let title = &first.candidate.title;
    let subtitle =
        format!("The busiest {} of {} nodes under {title}.", indices.len(), count(live_count));
    report.add_chart(
        Chart::new("compare-nodes", "Which nodes exceed their expected load?", subtitle, body),
        format!(
            "Under {title}, node {} is the busiest, at {:.2} times its expected load.",
            nodes[indices[0]], first_loads[indices[0]]
        ),
    );
}
