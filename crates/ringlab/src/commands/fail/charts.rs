//! The charts of `fail --out`.

use anyhow::Result;
use ringlab_analysis::{
    CandidateResult, RunContext,
    fail::{FailureEvidence, Scenario},
};
use ringlab_bench::render::{
    build_key_share_axis,
    failure::{SeriesIdentity, add_timeline_csv, build_cache_miss_chart},
    find_extremes,
};
use ringlab_measure::failure::{FailureSummary, MeanAndWorst, Survivor};
use ringlab_report::{
    Report,
    chart::{Axis, Bar, BarPanel, Chart, Estimate, Unit},
    format::{count, times},
};

use crate::render::{assign_styles, build_bars, describe_nodes};

type Results<'a> = &'a [&'a CandidateResult<FailureEvidence>];

pub(super) fn add_charts(
    report: &mut Report,
    scenario: &Scenario,
    context: &RunContext,
    results: Results,
) -> Result<()> {
    add_capacity_chart(report, scenario, results);
    if context.replica_count > 1 {
        add_repair_chart(report, scenario, results);
    }
    add_cache_miss_chart(report, scenario, context, results)
}

fn add_capacity_chart(report: &mut Report, scenario: &Scenario, results: Results) {
    let build_panel = |title: &str, axis, get_metric: fn(&FailureSummary) -> MeanAndWorst| {
        let bars = results.iter().map(|result| {
            let MeanAndWorst { mean, worst } = get_metric(&result.evidence.any_failure);
            Bar::new(Estimate { value: worst, low: mean.min(worst), high: worst })
        });
        BarPanel::new(title, axis, bars)
    };
    let build_capacity_panel = |title, get_metric| {
        let panel =
            build_panel(title, Axis::linear("capacity ÷ expected load", Unit::Times), get_metric);
        match scenario.failed_nodes.len() {
            1 => panel.with_reference("ideal", scenario.capacity_floor),
            _ => panel,
        }
    };
    let mut panels = vec![
        build_panel("Remap", build_key_share_axis(), |summary| summary.remapped),
        build_capacity_panel("Capacity, equal keys", |summary| summary.key_capacity),
    ];
    panels.extend(
        scenario
            .hot_key_floor
            .map(|_| build_capacity_panel("Capacity, your keys", |summary| summary.capacity)),
    );
    let subtitle =
        "Each bar is the worst case over failed nodes; its whisker reaches back to the mean.";
    report.add_chart(
        Chart::new(
            "cascade",
            "What does the failure of any one node cost?",
            subtitle,
            build_bars(results, panels),
        ),
        "With less capacity, an overloaded successor fails too.",
    );
}

fn add_cache_miss_chart(
    report: &mut Report,
    scenario: &Scenario,
    context: &RunContext,
    results: Results,
) -> Result<()> {
    let Some((failure_index, cache_size)) = scenario.fails_after_requests.zip(scenario.cache_size)
    else {
        return Ok(());
    };
    let replays = results.iter().zip(assign_styles(results)).filter_map(|(result, style)| {
        let algo = result.candidate.config().map(|config| config.algo());
        let identity =
            SeriesIdentity { name: result.candidate.title.replace('`', ""), algo, style };
        Some((identity, result.evidence.avalanche.as_ref()?))
    });
    let replays: Vec<_> = replays.collect();
    let requests = if context.keys_are_generated { "generated" } else { "your" };
    let description = format!(
        "The failure of {}, under {requests} requests.",
        describe_nodes(&scenario.failed_nodes)
    );
    let (identity, worst) =
        find_extremes(&replays, |(_, avalanche)| avalanche.peak_backend_load)?.1;
    let finding = format!(
        "In this one failure, back-end load is highest under {}, at {} its usual level.",
        identity.name,
        times(worst.peak_backend_load)
    );
    report.add_chart(
        build_cache_miss_chart(&replays, failure_index, cache_size, &description),
        finding,
    );
    add_timeline_csv(report, &replays)
}

fn add_repair_chart(report: &mut Report, scenario: &Scenario, results: Results) {
    let build_panel = |title: &str, axis, get_value: fn(&Survivor) -> f64| {
        let bars =
            results.iter().map(|result| Bar::dots(result.evidence.survivors.iter().map(get_value)));
        BarPanel::new(title, axis, bars)
    };
    let panels = vec![
        build_panel("Sends", Axis::linear("replicas", Unit::Number), |node| node.sends as f64),
        build_panel("Receives", Axis::linear("replicas", Unit::Number), |node| {
            node.receives as f64
        }),
        build_panel("Load afterwards", Axis::linear("load ÷ expected load", Unit::Times), |node| {
            node.load_after
        }),
    ];
    let title =
        format!("Which nodes repair the failure of {}?", describe_nodes(&scenario.failed_nodes));
    let subtitle = "One dot for each survivor. A key's first surviving replica sends the new one.";
    let survivors = results.iter().flat_map(|result| &result.evidence.survivors);
    let max_count = survivors.map(|node| node.sends.max(node.receives)).max().unwrap_or(0);
    report.add_chart(
        Chart::new("repairs", title, subtitle, build_bars(results, panels)),
        format!(
            "A repair lasts as long as its busiest node, which handles up to {} replicas here.",
            count(max_count)
        ),
    );
}
