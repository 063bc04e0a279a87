//! Writes sorted points into the slots of a [`Circle`].

use std::hint::select_unpredictable;

use ringlab_core::OwnerTable;

use crate::{
    bit_set::BitSet,
    circle::{Circle, Position, WINDOW, compute_home, count_homes},
};

/// The slots that one wide store writes. Few gaps are longer, so most points need no branch.
pub(crate) const STORE_WIDTH: usize = 8;

/// A node's index, at either width of an [`OwnerTable`].
pub(crate) trait Owner: Copy + Default + Into<u32> {
    fn new(index: u32) -> Self;
    fn into_table(owners: Vec<Self>) -> OwnerTable;
}

impl Owner for u16 {
    #[inline(always)]
    fn new(index: u32) -> Self {
        index as u16
    }

    fn into_table(owners: Vec<Self>) -> OwnerTable {
        owners.into()
    }
}

impl Owner for u32 {
    #[inline(always)]
    fn new(index: u32) -> Self {
        index
    }

    fn into_table(owners: Vec<Self>) -> OwnerTable {
        owners.into()
    }
}

/// A circle under construction. The slots from `end + STORE_WIDTH` on are scratch space.
pub(crate) struct CircleWriter<P, O> {
    pub(crate) positions: Vec<P>,
    pub(crate) owners: Vec<O>,
    /// The slot after the last point so far.
    pub(crate) end: usize,
    len: usize,
}

impl<P: Position, O: Owner> CircleWriter<P, O> {
    /// Allocates slots for `len` points, and `spare` more.
    pub(crate) fn new(len: usize, spare: usize) -> Self {
        let slot_count = count_homes(len) + spare + STORE_WIDTH;
        Self {
            positions: vec![P::from_hash(0); slot_count],
            owners: vec![O::default(); slot_count],
            end: 0,
            len,
        }
    }

    /// Appends points, which must be sorted.
    pub(crate) fn extend(&mut self, mut points: &[(P, O)]) {
        while let Some((&point, rest)) = self.extend_with_wide_stores(points).split_first() {
            self.push(point);
            points = rest;
        }
    }

    /// Appends points while one wide store covers each and its gap, and returns the rest.
    #[inline(never)]
    fn extend_with_wide_stores<'a>(&mut self, points: &'a [(P, O)]) -> &'a [(P, O)] {
        let home_count = count_homes(self.len);
        let positions = &mut self.positions[..];
        let owners = &mut self.owners[..positions.len()];
        let mut rest = points;
        let mut end = self.end;
        while let Some((&(position, owner), later)) = rest.split_first() {
            let home = compute_home(position, home_count);
            // The casts show the compiler that the sum cannot overflow.
            let store = end as u32 as usize..end as u32 as usize + STORE_WIDTH;
            if home >= store.end || store.end > positions.len() {
                break;
            }
            positions[store.clone()].fill(position);
            owners[store].fill(owner);
            end = select_unpredictable(home < end, end, home) + 1;
            rest = later;
        }
        self.end = end;
        rest
    }

    /// Appends a point after a long gap, or past the last slot.
    fn push(&mut self, (position, owner): (P, O)) {
        let slot = self.end.max(compute_home(position, count_homes(self.len)));
        if slot == self.positions.len() {
            self.positions.push(position);
            self.owners.push(owner);
        }
        self.positions[self.end..=slot].fill(position);
        self.owners[self.end..=slot].fill(owner);
        self.end = slot + 1;
    }

    /// Returns the circle. All `len` points must have been appended.
    pub(crate) fn finish(self) -> Circle<P> {
        let Self { mut positions, mut owners, end, len } = self;
        let home_count = count_homes(len);
        let slot_count = if len == 0 { 0 } else { end.max(home_count) + WINDOW };
        let first_owner = owners[0];
        positions.truncate(end);
        positions.resize(slot_count, P::from_hash(u64::MAX));
        owners.truncate(end);
        owners.resize(slot_count, first_owner);
        let mut occupied = BitSet::from_predicate(&positions[..end], |slot, position| {
            compute_home(position, home_count) as u32 <= slot
        });
        occupied.resize(slot_count);
        Circle {
            positions: positions.into(),
            owners: O::into_table(owners),
            occupied,
            home_count,
            end,
            len,
        }
    }
}
