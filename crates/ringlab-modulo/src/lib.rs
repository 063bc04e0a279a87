//! Modulo hashing: the key's hash, modulo the number of nodes.
//!
//! **Choose it** only when the cluster never changes, or as a baseline. It is perfectly uniform,
//! needs no table, and costs little more than the hash.
//!
//! **It is weak** at the one thing that consistent hashing is for: going from `n` to `n + 1` nodes
//! remaps `n / (n + 1)` of the keys. It has no weights or replicas, and depends on the order of the
//! list.
//!
//! ```
//! use ringlab_modulo::{ModuloRing, Ring};
//!
//! let ring = ModuloRing::from_nodes(["cache-a", "cache-b", "cache-c"])?;
//! assert!(ring.get("user:42").is_some());
//! assert_eq!(ring.get_hashed(7).unwrap().name(), "cache-b");
//! # Ok::<(), ringlab_modulo::Error>(())
//! ```
//!
//! # Placement
//!
//! `docs/placement/modulo.md` in the repository specifies its placement.

use ringlab_core::{Balance, BucketRing, Capabilities, Movement, Tier, math::Divisor};
pub use ringlab_core::{
    Buckets, Error, IntKey, KeyHasher, NO_OWNER, Node, Ring, RingMap, Synced, Xxh3,
};

/// Modulo hashing over named nodes.
pub type ModuloRing<H = Xxh3> = BucketRing<Modulo, H>;

/// The remainder of a hash, as a bucket number.
#[derive(Clone, Copy, Debug)]
pub struct Modulo(Divisor);

impl Buckets for Modulo {
    const CAPABILITIES: Capabilities = Capabilities::new(Movement::Most, Balance::Even);

    fn new(count: u32, _: Tier) -> Self {
        Self(Divisor::new(count.into()))
    }

    #[inline]
    fn bucket(&self, hash: u64) -> u32 {
        self.0.remainder(hash) as u32
    }
}
