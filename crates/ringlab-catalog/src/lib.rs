//! Any of ringlab's algorithms, from a name and settings.
//!
//! **Choose it** when a configuration file or a command line picks the algorithm. **It costs** a
//! virtual call per lookup, and a dependency on every algorithm's crate; if the choice is fixed,
//! depend on that one crate.
//!
//! ```
//! use ringlab_catalog::{AnyRing, Ring};
//!
//! let ring: AnyRing = "maglev:table-size=4099".parse()?;
//! let ring = ring.with_nodes(["cache-a", "cache-b", "cache-c"])?;
//! assert!(ring.get(b"user:42").is_some());
//! # Ok::<(), ringlab_catalog::Error>(())
//! ```
//!
//! A string is an algorithm's name, then `:setting=value` for each setting that is not left at its
//! default. [`Algorithm::all`] lists the names and their settings, and [`KeyHash`] the values of
//! `hash`.

mod algorithm;
mod any_ring;
mod entries;
mod key_hash;
mod proxy_settings;
mod registry;
mod setting;
mod spec;
mod theory;

pub use algorithm::{Algo, Algorithm, Description, Paper};
pub use any_ring::{AnyRing, Wrap};
pub use key_hash::KeyHash;
pub use ringlab_core::{
    Capabilities, Error, IntKey, KeyHasher, NO_OWNER, Node, Ring, RingMap, Synced,
};
pub use ringlab_jump::History;
pub use setting::{Setting, Values};
pub use spec::Spec;
