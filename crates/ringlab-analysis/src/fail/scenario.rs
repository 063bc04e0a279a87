//! Which nodes fail and under what traffic, and the limits that no algorithm can beat.

use ahash::AHashSet;
use anyhow::{Result, bail, ensure};
use ringlab_core::{Node, fair_shares};
use ringlab_input::NodeInput;
use ringlab_measure::{failure::Trace, ideal, sample};
use serde::Serialize;

use crate::{context::RunContext, diagnostic::NoReplayReason, thresholds::HOT_NODE_LOAD};

/// The number of stored keys behind the probability of data loss, if the user gives no keys.
const DEFAULT_STORED_KEY_COUNT: u64 = 1_000_000_000;

/// The generated trace follows Zipf's law with this exponent over at most this many keys.
const TRACE_EXPONENT: f64 = 0.9;
const TRACE_KEY_COUNT: usize = 200_000;
const TRACE_REQUESTS_PER_KEY: usize = 10;

/// The arguments of `fail`.
pub struct FailureRequest<'a> {
    /// The names of the nodes that fail.
    pub nodes: &'a [String],
    /// The zones that fail.
    pub zones: &'a [String],
    /// The number of keys in each node's cache.
    pub cache_size: Option<usize>,
    /// Each node's capacity, as a multiple of its expected load.
    pub headroom: Option<f64>,
    /// The number of stored keys, for the probability of data loss.
    pub stored_key_count: Option<u64>,
    /// Why cache misses cannot be simulated, if that is known before the keys are read.
    pub no_replay_reason: Option<NoReplayReason>,
}

impl FailureRequest<'_> {
    /// Returns the names of the nodes that are asked to fail, which may be none.
    pub fn resolve_nodes(&self, input: &NodeInput) -> Result<Vec<String>> {
        let live: Vec<&Node> = input.cluster.nodes().iter().filter(|it| it.weight() > 0).collect();
        ensure!(
            live.len() > 1,
            "one node cannot survive its own failure; give two or more with weight"
        );
        let live_names: AHashSet<&str> = live.iter().map(|node| node.name()).collect();
        if let Some(name) = self.nodes.iter().find(|name| !live_names.contains(name.as_str())) {
            bail!(
                "--node: no live node is named {name:?}; give a listed name, such as {:?}",
                live[0].name()
            );
        }
        for zone in self.zones {
            let Some(example) = live[0].zone() else {
                let column = input.unused_zone_column().map_or("COLUMN", |column| &column.title);
                bail!(
                    "--zone needs the nodes' zones; name their column: --zones {}",
                    shell_words::quote(column)
                );
            };
            ensure!(
                live.iter().any(|node| node.zone() == Some(zone)),
                "--zone: no live node is in {zone:?}; give a listed zone, such as {example:?}"
            );
        }
        let names: AHashSet<&str> = self.nodes.iter().map(String::as_str).collect();
        let has_failed = |node: &&&Node| {
            names.contains(node.name()) || self.zones.iter().any(|zone| node.zone() == Some(zone))
        };
        let failed: Vec<String> =
            live.iter().filter(has_failed).map(|node| node.to_string()).collect();
        ensure!(failed.len() < live.len(), "that fails every node; leave at least one up");
        Ok(failed)
    }
}

/// The failure that is followed in detail.
#[derive(Serialize)]
pub struct Scenario {
    /// The names of the failed nodes.
    #[serde(rename = "lost_nodes")]
    pub failed_nodes: Vec<String>,
    /// Whether the user named them.
    #[serde(skip)]
    pub is_named: bool,
    /// The number of keys in each node's cache, if requests are replayed.
    pub cache_size: Option<usize>,
    /// The number of requests before the failure, if requests are replayed.
    pub fails_after_requests: Option<usize>,
    /// Each node's capacity, as a multiple of its expected load.
    pub headroom: f64,
    /// The number of stored keys behind the probability of data loss.
    #[serde(rename = "key_count")]
    pub stored_key_count: u64,
    /// The capacity that an ideal placement needs if all keys are equally popular.
    pub capacity_floor: f64,
    /// The capacity that the hottest key alone needs on the largest node, if popularity varies.
    pub hot_key_floor: Option<f64>,
    #[serde(skip)]
    pub(super) trace: Result<Trace, NoReplayReason>,
}

impl Scenario {
    /// By default the middle node fails, and the caches together hold half of the keys.
    pub(super) fn new(context: &RunContext, request: &FailureRequest) -> Result<Self> {
        let (cluster, workload) = (&context.cluster, &context.workload);
        let mut failed_nodes = request.resolve_nodes(context.input)?;
        let is_named = !failed_nodes.is_empty();
        failed_nodes.extend(cluster.middle_node().filter(|_| !is_named).map(Node::to_string));

        let trace = request.no_replay_reason.map_or_else(|| create_trace(context), Err);
        let default_cache_size =
            |trace: &Trace| trace.key_count().div_ceil(2 * cluster.live_count());
        let has_hot_key = workload.hottest.first().is_some_and(|hottest| {
            workload.requests.iter().any(|&count| count != hottest.requests)
        });
        let default_key_count = if context.keys_are_generated {
            DEFAULT_STORED_KEY_COUNT
        } else {
            workload.key_count() as u64
        };
        Ok(Self {
            is_named,
            cache_size: trace
                .as_ref()
                .ok()
                .map(|it| request.cache_size.unwrap_or(default_cache_size(it))),
            fails_after_requests: trace.as_ref().ok().map(Trace::failure_point),
            headroom: request.headroom.unwrap_or(HOT_NODE_LOAD),
            stored_key_count: request.stored_key_count.unwrap_or(default_key_count),
            capacity_floor: compute_capacity_floor(
                cluster.nodes(),
                &failed_nodes,
                context.replica_count,
            ),
            hot_key_floor: has_hot_key.then(|| context.compute_hottest_key_load()),
            failed_nodes,
            trace,
        })
    }
}

fn create_trace(context: &RunContext) -> Result<Trace, NoReplayReason> {
    let key_count = context.workload.key_count();
    match &context.workload.order {
        Some(order) if order.len() == key_count => Err(NoReplayReason::NoRepeatedKey),
        Some(order) => Ok(Trace::new(order)),
        None => {
            let key_count = key_count.min(TRACE_KEY_COUNT);
            let ranks = sample::zipf_trace(
                0,
                key_count,
                TRACE_EXPONENT,
                key_count * TRACE_REQUESTS_PER_KEY,
            );
            Ok(Trace::new(&ranks.into_iter().map(|rank| rank as u32 - 1).collect::<Vec<_>>()))
        }
    }
}

/// Returns the ideal capacity after several `failed` nodes fail, or else after the largest one does.
fn compute_capacity_floor(nodes: &[Node], failed: &[String], replica_count: usize) -> f64 {
    let failed: AHashSet<&str> = match failed {
        [_] => nodes.iter().max_by_key(|node| node.weight()).map(Node::name).into_iter().collect(),
        _ => failed.iter().map(String::as_str).collect(),
    };
    let apply =
        |node: &Node| if failed.contains(node.name()) { node.clone().down() } else { node.clone() };
    let shares = ideal::replica_shares(&nodes.iter().map(apply).collect::<Vec<_>>(), replica_count);
    let loads = shares.into_iter().zip(fair_shares(nodes)).filter(|&(_, expected)| expected > 0.0);
    loads.map(|(share, expected)| share / (expected * replica_count as f64)).fold(0.0, f64::max)
}
