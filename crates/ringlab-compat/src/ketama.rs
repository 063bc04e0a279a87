//! Weighted ketama, as libmemcached and twemproxy both build it.

use std::cmp::Ordering;

use md5::{Digest, Md5};
use ringlab_core::{Balance, Capabilities, Error, Movement, Node};
use ringlab_vnode::{Layout, PointRing, Totals};

use crate::labels::numbered_labels;

const POINTS_PER_DIGEST: usize = 4;

/// A node's points depend on the whole cluster, so a change remaps keys between other nodes too.
pub(crate) const CAPABILITIES: Capabilities = Capabilities {
    weights: true,
    drains: false,
    ..Capabilities::new(Movement::NearMinimal, Balance::Close)
};

/// Both programs round to single precision after every step, and lose a digest at some sizes.
pub(crate) fn count_points(weight: u32, totals: Totals) -> u64 {
    let digests = weight as f32 / totals.weight as f32 * 160.0 / 4.0 * totals.nodes as f32;
    digests as u64 * POINTS_PER_DIGEST as u64
}

pub(crate) fn md5_words(bytes: &[u8]) -> [u32; POINTS_PER_DIGEST] {
    let digest = u128::from_le_bytes(Md5::digest(bytes).into());
    [0, 32, 64, 96].map(|shift| (digest >> shift) as u32)
}

pub(crate) fn generate_points(label_prefix: &str, count: usize, mut emit: impl FnMut(u32)) {
    numbered_labels(&format!("{label_prefix}-"), count / POINTS_PER_DIGEST, "", |label| {
        md5_words(label).into_iter().for_each(&mut emit);
    });
}

pub(crate) fn without_default_port(address: &str) -> &str {
    address.strip_suffix(":11211").unwrap_or(address)
}

/// libmemcached with `MEMCACHED_BEHAVIOR_KETAMA_WEIGHTED`.
///
/// Names are `host:port`, as written. Weight 0 counts as 1, as it does there; a node that is
/// [down](Node::down) is ejected. The node listed first wins a collision.
///
/// It agrees with PHP's `OPT_LIBKETAMA_COMPATIBLE` and pylibmc's `ketama_weighted`; name a Unix
/// socket `/path:0`. It does not agree with plain `MEMCACHED_BEHAVIOR_KETAMA`, which is pylibmc's
/// `ketama`, nor with PHP's `DISTRIBUTION_CONSISTENT`, nor with npm's `hashring` at its defaults.
pub type LibmemcachedRing = PointRing<Libmemcached>;

/// The layout of [`LibmemcachedRing`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Libmemcached;

impl Layout for Libmemcached {
    type Position = u32;

    const CAPABILITIES: Capabilities = CAPABILITIES;

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        Some(md5_words(key)[0].into())
    }

    fn weight(&self, node: &Node) -> Result<u32, Error> {
        Ok(node.weight().max((!node.is_down()).into()))
    }

    fn point_count(&self, node: &Node, totals: Totals) -> u64 {
        self.weight(node).map_or(0, |weight| count_points(weight, totals))
    }

    fn points(&self, node: &Node, count: usize, emit: impl FnMut(u32)) {
        generate_points(without_default_port(node.name()), count, emit);
    }

    fn precedence(&self, _: &[Node], a: usize, b: usize) -> Ordering {
        a.cmp(&b)
    }
}
