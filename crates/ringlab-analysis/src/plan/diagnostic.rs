//! The findings of `plan`.

use serde::Serialize;

/// A finding of `plan`. Remaps are fractions of the replicas, or of their bytes.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "code", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's documentation describes its fields")]
pub enum PlanDiagnostic {
    /// `step_count` steps remap more than `limit`; the first is `step`, with `remap`.
    RemapLimitExceeded { limit: f64, step: usize, remap: f64, step_count: usize },
    /// A single step from the first cluster to the last would cause `remap`.
    DirectRemap { remap: f64 },
    /// A `share` moves between nodes that do not change.
    ExcessRemap { share: f64 },
    /// `node_count` nodes are replaced by equal ones with other names. `advice` is the proxy's.
    NodesRenamed { node_count: usize, advice: Option<&'static str> },
    /// `node_count` names refer to another server; the first is `node`.
    NodesReaddressed { node_count: usize, node: String, from: String, to: String },
    /// `node_count` nodes change zone.
    NodesRezoned { node_count: usize },
    /// The part of each key that is hashed changes.
    HashInputChanged { from: String, to: String },
    /// The external placement keeps each hash tag on one node, and `candidate` does not.
    HashTagsSplit { candidate: String },
    /// A proxy numbers its nodes by list index, as its `advice` explains.
    NodesRenumbered { advice: &'static str },
    /// Marking the removed nodes down instead would cause `remap`.
    MarkDownInstead { remap: f64 },
    /// The nodes of the list `to`, in another order, would cause `remap`.
    BetterOrder { remap: f64, to: Option<String> },
    /// Max/mean load changes by more than sampling noise.
    MaxLoadChanged { before: f64, after: f64 },
}
