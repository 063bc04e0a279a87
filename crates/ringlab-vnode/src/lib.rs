//! Consistent hashing with virtual nodes: each node has many points (vnodes) on a circle, and a
//! key maps to the next point clockwise from its hash.
//!
//! **Choose it** when any node may fail, clients discover members in any order, or you need weights
//! or replicas, and the cluster has no known maximum size. Lookups and replicas take constant time,
//! and a membership change remaps the minimum number of keys.
//!
//! **It is weak** on balance and memory. At the default of 160 vnodes, a node's share has a
//! standard deviation of about 8%. Halving that takes four times the vnodes, at about 9 bytes each
//! (12 above 65,536 nodes).
//!
//! ```
//! use ringlab_vnode::{Node, Ring, VnodeRing};
//!
//! let mut ring = VnodeRing::from_nodes(["cache-a", "cache-b", "cache-c"])?;
//! let replicas: Vec<Node> = ring.get_copies::<2>("user:42")?.cloned().collect();
//! assert_eq!(ring.get("user:42"), Some(&replicas[0]));
//!
//! ring.remove(replicas[0].name())?;
//! assert_eq!(ring.get("user:42"), Some(&replicas[1]));
//!
//! let finer = VnodeRing::with_vnodes(1000)?.with_nodes([("small", 1), ("large", 3)])?;
//! assert!((finer.shares().unwrap()[1] - 0.75).abs() < 0.05);
//! # Ok::<(), ringlab_vnode::Error>(())
//! ```
//!
//! # Placement
//!
//! `docs/placement/vnode.md` in the repository specifies its placement.
//!
//! # Other rings
//!
//! [`PointRing`] serves any ring that a [`Layout`] can describe.

mod bit_set;
mod builder;
mod circle;
mod edit;
mod layout;
mod point_ring;
mod sort;
mod vnodes;
mod walk;
mod writer;

pub use circle::Position;
pub use layout::{Layout, Totals};
pub use point_ring::{MAX_POINTS, PointRing};
pub use ringlab_core::{Error, IntKey, KeyHasher, NO_OWNER, Node, Ring, RingMap, Synced, Xxh3};
pub use vnodes::{DEFAULT_VNODES, VnodeRing, Vnodes};
// Internal to ringlab's crates, which pin this crate's exact version.
#[doc(hidden)]
pub use {
    circle::{Circle, Rank},
    vnodes::VnodeCount,
};
