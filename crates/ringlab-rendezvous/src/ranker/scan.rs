//! Finds the owner for equal weights, which is the node with the lowest draw.

use std::hint::select_unpredictable;

use fearless_simd::{Simd, prelude::*, u32x16};
use ringlab_core::NO_OWNER;

use super::{
    draw::Draw,
    score::LANES,
    state::{MAX_SCALAR_NODES, Ranker},
};

impl<D: Draw<N>, const N: usize> Ranker<D, N> {
    /// Returns the index of the node with the lowest draw among at most [`MAX_SCALAR_NODES`].
    #[inline(always)]
    pub(super) fn scan_scalar(&self, hash: u64) -> Option<usize> {
        let first = self.live_nodes.first()?;
        let (mut lowest, mut owner) = (self.draw_at(hash, 0), first.index);
        for offset in 1..MAX_SCALAR_NODES {
            let Some(live_node) = self.live_nodes.get(offset) else { break };
            let draw = self.draw_at(hash, offset);
            owner = select_unpredictable(draw < lowest, live_node.index, owner);
            lowest = lowest.min(draw);
        }
        Some(owner as usize)
    }

    /// The same for one block. With each node's index in the low bits of its draw, the minimum
    /// identifies the owner, unless another draw differs from it only in those bits.
    #[inline(always)]
    pub(super) fn scan_block<S: Simd>(&self, simd: S, hash: u64) -> usize {
        let indices = u32x16::load_array_ref(simd, &self.first_indices);
        let tagged = (self.draw_block(simd, hash, &self.blocks[0]) & !self.index_mask) | indices;
        let lowest = tagged.reduce_min();
        match tagged.simd_le(lowest | self.index_mask).to_bitmask().is_power_of_two() {
            true => (lowest & self.index_mask) as usize,
            false => self.scan(simd, hash),
        }
    }

    /// The same for any non-empty cluster. A tie goes to the lowest offset.
    #[inline(always)]
    pub(super) fn scan<S: Simd>(&self, simd: S, hash: u64) -> usize {
        let (last, blocks) = self.blocks.split_last().expect("a node is live");
        let mut offsets = u32x16::from_fn(simd, |lane| lane as u32) + (blocks.len() * LANES) as u32;
        let mut best =
            self.draw_block(simd, hash, last) | u32x16::load_array_ref(simd, &self.padding);
        let mut best_offsets = offsets;
        for block in blocks.iter().rev() {
            offsets -= LANES as u32;
            let draws = self.draw_block(simd, hash, block);
            best_offsets = draws.simd_le(best).select(offsets, best_offsets);
            best = best.min(draws);
        }
        let is_lowest = best.simd_eq(best.reduce_min());
        let offset = is_lowest.select(best_offsets, u32x16::splat(simd, u32::MAX)).reduce_min();
        self.live_nodes[offset as usize].index as usize
    }

    /// Returns the owners of 16 keys, one key per lane.
    #[inline(always)]
    pub(super) fn scan_keys<S: Simd>(&self, simd: S, hashes: &[u64; LANES]) -> u32x16<S> {
        let low = u32x16::from_fn(simd, |lane| hashes[lane] as u32);
        let high = u32x16::from_fn(simd, |lane| (hashes[lane] >> 32) as u32);
        let mut best = u32x16::splat(simd, u32::MAX);
        let mut owners = u32x16::splat(simd, NO_OWNER);
        for (block, live_nodes) in self.blocks.iter().zip(self.live_nodes.chunks(LANES)).rev() {
            for (lane, live_node) in live_nodes.iter().enumerate().rev() {
                let mut words = [low; N];
                for (word, lanes) in words.iter_mut().zip(block) {
                    *word = u32x16::splat(simd, lanes.0[lane % LANES]);
                }
                let draws = self.draw.draw([low, high], words);
                owners = draws.simd_le(best).select(u32x16::splat(simd, live_node.index), owners);
                best = best.min(draws);
            }
        }
        owners
    }
}
