use std::collections::HashSet;

use ringlab_core::{Members, Node};

/// The state that a [`HistoryRing`](crate::HistoryRing)'s placement depends on, besides its
/// algorithm, hasher and capacity. The `serde` feature lets you store or send it in any format, and
/// its meaning is the same in every later release.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct History {
    /// The members, in slot order.
    pub nodes: Vec<Node>,
    /// The vacant slots, in the order that their nodes were removed.
    pub vacated: Vec<u32>,
}

impl History {
    /// Continues this history, which must be valid, until its members are `target`.
    pub(crate) fn sync(self, target: &Members) -> Self {
        if target.is_empty() {
            return Self::default();
        }
        let Self { nodes, mut vacated } = self;
        let vacant: HashSet<u32> = vacated.iter().copied().collect();
        let slot_count = nodes.len() + vacated.len();
        let occupied = (0..slot_count).filter(|&slot| !vacant.contains(&(slot as u32)));

        let mut slots: Vec<Option<&Node>> = vec![None; slot_count];
        let mut free_slots = Vec::new();
        let (retained, added) = target.diff(&nodes);
        for (slot, node) in occupied.zip(retained) {
            slots[slot] = node;
            free_slots.extend(node.is_none().then_some(slot));
        }
        for slot in free_slots.drain(added.len().min(free_slots.len())..).rev() {
            match vacated.is_empty() && slot + 1 == slots.len() {
                true => slots.truncate(slot),
                false => vacated.push(slot as u32),
            }
        }
        while free_slots.len() < added.len() {
            let slot = vacated.pop().map_or(slots.len(), |slot| slot as usize);
            slots.resize(slots.len().max(slot + 1), None);
            free_slots.push(slot);
        }
        // Nodes that return together then regain their slots, whatever their order of removal.
        free_slots.sort_unstable();
        for (slot, node) in free_slots.into_iter().zip(added) {
            slots[slot] = Some(node);
        }
        Self { nodes: slots.into_iter().flatten().cloned().collect(), vacated }
    }
}
