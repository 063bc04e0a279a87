//! Why the busiest node is busy.

use ringlab_core::fair_shares;
use ringlab_measure::HotKey;
use serde::Serialize;

use crate::{context::RunContext, measurement::Measurement, thresholds::HOT_NODE_LOAD};

const HOT_KEY_COUNT: usize = 5;

/// A key with its request count, for display.
#[derive(Clone, Debug, Serialize)]
pub struct KeyRequests {
    /// The key, with invalid UTF-8 escaped.
    pub key: String,
    /// Its request count, or its size in bytes.
    pub requests: u64,
}

/// Returns the first few of `keys`.
pub(crate) fn list_hot_keys<'a>(keys: impl Iterator<Item = &'a HotKey>) -> Vec<KeyRequests> {
    let escape = |bytes: &[u8]| -> String {
        let chunks = bytes.utf8_chunks();
        chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
    };
    let keys = keys.take(HOT_KEY_COUNT);
    keys.map(|key| KeyRequests { key: escape(&key.key), requests: key.requests }).collect()
}

/// The node with the highest request load. Its three causes sum to its excess over 1; a cause that
/// lowers its load is negative.
#[derive(Clone, Debug, Serialize)]
pub struct BusiestNode {
    /// The name of the node.
    pub node: String,
    /// Its requests ÷ its expected load.
    pub load: f64,
    /// The part due to its share of the key space.
    pub algorithm: f64,
    /// The part due to sampling noise and key groups.
    pub too_few_keys: f64,
    /// The part due to the popularity of its keys.
    pub hot_keys: f64,
    /// Its own most requested keys.
    pub hottest_keys: Vec<KeyRequests>,
    /// The lowest share of requests that bounded loads must divert from hot nodes.
    pub displaced_by_bounded_loads: f64,
}

impl BusiestNode {
    pub(crate) fn find(context: &RunContext, measurement: &Measurement) -> Option<Self> {
        let (nodes, loads) = (context.cluster.nodes(), &measurement.loads);
        let expected = fair_shares(nodes);
        let [key_shares, request_shares] = [&loads.key_counts, &loads.request_counts].map(|it| {
            let total = it.counts.iter().sum::<u64>().max(1) as f64;
            it.counts.iter().map(|&count| count as f64 / total).collect::<Vec<_>>()
        });
        let request_load = |index: usize| request_shares[index] / expected[index];
        let live_indices = (0..nodes.len()).rev().filter(|&index| expected[index] > 0.0);
        let index = live_indices.max_by(|&a, &b| request_load(a).total_cmp(&request_load(b)))?;

        let key_space_load = measurement.metrics.max_load.by_node[index];
        let key_load = key_shares[index] / expected[index];
        let hot_keys =
            context.workload.hottest.iter().zip(loads.hot_key_nodes.chunks(loads.replica_count));
        let own_keys = hot_keys.filter(|(_, nodes)| nodes.contains(&(index as u32)));
        let shares = request_shares.iter().zip(&expected);
        Some(Self {
            node: nodes[index].to_string(),
            load: request_load(index),
            algorithm: key_space_load - 1.0,
            too_few_keys: key_load - key_space_load,
            hot_keys: request_load(index) - key_load,
            hottest_keys: list_hot_keys(own_keys.map(|(key, _)| key)),
            displaced_by_bounded_loads: shares
                .map(|(share, expected)| (share - HOT_NODE_LOAD * expected).max(0.0))
                .sum(),
        })
    }

    /// Returns whether its keys' popularity is the main cause of an overload.
    pub(crate) fn is_overloaded_by_hot_keys(&self) -> bool {
        self.hot_keys > self.too_few_keys && 1.0 + self.hot_keys + self.too_few_keys > HOT_NODE_LOAD
    }
}
