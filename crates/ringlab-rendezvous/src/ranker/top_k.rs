//! Branchless selection of the few lowest of many values.

use fearless_simd::{Simd, prelude::*, u32x16};

/// The `DEPTH` lowest values of each lane, in ascending order. `DEPTH` is a power of two.
pub(super) struct TopK<S: Simd, const DEPTH: usize>([u32x16<S>; DEPTH]);

impl<S: Simd, const DEPTH: usize> TopK<S, DEPTH> {
    #[inline(always)]
    pub(super) fn new(scores: u32x16<S>) -> Self {
        let mut rows = [u32x16::splat(scores.simd, u32::MAX); DEPTH];
        rows[0] = scores;
        Self(rows)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, mut scores: u32x16<S>) {
        for row in &mut self.0 {
            (*row, scores) = ((*row).min(scores), (*row).max(scores));
        }
    }

    /// Returns the lowest values across all lanes, in ascending order. Each step halves the lanes.
    #[inline(always)]
    pub(super) fn into_sorted(self) -> [u32; DEPTH] {
        let eight = merge(self.0.map(
            #[inline(always)]
            |row| row.split(),
        ));
        let four = merge(eight.map(
            #[inline(always)]
            |row| row.split(),
        ));
        let two = merge(four.map(
            #[inline(always)]
            |row| (row, row.rotate_elements_left::<2>()),
        ));
        let one = merge(two.map(
            #[inline(always)]
            |row| (row, row.rotate_elements_left::<1>()),
        ));
        one.map(
            #[inline(always)]
            |row| row[0],
        )
    }
}

/// Returns, per lane, the sorted lower half of two sorted lists (Batcher's bitonic merge).
#[inline(always)]
fn merge<S: Simd, V: SimdInt<S>, const DEPTH: usize>(pairs: [(V, V); DEPTH]) -> [V; DEPTH] {
    let mut rows = [pairs[0].0; DEPTH];
    for row in 0..DEPTH {
        rows[row] = pairs[row].0.min(pairs[DEPTH - 1 - row].1);
    }
    for bit in (0..DEPTH.ilog2()).rev() {
        for low in 0..DEPTH {
            let high = low | 1 << bit;
            if high != low {
                (rows[low], rows[high]) = (rows[low].min(rows[high]), rows[low].max(rows[high]));
            }
        }
    }
    rows
}
