use std::{cmp::Ordering, iter};

use ringlab_core::{Balance, Capabilities, KeyHasher, Movement, Node};
use ringlab_vnode::{Layout, Totals};

/// Places each node at the hash of its name.
#[derive(Clone, Debug)]
pub(crate) struct OnePoint<H>(pub(crate) H);

impl<H: KeyHasher> Layout for OnePoint<H> {
    type Position = u32;

    const CAPABILITIES: Capabilities =
        Capabilities { any_order: true, ..Capabilities::new(Movement::Minimal, Balance::Close) };

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.0.hash_key(key)
    }

    fn point_count(&self, node: &Node, _: Totals) -> u64 {
        node.weight().min(1).into()
    }

    fn points(&self, node: &Node, count: usize, emit: impl FnMut(u32)) {
        iter::repeat_n(self.0.hash(node.name().as_bytes()) as u32, count).for_each(emit);
    }

    fn precedence(&self, nodes: &[Node], a: usize, b: usize) -> Ordering {
        nodes[a].name().cmp(nodes[b].name())
    }
}
