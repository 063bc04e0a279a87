//! Why a change remaps more than its author may expect, and what would remap less.

use std::cell::LazyCell;

use ahash::AHashMap;
use ringlab_core::{NO_OWNER, Node};
use ringlab_measure::{Cluster, Placement};
use serde::Serialize;

use super::stages::Stage;
use crate::context::RunContext;

/// An alternative is reported if its remap is below this fraction of the planned one.
const MAX_ALTERNATIVE_REMAP_RATIO: f64 = 0.95;

/// Each cause is taken from the first change that has it.
#[derive(Default, Serialize)]
pub struct RemapCauses {
    /// The number of nodes replaced by equal ones with other names, if nothing else changes.
    #[serde(rename = "renamed")]
    pub(super) renamed_count: Option<usize>,
    pub(super) readdressed: Option<AddressChange>,
    #[serde(rename = "rezoned")]
    pub(super) rezoned_count: Option<usize>,
    /// An order of the next node list that remaps less.
    pub better_order: Option<NodeOrder>,
    /// The remap if the removed nodes were marked down instead, if that is less.
    #[serde(rename = "moved_if_marked_down")]
    pub(super) remap_if_marked_down: Option<f64>,
    #[serde(skip)]
    pub(super) renumbering_advice: Option<&'static str>,
}

/// The first of `count` names that refer to another server after a change.
#[derive(Serialize)]
pub(super) struct AddressChange {
    pub(super) count: usize,
    pub(super) node: String,
    pub(super) from: String,
    pub(super) to: String,
}

/// A reordering of a node list.
#[derive(Serialize)]
pub struct NodeOrder {
    /// The nodes in the new order.
    #[serde(rename = "order", serialize_with = "serialize_names")]
    pub nodes: Vec<Node>,
    #[serde(rename = "moved")]
    pub(super) remap: f64,
    /// The `--to` that lists these nodes.
    pub(super) to: Option<String>,
}

fn serialize_names<S: serde::Serializer>(nodes: &[Node], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(nodes.iter().map(Node::name))
}

impl RemapCauses {
    /// Examines the change between two stages, whose placements are `start` and `end`.
    pub(super) fn add_change(
        &mut self,
        context: &RunContext,
        [from, to]: [&Stage; 2],
        [start, end]: [&Placement; 2],
    ) {
        let (old, new) = (from.cluster(), to.cluster());
        self.readdressed = self.readdressed.take().or_else(|| find_address_change(old, new));
        let rezoned_count = pair_by_name(old, new).filter(|(a, b)| a.zone() != b.zone()).count();
        if rezoned_count > 0 && context.replica_count > 1 {
            self.rezoned_count.get_or_insert(rezoned_count);
        }
        if !from.has_same_algorithm(to) {
            return;
        }
        // Counting the remap costs as much as placing the keys.
        let remap = LazyCell::new(|| context.measure_remap(start, end));
        let ignores_order = to.config().is_some_and(|config| config.capabilities().any_order);
        if self.renamed_count.is_none() && (ignores_order || !has_shifted_node(old, new)) {
            self.renamed_count = count_renamed_nodes(old, new).filter(|_| remap.remapped > 0.0);
        }

        if ignores_order || self.better_order.is_some() {
            return;
        }
        let threshold = remap.remapped * MAX_ALTERNATIVE_REMAP_RATIO;
        if remap.excess == 0.0 && threshold <= remap.minimum {
            return;
        }
        let measure_alternative = |stage: &Stage, cluster: Cluster| {
            let placement = context.deploy(&stage.to_candidate_on(cluster)).ok()?.placement;
            Some(context.measure_remap(start, &placement).remapped)
                .filter(|&remap| remap < threshold)
        };
        let nodes = reorder_to_keep_indices(old.nodes(), new.nodes());
        if nodes != new.nodes() {
            let remap = measure_alternative(to, new.with_nodes(nodes.clone()));
            self.better_order = remap.map(|remap| NodeOrder { nodes, remap, to: to.name.clone() });
        }
        if let Some((integration, config)) = to.integration().zip(to.config()) {
            let cluster = mark_removed_nodes_down(old, new);
            let cluster = cluster.filter(|_| integration.retains_down_nodes());
            let remap = cluster.and_then(|cluster| measure_alternative(from, cluster));
            self.remap_if_marked_down = self.remap_if_marked_down.or(remap);
            if self.better_order.is_some() || remap.is_some() {
                self.renumbering_advice = integration.renumbering_advice(&config.spec);
            }
        }
    }
}

/// Pairs each node of `old` with the node of `new` that has its name.
fn pair_by_name<'a>(
    old: &'a Cluster,
    new: &'a Cluster,
) -> impl Iterator<Item = (&'a Node, &'a Node)> {
    let pairs = old.nodes().iter().zip(old.indices_in(new.nodes()));
    pairs.filter_map(|(node, index)| Some((node, new.nodes().get(index as usize)?)))
}

/// Returns whether any node is in both lists at different indices.
fn has_shifted_node(old: &Cluster, new: &Cluster) -> bool {
    let mut indices = old.indices_in(new.nodes()).into_iter().zip(0..);
    indices.any(|(new_index, old_index)| new_index != NO_OWNER && new_index != old_index)
}

fn count_unchanged_nodes(old: &Cluster, new: &Cluster) -> usize {
    pair_by_name(old, new).filter(|(a, b)| a == b && old.identity(a) == new.identity(b)).count()
}

fn find_address_change(old: &Cluster, new: &Cluster) -> Option<AddressChange> {
    let mut changed = pair_by_name(old, new).filter(|(a, b)| old.identity(a) != new.identity(b));
    let (a, b) = changed.next()?;
    let (from, to) = (old.identity(a).into(), new.identity(b).into());
    Some(AddressChange { count: 1 + changed.count(), node: a.to_string(), from, to })
}

/// Returns the number of nodes that differ only in name, if there is no other difference.
fn count_renamed_nodes(old: &Cluster, new: &Cluster) -> Option<usize> {
    let (removed, added) = (list_missing_nodes(old, new), list_missing_nodes(new, old));
    let is_rename =
        removed == added && count_unchanged_nodes(old, new) + removed.len() == old.nodes().len();
    (is_rename && !removed.is_empty()).then_some(removed.len())
}

/// Returns the weight, zone and aliased server of each node that `other` lacks, sorted.
fn list_missing_nodes<'a>(
    cluster: &'a Cluster,
    other: &Cluster,
) -> Vec<(u32, Option<&'a str>, Option<&'a str>)> {
    let nodes = cluster.nodes().iter().zip(cluster.indices_in(other.nodes()));
    let mut attributes: Vec<_> = nodes
        .filter(|&(_, index)| index == NO_OWNER)
        .map(|(node, _)| {
            // A name that only omits the default port is not an alias.
            let server = Some(cluster.identity(node)).filter(|it| !it.starts_with(node.name()));
            (node.weight(), node.zone(), server)
        })
        .collect();
    attributes.sort_unstable();
    attributes
}

/// Returns `new` with each node at its index in `old` where possible, and the rest in the gaps.
fn reorder_to_keep_indices(old: &[Node], new: &[Node]) -> Vec<Node> {
    let mut remaining: AHashMap<&str, &Node> = new.iter().map(|node| (node.name(), node)).collect();
    let slots: Vec<_> =
        (0..new.len()).map(|index| remaining.remove(old.get(index)?.name())).collect();
    let mut fillers = new.iter().filter(|node| remaining.contains_key(node.name()));
    slots.into_iter().filter_map(|node| node.or_else(|| fillers.next())).cloned().collect()
}

/// Returns `old` with the nodes that `new` lacks marked down, if there is no other difference.
fn mark_removed_nodes_down(old: &Cluster, new: &Cluster) -> Option<Cluster> {
    let kept_count = count_unchanged_nodes(old, new);
    (kept_count == new.nodes().len() && kept_count < old.nodes().len()).then(|| {
        let nodes = old.nodes().iter().cloned().zip(old.indices_in(new.nodes()));
        let nodes = nodes.map(|(node, index)| if index == NO_OWNER { node.down() } else { node });
        old.with_nodes(nodes.collect::<Vec<_>>())
    })
}
