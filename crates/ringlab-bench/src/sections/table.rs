//! The table of a sweep's medians.

use std::collections::BTreeMap;

use ringlab_analysis::Requirement;
use ringlab_catalog::{Setting, Spec};
use ringlab_measure::theory;
use ringlab_report::{
    Cell as TableCell, InteractiveTable, Report, Row,
    format::{self, count},
};

use crate::sweep::{Cell, Metric, Sweep, SweepResults};

type Column = (&'static str, Metric, fn(f64) -> String);

const COLUMNS: [Column; 7] = [
    ("std dev", Metric::StdDev, format::rough_percent),
    ("max/mean", Metric::MaxToMean, format::ratio),
    ("min/mean", Metric::MinToMean, format::ratio),
    ("remap on add", Metric::RemapOnAdd, format::rough_percent),
    ("remap on removal", Metric::RemapOnRemove, format::rough_percent),
    ("latency", Metric::LatencyNs, format::nanoseconds),
    ("memory", Metric::MemoryBytes, format::bytes),
];

/// How a sweep's table is shown.
pub(crate) struct TableOptions<'a> {
    pub(crate) id: &'static str,
    pub(crate) default_node_count: usize,
    /// The initially selected algorithms, if the table selects the charts' series.
    pub(crate) selected_names: Option<&'a [String]>,
}

/// Adds the interactive table, and a paragraph on how to read it.
pub(crate) fn add_table(report: &mut Report, results: &SweepResults, options: &TableOptions) {
    let build_row = |cell: &Cell| {
        let capabilities = cell.list_capabilities();
        let names: Vec<_> = capabilities.iter().map(Requirement::to_string).collect();
        let remark = match &cell.error {
            Some(error) => format!("cannot be measured: {error}"),
            None if !cell.contradictions.is_empty() => {
                format!("contradicts its declaration; {}", format::list(names))
            }
            None if names.is_empty() => format::NONE.into(),
            None => names.join(", "),
        };
        let row = Row::new(build_cells(cell).chain([remark.into()]))
            .with_tags(capabilities.iter().map(|it| it.name()));
        match options.selected_names.filter(|_| cell.error.is_none()) {
            Some(names) => row.with_series(
                cell.implementation.label(),
                names.contains(&cell.implementation.name),
            ),
            None => row,
        }
    };
    let rows = build_groups(results, build_row, Some(""));
    let table = InteractiveTable::new(options.id, list_titles().chain(["capabilities"]), rows)
        .with_groups("nodes", count(options.default_node_count))
        .with_filters(Requirement::ALL.map(|it| (it.name(), it)));
    report.add_interactive_table(table);
    report.add_text(describe_method(&results.sweep, options.selected_names.is_some()));
}

/// Adds the table without its capabilities, which fits a terminal, and then the reason for each
/// cell that cannot be measured.
pub(crate) fn add_compact_table(report: &mut Report, results: &SweepResults) {
    let rows = build_groups(results, |cell| Row::new(build_cells(cell)), None);
    report.add_interactive_table(
        InteractiveTable::new("", list_titles(), rows).with_groups("nodes", ""),
    );
    let mut names_by_error = BTreeMap::<&str, Vec<&str>>::new();
    for cell in &results.cells {
        let Some(error) = &cell.error else { continue };
        let names = names_by_error.entry(error).or_default();
        if !names.contains(&cell.implementation.name.as_str()) {
            names.push(&cell.implementation.name);
        }
    }
    let errors = names_by_error.into_iter();
    report.add_list(errors.map(|(error, names)| format!("{}: {error}", format::list(names))));
}

fn list_titles() -> impl Iterator<Item = &'static str> {
    ["algorithm"].into_iter().chain(COLUMNS.map(|(title, ..)| title))
}

fn build_cells(cell: &Cell) -> impl Iterator<Item = TableCell> {
    let values = COLUMNS.map(|(_, metric, format)| TableCell::number(cell.median(metric), format));
    [cell.implementation.label().into()].into_iter().chain(values)
}

/// Returns each node count's rows, followed by its reference rows, which end with `last_cell`.
fn build_groups(
    results: &SweepResults,
    build_row: impl Fn(&Cell) -> Row,
    last_cell: Option<&str>,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for &node_count in &results.sweep.node_counts {
        let find_reference = |metric| results.find_reference(node_count, metric);
        let noise = find_reference(Metric::SamplingStdDev);
        // The formula for the extremes holds only for equal nodes.
        let extremes = noise.filter(|&noise| noise > 0.0 && !results.sweep.is_weighted());
        let (min, max) =
            extremes.map(|noise| theory::predict_extremes(node_count, noise, 1.0)).unzip();
        let [add, remove] = [Metric::MinRemapOnAdd, Metric::MinRemapOnRemove].map(find_reference);
        let references = [
            ("sampling noise", [noise, max, min, None, None, None, None]),
            ("minimum remap", [None, None, None, add, remove, None, None]),
        ];
        let references = references.map(|(label, values)| {
            let values = values
                .into_iter()
                .zip(COLUMNS)
                .map(|(value, column)| TableCell::number(value, column.2));
            Row::new([label.into()].into_iter().chain(values).chain(last_cell.map(TableCell::from)))
                .as_reference()
        });
        let group = results.cells_at(node_count).map(&build_row).chain(references);
        rows.extend(group.map(|row| row.in_group(count(node_count))));
    }
    rows
}

fn describe_method(sweep: &Sweep, is_main_table: bool) -> String {
    let keys =
        sweep.workload.map_or("generated keys", |_| "distinct keys of yours, each counted once");
    let trials = format!(
        "Medians of {} trials, each with new node names and {} {keys}.",
        sweep.trial_count,
        count(sweep.key_count)
    );
    let specs = sweep.implementations.iter().filter_map(|implementation| implementation.spec());
    let (programs, natives): (Vec<_>, Vec<_>) =
        specs.partition(|spec| spec.algo().program.is_some());
    let is_automatic = |setting| {
        natives
            .iter()
            .any(|spec| spec.algo().has_setting(setting) && spec.chosen(setting).is_none())
    };
    let capacity =
        format!("The capacity setting is {} times the node count.", Spec::CAPACITY_PER_NODE);
    let sentences = [
        (true, trials.as_str()),
        (
            is_main_table,
            "Loads are relative to the expected load, and a value near the sampling noise or the \
             minimum remap is as good as any. The removed node is an arbitrary one. Latency \
             includes hashing; memory excludes the node list.",
        ),
        (
            is_automatic(Setting::TABLE_SIZE),
            "A table has its default size, or 100 entries per node if that is more.",
        ),
        (is_automatic(Setting::CAPACITY), capacity.as_str()),
        (
            !programs.is_empty(),
            "Another program's latency and memory are those of ringlab's reproduction of it.",
        ),
    ];
    let applicable = sentences.into_iter().filter(|&(applies, _)| applies);
    applicable.map(|(_, sentence)| sentence).collect::<Vec<_>>().join(" ")
}
