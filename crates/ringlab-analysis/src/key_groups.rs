//! Keys that are always placed together, such as those that share a hash tag.

use std::borrow::Cow;

use ahash::AHashMap;
use anyhow::Result;
use ringlab_measure::{KeyRule, Placement, Spool};

/// The number of keys that must follow their tag before coincidence is ruled out.
const MIN_TAG_EVIDENCE: usize = 30;

/// The groups that a workload's keys form.
#[derive(Clone, Debug)]
pub struct KeyGroups {
    /// The number of groups.
    pub group_count: usize,
    /// The number of independent keys that would have the same sampling noise.
    pub effective_key_count: usize,
    /// The share of the keys in the largest group.
    pub largest_share: f64,
    /// 1 for the first key of each group, and 0 for every other key.
    pub(crate) representatives: Vec<u64>,
}

impl KeyGroups {
    /// Groups keys by their `hashes`. Returns `None` if all hashes are distinct.
    pub(crate) fn from_hashes(hashes: &[u64]) -> Option<Self> {
        let mut sizes: AHashMap<u64, u64> = AHashMap::new();
        let count_key = |&hash: &u64| {
            let size = sizes.entry(hash).or_default();
            *size += 1;
            u64::from(*size == 1)
        };
        let representatives = hashes.iter().map(count_key).collect();
        let key_count = hashes.len() as f64;
        let square_sum: u64 = sizes.values().map(|size| size * size).sum();
        (sizes.len() < hashes.len()).then(|| Self {
            group_count: sizes.len(),
            effective_key_count: (key_count.powi(2) / square_sum as f64).round() as usize,
            largest_share: sizes.values().max().map_or(0.0, |&size| size as f64 / key_count),
            representatives,
        })
    }
}

/// Returns the rule that hashes only a key's `{tag}`, if `placement` keeps every tag on one node.
pub(crate) fn detect_hash_tags(placement: &Placement, keys: &Spool) -> Result<Option<KeyRule>> {
    let (mut keys, mut owners, mut evidence) = (keys.reader(), AHashMap::new(), 0);
    for &owner in placement.owners.iter().step_by(placement.replica_count) {
        let Some(tag) = keys.next_key()?.and_then(extract_tag) else { continue };
        match owners.insert(tag.to_vec(), owner) {
            Some(previous) if previous != owner => return Ok(None),
            Some(_) => evidence += 1,
            None => {}
        }
    }
    let is_proven = evidence >= MIN_TAG_EVIDENCE && placement.cluster.live_count() > 1;
    Ok(is_proven.then(|| {
        KeyRule::new("the {tag} of each key", |key| {
            Some(Cow::Borrowed(extract_tag(key).unwrap_or(key)))
        })
    }))
}

/// Returns the bytes between the first `{` and the next `}`, unless there are none.
fn extract_tag(key: &[u8]) -> Option<&[u8]> {
    let rest = &key[memchr::memchr(b'{', key)? + 1..];
    Some(&rest[..memchr::memchr(b'}', rest)?]).filter(|tag| !tag.is_empty())
}
