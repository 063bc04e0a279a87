use std::cmp::Ordering;

use ringlab_core::{Capabilities, Error, Node};

use crate::circle::{Circle, Position, Rank};

/// Defines where a ring's points and keys lie on the circle.
///
/// A layout that declares [`Movement::Minimal`](ringlab_core::Movement::Minimal) must give a node
/// the same points in any cluster.
pub trait Layout: Clone + Send + Sync {
    /// The integer type of a position.
    type Position: Position;

    /// The guarantees of a ring with this layout.
    const CAPABILITIES: Capabilities;

    /// Whether a point that loses a collision still counts as a fallback.
    const KEEPS_HIDDEN_POINTS: bool = true;

    /// Returns a hash with the key's position in its low bits, or `None` if the key has no owner.
    fn hash_key(&self, key: &[u8]) -> Option<u64>;

    /// Returns the number of points of `node`.
    fn point_count(&self, node: &Node, totals: Totals) -> u64;

    /// Calls `emit` with the position of each of the `count` points of `node`.
    fn points(&self, node: &Node, count: usize, emit: impl FnMut(Self::Position));

    /// Orders the nodes at indices `a` and `b`. The lesser owns a position at which they collide.
    fn precedence(&self, nodes: &[Node], a: usize, b: usize) -> Ordering;

    /// Returns the weight that `node` contributes to [`Totals`].
    ///
    /// # Errors
    ///
    /// [`Error::InvalidNode`] if the layout rejects `node`.
    fn weight(&self, node: &Node) -> Result<u32, Error> {
        Ok(node.weight())
    }

    /// Returns the index of the node that serves a key whose next point is `rank`. It is called
    /// only while some node is down, so that other lookups do not read the node list.
    #[doc(hidden)]
    #[inline(always)]
    fn owner_while_down(
        &self,
        circle: &Circle<Self::Position>,
        rank: Rank,
        _nodes: &[Node],
    ) -> Option<usize> {
        circle.owner(rank)
    }
}

/// The size of a cluster, for layouts in which a node's points depend on it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// The number of nodes with a positive weight.
    pub nodes: usize,
    /// The sum of their weights.
    pub weight: u64,
}
