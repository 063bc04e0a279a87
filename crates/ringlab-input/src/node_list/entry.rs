//! The fields of a node as any layout gives them, and their conversion to nodes.

use anyhow::{Result, bail};
use ringlab_core::{Node, total_weight};

use super::{
    address::{is_address_list, parse_port, split_weight},
    list::{Column, Layout, NodeList},
    name::validate_name,
    rows::{Cell, Quoting},
    weight::{find_misplaced_port, parse_weights},
    zone::reject_zone_variants,
};
use crate::{
    node_list_builder::NodeListBuilder,
    text::{line_error, quote_excerpt},
};

pub(super) struct Entry {
    pub(super) line: usize,
    pub(super) name: String,
    /// Unparsed, because the advice for a fraction depends on all weights.
    pub(super) weight: Option<String>,
    pub(super) zone: Option<String>,
    pub(super) is_down: bool,
}

impl Entry {
    /// If `weight` is `None`, `name` may include one, as `host:port:weight`.
    pub(super) fn new(line: usize, name: &Cell, weight: Option<&str>) -> Result<Self> {
        if name.quoting != Quoting::Literal && is_address_list(&name.text) {
            let name = quote_excerpt(&name.text);
            bail!(line_error(line, format!("{name} is a list of addresses; list each separately")));
        }
        let (text, weight) = match split_weight(&name.text) {
            Some((address, suffix)) if weight.is_none() && name.quoting != Quoting::Literal => {
                (address, Some(suffix))
            }
            _ => (name.text.as_str(), weight),
        };
        if name.quoting == Quoting::Unquoted {
            validate_name(text).map_err(|cause| line_error(line, cause))?;
        }
        let weight = weight.map(str::trim).filter(|text| !text.is_empty()).map(String::from);
        Ok(Self { line, name: text.to_owned(), weight, zone: None, is_down: false })
    }
}

pub(super) struct EntryList {
    pub(super) entries: Vec<Entry>,
    /// `None` if the list has no titled columns.
    pub(super) unused_columns: Option<Vec<Column>>,
}

impl EntryList {
    /// Without column titles, weights that are more likely ports are rejected.
    pub(super) fn without_columns(entries: Vec<Entry>) -> Result<Self> {
        let weights: Vec<_> = entries.iter().map(|entry| entry.weight.as_deref()).collect();
        if let Some((index, port)) = find_misplaced_port(&weights) {
            let headers = match parse_port(&entries[index].name) {
                Some(_) => "`name,weight`, with the weights in a separate column",
                None => "`host,port` or `name,weight`",
            };
            let cause = format!(
                "{port} is a well-known port, in the position of a weight; add a header: {headers}"
            );
            bail!(line_error(entries[index].line, cause));
        }
        Ok(Self { entries, unused_columns: None })
    }

    pub(super) fn into_node_list(self, layout: Layout) -> Result<NodeList> {
        let Self { entries, unused_columns } = self;
        let weights: Vec<_> =
            entries.iter().map(|entry| (entry.line, entry.weight.as_deref())).collect();
        let weights = parse_weights(&weights)?;
        reject_zone_variants(
            entries.iter().filter_map(|entry| Some((entry.line, entry.zone.as_deref()?))),
        )?;
        let mut builder = NodeListBuilder::default();
        for (entry, weight) in entries.iter().zip(weights) {
            let zone = entry.zone.as_deref().unwrap_or_default();
            let node = Node::weighted(&entry.name, weight).in_zone(zone);
            builder.add(if entry.is_down { node.down() } else { node }, entry.line)?;
        }
        reject_total_row(&builder.nodes, entries.last().map_or(0, |entry| entry.line))?;
        Ok(NodeList { nodes: builder.nodes, layout, unused_columns, notes: Vec::new() })
    }
}

/// A spreadsheet's total row would otherwise be a node with half of the total weight.
fn reject_total_row(nodes: &[Node], last_line: usize) -> Result<()> {
    if let [others @ .., last] = nodes
        && ["total", "totals", "grand total", "sum"]
            .contains(&last.name().to_lowercase().trim_end_matches(':'))
        && total_weight(others) == u64::from(last.weight())
    {
        let cause = format!(
            "{:?} has the sum of the other weights; delete it if it is a total, or list it earlier \
             if it is a node",
            last.name()
        );
        bail!(line_error(last_line, cause));
    }
    Ok(())
}
