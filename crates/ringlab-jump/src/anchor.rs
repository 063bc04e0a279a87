use std::hint::select_unpredictable as select;

use ringlab_core::{Error, KeyHasher, Tier, Xxh3};

use crate::{
    capacity::Capacity,
    history_ring::{HistoryRing, SlotAlgorithm},
    slot_table::SlotTable,
    words::draw_words,
};

/// AnchorHash (Mendelson et al., arXiv:1812.09674): any node can be removed, up to a capacity that
/// is fixed for the life of the ring. **Placement depends on the order of removals**; see
/// [`HistoryRing`].
///
/// A lookup takes about `1 + ln(capacity / nodes)` steps. Slots that were never used need no
/// memory. The paper leaves the hash functions open, so other implementations give other owners.
///
/// ```
/// use ringlab_jump::{AnchorRing, Node, Ring};
///
/// let mut ring = AnchorRing::with_capacity(3)?.with_nodes(["a", "b", "c"])?;
/// assert!(ring.add(Node::new("d")).is_err());
/// # Ok::<(), ringlab_jump::Error>(())
/// ```
///
/// `docs/placement/anchor.md` in the repository specifies its placement.
pub type AnchorRing<H = Xxh3> = HistoryRing<Anchor, H>;

impl AnchorRing {
    /// Returns an empty ring for at most `capacity` nodes.
    ///
    /// # Errors
    ///
    /// If `capacity` is 0 or exceeds [`MAX_CAPACITY`](crate::MAX_CAPACITY).
    pub fn with_capacity(capacity: u32) -> Result<Self, Error> {
        Self::with_capacity_and_hasher(capacity, Xxh3)
    }
}

impl<H: KeyHasher> AnchorRing<H> {
    /// Returns an empty ring for at most `capacity` nodes that hashes keys with `hasher`.
    ///
    /// # Errors
    ///
    /// As for [`with_capacity`](AnchorRing::with_capacity).
    pub fn with_capacity_and_hasher(capacity: u32, hasher: H) -> Result<Self, Error> {
        let anchor = Anchor { capacity: Capacity::new(capacity)?, ..Anchor::default() };
        Ok(Self::with_algorithm(anchor, hasher))
    }
}

/// The algorithm of an [`AnchorRing`].
#[derive(Clone, Debug, Default)]
pub struct Anchor {
    capacity: Capacity,
    slot_count: u32,
    /// The draws that suffice for most keys. Always making these keeps the loop's exit predictable.
    min_draws: u64,
}

impl Anchor {
    #[inline(always)]
    fn find_first_slot(&self, hash: u64) -> u32 {
        let step = |slot: u32, word: u32| {
            select(slot < self.slot_count, slot, ((u64::from(word) * u64::from(slot)) >> 32) as u32)
        };
        let draw_steps = |slot, i| {
            let (low, high) = draw_words(hash, i);
            step(step(slot, low), high)
        };
        let (mut slot, mut draw_count) = (draw_steps(self.capacity.get(), 0), 1);
        // One comparison, so that there is one branch and it rarely depends on the key.
        while slot >= select(draw_count < self.min_draws, 0, self.slot_count) {
            slot = draw_steps(slot, draw_count);
            draw_count += 1;
        }
        slot
    }
}

impl SlotAlgorithm for Anchor {
    fn check_slot_count(&self, slot_count: usize) -> Result<(), Error> {
        self.capacity.check(slot_count)
    }

    fn resize(&mut self, slot_count: u32, _: Tier) {
        // The steps after the first are nearly Poisson with this mean, and a draw makes two.
        let mean = (f64::from(self.capacity.get()) / f64::from(slot_count.max(1))).ln();
        self.min_draws = ((1.0 + mean + 1.5 * mean.sqrt()) / 2.0).round() as u64;
        self.slot_count = slot_count;
    }

    #[inline]
    fn locate(&self, table: &SlotTable, hash: u64) -> u32 {
        table.resolve_node_index(hash, self.find_first_slot(hash))
    }
}
