use std::cmp::Ordering;

use ringlab_core::{Balance, Capabilities, Error, KeyHasher, Movement, Node, Xxh3};

use crate::{
    layout::{Layout, Totals},
    point_ring::PointRing,
};

/// The default number of virtual nodes per unit of weight.
pub const DEFAULT_VNODES: u32 = 160;

/// A hash ring with virtual nodes. The [crate docs](crate) say when to choose it.
pub type VnodeRing<H = Xxh3> = PointRing<Vnodes<H>>;

/// A number of virtual nodes that is at least 1.
#[derive(Clone, Copy, Debug)]
pub struct VnodeCount(u32);

impl VnodeCount {
    /// Validates `vnodes`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSetting`] if it is 0.
    pub fn new(vnodes: u32) -> Result<Self, Error> {
        if vnodes == 0 {
            return Err(Error::invalid_setting("vnodes", vnodes, "at least 1"));
        }
        Ok(Self(vnodes))
    }

    /// [`new`](Self::new) for a constant.
    pub const fn from_const<const VNODES: u32>() -> Self {
        const { assert!(VNODES > 0) };
        Self(VNODES)
    }

    /// Returns the number of points of a node with `weight`.
    pub fn count_points(self, weight: u32) -> u64 {
        u64::from(self.0) * u64::from(weight)
    }
}

/// The [`Layout`] of [`VnodeRing`].
#[derive(Clone, Debug)]
pub struct Vnodes<H> {
    count: VnodeCount,
    hasher: H,
}

impl Default for Vnodes<Xxh3> {
    fn default() -> Self {
        Self { count: VnodeCount::from_const::<DEFAULT_VNODES>(), hasher: Xxh3 }
    }
}

impl VnodeRing {
    /// Creates an empty ring with `vnodes` points per unit of weight.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSetting`] if `vnodes` is 0.
    pub fn with_vnodes(vnodes: u32) -> Result<Self, Error> {
        Self::with_vnodes_and_hasher(vnodes, Xxh3)
    }
}

impl<H: KeyHasher> VnodeRing<H> {
    /// Creates an empty ring that hashes both points and keys with `hasher`.
    pub fn with_hasher(hasher: H) -> Self {
        Self::new(Vnodes { count: VnodeCount::from_const::<DEFAULT_VNODES>(), hasher })
    }

    /// Creates an empty ring with both settings.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSetting`] if `vnodes` is 0.
    pub fn with_vnodes_and_hasher(vnodes: u32, hasher: H) -> Result<Self, Error> {
        Ok(Self::new(Vnodes { count: VnodeCount::new(vnodes)?, hasher }))
    }
}

impl<H: KeyHasher> Layout for Vnodes<H> {
    type Position = u32;

    const CAPABILITIES: Capabilities = Capabilities {
        weights: true,
        copies: true,
        any_order: true,
        ..Capabilities::new(Movement::Minimal, Balance::Close)
    };

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.hasher.hash_key(key)
    }

    fn point_count(&self, node: &Node, _: Totals) -> u64 {
        self.count.count_points(node.weight())
    }

    #[inline]
    fn points(&self, node: &Node, count: usize, mut emit: impl FnMut(u32)) {
        // A label of fixed length stays in registers, however long the name.
        let name_hash = self.hasher.hash(node.name().as_bytes());
        for i in 0..count {
            let label = (i as u128) << 64 | u128::from(name_hash);
            emit(self.hasher.hash(&label.to_le_bytes()) as u32);
        }
    }

    fn precedence(&self, nodes: &[Node], a: usize, b: usize) -> Ordering {
        nodes[a].name().cmp(nodes[b].name())
    }
}
