//! Ranking by exact scores.

use std::cell::Cell;

use fearless_simd::{Simd, dispatch, prelude::*};
use ringlab_core::{NO_OWNER, fallback::sort_prefix};

use super::{
    draw::Draw,
    score::{DRAW_COUNT, LANES, LiveNode, ROUNDING, compute_score},
    state::Ranker,
};

/// The number of sort keys cached on the stack, since the heap reads each many times.
const CACHE_SIZE: usize = 64;

/// The number of nodes that the SIMD selection offers before every node is scored.
const FAST_PATH_COUNT: usize = 3;

impl<D: Draw<N>, const N: usize> Ranker<D, N> {
    /// Fills `offsets`, whose length is from 1 to the live node count, with the lowest-scoring
    /// nodes, in `O(n log k)` time and without allocating.
    #[inline(never)]
    pub(super) fn rank_exactly(&self, hash: u64, offsets: &mut [u32]) {
        let cache = [const { Cell::new((NO_OWNER, 0)) }; CACHE_SIZE];
        let get_key = |offset: u32| {
            let cache_entry = &cache[offset as usize % CACHE_SIZE];
            if cache_entry.get().0 != offset {
                let draw = self.draw_at(hash, offset as usize);
                cache_entry.set((
                    offset,
                    self.compute_sort_key(draw, self.live_nodes[offset as usize].weight),
                ));
            }
            (cache_entry.get().1, offset)
        };

        // `offsets` is a max-heap, whose root is replaced by each node that scores lower.
        offsets.iter_mut().zip(0..).for_each(|(offset, first)| *offset = first);
        (0..offsets.len() / 2).rev().for_each(|i| sift_down(offsets, i, get_key));
        let mut upper_bound = get_key(offsets[0]);
        self.for_each_candidate(hash, upper_bound.0, |offset, _| {
            if offset as usize >= offsets.len() && get_key(offset) < upper_bound {
                offsets[0] = offset;
                sift_down(offsets, 0, get_key);
                upper_bound = get_key(offsets[0]);
            }
            upper_bound.0
        });
        offsets.sort_unstable_by_key(|&offset| get_key(offset));
    }

    /// Returns the indices of the `limit` nodes with the lowest scores, in order.
    pub fn list_top_k(&self, hash: u64, limit: usize) -> Vec<u32> {
        let compute_key = |(offset, live_node): (usize, &LiveNode)| {
            (self.compute_sort_key(self.draw_at(hash, offset), live_node.weight), offset as u32)
        };
        let mut keys: Vec<_> = self.live_nodes.iter().enumerate().map(compute_key).collect();
        sort_prefix(&mut keys, limit);
        keys.into_iter().map(|(_, offset)| self.live_nodes[offset as usize].index).collect()
    }

    /// Returns the index of the lowest-scoring node that satisfies `accept`.
    pub fn find_accepted(&self, hash: u64, accept: &mut dyn FnMut(usize) -> bool) -> Option<usize> {
        let mut top = [0; FAST_PATH_COUNT];
        let count = self.find_top_k(hash, &mut top);
        if let Some(&index) = top[..count].iter().find(|&&index| accept(index as usize)) {
            return Some(index as usize);
        }
        let (mut best_key, mut best) = (self.score_to_sort_key(f64::INFINITY), None);
        self.for_each_candidate(hash, best_key, |offset, draw| {
            let live_node = self.live_nodes[offset as usize];
            if accept(live_node.index as usize) {
                // Nodes are visited in order of name, so the first wins a tie.
                let key = self.compute_sort_key(draw, live_node.weight);
                if key < best_key {
                    (best_key, best) = (key, Some(live_node.index as usize));
                }
            }
            best_key
        });
        best
    }

    /// Returns an integer that orders nodes as their scores do.
    #[inline]
    pub fn compute_sort_key(&self, draw: u32, weight: u32) -> u64 {
        // Scores are positive, so their bits have the same order.
        if self.is_weighted() { compute_score(draw, weight).to_bits() } else { draw.into() }
    }

    /// Returns the approximate [`compute_sort_key`](Self::compute_sort_key) of a node with `score`.
    pub fn score_to_sort_key(&self, score: f64) -> u64 {
        match self.live_nodes.first() {
            Some(any) if !self.is_weighted() => {
                (-(-score * f64::from(any.weight)).exp_m1() * DRAW_COUNT) as u64
            }
            _ => score.to_bits(),
        }
    }

    /// Calls `visit` with the offset and draw of each node whose sort key may be at most
    /// `max_key`, in order of offset. `visit` returns the new `max_key`.
    fn for_each_candidate(
        &self,
        hash: u64,
        mut max_key: u64,
        mut visit: impl FnMut(u32, u32) -> u64,
    ) {
        let mut from = 0;
        while let Some((block, mut lanes, draws)) =
            dispatch!(self.level, simd => self.find_candidates(simd, hash, from, max_key))
        {
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                let offset = block * LANES + lane;
                if offset < self.live_nodes.len() {
                    max_key = visit(offset as u32, draws[lane]);
                }
                lanes &= lanes - 1;
            }
            from = block + 1;
        }
    }

    /// Returns the first block at or after `from` that has a candidate, its candidate mask, and its
    /// draws.
    #[inline(always)]
    fn find_candidates<S: Simd>(
        &self,
        simd: S,
        hash: u64,
        from: usize,
        max_key: u64,
    ) -> Option<(usize, u64, [u32; LANES])> {
        let max_draw = u32::try_from(max_key).unwrap_or(u32::MAX);
        let max_score = (f64::from_bits(max_key) as f32 * ROUNDING).to_bits();
        for block in from..self.blocks.len() {
            let draws = self.draw_block(simd, hash, &self.blocks[block]);
            let is_candidate = match self.is_weighted() {
                true => self.approximate_scores::<S, true>(block, draws).simd_le(max_score),
                false => draws.simd_le(max_draw),
            };
            if is_candidate.any_true() {
                return Some((block, is_candidate.to_bitmask(), draws.to_array()));
            }
        }
        None
    }
}

fn sift_down<K: Ord>(heap: &mut [u32], mut i: usize, key: impl Fn(u32) -> K) {
    let item_key = key(heap[i]);
    let children = |i: usize, len: usize| 2 * i + 1..len.min(2 * i + 3);
    while let Some((largest, child)) = children(i, heap.len()).map(|c| (key(heap[c]), c)).max()
        && largest > item_key
    {
        heap.swap(i, child);
        i = child;
    }
}
