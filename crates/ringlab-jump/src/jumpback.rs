use std::hint::select_unpredictable as select;

use fearless_simd::{Level, dispatch};
use ringlab_core::{Balance, BucketRing, Buckets, Capabilities, Movement, Tier, Xxh3};

use crate::{batch::fill_buckets, words::draw_words};

/// JumpBackHash over named nodes. The node at index `i` owns bucket `i` of [`JumpBack`]; the last
/// node takes the index of a removed one.
pub type JumpBackRing<H = Xxh3> = BucketRing<JumpBack, H>;

/// JumpBackHash (Ertl, arXiv:2403.18682): jump hash's guarantees in constant expected time, with
/// the same results as hash4j over SplitMix64.
///
/// `docs/placement/jumpback.md` in the repository specifies its placement.
#[derive(Clone, Copy, Debug)]
pub struct JumpBack {
    count: u32,
    /// The first bucket of the top octave, the only power-of-two range that `count` truncates.
    top: u32,
    /// One bit for each octave.
    octaves: u32,
    /// Whether so many candidates are out of range that redrawing for all keys beats a branch.
    is_redraw_common: bool,
    level: Level,
}

impl JumpBack {
    /// Returns the result below the top octave, and the first candidate in it, or 0 for none.
    #[inline(always)]
    fn draw_first(&self, hash: u64) -> (u32, u32) {
        let (lo, hi) = draw_words(hash, 0);
        let below_top = self.octaves >> 1;
        let (lower, word) = find_highest_candidate(below_top, lo, hi);
        // One more set bit flips the parity, so the top octave uses the other word.
        let candidate = self.top | ((word ^ lo ^ hi) & below_top);
        (lower, select((lo ^ hi) & self.top == 0, 0, candidate))
    }

    /// Replaces an out-of-range `candidate` with the words of draw number `i`.
    #[inline(always)]
    fn redraw(&self, candidate: u32, hash: u64, i: u64) -> u32 {
        let (lo, hi) = draw_words(hash, i);
        let candidate = select(candidate < self.count, candidate, lo & self.octaves);
        select(candidate < self.count, candidate, hi & self.octaves)
    }

    /// Returns `candidate` if it is in the top octave, and otherwise `lower`.
    #[inline(always)]
    fn choose(&self, lower: u32, candidate: u32) -> u32 {
        select(candidate < self.top, lower, candidate)
    }

    /// Returns the bucket, or at least `count` if more draws are needed. It has no branch.
    #[inline(always)]
    fn attempt<const REDRAW: bool>(&self, hash: u64) -> u32 {
        if !REDRAW {
            let (lo, hi) = draw_words(hash, 0);
            return find_highest_candidate(self.octaves, lo, hi).0;
        }
        let (lower, candidate) = self.draw_first(hash);
        self.choose(lower, self.redraw(candidate, hash, 1))
    }

    #[cold]
    fn resolve(&self, hash: u64) -> u32 {
        let (lower, mut candidate) = self.draw_first(hash);
        for i in 1.. {
            // Two draws per iteration make another iteration rare.
            candidate = self.redraw(self.redraw(candidate, hash, 2 * i - 1), hash, 2 * i);
            if candidate < self.count {
                break;
            }
        }
        self.choose(lower, candidate)
    }

    #[inline(always)]
    fn fill_batch<const REDRAW: bool>(self, hashes: &[u64], buckets: &mut [u32]) {
        fill_buckets(
            hashes,
            buckets,
            self.count,
            #[inline(always)]
            |hash| self.attempt::<REDRAW>(hash),
            |hash| self.resolve(hash),
        );
    }
}

/// Returns the candidate in the highest of `octaves` that has one, and the word that it came from.
#[inline(always)]
fn find_highest_candidate(octaves: u32, lo: u32, hi: u32) -> (u32, u32) {
    let occupied = (lo ^ hi) & octaves;
    let word = select(occupied.count_ones() % 2 == 1, hi, lo);
    let offset_mask = (u32::MAX >> 1) >> (occupied | 1).leading_zeros();
    ((occupied & !offset_mask) | (word & offset_mask), word)
}

impl Buckets for JumpBack {
    const CAPABILITIES: Capabilities = Capabilities::new(Movement::MinimalAtEnd, Balance::Even);

    fn new(count: u32, tier: Tier) -> Self {
        let count = count.max(1);
        let power_of_two = u64::from(count).next_power_of_two();
        Self {
            count,
            top: (power_of_two / 2) as u32,
            octaves: (power_of_two - 1) as u32,
            is_redraw_common: power_of_two - u64::from(count) > power_of_two / 16,
            level: tier.level(),
        }
    }

    #[inline]
    fn bucket(&self, hash: u64) -> u32 {
        // The higher SIMD levels count bits in one instruction, which repays the call.
        dispatch!(self.level, _ => {
            let bucket = match self.is_redraw_common {
                true => self.attempt::<true>(hash),
                false => self.attempt::<false>(hash),
            };
            if bucket < self.count { bucket } else { self.resolve(hash) }
        })
    }

    fn bucket_batch(&self, hashes: &[u64], buckets: &mut [u32]) {
        dispatch!(self.level, _ => match self.is_redraw_common {
            true => self.fill_batch::<true>(hashes, buckets),
            false => self.fill_batch::<false>(hashes, buckets),
        });
    }
}
