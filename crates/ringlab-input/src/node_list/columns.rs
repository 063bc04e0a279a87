//! Maps the columns of a table, or the fields of records, to the parts of a node.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use ringlab_core::MAX_NODES;

use super::{
    accepted_forms::append_accepted_forms,
    address::{join_port, parse_port, parse_port_number},
    entry::{Entry, EntryList},
    group::{self, group_error},
    list::Column,
    rows::Cell,
    titles::{eq_ignore_case, is_identifier_title, is_name_title, is_primary_name_title},
};
use crate::text::{line_error, quote_excerpt};

/// Allows 64 columns for each node of the largest cluster.
const MAX_CELLS: usize = 64 * MAX_NODES;

/// The column titles given by `--name-column` and `--zones`, in any letter case.
#[derive(Clone, Copy)]
pub(super) struct ColumnSelection<'a> {
    pub(super) name: Option<&'a str>,
    pub(super) zone: Option<&'a str>,
}

impl ColumnSelection<'_> {
    /// Returns whether a column titled `title` could hold the names.
    pub(super) fn accepts_name_title(self, title: &str) -> bool {
        is_name_title(title) || self.name.is_some_and(|selected| eq_ignore_case(title, selected))
    }
}

/// A line number and its cells, of which the last may be missing.
pub(super) type TableRow = (usize, Vec<Cell>);

/// A line number and its named fields.
pub(super) type Record<'a> = (usize, Vec<(&'a str, Cell)>);

/// Reads `records` as the rows of a table that has a column for each distinct field name.
pub(super) fn read_records(records: Vec<Record>, selection: ColumnSelection) -> Result<EntryList> {
    let record_count = records.len();
    let first_line = records.first().map_or(1, |record| record.0);
    let (mut titles, mut index_by_title, mut rows) = (Vec::new(), HashMap::new(), Vec::new());
    for (line, fields) in records {
        let mut cells = Vec::new();
        for (title, cell) in fields {
            let index = *index_by_title.entry(title).or_insert(titles.len());
            if index == titles.len() {
                titles.push(title.to_owned());
                check_cell_count(record_count, titles.len())?;
            }
            cells.resize(titles.len(), Cell::default());
            cells[index] = cell;
        }
        rows.push((line, cells));
    }
    let columns = Columns::new(titles, selection);
    columns.map_err(|cause| line_error(first_line, cause))?.read_entries(&rows)
}

pub(super) fn check_cell_count(row_count: usize, column_count: usize) -> Result<()> {
    ensure!(
        row_count.saturating_mul(column_count) <= MAX_CELLS,
        "{row_count} rows of {column_count} columns exceed the limit of {MAX_CELLS} cells; delete \
         the unused columns"
    );
    Ok(())
}

/// The column index of each part of a node.
pub(super) struct Columns {
    titles: Vec<String>,
    name: usize,
    port: Option<usize>,
    pub(super) weight: Option<usize>,
    zone: Option<usize>,
    /// `--name-column` states that each row is one node.
    has_selected_name: bool,
}

impl Columns {
    pub(super) fn new(titles: Vec<String>, selection: ColumnSelection) -> Result<Self> {
        if let Some(title) = titles.iter().find(|title| title.contains('\x1B')) {
            bail!("the title {} contains ANSI color codes; remove them", quote_excerpt(title));
        }
        let name = match selection.name {
            Some(title) => find_selected_column(&titles, title, "--name-column")?,
            None => find_name_column(&titles)?,
        };
        let zone = selection.zone.map(|title| find_selected_column(&titles, title, "--zones"));
        let zone = zone.transpose()?;
        // A port completes an address, but is no part of an identifier.
        let port = find_column(&titles, "port")?
            .filter(|&port| port != name && !is_identifier_title(&titles[name]));
        let weight = find_column(&titles, "weight")?;
        if weight.is_none()
            && let Some(title) = titles.iter().find(|title| title.to_lowercase().contains("weight"))
        {
            bail!("{} may be the weight; title that column `weight`", quote_excerpt(title));
        }
        Ok(Self { titles, name, port, weight, zone, has_selected_name: selection.name.is_some() })
    }

    pub(super) fn read_entries(&self, rows: &[TableRow]) -> Result<EntryList> {
        let used = [Some(self.name), self.port, self.weight, self.zone];
        if !self.has_selected_name {
            self.reject_groups(rows, &used)?;
        }
        let mut unused_columns = Vec::new();
        for (index, title) in self.titles.iter().enumerate() {
            if !used.contains(&Some(index)) && !title.is_empty() {
                let values = rows.iter().map(|(_, cells)| cell_text(cells, index).to_owned());
                unused_columns.push(Column { title: title.clone(), values: values.collect() });
            }
        }
        let entries = rows.iter().map(|(line, cells)| self.read_entry(*line, cells));
        let entries = entries.collect::<Result<_>>()?;
        Ok(EntryList { entries, unused_columns: Some(unused_columns) })
    }

    fn reject_groups(&self, rows: &[TableRow], used: &[Option<usize>]) -> Result<()> {
        let has_title = |title: &str| self.titles.iter().any(|other| other == title);
        // `kubectl` gives a pod a STATUS, but not a Deployment or StatefulSet.
        let is_workload_table = has_title("AGE") && !has_title("STATUS");
        for (index, title) in self.titles.iter().enumerate() {
            if used.contains(&Some(index)) {
                continue;
            }
            let counts_replicas = is_workload_table && title == "READY";
            let title_evidence =
                group::check_title(title).or(counts_replicas.then_some("counts its replicas"));
            for (line, cells) in rows {
                if let Some(evidence) =
                    group::check_scalar(cell_text(cells, index)).or(title_evidence)
                {
                    return Err(group_error(*line, title, evidence));
                }
            }
        }
        Ok(())
    }

    fn read_entry(&self, line: usize, cells: &[Cell]) -> Result<Entry> {
        let name = cells.get(self.name).cloned().unwrap_or_default();
        let mut entry = Entry::new(line, &name, self.weight.map(|index| cell_text(cells, index)))?;
        if let Some(index) = self.port {
            let address = add_port(entry.name, cell_text(cells, index));
            entry.name = address.map_err(|cause| line_error(line, cause))?;
        }
        if let Some(index) = self.zone {
            let zone = cell_text(cells, index);
            if ["", "-", "<none>"].contains(&zone) {
                let (name, title) = (quote_excerpt(&entry.name), &self.titles[index]);
                bail!(line_error(line, format!("{name} has no zone; fill in its {title:?}")));
            }
            entry.zone = Some(zone.to_owned());
        }
        Ok(entry)
    }
}

fn cell_text(cells: &[Cell], index: usize) -> &str {
    cells.get(index).map_or("", |cell| cell.text.trim())
}

fn find_name_column(titles: &[String]) -> Result<usize> {
    let position = |expected: &str| titles.iter().position(|title| title == expected);
    // The NODE of `kubectl get pods -o wide` is the machine that a pod runs on.
    if let (Some(name), Some(_)) = (position("NAME"), position("READY")) {
        return Ok(name);
    }
    let has_primary = titles.iter().any(|title| is_primary_name_title(title));
    let is_candidate = if has_primary { is_primary_name_title } else { is_name_title };
    let mut candidates = titles.iter().enumerate().filter(|(_, title)| is_candidate(title));
    match (candidates.next(), candidates.next()) {
        (Some((index, _)), None) => Ok(index),
        (Some((_, first)), Some((_, second))) => bail!(
            "both {first:?} and {second:?} could hold the node's name; select one with \
             --name-column, or retitle one"
        ),
        (None, _) => Err(append_accepted_forms(anyhow::anyhow!(
            "no column is titled `name` or `host`; --name-column takes one of: {}",
            join_titles(titles)
        ))),
    }
}

fn find_selected_column(titles: &[String], title: &str, option: &str) -> Result<usize> {
    find_column(titles, title)?.with_context(|| {
        format!("no column is titled {title:?}; {option} takes one of: {}", join_titles(titles))
    })
}

fn find_column(titles: &[String], title: &str) -> Result<Option<usize>> {
    let mut indices = (0..titles.len()).filter(|&index| eq_ignore_case(&titles[index], title));
    let index = indices.next();
    ensure!(indices.next().is_none(), "two columns are titled {title:?}; retitle one");
    Ok(index)
}

fn join_titles(titles: &[String]) -> String {
    let titles = titles.iter().filter(|title| !title.is_empty());
    titles.map(String::as_str).collect::<Vec<_>>().join(", ")
}

fn add_port(host: String, port: &str) -> Result<String> {
    if port.is_empty() || host.is_empty() {
        return Ok(host);
    }
    let port = parse_port_number(port)?;
    match parse_port(&host) {
        None => Ok(join_port(&host, port)),
        Some(existing) if existing == port => Ok(host),
        Some(_) => bail!("{} conflicts with port {port}; give the port once", quote_excerpt(&host)),
    }
}
