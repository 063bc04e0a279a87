//! Approximate scores, which need no logarithm. One is the bits of an `f32`: just below the score
//! if weights differ, and otherwise half the draw. They order nodes as the scores do, unless two
//! are close.

use fearless_simd::{Simd, f32x16, i32x16, prelude::*, u32x16};

use super::{
    draw::Draw,
    score::{HALVING_ERROR, ROUNDING, UNIT, compute_score},
    state::Ranker,
};

/// Above this z², the error bound of the series is too loose.
const MAX_Z_SQUARED: f32 = 0.8;

impl<D: Draw<N>, const N: usize> Ranker<D, N> {
    /// Returns the approximate scores of a block's nodes.
    #[inline(always)]
    pub(super) fn approximate_scores<S: Simd, const WEIGHTED: bool>(
        &self,
        block: usize,
        draws: u32x16<S>,
    ) -> u32x16<S> {
        // Most CPUs convert only signed integers quickly.
        let halves: f32x16<S> = (draws >> 1).bitcast::<i32x16<S>>().to_float();
        if !WEIGHTED {
            return halves.bitcast();
        }
        // With z = x / (2 - x), -ln(1 - x) = 2z + 2z³/3 + 2z⁵/5 + …
        let z = halves / (f32x16::splat(draws.simd, 2.0 / UNIT) - halves);
        let inverse_weights = f32x16::load_array_ref(draws.simd, &self.inverse_weights[block].0);
        (z * inverse_weights * (z * z).mul_add(2.0 / 3.0, 2.0)).bitcast()
    }

    /// Returns whether the node at `offset`, whose approximate score is at most `score`, certainly
    /// scores lower than any node whose approximate score is at least `next_score`.
    #[inline(always)]
    pub(super) fn is_certainly_lower(
        &self,
        hash: u64,
        offset: u32,
        score: u32,
        next_score: u32,
    ) -> bool {
        let (score, next_score) = (f32::from_bits(score), f32::from_bits(next_score));
        // If too few nodes passed the prefilter, `offset` may belong to no node.
        let Some(live_node) = self.live_nodes.get(offset as usize).filter(|_| score < next_score)
        else {
            return false;
        };
        let weight = live_node.weight as f32;
        let two_terms = score * (weight * ROUNDING) + HALVING_ERROR;
        // z is less than half of `two_terms`. The omitted terms are less than z⁴ / 5(1 - z²) of it,
        // and the curve 1 / (1 - z²) lies below its chord.
        let z_squared = two_terms * two_terms * 0.25;
        let chord = 0.2 + z_squared * (0.2 / (1.0 - MAX_Z_SQUARED));
        let upper_bound = two_terms * (ROUNDING + z_squared * z_squared * chord);
        (z_squared < MAX_Z_SQUARED && upper_bound < next_score * weight)
            || self.compute_exact_score(hash, offset) * ROUNDING < next_score
    }

    /// Needed for a node with much of the weight, which can win with a draw too large for the
    /// series.
    #[cold]
    fn compute_exact_score(&self, hash: u64, offset: u32) -> f32 {
        compute_score(self.draw_at(hash, offset as usize), self.live_nodes[offset as usize].weight)
            as f32
    }
}
