//! Assigns ids to distinct keys by their hashes.
//!
//! A general hash table takes one cache miss after another on millions of keys. Here a slot can be
//! prefetched, and growth replica_count the slots in order.

use std::hint::black_box;

/// An open-addressing table. A slot holds the top half of a hash, which also positions it, above
/// the id plus 1.
pub(super) struct KeyIds {
    slots: Vec<u64>,
    len: usize,
}

impl KeyIds {
    pub(super) fn new() -> Self {
        Self { slots: vec![0; 1 << 10], len: 0 }
    }

    /// Loads the slots for `hashes` into cache, with the misses overlapping.
    pub(super) fn prefetch(&self, hashes: impl Iterator<Item = u64>) {
        black_box(hashes.fold(0, |seen, hash| seen ^ self.slots[self.get_start_index(hash)]));
    }

    /// Returns the id of the key with this `hash` that `is_same` accepts.
    #[inline]
    pub(super) fn find(&self, hash: u64, is_same: impl Fn(usize) -> bool) -> Option<usize> {
        let run = self.probes(hash).map(|index| self.slots[index]).take_while(|&slot| slot != 0);
        run.filter(|slot| slot >> 32 == hash >> 32)
            .map(|slot| slot as u32 as usize - 1)
            .find(|&id| is_same(id))
    }

    /// Gives a new key the next id.
    #[inline]
    pub(super) fn insert(&mut self, hash: u64) -> usize {
        if 3 * self.len > 2 * self.slots.len() {
            let doubled = vec![0; 2 * self.slots.len()];
            let old = std::mem::replace(&mut self.slots, doubled);
            old.into_iter().filter(|&slot| slot != 0).for_each(|slot| self.store(slot));
        }
        self.len += 1;
        self.store(hash >> 32 << 32 | self.len as u64);
        self.len - 1
    }

    #[inline]
    fn store(&mut self, slot: u64) {
        let free = self
            .probes(slot)
            .find(|&index| self.slots[index] == 0)
            .expect("a third of the slots are free");
        self.slots[free] = slot;
    }

    #[inline]
    fn get_start_index(&self, hash: u64) -> usize {
        (hash >> (u64::BITS - self.slots.len().ilog2())) as usize
    }

    #[inline]
    fn probes(&self, hash: u64) -> impl Iterator<Item = usize> + use<> {
        let last = self.slots.len() - 1;
        (self.get_start_index(hash)..).map(move |index| index & last)
    }
}

#[cfg(test)]
mod tests {
    use ringlab_core::math::draw;

    use super::*;

    #[test]
    fn ids_survive_growth_and_collisions() {
        // Pairs of keys share a hash, and the last pair wraps round the end.
        let hash = |id: usize| if id < 9998 { draw(1, id as u64 / 2) } else { u64::MAX };
        let mut ids = KeyIds::new();
        for id in 0..10_000 {
            assert_eq!(ids.find(hash(id), |found| found == id), None);
            assert_eq!(ids.insert(hash(id)), id);
        }
        assert!((0..10_000).all(|id| ids.find(hash(id), |found| found == id) == Some(id)));
    }
}
