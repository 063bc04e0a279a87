//! Populates a Maglev table. `ringlab-compat` uses it too, with Envoy's schedule of rounds.

use std::{cmp::Reverse, collections::BinaryHeap};

use ringlab_core::OwnerTable;
use twox_hash::XxHash64;

/// The number of entries that are probed at once.
const PROBES: usize = 4;

/// A node's position in its permutation of the table entries.
pub struct NodeCursor {
    index: u32,
    weight: u32,
    cursor: u32,
    /// The stride times 0, 1, 2 and so on, modulo the table's size.
    strides: [u32; PROBES + 1],
}

impl NodeCursor {
    /// Creates the cursor of the node at `index`, whose permutation is hashed from `label`.
    pub fn new(label: &str, weight: u32, index: u32, table_size: u32) -> Self {
        let hash = |seed, range: u32| {
            (XxHash64::oneshot(seed, label.as_bytes()) % u64::from(range)) as u32
        };
        Self::from_permutation(
            index,
            weight,
            (hash(0, table_size), hash(1, table_size - 1) + 1),
            table_size,
        )
    }

    fn from_permutation(
        index: u32,
        weight: u32,
        (cursor, stride): (u32, u32),
        table_size: u32,
    ) -> Self {
        Self {
            index,
            weight,
            cursor,
            strides: std::array::from_fn(|i| i as u32 * stride % table_size),
        }
    }
}

/// Returns each entry's owner, given the cursors in order; empty if there are no cursors.
pub(crate) fn fill_table(
    cursors: Vec<NodeCursor>,
    table_size: u32,
    node_count: usize,
) -> OwnerTable {
    let max_weight = cursors.iter().map(|node| u64::from(node.weight)).max().unwrap_or(0);
    let later_rounds = |weight: u32| {
        (1u64..).scan(1, move |round, entry_count| {
            *round = (entry_count * max_weight).div_ceil(weight.into()).max(*round + 1);
            Some(*round)
        })
    };
    fill_by_rounds(cursors, table_size, node_count, later_rounds)
}

/// Returns each entry's owner, if every node claims an entry in round 1 and then in the rounds that
/// `later_rounds` yields for its weight, which must be increasing and endless.
///
/// Weights are only compared for equality and passed to `later_rounds`.
pub fn fill_by_rounds<R: Iterator<Item = u64>>(
    mut cursors: Vec<NodeCursor>,
    table_size: u32,
    node_count: usize,
    later_rounds: impl Fn(u32) -> R,
) -> OwnerTable {
    if cursors.is_empty() {
        return OwnerTable::default();
    }
    let mut builder = TableBuilder::new(table_size, node_count);
    // Adjacent nodes of equal weight claim in the same rounds. Queueing each such group for its
    // next round avoids visiting the nodes that skip a round.
    let mut groups: Vec<_> = cursors.chunk_by_mut(|a, b| a.weight == b.weight).collect();
    let mut rounds: Vec<R> = groups.iter().map(|group| later_rounds(group[0].weight)).collect();
    let mut queue: BinaryHeap<_> = (0..groups.len()).map(|group| Reverse((1, group))).collect();
    while let Some(mut next) = queue.peek_mut() {
        let Reverse((round, group)) = &mut *next;
        for node in groups[*group].iter_mut() {
            builder.claim_entry(node);
            if builder.free_count == 0 {
                return builder.owners;
            }
        }
        *round = rounds[*group].next().unwrap_or(u64::MAX);
    }
    builder.owners
}

struct TableBuilder {
    table_size: u32,
    owners: OwnerTable,
    /// One bit per entry, so that the probes stay in cache.
    occupied: Vec<u64>,
    free_count: u32,
}

impl TableBuilder {
    fn new(table_size: u32, node_count: usize) -> Self {
        let occupied = vec![0; table_size.div_ceil(64) as usize];
        Self {
            table_size,
            owners: OwnerTable::zeroed(node_count, table_size as usize),
            occupied,
            free_count: table_size,
        }
    }

    #[inline]
    fn claim_entry(&mut self, node: &mut NodeCursor) {
        let table_size = self.table_size;
        let wrap = |entry: u32| entry.min(entry.wrapping_sub(table_size));
        // Probes several entries at once, since branch mispredictions dominate the cost.
        let entry = loop {
            let probes = node.strides.map(|strides| wrap(node.cursor + strides));
            let mut occupied = 0u32;
            for &entry in probes[..PROBES].iter().rev() {
                occupied =
                    occupied << 1 | (self.occupied[entry as usize / 64] >> (entry % 64)) as u32 & 1;
            }
            let first_free = occupied.trailing_ones() as usize;
            if first_free < PROBES {
                node.cursor = probes[first_free + 1];
                break probes[first_free];
            }
            node.cursor = probes[PROBES];
        };
        self.occupied[entry as usize / 64] |= 1 << (entry % 64);
        self.owners.set(entry as usize, node.index);
        self.free_count -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Table 1 of the Maglev paper.
    #[test]
    fn fill_matches_table_in_paper() {
        let cursor = |index: u32| {
            NodeCursor::from_permutation(index, 1, [(3, 4), (0, 2), (3, 1)][index as usize], 7)
        };
        assert!(fill_table([0, 1, 2].map(cursor).into(), 7, 3).iter().eq([1, 0, 1, 0, 2, 2, 0]));
        assert!(fill_table([0, 2].map(cursor).into(), 7, 3).iter().eq([0, 0, 0, 0, 2, 2, 2]));
    }
}
