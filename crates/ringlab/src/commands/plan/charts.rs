//! The charts of a saved plan.

use ringlab_analysis::plan::{Flow, Plan};
use ringlab_bench::render::{EXTERNAL_STYLE, get_style};
use ringlab_measure::RemapStats;
use ringlab_report::{
    Report,
    chart::{Axis, Bar, BarPanel, Bars, Body, Chart, Panel, Series, Style, Unit},
    format::{count, counted, percent, ratio},
};

use super::labels::{format_flow, format_node, get_amounts, get_unit, select_nodes};

const MAX_NODE_BARS: usize = 40;
const MAX_FLOW_BARS: usize = 10;

fn get_final_style(plan: &Plan) -> Style {
    plan.after.algorithm.config().map_or(EXTERNAL_STYLE, |config| get_style(config.algo()))
}

pub(super) fn add_step_chart(report: &mut Report, plan: &Plan) {
    let x_axis = Axis::linear("step", Unit::Number);
    let build_panel = |title, is_cumulative: bool| {
        // Axes with different labels get separate scales.
        let scope = if is_cumulative { "so far" } else { "in the step" };
        let y_axis = Axis::linear(format!("share of {} {scope}", get_unit(plan)), Unit::Percent);
        let list_points = |get_share: fn(&RemapStats) -> f64| {
            let points = plan.steps.iter().scan(0.0, move |total, step| {
                let share = get_share(&step.remap);
                *total += share;
                Some((step.number as f64, if is_cumulative { *total } else { share }))
            });
            is_cumulative.then_some((0.0, 0.0)).into_iter().chain(points)
        };
        let series = [
            Series::new(&plan.after.title, get_final_style(plan), list_points(|it| it.remapped)),
            Series::reference("ideal placement", list_points(|it| it.minimum)),
        ];
        Panel::new(title, &x_axis, &y_axis, series)
    };
    let panels = [build_panel("Cumulative remap", true), build_panel("Remap in each step", false)];
    report.add_chart(
        Chart::new(
            "plan-steps",
            "What does each step remap?",
            "A key that moves in two steps counts twice. Step 0 is the current cluster.",
            Body::lines([panels]),
        ),
        format!(
            "{} remap {} of {} in total; a single step would remap {}.",
            counted(plan.steps.len() as u64, "step"),
            percent(plan.total_remap),
            get_unit(plan),
            percent(plan.remap.remapped)
        ),
    );
}

pub(super) fn add_load_chart(report: &mut Report, plan: &Plan) {
    let (loads, unit) = (select_nodes(plan, MAX_NODE_BARS), get_unit(plan));
    let axis_unit = if plan.transfers.byte_count.is_some() { Unit::Bytes } else { Unit::Number };
    let build_panel = |title, side: usize| {
        let bars = loads.iter().map(|load| Bar::new(get_amounts(plan, load)[side] as f64));
        BarPanel::new(title, Axis::linear(unit, axis_unit), bars)
    };
    let labels = loads.iter().map(|load| format_node(&load.node, load.server.as_deref()));
    let bars = Bars {
        rows: labels.map(|label| (label, get_final_style(plan))).collect(),
        panels: vec![build_panel("Before", 0), build_panel("After", 1)],
    };
    let Plan { before, after, transfers, .. } = plan;
    let mut note = format!("Placed by {} before and {} after.", before.title, after.title);
    if transfers.loads.len() > loads.len() {
        let node_count = count(transfers.loads.len());
        note += &format!(" The {MAX_NODE_BARS} of {node_count} nodes that change most.");
    }
    let title = format!("How many {unit} does each node hold, before and after?");
    report.add_chart(
        Chart::new("plan-loads", title, note, Body::bars([bars])),
        format!(
            "Max/mean load is {} before and {} after.",
            ratio(before.load.max_to_mean),
            ratio(after.load.max_to_mean)
        ),
    );
}

pub(super) fn add_flow_chart(report: &mut Report, plan: &Plan) {
    let (transfers, unit) = (&plan.transfers, get_unit(plan));
    let flows = &transfers.flows[..transfers.flows.len().min(MAX_FLOW_BARS)];
    let Some(largest) = flows.first() else { return };
    let get_share = |flow: &Flow| match transfers.byte_count {
        Some(total) => flow.requests as f64 / total.max(1) as f64 * plan.remap.remapped,
        None => flow.keys as f64 / transfers.replica_count as f64 * plan.remap.remapped,
    };
    let axis = Axis::linear(format!("share of {unit}"), Unit::Percent);
    let bars = Bars {
        rows: flows.iter().map(|flow| (format_flow(flow), get_final_style(plan))).collect(),
        panels: vec![BarPanel::new("", axis, flows.iter().map(|flow| Bar::new(get_share(flow))))],
    };
    let flow_count = counted(transfers.flow_count as u64, "flow");
    report.add_chart(
        Chart::new(
            "plan-flows",
            format!("Where do the {unit} go?"),
            format!("The largest {} of {flow_count} between nodes.", flows.len()),
            Body::bars([bars]),
        ),
        format!(
            "The largest, {}, carries {} of {unit}.",
            format_flow(largest),
            percent(get_share(largest))
        ),
    );
}
