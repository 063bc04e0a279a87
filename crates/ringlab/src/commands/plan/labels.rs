//! The labels and row selection that the tables and charts of `plan` share.

use std::cmp::Reverse;

use ringlab_analysis::plan::{Flow, NodeLoad, Plan};

/// Returns what the plan's shares are shares of.
pub(super) fn get_unit(plan: &Plan) -> &'static str {
    match (plan.transfers.byte_count, plan.replica_count) {
        (Some(_), _) => "bytes",
        (None, 1) => "keys",
        (None, _) => "replicas",
    }
}

/// Returns a node's load before and after the change, in the plan's unit.
pub(super) fn get_amounts(plan: &Plan, load: &NodeLoad) -> [u64; 2] {
    match plan.transfers.byte_count {
        Some(_) => [load.requests_before, load.requests_after],
        None => [load.keys_before, load.keys_after],
    }
}

/// Returns every node in list order, or else the `limit` nodes whose load changes most.
pub(super) fn select_nodes(plan: &Plan, limit: usize) -> Vec<&NodeLoad> {
    let mut loads: Vec<_> = plan.transfers.loads.iter().collect();
    if loads.len() > limit {
        loads.sort_by_key(|load| {
            let [before, after] = get_amounts(plan, load);
            Reverse(before.abs_diff(after))
        });
        loads.truncate(limit);
    }
    loads
}

pub(super) fn format_node(name: &str, server: Option<&str>) -> String {
    server.map_or(name.into(), |server| format!("{name} at {server}"))
}

pub(super) fn format_flow(flow: &Flow) -> String {
    let ends = [(&flow.from, &flow.from_server), (&flow.to, &flow.to_server)];
    let ends = ends.map(|(node, server)| {
        format_node(node.as_deref().unwrap_or("(no fixed owner)"), server.as_deref())
    });
    ends.join(" → ")
}
