//! The ring under test, and the clusters and keys that it is given.

use std::sync::{Arc, Mutex};

use crate::{Capabilities, Error, KeyHasher, Node, Ring, Xxh3, math::draw};

/// The hasher that the suite passes to a ring.
#[derive(Clone, Debug)]
pub enum TestHasher {
    /// The default hash.
    Default,
    /// This many low bits of the default hash, to force collisions.
    Narrow(u32),
    /// The default hash, recording each input.
    Recording(Arc<Mutex<Vec<Vec<u8>>>>),
}

impl KeyHasher for TestHasher {
    fn hash(&self, bytes: &[u8]) -> u64 {
        match self {
            Self::Default => Xxh3.hash(bytes),
            Self::Narrow(bits) => Xxh3.hash(bytes) & ((1 << bits) - 1),
            Self::Recording(inputs) => {
                inputs.lock().expect("a push does not panic").push(bytes.to_vec());
                Xxh3.hash(bytes)
            }
        }
    }
}

/// The ring under test with its type erased, so that the suite is compiled once.
pub(super) struct TestRing(Box<dyn CloneRing>);

trait CloneRing: Ring {
    fn clone_boxed(&self) -> Box<dyn CloneRing>;
}

impl<R: Ring + Clone + 'static> CloneRing for R {
    fn clone_boxed(&self) -> Box<dyn CloneRing> {
        Box::new(self.clone())
    }
}

impl TestRing {
    pub(super) fn new(ring: impl Ring + Clone + 'static) -> Self {
        Self(Box::new(ring))
    }
}

impl Clone for TestRing {
    fn clone(&self) -> Self {
        Self(self.0.clone_boxed())
    }
}

impl Ring for TestRing {
    crate::forward_ring!(this => *this.0);
}

pub(super) struct Fixture<'a> {
    make: &'a dyn Fn(TestHasher) -> TestRing,
    pub(super) capabilities: Capabilities,
    /// False for a compatibility ring, which must reproduce the defects of its hash.
    pub(super) takes_hasher: bool,
    pub(super) keys: Vec<Vec<u8>>,
}

impl<'a> Fixture<'a> {
    pub(super) fn new(make: &'a dyn Fn(TestHasher) -> TestRing) -> Self {
        let hash = |hasher| make(hasher).hash_key(b"key");
        Self {
            make,
            capabilities: make(TestHasher::Default).capabilities(),
            takes_hasher: hash(TestHasher::Default) != hash(TestHasher::Narrow(8)),
            keys: (0..30_000).map(|i| format!("{:x}", draw(1, i)).into_bytes()).collect(),
        }
    }

    pub(super) fn build(&self, nodes: &[Node]) -> Result<TestRing, Error> {
        self.build_with(TestHasher::Default, nodes)
    }

    pub(super) fn build_with(&self, hasher: TestHasher, nodes: &[Node]) -> Result<TestRing, Error> {
        let mut ring = (self.make)(hasher);
        ring.set_nodes(nodes.to_vec())?;
        Ok(ring)
    }

    /// Returns `count` nodes, with weights of 1 to 3 if the ring supports weights.
    pub(super) fn make_mixed_cluster(&self, count: usize) -> Vec<Node> {
        (0..count).map(|i| self.make_mixed_node(i)).collect()
    }

    pub(super) fn make_mixed_node(&self, i: usize) -> Node {
        make_node(&format!("mc-{i}")).with_weight(if self.capabilities.weights {
            1 + i as u32 % 3
        } else {
            1
        })
    }
}

/// Every node has a zone, since some rings need one. A shared zone does not affect replicas.
pub(super) fn make_node(name: &str) -> Node {
    Node::new(name).in_zone("default")
}

/// Returns `nodes` in consecutive zones of the given `sizes`.
pub(super) fn assign_zones(nodes: &[Node], sizes: &[usize]) -> Vec<Node> {
    let zones = sizes.iter().enumerate().flat_map(|(zone, &size)| vec![zone; size]);
    nodes.iter().zip(zones).map(|(node, zone)| node.clone().in_zone(format!("z{zone}"))).collect()
}

/// Returns equal nodes whose names sort differently as text and as numbers.
pub(super) fn make_cluster(count: usize) -> Vec<Node> {
    make_weighted_cluster(&vec![1; count])
}

pub(super) fn make_weighted_cluster(weights: &[u32]) -> Vec<Node> {
    weights
        .iter()
        .enumerate()
        .map(|(i, &weight)| make_node(&format!("mc-{i}")).with_weight(weight))
        .collect()
}

pub(super) fn list_owners(ring: &dyn Ring, keys: &[Vec<u8>]) -> Vec<Option<Node>> {
    keys.iter().map(|key| ring.get(key).cloned()).collect()
}

pub(super) fn count_keys(ring: &dyn Ring, keys: &[Vec<u8>]) -> Vec<f64> {
    let mut counts = vec![0.0; ring.nodes().len()];
    keys.iter().filter_map(|key| ring.index(key)).for_each(|index| counts[index] += 1.0);
    counts
}
