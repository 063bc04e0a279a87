//! Renders the result of `check`. Field names in JSON are those of `docs/your-own-ring.md`.

use anyhow::Result;
use ringlab_analysis::{
    Diagnostic,
    check::{
        CheckCriteria, CheckDiagnostic, CheckResult, Counterexample, ListedNode, Observation,
        Property, PropertyResult, Status, UntestedReason,
    },
    external::AlgorithmMatch,
};
use ringlab_input::RingConfig;
use ringlab_report::{
    Report, Table,
    format::{count, list},
    text::lossless,
};
use serde::Serialize;

use super::labels::{describe_result, describe_run, describe_status};
use crate::render::{add_diagnostics, check_diagnostic};

/// The number of nodes shown at each end of a long list.
const LIST_END_LENGTH: usize = 2;

#[derive(Serialize)]
pub(super) struct CheckReport<'a> {
    holds: bool,
    #[serde(rename = "laws")]
    properties: Vec<PropertyReport<'a>>,
    matches: Option<&'a AlgorithmMatch>,
    /// `None` for a program.
    algorithm: Option<&'a RingConfig>,
    #[serde(flatten)]
    criteria: &'a CheckCriteria,
    diagnostics: &'a [Diagnostic],
    #[serde(skip)]
    result: &'a CheckResult,
}

#[derive(Serialize)]
struct PropertyReport<'a> {
    name: Property,
    holds: Option<bool>,
    skipped: bool,
    figure: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence_interval: Option<[f64; 2]>,
    detail: String,
    remark: Option<String>,
    counter_example: Option<CounterexampleReport<'a>>,
    #[serde(skip)]
    status: Status,
}

#[derive(Serialize)]
struct CounterexampleReport<'a> {
    key: String,
    answers: Vec<AnswerReport<'a>>,
}

#[derive(Serialize)]
struct AnswerReport<'a> {
    run: String,
    #[serde(rename = "fleet")]
    nodes: &'a [ListedNode],
    owners: &'a [String],
}

#[derive(Serialize)]
struct CsvRow<'a> {
    law: Property,
    result: &'static str,
    figure: Option<f64>,
    detail: &'a str,
    key: Option<&'a str>,
}

impl<'a> CheckReport<'a> {
    pub(super) fn new(
        result: &'a CheckResult,
        algorithm: Option<&'a RingConfig>,
        criteria: &'a CheckCriteria,
    ) -> Self {
        let to_report = |(name, it): &'a (Property, PropertyResult)| PropertyReport {
            name: *name,
            holds: it.observation.is_some().then_some(it.status == Status::Passed),
            skipped: it.status == Status::Untested(UntestedReason::Skipped),
            figure: it.observation.as_ref().map(Observation::value),
            confidence_interval: it.observation.as_ref().and_then(Observation::confidence_interval),
            detail: describe_result(it, criteria),
            remark: find_remark(*name, &result.diagnostics),
            counter_example: it.counterexample.as_ref().map(CounterexampleReport::new),
            status: it.status,
        };
        Self {
            holds: result.list_properties(Status::Failed).is_empty(),
            properties: result.properties.iter().map(to_report).collect(),
            matches: result.matches.as_ref(),
            algorithm,
            criteria,
            diagnostics: &result.diagnostics,
            result,
        }
    }

    pub(super) fn render(&self, report: &mut Report, input_line: &str) -> Result<()> {
        report.add_text(self.format_summary());
        add_diagnostics(report, self.diagnostics);
        report.add_text(input_line);
        let rows = self.properties.iter().map(|property| {
            [property.name.name(), describe_status(property.status), &property.detail]
                .map(String::from)
        });
        report.add_table(Table::new(["property", "result", "measured"], rows));
        for property in &self.properties {
            if let Some(counterexample) = &property.counter_example {
                report.add_code(counterexample.format(property.name));
            }
        }
        let rows = self.properties.iter().map(|property| CsvRow {
            law: property.name,
            result: describe_status(property.status),
            figure: property.figure,
            detail: &property.detail,
            key: property.counter_example.as_ref().map(|it| it.key.as_str()),
        });
        report.add_csv("laws", rows)
    }

    fn format_summary(&self) -> String {
        let subject = self.algorithm.map_or("Your program".into(), |config| {
            format!("With the key hash {}, {config}", config.spec.hash_name())
        });
        let list_names = |status| -> Vec<_> {
            self.result.list_properties(status).into_iter().map(Property::name).collect()
        };
        let (passed, failed) = (list_names(Status::Passed), list_names(Status::Failed));
        let mut sentence = match failed.len() {
            0 => format!("{subject} passes every property tested: {}", list(passed)),
            failed_count => {
                let tested_count = failed_count + passed.len();
                let names = list(failed);
                format!(
                    "{subject} fails {failed_count} of {tested_count} properties tested: {names}"
                )
            }
        };
        for (reason, clause) in [
            (UntestedReason::Skipped, "--skip excludes"),
            (UntestedReason::TooFewKeys, "there are too few keys to test"),
        ] {
            let names = list_names(Status::Untested(reason));
            if !names.is_empty() {
                sentence += &format!("; {clause} {}", list(names));
            }
        }
        sentence + "."
    }
}

/// Returns the diagnostic that qualifies the result of `property`.
fn find_remark(property: Property, diagnostics: &[Diagnostic]) -> Option<String> {
    diagnostics.iter().find_map(|diagnostic| match (property, diagnostic) {
        (Property::AnyRemoval, Diagnostic::Check(it @ CheckDiagnostic::LastRemovalIsMinimal))
        | (Property::Balance, Diagnostic::Check(it @ CheckDiagnostic::MaxLoadWithinNoise { .. })) => {
            Some(check_diagnostic::describe(it))
        }
        _ => None,
    })
}

impl<'a> CounterexampleReport<'a> {
    fn new(counterexample: &'a Counterexample) -> Self {
        let answers = counterexample.answers.iter().map(|answer| AnswerReport {
            run: describe_run(&answer.run),
            nodes: &answer.nodes,
            owners: &answer.replicas,
        });
        Self { key: lossless(&counterexample.key), answers: answers.collect() }
    }

    fn format(&self, property: Property) -> String {
        let mut text = format!("counterexample to {}: key {}", property.name(), self.key);
        for AnswerReport { run, nodes, owners } in &self.answers {
            let owners = if owners.is_empty() { "no node".into() } else { owners.join(", ") };
            text += &format!("\n  {run}: {}\n    -> {owners}", format_nodes(nodes));
        }
        text
    }
}

fn format_nodes(nodes: &[ListedNode]) -> String {
    let format_node = |ListedNode { name, weight, .. }: &ListedNode| match weight {
        1 => name.clone(),
        _ => format!("{name} ×{weight}"),
    };
    let mut names: Vec<_> = nodes.iter().map(format_node).collect();
    if let omitted_count @ 2.. = names.len().saturating_sub(2 * LIST_END_LENGTH) {
        let middle = LIST_END_LENGTH..LIST_END_LENGTH + omitted_count;
        names.splice(middle, [format!("{} more", count(omitted_count))]);
    }
    names.join(", ")
}
