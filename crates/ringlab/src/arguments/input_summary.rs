//! How the input was interpreted, which every result echoes.

use ringlab_core::{Node, total_weight};
use ringlab_input::{Form, NodeInput};
use ringlab_measure::{ExcludedRequests, Workload};
use ringlab_report::format::{bytes, count, counted};
use serde::Serialize;

/// The number of nodes that are named in JSON and in text, which is enough to reveal a misread.
const JSON_NODE_COUNT: usize = 5;
const TEXT_NODE_COUNT: usize = 3;

#[derive(Serialize)]
pub(crate) struct InputSummary {
    #[serde(flatten)]
    cluster: ClusterSummary,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<ClusterSummary>,
    #[serde(flatten)]
    keys: Option<KeySummary>,
    notes: Vec<String>,
    /// The note without which the result's first sentence is not safe to act on.
    #[serde(skip)]
    pub(super) warning: Option<String>,
}

#[derive(Serialize)]
struct ClusterSummary {
    nodes: usize,
    nodes_down: usize,
    total_weight: u64,
    form: Form,
    first_nodes: Vec<NodeSummary>,
    unused_columns: Vec<String>,
    /// What a configuration hashes.
    hashed: Option<String>,
}

#[derive(Serialize)]
struct NodeSummary {
    name: String,
    weight: u32,
    down: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    zone: Option<String>,
}

#[derive(Serialize)]
struct KeySummary {
    keys: usize,
    requests: u64,
    /// The total object size, if the keys have sizes.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    keys_are_generated: bool,
    left_out: Option<ExcludedRequests>,
}

impl InputSummary {
    pub(crate) fn new(input: &NodeInput) -> Self {
        let notes = input.notes.iter().map(ToString::to_string).collect();
        Self { cluster: ClusterSummary::new(input), next: None, keys: None, notes, warning: None }
    }

    pub(crate) fn changing_to(self, next: &NodeInput) -> Self {
        Self { next: Some(ClusterSummary::new(next)), ..self }
    }

    pub(crate) fn with_keys(mut self, workload: &Workload, keys_are_generated: bool) -> Self {
        let key_count = workload.key_count();
        let keys = KeySummary {
            keys: key_count,
            requests: if workload.has_sizes { key_count as u64 } else { workload.total_requests },
            bytes: workload.has_sizes.then_some(workload.total_requests),
            keys_are_generated,
            left_out: workload.excluded,
        };
        self.notes.extend(workload.warning.clone());
        Self { keys: Some(keys), warning: workload.warning.clone(), ..self }
    }

    pub(super) fn describe(&self) -> String {
        let mut text = format!("Input: {}", self.cluster.describe());
        let next = self.next.as_ref().map(ClusterSummary::describe);
        if let Some(next) = next.filter(|next| *next != self.cluster.describe()) {
            text += &format!(", changing to {next}");
        }
        if let Some(keys) = &self.keys {
            let kind = if keys.keys_are_generated { "generated key" } else { "distinct key" };
            text += &format!("; {}", counted(keys.keys as u64, kind));
            match keys.bytes {
                Some(size) => text += &format!(" of {}", bytes(size as f64)),
                None if keys.keys_are_generated => {}
                None => text += &format!(" in {}", counted(keys.requests, "request")),
            }
        }
        text + "."
    }
}

impl ClusterSummary {
    fn new(input: &NodeInput) -> Self {
        let nodes = input.cluster.nodes();
        Self {
            nodes: nodes.len(),
            nodes_down: nodes.iter().filter(|node| node.is_down()).count(),
            total_weight: total_weight(nodes),
            form: input.form,
            first_nodes: nodes.iter().take(JSON_NODE_COUNT).map(NodeSummary::new).collect(),
            unused_columns: input.unused_columns.iter().map(|it| it.title.clone()).collect(),
            hashed: input.integration().and_then(|integration| integration.hash_input()),
        }
    }

    fn describe(&self) -> String {
        let mut text = counted(self.nodes as u64, "node");
        if self.nodes_down > 0 {
            text += &format!(" ({} down)", count(self.nodes_down));
        }
        // A node count cannot be misread.
        let Some(form) = self.form.describe() else { return text };
        text += &format!(" of total weight {}, read from {form}", count(self.total_weight));
        if let Some(hashed) = &self.hashed {
            text += &format!(" that hashes {hashed}");
        }
        let nodes = self.first_nodes.iter().take(TEXT_NODE_COUNT).map(NodeSummary::describe);
        let ellipsis = (self.nodes > TEXT_NODE_COUNT).then(|| "…".to_owned());
        text += &format!(": {}", nodes.chain(ellipsis).collect::<Vec<_>>().join(", "));
        if !self.unused_columns.is_empty() {
            text += &format!("; unused columns: {}", self.unused_columns.join(", "));
        }
        text
    }
}

impl NodeSummary {
    fn new(node: &Node) -> Self {
        Self {
            name: node.name().to_owned(),
            weight: node.listed_weight(),
            down: node.is_down(),
            zone: node.zone().map(String::from),
        }
    }

    fn describe(&self) -> String {
        let state = if self.down { ", down" } else { "" };
        let zone = self.zone.as_ref().map_or_default(|zone| format!(", in {zone}"));
        format!("{} (weight {}{state}{zone})", self.name, self.weight)
    }
}
