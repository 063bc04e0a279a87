//! The loads that a placement gives the nodes on the run's own keys.

use ringlab_core::Node;
use ringlab_measure::{Cluster, LoadStats, Placement};
use serde::{Serialize, Serializer};

use crate::{context::RunContext, replicas::measure_zone_shortfall};

/// A count for each listed node. It serializes as a map from node name to count.
#[derive(Clone, Debug)]
pub struct NodeCounts {
    cluster: Cluster,
    /// The counts, in the order of the nodes.
    pub counts: Vec<u64>,
}

impl Serialize for NodeCounts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.cluster.nodes().iter().map(Node::name).zip(&self.counts))
    }
}

/// The loads counted on the run's keys. With object sizes, requests and loads are in bytes.
#[derive(Clone, Debug)]
pub struct KeyLoads {
    /// The number of replicas of each key.
    pub replica_count: usize,
    /// The distinct keys on each node.
    pub key_counts: NodeCounts,
    /// The requests to each node.
    pub request_counts: NodeCounts,
    /// The distribution of keys, or of bytes.
    pub stats: LoadStats,
    /// The max/mean load by requests.
    pub request_max_load: f64,
    /// The number of keys with no owner.
    pub unplaced_key_count: usize,
    /// The share of keys with two replicas in one zone, by a column that was not used for zones.
    pub shared_zone_share: Option<f64>,
    /// The node of each of the workload's hottest keys, for each replica.
    pub(crate) hot_key_nodes: Vec<u32>,
}

impl KeyLoads {
    pub(crate) fn measure(context: &RunContext, placement: &Placement) -> Self {
        let (cluster, workload) = (&context.cluster, &context.workload);
        let to_listed = |counts: Vec<u64>| NodeCounts {
            cluster: cluster.clone(),
            counts: placement.cluster.reindex_for(cluster.nodes(), &counts),
        };
        let key_counts = to_listed(placement.key_counts());
        let request_counts = match context.keys_are_generated {
            true => key_counts.clone(),
            false => to_listed(placement.sum_by_node(workload.requests.iter().copied())),
        };
        let compute_stats = |it: &NodeCounts| LoadStats::from_counts(cluster.nodes(), &it.counts);

        let listed_indices = placement.cluster.indices_in(cluster.nodes());
        let hot_replicas = workload.hottest.iter().flat_map(|key| placement.replicas_of(key.id));
        let has_no_zones = cluster.nodes().iter().all(|node| node.zone().is_none());
        let column = context
            .input
            .unused_zone_column()
            .filter(|_| has_no_zones && placement.replica_count > 1);
        Self {
            replica_count: placement.replica_count,
            stats: compute_stats(if workload.has_sizes { &request_counts } else { &key_counts }),
            request_max_load: compute_stats(&request_counts).max_to_mean,
            key_counts,
            request_counts,
            unplaced_key_count: placement.count_unplaced(),
            shared_zone_share: column.map(|column| {
                let zones = listed_indices.iter().map(|&index| &*column.values[index as usize]);
                measure_zone_shortfall(
                    placement,
                    &zones.collect::<Vec<_>>(),
                    placement.replica_count,
                )
            }),
            hot_key_nodes: hot_replicas
                .map(|&node| listed_indices.get(node as usize).copied().unwrap_or(node))
                .collect(),
        }
    }
}
