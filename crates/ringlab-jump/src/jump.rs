use std::{array, hint::select_unpredictable as select};

use fearless_simd::{Level, dispatch, prelude::*};
use ringlab_core::{Balance, BucketRing, Buckets, Capabilities, Movement, Tier, Xxh3};

/// Jump consistent hash over named nodes. The node at index `i` owns bucket `i` of [`Jump`]; the
/// last node takes the index of a removed one.
pub type JumpRing<H = Xxh3> = BucketRing<Jump, H>;

/// Jump consistent hash (Lamping and Veach, arXiv:1406.2294), with the paper's exact results.
///
/// ```
/// use ringlab_jump::{Buckets, Jump};
///
/// assert_eq!(Jump::with_count(1024).bucket(256), 520);
/// ```
///
/// `docs/placement/jump.md` in the repository specifies its placement.
#[derive(Clone, Copy, Debug)]
pub struct Jump {
    count: u32,
    /// A growth factor below this fits in fixed point, and so does its product with any bucket.
    max_growth: f64,
    /// The steps that suffice for most keys. Always taking these keeps the loop's exit predictable.
    min_steps: u32,
    level: Level,
}

const MULTIPLIER: u64 = 2_862_933_555_777_941_757;
const MAX_STEPS: usize = 24;

/// After `i + 1` steps, the generator's state `s` has become `s × SKIP_AHEAD.0[i] + SKIP_AHEAD.1[i]`.
const SKIP_AHEAD: ([u64; MAX_STEPS], [u64; MAX_STEPS]) = {
    let (mut factors, mut terms) = ([MULTIPLIER; MAX_STEPS], [1u64; MAX_STEPS]);
    let mut i = 1;
    while i < MAX_STEPS {
        factors[i] = factors[i - 1].wrapping_mul(MULTIPLIER);
        terms[i] = terms[i - 1].wrapping_mul(MULTIPLIER).wrapping_add(1);
        i += 1;
    }
    (factors, terms)
};

/// Adding this to a smaller non-negative `f64` leaves that number, rounded, in the low bits.
const TWO_TO_52: f64 = (1u64 << 52) as f64;

/// Adding this to a smaller `f64` leaves that number in the low bits, with 32 fraction bits.
const FIXED_POINT: f64 = (1u64 << 20) as f64;

/// Returns `2³¹ / ((state >> 33) + 1)`, the factor by which a step multiplies the bucket.
#[inline(always)]
fn compute_growth<S: Simd>(simd: S, states: S::u64s) -> S::f64s {
    let divisors = ((states >> 33) | TWO_TO_52.to_bits()).bitcast::<S::f64s>() - (TWO_TO_52 - 1.0);
    S::f64s::splat(simd, f64::from(1u32 << 31)) / divisors
}

/// The state of one key per lane. Buckets count from 1 here, which saves an addition.
#[derive(Clone, Copy)]
struct LaneState<V> {
    candidate: V,
    bucket: V,
}

impl<V> LaneState<V> {
    #[inline(always)]
    fn new<S: Simd>(simd: S) -> Self
    where
        V: SimdFloat<S, Element = f64>,
    {
        Self { candidate: V::splat(simd, 1.0), bucket: V::splat(simd, 1.0) }
    }

    /// Candidates never decrease, so steps after the last one in range have no effect.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, growth: V, count: f64)
    where
        V: SimdFloat<S, Element = f64>,
    {
        self.candidate = floor_plus_one(self.candidate * growth);
        self.bucket = self.candidate.simd_le(count).select(self.candidate, self.bucket);
    }
}

/// Returns `⌊x⌋ + 1`, exactly for any `x` that could be a bucket.
#[inline(always)]
fn floor_plus_one<S: Simd, V: SimdFloat<S, Element = f64>>(x: V) -> V {
    // SSE2 has no floor instruction, and calling the C library is slower than the scalar loop.
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if x.token().level().as_sse4_2().is_none() {
        let nearest = x + TWO_TO_52 - TWO_TO_52;
        return nearest.simd_le(x).select(nearest + 1.0, nearest);
    }
    x.floor() + 1.0
}

#[inline(always)]
fn to_zero_based(bucket: f64) -> u32 {
    (bucket + (TWO_TO_52 - 1.0)).to_bits() as u32
}

impl Jump {
    /// Returns the bucket of one key, or `None` in the rare case that the paper's floating-point
    /// arithmetic might round differently.
    ///
    /// The lanes hold successive steps, whose divisions are independent. The multiplications are
    /// sequential, so they use fixed point, which has half the latency.
    #[inline(always)]
    fn try_fixed_point<S: Simd>(&self, simd: S, hash: u64) -> Option<u32> {
        let (mut bucket, mut candidate, mut limit) = (0, 0u64, u64::from(self.count));
        let mut steps_left = self.min_steps;
        let lanes = S::u64s::LEN;
        for first in (0..MAX_STEPS).step_by(lanes) {
            let factors = S::u64s::from_slice(simd, &SKIP_AHEAD.0[first..first + lanes]);
            let terms = S::u64s::from_slice(simd, &SKIP_AHEAD.1[first..first + lanes]);
            let growths = compute_growth(simd, factors * hash + terms);
            if growths.simd_ge(self.max_growth).any_true() {
                return None;
            }
            let rounded_up =
                (growths + FIXED_POINT.next_up()).bitcast::<S::u64s>() ^ FIXED_POINT.to_bits();
            for &growth in rounded_up.as_slice() {
                let product = (candidate + 1).wrapping_mul(growth);
                // The product is too high by less than twice the count, which may cross an integer.
                if (product as u32) <= self.count.saturating_mul(2) {
                    return None;
                }
                candidate = product >> 32;
                let is_in_range = candidate < limit;
                if steps_left > 1 {
                    steps_left -= 1;
                } else if !is_in_range {
                    return Some(bucket as u32);
                }
                bucket = select(is_in_range, candidate, bucket);
                // Candidates after one that is out of range may overflow, so exclude them all.
                limit = select(is_in_range, limit, 0);
            }
        }
        None
    }

    /// Returns the bucket of one key by the paper's loop.
    #[cold]
    fn find_in_floating_point(&self, mut state: u64) -> u32 {
        let mut bucket = 0;
        loop {
            state = state.wrapping_mul(MULTIPLIER).wrapping_add(1);
            let growth = f64::from(1u32 << 31) / ((state >> 33) + 1) as f64;
            let candidate = (f64::from(bucket) + 1.0) * growth;
            if candidate >= f64::from(self.count) {
                return bucket;
            }
            bucket = candidate as u32;
        }
    }

    #[inline(always)]
    fn find_bucket<S: Simd>(&self, simd: S, hash: u64) -> u32 {
        self.try_fixed_point(simd, hash).unwrap_or_else(|| self.find_in_floating_point(hash))
    }

    /// Processes one key per lane, in enough vectors to hide each step's latency.
    #[inline(always)]
    fn fill_batch<S: Simd>(&self, simd: S, hashes: &[u64], buckets: &mut [u32]) {
        const VECTORS: usize = 4;
        let count = f64::from(self.count);
        let (lanes, group_length) = (S::u64s::LEN, VECTORS * S::u64s::LEN);
        let tail_start = hashes.len().min(buckets.len()) / group_length * group_length;
        let groups = hashes[..tail_start].chunks_exact(group_length);
        for (hashes, buckets) in groups.zip(buckets.chunks_exact_mut(group_length)) {
            let mut generators: [S::u64s; VECTORS] =
                array::from_fn(|v| S::u64s::from_slice(simd, &hashes[v * lanes..][..lanes]));
            let mut states = [LaneState::<S::f64s>::new(simd); VECTORS];
            for step in 1.. {
                let mut lowest = S::f64s::splat(simd, f64::INFINITY);
                for (generator, state) in generators.iter_mut().zip(&mut states) {
                    *generator = *generator * MULTIPLIER + 1;
                    state.advance(compute_growth(simd, *generator), count);
                    lowest = lowest.min(state.candidate);
                }
                if step > self.min_steps && lowest.simd_gt(count).all_true() {
                    break;
                }
            }
            for (buckets, state) in buckets.chunks_exact_mut(lanes).zip(&states) {
                for (bucket, &found) in buckets.iter_mut().zip(state.bucket.as_slice()) {
                    *bucket = to_zero_based(found);
                }
            }
        }
        for (bucket, &hash) in buckets[tail_start..].iter_mut().zip(&hashes[tail_start..]) {
            *bucket = self.find_bucket(simd, hash);
        }
    }
}

impl Buckets for Jump {
    const CAPABILITIES: Capabilities = Capabilities::new(Movement::MinimalAtEnd, Balance::Even);

    fn new(count: u32, tier: Tier) -> Self {
        let count = count.max(1);
        let max_growth = (f64::from(1u32 << 31) / f64::from(count)).min(FIXED_POINT / 2.0);
        // A key's step count has a mean near ln n + 0.6 and a variance near ln n - 1.
        let log = f64::from(count).ln();
        let min_steps = log + 0.6 + 1.5 * (log - 1.0).max(0.0).sqrt();
        Self { count, max_growth, min_steps: min_steps.ceil() as u32, level: tier.level() }
    }

    #[inline]
    fn bucket(&self, hash: u64) -> u32 {
        dispatch!(self.level, simd => self.find_bucket(simd, hash))
    }

    fn bucket_batch(&self, hashes: &[u64], buckets: &mut [u32]) {
        dispatch!(self.level, simd => self.fill_batch(simd, hashes, buckets));
    }
}
