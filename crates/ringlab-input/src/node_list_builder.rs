use std::collections::HashMap;

use anyhow::{Result, bail};
use ringlab_core::{Error, MAX_NODES, Node};

use crate::text::{line_error, quote_excerpt};

const MAX_NAME_BYTES: usize = 1024;

/// Collects the nodes of a file, validating each as it is added.
#[derive(Default)]
pub(crate) struct NodeListBuilder {
    pub(crate) nodes: Vec<Node>,
    line_by_name: HashMap<String, usize>,
}

impl NodeListBuilder {
    /// Appends `node`, which is defined on `line`.
    pub(crate) fn add(&mut self, node: Node, line: usize) -> Result<()> {
        let name = node.name();
        let cause = if name.trim().is_empty() {
            "the node has no name; give it one or delete the line".into()
        } else if name.len() > MAX_NAME_BYTES {
            format!("the name exceeds the limit of {MAX_NAME_BYTES} bytes; shorten it")
        } else if name.contains(['\t', '\n', '\r']) {
            format!("the name {} contains a tab or line break; remove it", quote_excerpt(name))
        } else if self.nodes.len() >= MAX_NODES {
            Error::TooManyNodes.to_string()
        } else if let Some(first_line) = self.line_by_name.insert(name.to_owned(), line) {
            format!("node {} is already on line {first_line}; list it once", quote_excerpt(name))
        } else {
            self.nodes.push(node);
            return Ok(());
        };
        bail!(line_error(line, cause))
    }
}
