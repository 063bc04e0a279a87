use std::hint::select_unpredictable as select;

use fearless_simd::{Level, dispatch};
use ringlab_core::{Balance, BucketRing, Buckets, Capabilities, Movement, Tier, Xxh3};

use crate::batch::fill_buckets;

/// FlipHash over named nodes. The node at index `i` owns bucket `i` of [`Flip`]; the last node
/// takes the index of a removed one.
pub type FlipRing<H = Xxh3> = BucketRing<Flip, H>;

/// FlipHash (Masson and Lee, arXiv:2402.17549): jump hash's guarantees in constant time, with the
/// same results as the `fliphash` crate's `fliphash_64`.
///
/// `docs/placement/flip.md` in the repository specifies its placement.
#[derive(Clone, Copy, Debug)]
pub struct Flip {
    range: FlipRange,
    level: Level,
}

const MAX_RETRIES: u32 = 64;

/// The buckets `0..count`, which `mask` rounds up to a power of two.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FlipRange {
    count: u32,
    mask: u32,
    /// The index of the highest bit of `mask`, or 0 for one bucket.
    top_bit: u32,
}

impl FlipRange {
    /// `count` must not be 0.
    #[inline(always)]
    pub(crate) fn new(count: u32) -> Self {
        let zeros = (count - 1).leading_zeros();
        let mask = (u64::from(u32::MAX) >> zeros) as u32;
        Self { count, mask, top_bit: 31u32.saturating_sub(zeros) }
    }

    /// Returns whether so many keys need a retry that retrying for all is faster than a branch.
    #[inline(always)]
    pub(crate) fn is_retry_common(self) -> bool {
        self.mask - (self.count - 1) > self.mask / 8
    }

    /// Returns the bucket of `hash`, making two retries without a branch if `RETRY` is set.
    #[inline(always)]
    pub(crate) fn find_bucket<const RETRY: bool>(self, hash: u64) -> u32 {
        let bucket = self.attempt::<RETRY>(hash);
        if bucket < self.count { bucket } else { self.resolve(hash) }
    }

    /// Returns the bucket, or at least `count` if more retries are needed. It has no branch.
    #[inline(always)]
    fn attempt<const RETRY: bool>(self, hash: u64) -> u32 {
        let bits = rehash(hash, 0, 0) & self.mask;
        if !RETRY {
            return flip(hash, bits);
        }
        // `flip(bits)` if the top bit is set. If it is clear, any value of the lower half will do.
        let candidate = bits ^ (rehash(hash, self.top_bit, 0) & (self.mask >> 1));
        self.choose(hash, self.retry(hash, self.retry(hash, candidate, 1), 2))
    }

    /// Returns the bucket of a hash whose first candidate is out of range.
    #[inline(always)]
    fn resolve(self, hash: u64) -> u32 {
        let mut candidate = self.count;
        // The compiler vectorises a loop with a constant bound, which is slower for one iteration.
        for i in (1..).step_by(2) {
            candidate = self.retry(hash, self.retry(hash, candidate, i), i + 1);
            if select(i + 1 < MAX_RETRIES, candidate, 0) < self.count {
                break;
            }
        }
        self.choose(hash, select(candidate < self.count, candidate, 0))
    }

    /// Replaces an out-of-range `candidate` with retry number `i`.
    #[inline(always)]
    fn retry(self, hash: u64, candidate: u32, i: u32) -> u32 {
        select(candidate < self.count, candidate, rehash(hash, self.top_bit, i) & self.mask)
    }

    /// Returns `candidate` if it is in the upper half, and otherwise the bucket in the lower half.
    #[inline(always)]
    fn choose(self, hash: u64, candidate: u32) -> u32 {
        let lower_mask = self.mask >> 1;
        select(candidate > lower_mask, candidate, flip(hash, rehash(hash, 0, 0) & lower_mask))
    }
}

#[inline(always)]
fn flip(hash: u64, bits: u32) -> u32 {
    let top_bit = (bits | 1).ilog2();
    bits ^ (rehash(hash, top_bit, 0) & !(u32::MAX << top_bit))
}

/// Returns the low 32 bits of the specification's `g(bit, retry)`.
#[inline(always)]
fn rehash(hash: u64, bit: u32, retry: u32) -> u32 {
    let x = hash.wrapping_mul(u64::from(2 * bit + 1));
    let x =
        (x ^ (x >> 27)).wrapping_mul(0x3C79_AC49_2BA7_B653).wrapping_mul((2 * retry + 1).into());
    let x = (x ^ (x >> 33)).wrapping_mul(0x1C69_B3F7_4AC4_AE35);
    (x ^ (x >> 27)) as u32
}

impl Flip {
    #[inline(always)]
    fn fill_batch<const RETRY: bool>(&self, hashes: &[u64], buckets: &mut [u32]) {
        let range = self.range;
        let attempt = |hash| range.attempt::<RETRY>(hash);
        fill_buckets(hashes, buckets, range.count, attempt, |hash| range.resolve(hash));
    }
}

impl Buckets for Flip {
    const CAPABILITIES: Capabilities = Capabilities::new(Movement::MinimalAtEnd, Balance::Even);

    fn new(count: u32, tier: Tier) -> Self {
        Self { range: FlipRange::new(count.max(1)), level: tier.level() }
    }

    #[inline]
    fn bucket(&self, hash: u64) -> u32 {
        // The higher SIMD levels have fast bit counts and shifts, which repay the call.
        dispatch!(self.level, _ => match self.range.is_retry_common() {
            true => self.range.find_bucket::<true>(hash),
            false => self.range.find_bucket::<false>(hash),
        })
    }

    fn bucket_batch(&self, hashes: &[u64], buckets: &mut [u32]) {
        dispatch!(self.level, _ => match self.range.is_retry_common() {
            true => self.fill_batch::<true>(hashes, buckets),
            false => self.fill_batch::<false>(hashes, buckets),
        });
    }
}
