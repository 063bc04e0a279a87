//! The sorted points and their search. As in a hash table with ordered linear probing, each point
//! is in or just after its *home* slot, which is proportional to its position. A gap repeats the
//! point after it. A search therefore needs no index, and has one cache miss.

use std::{
    fmt::Debug,
    hint::{black_box, select_unpredictable},
    mem::{replace, take},
};

use ringlab_core::OwnerTable;

use crate::bit_set::BitSet;

/// A position on the circle: `u32` or `u64`.
pub trait Position: Copy + Ord + Debug + Into<u64> + Send + Sync + 'static {
    /// The width in bits.
    const BITS: u32;

    /// Returns the low bits of `hash`.
    fn from_hash(hash: u64) -> Self;
}

impl Position for u32 {
    const BITS: u32 = 32;

    #[inline(always)]
    fn from_hash(hash: u64) -> Self {
        hash as u32
    }
}

impl Position for u64 {
    const BITS: u32 = 64;

    #[inline(always)]
    fn from_hash(hash: u64) -> Self {
        hash
    }
}

/// The slots that a search compares without a branch. About one search in 100 needs more.
pub(crate) const WINDOW: usize = 6;

/// A handle to one point of the [`Circle`] that returned it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rank(pub(crate) usize);

/// Sorted points, laid out to find the next one in constant expected time.
#[derive(Clone, Debug)]
pub struct Circle<P> {
    /// From `end` on, the largest position, which stops every search.
    pub(crate) positions: Box<[P]>,
    /// From `end` on, the first owner again.
    pub(crate) owners: OwnerTable,
    /// The slots that are not gaps.
    pub(crate) occupied: BitSet,
    /// The number of slots that can be a home.
    pub(crate) home_count: usize,
    /// The slot after the last point.
    pub(crate) end: usize,
    pub(crate) len: usize,
}

impl<P: Position> Circle<P> {
    /// Returns the number of points.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns the first point at or after `position`, wrapping around, or `None` if there is none.
    #[inline(always)]
    pub fn rank(&self, position: P) -> Option<Rank> {
        // The owner is almost always adjacent to this one, so the two cache misses overlap.
        black_box(self.owners.get(compute_home(position, self.home_count)).unwrap_or_default());
        self.search(position)
    }

    /// [`rank`](Self::rank) for one of many searches, whose cache misses overlap anyway.
    #[inline(always)]
    pub fn search(&self, position: P) -> Option<Rank> {
        let home = compute_home(position, self.home_count);
        let window = self.positions.get(home..home + WINDOW)?;
        if window[WINDOW - 1] < position {
            return Some(self.search_long_run(position, home + WINDOW));
        }
        // Counted in halves, since the compiler vectorizes a plain count, which has higher latency.
        let count_before = |i: usize| usize::from(window[i] < position);
        let (near, far) = (
            home + count_before(0) + count_before(1),
            home + 3 + count_before(3) + count_before(4),
        );
        Some(Rank(select_unpredictable(window[2] < position, far, near)))
    }

    /// A poor hash can give every point the same home, so this search is logarithmic.
    #[cold]
    fn search_long_run(&self, position: P, start: usize) -> Rank {
        let rest = &self.positions[start..];
        let mut bound = WINDOW;
        while rest.get(bound).is_some_and(|&point| point < position) {
            bound *= 2;
        }
        Rank(start + rest[..bound.min(rest.len())].partition_point(|&point| point < position))
    }

    /// Returns the index of the node that owns the point `rank`.
    #[inline(always)]
    pub fn owner(&self, rank: Rank) -> Option<usize> {
        self.owners.get(rank.0)
    }

    /// Returns the position of the point `rank`.
    #[inline(always)]
    pub fn position(&self, rank: Rank) -> Option<P> {
        self.positions.get(select_unpredictable(rank.0 < self.end, rank.0, 0)).copied()
    }

    /// Iterates once around the circle from `rank`.
    #[inline]
    pub fn ranks_from(&self, rank: Rank) -> impl Iterator<Item = Rank> {
        self.occupied.cycle_from(rank.0, self.len).map(Rank)
    }

    /// Iterates over the points from the lowest position.
    #[inline]
    pub fn ranks(&self) -> impl Iterator<Item = Rank> {
        self.ranks_from(Rank(0))
    }

    /// Iterates over the points in order, each with the fraction of the circle that maps to it.
    pub fn arcs(&self) -> impl Iterator<Item = (Rank, f64)> {
        let positions = &self.positions[..self.end];
        let mut previous = positions.last().map_or(0, |&last| last.into());
        // If all points have one position, its arc is the whole circle and not 0.
        let mut full_circle = f64::from(positions.first() == positions.last());
        self.ranks().map(move |rank| {
            let position: u64 = positions[rank.0].into();
            let arc = P::from_hash(position.wrapping_sub(replace(&mut previous, position)));
            (rank, arc.into() as f64 / (1u128 << P::BITS) as f64 + take(&mut full_circle))
        })
    }

    /// Returns the heap memory in bytes.
    pub fn memory_bytes(&self) -> usize {
        size_of_val(&*self.positions) + self.owners.heap_bytes() + self.occupied.heap_bytes()
    }
}

/// Returns the number of home slots for a load factor of 2/3. A lower one would shorten searches,
/// but take over 10 bytes per point.
pub(crate) fn count_homes(point_count: usize) -> usize {
    point_count + point_count.div_ceil(2)
}

/// Returns which of `home_count` equal arcs of the circle contains `position`.
#[inline(always)]
pub(crate) fn compute_home<P: Position>(position: P, home_count: usize) -> usize {
    (((position.into() >> (P::BITS - 32)) * u64::from(home_count as u32)) >> 32) as usize
}
