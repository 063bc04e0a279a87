//! Splits a node list into rows, and rows into cells.
//!
//! A CSV parser is not enough: rows may be separated by runs of whitespace, end in a comment, or
//! pad a quoted cell, and validation needs to know which cells were quoted.

use anyhow::{Context, Result, bail, ensure};
use ringlab_core::{Error, MAX_NODES};

use crate::text::{is_dash, line_error};

/// Allows the largest cluster with a horizontal rule below each node, or with all names on one line.
const MAX_ROWS_OR_CELLS: usize = 3 * MAX_NODES;

/// The separators other than whitespace, in order of precedence.
pub(super) const SEPARATORS: [char; 4] = ['\t', ';', ',', '|'];

/// As a separator, any run of whitespace.
pub(super) const WHITESPACE: char = ' ';

/// These would otherwise start a comment, and hide a weight or a whole row.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

const UNCLOSED_QUOTE: &str = "a quotation mark is never closed; close it or remove it";

/// A non-empty line, or several lines if a quoted cell spans them.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) line: usize,
    pub(super) text: &'a str,
    pub(super) comment: &'a str,
}

#[derive(Clone, Default)]
pub(super) struct Cell {
    pub(super) text: String,
    pub(super) quoting: Quoting,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Quoting {
    #[default]
    Unquoted,
    /// A JSON or YAML string. Its quotes may be mandatory, so `host:port:weight` is still split.
    String,
    /// A quoted cell of a list or table, which is used exactly as written.
    Literal,
}

impl Cell {
    pub(super) fn unquoted(text: &str) -> Self {
        Self { text: text.trim().to_owned(), quoting: Quoting::Unquoted }
    }

    pub(super) fn is_quoted(&self) -> bool {
        self.quoting != Quoting::Unquoted
    }
}

impl Row<'_> {
    /// Returns whether the row only underlines a header or draws a table's border.
    pub(super) fn is_horizontal_rule(self) -> bool {
        let is_border = |c: char| c.is_whitespace() || "+:".contains(c) || SEPARATORS.contains(&c);
        self.text.contains(is_dash) && self.text.chars().all(|c| is_dash(c) || is_border(c))
    }

    /// Returns the cells without their padding and quotes, omitting trailing empty cells.
    pub(super) fn split_cells(self, separator: char) -> Result<Vec<Cell>> {
        let is_separator =
            |c: char| c == separator || (separator == WHITESPACE && c.is_whitespace());
        let is_padding = |c: char| c.is_whitespace() && (c != separator || c == WHITESPACE);
        let mut cells = Vec::new();
        let mut remaining = Some(self.text);
        while let Some(text) = remaining {
            ensure!(cells.len() < MAX_ROWS_OR_CELLS, line_error(self.line, Error::TooManyNodes));
            let text = text.trim_start_matches(is_padding);
            let length =
                quoted_length(text).with_context(|| line_error(self.line, UNCLOSED_QUOTE))?;
            let (quoted, rest) = text.split_at(length);
            let split = rest.split_once(is_separator);
            let unquoted = split.map_or(rest, |(before, _)| before);
            remaining = split.map(|(_, after)| after);
            cells.push(match quoted.strip_circumfix('"', '"') {
                Some(inside) => {
                    let cause = "text follows a closing quotation mark; quote the whole cell";
                    ensure!(unquoted.trim().is_empty(), line_error(self.line, cause));
                    Cell { text: inside.replace("\"\"", "\""), quoting: Quoting::Literal }
                }
                None => Cell::unquoted(unquoted),
            });
        }
        while cells.pop_if(|cell| cell.text.trim().is_empty()).is_some() {}
        Ok(cells)
    }

    /// Splits at runs of two or more spaces, as `kubectl` aligns its columns.
    pub(super) fn split_aligned_cells(self) -> Vec<Cell> {
        self.text.split("  ").map(Cell::unquoted).filter(|cell| !cell.text.is_empty()).collect()
    }
}

pub(super) fn split_rows(text: &str) -> Result<Vec<Row<'_>>> {
    let mut rows = Vec::new();
    let (mut rest, mut line) = (text, 1);
    while !rest.is_empty() {
        // Concatenating two files leaves the second one's byte-order mark at the start of a line.
        rest = rest.trim_start_matches('\u{FEFF}');
        let length = row_length(rest).with_context(|| line_error(line, UNCLOSED_QUOTE))?;
        let (text, after) = rest.split_at(length);
        let (comment, after) = after.split_once('\n').unwrap_or((after, ""));
        if let Some(value) = SPREADSHEET_ERRORS.iter().find(|value| comment.starts_with(**value)) {
            bail!(line_error(line, format!("{value} is a spreadsheet's error; fill in that cell")));
        }
        // A spreadsheet saves an empty row as its separators, and may declare its separator first.
        let is_empty =
            text.chars().all(|c| c.is_whitespace() || c == '"' || SEPARATORS.contains(&c));
        let declares_separator =
            rows.is_empty() && text.len() == "sep=;".len() && text.starts_with("sep=");
        if !is_empty && !declares_separator {
            ensure!(rows.len() < MAX_ROWS_OR_CELLS, line_error(line, Error::TooManyNodes));
            rows.push(Row { line, text, comment });
        }
        line += 1 + text.matches('\n').count();
        rest = after;
    }
    Ok(rows)
}

/// Returns the offset of the first line break or comment outside quotes, or `None` if a quote is
/// not closed.
fn row_length(text: &str) -> Option<usize> {
    let (mut length, mut previous) = (0, ' ');
    while let Some(next) = text[length..].chars().next() {
        let follows_whitespace = previous.is_whitespace();
        length += match next {
            '\n' => break,
            '#' if follows_whitespace => break,
            '"' if follows_whitespace || SEPARATORS.contains(&previous) => {
                quoted_length(&text[length..])?
            }
            _ => next.len_utf8(),
        };
        previous = next;
    }
    Some(length)
}

/// Returns the byte length of the quoted cell that starts `text`, in which `""` is an escaped quote:
/// 0 if there is none, and `None` if it is not closed.
pub(super) fn quoted_length(text: &str) -> Option<usize> {
    let mut rest = text;
    while let Some(inside) = rest.strip_prefix('"') {
        rest = inside.split_once('"')?.1;
    }
    Some(text.len() - rest.len())
}
