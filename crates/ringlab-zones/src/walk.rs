//! On a ring of points, one clockwise walk finds all rounds at once: a node's round is the number
//! of nodes already found in its zone.

use ringlab_core::{NO_OWNER, OwnerTable};

use crate::zone_index::ZoneIndex;

/// The most replicas that a walk finds.
pub(crate) const MAX_REPLICAS: usize = 16;

/// The most zones that a walk handles.
pub(crate) const MAX_ZONES: usize = 256;

struct Walk<'a> {
    zones: &'a ZoneIndex,
    replicas: [u32; MAX_REPLICAS],
    replica_count: u8,
    remaining_count: u8,
    /// The number of nodes found in each zone.
    zone_counts: [u8; MAX_ZONES],
    /// The next free index in `replicas` for each round.
    next_ranks: [u8; MAX_REPLICAS + 1],
    /// The heaviest zone that can still supply a replica.
    first_open_zone: usize,
    /// The walk moves to a smaller subset when `first_open_zone` reaches this.
    next_subset_zone: usize,
}

/// Fills `indices` with the replicas of `hash`, whose slot in `owners` is `slot`. The ring must
/// have at least `indices.len()` live nodes, and its subset searches must visit nodes in replica
/// order.
pub(crate) fn fill_replicas(
    zones: &ZoneIndex,
    owners: &OwnerTable,
    slot: usize,
    hash: u64,
    indices: &mut [u32],
) {
    let replica_count = indices.len() as u8;
    let mut next_ranks = [replica_count; _];
    next_ranks[0] = 0;
    for (rank, &end) in next_ranks[1..].iter_mut().zip(&zones.round_ends) {
        *rank = end.min(replica_count.into()) as u8;
    }
    let mut walk = Walk {
        zones,
        replicas: [NO_OWNER; _],
        replica_count,
        remaining_count: replica_count,
        zone_counts: [0; _],
        next_ranks,
        first_open_zone: 0,
        next_subset_zone: zones.find_next_subset_zone(0),
    };
    let slots = (slot..).map_while(|slot| owners.get(slot));
    slots.chain((0..slot).map_while(|slot| owners.get(slot))).any(|owner| walk.visit(owner));
    while walk.remaining_count > 0
        && let Some(subset) = zones.find_subset(walk.first_open_zone)
    {
        walk.next_subset_zone = zones.find_next_subset_zone(walk.first_open_zone);
        if subset.find_accepted(hash, &mut |owner| walk.visit(owner)).is_none() {
            break;
        }
    }
    indices.copy_from_slice(&walk.replicas[..indices.len()]);
}

impl Walk<'_> {
    /// Records `owner` if it is a replica. Returns whether to stop walking the current points.
    #[inline(always)]
    fn visit(&mut self, owner: usize) -> bool {
        let zone = self.zones.zone_ids[owner] as usize % MAX_ZONES;
        let round = usize::from(self.zone_counts[zone]);
        let rank = self.next_ranks[round];
        if rank >= self.replica_count || round > 0 && self.replicas.contains(&(owner as u32)) {
            return false;
        }
        self.replicas[usize::from(rank)] = owner as u32;
        self.next_ranks[round] += 1;
        self.zone_counts[zone] += 1;
        self.remaining_count -= 1;
        if self.remaining_count == 0 {
            return true;
        }
        while !self.is_zone_open(self.first_open_zone) {
            self.first_open_zone += 1;
        }
        self.first_open_zone >= self.next_subset_zone
    }

    #[inline(always)]
    fn is_zone_open(&self, zone: usize) -> bool {
        let count = self.zone_counts[zone];
        u32::from(count) < self.zones.zone_sizes[zone]
            && self.next_ranks[usize::from(count)] < self.replica_count
    }
}
