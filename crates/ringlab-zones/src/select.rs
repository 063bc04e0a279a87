//! The placement rule on any ring: each replica is the inner ring's first node that is not yet
//! selected, and whose zone is not yet used in the current round.

use ringlab_core::{Ring, fallback::Accept};

use crate::{
    index_set::{BitSet, IndexSet, SMALL_SET_CAPACITY, SmallSet},
    zone_index::ZoneIndex,
};

/// Selects the zone-aware replicas of one key.
pub(crate) struct Selector<'a> {
    pub(crate) ring: &'a dyn Ring,
    pub(crate) zones: &'a ZoneIndex,
    pub(crate) hash: u64,
}

impl Selector<'_> {
    /// Fills `indices`, of which the first `known_count` are already set, and returns how many are
    /// set. The ring must have at least `indices.len()` live nodes.
    pub(crate) fn fill_replicas(&self, indices: &mut [u32], known_count: usize) -> usize {
        let (len, mut count) = (indices.len(), 0);
        let mut known = [0; SMALL_SET_CAPACITY];
        let known = &mut known[..known_count.min(SMALL_SET_CAPACITY)];
        known.copy_from_slice(&indices[..known.len()]);
        let push = |index: usize| {
            indices[count] = index as u32;
            count += 1;
            count == len
        };
        match len <= SMALL_SET_CAPACITY {
            true => self.select_until::<SmallSet>(known, len, push),
            false => self.select_until::<BitSet>(known, SMALL_SET_CAPACITY, push),
        };
        count
    }

    /// Returns the first replica that satisfies `accept`.
    pub(crate) fn find_accepted(&self, accept: Accept) -> Option<usize> {
        self.select_until::<BitSet>(&[], SMALL_SET_CAPACITY, accept)
    }

    /// Calls `is_last` with each replica in order, and returns the first for which it is true.
    /// `known` is a prefix of the replicas. Up to `plain_count` of the inner ring's replicas are
    /// fetched at once, since most selected nodes are among them and a search costs more.
    #[inline(never)]
    fn select_until<S: IndexSet>(
        &self,
        known: &[u32],
        mut plain_count: usize,
        mut is_last: impl FnMut(usize) -> bool,
    ) -> Option<usize> {
        let ZoneIndex { zone_ids, zone_sizes, round_ends, .. } = self.zones;
        let (mut selected, mut used_zones) = (S::EMPTY, S::EMPTY);
        // Bit `i` of the mask is set while `plain[i]` is fetched and not known to be selected.
        let (mut plain, mut plain_mask) = ([0; SMALL_SET_CAPACITY], 0u32);
        let mut round_start = 0;
        for (&round_end, round) in round_ends.iter().zip(0..) {
            let mut first_open_zone = 0;
            for rank in round_start..round_end as usize {
                let is_zone_open = |index: usize| !used_zones.contains(zone_ids[index] as usize);
                let index = 'found: {
                    if let Some(&index) = known.get(rank) {
                        break 'found index as usize;
                    }
                    while zone_sizes[first_open_zone] <= round
                        || used_zones.contains(first_open_zone)
                    {
                        first_open_zone += 1;
                    }
                    let subset = self.zones.find_subset(first_open_zone);
                    if subset.is_none() && plain_count > 0 {
                        let count =
                            self.ring.copies_hashed(self.hash, &mut plain[..plain_count]).ok()?;
                        (plain_mask, plain_count) = ((1 << count) - 1, 0);
                    }
                    let mut candidates = plain_mask;
                    while candidates != 0 {
                        let bit = candidates.isolate_lowest_one();
                        let index = plain[bit.trailing_zeros() as usize] as usize;
                        candidates ^= bit;
                        if is_zone_open(index) {
                            plain_mask ^= bit;
                            if !selected.contains(index) {
                                break 'found index;
                            }
                        }
                    }
                    let is_eligible = &mut |index| is_zone_open(index) && !selected.contains(index);
                    match subset {
                        Some(subset) => subset.find_accepted(self.hash, is_eligible)?,
                        None => self.ring.index_where_hashed(self.hash, is_eligible)?,
                    }
                };
                if is_last(index) {
                    return Some(index);
                }
                selected.insert(index);
                used_zones.insert(zone_ids[index] as usize);
            }
            used_zones.clear(zone_sizes.len());
            round_start = round_end as usize;
        }
        None
    }

    /// Returns all replicas in order, by sorting the inner ring's by round.
    pub(crate) fn list_replicas(&self) -> Vec<u32> {
        let plain = self.ring.fallback_order(self.hash, usize::MAX);
        let mut replicas = vec![0; plain.len()];
        let mut next_rounds = vec![0; self.zones.zone_sizes.len()];
        let mut next_ranks = [&[0], &*self.zones.round_ends].concat();
        for index in plain {
            let round = &mut next_rounds[self.zones.zone_ids[index as usize] as usize];
            replicas[next_ranks[*round] as usize] = index;
            next_ranks[*round] += 1;
            *round += 1;
        }
        replicas
    }
}
