use std::collections::HashSet;

use ringlab_core::{
    Balance, Capabilities, Error, Members, Movement, Node,
    fallback::{Accept, find_by_name_hash, order_by_preference},
};
use ringlab_vnode::{Circle, MAX_POINTS};

use super::{
    backend::{Haproxy, HaproxyHashKey, HaproxyIdScheme, HaproxyServer},
    hash::mix,
};
use crate::rebuilt::{Lookup, Method, RebuiltRing};

const VNODES_PER_WEIGHT: u32 = 16;

/// HAProxy's `hash-type consistent`, with the settings of a [`Haproxy`] backend.
///
/// A server has 16 vnodes for each unit of weight, and a key goes to the *nearest* of them. They
/// come from the server's number, not its name. Without an `id` that is its index in the list, so
/// removing any node but the last remaps most keys. With an `id` or an address `hash-key` on every
/// server, any node can be removed and the order has no effect; see the ring's capabilities.
///
/// It agrees with HAProxy given the right [`HaproxyIdScheme`] and no server over its
/// `hash-balance-factor`. It has nothing in common with nginx's `consistent`, or with ketama.
///
/// ```
/// use std::sync::Arc;
///
/// use ringlab_compat::{Haproxy, HaproxyConsistentRing, HaproxyServer, Ring};
///
/// let names = ["s1", "s2", "s3"];
/// assert!(!HaproxyConsistentRing::from_nodes(names)?.capabilities().any_removal());
///
/// let with_id = |(name, id): (&str, u32)| {
///     (name.to_owned(), HaproxyServer { id: Some(id), ..HaproxyServer::default() })
/// };
/// let servers = Arc::new(names.into_iter().zip(1..).map(with_id).collect());
/// let ring = HaproxyConsistentRing::new(Haproxy { servers, ..Haproxy::default() });
/// assert!(ring.with_nodes(names)?.capabilities().any_removal());
/// # Ok::<(), ringlab_compat::Error>(())
/// ```
pub type HaproxyConsistentRing = RebuiltRing<Consistent>;

/// The method of [`HaproxyConsistentRing`].
#[derive(Clone, Debug)]
pub struct Consistent;

impl Haproxy {
    /// The largest `id` that HAProxy accepts.
    pub const MAX_ID: u32 = i32::MAX as u32;

    /// Each server's number: its `id`, or else the one that HAProxy gives it. Writing these as
    /// `id`s remaps no key.
    ///
    /// # Errors
    ///
    /// If an `id` is repeated or out of range.
    pub fn numbers(&self, nodes: &[Node]) -> Result<Vec<u32>, Error> {
        let mut explicit_ids = HashSet::new();
        for node in nodes {
            if let Some(id) = self.server(node).id
                && !((1..=Self::MAX_ID).contains(&id) && explicit_ids.insert(id))
            {
                let reason =
                    format!("HAProxy's ids are unique and from 1 to {}, not {id}", Self::MAX_ID);
                return Err(Error::invalid_node(node, reason));
            }
        }
        let mut numbers = Vec::with_capacity(nodes.len());
        let mut counter = 1;
        for id in nodes.iter().map(|node| self.server(node).id) {
            while id.is_none() && explicit_ids.contains(&counter) {
                counter += 1;
            }
            numbers.push(id.unwrap_or(counter));
            counter += 1;
        }
        Ok(numbers)
    }

    /// A server's vnodes are at the mix of this value and of those that follow it.
    fn compute_base(&self, node: &Node, number: u32) -> u32 {
        match (self.server(node).hash_key, self.id_scheme) {
            (HaproxyHashKey::Id, HaproxyIdScheme::Scaled) => {
                number.wrapping_mul(Self::MAX_WEIGHT * VNODES_PER_WEIGHT)
            }
            (HaproxyHashKey::Id, HaproxyIdScheme::Mixed) => mix(number),
            (HaproxyHashKey::Addr(address), _) => mix(u32::from_le_bytes(address.octets())),
            (HaproxyHashKey::AddrPort(socket), _) => {
                let address = u32::from_le_bytes(socket.ip().octets());
                mix(address.wrapping_add(mix(socket.port().into())))
            }
        }
    }

    /// Whether no server's vnodes depend on its index in the list. An empty ring uses the servers
    /// that the settings name.
    fn is_order_independent(&self, nodes: &[Node]) -> bool {
        let is_fixed =
            |server: HaproxyServer| server.id.is_some() || server.hash_key != HaproxyHashKey::Id;
        match nodes {
            [] => !self.servers.is_empty() && self.servers.values().copied().all(is_fixed),
            _ => nodes.iter().map(|node| self.server(node)).all(is_fixed),
        }
    }
}

/// Moves each sorted point halfway to the next. The first moved point at or after a hash is then the one
/// that was nearest to it, with a tie going to the point before, as in HAProxy.
fn move_to_midpoints(points: &mut [(u32, u32)]) {
    let Some(&(mut next, _)) = points.first() else { return };
    for (position, _) in points.iter_mut().rev() {
        let midpoint = position.wrapping_add(next.wrapping_sub(*position) / 2);
        next = *position;
        *position = midpoint;
    }
}

/// Gives each sorted point of a failed server to the next other server clockwise. HAProxy avoids
/// only the server that it last tried, so that one may have failed too.
fn redispatch_points(points: &mut [(u32, u32)], has_failed: impl Fn(u32) -> bool) {
    let Some(&(_, mut next)) = points.first() else { return };
    let mut next_other = points.iter().map(|point| point.1).find(|&o| o != next).unwrap_or(next);
    for (_, owner) in points.iter_mut().rev() {
        if *owner != next {
            (next_other, next) = (next, *owner);
        }
        if has_failed(*owner) {
            *owner = next_other;
        }
    }
}

/// Finds the vnode nearest to a hash.
#[derive(Clone, Debug)]
pub struct NearestLookup {
    midpoints: Circle<u32>,
    /// The vnodes where they are, in order, for a search that skips some.
    points: Box<[(u32, u32)]>,
}

impl NearestLookup {
    /// Yields the vnodes' owners by distance from `position`. A tie goes to the vnode below.
    fn walk_by_distance(&self, position: u32) -> impl Iterator<Item = usize> {
        let count = self.points.len();
        let start = self.points.partition_point(|point| point.0 < position);
        let (mut up, mut down) = (start, start + count);
        (0..count).map(move |_| {
            let (above, below) = (self.points[up % count], self.points[(down - 1) % count]);
            if position.wrapping_sub(below.0) <= above.0.wrapping_sub(position) {
                down -= 1;
                below.1 as usize
            } else {
                up += 1;
                above.1 as usize
            }
        })
    }
}

impl Lookup for NearestLookup {
    #[inline]
    fn index(&self, hash: u64) -> Option<usize> {
        self.midpoints.index(hash)
    }

    /// The nearest accepted vnode, which is where HAProxy sends the key once the others are down.
    fn fallback(&self, hash: u64, nodes: &[Node], accept: Accept) -> Option<usize> {
        let found = self.walk_by_distance(hash as u32).find(|&index| accept(index));
        found.or_else(|| find_by_name_hash(nodes, hash, accept))
    }

    fn fallback_order(&self, hash: u64, nodes: &[Node], limit: usize) -> Vec<u32> {
        order_by_preference(nodes, hash, &mut self.walk_by_distance(hash as u32), limit)
    }

    fn shares(&self, node_count: usize) -> Vec<f64> {
        self.midpoints.shares(node_count)
    }

    fn heap_bytes(&self) -> usize {
        self.midpoints.memory_bytes() + size_of_val(&*self.points)
    }
}

impl Method for Consistent {
    type Settings = Haproxy;
    type Lookup = NearestLookup;

    fn capabilities(backend: &Haproxy, nodes: &[Node]) -> Capabilities {
        let fixed = backend.is_order_independent(nodes);
        let movement = if fixed { Movement::Minimal } else { Movement::MinimalAtEnd };
        Capabilities {
            weights: true,
            any_order: fixed,
            ..Capabilities::new(movement, Balance::Unpromised)
        }
    }

    #[inline]
    fn hash_key(backend: &Haproxy, key: &[u8]) -> Option<u64> {
        Some(backend.hash(key, true))
    }

    fn build(backend: &Haproxy, nodes: &Members) -> Result<NearestLookup, Error> {
        let (in_use, numbers) = (backend.select_servers(nodes)?, backend.numbers(nodes)?);
        let vnodes = |index: usize| VNODES_PER_WEIGHT * nodes[index].listed_weight();
        let total: usize = in_use.iter().map(|&index| vnodes(index) as usize).sum();
        if total > MAX_POINTS {
            return Err(Error::TooManyPoints { points: total as u128, limit: MAX_POINTS });
        }
        let mut points = Vec::with_capacity(total);
        for index in in_use {
            let base = backend.compute_base(&nodes[index], numbers[index]);
            points.extend((0..vnodes(index)).map(|i| (mix(base.wrapping_add(i)), index as u32)));
        }
        points.sort_unstable();
        if nodes.iter().any(|node| backend.is_redispatched(node)) {
            redispatch_points(&mut points, |index| nodes[index as usize].is_down());
        }
        let sorted = points.as_slice().into();
        move_to_midpoints(&mut points);
        Ok(NearestLookup { midpoints: Circle::from_points(points, nodes.len()), points: sorted })
    }
}
