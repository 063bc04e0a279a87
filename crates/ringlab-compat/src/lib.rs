//! Other programs' placements, reproduced key for key.
//!
//! **Choose it** to find which server one of these programs gives a key, to compute what a change
//! of its configuration will remap, or to share a cluster with it.
//!
//! **It is weak** wherever they are: poor hashes, excess remapping, and collisions resolved by list
//! order. None has replicas, and none takes another hasher. For a new cluster, choose one of
//! ringlab's own crates.
//!
//! | program | rings |
//! |---|---|
//! | nginx | [`NginxConsistentRing`], [`NginxPlainRing`], [`NginxIpHashRing`] |
//! | Envoy, and Istio | [`EnvoyRing`], [`EnvoyMaglevRing`] |
//! | HAProxy | [`HaproxyConsistentRing`], [`HaproxyMapRing`] |
//! | twemproxy | [`TwemproxyRing`], [`TwemproxyModulaRing`] |
//! | libmemcached | [`LibmemcachedRing`] |
//! | Kafka's producers | [`KafkaRing`] for Java's, [`KafkaCrc32Ring`] for librdkafka |
//! | two widely copied tutorials | [`JavaFnvRing`], [`GoCrc32Ring`] |
//!
//! Each ring's page says which clients and settings agree with it, and which only have similar
//! names.
//!
//! Where the program does not hash a key at all, its owner is `None`. Removing a node always gives
//! what a new ring of the remaining nodes would, whatever the program's own removal does.
//!
//! ```
//! use ringlab_compat::{NginxConsistentRing, Node, Ring};
//!
//! let upstream = NginxConsistentRing::from_nodes([
//!     Node::weighted("10.0.0.11:8080", 2),
//!     Node::new("10.0.0.12:8080"),
//!     Node::new("10.0.0.13:8080").down(),
//! ])?;
//! assert!(!upstream.get("/img/logo.png").unwrap().is_down());
//! assert_eq!(upstream.get(""), None); // nginx sends an empty key round robin
//! # Ok::<(), ringlab_compat::Error>(())
//! ```

mod address;
mod envoy;
mod haproxy;
mod kafka;
mod ketama;
mod labels;
mod nginx;
mod rebuilt;
mod tutorial;
mod twemproxy;

pub use envoy::{Envoy, EnvoyGroup, EnvoyHash, EnvoyLocality, EnvoyMaglevRing, EnvoyRing};
pub use haproxy::{
    Haproxy, HaproxyConsistentRing, HaproxyHash, HaproxyHashKey, HaproxyIdScheme, HaproxyMapRing,
    HaproxyServer,
};
pub use kafka::{KafkaCrc32Ring, KafkaRing, Murmur2, Partitions};
pub use ketama::{Libmemcached, LibmemcachedRing};
pub use nginx::{NginxConsistent, NginxConsistentRing, NginxIpHashRing, NginxPlainRing};
pub use rebuilt::RebuiltRing;
pub use ringlab_core::{Error, IntKey, NO_OWNER, Node, Ring, RingMap, Synced};
pub use tutorial::{GoCrc32, GoCrc32Ring, JavaFnv, JavaFnvRing};
pub use twemproxy::{Twemproxy, TwemproxyHash, TwemproxyModulaRing, TwemproxyRing};
