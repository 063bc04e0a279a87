//! The types that every ringlab algorithm shares: the [`Ring`] trait, [`RingMap`], [`Node`],
//! [`Error`] and key hashers.
//!
//! Depend on this crate to write code that takes any ring, or to write an algorithm. It places no
//! key by itself; each algorithm crate re-exports what its users need from here.
//!
//! ```
//! use ringlab_core::{Node, Ring};
//!
//! /// Works with every algorithm, chosen at compile time or at run time.
//! fn find_address<'a>(ring: &'a dyn Ring, key: &str) -> Option<&'a str> {
//!     ring.get(key.as_bytes()).map(Node::name)
//! }
//! ```
//!
//! The `serde` feature makes [`Node`] serializable, and every algorithm crate forwards it.
//!
//! # Implementing a ring
//!
//! [`Ring`] has six required methods. [`Members`] validates and indexes the node list, [`fallback`]
//! implements the fallback order, and [`OwnerTable`] stores a lookup table. For an algorithm that
//! maps a hash to a bucket number, implement [`Buckets`] and use [`BucketRing`]. The `conformance`
//! feature provides the test suite.
//!
//! # Stability
//!
//! Placement is stored data. The same nodes, settings and key give the same owner on every
//! platform, at every SIMD level ([`Tier`]) and in every later release.

mod buckets;
mod capabilities;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
pub mod fallback;
mod hash;
mod key;
mod limits;
mod lookup;
mod macros;
mod map;
pub mod math;
mod members;
mod node;
mod ring;
#[cfg(feature = "serde")]
mod serialization;
mod table;
mod tier;
mod zone_search;

pub use buckets::{BucketRing, Buckets};
pub use capabilities::{Balance, Capabilities, Movement};
pub use error::Error;
#[cfg(feature = "crc32")]
pub use hash::Crc32;
pub use hash::{KeyHasher, Xxh3};
pub use key::IntKey;
pub use limits::{CELLS_PER_NODE, MAX_NODES};
pub use lookup::NO_OWNER;
pub use map::{RingMap, Synced};
pub use members::Members;
pub use node::{Node, fair_shares, live_count, total_weight};
pub use ring::Ring;
pub use table::{OwnerTable, TableSize};
pub use tier::Tier;
// Internal to ringlab's crates, which pin this crate's exact version.
#[doc(hidden)]
pub use zone_search::{SubsetSearch, ZoneSearch};
