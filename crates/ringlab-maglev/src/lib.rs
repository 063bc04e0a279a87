//! Maglev hashing (Eisenbud et al., NSDI 2016), with Envoy's weighting: the nodes take turns to
//! claim the entries of a table, and a lookup is one read.
//!
//! **Choose it** for load balancing, where near-perfect shares and the fastest lookup matter more
//! than some excess remapping. Any node may be removed, and the order of the list is irrelevant.
//!
//! **It is weak** on remapping: a change also moves keys between unchanged nodes, the more so the
//! fewer entries each node has. It has no replicas, a change rebuilds the table, and resizing the
//! table remaps most keys.
//!
//! ```
//! use ringlab_maglev::{MaglevRing, Ring};
//!
//! let ring = MaglevRing::from_nodes([("cache-a", 1), ("cache-b", 2)])?;
//! assert!(ring.get("user:42").is_some());
//! assert!((ring.shares().unwrap()[1] - 2.0 / 3.0).abs() < 1e-4);
//!
//! // The default table accepts 655 nodes. Choose the size for the largest expected cluster.
//! let large = MaglevRing::with_table_size(100_003)?;
//! assert!(large.with_nodes((0..1000).map(|i| format!("cache-{i}"))).is_ok());
//! # Ok::<(), ringlab_maglev::Error>(())
//! ```
//!
//! # Placement
//!
//! `docs/placement/maglev.md` in the repository specifies its placement.

// Internal to ringlab's crates, which pin this crate's exact version.
#[doc(hidden)]
pub mod fill;

use fill::NodeCursor;
use ringlab_core::{
    Balance, Capabilities, Members, Movement, OwnerTable, TableSize, fallback::order_by_rehashing,
    math::Divisor,
};
pub use ringlab_core::{Error, IntKey, KeyHasher, NO_OWNER, Node, Ring, RingMap, Synced, Xxh3};

/// The default number of table entries.
pub const DEFAULT_TABLE_SIZE: u32 = 65_537;

/// The maximum number of table entries: the first prime above 2²⁵.
pub const MAX_TABLE_SIZE: u32 = 33_554_467;

/// Returns the smallest valid table size that is at least `table_size`, or else [`MAX_TABLE_SIZE`].
pub fn round_up_table_size(table_size: u32) -> u32 {
    let is_prime = |&n: &u32| (2..=n.isqrt()).all(|factor| n % factor != 0);
    (table_size.max(2)..MAX_TABLE_SIZE).find(is_prime).unwrap_or(MAX_TABLE_SIZE)
}

/// Maglev hashing. The [crate docs](crate) say when to choose it.
#[derive(Clone, Debug)]
pub struct MaglevRing<H = Xxh3> {
    members: Members,
    table: OwnerTable,
    size: TableSize,
    divisor: Divisor,
    hasher: H,
}

impl MaglevRing {
    /// Creates an empty ring with `table_size` table entries. It accepts at most that many live
    /// nodes.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSetting`] unless `table_size` is a prime up to [`MAX_TABLE_SIZE`].
    pub fn with_table_size(table_size: u32) -> Result<Self, Error> {
        Self::with_table_size_and_hasher(table_size, Xxh3)
    }
}

impl<H: KeyHasher> MaglevRing<H> {
    /// Creates an empty ring that hashes keys with `hasher`.
    pub fn with_hasher(hasher: H) -> Self {
        Self::new(TableSize::Default(DEFAULT_TABLE_SIZE), hasher)
    }

    /// Creates an empty ring with both settings.
    ///
    /// # Errors
    ///
    /// As for [`with_table_size`](MaglevRing::with_table_size).
    pub fn with_table_size_and_hasher(table_size: u32, hasher: H) -> Result<Self, Error> {
        match round_up_table_size(table_size) {
            valid if valid == table_size => Ok(Self::new(TableSize::Chosen(table_size), hasher)),
            valid => {
                let expected = format!("a prime up to {MAX_TABLE_SIZE}; try {valid}");
                Err(Error::invalid_setting("table-size", table_size, expected))
            }
        }
    }

    ringlab_core::impl_key_lookups!();

    fn new(size: TableSize, hasher: H) -> Self {
        let divisor = Divisor::new(size.entry_count().into());
        Self { members: Members::default(), table: OwnerTable::default(), size, divisor, hasher }
    }
}

impl Default for MaglevRing {
    fn default() -> Self {
        Self::with_hasher(Xxh3)
    }
}

impl<H: KeyHasher> Ring for MaglevRing<H> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            weights: true,
            any_order: true,
            ..Capabilities::new(Movement::NearMinimal, Balance::Close)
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
        let order = members.live_by_name();
        self.size.check(order.len(), round_up_table_size)?;
        let table_size = self.size.entry_count();
        let make_cursor = |index: u32| {
            let node = &members[index as usize];
            NodeCursor::new(node.name(), node.weight(), index, table_size)
        };
        self.table = fill::fill_table(
            order.into_iter().map(make_cursor).collect(),
            table_size,
            members.len(),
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
        self.table.get(self.divisor.remainder(hash) as usize)
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        order_by_rehashing(&self.members, hash, |hash| self.index_hashed(hash), limit)
    }

    fn shares(&self) -> Option<Vec<f64>> {
        Some(self.table.shares(self.members.len()))
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.members.heap_bytes() + self.table.heap_bytes()
    }
}
