use std::hint::black_box;

use ringlab_core::{NO_OWNER, Ring};
use serde::Serialize;

/// How lookups are issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LookupMode {
    /// One at a time, with the CPU free to overlap them.
    Throughput,
    /// One at a time, each waiting for the answer before it.
    Latency,
    /// As `Latency`, with the ring evicted from the L1 and L2 caches before each.
    ColdCache,
    /// Through `index_batch`.
    Batch,
    /// Three replicas of each key.
    ThreeReplicas,
}

impl LookupMode {
    /// Sums `answer` over `keys`. In the latency modes, each call waits for the previous one.
    #[inline(always)]
    pub fn sum(self, keys: &[&[u8]], answer: impl Fn(&[u8]) -> u64) -> u64 {
        // The compiler cannot know that this is 0, so it must have one answer to find the next key.
        let zero = black_box(0);
        let (mut sum, mut last) = (0u64, 0);
        if matches!(self, Self::Latency | Self::ColdCache) {
            for index in 0..keys.len() {
                last = answer(keys[index + (last as usize & zero)]);
                sum = sum.wrapping_add(last);
            }
        } else {
            for key in keys {
                sum = sum.wrapping_add(answer(key));
            }
        }
        sum
    }
}

/// A ring whose timed loops are compiled for its own type, behind one virtual call for all keys.
pub trait TimedRing: Ring {
    /// Returns a clone.
    fn clone_boxed(&self) -> Box<dyn TimedRing>;

    /// Looks up every key, and returns the sum of the owners' indices.
    fn sum_lookups(&self, mode: LookupMode, keys: &[&[u8]]) -> u64;
}

impl<R: Ring + Clone + 'static> TimedRing for R {
    fn clone_boxed(&self) -> Box<dyn TimedRing> {
        Box::new(self.clone())
    }

    fn sum_lookups(&self, mode: LookupMode, keys: &[&[u8]]) -> u64 {
        match mode {
            LookupMode::Throughput | LookupMode::Latency | LookupMode::ColdCache => {
                mode.sum(keys, |key| self.index(key).map_or(NO_OWNER.into(), |index| index as u64))
            }
            LookupMode::Batch => {
                let mut indices = [0; 256];
                let batch = |keys: &[&[u8]]| {
                    self.index_batch(keys, &mut indices);
                    indices[..keys.len()].iter().map(|&index| u64::from(index)).sum::<u64>()
                };
                keys.chunks(256).map(batch).sum()
            }
            LookupMode::ThreeReplicas => mode.sum(keys, |key| {
                let mut replicas = [NO_OWNER; 3];
                self.copies(key, &mut replicas).map_or(0, |_| black_box(&replicas)[0].into())
            }),
        }
    }
}
