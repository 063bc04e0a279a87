//! Even placement with no lookup table: jump hash, and six algorithms that also number their nodes.
//!
//! | ring | choose it for | its weakness |
//! |---|---|---|
//! | [`JumpRing`] | agreeing with other implementations of jump hash | only the last node is removed with minimal remapping; lookup time is logarithmic |
//! | [`JumpBackRing`] | numbered shards in constant time | only the last node is removed with minimal remapping |
//! | [`FlipRing`] | the same, agreeing with the `fliphash` crate | the same |
//! | [`MementoRing`] | removing any node | clients must share the [`History`] |
//! | [`AnchorRing`] | the same, with a known maximum node count | the same, and a fixed capacity |
//! | [`DxRing`] | the same, in a cluster that stays near its capacity | the same, and spare capacity is slow |
//! | [`ChooseKRing`] | removing any node, and replicas in constant time | clients must share the [`History`] |
//!
//! None has weights, only choose-k has replicas, and all depend on the order of the node list.
//!
//! ```
//! use ringlab_jump::{JumpRing, Node, Ring};
//!
//! let mut ring = JumpRing::from_nodes(["cache-a", "cache-b", "cache-c"])?;
//! let before = ring.get(b"user:42").cloned();
//!
//! ring.add(Node::new("cache-d"))?;
//! let after = ring.get(b"user:42").cloned();
//! assert!(after == before || after == Some(Node::new("cache-d")));
//! # Ok::<(), ringlab_jump::Error>(())
//! ```
//!
//! For bucket numbers without names, use [`Jump`], [`JumpBack`] or [`Flip`] through
//! [`Buckets::with_count`].

mod anchor;
mod batch;
mod capacity;
mod choose_k;
mod dx;
mod flip;
mod history;
mod history_ring;
mod jump;
mod jumpback;
mod memento;
mod permutation;
mod slot_table;
mod words;

pub use anchor::{Anchor, AnchorRing};
pub use capacity::{DEFAULT_CAPACITY, MAX_CAPACITY};
pub use choose_k::{ChooseK, ChooseKRing};
pub use dx::{Dx, DxRing};
pub use flip::{Flip, FlipRing};
pub use history::History;
pub use history_ring::{HistoryRing, SlotAlgorithm};
pub use jump::{Jump, JumpRing};
pub use jumpback::{JumpBack, JumpBackRing};
pub use memento::{Memento, MementoRing};
pub use ringlab_core::{
    Buckets, Error, IntKey, KeyHasher, NO_OWNER, Node, Ring, RingMap, Synced, Tier, Xxh3,
};
