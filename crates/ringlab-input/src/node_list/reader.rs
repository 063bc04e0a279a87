//! Detects the layout of a node list and parses it.

use anyhow::{Result, bail};

use super::{
    accepted_forms::append_accepted_forms,
    columns::ColumnSelection,
    discovery, document,
    entry::EntryList,
    header::find_header,
    headerless,
    list::{Layout, NodeList},
    rows::split_rows,
    table,
};
use crate::{proxy::ParseOptions, text::line_error, yaml};

pub(crate) fn parse(text: &str, options: &ParseOptions) -> Result<NodeList> {
    let selection =
        ColumnSelection { name: options.name_column.as_deref(), zone: options.zones.as_deref() };
    let pool = options.pool.as_deref();
    if let Some(output) = discovery::parse_text(text)? {
        return output.into_node_list(pool, selection);
    }
    let Some(layout) = document::detect_layout(text) else {
        return parse_rows(text, selection);
    };
    let documents = yaml::load_all(text).map_err(append_accepted_forms)?;
    if let Some(output) = discovery::parse_documents(&documents)? {
        return output.into_node_list(pool, selection);
    }
    let list = document::read_entries(&yaml::into_only_document(documents)?, selection)?;
    document::reject_templates(&list.entries, text)?;
    list.into_node_list(layout)
}

fn parse_rows(text: &str, selection: ColumnSelection) -> Result<NodeList> {
    let rows = split_rows(text).map_err(append_accepted_forms)?;
    if let Some(fence) = rows.iter().find(|row| row.text.starts_with("```")) {
        bail!(line_error(fence.line, "this is a Markdown fence, not a node; delete the line"));
    }
    if let Some(header) = find_header(&rows, selection)? {
        return table::read_entries(&rows, &header, selection)?.into_node_list(Layout::Table);
    }
    let (layout, entries) = headerless::read_entries(&rows)?;
    EntryList::without_columns(entries)?.into_node_list(layout)
}
