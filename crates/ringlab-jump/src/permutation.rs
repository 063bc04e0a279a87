//! Each key's random permutation of the slots, as `docs/placement/choose-k.md` specifies it.

use std::{hint::select_unpredictable as select, mem};

use ringlab_core::math::draw;

use crate::flip::FlipRange;

/// The preferences that are found incrementally, without allocating. Each costs time proportional
/// to its rank.
const INLINE_LENGTH: usize = 64;

/// Returns `J(sequence, limit)`, the highest slot below `limit` that `sequence` selects. `seed` is
/// `draw(hash, sequence)`.
#[inline(always)]
fn find_candidate<const RETRY: bool>(seed: u64, sequence: u32, limit: u32) -> u32 {
    FlipRange::new(limit - sequence).find_bucket::<RETRY>(seed) + sequence
}

#[inline(always)]
fn draw_candidate(hash: u64, sequence: usize, limit: u32) -> u32 {
    find_candidate::<true>(draw(hash, sequence as u64), sequence as u32, limit)
}

/// Returns the first three preferences, as [`compute_prefix`] does but almost without branches.
/// `slot_count` must be at least 3.
#[inline(always)]
pub(crate) fn find_first_three(hash: u64, slot_count: u32) -> [u32; 3] {
    #[inline(always)]
    fn find_initial<const RETRY: bool>(seeds: [u64; 3], limit: u32) -> [u32; 3] {
        let first = find_candidate::<RETRY>(seeds[0], 0, limit);
        let second = find_candidate::<RETRY>(seeds[1], 1, limit);
        [first, second, find_candidate::<RETRY>(seeds[2], 2, limit)]
    }
    let seeds = [draw(hash, 0), draw(hash, 1), draw(hash, 2)];
    let [mut first, mut second, third] = match FlipRange::new(slot_count).is_retry_common() {
        true => find_initial::<true>(seeds, slot_count),
        false => find_initial::<false>(seeds, slot_count),
    };
    let high = first.max(second).max(third);
    let (is_high_first, is_high_second) = (first == high, second == high);

    // Only a sequence that gave `high` changes below it, and rarely do both.
    let seed = select(is_high_first, seeds[0], seeds[1]);
    let next = find_candidate::<true>(seed, u32::from(!is_high_first), high);
    (first, second) = select(is_high_first, (next, second), (first, next));
    if second == high {
        second = find_candidate::<true>(seeds[1], 1, high);
    }
    let middle = first.max(second);
    let low = find_candidate::<true>(seeds[0], 0, middle);

    let (earlier, later) = select(first == middle, (middle, low), (low, middle));
    [
        select(is_high_first, high, earlier),
        select(is_high_first, earlier, select(is_high_second, high, later)),
        select(is_high_first | is_high_second, later, high),
    ]
}

/// Calls `visit` with the slots in order of preference, until it returns a value.
#[inline(always)]
pub(crate) fn find_map_slots<T>(
    hash: u64,
    slot_count: u32,
    mut visit: impl FnMut(u32) -> Option<T>,
) -> Option<T> {
    let mut length = INLINE_LENGTH.min(slot_count as usize);
    // The preferences so far in ascending order, and each sequence's last candidate.
    let (mut sorted, mut candidates) = ([0; INLINE_LENGTH], [u32::MAX; INLINE_LENGTH]);
    for rank in 0..length {
        let (mut sequence, mut limit) = (rank, slot_count);
        loop {
            // A sequence's limit never rises, so a candidate that is still below it is still valid.
            if candidates[sequence] >= limit {
                candidates[sequence] = draw_candidate(hash, sequence, limit);
            }
            if sequence == 0 || candidates[sequence] > sorted[sequence - 1] {
                break;
            }
            limit = sorted[sequence - 1];
            sorted[sequence] = limit;
            sequence -= 1;
        }
        sorted[sequence] = candidates[sequence];
        if let Some(result) = visit(candidates[sequence]) {
            return Some(result);
        }
    }
    while length < slot_count as usize {
        let visited_count = length;
        length = (16 * length).min(slot_count as usize);
        let prefix = compute_prefix(hash, slot_count, length);
        if let Some(result) = prefix[visited_count..].iter().find_map(|&slot| visit(slot)) {
            return Some(result);
        }
    }
    None
}

/// Returns the first `length` preferences in O(slot_count + length × log length) time.
///
/// The highest of them is the maximum of the first `length` sequences' candidates, and its rank is
/// the first sequence that gives it. The rest are the first `length - 1` preferences below it.
#[cold]
fn compute_prefix(hash: u64, slot_count: u32, length: usize) -> Vec<u32> {
    const END: u32 = u32::MAX;
    // A bucket queue: each slot heads a linked list of the sequences whose candidate it is.
    let (mut heads, mut links) = (vec![END; slot_count as usize], vec![END; length]);
    let mut free_ranks = FreeRanks::new(length);
    let (mut prefix, mut remaining_count) = (vec![0; length], length);
    // The sequences that need a candidate below `slot + 1`.
    let mut pending: Vec<usize> = (0..length).collect();
    for slot in (0..slot_count).rev() {
        for sequence in pending.drain(..).filter(|&sequence| sequence < remaining_count) {
            let candidate = draw_candidate(hash, sequence, slot + 1);
            links[sequence] = mem::replace(&mut heads[candidate as usize], sequence as u32);
        }
        let mut sequence = heads[slot as usize];
        while sequence != END {
            pending.push(sequence as usize);
            sequence = links[sequence as usize];
        }
        if let Some(&first) = pending.iter().min().filter(|&&first| first < remaining_count) {
            prefix[free_ranks.take_nth(first)] = slot;
            remaining_count -= 1;
        }
    }
    prefix
}

/// A Fenwick tree that counts the ranks not yet assigned.
struct FreeRanks(Vec<usize>);

impl FreeRanks {
    fn new(length: usize) -> Self {
        Self((1..length.next_power_of_two()).map(usize::isolate_lowest_one).collect())
    }

    /// Removes and returns the free rank that has `n` free ranks below it.
    fn take_nth(&mut self, mut n: usize) -> usize {
        let (mut rank, mut width) = (0, self.0.len() + 1);
        while width > 1 {
            width /= 2;
            let count = &mut self.0[rank + width - 1];
            match n.checked_sub(*count) {
                Some(rest) => (n, rank) = (rest, rank + width),
                None => *count -= 1,
            }
        }
        rank
    }
}
