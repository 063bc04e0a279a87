use fearless_simd::{Level, dispatch};
use ringlab_core::{Buckets, Node, Tier, Xxh3, fallback::Accept, math::draw};

use crate::{
    flip::Flip,
    history_ring::{HistoryRing, SlotAlgorithm},
    permutation::{find_first_three, find_map_slots},
    slot_table::SlotTable,
};

/// Consistent choose-k: each key has a uniformly random order of the slots, in which a new slot is
/// inserted without reordering the others. Replicas are therefore evenly spread and minimally
/// remapped, and take time independent of the node count. Clients must share each node's slot; see
/// [`HistoryRing`].
///
/// The idea is from GitHub's `consistent-choose-k` crate, which gives other owners.
///
/// A lookup skips vacant slots and nodes that are down. It allocates only if it goes past a key's
/// first 64 slots, as one in a thousand does when 90% of them are skipped.
///
/// ```
/// use ringlab_jump::{ChooseKRing, Ring};
///
/// let ring = ChooseKRing::from_nodes((0..10_000).map(|i| format!("store-{i}")))?;
/// assert_eq!(ring.get_copies::<3>(b"user:42")?.count(), 3);
/// # Ok::<(), ringlab_jump::Error>(())
/// ```
///
/// `docs/placement/choose-k.md` in the repository specifies its placement.
pub type ChooseKRing<H = Xxh3> = HistoryRing<ChooseK, H>;

/// The algorithm of a [`ChooseKRing`].
#[derive(Clone, Debug)]
pub struct ChooseK {
    /// Gives the first preference.
    first: Flip,
    level: Level,
}

impl Default for ChooseK {
    fn default() -> Self {
        Self { first: Flip::with_count(0), level: Level::new() }
    }
}

impl ChooseK {
    /// Returns the first node index, in order of preference, for which `is_last` returns true.
    #[inline(never)]
    fn find_preferred(
        &self,
        table: &SlotTable,
        hash: u64,
        is_last: &mut dyn FnMut(u32) -> bool,
    ) -> Option<u32> {
        let visit = |slot| table.get_node_index(slot).filter(|&index| is_last(index));
        dispatch!(self.level, _ => find_map_slots(hash, table.slot_count(), visit))
    }

    #[inline(always)]
    fn resolve_first_slot(&self, table: &SlotTable, hash: u64, slot: u32) -> u32 {
        let index = table.get_node_index(slot);
        index
            .or_else(|| self.find_preferred(table, hash, &mut |_| true))
            .expect("a slot is occupied")
    }
}

impl SlotAlgorithm for ChooseK {
    const HAS_REPLICAS: bool = true;

    fn resize(&mut self, slot_count: u32, tier: Tier) {
        *self = Self { first: Flip::new(slot_count, tier), level: tier.level() };
    }

    #[inline]
    fn locate(&self, table: &SlotTable, hash: u64) -> u32 {
        self.resolve_first_slot(table, hash, self.first.bucket(draw(hash, 0)))
    }

    fn locate_batch(&self, table: &SlotTable, hashes: &[u64], indices: &mut [u32]) {
        let mut seeds = [0; 64];
        for (hashes, indices) in hashes.chunks(seeds.len()).zip(indices.chunks_mut(seeds.len())) {
            seeds.iter_mut().zip(hashes).for_each(|(seed, &hash)| *seed = draw(hash, 0));
            self.first.bucket_batch(&seeds[..hashes.len()], indices);
            for (index, &hash) in indices.iter_mut().zip(hashes) {
                *index = self.resolve_first_slot(table, hash, *index);
            }
        }
    }

    fn find_accepted(
        &self,
        table: &SlotTable,
        nodes: &[Node],
        hash: u64,
        accept: Accept,
    ) -> Option<usize> {
        let mut is_accepted = |index| nodes[index as usize].weight() > 0 && accept(index as usize);
        self.find_preferred(table, hash, &mut is_accepted).map(|index| index as usize)
    }

    #[inline]
    fn find_replicas(
        &self,
        table: &SlotTable,
        hash: u64,
        is_live: impl Fn(u32) -> bool,
        indices: &mut [u32],
    ) {
        if indices.len() <= 3 && table.slot_count() >= 3 {
            let slots = dispatch!(self.level, _ => find_first_three(hash, table.slot_count()));
            let is_complete = indices.iter_mut().zip(slots).all(|(index, slot)| {
                table.get_node_index(slot).inspect(|&found| *index = found).is_some_and(&is_live)
            });
            if is_complete {
                return;
            }
        }
        let mut found_count = 0;
        self.find_preferred(table, hash, &mut |index| {
            indices[found_count] = index;
            found_count += usize::from(is_live(index));
            found_count == indices.len()
        });
    }
}
