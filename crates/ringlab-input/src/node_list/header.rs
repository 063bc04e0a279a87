//! Finds the header of a table.

use anyhow::{Result, bail};

use super::{
    accepted_forms::form_error,
    address::is_address,
    columns::ColumnSelection,
    rows::{Row, SEPARATORS, WHITESPACE},
    titles::{is_primary_name_title, is_weight_title},
};
use crate::text::is_numeric;

/// The number of leading rows searched. It is large so that a misplaced header is reported.
const MAX_SEARCHED_ROWS: usize = 1000;

pub(super) struct Header {
    pub(super) row_index: usize,
    pub(super) separator: char,
    pub(super) titles: Vec<String>,
}

impl Header {
    /// Returns whether it could be a caption such as "Server list".
    fn is_phrase(&self) -> bool {
        self.separator == WHITESPACE && self.titles.len() > 1 && !has_weight_title(&self.titles)
    }

    /// Returns whether it could be a caption with a separator in it, such as "Servers,EU".
    fn is_ambiguous(&self, selection: ColumnSelection) -> bool {
        let is_certain = |title: &String| is_primary_name_title(title) || is_weight_title(title);
        self.separator != WHITESPACE
            && self.titles.len() > 1
            && selection.name.is_none()
            && !self.titles.iter().any(is_certain)
    }
}

/// Returns the first row with a title for the names. If that row could be a caption and a later row
/// has such a title too, the later row is the header.
pub(super) fn find_header(rows: &[Row], selection: ColumnSelection) -> Result<Option<Header>> {
    let mut candidate: Option<Header> = None;
    for row_index in 0..rows.len().min(MAX_SEARCHED_ROWS) {
        let Some(header) = parse_header(rows, row_index, selection) else { continue };
        let conflicts = |earlier: &Header| {
            earlier.is_ambiguous(selection) || (earlier.is_phrase() && header.is_phrase())
        };
        if let Some(earlier) = candidate.filter(conflicts) {
            let cause = format!(
                "both this line and line {} could be the header; start a caption with #, or \
                 separate the columns with commas and title one `name`",
                rows[earlier.row_index].line
            );
            bail!(form_error(rows[row_index].line, cause));
        }
        let could_be_caption =
            header.is_phrase() || header.is_ambiguous(selection) || header.titles.len() == 1;
        candidate = Some(header);
        if !could_be_caption {
            break;
        }
    }
    Ok(candidate)
}

fn parse_header(rows: &[Row], row_index: usize, selection: ColumnSelection) -> Option<Header> {
    let row = rows[row_index];
    let is_separator = |c: char| c.is_whitespace() || SEPARATORS.contains(&c);
    let has_one_column =
        rows.get(row_index + 1).is_some_and(|next| !next.text.trim().contains(is_separator));
    if has_one_column && selection.accepts_name_title(row.text.trim()) {
        let titles = vec![row.text.trim().into()];
        return Some(Header { row_index, separator: WHITESPACE, titles });
    }
    // Whitespace, which may include tabs, separates cells only if nothing else does.
    let has_punctuation = row.text.contains(|c| c != '\t' && SEPARATORS.contains(&c));
    let separators = SEPARATORS.into_iter().filter(|&separator| row.text.contains(separator));
    separators.chain((!has_punctuation).then_some(WHITESPACE)).find_map(|separator| {
        let cells = row.split_cells(separator).ok()?;
        let titles: Vec<String> = cells.iter().map(|cell| cell.text.trim().into()).collect();
        // `node 2`, `server a:80` and `hosts = [` are not headers.
        let is_value = |title: &String| is_numeric(title) || is_address(title) || title == "=";
        let is_header = (has_weight_title(&titles) || !titles.iter().any(is_value))
            && titles.iter().any(|title| selection.accepts_name_title(title));
        is_header.then_some(Header { row_index, separator, titles })
    })
}

fn has_weight_title(titles: &[String]) -> bool {
    titles.iter().any(|title| is_weight_title(title))
}
