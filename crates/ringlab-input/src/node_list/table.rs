//! Reads the rows of a table with a header.

use anyhow::{Result, bail};

use super::{
    accepted_forms::{append_accepted_forms, form_error},
    address::is_address,
    columns::{ColumnSelection, Columns, check_cell_count},
    entry::EntryList,
    header::Header,
    headerless,
    rows::{Cell, Row, SEPARATORS, WHITESPACE},
    titles::{eq_ignore_case, is_name_title, is_role_title},
};
use crate::text::{is_numeric, line_error, quote_excerpt};

pub(super) fn read_entries(
    rows: &[Row],
    header: &Header,
    selection: ColumnSelection,
) -> Result<EntryList> {
    let header_row = rows[header.row_index];
    let captions = remove_horizontal_rules(&rows[..header.row_index]);
    let data_rows = remove_horizontal_rules(&rows[header.row_index + 1..]);
    check_captions(&captions, header, header_row.line)?;
    if let [title] = &header.titles[..]
        && selection.name.is_none()
        && is_role_title(title)
    {
        let cause = format!(
            "{title:?} could be a node or a heading; give a node a weight, as in `{title} 1`, or \
             start a heading with #"
        );
        bail!(line_error(header_row.line, cause));
    }
    check_cell_count(data_rows.len(), header.titles.len())?;

    let aligned_titles = find_aligned_titles(header, header_row, &data_rows, selection);
    let is_aligned = aligned_titles.is_some();
    let titles = aligned_titles.unwrap_or_else(|| header.titles.clone());
    let columns =
        Columns::new(titles, selection).map_err(|cause| line_error(header_row.line, cause))?;
    let mut table = Vec::new();
    for row in data_rows {
        let cells = if is_aligned {
            row.split_aligned_cells()
        } else {
            row.split_cells(header.separator).map_err(append_accepted_forms)?
        };
        if !is_aligned && let Some(cause) = find_mismatch(row, &cells, header, columns.weight) {
            bail!(form_error(row.line, cause));
        }
        table.push((row.line, cells));
    }
    columns.read_entries(&table)
}

fn remove_horizontal_rules<'a>(rows: &[Row<'a>]) -> Vec<Row<'a>> {
    rows.iter().copied().filter(|row| !row.is_horizontal_rule()).collect()
}

/// The rows above the header are ignored, so this rejects any that could be a node.
fn check_captions(rows: &[Row], header: &Header, header_line: usize) -> Result<()> {
    let mut single_word_count = 0;
    for &row in rows {
        let has_weight = headerless::read_entry(row).is_ok_and(|entry| entry.weight.is_some());
        let cells = row.split_cells(header.separator).unwrap_or_default();
        let first = cells.first().map_or("", |cell| cell.text.trim().trim_end_matches(':'));
        let is_word = first.chars().all(char::is_alphabetic);
        let is_caption_word = !first.starts_with(char::is_lowercase) || is_name_title(first);
        let is_caption = match cells.len() {
            _ if first.contains(' ') => true,
            1 => {
                single_word_count += 1;
                is_word && is_caption_word && single_word_count == 1 && header.titles.len() > 1
            }
            count if header.separator == WHITESPACE => is_word || count > header.titles.len(),
            _ => is_word && is_caption_word,
        };
        if has_weight || !is_caption {
            let cause = format!(
                "{} could be a node, but is above the header on line {header_line}; start a \
                 caption with #, and put nodes below the header, or give line {header_line} a \
                 weight if it is a node",
                quote_excerpt(row.text.trim())
            );
            bail!(form_error(row.line, cause));
        }
    }
    Ok(())
}

/// Returns the titles of a table whose titles or cells contain single spaces, so that only runs of
/// spaces separate its columns.
fn find_aligned_titles(
    header: &Header,
    header_row: Row,
    data_rows: &[Row],
    selection: ColumnSelection,
) -> Option<Vec<String>> {
    let count_words = |row: Row| -> Vec<usize> {
        row.split_aligned_cells().iter().map(|cell| cell.text.split_whitespace().count()).collect()
    };
    let titles: Vec<_> =
        header_row.split_aligned_cells().into_iter().map(|cell| cell.text).collect();
    let title_word_counts = count_words(header_row);
    let name_index = titles.iter().position(|title| selection.accepts_name_title(title))?;
    let matches_titles = |&row: &Row| {
        let word_counts = count_words(row);
        word_counts.len() == titles.len() && word_counts[name_index] == 1 && !row.text.contains('"')
    };
    let is_aligned = header.separator == WHITESPACE
        && titles.len() > 1
        && data_rows.iter().all(matches_titles)
        && data_rows.iter().any(|&row| count_words(row) != title_word_counts);
    is_aligned.then_some(titles)
}

/// Returns why `cells` may not correspond to the titles of `header`.
fn find_mismatch(
    row: Row,
    cells: &[Cell],
    header: &Header,
    weight_index: Option<usize>,
) -> Option<&'static str> {
    let (cell_count, title_count) = (cells.len(), header.titles.len());
    let is_whitespace_separated = header.separator == WHITESPACE;
    let can_omit_weight = title_count == 2 && weight_index == Some(1);
    let repeats_header = cell_count == title_count
        && cells.iter().zip(&header.titles).all(|(cell, title)| eq_ignore_case(&cell.text, title));
    let has_other_separator = !row.text.contains(header.separator)
        && row.text.trim().contains(|c| c == WHITESPACE || SEPARATORS.contains(&c));
    Some(if cell_count > title_count {
        "the row has more cells than the header has titles; add titles or quote the cells"
    } else if repeats_header {
        "the header is repeated; delete this line"
    } else if is_whitespace_separated && cell_count < title_count && !can_omit_weight {
        "the row has fewer cells than the header has titles; fill them in, separate them with \
         commas, or start a caption with #"
    } else if is_whitespace_separated
        && weight_index.is_none()
        && has_untitled_weight(cells, header)
    {
        "the number may be a weight; title its column `weight`, or start the caption above with #"
    } else if !is_whitespace_separated
        && weight_index.is_some_and(|index| index >= cell_count)
        && row.comment.contains(header.separator)
    {
        "a # after a space starts a comment, which hides the weight; quote that cell"
    } else if !is_whitespace_separated && has_other_separator {
        "the row lacks the header's separator; use it, or start a comment with #"
    } else if matches!(cells, [only] if !only.is_quoted() && only.text.contains(' ')) {
        "the row could be a node or a comment; put a name with spaces in double quotes, or start a \
         comment with #"
    } else {
        return None;
    })
}

/// Below a caption such as "Server list", `a 2` is a node with a weight.
fn has_untitled_weight(cells: &[Cell], header: &Header) -> bool {
    let ([_, number], [_, title]) = (cells, &header.titles[..]) else { return false };
    is_numeric(&number.text) && !is_address(&number.text) && !eq_ignore_case(title, "port")
}
