use ringlab_core::{Buckets, Tier, Xxh3};

use crate::{
    history_ring::{HistoryRing, SlotAlgorithm},
    jumpback::JumpBack,
    slot_table::SlotTable,
};

/// MementoHash (Coluzzi et al., arXiv:2306.09783) over [`JumpBack`]: any node can be removed, and
/// there is no capacity. **Placement depends on the order of removals**; see [`HistoryRing`].
///
/// `docs/placement/memento.md` in the repository specifies its placement.
pub type MementoRing<H = Xxh3> = HistoryRing<Memento, H>;

/// The algorithm of a [`MementoRing`].
#[derive(Clone, Debug)]
pub struct Memento(JumpBack);

impl Default for Memento {
    fn default() -> Self {
        Self(JumpBack::with_count(0))
    }
}

impl SlotAlgorithm for Memento {
    fn resize(&mut self, slot_count: u32, tier: Tier) {
        self.0 = JumpBack::new(slot_count, tier);
    }

    #[inline]
    fn locate(&self, table: &SlotTable, hash: u64) -> u32 {
        table.resolve_node_index(hash, self.0.bucket(hash))
    }

    fn locate_batch(&self, table: &SlotTable, hashes: &[u64], indices: &mut [u32]) {
        self.0.bucket_batch(hashes, indices);
        table.resolve_node_indices(hashes, indices);
    }
}
