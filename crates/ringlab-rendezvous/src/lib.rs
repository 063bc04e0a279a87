//! Rendezvous (highest random weight, HRW) hashing: every node gets a pseudorandom score for the
//! key, and the best score wins.
//!
//! **Choose it** for up to a few hundred nodes: it has uniform shares, weights, replicas, order
//! independence and minimal remapping, with no parameters.
//!
//! **It is weak** on large clusters, because a lookup scores every node. Only the first replica is
//! proportional to weight; later ones favour nodes with low weights.
//!
//! ```
//! use ringlab_rendezvous::{RendezvousRing, Ring};
//!
//! let ring = RendezvousRing::from_nodes([("cache-a", 1), ("cache-b", 2), ("cache-c", 1)])?;
//! let replicas: Vec<_> = ring.get_copies::<2>("user:42")?.collect();
//! assert_eq!(ring.get("user:42"), Some(replicas[0]));
//! assert_ne!(replicas[0], replicas[1]);
//! # Ok::<(), ringlab_rendezvous::Error>(())
//! ```
//!
//! # Placement
//!
//! `docs/placement/rendezvous.md` in the repository specifies its placement.

// Internal to ringlab's crates, which pin this crate's exact version.
#[doc(hidden)]
pub mod ranker;

use std::sync::Arc;

use ranker::{Draw, Ranker, Word};
use ringlab_core::{Balance, Capabilities, Members, Movement, SubsetSearch, Tier, ZoneSearch};
pub use ringlab_core::{Error, IntKey, KeyHasher, NO_OWNER, Node, Ring, RingMap, Synced, Xxh3};

/// Rendezvous hashing. The [crate docs](crate) say when to choose it.
#[derive(Clone, Debug)]
pub struct RendezvousRing<H = Xxh3> {
    members: Members,
    ranker: Ranker<HashMixer, 2>,
    hasher: H,
}

/// Mixes the halves of a key's hash with those of a name's.
#[derive(Clone, Copy, Debug)]
struct HashMixer;

impl Draw<2> for HashMixer {
    #[inline(always)]
    fn draw<W: Word>(&self, [low, high]: [W; 2], node: [W; 2]) -> W {
        let x = (low ^ node[0]).wrapping_mul(low.broadcast(0x85EB_CA6B));
        (x ^ (x >> 15) ^ high ^ node[1]).wrapping_mul(x.broadcast(0xC2B2_AE35))
    }
}

impl<H: KeyHasher> RendezvousRing<H> {
    /// Creates an empty ring that hashes names and keys with `hasher`.
    pub fn with_hasher(hasher: H) -> Self {
        Self { members: Members::default(), ranker: Ranker::new(HashMixer), hasher }
    }

    ringlab_core::impl_key_lookups!();

    fn rebuild(&mut self) {
        self.ranker.rebuild(&self.members, &|node| {
            let hash = self.hasher.hash(node.name().as_bytes());
            [hash as u32, (hash >> 32) as u32]
        });
    }
}

impl Default for RendezvousRing {
    fn default() -> Self {
        Self::with_hasher(Xxh3)
    }
}

impl<H: KeyHasher> Ring for RendezvousRing<H> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            weights: true,
            copies: true,
            any_order: true,
            ..Capabilities::new(Movement::Minimal, Balance::Even)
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
        self.members = Members::new(nodes)?;
        self.rebuild();
        Ok(())
    }

    fn add(&mut self, node: Node) -> Result<(), Error> {
        self.members.push(node)?;
        self.rebuild();
        Ok(())
    }

    fn remove(&mut self, name: &str) -> Result<Node, Error> {
        let node = self.members.remove(self.members.position(name)?);
        self.rebuild();
        Ok(node)
    }

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.hasher.hash_key(key)
    }

    #[inline]
    fn index_hashed(&self, hash: u64) -> Option<usize> {
        self.ranker.find_owner(hash)
    }

    fn index_hashed_batch(&self, hashes: &[u64], indices: &mut [u32]) {
        self.ranker.find_owners(hashes, indices);
    }

    fn copies_hashed(&self, hash: u64, indices: &mut [u32]) -> Result<usize, Error> {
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

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.members.heap_bytes() + self.ranker.heap_bytes()
    }

    fn set_tier(&mut self, tier: Tier) {
        self.ranker.set_tier(tier);
    }
}
