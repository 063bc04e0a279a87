//! The settings of a cluster.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt,
    sync::Arc,
};

use ringlab_core::{Error, Node};
use twox_hash::XxHash64;

/// The seed of libstdc++'s `std::hash`, which Envoy's MurmurHash2 reproduces.
const MURMUR_SEED: u64 = 0xC70F_6907;

/// The settings of an Envoy cluster that determine placement. The defaults are Envoy's.
///
/// A node's name is its address and port, as `10.0.0.1:80` or `[::1]:80`. Weight 0 is rejected, as
/// in Envoy. A node that is [down](Node::down) is unhealthy: the ring or table is rebuilt without
/// it, unless so many are down that Envoy enters panic mode and uses them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Envoy {
    /// The ring's `minimum_ring_size`.
    pub minimum_ring_size: u32,
    /// The ring's `maximum_ring_size`.
    pub maximum_ring_size: u32,
    /// The ring's `hash_function`, which hashes vnodes but not keys.
    pub hash_function: EnvoyHash,
    /// Maglev's `table_size`, a prime.
    pub table_size: u32,
    /// The hash of keys: XXH64 for HTTP and TCP, MurmurHash2 under `redis_proxy`. With
    /// `enable_hashtagging`, pass a key's tag as the key.
    pub key_hash: EnvoyHash,
    /// By node name, the text that is hashed instead: its `hash_key`, or its host name under
    /// `use_hostname_for_hashing`.
    pub hash_keys: Arc<BTreeMap<String, String>>,
    /// `healthy_panic_threshold`: with less than this percentage of hosts healthy, health is
    /// ignored. 0 disables panic mode.
    pub panic_threshold: u32,
    /// The down nodes that are `DRAINING`. They do not count toward a level's health.
    pub draining: Arc<BTreeSet<String>>,
    /// The down nodes that are `DEGRADED`.
    pub degraded: Arc<BTreeSet<String>>,
    /// The entries of `endpoints`, in listed order. If empty, every node has priority 0. A node
    /// that no group lists joins the first group of its zone, or else the first of the lowest
    /// priority number.
    pub groups: Arc<[EnvoyGroup]>,
    /// `overprovisioning_factor`, a percentage.
    pub overprovisioning_factor: u32,
    /// `weighted_priority_health`: a level's health counts weights rather than hosts.
    pub weighted_priority_health: bool,
    /// Whether the cluster has a `locality_weighted_lb_config`.
    pub locality_weighted: bool,
    /// Whether each locality's weight is the sum of its hosts' weights, as Istio keeps it.
    pub sums_locality_weights: bool,
    /// The proxy's own `node.locality`.
    pub local_locality: Option<EnvoyLocality>,
}

/// An entry of a cluster's `endpoints`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EnvoyGroup {
    /// `priority`; level 0 gets keys first.
    pub priority: u32,
    /// `locality`.
    pub locality: Option<EnvoyLocality>,
    /// `load_balancing_weight`.
    pub weight: Option<u32>,
    /// The names of its nodes.
    pub hosts: Vec<String>,
}

/// A `locality`. It displays as `region/zone/sub_zone`, without the empty parts.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EnvoyLocality {
    /// `region`.
    pub region: String,
    /// `zone`.
    pub zone: String,
    /// `sub_zone`.
    pub sub_zone: String,
}

impl fmt::Display for EnvoyLocality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = vec![&*self.region, &self.zone, &self.sub_zone];
        parts.retain(|part| !part.is_empty());
        f.write_str(&parts.join("/"))
    }
}

/// One of Envoy's hash functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EnvoyHash {
    /// `XX_HASH`.
    #[default]
    XxHash,
    /// `MURMUR_HASH_2`.
    MurmurHash2,
}

impl EnvoyHash {
    #[inline]
    pub(super) fn hash(self, bytes: &[u8]) -> u64 {
        match self {
            Self::XxHash => XxHash64::oneshot(0, bytes),
            Self::MurmurHash2 => murmur2::murmur64a(bytes, MURMUR_SEED),
        }
    }
}

impl Default for Envoy {
    fn default() -> Self {
        Self {
            minimum_ring_size: Self::DEFAULT_RING_SIZE,
            maximum_ring_size: Self::MAX_RING_SIZE,
            hash_function: EnvoyHash::default(),
            table_size: Self::DEFAULT_TABLE_SIZE,
            key_hash: EnvoyHash::default(),
            hash_keys: Arc::default(),
            panic_threshold: 50,
            draining: Arc::default(),
            degraded: Arc::default(),
            groups: Arc::default(),
            overprovisioning_factor: Self::OVERPROVISIONING,
            weighted_priority_health: false,
            locality_weighted: false,
            sums_locality_weights: false,
            local_locality: None,
        }
    }
}

impl Envoy {
    /// The default `minimum_ring_size`.
    pub const DEFAULT_RING_SIZE: u32 = 1024;

    /// The default `table_size`.
    pub const DEFAULT_TABLE_SIZE: u32 = 65_537;

    /// The largest ring that Envoy accepts.
    pub const MAX_RING_SIZE: u32 = 1 << 23;

    /// The largest Maglev table that Envoy accepts.
    pub const MAX_TABLE_SIZE: u32 = 5_000_011;

    /// The largest `priority` that Envoy accepts.
    pub const MAX_PRIORITY: u32 = 128;

    /// The default `overprovisioning_factor`.
    pub const OVERPROVISIONING: u32 = 140;

    /// The text from which the vnodes or table entries of `node` are hashed.
    pub(super) fn hashed_name<'a>(&'a self, node: &'a Node) -> &'a str {
        self.hash_keys.get(node.name()).filter(|key| !key.is_empty()).map_or(node.name(), |key| key)
    }

    /// Rejects the hosts that Envoy rejects, and those whose owners it leaves undefined.
    pub(super) fn validate_hosts(&self, nodes: &[Node]) -> Result<(), Error> {
        let mut by_hashed_name = HashMap::with_capacity(nodes.len());
        let mut total_weight = 0;
        for node in nodes {
            let hashed_name = self.hashed_name(node);
            if node.listed_weight() == 0 {
                return Err(Error::invalid_node(node, "Envoy rejects a weight of 0; remove it"));
            }
            if let Some(other) = by_hashed_name.insert(hashed_name, node.name()) {
                let reason = format!(
                    "it and {other:?} are both hashed as {hashed_name:?}, and Envoy does not define \
                     which gets the keys; give each its own hash_key"
                );
                return Err(Error::invalid_node(node, reason));
            }
            total_weight += u64::from(node.listed_weight());
            if total_weight > u32::MAX.into() {
                let reason = format!(
                    "Envoy rejects weights that add up to more than {}; divide them by a common \
                     factor",
                    u32::MAX
                );
                return Err(Error::invalid_node(node, reason));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_match_check_values() {
        assert_eq!(EnvoyHash::XxHash.hash(b"127.0.1.1:24100_0"), 0x9052_96FB_C9D3_1385);
        assert_eq!(EnvoyHash::MurmurHash2.hash(b"a"), 0x454D_DEE4_88C1_ED6B);
    }
}
