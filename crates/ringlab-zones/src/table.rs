//! Precomputes the first replicas for every slot of a ring of points.

use ringlab_core::{NO_OWNER, OwnerTable};

/// The number of replicas stored per slot, which is the most common replication factor.
pub(crate) const REPLICA_COUNT: usize = 3;

/// Returns each slot's first [`REPLICA_COUNT`], contiguously. `circle_owners` must contain that
/// many nodes and at least two zones.
pub(crate) fn build_table(circle_owners: &OwnerTable, zone_ids: &[u32]) -> OwnerTable {
    let owners: Vec<u32> = circle_owners.iter().collect();
    let mut table = OwnerTable::zeroed(zone_ids.len(), owners.len() * REPLICA_COUNT);
    let (mut by_zone, mut by_node) = (NearestNodes::NONE, NearestNodes::NONE);
    // In reverse order, each point precedes all those seen. The first pass only handles wraparound.
    for is_recorded in [false, true] {
        for (slot, &owner) in owners.iter().enumerate().rev() {
            by_zone.push_front(owner, zone_ids[owner as usize]);
            by_node.push_front(owner, owner);
            if is_recorded {
                let [first, second, mut third] = by_zone.nodes;
                // With two zones, the second round starts with the nearest unselected node.
                if third == NO_OWNER {
                    third = by_node.nodes[if by_node.nodes[1] == second { 2 } else { 1 }];
                }
                for (entry, replica) in (slot * REPLICA_COUNT..).zip([first, second, third]) {
                    table.set(entry, replica);
                }
            }
        }
    }
    table
}

/// The nearest nodes clockwise, from distinct groups.
struct NearestNodes {
    nodes: [u32; REPLICA_COUNT],
    groups: [u32; REPLICA_COUNT],
}

impl NearestNodes {
    const NONE: Self = Self { nodes: [NO_OWNER; REPLICA_COUNT], groups: [NO_OWNER; REPLICA_COUNT] };

    /// Inserts `node` at the front, evicting its group's previous node or else the last.
    #[inline]
    fn push_front(&mut self, node: u32, group: u32) {
        let second = usize::from(self.groups[0] == group);
        let third = 1 + usize::from(self.groups[0] == group || self.groups[1] == group);
        self.nodes = [node, self.nodes[second], self.nodes[third]];
        self.groups = [group, self.groups[second], self.groups[third]];
    }
}
