//! Building blocks for a ring's [`index_where_hashed`] and [`fallback_order`], which must describe
//! the same order. Each `find_` function serves the first, and each `order_` function the second.
//!
//! [`index_where_hashed`]: crate::Ring::index_where_hashed
//! [`fallback_order`]: crate::Ring::fallback_order

use std::{iter, mem};

use crate::{
    Error, KeyHasher, Node, Xxh3,
    math::{draw, mix},
};

/// The number of rehashes after the owner. With 90% of nodes rejected, 0.1% of keys exhaust them.
const REHASH_COUNT: usize = 64;

/// A predicate that returns whether the node at an index may serve the key.
pub type Accept<'a> = &'a mut dyn FnMut(usize) -> bool;

/// Returns the live nodes that `hash` and then its rehashes map to, with repeats. `locate` maps a
/// hash to a node index, live or not.
pub fn rehash(
    nodes: &[Node],
    hash: u64,
    locate: impl Fn(u64) -> Option<usize>,
) -> impl Iterator<Item = usize> {
    let hashes = iter::once(hash).chain((0..REHASH_COUNT as u64).map(move |i| draw(hash, i)));
    hashes.filter_map(locate).filter(|&index| nodes[index].weight() > 0)
}

/// Returns the first accepted node of [`rehash`], or else [`find_by_name_hash`].
#[cold]
pub fn find_by_rehashing(
    nodes: &[Node],
    hash: u64,
    locate: impl Fn(u64) -> Option<usize>,
    accept: Accept,
) -> Option<usize> {
    let found = rehash(nodes, hash, locate).find(|&index| accept(index));
    found.or_else(|| find_by_name_hash(nodes, hash, accept))
}

/// Returns the first `limit` nodes in the order that [`find_by_rehashing`] searches.
pub fn order_by_rehashing(
    nodes: &[Node],
    hash: u64,
    locate: impl Fn(u64) -> Option<usize>,
    limit: usize,
) -> Vec<u32> {
    order_by_preference(nodes, hash, &mut rehash(nodes, hash, locate), limit)
}

/// Returns the live, accepted node with the least `mix(hash ^ XXH3-64(name))`, with ties broken by
/// name. The choice is uniform, and independent of the rejected nodes.
#[cold]
pub fn find_by_name_hash(nodes: &[Node], hash: u64, accept: Accept) -> Option<usize> {
    let accepted = (0..nodes.len()).filter(|&index| nodes[index].weight() > 0 && accept(index));
    accepted.min_by_key(|&index| compute_sort_key(&nodes[index], hash))
}

/// Returns the distinct nodes of `preferred`, followed by the other live nodes in the order of
/// [`find_by_name_hash`], up to `limit` in all.
pub fn order_by_preference(
    nodes: &[Node],
    hash: u64,
    preferred: &mut dyn Iterator<Item = usize>,
    limit: usize,
) -> Vec<u32> {
    let limit = limit.min(nodes.len());
    let mut is_seen = vec![false; nodes.len()];
    let distinct = preferred.filter(|&index| !mem::replace(&mut is_seen[index], true));
    let mut order = Vec::with_capacity(limit);
    order.extend(distinct.take(limit).map(|index| index as u32));
    if order.len() < limit {
        let mut remaining: Vec<_> = (0..nodes.len())
            .filter(|&index| !is_seen[index] && nodes[index].weight() > 0)
            .map(|index| (compute_sort_key(&nodes[index], hash), index as u32))
            .collect();
        sort_prefix(&mut remaining, limit - order.len());
        order.extend(remaining.into_iter().map(|(_, index)| index));
    }
    order
}

/// Returns the first `limit` nodes in the order that any function `find` searches, by calling it
/// once per node. The whole order takes quadratic time.
pub fn order_by_search(
    node_count: usize,
    find: &dyn Fn(Accept) -> Option<usize>,
    limit: usize,
) -> Vec<u32> {
    let mut is_seen = vec![false; node_count];
    let find_next = || {
        let index = find(&mut |index| !is_seen[index])?;
        is_seen[index] = true;
        Some(index as u32)
    };
    iter::from_fn(find_next).take(limit).collect()
}

/// Returns the first accepted of the leading replicas that `fill_replicas` writes, or else
/// [`find_by_name_hash`].
pub(crate) fn find_in_replicas(
    nodes: &[Node],
    hash: u64,
    fill_replicas: &dyn Fn(&mut [u32]) -> Result<usize, Error>,
    accept: Accept,
) -> Option<usize> {
    let mut replicas = [0; REHASH_COUNT];
    let count = fill_replicas(&mut replicas).ok()?;
    let found = replicas[..count].iter().map(|&index| index as usize).find(|&index| accept(index));
    found.or_else(|| find_by_name_hash(nodes, hash, accept))
}

/// Reduces `items` to its `count` least elements, sorted.
pub fn sort_prefix<T: Ord>(items: &mut Vec<T>, count: usize) {
    if count < items.len() {
        items.select_nth_unstable(count);
        items.truncate(count);
    }
    items.sort_unstable();
}

fn compute_sort_key(node: &Node, hash: u64) -> (u64, &str) {
    (mix(hash ^ Xxh3.hash(node.name().as_bytes())), node.name())
}
