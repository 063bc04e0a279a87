//! What the three methods share.

use ringlab_core::Node;

/// The number of servers that nginx tries for a key before it falls back to round robin.
pub(super) const MAX_TRIES: usize = 21;

/// Round robin has a predictable result only when exactly one server is up.
#[cold]
pub(super) fn find_only_server_up(nodes: &[Node]) -> Option<usize> {
    let mut up = (0..nodes.len()).filter(|&index| nodes[index].weight() > 0);
    up.next().filter(|_| up.next().is_none())
}

/// Each server's index, once for each unit of its weight, down or not.
pub(super) fn expand_weights(nodes: &[Node]) -> impl Iterator<Item = u32> {
    let weights = nodes.iter().map(|node| node.listed_weight() as usize);
    weights.zip(0..).flat_map(|(weight, index)| std::iter::repeat_n(index, weight))
}
