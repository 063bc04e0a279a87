//! Inserts and removes points in place, as in a hash table with ordered linear probing, so that a
//! small membership change costs far less than a build.

use ringlab_core::{Members, Node};

use crate::circle::{Circle, Position, WINDOW, compute_home, count_homes};

/// An edit costs about as much as building this many points.
const EDIT_COST: usize = 4;

/// The difference between two node lists. A node whose weight or state changed counts as both
/// removed and added.
pub(crate) struct MembershipDiff {
    /// Indices into the old list.
    pub(crate) removed: Vec<usize>,
    /// Indices into the new list.
    pub(crate) added: Vec<usize>,
    /// The new index of each retained node, by old index; `None` if no index changed.
    pub(crate) new_indices: Option<Vec<u32>>,
    /// Whether the retained nodes are in the same relative order.
    pub(crate) is_order_preserved: bool,
}

impl MembershipDiff {
    pub(crate) fn new(old: &[Node], new: &Members) -> Self {
        let (mut removed, mut new_indices) = (Vec::new(), vec![0; old.len()]);
        let mut is_retained = vec![false; new.len()];
        let (mut next_index, mut is_order_preserved, mut is_renumbered) = (0, true, false);
        for (old_index, node) in old.iter().enumerate() {
            // Trying the next index first avoids hashing most names.
            let is_same = |&index: &usize| new.get(index) == Some(node);
            let found = Some(next_index).filter(is_same);
            let Some(index) = found.or_else(|| new.find(node.name()).filter(is_same)) else {
                removed.push(old_index);
                continue;
            };
            is_order_preserved &= index >= next_index;
            is_renumbered |= index != old_index;
            (new_indices[old_index], is_retained[index]) = (index as u32, true);
            next_index = index + 1;
        }
        let added = (0..new.len()).filter(|&index| !is_retained[index]).collect();
        Self {
            removed,
            added,
            new_indices: is_renumbered.then_some(new_indices),
            is_order_preserved,
        }
    }
}

impl<P: Position> Circle<P> {
    /// Returns whether editing is cheaper than a build, and leaves the load factor close to a
    /// build's: a higher one slows lookups, and a lower one wastes memory.
    pub(crate) fn is_worth_editing(&self, removed_count: usize, added_count: usize) -> bool {
        let new_len = (self.len + added_count).saturating_sub(removed_count);
        let home_range =
            self.home_count - self.home_count / 8..=self.home_count + self.home_count / 16;
        new_len > 0
            && home_range.contains(&count_homes(new_len))
            && removed_count + added_count <= self.len / EDIT_COST
    }

    /// Removes the `removed` points, renumbers the owners, and inserts the `added` points.
    /// `precedes` orders two owners, by new index, at the same position.
    ///
    /// Returns `None` if the circle must be rebuilt, because a point was not found or a poor hash
    /// makes the probe sequences long.
    pub(crate) fn edit(
        &mut self,
        removed: &[(P, u32)],
        new_indices: Option<&[u32]>,
        added: &[(P, u32)],
        precedes: &dyn Fn(usize, usize) -> bool,
    ) -> Option<()> {
        let mut step_budget = EDIT_COST * self.len;
        for &(position, owner) in removed {
            step_budget = step_budget.checked_sub(self.remove_point(position, owner)?)?;
        }
        if let Some(new_indices) = new_indices {
            self.owners.renumber(new_indices);
        }
        for &(position, owner) in added {
            step_budget = step_budget.checked_sub(self.insert_point(position, owner, precedes))?;
        }
        let first_owner = self.get_owner(0);
        (self.end..self.positions.len()).for_each(|slot| self.owners.set(slot, first_owner));
        Some(())
    }

    /// Returns the number of slots visited, or `None` if there is no such point.
    fn remove_point(&mut self, position: P, owner: u32) -> Option<usize> {
        let home = compute_home(position, self.home_count);
        let is_match =
            |&slot: &usize| self.positions[slot] == position && self.get_owner(slot) == owner;
        let slot = (home..self.end).find(is_match)?;
        let mut vacated = slot;
        while vacated + 1 < self.end
            && compute_home(self.positions[vacated + 1], self.home_count) <= vacated
        {
            self.copy_slot(vacated + 1, vacated);
            vacated += 1;
        }
        self.occupied.remove(vacated);
        self.len -= 1;
        let mut gap_start = self.fill_gap_before(vacated + 1);
        if self.end == vacated + 1 {
            self.end = gap_start;
        }
        if slot < vacated {
            gap_start = self.fill_gap_before(slot);
        }
        Some(vacated + 1 - gap_start.min(home))
    }

    /// Returns the number of slots visited.
    fn insert_point(
        &mut self,
        position: P,
        owner: u32,
        precedes: &dyn Fn(usize, usize) -> bool,
    ) -> usize {
        let home = compute_home(position, self.home_count);
        let mut slot = home;
        while slot < self.end
            && (self.positions[slot] < position
                || self.positions[slot] == position
                    && precedes(self.get_owner(slot) as usize, owner as usize))
        {
            slot += 1;
        }
        let mut free = slot;
        while self.occupied.contains(free) {
            free += 1;
        }
        self.occupied.insert(free);
        (slot..free).rev().for_each(|from| self.copy_slot(from, from + 1));
        self.positions[slot] = position;
        self.owners.set(slot, owner);
        self.len += 1;
        self.end = self.end.max(free + 1);
        if self.end + WINDOW > self.positions.len() {
            self.grow();
        }
        free + 1 - self.fill_gap_before(slot).min(home)
    }

    /// Copies `slot` into the gap that precedes it, and returns the gap's first slot.
    #[inline]
    fn fill_gap_before(&mut self, mut slot: usize) -> usize {
        while slot > 0 && !self.occupied.contains(slot - 1) {
            self.copy_slot(slot, slot - 1);
            slot -= 1;
        }
        slot
    }

    #[cold]
    fn grow(&mut self) {
        let slot_count = self.end + 4 * WINDOW;
        let mut positions = std::mem::take(&mut self.positions).into_vec();
        positions.reserve_exact(slot_count - positions.len());
        positions.resize(slot_count, P::from_hash(u64::MAX));
        self.positions = positions.into();
        self.owners.resize(slot_count);
        self.occupied.resize(slot_count);
    }

    #[inline(always)]
    fn copy_slot(&mut self, from: usize, to: usize) {
        self.positions[to] = self.positions[from];
        self.owners.set(to, self.get_owner(from));
    }

    #[inline(always)]
    fn get_owner(&self, slot: usize) -> u32 {
        self.owners.get(slot).unwrap_or_default() as u32
    }
}
