//! Multi-probe hashing (Appleton and O'Reilly, arXiv:1505.00062): each node has one ring point,
//! and of a key's several probes the nearest to a point wins.
//!
//! **Choose it** for a very large cluster with little memory, when only the maximum load matters.
//! With the default of 21 probes, max/mean load is about 1.05. Any node can be removed, remapping
//! is minimal, and the order of the node list has no effect.
//!
//! **Its weakness** is the minimum load: a node whose point closely follows another's gets few keys,
//! about 1% of the mean among 1,000 nodes. A lookup costs one ring search per probe, and there are
//! no weights or replicas.
//!
//! ```
//! use ringlab_multiprobe::{MultiProbeRing, Ring};
//!
//! let ring = MultiProbeRing::from_nodes((0..1000).map(|i| format!("cache-{i}")))?;
//! assert!(ring.get("user:42").is_some());
//! assert!(ring.shares().unwrap().iter().all(|share| share * 1000.0 < 1.1));
//! # Ok::<(), ringlab_multiprobe::Error>(())
//! ```
//!
//! `docs/placement/multiprobe.md` in the repository specifies its placement.

mod distance_table;
mod layout;
mod ring;
mod shares;

pub use ring::{DEFAULT_PROBES, MAX_PROBES, MultiProbeRing};
pub use ringlab_core::{Error, IntKey, KeyHasher, NO_OWNER, Node, Ring, RingMap, Synced, Xxh3};
