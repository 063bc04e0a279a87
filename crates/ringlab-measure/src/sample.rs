//! Seeded clusters, keys and traces. The generator is portable, so a seed means the same everywhere.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rand_distr::{Distribution, Zipf};
use rayon::prelude::*;
use ringlab_core::{KeyHasher, Node, Xxh3, math::draw};

/// Returns a portable generator.
pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Returns `count` equal nodes, with names that depend on `seed`.
pub fn cluster(seed: u64, count: usize) -> Vec<Node> {
    weighted_cluster(seed, std::iter::repeat_n(1, count))
}

/// Returns a node for each of `weights`, with names that depend on `seed`.
pub fn weighted_cluster(seed: u64, weights: impl IntoIterator<Item = u32>) -> Vec<Node> {
    let set: u32 = rng(seed).random();
    let node = |(i, weight)| Node::weighted(format!("cache{i}.{set:08x}:11211"), weight);
    weights.into_iter().enumerate().map(node).collect()
}

/// Returns `count` nodes whose weights cycle through 1, 2, 4 and 8.
pub fn mixed_cluster(seed: u64, count: usize) -> Vec<Node> {
    weighted_cluster(seed, (0..count).map(|i| 1 << (i % 4)))
}

/// The length of a [`key`].
pub const KEY_BYTES: usize = 21;

/// Returns the key with index `id` for `seed`: `user:` and 16 hex digits. Keys are distinct.
pub fn key(seed: u64, id: u64) -> [u8; KEY_BYTES] {
    let bits = draw(seed, id);
    let mut key = *b"user:0000000000000000";
    for (index, digit) in key[5..].iter_mut().enumerate() {
        *digit = b"0123456789abcdef"[(bits >> (4 * index)) as usize % 16];
    }
    key
}

/// Returns the default hashes of `count` keys.
pub fn hashes(seed: u64, count: usize) -> Vec<u64> {
    (0..count).into_par_iter().map(|id| Xxh3.hash(&key(seed, id as u64))).collect()
}

/// Returns the key ranks of `requests` requests, where rank `r` has a probability proportional to
/// `1 / r^skew`.
pub fn zipf_trace(seed: u64, keys: usize, skew: f64, requests: usize) -> Vec<u64> {
    let zipf = Zipf::new(keys as f64, skew).expect("there are keys, and the skew is positive");
    zipf.sample_iter(rng(seed)).take(requests).map(|rank| rank as u64).collect()
}

/// Keys stored contiguously.
#[derive(Clone, Debug, Default)]
pub struct Keys {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Keys {
    /// Creates `count` random keys of `length` bytes each.
    pub fn random(seed: u64, count: usize, length: usize) -> Self {
        let create_key =
            |id| key(seed, id).into_iter().rev().cycle().take(length).collect::<Vec<_>>();
        (0..count as u64).map(create_key).collect()
    }

    /// Returns each key.
    pub fn slices(&self) -> Vec<&[u8]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.bytes[start..end]).collect()
    }

    /// Adds a key.
    pub fn push(&mut self, key: &[u8]) {
        self.bytes.extend_from_slice(key);
        self.ends.push(self.bytes.len());
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn total_bytes(&self) -> usize {
        self.bytes.len()
    }
}

impl<K: AsRef<[u8]>> FromIterator<K> for Keys {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let mut all = Self::default();
        keys.into_iter().for_each(|key| all.push(key.as_ref()));
        all
    }
}
