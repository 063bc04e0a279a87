//! Reads a JSON or YAML list: an array of names or of objects, or a mapping from name to weight.

use anyhow::{Result, bail};
use saphyr::YamlData;
use saphyr_parser::ScalarStyle;

use super::{
    accepted_forms::append_accepted_forms,
    columns::{ColumnSelection, Record, read_records},
    entry::{Entry, EntryList},
    group::{self, group_error},
    list::Layout,
    rows::{Cell, Quoting},
    titles::is_name_title,
};
use crate::{
    text::{content_lines, is_numeric, is_template, line_error, quote_excerpt},
    yaml::{self, Yaml, start_line},
};

const NOT_A_NODE: &str = "expected a name, a name with a weight, or an object for one node";

/// The escape sequence of `$` in a JSON or double-quoted YAML string.
const ESCAPED_DOLLAR: &str = "\\u0024";

/// Returns [`Layout::Json`] or [`Layout::Yaml`] if `text` is written in either.
pub(super) fn detect_layout(text: &str) -> Option<Layout> {
    let lines = || content_lines(text).map(|(_, line)| line.trim_start());
    let first = lines().next()?;
    // `[cache]` is an INI section, and `[::1]:80` is an address.
    let is_array = first.strip_prefix('[').is_some_and(|rest| match rest.split_once(']') {
        Some((inside, _)) => inside.is_empty() || inside.contains([',', '"', '\'', '{']),
        None => true,
    });
    let is_object = first.strip_prefix('{').is_some_and(|rest| !rest.starts_with(['{', '%']));
    if is_array || is_object {
        return Some(Layout::Json);
    }
    let is_yaml = |line: &str| line.starts_with("- ") || line.contains(": ") || line.ends_with(':');
    // The annotations of a Kubernetes object may hold any text.
    let is_kubernetes = || lines().any(|line| line.trim_prefix("- ").starts_with("apiVersion:"));
    (lines().all(is_yaml) || is_kubernetes()).then_some(Layout::Yaml)
}

pub(super) fn read_entries(document: &Yaml, selection: ColumnSelection) -> Result<EntryList> {
    let (key, list) = unwrap_list(document).unwrap_or(("", document));
    let entries: Result<Vec<_>> = match &list.data {
        YamlData::Sequence(items) if items.first().is_some_and(|item| item.data.is_mapping()) => {
            if selection.name.is_none() {
                reject_groups(key, items)?;
            }
            return read_records(items.iter().map(to_record).collect::<Result<_>>()?, selection);
        }
        YamlData::Sequence(items) => items.iter().map(read_item).collect(),
        YamlData::Mapping(pairs) => {
            pairs.iter().map(|(name, weight)| read_pair(name, weight)).collect()
        }
        _ => Err(line_error(start_line(list), NOT_A_NODE)),
    };
    EntryList::without_columns(entries.map_err(append_accepted_forms)?)
}

/// Rejects a name with a template variable. JSON quotes every string, so quotes do not show that one
/// is intended; escaping `$` in `source` does.
pub(super) fn reject_templates(entries: &[Entry], source: &str) -> Result<()> {
    let is_dollar_literal = source.contains(ESCAPED_DOLLAR);
    for Entry { line, name, .. } in entries {
        let advice = if is_template(&name.replace('$', "")) {
            "substitute its value".into()
        } else if is_template(name) && !is_dollar_literal {
            format!(
                "substitute its value, or write a literal $ as {ESCAPED_DOLLAR} in double quotes"
            )
        } else {
            continue;
        };
        let cause = format!("{} contains a template variable; {advice}", quote_excerpt(name));
        bail!(line_error(*line, cause));
    }
    Ok(())
}

/// Returns the key and the array of a document such as `{"nodes": […]}`.
fn unwrap_list<'a, 'y>(document: &'a Yaml<'y>) -> Option<(&'a str, &'a Yaml<'y>)> {
    let mapping = document.data.as_mapping().filter(|mapping| mapping.len() == 1)?;
    let (key, value) = mapping.iter().next().filter(|(_, value)| value.data.is_sequence())?;
    Some((yaml::as_text(key).ok()?, value))
}

/// Checks the nested values of `objects`, which a table's cells cannot represent.
fn reject_groups(list_key: &str, objects: &[Yaml]) -> Result<()> {
    for object in objects {
        for (key, value) in yaml::mapping_entries(object).map_err(append_accepted_forms)? {
            let key = yaml::as_text(key)?;
            if let Some(evidence) = group::check_collection(key, value) {
                bail!(group_error(start_line(object), key, evidence));
            }
        }
        if group::is_group_list(list_key) {
            bail!(group_error(start_line(object), list_key, "is a list of groups"));
        }
    }
    Ok(())
}

fn to_record<'a>(object: &'a Yaml) -> Result<Record<'a>> {
    let fields = yaml::mapping_entries(object)?.map(|(key, value)| {
        // This placeholder is not a valid name, port or weight, so only unused fields may be nested.
        Ok((yaml::as_text(key)?, to_cell(value).unwrap_or_else(|| Cell::unquoted("{…}"))))
    });
    Ok((start_line(object), fields.collect::<Result<_>>()?))
}

/// Reads `"name"` or `["name", weight]`.
fn read_item(item: &Yaml) -> Result<Entry> {
    match item.data.as_sequence().map(Vec::as_slice) {
        Some([name, weight]) => read_pair(name, weight),
        _ => read_entry(item, None),
    }
}

fn read_pair(name: &Yaml, weight: &Yaml) -> Result<Entry> {
    match (to_cell(name), to_cell(weight)) {
        (Some(key), Some(weight)) if is_numeric(&weight.text) && !is_name_title(&key.text) => {
            read_entry(name, Some(&weight.text))
        }
        _ => Err(line_error(start_line(name), NOT_A_NODE)),
    }
}

fn read_entry(name: &Yaml, weight: Option<&str>) -> Result<Entry> {
    let line = start_line(name);
    let Some(cell) = to_cell(name) else { bail!(line_error(line, NOT_A_NODE)) };
    if !cell.is_quoted() && cell.text.contains(' ') && !is_template(&cell.text) {
        let cause = format!(
            "{} may be more than a name; quote it, or give a `name` and a `weight`",
            quote_excerpt(&cell.text)
        );
        bail!(line_error(line, cause));
    }
    Entry::new(line, &cell, weight)
}

/// Converts a scalar, with null as an empty cell.
fn to_cell(value: &Yaml) -> Option<Cell> {
    let YamlData::Representation(text, style, _) = &value.data else { return None };
    Some(match style {
        _ if yaml::is_null(value) => Cell::default(),
        ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => {
            Cell { text: text.to_string(), quoting: Quoting::String }
        }
        _ => Cell::unquoted(text),
    })
}
