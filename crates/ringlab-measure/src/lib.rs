//! Measures placements of keys: load, remap, cache misses and time. It knows no algorithm, and
//! neither prints nor draws.
//!
//! A [`Placement`] holds the replicas of a [`Workload`]'s keys on a [`Cluster`]. It comes from a
//! [`Source`], such as a [`LiveRing`]. A membership change is a list of [`Event`]s, and remap is
//! counted between node identities, not names.

mod balance_model;
mod cluster;
mod copysets;
mod event;
pub mod failure;
mod hashing;
mod hot_keys;
pub mod ideal;
mod key_ids;
mod load;
pub mod noise;
mod placement;
mod quantiles;
mod remap;
mod rollout;
pub mod sample;
mod source;
mod spool;
pub mod theory;
mod timed_ring;
pub mod timing;
mod workload;

pub use balance_model::{ArcCount, BalanceModel};
pub use cluster::Cluster;
pub use copysets::Copysets;
pub use event::Event;
pub use hashing::{Hashing, KeyRule};
pub use hot_keys::HotKey;
pub use load::{FALSE_POSITIVE_RATE, LoadQuantiles, LoadStats, test_uniformity};
pub use placement::Placement;
pub use quantiles::Quantiles;
pub use remap::{Move, NodeMatching, RemapQuantiles, RemapStats};
pub use rollout::Rollout;
pub use source::{LiveRing, Source};
pub use spool::{Spool, SpoolReader, SpoolWriter};
pub use timed_ring::{LookupMode, TimedRing};
pub use workload::{ExcludedRequests, Workload, WorkloadBuilder};
