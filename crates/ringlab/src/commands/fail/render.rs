//! The text and report of `fail`.

use anyhow::Result;
use ringlab_analysis::{
    CandidateResult, RunContext,
    fail::{FailureAnalysis, FailureEvidence},
};
use ringlab_measure::failure::{Cascade, Outcome};
use ringlab_report::{
    Cell, Report,
    format::{count, percent, times},
};
use serde_json::json;

use super::charts::add_charts;
use crate::render::{
    Column, add_diagnostics, add_exclusions, add_recommendation, add_table, describe_nodes,
    describe_recommendation, list_shown,
};

type FailureResult = CandidateResult<FailureEvidence>;

pub(super) fn render(
    report: &mut Report,
    result: &FailureAnalysis,
    context: &RunContext,
    input_description: &str,
) -> Result<()> {
    let FailureAnalysis { analysis, diagnostics, scenario } = result;
    add_recommendation(report, &describe_recommendation(analysis, context), analysis, context);
    add_diagnostics(report, diagnostics);
    report.add_text(input_description);

    // Unless the user named a failure, the choice of one node would decide the table.
    let select = |result: &FailureResult, named: f64, any: fn(&FailureResult) -> f64| {
        if scenario.is_named { named } else { any(result) }
    };
    let shown = list_shown(analysis);
    let headroom_title = format!("at {}", times(scenario.headroom));
    let columns: [Column<FailureEvidence>; _] = [
        ("remap", &|it| {
            Some(Cell::number(
                select(it, it.evidence.metrics.remapped, |it| {
                    it.evidence.any_failure.remapped.mean
                }),
                percent,
            ))
        }),
        ("if deleted", &|it| Some(Cell::number(it.evidence.if_deleted?.remap, percent))),
        ("failed", &|it| {
            let share = select(it, it.evidence.metrics.failed_requests, |it| {
                it.evidence.any_failure.failed_requests.mean
            });
            (share > 0.0).then(|| Cell::number(share, percent))
        }),
        ("keys lost", &|it| {
            let is_shown = context.replica_count > 1 && scenario.is_named;
            is_shown.then(|| Cell::number(it.evidence.metrics.keys_lost, percent))
        }),
        ("extra misses", &|it| {
            let mean = it
                .evidence
                .any_failure
                .extra_misses
                .filter(|_| !scenario.is_named)
                .map(|it| it.mean);
            let misses =
                mean.or(it.evidence.avalanche.as_ref().map(|it| it.extra_misses as f64))?;
            Some(Cell::number(misses, |misses| count(misses.round() as i64)))
        }),
        ("capacity", &|it| {
            Some(Cell::number(
                select(it, it.evidence.metrics.survivor_max_load, |it| {
                    it.evidence.any_failure.capacity.worst
                }),
                times,
            ))
        }),
        ("P(data loss)", &|it| Some(Cell::number(it.evidence.data_loss_probability?, percent))),
        (&headroom_title, &|it| Some(describe_cascade(&it.evidence.cascade).into())),
    ];
    add_table(report, &shown, &columns);
    let failure = describe_nodes(&scenario.failed_nodes);
    let scope = match scenario.is_named {
        true => format!("The table is for the failure of {failure}."),
        false => format!(
            "Remap is the mean and capacity the worst over the nodes; the cascade in the last column starts from {failure}."
        ),
    };
    report.add_text(format!(
        "{scope} An ideal placement needs capacity for {}.",
        times(scenario.capacity_floor)
    ));
    add_exclusions(report, analysis);
    add_charts(report, scenario, context, &shown)?;

    let cascades = shown.iter().map(|CandidateResult { candidate, evidence, .. }| {
        json!({
            "algorithm": candidate.title,
            "worst_loss": evidence.any_failure.worst_node,
            "every_loss_tried": evidence.any_failure.is_exhaustive,
            "any_loss": evidence.any_failure,
            "cascade": evidence.cascade,
        })
    });
    report.add_csv("cascade", cascades)?;
    let survivors = shown.iter().flat_map(|CandidateResult { candidate, evidence, .. }| {
        evidence.survivors.iter().map(|node| json!({ "algorithm": candidate.title, "node": node }))
    });
    report.add_csv("survivors", survivors)
}

fn describe_cascade(cascade: &Cascade) -> String {
    let overloaded_count = count(cascade.overloaded.len());
    match cascade.outcome {
        Outcome::Stable if cascade.overloaded.is_empty() => "stable".into(),
        Outcome::Stable => format!("{overloaded_count} more fail"),
        Outcome::Unfinished => format!("over {overloaded_count} more fail"),
        Outcome::Collapsed => "all fail".into(),
        Outcome::PanicMode => "panic mode".into(),
    }
}
