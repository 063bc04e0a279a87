//! Selects the top k nodes from approximate scores, for weights and replicas.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*, u16x32, u32x16};

use super::{
    draw::Draw,
    prefilter::{GROUP_SIZE, MAX_PREFILTERED_REPLICAS, Prefilter},
    score::LANES,
    state::Ranker,
    top_k::TopK,
};

/// An approximate score above any node's.
const INFINITE_SCORE: u32 = f32::INFINITY.to_bits();

impl<D: Draw<N>, const N: usize> Ranker<D, N> {
    /// Fills `offsets`, whose length is from 1 to the live node count, with the lowest-scoring
    /// nodes. Each pass finds `DEPTH - 1` of them.
    #[inline(always)]
    pub(super) fn rank<const WEIGHTED: bool, const DEPTH: usize>(
        &self,
        hash: u64,
        offsets: &mut [u32],
    ) {
        if let Some(prefilter) = &self.prefilter
            && offsets.len() <= MAX_PREFILTERED_REPLICAS
            && dispatch!(self.level, simd => self.try_rank::<_, WEIGHTED, DEPTH>(simd, hash, Some(prefilter), offsets))
        {
            return;
        }
        if !dispatch!(self.level, simd => self.try_rank::<_, WEIGHTED, DEPTH>(simd, hash, None, offsets))
        {
            self.rank_exactly(hash, offsets);
        }
    }

    /// Returns false if two scores were too close to order, or too few nodes passed the prefilter.
    #[inline(always)]
    fn try_rank<S: Simd, const WEIGHTED: bool, const DEPTH: usize>(
        &self,
        simd: S,
        hash: u64,
        prefilter: Option<&Prefilter>,
        offsets: &mut [u32],
    ) -> bool {
        let threshold = prefilter.map_or(INFINITE_SCORE, |prefilter| prefilter.threshold);
        // A depth of 2 serves only the owner; stating that lets the compiler drop the loops.
        let offsets = if DEPTH == 2 { &mut offsets[..1] } else { offsets };
        let mut floor = 0;
        // The last score of a pass only bounds the one before it.
        for offsets in offsets.chunks_mut(DEPTH - 1) {
            let scores = self.select_lowest::<S, WEIGHTED, DEPTH>(simd, hash, prefilter, floor);
            for (i, offset) in offsets.iter_mut().enumerate() {
                *offset = scores[i] & self.offset_mask;
                let score_bound = scores[i] | self.offset_mask;
                let next_score = scores[i + 1].min(threshold) & !self.offset_mask;
                let is_decided = match WEIGHTED {
                    true => {
                        prefilter.is_some_and(|prefilter| {
                            prefilter.is_clearly_lower(score_bound, next_score)
                        }) || self.is_certainly_lower(hash, *offset, score_bound, next_score)
                    }
                    false => score_bound < next_score,
                };
                if !is_decided && next_score != INFINITE_SCORE {
                    return false;
                }
            }
            floor = scores[DEPTH - 1];
        }
        true
    }

    /// Returns the lowest approximate scores at or above `floor`, padded with `u32::MAX`.
    #[inline(always)]
    fn select_lowest<S: Simd, const WEIGHTED: bool, const DEPTH: usize>(
        &self,
        simd: S,
        hash: u64,
        prefilter: Option<&Prefilter>,
        floor: u32,
    ) -> [u32; DEPTH] {
        let last = self.score_block::<S, WEIGHTED>(simd, hash, self.blocks.len() - 1);
        let padding = u32x16::load_array_ref(simd, &self.padding);
        // Subtracting `floor` wraps the scores below it to the top of the range.
        let mut top_k = TopK::<S, DEPTH>::new((last | padding) - floor);
        let others = self.blocks.len() - 1;
        match prefilter {
            None => {
                for block in 0..others {
                    top_k.insert(self.score_block::<S, WEIGHTED>(simd, hash, block) - floor);
                }
            }
            Some(prefilter) => {
                for first in (0..others).step_by(GROUP_SIZE) {
                    let mut passed = self.filter_blocks::<S, WEIGHTED>(
                        simd,
                        hash,
                        prefilter,
                        first..others.min(first + GROUP_SIZE),
                    );
                    while passed != 0 {
                        let block = first + passed.trailing_zeros() as usize;
                        top_k.insert(self.score_block::<S, WEIGHTED>(simd, hash, block) - floor);
                        passed &= passed - 1;
                    }
                }
            }
        }
        top_k.into_sorted().map(|score| score.saturating_add(floor))
    }

    /// Returns a block's approximate scores, made distinct by each node's offset in the low bits.
    #[inline(always)]
    fn score_block<S: Simd, const WEIGHTED: bool>(
        &self,
        simd: S,
        hash: u64,
        block: usize,
    ) -> u32x16<S> {
        let scores = self.approximate_scores::<S, WEIGHTED>(
            block,
            self.draw_block(simd, hash, &self.blocks[block]),
        );
        let offsets = u32x16::from_fn(simd, |lane| lane as u32) | (block * LANES) as u32;
        (scores & !self.offset_mask) | offsets
    }

    /// Returns one bit per block of `group`, set if some node in it passes the prefilter.
    #[inline(always)]
    fn filter_blocks<S: Simd, const WEIGHTED: bool>(
        &self,
        simd: S,
        hash: u64,
        prefilter: &Prefilter,
        group: Range<usize>,
    ) -> u64 {
        let blocks = &self.blocks[group.clone()];
        let limits = &prefilter.limits[if WEIGHTED { group } else { 0..1 }];
        let mut passes = [0; GROUP_SIZE];
        for i in 0..blocks.len().min(GROUP_SIZE) {
            let limits = u32x16::load_array_ref(simd, &limits[if WEIGHTED { i } else { 0 }].0);
            passes[i] = self.draw_block(simd, hash, &blocks[i]).simd_le(limits).to_bitmask() as u16;
        }
        let (low, high) = passes.split_at(GROUP_SIZE / 2);
        let none_pass = u16x32::from_slice(simd, low).simd_eq(0).to_bitmask()
            | u16x32::from_slice(simd, high).simd_eq(0).to_bitmask() << (GROUP_SIZE / 2);
        !none_pass
    }
}
