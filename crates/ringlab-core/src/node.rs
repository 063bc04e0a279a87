use std::{fmt, sync::Arc};

/// A cluster member: a name, from which placement is computed, an integer weight, and an optional
/// zone.
///
/// Cloning shares the name and the zone.
///
/// ```
/// use ringlab_core::Node;
///
/// assert_eq!(Node::from("cache-a"), Node::weighted("cache-a", 1));
/// assert_eq!(Node::from(("cache-b", 2)).weight(), 2);
/// assert_eq!(Node::new("db-1").in_zone("rack-a").zone(), Some("rack-a"));
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Node {
    /// The name followed by the zone, in one allocation so that an absent zone costs no memory.
    text: Arc<str>,
    weight: u32,
    /// The zone's length in bytes, and the [`DOWN`] flag.
    state: u32,
}

const DOWN: u32 = 1 << 31;

impl Node {
    /// Creates a node of weight 1.
    pub fn new(name: impl AsRef<str>) -> Self {
        Self::weighted(name, 1)
    }

    /// Creates a node whose expected share of keys is `weight` over the cluster's total weight.
    pub fn weighted(name: impl AsRef<str>, weight: u32) -> Self {
        Self { text: name.as_ref().into(), weight, state: 0 }
    }

    /// Returns this node with another weight.
    #[must_use]
    pub fn with_weight(self, weight: u32) -> Self {
        Self { weight, ..self }
    }

    /// Returns this node in `zone`: a rack, a building or another failure domain. The empty string
    /// means no zone. Only `ringlab-zones` reads zones, and they never change an owner.
    ///
    /// # Panics
    ///
    /// If `zone` is 2 GiB or longer.
    #[must_use]
    pub fn in_zone(self, zone: impl AsRef<str>) -> Self {
        let zone = zone.as_ref();
        assert!(zone.len() < DOWN as usize, "a zone's name must be shorter than 2 GiB");
        let state = self.state & DOWN | zone.len() as u32;
        Self { text: [self.name(), zone].concat().into(), state, ..self }
    }

    /// Returns this node marked down: still listed, but out of service.
    ///
    /// Its [`weight`](Self::weight) is then 0, and every ring accepts it. Its keys go to their
    /// first live [fallbacks](crate::Ring::index_where), unless the ring is [rebuilt without
    /// it](crate::Capabilities::down_moves_others). Only the compatibility rings treat it
    /// differently from any other node of weight 0.
    #[must_use]
    pub fn down(self) -> Self {
        Self { state: self.state | DOWN, ..self }
    }

    /// Returns this node back in service with its listed weight.
    #[must_use]
    pub fn up(self) -> Self {
        Self { state: self.state & !DOWN, ..self }
    }

    /// Returns the name.
    #[inline]
    pub fn name(&self) -> &str {
        &self.text[..self.name_len()]
    }

    /// Returns the zone, if it has one.
    pub fn zone(&self) -> Option<&str> {
        Some(&self.text[self.name_len()..]).filter(|zone| !zone.is_empty())
    }

    /// Returns the effective weight, which is 0 while the node is down.
    #[inline]
    pub fn weight(&self) -> u32 {
        if self.is_down() { 0 } else { self.weight }
    }

    /// Returns the configured weight, even if the node is down.
    pub fn listed_weight(&self) -> u32 {
        self.weight
    }

    /// Returns whether the node is out of service.
    #[inline]
    pub fn is_down(&self) -> bool {
        self.state & DOWN != 0
    }

    #[inline]
    fn name_len(&self) -> usize {
        self.text.len() - (self.state & !DOWN) as usize
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let reference_counts = 2 * size_of::<usize>();
        (reference_counts + self.text.len()).next_multiple_of(size_of::<usize>())
    }
}

/// Returns the sum of the effective weights.
pub fn total_weight(nodes: &[Node]) -> u64 {
    nodes.iter().map(|node| u64::from(node.weight())).sum()
}

/// Returns the number of nodes with a positive effective weight.
pub fn live_count(nodes: &[Node]) -> usize {
    nodes.iter().filter(|node| node.weight() > 0).count()
}

/// Returns each node's weight as a fraction of the total, or all zeros if no node is live.
pub fn fair_shares(nodes: &[Node]) -> Vec<f64> {
    let total = total_weight(nodes);
    nodes.iter().map(|node| f64::from(node.weight()) / total.max(1) as f64).collect()
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node")
            .field("name", &self.name())
            .field("weight", &self.weight)
            .field("zone", &self.zone())
            .field("down", &self.is_down())
            .finish()
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl<S: AsRef<str> + ?Sized> From<&S> for Node {
    fn from(name: &S) -> Self {
        Self::new(name)
    }
}

impl From<String> for Node {
    fn from(name: String) -> Self {
        Self::new(name)
    }
}

impl<S: AsRef<str>> From<(S, u32)> for Node {
    fn from((name, weight): (S, u32)) -> Self {
        Self::weighted(name, weight)
    }
}

impl From<&Node> for Node {
    fn from(node: &Node) -> Self {
        node.clone()
    }
}
