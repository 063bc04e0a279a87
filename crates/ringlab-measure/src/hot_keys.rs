//! Tracks the most requested keys in bounded memory.

use ahash::AHashMap;

/// The number of keys kept after each eviction.
const RETAINED_KEY_COUNT: usize = 4096;

/// Longer keys are truncated, since they are only displayed.
const MAX_KEY_BYTES: usize = 1024;

/// A key with one of the highest request counts.
#[derive(Clone, Debug)]
pub struct HotKey {
    /// The index of the key in its workload.
    pub id: usize,
    /// The bytes of the key, truncated to 1 KiB.
    pub key: Vec<u8>,
    /// The request count of the key.
    pub requests: u64,
}

/// Holds every key whose request count has reached `threshold`. Counts only grow, so a key crosses
/// the threshold while its bytes are available.
pub(crate) struct HotKeyTracker {
    keys: AHashMap<usize, Vec<u8>>,
    threshold: u64,
}

impl HotKeyTracker {
    pub(crate) fn new() -> Self {
        Self { keys: AHashMap::new(), threshold: 2 }
    }

    /// Records that `requests[id]` has grown from `previous_count`.
    #[inline]
    pub(crate) fn update(&mut self, id: usize, key: &[u8], previous_count: u64, requests: &[u64]) {
        if previous_count < self.threshold && self.threshold <= requests[id] {
            self.keys.insert(id, key[..key.len().min(MAX_KEY_BYTES)].to_vec());
            if self.keys.len() == 2 * RETAINED_KEY_COUNT {
                self.evict(requests);
            }
        }
    }

    /// Removes and returns the keys, most requested first.
    pub(crate) fn take_sorted(&mut self, requests: &[u64]) -> Vec<HotKey> {
        let keys = self.keys.drain().map(|(id, key)| HotKey { id, key, requests: requests[id] });
        let mut keys: Vec<HotKey> = keys.collect();
        keys.sort_unstable_by_key(|key| (std::cmp::Reverse(key.requests), key.id));
        keys
    }

    fn evict(&mut self, requests: &[u64]) {
        let mut keys = self.take_sorted(requests);
        self.threshold = keys[RETAINED_KEY_COUNT].requests.saturating_add(1);
        keys.truncate(RETAINED_KEY_COUNT);
        self.keys.extend(keys.into_iter().map(|hot_key| (hot_key.id, hot_key.key)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evicted_key_returns_when_it_becomes_hot() {
        let (mut tracker, mut requests) = (HotKeyTracker::new(), vec![0; 20_000]);
        for id in (0..20_000).chain(0..20_000).chain([8000; 5]) {
            requests[id] += 1;
            tracker.update(id, &id.to_le_bytes(), requests[id] - 1, &requests);
        }
        let keys = tracker.take_sorted(&requests);
        assert_eq!((keys[0].id, keys[0].requests, keys[1].id), (8000, 7, 0));
        assert!(keys.len() < 2 * RETAINED_KEY_COUNT);
    }
}
