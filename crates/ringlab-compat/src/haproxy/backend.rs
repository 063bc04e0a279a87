//! The settings of a backend, which both hash types share.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::{Ipv4Addr, SocketAddrV4},
    sync::Arc,
};

use ringlab_core::{Error, Node};

use super::hash::{HaproxyHash, mix};

/// The settings of an HAProxy backend that determine placement. The defaults are HAProxy's.
///
/// Nodes are the `server` lines in order, by their names, with weights from 0 to 256. One that is
/// [down](Node::down) is `disabled` or failing its check: it keeps its number and gets no keys. A
/// key is the bytes that `balance` selects, such as the path without its query.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Haproxy {
    /// The function on the `hash-type` line.
    pub function: HaproxyHash,
    /// The `avalanche` modifier. `None` is for a line that names no function, which turns it on for
    /// the ring and off for the map.
    pub avalanche: Option<bool>,
    /// How the release turns a server's number into vnodes.
    pub id_scheme: HaproxyIdScheme,
    /// `option allbackups`. Without it, the first backup that is up gets every key.
    pub all_backups: bool,
    /// By node name, what a `server` line says besides its weight.
    pub servers: Arc<BTreeMap<String, HaproxyServer>>,
    /// The servers that have no `check`, under `option redispatch`. One that is down keeps its
    /// vnodes, and the ring sends its requests to the next vnode clockwise of another server.
    pub redispatched: Arc<BTreeSet<String>>,
}

/// The words of a `server` line that determine placement, besides its weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HaproxyServer {
    /// `id`. A server without one is numbered by its index in the list.
    pub id: Option<u32>,
    /// `hash-key`, from HAProxy 3.0.
    pub hash_key: HaproxyHashKey,
    /// `backup`: it gets keys only when no other server can.
    pub backup: bool,
}

/// What a server's vnodes are made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HaproxyHashKey {
    /// `id`: its number.
    #[default]
    Id,
    /// `addr`, as on a little-endian machine.
    Addr(Ipv4Addr),
    /// `addr-port`, likewise.
    AddrPort(SocketAddrV4),
}

/// How a server's number becomes its vnodes. The two have almost no owners in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HaproxyIdScheme {
    /// Releases before 3.0, and from 3.2.7.
    #[default]
    Scaled,
    /// 3.0 and 3.1 until October 2025, and 3.2.0 to 3.2.6.
    Mixed,
}

impl Haproxy {
    /// The largest weight that HAProxy accepts.
    pub const MAX_WEIGHT: u32 = 256;

    /// The settings on the `server` line of `node`.
    pub fn server(&self, node: &Node) -> HaproxyServer {
        self.servers.get(node.name()).copied().unwrap_or_default()
    }

    /// Whether `node` is down, but HAProxy does not detect that and redispatches its requests.
    pub(super) fn is_redispatched(&self, node: &Node) -> bool {
        node.is_down() && node.listed_weight() > 0 && self.redispatched.contains(node.name())
    }

    /// The indices of the servers that HAProxy hashes keys to, in listed order.
    pub(super) fn select_servers(&self, nodes: &[Node]) -> Result<Vec<usize>, Error> {
        if let Some(node) = nodes.iter().find(|node| node.listed_weight() > Self::MAX_WEIGHT) {
            let reason = format!(
                "HAProxy's weights are from 0 to {}, not {}; scale the weights down",
                Self::MAX_WEIGHT,
                node.listed_weight()
            );
            return Err(Error::invalid_node(node, reason));
        }
        let is_usable = |node: &Node| node.weight() > 0 || self.is_redispatched(node);
        let usable = (0..nodes.len()).filter(|&index| is_usable(&nodes[index]));
        let (mut backups, active): (Vec<_>, Vec<_>) =
            usable.partition(|&index| self.server(&nodes[index]).backup);
        if !self.all_backups {
            backups.truncate(1);
        }
        Ok(if active.is_empty() { backups } else { active })
    }

    #[inline]
    pub(super) fn hash(&self, key: &[u8], avalanche_by_default: bool) -> u64 {
        let hash = self.function.hash(key);
        let avalanche = self.avalanche.unwrap_or(avalanche_by_default);
        u64::from(if avalanche { mix(hash) } else { hash })
    }
}
