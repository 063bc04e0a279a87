//! Validates the replicas in a placement.

use ahash::AHashMap;
use ringlab_core::{NO_OWNER, Node};
use ringlab_input::RingConfig;
use ringlab_measure::{Placement, ideal};
use serde::Serialize;

/// The longest expected scan for a replica that is measured, on a ring that cannot search a zone.
const MAX_ZONE_SCAN_LENGTH: usize = 16;

/// Returns the expected number of nodes that `config` skips to reach a replica in the smallest
/// zones, if that would make measuring it take minutes.
pub(crate) fn find_long_zone_scan(
    config: &RingConfig,
    nodes: &[Node],
    replica_count: usize,
) -> Option<usize> {
    let mut sizes: Vec<usize> = ideal::zones(nodes).iter().map(Vec::len).collect();
    sizes.sort_unstable_by(|a, b| b.cmp(a));
    let used_zone_count = replica_count.min(sizes.len()).checked_sub(1)?;
    let length = sizes.iter().sum::<usize>() / sizes[used_zone_count..].iter().sum::<usize>();
    (length > MAX_ZONE_SCAN_LENGTH && config.empty().subset_search(&[]).is_none()).then_some(length)
}

/// The shares of keys whose replicas are invalid. Each is `None` if there are no such keys.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ReplicaFaults {
    /// The share of keys with fewer distinct replicas than the cluster allows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub too_few_replicas: Option<f64>,
    /// The share of keys whose replicas span fewer zones than the cluster allows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_too_few_zones: Option<f64>,
}

impl ReplicaFaults {
    /// Validates `placement` against the zones of its own nodes.
    pub fn find(placement: &Placement) -> Self {
        let nodes = placement.nodes();
        let replica_count = placement.replica_count.min(placement.cluster.live_count());
        if replica_count < 2 {
            return Self::default();
        }
        let is_short = |&key: &usize| placement.replicas_of(key)[replica_count - 1] == NO_OWNER;
        let short_share = (0..placement.key_count()).filter(is_short).count() as f64
            / placement.key_count() as f64;
        let zone_count = replica_count.min(ideal::zones(nodes).len());
        let zones: Option<Vec<&str>> = nodes.iter().map(Node::zone).collect();
        let zone_share = zones.map(|zones| measure_zone_shortfall(placement, &zones, zone_count));
        Self {
            too_few_replicas: Some(short_share).filter(|&share| share > 0.0),
            in_too_few_zones: zone_share.filter(|&share| share > 0.0),
        }
    }
}

/// Returns the share of keys whose replicas span fewer than `zone_count` zones. `zones` has an entry
/// for each of the placement's nodes.
pub(crate) fn measure_zone_shortfall(
    placement: &Placement,
    zones: &[&str],
    zone_count: usize,
) -> f64 {
    let mut ids = AHashMap::new();
    let assign_id = |zone| {
        let next_id = ids.len();
        *ids.entry(zone).or_insert(next_id)
    };
    let zone_ids: Vec<usize> = zones.iter().map(assign_id).collect();
    let mut spanned: Vec<usize> = Vec::new();
    let is_short = |&key: &usize| {
        let replicas = placement.replicas_of(key).iter();
        spanned.clear();
        spanned.extend(replicas.filter_map(|&node| zone_ids.get(node as usize)));
        spanned.sort_unstable();
        spanned.dedup();
        spanned.len() < zone_count
    };
    (0..placement.key_count()).filter(is_short).count() as f64 / placement.key_count() as f64
}
