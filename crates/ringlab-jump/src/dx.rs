use ringlab_core::{
    Error, KeyHasher, Tier, Xxh3,
    math::{draw, scale},
};

use crate::{
    capacity::Capacity,
    history_ring::{HistoryRing, SlotAlgorithm},
    slot_table::SlotTable,
};

/// DxHash (Dong and Wang, arXiv:2107.07930): any node can be removed, up to a capacity that is
/// fixed for the life of the ring. Clients must share each node's slot, though the order of
/// removals affects only which slot is reused next; see [`HistoryRing`].
///
/// A lookup takes `capacity / nodes` probes on average, so spare capacity is slow.
///
/// `docs/placement/dx.md` in the repository specifies its placement.
pub type DxRing<H = Xxh3> = HistoryRing<Dx, H>;

impl DxRing {
    /// Returns an empty ring for at most `capacity` nodes.
    ///
    /// # Errors
    ///
    /// If `capacity` is 0 or exceeds [`MAX_CAPACITY`](crate::MAX_CAPACITY).
    pub fn with_capacity(capacity: u32) -> Result<Self, Error> {
        Self::with_capacity_and_hasher(capacity, Xxh3)
    }
}

impl<H: KeyHasher> DxRing<H> {
    /// Returns an empty ring for at most `capacity` nodes that hashes keys with `hasher`.
    ///
    /// # Errors
    ///
    /// As for [`with_capacity`](DxRing::with_capacity).
    pub fn with_capacity_and_hasher(capacity: u32, hasher: H) -> Result<Self, Error> {
        Ok(Self::with_algorithm(Dx(Capacity::new(capacity)?), hasher))
    }
}

/// The algorithm of a [`DxRing`].
#[derive(Clone, Debug, Default)]
pub struct Dx(Capacity);

impl SlotAlgorithm for Dx {
    fn check_slot_count(&self, slot_count: usize) -> Result<(), Error> {
        self.0.check(slot_count)
    }

    fn resize(&mut self, _: u32, _: Tier) {}

    #[inline]
    fn locate(&self, table: &SlotTable, hash: u64) -> u32 {
        let mut slots = (0..).map(|i| scale(draw(hash, i), self.0.get().into()) as u32);
        slots.find_map(|slot| table.get_node_index(slot)).expect("SplitMix64 reaches every slot")
    }
}
