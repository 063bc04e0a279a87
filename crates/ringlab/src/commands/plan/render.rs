//! Renders the result of `plan`.

use anyhow::Result;
use ringlab_analysis::{
    Diagnostic,
    plan::{NodeLoad, Plan, PlanDiagnostic, Step},
};
use ringlab_core::Node;
use ringlab_report::{
    Report, Table,
    format::{NONE, bytes, count, percent, ratio},
};
use serde::Serialize;

use super::{
    charts,
    labels::{format_node, get_amounts, get_unit, select_nodes},
};
use crate::render::add_diagnostics;

/// JSON and the CSV files of a saved report have every row.
const MAX_TABLE_ROWS: usize = 12;

#[derive(Serialize)]
pub(super) struct PlanReport {
    #[serde(flatten)]
    pub(super) plan: Plan,
    pub(super) diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    pub(super) keys_are_generated: bool,
}

impl PlanReport {
    pub(super) fn render(&self, report: &mut Report, input_line: &str) -> Result<()> {
        let plan = &self.plan;
        report.add_text(self.format_summary());
        add_diagnostics(report, &self.diagnostics);
        let is_order_advice =
            |it: &Diagnostic| matches!(it, Diagnostic::Plan(PlanDiagnostic::BetterOrder { .. }));
        if let Some(order) = &plan.causes.better_order
            && self.diagnostics.iter().any(is_order_advice)
        {
            report
                .add_code(order.nodes.iter().map(format_list_line).collect::<Vec<_>>().join("\n"));
        }
        report.add_text(input_line);

        if plan.steps.len() > 1 {
            add_step_table(report, plan);
            charts::add_step_chart(report, plan);
            report.add_csv("plan-steps", &plan.steps)?;
        } else {
            add_node_table(report, plan);
        }
        charts::add_load_chart(report, plan);
        charts::add_flow_chart(report, plan);
        report.add_csv("plan-loads", &plan.transfers.loads)?;
        report.add_csv("plan-flows", &plan.transfers.flows)
    }

    /// The hash comes first, so that it is on the first line however the sentence wraps.
    fn format_summary(&self) -> String {
        let plan @ Plan { before, after, steps, .. } = &self.plan;
        let hash = match (&before.key_hash, &after.key_hash) {
            (Some(old), Some(new)) if old != new => format!("With the key hash {old}, then {new}"),
            (Some(hash), _) => format!("With the key hash {hash}"),
            (None, Some(hash)) => format!("With your key hash, then {hash}"),
            (None, None) => "With your key hash".into(),
        };
        let is_switch = before.title != after.title;
        let switch = match is_switch {
            true => format!(" from {} to {}", before.title, after.title),
            false => String::new(),
        };
        let remap = format!("{} of {}", percent(plan.total_remap), get_unit(plan));
        let mut sentence = match steps.len() {
            1 => format!("{hash}, this change{switch} remaps {remap}{}", self.format_amount()),
            step_count => format!(
                "{hash}, these {} steps{switch} remap {remap} in total and at most {} in one",
                count(step_count),
                percent(steps.iter().map(|step| step.remap.remapped).fold(0.0, f64::max))
            ),
        };
        if self.find_exceeded_limit().is_some() {
            sentence += ", which exceeds --max-moved";
        }
        let minimum: f64 = steps.iter().map(|step| step.remap.minimum).sum();
        if minimum > 0.0 || (!is_switch && plan.total_remap > 0.0) {
            sentence += &format!("; an ideal placement would remap {}", percent(minimum));
        }
        sentence + "."
    }

    /// Returns the diagnostic of a step that exceeds `--max-moved`.
    pub(super) fn find_exceeded_limit(&self) -> Option<&PlanDiagnostic> {
        self.diagnostics.iter().find_map(|diagnostic| match diagnostic {
            Diagnostic::Plan(it @ PlanDiagnostic::RemapLimitExceeded { .. }) => Some(it),
            _ => None,
        })
    }

    /// Formats the absolute size of the remap, which means nothing for generated keys.
    fn format_amount(&self) -> String {
        let Plan { transfers, remap, .. } = &self.plan;
        let replica_count = count(transfers.replica_count);
        match transfers.byte_count {
            _ if self.keys_are_generated || transfers.replica_count == 0 => String::new(),
            Some(byte_count) => format!(" ({})", bytes(byte_count as f64)),
            None if transfers.request_share == remap.remapped => format!(" ({replica_count})"),
            None => {
                format!(" ({replica_count}) and {} of requests", percent(transfers.request_share))
            }
        }
    }
}

fn format_list_line(node: &Node) -> String {
    match node.listed_weight() {
        weight if node.is_down() => format!("{node} {weight}  # down"),
        1 => node.to_string(),
        weight => format!("{node} {weight}"),
    }
}

fn add_step_table(report: &mut Report, plan: &Plan) {
    let mut steps: Vec<&Step> = plan.steps.iter().collect();
    steps.sort_by(|a, b| b.remap.remapped.total_cmp(&a.remap.remapped));
    steps.truncate(MAX_TABLE_ROWS);
    steps.sort_by_key(|step| step.number);
    let format_row = |step: &Step| {
        let to = step.to.clone().unwrap_or(NONE.into());
        let shares = [step.remap.remapped, step.remap.minimum, step.remap.excess].map(percent);
        let labels = [count(step.number), to, count(step.node_count)];
        labels.into_iter().chain(shares).chain([ratio(step.max_load)])
    };
    let header = ["step", "towards", "nodes", "remap", "minimum", "excess remap", "max/mean load"];
    report.add_table(Table::new(header, steps.into_iter().map(format_row)));
    add_truncation_note(report, "steps that remap most", plan.steps.len());
}

fn add_node_table(report: &mut Report, plan: &Plan) {
    let unit = get_unit(plan);
    let has_sizes = plan.transfers.byte_count.is_some();
    let has_requests = plan.transfers.loads.iter().any(|it| it.requests_before != it.keys_before);
    let shows_requests = has_requests && !has_sizes;
    let format_row = |load: &NodeLoad| {
        let format_amount = |amount| if has_sizes { bytes(amount as f64) } else { count(amount) };
        let mut row = vec![format_node(&load.node, load.server.as_deref())];
        row.extend(get_amounts(plan, load).map(format_amount));
        if shows_requests {
            row.extend([load.requests_before, load.requests_after].map(count));
        }
        row
    };
    let mut header = vec!["node".into(), format!("{unit} before"), format!("{unit} after")];
    if shows_requests {
        header.extend(["requests before".into(), "requests after".into()]);
    }
    let rows = select_nodes(plan, MAX_TABLE_ROWS).into_iter().map(format_row);
    report.add_table(Table::new(header, rows));
    add_truncation_note(report, "nodes that change most", plan.transfers.loads.len());
}

fn add_truncation_note(report: &mut Report, selection: &str, row_count: usize) {
    if row_count > MAX_TABLE_ROWS {
        let total = count(row_count);
        report.add_text(format!(
            "The {MAX_TABLE_ROWS} {selection}; --json and --out give all {total}."
        ));
    }
}
