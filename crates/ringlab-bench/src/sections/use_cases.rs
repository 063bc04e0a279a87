//! The recommendation for each use case.

use anyhow::Result;
use ringlab_analysis::{Requirement, Requirements};
use ringlab_report::{Report, Table, format};
use serde::Serialize;

use crate::{
    captions::format_load,
    selection::{Advantage, Selection, UseCase},
    sweep::{Cell, Metric},
};

/// Loads beyond these multiples of the expected load count as an algorithm's worst property.
const MIN_ACCEPTABLE_LOAD: f64 = 0.5;
const MAX_ACCEPTABLE_LOAD: f64 = 1.1;

/// The sentences about one use case.
struct Summary {
    pick: String,
    reason: String,
    weakness: String,
    runner_up: String,
}

pub(crate) fn add_table(report: &mut Report, use_cases: &[UseCase]) {
    let header =
        ["use case", "requirements", "pick", "why", "worst property", "runner-up", "reproduce"];
    let rows = use_cases.iter().map(|use_case| {
        let Summary { pick, reason, weakness, runner_up } = summarize_use_case(use_case);
        let nodes = format::counted(use_case.node_count as u64, "node");
        let requirements = [vec![nodes], list_requirements(use_case)].concat().join(", ");
        [
            use_case.title.into(),
            requirements,
            pick,
            reason,
            weakness,
            runner_up,
            format_command(use_case),
        ]
    });
    report.add_table(Table::new(header, rows).with_code_column(header.len() - 1));
}

/// Adds `use_cases` as a list, which fits a terminal.
pub(crate) fn add_list(report: &mut Report, use_cases: &[UseCase]) {
    report.add_list(use_cases.iter().map(|use_case| {
        let Summary { pick, reason, weakness, .. } = summarize_use_case(use_case);
        let weakness = if weakness == format::NONE {
            String::new()
        } else {
            format!(" Worst property: {weakness}")
        };
        let nodes = format::counted(use_case.node_count as u64, "node");
        let title =
            if use_case.title.is_empty() { nodes } else { format!("{} ({nodes})", use_case.title) };
        format!("{title}: {pick}. {reason}{weakness}")
    }));
}

/// Returns the names of the algorithms that `use_cases` pick.
pub(crate) fn list_picks(use_cases: &[UseCase]) -> Vec<String> {
    let selections = use_cases.iter().filter_map(UseCase::select_algorithm);
    selections.map(|selection| selection.best.implementation.name.clone()).collect()
}

/// Returns the custom sweep that has the same cells and criteria.
fn format_command(use_case: &UseCase) -> String {
    let (sweep, criteria) = (&use_case.results.sweep, &use_case.criteria);
    let mut command = format!("ringlab bench --nodes {}", use_case.node_count);
    if sweep.is_weighted() {
        let weights: Vec<_> = sweep.weights.iter().map(u32::to_string).collect();
        command += &format!(" --weights {}", weights.join(","));
    }
    if sweep.replica_count > 1 {
        command += &format!(" --copies {}", sweep.replica_count);
    }
    // Both are the default, and weights and replicas are implied.
    let stated = [Requirement::AnyRemoval, Requirement::AnyOrder].into_iter();
    match Vec::from_iter(stated.filter(|&it| criteria.requirements.contains(it)))[..] {
        [] => command += " --need none",
        [only] => command += &format!(" --need {}", only.name()),
        _ => {}
    }
    if let Some(latency) = criteria.max_latency_ns {
        command += &format!(" --max-latency {latency}");
    }
    command + &sweep.config.format_flags()
}

fn list_requirements(use_case: &UseCase) -> Vec<String> {
    let latency = use_case.criteria.max_latency_ns.map(format::nanoseconds);
    let capabilities = use_case.criteria.requirements.iter().map(|it| it.to_string());
    capabilities.chain(latency.map(|limit| format!("a lookup within {limit}"))).collect()
}

fn summarize_use_case(use_case: &UseCase) -> Summary {
    let Some(selection) = use_case.select_algorithm() else {
        let all =
            format::list([vec!["a low remap ratio".into()], list_requirements(use_case)].concat());
        return Summary {
            pick: "none".into(),
            reason: format!("No measured algorithm has {all}."),
            weakness: format::NONE.into(),
            runner_up: format::NONE.into(),
        };
    };
    Summary {
        pick: selection.best.implementation.label(),
        reason: format_reason(&selection, &use_case.criteria.requirements),
        weakness: format_weakness(selection.best),
        runner_up: format::optional(selection.runner_up, |(cell, _)| {
            format!("{}. {}", cell.implementation.label(), format_weakness(cell))
        }),
    }
}

fn format_reason(selection: &Selection, requirements: &Requirements) -> String {
    let best = selection.best;
    let format_median = |cell: &Cell, metric| {
        format::optional(
            cell.median(metric),
            match metric {
                Metric::LatencyNs => format::nanoseconds,
                Metric::MemoryBytes => format::bytes,
                _ => format_load,
            },
        )
    };
    let format_excess = |cell: &Cell| {
        format::optional(
            cell.to_metrics(requirements).and_then(|it| it.excess_remap),
            format::rough_percent,
        )
    };
    let measurements = format!(
        "Max/mean load {}, excess remap {}, lookup {}.",
        format_median(best, Metric::KeySpaceMaxToMean),
        format_excess(best),
        format_median(best, Metric::LatencyNs)
    );
    let Some((other, advantage)) = selection.runner_up else {
        return format!("{measurements} No other meets the requirements.");
    };
    let comparison = match advantage {
        Advantage::ExcessRemap => format!("has {} excess remap", format_excess(other)),
        Advantage::MaxLoad => {
            format!("has max/mean load {}", format_median(other, Metric::KeySpaceMaxToMean))
        }
        Advantage::Cost(Metric::MemoryBytes) => {
            let [more, less] = [other, best].map(|cell| format_median(cell, Metric::MemoryBytes));
            format!("needs {more} against {less}")
        }
        Advantage::Cost(metric) => format!("takes {}", format_median(other, metric)),
        Advantage::Capabilities => {
            let [has, other_has] = [best, other].map(|cell| cell.list_capabilities());
            let extras = has.into_iter().filter(|it: &Requirement| !other_has.contains(it));
            format!("lacks {}", format::list(extras))
        }
        Advantage::Tie => format!("ties, at {}", format_median(other, Metric::LatencyNs)),
    };
    format!("{measurements} Next is {}, which {comparison}.", other.implementation.name)
}

/// Returns the most serious measured weakness, or else the one in the algorithm's description.
fn format_weakness(cell: &Cell) -> String {
    let find_above = |metric, limit| cell.median(metric).filter(|&value| value > limit);
    let min_load =
        cell.median(Metric::KeySpaceMinToMean).filter(|&load| load < MIN_ACCEPTABLE_LOAD);
    let measured = [
        cell.contradictions.first().map(ToString::to_string),
        min_load
            .map(format::rough_percent)
            .map(|load| format!("Its least loaded node gets {load} of the expected load.")),
        find_above(Metric::KeySpaceMaxToMean, MAX_ACCEPTABLE_LOAD)
            .map(format_load)
            .map(|load| format!("Its most loaded node gets {load}× the expected load.")),
        find_above(Metric::ExcessRemapOnRemove, 0.0)
            .map(format::rough_percent)
            .map(|share| format!("Removing an arbitrary node causes {share} excess remap.")),
        find_above(Metric::RemapOnReorder, 0.01).map(format::rough_percent).map(|share| {
            format!("Clients must share the node order, or they disagree on {share} of keys.")
        }),
    ];
    let described = cell.implementation.description.map(|description| description.weakness.into());
    measured.into_iter().flatten().chain(described).next().unwrap_or("None was measured.".into())
}

/// A row of `overview-picks.csv`, whose columns are documented.
#[derive(Serialize)]
struct PickRow<'a> {
    case: &'static str,
    algorithm: &'a str,
    nodes: usize,
    peak_to_mean: Option<f64>,
    figure: &'static str,
    value: Option<f64>,
    /// The value for the first use case's pick.
    default_value: Option<f64>,
    setting: String,
}

pub(crate) fn add_csv(report: &mut Report, use_cases: &[UseCase]) -> Result<()> {
    let default_name = list_picks(&use_cases[..1]).pop();
    let rows = use_cases.iter().filter_map(|use_case| {
        let best = use_case.select_algorithm()?.best;
        let mut cells = use_case.results.cells_at(use_case.node_count);
        let default = cells.find(|cell| Some(&cell.implementation.name) == default_name.as_ref());
        let setting = best.implementation.config_for(best.node_count).and_then(|it| it.spec.size());
        Some(PickRow {
            case: use_case.id,
            algorithm: &best.implementation.name,
            nodes: best.node_count,
            peak_to_mean: best.median(Metric::KeySpaceMaxToMean),
            figure: "lookup_ns",
            value: best.median(Metric::LatencyNs),
            default_value: default.and_then(|cell| cell.median(Metric::LatencyNs)),
            setting: setting.map_or_default(|size| size.to_string()),
        })
    });
    report.add_csv("overview-picks", rows)
}
