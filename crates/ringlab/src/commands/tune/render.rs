//! The text and report of `tune`.

use anyhow::Result;
use ringlab_analysis::{
    CandidateResult, MembershipChange, Role, RunContext,
    tune::{CurvePoint, Tuning, TuningEvidence},
};
use ringlab_bench::render::{build_series, build_theory_series};
use ringlab_report::{
    Cell, Report,
    chart::{Axis, Body, Chart, Panel, Series, Unit},
    format::{bytes, count, nanoseconds, percent, ratio},
};

use crate::render::{
    Column, add_diagnostics, add_recommendation, add_table, describe_recommendation,
    get_memory_bytes, list_shown,
};

pub(super) fn render(
    report: &mut Report,
    tuning: &Tuning,
    context: &RunContext,
    input_description: &str,
) -> Result<()> {
    let (analysis, answer) = (&tuning.analysis, tuning.get_answer());
    let format_load = |load: f64| format_max_load(load, tuning.target);
    let mut sentence = describe_recommendation(analysis, context);
    let winner = analysis.get_winner().map(|winner| &winner.candidate.title);
    if let Some(config) =
        answer.candidate.config().filter(|_| winner != Some(&answer.candidate.title))
    {
        let load = format_load(answer.metrics().max_load.value);
        sentence +=
            &format!(" If you need {}, use {config}: its max/mean load is {load}.", config.algo());
    }
    add_recommendation(report, &sentence, analysis, context);
    add_diagnostics(report, &tuning.diagnostics);
    report.add_text(input_description);

    let is_relevant = |result: &&CandidateResult<TuningEvidence>| {
        result.evidence.build_ns.is_some()
            || result.is_current()
            || Some(&result.candidate.title) == winner
    };
    let shown: Vec<_> =
        match analysis.criteria.selects_option && answer.candidate.role != Role::Reference {
            true => list_shown(analysis),
            false => analysis.results.iter().filter(is_relevant).collect(),
        };
    let columns: [Column<TuningEvidence>; _] = [
        ("max/mean", &|result| Some(Cell::number(result.metrics().max_load.value, format_load))),
        ("your keys", &|result| {
            tuning.ideal.map(|_| Cell::number(result.measurement.loads.request_max_load, ratio))
        }),
        ("excess", &|result| Some(Cell::number(result.metrics().excess_remap?, percent))),
        ("on", &|result| Some(name_change(result.metrics().worst_change?).to_owned().into())),
        ("switch", &|result| {
            Some(Cell::number(
                result.metrics().switch_remap.filter(|_| !result.is_current())?,
                percent,
            ))
        }),
        ("latency", &|result| Some(Cell::number(result.metrics().latency_ns?, nanoseconds))),
        ("memory", &|result| Some(Cell::number(get_memory_bytes(result)?, bytes))),
        ("build", &|result| {
            // As with latency, ringlab's time says nothing about another program's.
            let build_ns = result.metrics().latency_ns.and(result.evidence.build_ns)?;
            Some(Cell::number(build_ns.median, nanoseconds))
        }),
    ];
    add_table(report, &shown, &columns);
    if tuning.curve.len() > 1 {
        add_curve_chart(report, tuning);
        report.add_csv("tune", &tuning.curve)?;
    }
    Ok(())
}

/// Shows more decimals as `target` approaches 1.
fn format_max_load(max_load: f64, target: f64) -> String {
    let decimal_count = (2.0 - (target - 1.0).max(1e-3).log10()).floor().max(3.0) as usize;
    format!("{max_load:.decimal_count$}")
}

fn name_change(change: MembershipChange) -> &'static str {
    match change {
        MembershipChange::Add => "addition",
        MembershipChange::RemoveLast | MembershipChange::RemoveArbitrary => "deletion",
    }
}

fn add_curve_chart(report: &mut Report, tuning: &Tuning) {
    let start = tuning.analysis.find(&tuning.start).unwrap_or(tuning.get_answer());
    let Some((change, config)) = tuning.change.as_ref().zip(start.candidate.config()) else {
        return;
    };
    let (algo, target) = (config.algo(), tuning.target);
    let list_points = |get_value: fn(&CurvePoint) -> Option<f64>| {
        let to_point =
            move |point: &CurvePoint| Some((f64::from(point.setting), get_value(point)?));
        // A logarithmic axis has no 0.
        tuning.curve.iter().filter_map(to_point).filter(|point| point.1 > 0.0)
    };
    let mut series = vec![build_series(algo, list_points(|point| Some(point.max_load - 1.0)))];
    if tuning.curve.iter().any(|point| point.other_names_load.is_some()) {
        let points = list_points(|point| Some(point.other_names_load? - 1.0));
        series.push(build_theory_series(algo, points).with_label("other names (p95)".into()));
    }
    let target_line = tuning.curve.iter().map(|point| (f64::from(point.setting), target - 1.0));
    series.push(Series::reference("target", target_line));

    let x = Axis::log(change.name, Unit::Number);
    let y = Axis::log("maximum load above the mean", Unit::Percent);
    let mut panels = vec![Panel::new("Balance", &x, &y, series)];
    if tuning.curve.iter().any(|point| point.excess_remap > 0.0) {
        let series = build_series(algo, list_points(|point| Some(point.excess_remap)));
        panels.push(Panel::new(
            "When a node is added",
            &x,
            &Axis::log("excess remap", Unit::Percent),
            [series],
        ));
    }
    let subtitle = "Your nodes, over the whole key space. Lower is better.";
    report.add_chart(
        Chart::new("tune", "What does a larger setting gain?", subtitle, Body::lines([panels])),
        format!(
            "At {} the max/mean load is {}; the target is {target}.",
            count(change.to),
            format_max_load(change.max_load, target)
        ),
    );
}
