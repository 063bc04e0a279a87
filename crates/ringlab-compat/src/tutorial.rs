//! Two rings from widely copied tutorials. In both, the node added last wins a collision.

use std::cmp::Ordering;

use ringlab_core::{Balance, Capabilities, Crc32, Error, KeyHasher, Movement, Node};
use ringlab_vnode::{Layout, PointRing, Totals, VnodeCount};

use crate::labels::numbered_labels;

const CAPABILITIES: Capabilities = Capabilities::new(Movement::Minimal, Balance::Unpromised);

/// The Java `TreeMap` ring with an FNV-like hash. Point `i` of a node is at the hash of
/// `<name>#<i>`. There are no weights.
///
/// Standard FNV-1a, truncated to 32 bits at each step, gives another ring.
pub type JavaFnvRing = PointRing<JavaFnv>;

/// The layout of [`JavaFnvRing`].
#[derive(Clone, Debug)]
pub struct JavaFnv(VnodeCount);

impl JavaFnv {
    /// The default number of points per node.
    pub const DEFAULT_VNODES: u32 = 64;

    /// Creates an empty ring with `vnodes` points per node.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSetting`] if `vnodes` is 0.
    pub fn ring(vnodes: u32) -> Result<JavaFnvRing, Error> {
        Ok(PointRing::new(Self(VnodeCount::new(vnodes)?)))
    }

    /// Returns the program's hash, over UTF-16 code units in a `long` that is never truncated to 32
    /// bits. Bytes that are not UTF-8 count as U+FFFD, as they do when Java decodes them.
    pub fn hash(bytes: &[u8]) -> i64 {
        let absorb = |h: i64, unit: u16| (h ^ i64::from(unit)).wrapping_mul(16_777_619);
        let mut h = 2_166_136_261;
        if bytes.is_ascii() {
            h = bytes.iter().map(|&byte| byte.into()).fold(h, absorb);
        } else {
            for chunk in bytes.utf8_chunks() {
                let replacement = (!chunk.invalid().is_empty()).then_some(0xFFFD);
                h = chunk.valid().encode_utf16().chain(replacement).fold(h, absorb);
            }
        }
        h = h.wrapping_mul(8193);
        h = (h ^ (h >> 7)).wrapping_mul(9);
        (h ^ (h >> 17)).wrapping_mul(33).wrapping_abs()
    }

    /// Maps hashes onto the whole circle, preserving their signed order. Only -2⁶³ is negative.
    fn compute_position(bytes: &[u8]) -> u64 {
        u64::try_from(Self::hash(bytes)).map_or(0, |hash| 2 * hash + 1)
    }
}

impl Default for JavaFnv {
    fn default() -> Self {
        Self(VnodeCount::from_const::<{ Self::DEFAULT_VNODES }>())
    }
}

impl Layout for JavaFnv {
    type Position = u64;

    const CAPABILITIES: Capabilities = CAPABILITIES;

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        Some(Self::compute_position(key))
    }

    fn point_count(&self, node: &Node, _: Totals) -> u64 {
        self.0.count_points(node.weight().min(1))
    }

    fn points(&self, node: &Node, count: usize, mut emit: impl FnMut(u64)) {
        numbered_labels(&format!("{node}#"), count, "", |label| {
            emit(Self::compute_position(label));
        });
    }

    fn precedence(&self, _: &[Node], a: usize, b: usize) -> Ordering {
        b.cmp(&a)
    }
}

/// The groupcache-style Go ring. Point `i` of a node is at the CRC-32 of `<i><name>`. There are no
/// weights, and the empty key has no owner.
///
/// A Go ring that hashes another label, such as `<name><i>`, gives other owners.
pub type GoCrc32Ring = PointRing<GoCrc32>;

/// The layout of [`GoCrc32Ring`].
#[derive(Clone, Debug)]
pub struct GoCrc32(VnodeCount, Crc32);

impl GoCrc32 {
    /// The default number of points per node.
    pub const DEFAULT_VNODES: u32 = 50;

    /// Creates an empty ring with `vnodes` points per node.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSetting`] if `vnodes` is 0.
    pub fn ring(vnodes: u32) -> Result<GoCrc32Ring, Error> {
        Ok(PointRing::new(Self(VnodeCount::new(vnodes)?, Crc32::default())))
    }
}

impl Default for GoCrc32 {
    fn default() -> Self {
        Self(VnodeCount::from_const::<{ Self::DEFAULT_VNODES }>(), Crc32::default())
    }
}

impl Layout for GoCrc32 {
    type Position = u32;

    const CAPABILITIES: Capabilities = CAPABILITIES;

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        (!key.is_empty()).then(|| self.1.hash(key))
    }

    fn point_count(&self, node: &Node, _: Totals) -> u64 {
        self.0.count_points(node.weight().min(1))
    }

    fn points(&self, node: &Node, count: usize, mut emit: impl FnMut(u32)) {
        numbered_labels("", count, node.name(), |label| emit(self.1.hash(label) as u32));
    }

    fn precedence(&self, _: &[Node], a: usize, b: usize) -> Ordering {
        b.cmp(&a)
    }
}
