//! The node list that ringlab writes for an external program: a name, a tab and a weight on each
//! line, with no header, comments or quoting. The same text could mean something else in a user's
//! list, so this format is selected by its file suffix.

use std::path::Path;

use anyhow::{Context, Result};
use ringlab_core::Node;

use super::list::{Layout, NodeList};
use crate::{node_list_builder::NodeListBuilder, text::line_error};

/// The file suffix that selects this format.
pub const SUFFIX: &str = ".ringlab-nodes";

/// Formats `nodes`, with weight 0 for any that is down.
pub fn render(nodes: &[Node]) -> String {
    nodes.iter().map(|node| format!("{}\t{}\n", node.name(), node.weight())).collect()
}

pub(crate) fn has_suffix(path: &Path) -> bool {
    path.to_string_lossy().ends_with(SUFFIX)
}

pub(crate) fn parse(text: &str) -> Result<NodeList> {
    let mut builder = NodeListBuilder::default();
    for (row, line) in text.lines().zip(1..) {
        let cells = row.split_once('\t');
        let node =
            cells.and_then(|(name, weight)| Some(Node::weighted(name, weight.parse().ok()?)));
        let node = node.with_context(|| line_error(line, "expected a name, a tab and a weight"))?;
        builder.add(node, line)?;
    }
    let nodes = builder.nodes;
    Ok(NodeList { nodes, layout: Layout::List, unused_columns: None, notes: Vec::new() })
}
