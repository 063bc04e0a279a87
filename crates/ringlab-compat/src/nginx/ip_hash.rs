use ringlab_core::{
    Balance, Capabilities, Error, Members, Movement, Node, OwnerTable,
    fallback::{Accept, find_by_rehashing, order_by_preference, rehash},
};

use super::upstream::{MAX_TRIES, expand_weights, find_only_server_up};
use crate::{
    address::hash_address,
    rebuilt::{Lookup, Method, RebuiltRing, Slots},
};

/// Each byte turns the hash `h` into `(h × FACTOR + byte) mod HASH_COUNT`, starting from `START`.
const START: u32 = 89;
const FACTOR: u32 = 113;
const HASH_COUNT: u32 = 6271;

/// nginx's `ip_hash`: one of 6,271 hashes of the client's address, modulo the total weight.
///
/// A key is the address, as text or as its bytes. Only the first three bytes of an IPv4 address
/// count, so a whole /24 network goes to one server; all of an IPv6 address counts, as does all of
/// a key that is no address. Names have no effect. A client whose server is [down](Node::down) is
/// hashed again, and after 21 such servers falls back to round robin and has no owner. The shares are those
/// of IPv4 clients.
///
/// It agrees with neither `hash $remote_addr` nor HAProxy's `balance source`.
///
/// ```
/// use ringlab_compat::{NginxIpHashRing, Ring};
///
/// let upstream = NginxIpHashRing::from_nodes(["10.0.0.1:80", "10.0.0.2:80", "10.0.0.3:80"])?;
/// assert_eq!(upstream.get(b"192.0.2.7"), upstream.get(b"192.0.2.200"));
/// # Ok::<(), ringlab_compat::Error>(())
/// ```
pub type NginxIpHashRing = RebuiltRing<IpHash>;

/// The method of [`NginxIpHashRing`].
#[derive(Clone, Debug)]
pub struct IpHash;

/// The hash of the first try in the low half. In the high half is `FACTOR` to the power of the
/// address's length, which with it determines every later try.
fn hash_bytes(address: &[u8]) -> u64 {
    let hashed = if address.len() == 4 { &address[..3] } else { address };
    let (mut hash, mut power) = (START, 1);
    for &byte in hashed {
        hash = (hash * FACTOR + u32::from(byte)) % HASH_COUNT;
        power = power * FACTOR % HASH_COUNT;
    }
    u64::from(power) << 32 | u64::from(hash)
}

/// The servers of an upstream, each holding its slots even while it is down.
#[derive(Clone, Debug)]
pub struct Upstream {
    slots: Slots,
    is_down: Box<[bool]>,
    only_server_up: Option<usize>,
}

impl Upstream {
    /// Yields the servers that nginx retries and that are up. A retry hashes the address again,
    /// starting from the previous hash.
    #[cold]
    fn retries(&self, hash: u64) -> impl Iterator<Item = usize> {
        let (mut hash, power) = (hash as u32 % HASH_COUNT, (hash >> 32) as u32 % HASH_COUNT);
        let from_bytes = hash + HASH_COUNT - START * power % HASH_COUNT;
        let tried = (1..MAX_TRIES).filter_map(move |_| {
            hash = (hash * power + from_bytes) % HASH_COUNT;
            self.slots.index(hash.into())
        });
        tried.filter(|&server| !self.is_down[server])
    }

    #[inline]
    fn first_try(&self, hash: u64) -> Option<usize> {
        self.slots.index((hash as u32 % HASH_COUNT).into())
    }
}

impl Lookup for Upstream {
    #[inline]
    fn index(&self, hash: u64) -> Option<usize> {
        let up = Some(self.first_try(hash)?).filter(|&server| !self.is_down[server]);
        up.or_else(|| self.retries(hash).next().or(self.only_server_up))
    }

    fn fallback(&self, hash: u64, nodes: &[Node], accept: Accept) -> Option<usize> {
        let retried = self.retries(hash).find(|&server| accept(server));
        retried.or_else(|| find_by_rehashing(nodes, hash, |hash| self.first_try(hash), accept))
    }

    fn fallback_order(&self, hash: u64, nodes: &[Node], limit: usize) -> Vec<u32> {
        let rehashes = rehash(nodes, hash, |hash| self.first_try(hash));
        order_by_preference(nodes, hash, &mut self.retries(hash).chain(rehashes), limit)
    }

    fn shares(&self, node_count: usize) -> Vec<f64> {
        let ipv4 = u64::from(FACTOR.pow(3) % HASH_COUNT) << 32;
        let mut shares = vec![0.0; node_count];
        for server in (0..HASH_COUNT).filter_map(|hash| self.index(ipv4 | u64::from(hash))) {
            shares[server] += 1.0 / f64::from(HASH_COUNT);
        }
        shares
    }

    fn heap_bytes(&self) -> usize {
        self.slots.heap_bytes() + self.is_down.len()
    }
}

impl Method for IpHash {
    type Settings = ();
    type Lookup = Upstream;

    fn capabilities((): &(), _: &[Node]) -> Capabilities {
        Capabilities { weights: true, ..Capabilities::new(Movement::Most, Balance::Close) }
    }

    #[inline]
    fn hash_key((): &(), key: &[u8]) -> Option<u64> {
        Some(hash_address(key, hash_bytes))
    }

    fn build((): &(), nodes: &Members) -> Result<Upstream, Error> {
        let reached = expand_weights(nodes).take(HASH_COUNT as usize);
        Ok(Upstream {
            slots: Slots::new(OwnerTable::new(nodes.len(), reached)),
            is_down: nodes.iter().map(Node::is_down).collect(),
            only_server_up: find_only_server_up(nodes),
        })
    }
}
