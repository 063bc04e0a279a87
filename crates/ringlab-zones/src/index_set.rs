//! Sets of node indices or zone IDs that live on the stack, since lookups must not allocate.

use ringlab_core::MAX_NODES;

/// The capacity of a [`SmallSet`].
pub(crate) const SMALL_SET_CAPACITY: usize = 16;

pub(crate) trait IndexSet {
    const EMPTY: Self;

    fn contains(&self, index: usize) -> bool;

    fn insert(&mut self, index: usize);

    /// Removes every member. All of them must be below `bound`.
    fn clear(&mut self, bound: usize);
}

/// A short list behind a 64-bit filter, which is exact while every index is below 64.
pub(crate) struct SmallSet {
    filter: u64,
    /// The bitwise or of the members.
    union: usize,
    len: usize,
    members: [u32; SMALL_SET_CAPACITY],
}

impl IndexSet for SmallSet {
    const EMPTY: Self = Self { filter: 0, union: 0, len: 0, members: [0; _] };

    #[inline]
    fn contains(&self, index: usize) -> bool {
        self.filter >> (index % 64) & 1 == 1
            && (self.union | index < 64 || self.members[..self.len].contains(&(index as u32)))
    }

    #[inline]
    fn insert(&mut self, index: usize) {
        self.filter |= 1 << (index % 64);
        self.union |= index;
        self.members[self.len] = index as u32;
        self.len += 1;
    }

    #[inline]
    fn clear(&mut self, _bound: usize) {
        (self.filter, self.union, self.len) = (0, 0, 0);
    }
}

/// One bit for each possible index.
pub(crate) struct BitSet([u64; MAX_NODES.div_ceil(64)]);

impl IndexSet for BitSet {
    const EMPTY: Self = Self([0; _]);

    fn contains(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    fn insert(&mut self, index: usize) {
        self.0[index / 64] |= 1 << (index % 64);
    }

    fn clear(&mut self, bound: usize) {
        self.0[..bound.div_ceil(64)].fill(0);
    }
}
