//! Generated keys, in a format that the algorithm's hash accepts.

use std::net::Ipv4Addr;

use rayon::prelude::*;
use ringlab_core::math::draw;
use ringlab_measure::{
    Hashing,
    sample::{self, Keys},
};

use crate::config::BenchmarkConfig;

/// Takes the seed and the key's index.
type KeyFormat = fn(u64, u64) -> Vec<u8>;

/// Text, decimal integers and addresses, in order of preference.
const KEY_FORMATS: [KeyFormat; 3] = [
    |seed, index| sample::key(seed, index).into(),
    |seed, index| draw(seed, index).to_string().into(),
    |seed, index| Ipv4Addr::from(draw(seed, index) as u32).to_string().into(),
];

fn select_format(hashing: &Hashing) -> KeyFormat {
    let is_accepted = |format: &KeyFormat| hashing.hash(&format(0, 0)).is_some();
    KEY_FORMATS.into_iter().find(is_accepted).unwrap_or(KEY_FORMATS[0])
}

/// Returns the hashes of `key_count` keys, omitting any that `hashing` rejects.
pub(crate) fn generate_hashes(hashing: &Hashing, seed: u64, key_count: usize) -> Vec<u64> {
    if *hashing == Hashing::default() {
        return sample::hashes(seed, key_count);
    }
    let (format, indices) = (select_format(hashing), (0..key_count as u64).into_par_iter());
    indices.filter_map(|index| hashing.hash(&format(seed, index))).collect()
}

/// Returns enough keys that no branch predictor memorises them.
pub(crate) fn generate_timing_keys(hashing: &Hashing, config: BenchmarkConfig) -> Keys {
    let format = select_format(hashing);
    (0..config.select_size(1 << 16, 1 << 13)).map(|index| format(config.seed, index)).collect()
}
