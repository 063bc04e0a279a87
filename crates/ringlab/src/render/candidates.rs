//! Candidates as the rows of a table or chart.

use ringlab_analysis::{Analysis, CandidateResult, Requirement, Role};
use ringlab_bench::render::{EXTERNAL_STYLE, get_style, mark_own_design};
use ringlab_catalog::Algorithm;
use ringlab_report::{
    Cell, InteractiveTable, Report, Row,
    chart::{BarPanel, Bars, Body, Style},
    format::list,
};

/// A column: its title, and the cell of a candidate if it has a value.
pub(crate) type Column<'a, E> = (&'a str, &'a dyn Fn(&CandidateResult<E>) -> Option<Cell>);

/// Returns the current placement and then the others. Algorithms that the user's program cannot
/// run are shown only if they were named.
pub(crate) fn list_shown<E>(analysis: &Analysis<E>) -> Vec<&CandidateResult<E>> {
    let is_shown = |result: &&CandidateResult<E>| {
        !analysis.criteria.selects_option
            || result.candidate.role != Role::Reference
            || result.candidate.is_named
    };
    let mut shown: Vec<_> = analysis.results.iter().filter(is_shown).collect();
    shown.sort_by_key(|result| (!result.is_current(), result.candidate.role != Role::Option));
    shown
}

pub(crate) fn format_label<E>(result: &CandidateResult<E>) -> String {
    let title = result.candidate.title.replace('`', "");
    match result.candidate.config() {
        _ if result.is_current() => format!("{title} (current)"),
        Some(config) => mark_own_design(config.algo(), &title),
        None => title,
    }
}

/// Returns a style for each of `results`. A second setting of an algorithm takes the style of one
/// that is not shown.
pub(crate) fn assign_styles<E>(results: &[&CandidateResult<E>]) -> Vec<Style> {
    let algos: Vec<_> = results.iter().map(|it| Some(it.candidate.config()?.algo())).collect();
    let unused = Algorithm::all().filter(|&algo| !algos.contains(&Some(algo)));
    let mut spare = unused.chain(Algorithm::all().cycle());
    let assign = |(index, &algo)| if algos[..index].contains(&algo) { spare.next() } else { algo };
    algos
        .iter()
        .enumerate()
        .map(assign)
        .map(|algo| algo.map_or(EXTERNAL_STYLE, get_style))
        .collect()
}

/// Adds the table of `results`, without the `columns` that no candidate has a value for.
pub(crate) fn add_table<E>(
    report: &mut Report,
    results: &[&CandidateResult<E>],
    columns: &[Column<E>],
) {
    let has_value =
        |(_, get_cell): &&Column<E>| results.iter().any(|&result| get_cell(result).is_some());
    let columns: Vec<_> = columns.iter().filter(has_value).collect();
    let create_row = |&result: &&CandidateResult<E>| {
        let cells = columns
            .iter()
            .map(|(_, get_cell)| get_cell(result).unwrap_or(Cell::number(None, |_| String::new())));
        let met = Requirement::ALL.into_iter().filter(|it| !result.metrics().lacks.contains(it));
        Row::new([Cell::from(format_label(result))].into_iter().chain(cells))
            .with_tags(met.map(Requirement::name))
    };
    let header = ["candidate"].into_iter().chain(columns.iter().map(|(title, _)| *title));
    let filters = Requirement::ALL.map(|requirement| (requirement.name(), requirement.to_string()));
    let table = InteractiveTable::new("candidates", header, results.iter().map(create_row));
    report.add_interactive_table(table.with_filters(filters));
}

/// Adds a line with the algorithms that cannot be recommended, grouped by reason.
pub(crate) fn add_exclusions<E>(report: &mut Report, analysis: &Analysis<E>) {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for exclusion in analysis.list_exclusions() {
        if exclusion.candidate.role == Role::Reference && !exclusion.candidate.is_named {
            continue;
        }
        let (reason, title) = (exclusion.reason.to_string(), exclusion.candidate.title);
        match groups.iter_mut().find(|(other, _)| *other == reason) {
            Some((_, titles)) => titles.push(title),
            None => groups.push((reason, vec![title])),
        }
    }
    let clauses: Vec<_> =
        groups.iter().map(|(reason, titles)| format!("{} ({reason})", list(titles))).collect();
    if !clauses.is_empty() {
        report.add_text(format!("Not recommended: {}.", clauses.join("; ")));
    }
}

/// Returns the size of the ring in the program that would run it, if that is known.
pub(crate) fn get_memory_bytes<E>(result: &CandidateResult<E>) -> Option<f64> {
    let cost = result.measurement.cost?;
    match result.candidate.config()?.algo().program {
        Some(_) => cost.program_memory_bytes.map(|bytes| bytes as f64),
        None => Some(cost.placement_bytes as f64),
    }
}

/// Returns a chart body with a row for each of `results` in each of `panels`.
pub(crate) fn build_bars<E>(results: &[&CandidateResult<E>], panels: Vec<BarPanel>) -> Body {
    let rows = results.iter().map(|result| format_label(result)).zip(assign_styles(results));
    Body::bars([Bars { rows: rows.collect(), panels }])
}
