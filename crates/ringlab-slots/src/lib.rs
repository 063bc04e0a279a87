//! A slot table: rendezvous hashing precomputed for each slot, so that a lookup is one read. This
//! is ringlab's own construction, with no paper or outside implementation behind it.
//!
//! **Choose it** when lookups must cost little more than the hash, and you also need minimal
//! remapping, weights, replicas or order independence. With `n` equal nodes and `M` slots, a share
//! has a standard deviation of about `sqrt(n / 2M)`: 2.8% at 100 nodes in the default 128 KiB
//! table.
//!
//! **It is weak** where the cluster may outgrow the table, since resizing it remaps most keys.
//! Maglev is better balanced at the same size, a membership change rebuilds the table, and replicas
//! take time proportional to the node count.
//!
//! **Its tails are heavier** than that formula says, since two nodes' orders of visiting the slots
//! are not quite independent. For two nodes it gives 0.4%, yet about three pairs of names in 10,000
//! are off by five times that, and this pair by twelve times. Check your own cluster's
//! [`shares`](Ring::shares) in the same way:
//!
//! ```
//! # use ringlab_slots::{Ring, SlotRing};
//! let shares = SlotRing::from_nodes(["cache-274", "cache-364"])?.shares().unwrap();
//! assert_eq!(format!("{:.3}", 2.0 * shares[0].max(shares[1])), "1.047");
//! # Ok::<(), ringlab_slots::Error>(())
//! ```
//!
//! # Example
//!
//! ```
//! use ringlab_slots::{Ring, SlotRing};
//!
//! let ring = SlotRing::from_nodes([("cache-a", 1), ("cache-b", 2), ("cache-c", 1)])?;
//! assert!(ring.get("user:42").is_some());
//!
//! // The default table accepts 655 nodes. Choose the size for the largest expected cluster.
//! let names = || (0..1000).map(|i| format!("cache-{i}"));
//! assert!(SlotRing::from_nodes(names()).is_err());
//! assert!(SlotRing::with_table_size(1 << 17)?.with_nodes(names()).is_ok());
//! # Ok::<(), ringlab_slots::Error>(())
//! ```
//!
//! # Placement
//!
//! `docs/placement/slots.md` in the repository specifies its placement.

mod fill;
mod permutation;

use std::sync::Arc;

use permutation::{Permutation, SlotSpace};
use ringlab_core::{
    Balance, Capabilities, Members, Movement, OwnerTable, SubsetSearch, TableSize, Tier, ZoneSearch,
};
pub use ringlab_core::{Error, IntKey, KeyHasher, NO_OWNER, Node, Ring, RingMap, Synced, Xxh3};
use ringlab_rendezvous::ranker::Ranker;

/// The default number of slots.
pub const DEFAULT_TABLE_SIZE: u32 = 1 << 16;

/// The maximum number of slots.
pub const MAX_TABLE_SIZE: u32 = 1 << 25;

/// Returns the smallest valid table size that is at least `table_size`, or else [`MAX_TABLE_SIZE`].
pub fn round_up_table_size(table_size: u32) -> u32 {
    table_size.clamp(2, MAX_TABLE_SIZE).next_power_of_two()
}

/// The slot table. The [crate docs](crate) say when to choose it.
#[derive(Clone, Debug)]
pub struct SlotRing<H = Xxh3> {
    members: Members,
    table: OwnerTable,
    size: TableSize,
    ranker: Ranker<SlotSpace, { Permutation::WORDS }>,
    hasher: H,
}

impl SlotRing {
    /// Creates an empty ring with `table_size` slots. It accepts at most that many live nodes.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSetting`] unless `table_size` is a power of two from 2 to
    /// [`MAX_TABLE_SIZE`].
    pub fn with_table_size(table_size: u32) -> Result<Self, Error> {
        Self::with_table_size_and_hasher(table_size, Xxh3)
    }
}

impl<H: KeyHasher> SlotRing<H> {
    /// Creates an empty ring that hashes names and keys with `hasher`.
    pub fn with_hasher(hasher: H) -> Self {
        Self::new(TableSize::Default(DEFAULT_TABLE_SIZE), hasher)
    }

    /// Creates an empty ring with both settings.
    ///
    /// # Errors
    ///
    /// As for [`with_table_size`](SlotRing::with_table_size).
    pub fn with_table_size_and_hasher(table_size: u32, hasher: H) -> Result<Self, Error> {
        match round_up_table_size(table_size) {
            valid if valid == table_size => Ok(Self::new(TableSize::Chosen(table_size), hasher)),
            valid => {
                let expected = format!("a power of two from 2 to {MAX_TABLE_SIZE}; try {valid}");
                Err(Error::invalid_setting("table-size", table_size, expected))
            }
        }
    }

    ringlab_core::impl_key_lookups!();

    fn new(size: TableSize, hasher: H) -> Self {
        let ranker = Ranker::new(SlotSpace::new(size.entry_count()));
        Self { members: Members::default(), table: OwnerTable::default(), size, ranker, hasher }
    }
}

impl Default for SlotRing {
    fn default() -> Self {
        Self::with_hasher(Xxh3)
    }
}

impl<H: KeyHasher> Ring for SlotRing<H> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            weights: true,
            copies: true,
            any_order: true,
            ..Capabilities::new(Movement::Minimal, Balance::Close)
        }
    }

    #[inline]
    fn nodes(&self) -> &[Node] {
        &self.members
    }

    fn find_node(&self, name: &str) -> Option<usize> {
        self.members.find(name)
    }

    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        let members = Members::new(nodes)?;
        self.size.check(members.live_count(), round_up_table_size)?;
        let permutation = |node: &Node| Permutation::new(self.hasher.hash(node.name().as_bytes()));
        self.ranker.rebuild(&members, &|node| permutation(node).words());
        self.table = fill::fill_table(
            SlotSpace::new(self.size.entry_count()),
            &members,
            permutation,
            &self.ranker,
        );
        self.members = members;
        Ok(())
    }

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.hasher.hash_key(key)
    }

    #[inline]
    fn index_hashed(&self, hash: u64) -> Option<usize> {
        self.table.get((hash as u32 & (self.size.entry_count() - 1)) as usize)
    }

    fn copies_hashed(&self, hash: u64, indices: &mut [u32]) -> Result<usize, Error> {
        if let ([only], Some(owner)) = (&mut *indices, self.index_hashed(hash)) {
            *only = owner as u32;
            return Ok(1);
        }
        Ok(self.ranker.find_top_k(hash, indices))
    }

    fn index_where_hashed(
        &self,
        hash: u64,
        accept: &mut dyn FnMut(usize) -> bool,
    ) -> Option<usize> {
        self.ranker.find_accepted(hash, accept)
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        self.ranker.list_top_k(hash, limit)
    }

    fn subset_search(&self, is_included: &[bool]) -> Option<Arc<dyn SubsetSearch>> {
        Some(self.ranker.subset_search(is_included))
    }

    fn zone_search(&self, zone_ids: &[u32]) -> Option<Arc<dyn ZoneSearch>> {
        self.ranker.zone_search(zone_ids)
    }

    fn shares(&self) -> Option<Vec<f64>> {
        Some(self.table.shares(self.members.len()))
    }

    fn memory_bytes(&self) -> usize {
        let tables = self.table.heap_bytes() + self.ranker.heap_bytes();
        size_of::<Self>() + self.members.heap_bytes() + tables
    }

    fn set_tier(&mut self, tier: Tier) {
        self.ranker.set_tier(tier);
    }
}
