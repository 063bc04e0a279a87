//! The fast paths for zone-aware replicas. In a zone search each lane holds nodes of one zone, so
//! the lanes' lowest scores include every zone's best node, however small the zone is.

use std::{array, sync::Arc};

use fearless_simd::{Simd, dispatch, prelude::*, u32x16};
use ringlab_core::{SubsetSearch, ZoneSearch, fallback::Accept};

use super::{
    draw::Draw,
    score::{LANES, Lanes, LiveNode},
    state::Ranker,
};

/// Very unequal zones leave lanes mostly empty. This bounds the growth in the block count.
const MAX_GROWTH: usize = 8;

/// The approximate score of an empty lane, which is above any node's.
const EMPTY: u32 = u32::MAX;

#[derive(Debug)]
struct ZoneRanker<D, const N: usize> {
    /// The nodes in their lanes. They are not in order of name, so it cannot break ties.
    ranker: Ranker<D, N>,
    /// For each block, its nodes' offsets, or [`EMPTY`].
    offsets: Box<[Lanes<u32>]>,
    /// For each lane, [`EMPTY`] in the lanes of its zone.
    same_zone: [Lanes<u32>; LANES],
}

/// Distributes each zone's offsets over lanes of its own, minimizing the longest lane.
fn assign_lanes(zones: &[Vec<usize>]) -> Vec<(usize, Vec<usize>)> {
    let mut widths = vec![1; zones.len()];
    for _ in zones.len()..LANES {
        let longest = (0..zones.len()).max_by_key(|&zone| zones[zone].len().div_ceil(widths[zone]));
        widths[longest.unwrap_or_default()] += 1;
    }
    let mut lanes = Vec::with_capacity(LANES);
    for (zone, (offsets, width)) in zones.iter().zip(widths).enumerate() {
        let lane = |first| offsets.iter().copied().skip(first).step_by(width).collect();
        lanes.extend((0..width).map(|first| (zone, lane(first))));
    }
    lanes
}

impl<D: Draw<N>, const N: usize> Ranker<D, N> {
    /// Builds a search across the zones that `zone_ids` numbers from 0, if each can have a lane.
    pub fn zone_search(&self, zone_ids: &[u32]) -> Option<Arc<dyn ZoneSearch>> {
        let zone = |live_node: &LiveNode| zone_ids[live_node.index as usize] as usize;
        let zone_count = self.live_nodes.iter().map(zone).max().filter(|&last| last < LANES)? + 1;
        let mut zones = vec![Vec::new(); zone_count];
        self.live_nodes
            .iter()
            .enumerate()
            .for_each(|(i, live_node)| zones[zone(live_node)].push(i));
        let lanes = assign_lanes(&zones);
        let blocks = lanes.iter().map(|(_, offsets)| offsets.len()).max()?;
        if blocks > MAX_GROWTH * self.blocks.len() {
            return None;
        }

        // Maps an offset in the new ranker to one in this ranker. An empty lane repeats node 0.
        let source = |offset: usize| lanes[offset % LANES].1.get(offset / LANES).copied();
        let node = |offset: usize| source(offset).unwrap_or_default();
        let words = |block: usize| {
            array::from_fn(|word| build_lanes(block, |offset| self.get_words(node(offset))[word]))
        };
        let inverse_weights =
            |block| build_lanes(block, |offset| 1.0 / self.live_nodes[node(offset)].weight as f32);
        let ranker = Self {
            live_nodes: (0..blocks * LANES).map(|offset| self.live_nodes[node(offset)]).collect(),
            blocks: (0..blocks).map(words).collect(),
            inverse_weights: (0..blocks)
                .filter(|_| self.is_weighted())
                .map(inverse_weights)
                .collect(),
            offset_mask: (blocks * LANES).next_power_of_two() as u32 - 1,
            level: self.level,
            ..Self::new(self.draw)
        };
        let offsets =
            |block| build_lanes(block, |offset| source(offset).map_or(EMPTY, |_| offset as u32));
        let same_zone = array::from_fn(|lane| {
            build_lanes(0, |other| if lanes[other].0 == lanes[lane].0 { EMPTY } else { 0 })
        });
        Some(Arc::new(ZoneRanker {
            ranker,
            offsets: (0..blocks).map(offsets).collect(),
            same_zone,
        }))
    }
}

impl<D: Draw<N>, const N: usize> Ranker<D, N> {
    /// Builds a ranker of the live nodes whose entry in `is_included` is true.
    pub fn subset_search(&self, is_included: &[bool]) -> Arc<dyn SubsetSearch> {
        let is_in_subset = |&offset: &usize| is_included[self.live_nodes[offset].index as usize];
        let offsets: Vec<usize> = (0..self.live_nodes.len()).filter(is_in_subset).collect();
        let live_nodes = offsets.iter().map(|&offset| self.live_nodes[offset]).collect();
        let mut subset = Self { level: self.level, ..Self::new(self.draw) };
        subset.set_live_nodes(live_nodes, is_included.len(), &|i, _| self.get_words(offsets[i]));
        Arc::new(subset)
    }
}

impl<D: Draw<N>, const N: usize> SubsetSearch for Ranker<D, N> {
    fn find_accepted(&self, hash: u64, accept: Accept) -> Option<usize> {
        Ranker::find_accepted(self, hash, accept)
    }

    fn memory_bytes(&self) -> usize {
        2 * size_of::<usize>() + size_of::<Self>() + self.heap_bytes()
    }
}

fn build_lanes<T>(block: usize, value_at: impl Fn(usize) -> T) -> Lanes<T> {
    Lanes(array::from_fn(|lane| value_at(block * LANES + lane)))
}

impl<D: Draw<N>, const N: usize> ZoneRanker<D, N> {
    /// Writes replicas until two scores are too close to order, and returns how many it wrote.
    #[inline(always)]
    fn select_lowest<S: Simd, const WEIGHTED: bool>(
        &self,
        simd: S,
        hash: u64,
        indices: &mut [u32],
    ) -> usize {
        let ranker = &self.ranker;
        // A lane can supply two replicas. Its third score then repeats, which ends the search.
        let [mut best, mut second, mut third] = [u32x16::splat(simd, EMPTY); 3];
        for (block, (words, offsets)) in ranker.blocks.iter().zip(&self.offsets).enumerate() {
            let scores = ranker
                .approximate_scores::<S, WEIGHTED>(block, ranker.draw_block(simd, hash, words));
            let scores = (scores & !ranker.offset_mask) | u32x16::load_array_ref(simd, &offsets.0);
            third = third.min(second.max(scores));
            second = second.min(best.max(scores));
            best = best.min(scores);
        }
        let mut used_zones = u32x16::splat(simd, 0);
        for (count, index) in indices.iter_mut().enumerate() {
            let mut score = (best | used_zones).reduce_min();
            if score == EMPTY {
                // Every zone is used or exhausted, so the next round starts.
                used_zones = u32x16::splat(simd, 0);
                score = best.reduce_min();
            }
            let is_lowest = best.simd_eq(score);
            (best, second) = (is_lowest.select(second, best), is_lowest.select(third, second));
            let (offset, score_bound) = (score & ranker.offset_mask, score | ranker.offset_mask);
            let next = (best | used_zones).reduce_min();
            let next_score = next & !ranker.offset_mask;
            let is_decided = next == EMPTY
                || match WEIGHTED {
                    true => ranker.is_certainly_lower(hash, offset, score_bound, next_score),
                    false => score_bound < next_score,
                };
            if !is_decided {
                return count;
            }
            *index = ranker.live_nodes[offset as usize].index;
            used_zones |= u32x16::load_array_ref(simd, &self.same_zone[offset as usize % LANES].0);
        }
        indices.len()
    }
}

impl<D: Draw<N>, const N: usize> ZoneSearch for ZoneRanker<D, N> {
    fn fill_replicas(&self, hash: u64, indices: &mut [u32]) -> usize {
        dispatch!(self.ranker.level, simd => match self.ranker.is_weighted() {
            true => self.select_lowest::<_, true>(simd, hash, indices),
            false => self.select_lowest::<_, false>(simd, hash, indices),
        })
    }

    fn memory_bytes(&self) -> usize {
        // The `Arc` pads its two counts to this struct's alignment.
        align_of::<Self>()
            + size_of::<Self>()
            + self.ranker.heap_bytes()
            + size_of_val(&*self.offsets)
    }
}
