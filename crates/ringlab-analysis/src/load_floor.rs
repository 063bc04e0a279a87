//! The lowest max/mean load that a cluster's weights and zones allow.

use ringlab_core::{Node, fair_shares};
use ringlab_measure::ideal;
use serde::Serialize;

use crate::thresholds::MAX_LOAD_TIE;

/// The lowest max/mean load of any placement of the replicas.
#[derive(Clone, Debug, Serialize)]
pub struct LoadFloor {
    /// The max/mean load.
    #[serde(rename = "best_peak")]
    pub max_load: f64,
    /// What keeps it above 1, if anything does.
    #[serde(rename = "best_peak_set_by")]
    pub limit: Option<Limit>,
}

/// The part of a cluster that cannot hold replicas in proportion to its weight.
#[derive(Clone, Debug, Serialize)]
pub struct Limit {
    /// The zone or node.
    #[serde(flatten)]
    pub cause: LimitCause,
    /// Its share of the total weight.
    pub weight_share: f64,
    /// Its share of all replicas.
    #[serde(rename = "copies_share")]
    pub replica_share: f64,
}

/// The zone or node of a [`Limit`].
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub enum LimitCause {
    /// A zone must hold more replicas than its weight gives it.
    SmallZone {
        /// The name of the zone.
        zone: String,
    },
    /// A node's weight asks for more than one replica of every key.
    HeavyNode {
        /// The name of the node.
        node: String,
    },
}

impl LoadFloor {
    /// Computes the floor for `replica_count` replicas on `nodes`.
    pub fn compute(nodes: &[Node], replica_count: usize) -> Self {
        let (max_load, busiest_index) = ideal::lowest_max_load(nodes, replica_count);
        let limit = (max_load > MAX_LOAD_TIE)
            .then(|| find_limit(nodes, replica_count, max_load, &nodes[busiest_index]));
        Self { max_load, limit }
    }
}

fn find_limit(nodes: &[Node], replica_count: usize, max_load: f64, busiest: &Node) -> Limit {
    let shares = fair_shares(nodes);
    let unzoned: Vec<Node> = nodes.iter().map(|node| node.clone().in_zone("")).collect();
    let is_set_by_zones = max_load > ideal::lowest_max_load(&unzoned, replica_count).0 + 1e-6;
    if let Some(zone) = busiest.zone().filter(|_| is_set_by_zones) {
        let sum_zone = |values: &[f64]| -> f64 {
            let members = nodes.iter().zip(values).filter(|(node, _)| node.zone() == Some(zone));
            members.map(|(_, value)| value).sum()
        };
        let replicas_per_key = sum_zone(&ideal::replica_shares(nodes, replica_count));
        return Limit {
            cause: LimitCause::SmallZone { zone: zone.into() },
            weight_share: sum_zone(&shares),
            replica_share: replicas_per_key / replica_count as f64,
        };
    }
    let heaviest = (0..nodes.len()).rev().max_by_key(|&index| nodes[index].weight()).unwrap_or(0);
    Limit {
        cause: LimitCause::HeavyNode { node: nodes[heaviest].to_string() },
        weight_share: shares[heaviest],
        replica_share: 1.0 / replica_count as f64,
    }
}
