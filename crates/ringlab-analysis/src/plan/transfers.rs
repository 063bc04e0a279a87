//! What each server holds before and after a change, and what moves between servers.
//!
//! If the keys have sizes, every request count here is a number of bytes.

use std::cmp::Reverse;

use ahash::AHashMap;
use rayon::prelude::*;
use ringlab_measure::{Move, Placement, Workload};
use serde::Serialize;

/// Modulo on a large cluster has nearly one flow for each key.
const MAX_FLOW_COUNT: usize = 250_000;

/// The data that moves between two placements.
#[derive(Serialize)]
pub struct Transfers {
    /// The number of keys of which any replica moves.
    #[serde(rename = "moved_keys")]
    pub key_count: u64,
    /// The number of replicas that move.
    #[serde(rename = "moved_copies")]
    pub replica_count: u64,
    /// The number of bytes that move, if the keys have sizes.
    #[serde(rename = "moved_bytes", skip_serializing_if = "Option::is_none")]
    pub byte_count: Option<u128>,
    /// The share of replicas that move, with each key weighted by its request count.
    #[serde(rename = "moved_requests")]
    pub request_share: f64,
    /// The load of each server.
    pub loads: Vec<NodeLoad>,
    /// The number of pairs of nodes between which any key moves.
    pub flow_count: usize,
    /// The largest flows, in descending order.
    pub flows: Vec<Flow>,
}

/// The load of one server before and after a change.
#[derive(Default, Serialize)]
#[expect(missing_docs, reason = "the counts are named after their content")]
pub struct NodeLoad {
    /// Its current name, or else the name that it is added under.
    pub node: String,
    /// Its address, if that differs from its name.
    pub server: Option<String>,
    pub keys_before: u64,
    pub keys_after: u64,
    pub requests_before: u64,
    pub requests_after: u64,
}

/// The replicas that move from one node to another.
#[derive(Serialize)]
pub struct Flow {
    /// The source node; `None` for replicas that had no fixed owner.
    pub from: Option<String>,
    /// The destination node; `None` for replicas that lose their fixed owner.
    pub to: Option<String>,
    /// The address of `from`, if that differs from its name.
    pub from_server: Option<String>,
    /// The address of `to`, if that differs from its name.
    pub to_server: Option<String>,
    /// The number of replicas.
    pub keys: u64,
    /// The number of requests for them.
    pub requests: u64,
}

impl Transfers {
    pub(super) fn measure(before: &Placement, after: &Placement, workload: &Workload) -> Self {
        let mut totals: AHashMap<(u32, u32), (u64, u64)> = AHashMap::new();
        let (mut key_count, mut previous_key) = (0, None);
        before.for_each_move(after, |key, Move { from, to }| {
            let (keys, requests) = totals.entry((from, to)).or_default();
            *keys += 1;
            *requests += workload.requests[key];
            key_count += u64::from(previous_key.replace(key) != Some(key));
        });
        let mut totals: Vec<_> = totals.into_iter().collect();
        totals.par_sort_unstable_by_key(|&(nodes, (keys, requests))| {
            (Reverse(if workload.has_sizes { requests } else { keys }), nodes)
        });

        let flows = totals.iter().take(MAX_FLOW_COUNT).map(|&((from, to), (keys, requests))| {
            let (from, from_server) = identify_node(before, from as usize).unzip();
            let (to, to_server) = identify_node(after, to as usize).unzip();
            let (from_server, to_server) = (from_server.flatten(), to_server.flatten());
            Flow { from, to, from_server, to_server, keys, requests }
        });
        let request_count: u128 = totals.iter().map(|&(_, (_, requests))| requests as u128).sum();
        let replicas_per_key = after.replica_count.min(after.cluster.live_count()) as f64;
        Self {
            key_count,
            replica_count: totals.iter().map(|&(_, (keys, _))| keys).sum(),
            byte_count: workload.has_sizes.then_some(request_count),
            request_share: request_count as f64
                / (workload.total_requests as f64 * replicas_per_key),
            loads: measure_node_loads(before, after, workload),
            flow_count: totals.len(),
            flows: flows.collect(),
        }
    }
}

/// Returns the name of the node at `index`, and its address if that differs.
fn identify_node(placement: &Placement, index: usize) -> Option<(String, Option<String>)> {
    let node = placement.nodes().get(index)?;
    let server = placement.cluster.identity(node);
    Some((node.name().into(), (server != node.name()).then(|| server.into())))
}

fn measure_node_loads(before: &Placement, after: &Placement, workload: &Workload) -> Vec<NodeLoad> {
    let (mut loads, mut row_by_server) = (Vec::<NodeLoad>::new(), AHashMap::new());
    for (placement, is_before) in [(before, true), (after, false)] {
        let keys = placement.key_counts();
        let requests = placement.sum_by_node(workload.requests.iter().copied());
        for (index, node) in placement.nodes().iter().enumerate() {
            let row = *row_by_server.entry(placement.cluster.identity(node)).or_insert_with(|| {
                let (node, server) = identify_node(placement, index).unwrap_or_default();
                loads.push(NodeLoad { node, server, ..NodeLoad::default() });
                loads.len() - 1
            });
            let load = &mut loads[row];
            if is_before {
                load.keys_before += keys[index];
                load.requests_before += requests[index];
            } else {
                load.keys_after += keys[index];
                load.requests_after += requests[index];
            }
        }
    }
    loads
}
