//! The order in which a node visits the slots. It is evaluated forwards to fill the table, and
//! inverted to rank the nodes for one slot.

use std::array;

use ringlab_core::math::draw;
use ringlab_rendezvous::ranker::{Draw, Word};

/// One node's permutation and phase.
#[derive(Clone, Copy)]
pub(crate) struct Permutation {
    /// The addend and the odd multiplier of each round.
    rounds: [(u32, u32); 2],
    phase: u32,
}

impl Permutation {
    pub(crate) const WORDS: usize = 5;

    pub(crate) fn new(name_hash: u64) -> Self {
        let [a, b, c, d, phase] = array::from_fn(|i| draw(name_hash, i as u64) as u32);
        Self { rounds: [(a, b | 1), (c, d | 1)], phase }
    }

    /// Returns the words that [`SlotSpace::draw`] needs to invert this permutation.
    pub(crate) fn words(self) -> [u32; Self::WORDS] {
        let [(a, b), (c, d)] = self.rounds;
        [a, inverse(b), c, inverse(d), self.phase]
    }
}

/// Returns the inverse of an odd number modulo 2³². Each Newton step doubles the correct bits.
fn inverse(odd: u32) -> u32 {
    (0..4).fold(odd, |x, _| x.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(x))))
}

/// A table's size, as a number of bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlotSpace {
    bits: u32,
}

impl SlotSpace {
    pub(crate) fn new(count: u32) -> Self {
        Self { bits: count.ilog2() }
    }

    #[inline(always)]
    pub(crate) fn count(self) -> u32 {
        1 << self.bits
    }

    /// Returns the slot that `permutation` reaches at `step`, and its draw for that slot.
    #[inline(always)]
    pub(crate) fn visit(self, permutation: Permutation, step: u32) -> (u32, u32) {
        let slot = permutation.rounds.iter().fold(step, |x, &(term, factor)| {
            let x = x.wrapping_add(term).wrapping_mul(factor) & (self.count() - 1);
            x ^ (x >> self.bits.div_ceil(2))
        });
        (slot, (step << (32 - self.bits)) | (permutation.phase >> self.bits))
    }
}

impl Draw<{ Permutation::WORDS }> for SlotSpace {
    #[inline(always)]
    fn draw<W: Word>(&self, key: [W; 2], node: [W; Permutation::WORDS]) -> W {
        let [a, b_inverse, c, d_inverse, phase] = node;
        let mut x = key[0];
        for (term, inverse) in [(c, d_inverse), (a, b_inverse)] {
            x = x & (self.count() - 1);
            // An xorshift by at least half the bits is its own inverse.
            x = (x ^ (x >> self.bits.div_ceil(2))).wrapping_mul(inverse).wrapping_sub(term);
        }
        (x << (32 - self.bits)) | (phase >> self.bits)
    }
}
