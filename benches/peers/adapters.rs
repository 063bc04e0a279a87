//! Gives the peers XXH3 at no extra cost: the key is hashed once with XXH3, and their hasher
//! passes that through.

use std::hash::{BuildHasherDefault, Hasher};

use rand_core::{RngCore, impls};
use ringlab_core::{
    KeyHasher, Xxh3,
    math::{draw, mix},
};

#[inline]
pub(crate) fn xxh3(key: &[u8]) -> u64 {
    Xxh3.hash(key)
}

/// A hasher that returns the `u64` written to it, mixed with any value written earlier.
#[derive(Clone, Default)]
pub(crate) struct PassThrough(u64);

pub(crate) type BuildPassThrough = BuildHasherDefault<PassThrough>;

impl Hasher for PassThrough {
    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("every key and node is given as a u64");
    }

    #[inline]
    fn write_u32(&mut self, seed: u32) {
        self.0 = seed.into();
    }

    #[inline]
    fn write_u64(&mut self, hash: u64) {
        self.0 = if self.0 == 0 { hash } else { mix(self.0 ^ hash) };
    }
}

/// A node whose hash is computed in advance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PrehashedNode {
    pub(crate) hash: u64,
    pub(crate) index: u64,
}

impl std::hash::Hash for PrehashedNode {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.hash);
    }
}

impl PrehashedNode {
    pub(crate) fn from_nodes(nodes: &[ringlab_core::Node]) -> Vec<Self> {
        nodes
            .iter()
            .zip(0..)
            .map(|(node, index)| Self { hash: xxh3(node.name().as_bytes()), index })
            .collect()
    }
}

/// SplitMix64, as the generator that jump-back-hash takes.
pub(crate) struct SplitMix {
    seed: u64,
    draw_count: u64,
}

impl SplitMix {
    #[inline]
    pub(crate) fn new(seed: u64) -> Self {
        Self { seed, draw_count: 0 }
    }
}

impl RngCore for SplitMix {
    #[inline]
    fn next_u64(&mut self) -> u64 {
        self.draw_count += 1;
        draw(self.seed, self.draw_count - 1)
    }

    fn next_u32(&mut self) -> u32 {
        self.next_u64() as u32
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        impls::fill_bytes_via_next(self, bytes);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core::Error> {
        self.fill_bytes(bytes);
        Ok(())
    }
}
