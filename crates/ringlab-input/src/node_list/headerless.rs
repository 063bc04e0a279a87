//! Reads a list with no header: a name and an optional weight per line, or all names on one line.

use anyhow::{Result, bail};

use super::{
    accepted_forms::append_accepted_forms,
    address::is_address,
    entry::Entry,
    list::Layout,
    rows::{Cell, Row, WHITESPACE, quoted_length},
    titles::has_heading_suffix,
};
use crate::text::{is_numeric, line_error, quote_excerpt};

pub(super) fn read_entries(rows: &[Row]) -> Result<(Layout, Vec<Entry>)> {
    let (layout, entries): (_, Result<Vec<_>>) = if let [row] = *rows
        && let Some(names) = split_names(row)?
    {
        (Layout::OneLine, names.iter().map(|name| Entry::new(row.line, name, None)).collect())
    } else {
        (Layout::List, rows.iter().copied().map(read_entry).collect())
    };
    let entries = entries.map_err(append_accepted_forms)?;
    reject_heading(rows, &entries)?;
    Ok((layout, entries))
}

/// Returns the cells of `row` if they are all names. Spaces and `|` also occur inside a caption or a
/// name, so they separate only addresses.
fn split_names(row: Row) -> Result<Option<Vec<Cell>>> {
    let (cells, separator) = split_cells(row)?;
    let is_name = |cell: &Cell| match separator {
        _ if is_numeric(&cell.text) && !is_address(&cell.text) => false,
        _ if cell.is_quoted() => true,
        WHITESPACE | '|' => is_address(&cell.text),
        _ => !cell.text.contains(char::is_whitespace),
    };
    // One address and one other cell are more likely two columns of one node.
    let is_one_node = matches!(&cells[..], [first, second]
        if is_address(&first.text) != is_address(&second.text));
    Ok((cells.len() > 1 && !is_one_node && cells.iter().all(is_name)).then_some(cells))
}

pub(super) fn read_entry(row: Row) -> Result<Entry> {
    let (cells, _) = split_cells(row)?;
    let problem = match &cells[..] {
        [name] if name.is_quoted() || !name.text.contains(' ') => {
            return Entry::new(row.line, name, None);
        }
        [name, weight] if is_numeric(weight.text.trim()) => {
            return Entry::new(row.line, name, Some(&weight.text));
        }
        [_] => {
            "could be a caption, a name, or a name and a weight; start a caption with #, or put \
                a name with spaces in double quotes"
        }
        _ => {
            "is not a name and an optional weight; start a caption with #, and give other columns \
             a header that has `name`, `host` or the title given to --name-column"
        }
    };
    bail!(line_error(row.line, format!("{} {problem}", quote_excerpt(row.text.trim()))))
}

/// Returns the cells of `row` and its separator.
fn split_cells(row: Row) -> Result<(Vec<Cell>, char)> {
    let row = Row { text: row.text.trim(), ..row };
    let separator = detect_separator(&row.text[quoted_length(row.text).unwrap_or(0)..]);
    let mut cells = row.split_cells(separator)?;
    // Repeated tabs align a column.
    cells.retain(|cell| separator != '\t' || !cell.text.is_empty());
    Ok((cells, separator))
}

fn detect_separator(text: &str) -> char {
    // In `a 2,0` the comma is a decimal separator.
    let has_decimal_comma = text.split_once(' ').is_some_and(|(name, rest)| {
        !name.contains(',')
            && rest.trim().starts_with(|c: char| c.is_ascii_digit())
            && is_numeric(rest.trim())
    });
    let tab_follows_comma = text.split('\t').any(|cell| cell.trim().ends_with(','));
    if text.contains(';') {
        ';'
    } else if text.contains('\t') && !tab_follows_comma {
        '\t'
    } else if text.contains(',') && !has_decimal_comma {
        ','
    } else if text.contains('|') {
        '|'
    } else {
        WHITESPACE
    }
}

/// A first word that differs in form from every name below it is probably a heading, in any language.
fn reject_heading(rows: &[Row], entries: &[Entry]) -> Result<()> {
    let [first, others @ ..] = entries else { return Ok(()) };
    let is_word = first.name.chars().all(|c| c.is_alphabetic() || c == '_');
    let is_host_name = |entry: &Entry| {
        !entry.name.starts_with(char::is_uppercase) && entry.name.contains(['-', '.', ':'])
    };
    let differs_in_form = others.iter().all(|entry| is_address(&entry.name))
        || (first.name.starts_with(char::is_uppercase) && others.iter().all(is_host_name));
    let is_outlier = rows.len() > 2 && is_word && differs_in_form && first.name != "localhost";
    if (is_outlier || has_heading_suffix(&first.name))
        && first.weight.is_none()
        && !rows[0].text.contains('"')
    {
        let cause = format!(
            "{} could be a node or a heading; start a heading with #, or put a name in double quotes",
            quote_excerpt(&first.name)
        );
        bail!(line_error(first.line, cause));
    }
    Ok(())
}
