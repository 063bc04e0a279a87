//! The assignment of nodes to numbered slots, and the record of removals.

use ringlab_core::{
    Error,
    math::{draw, mix, scale},
};

/// Marks a vacant slot's entry. The other bits count the slots that stayed occupied when it was
/// vacated, so an earlier removal has a larger entry.
const VACANT: u32 = 1 << 31;

/// Maps slots to indices in a ring's node list, and back.
#[derive(Clone, Debug, Default)]
pub struct SlotTable {
    /// For each slot, its node's index, or `VACANT + remaining_count`.
    entries: Vec<u32>,
    /// For each node, its slot.
    slots: Vec<u32>,
    /// The vacant slots, oldest first.
    vacated: Vec<u32>,
    /// For each of `vacated`, the slot that replaced it in the list of occupied slots.
    successors: Vec<u32>,
}

impl SlotTable {
    /// Builds the table that results from removing `vacated` in order, leaving `node_count` nodes
    /// that are indexed in slot order.
    pub(crate) fn new(node_count: usize, vacated: &[u32]) -> Result<Self, Error> {
        let slot_count = node_count + vacated.len();
        let mut table = Self {
            entries: vec![0; slot_count],
            slots: Vec::with_capacity(node_count),
            vacated: Vec::with_capacity(vacated.len()),
            successors: Vec::with_capacity(vacated.len()),
        };
        for &slot in vacated {
            if node_count == 0 || table.get_node_index(slot).is_none() || table.can_truncate(slot) {
                return Err(Error::InvalidHistory { bucket: slot });
            }
            table.vacate(slot);
        }
        for (slot, entry) in (0..).zip(&mut table.entries).filter(|(_, entry)| **entry < VACANT) {
            *entry = table.slots.len() as u32;
            table.slots.push(slot);
        }
        Ok(table)
    }

    /// Returns the number of slots, vacant ones included.
    #[inline]
    pub(crate) fn slot_count(&self) -> u32 {
        self.entries.len() as u32
    }

    pub(crate) fn vacated(&self) -> &[u32] {
        &self.vacated
    }

    /// Returns whether no slot is vacant and every node's index equals its slot.
    pub(crate) fn is_identity(&self) -> bool {
        self.entries.iter().copied().eq(0..self.slot_count())
    }

    /// Returns the index of the node in `slot`; `None` if `slot` is vacant or out of range.
    #[inline(always)]
    pub(crate) fn get_node_index(&self, slot: u32) -> Option<u32> {
        self.entries.get(slot as usize).copied().filter(|&entry| entry < VACANT)
    }

    /// Returns the index of the node in `slot`, rehashing `hash` for as long as its slot is vacant.
    #[inline(always)]
    pub(crate) fn resolve_node_index(&self, hash: u64, mut slot: u32) -> u32 {
        loop {
            let entry = self.entries[slot as usize];
            let Some(remaining_count) = entry.checked_sub(VACANT) else { return entry };
            let position = scale(mix(hash ^ draw(0, slot.into())), remaining_count.into());
            slot = self.find_occupant(position as u32, remaining_count);
        }
    }

    /// Replaces each of `slots` with [`resolve_node_index`](Self::resolve_node_index) of it.
    pub(crate) fn resolve_node_indices(&self, hashes: &[u64], slots: &mut [u32]) {
        for (slot, &hash) in slots.iter_mut().zip(hashes) {
            *slot = self.resolve_node_index(hash, *slot);
        }
    }

    /// Assigns the slot vacated last, or else a new one, to a node appended to the list.
    pub(crate) fn push(&mut self) {
        let index = self.slots.len() as u32;
        let slot = self.vacated.pop().unwrap_or(self.slot_count());
        match self.successors.pop() {
            Some(_) => self.entries[slot as usize] = index,
            None => self.entries.push(index),
        }
        self.slots.push(slot);
    }

    /// Frees the slot of the node at `index`, and moves the last node to `index`.
    pub(crate) fn swap_remove(&mut self, index: usize) {
        let slot = self.slots.swap_remove(index);
        if let Some(&moved_slot) = self.slots.get(index) {
            self.entries[moved_slot as usize] = index as u32;
        }
        if self.slots.is_empty() {
            *self = Self::default();
        } else if self.can_truncate(slot) {
            self.entries.pop();
        } else {
            self.vacate(slot);
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let vectors = [&self.entries, &self.slots, &self.vacated, &self.successors];
        vectors.iter().map(|vector| vector.capacity() * size_of::<u32>()).sum()
    }

    /// Returns whether removing `slot` shrinks the table, instead of leaving a vacancy.
    fn can_truncate(&self, slot: u32) -> bool {
        self.vacated.is_empty() && slot + 1 == self.slot_count()
    }

    fn vacate(&mut self, slot: u32) {
        let remaining_count = self.slot_count() - self.vacated.len() as u32 - 1;
        self.successors.push(self.find_occupant(remaining_count, remaining_count + 1));
        self.vacated.push(slot);
        self.entries[slot as usize] = VACANT + remaining_count;
    }

    /// Returns the slot that was at `position` in the list of occupied slots, when that list had
    /// `occupied_count` entries.
    #[inline(always)]
    fn find_occupant(&self, position: u32, occupied_count: u32) -> u32 {
        let mut slot = position;
        while let Some(remaining_count) = self.entries[slot as usize].checked_sub(VACANT)
            && remaining_count >= occupied_count
        {
            slot = self.successors[(self.slot_count() - remaining_count - 1) as usize];
        }
        slot
    }
}
