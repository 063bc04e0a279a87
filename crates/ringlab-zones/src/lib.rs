//! Zone-aware replication: a wrapper that reorders the replicas of any ring, so that no zone (a
//! rack or building) holds a second replica of a key while another holds none.
//!
//! **Choose it** for a replicated store that must survive the loss of a zone. Owners are the same
//! as without zones. When a node is added or removed, at most one replica of any key changes, and
//! only to or from that node.
//!
//! **It is weak** where zones are unequal: with as many replicas as zones, each zone holds every
//! key once, however small it is. On the vnode ring it takes up to 2.4 times the memory, mostly for
//! a table of the first three replicas. On rings other than vnode, rendezvous and the slot table,
//! finding a replica in a tiny zone takes time proportional to the node count.
//!
//! ```
//! use ringlab_rendezvous::RendezvousRing;
//! use ringlab_zones::{Node, Ring, Zoned};
//!
//! let nodes = (0..24).map(|i| Node::new(format!("db-{i}")).in_zone(format!("rack-{}", i % 3)));
//! let ring = Zoned::new(RendezvousRing::from_nodes(nodes)?)?;
//!
//! let mut racks: Vec<_> = ring.get_copies::<3>("user:42")?.filter_map(Node::zone).collect();
//! racks.sort();
//! assert_eq!(racks, ["rack-0", "rack-1", "rack-2"]);
//! # Ok::<(), ringlab_zones::Error>(())
//! ```
//!
//! # Placement
//!
//! `docs/placement/zones.md` in the repository specifies its placement.

mod index_set;
mod select;
mod table;
mod walk;
mod zone_index;

use index_set::SMALL_SET_CAPACITY;
use ringlab_core::{Capabilities, Tier};
pub use ringlab_core::{Error, IntKey, NO_OWNER, Node, Ring, RingMap, Synced};
use select::Selector;
use zone_index::ZoneIndex;

/// A ring whose replicas are spread across zones. The [crate docs](crate) say when to choose it.
///
/// It rejects a node without a [zone](Node::in_zone), which could share a rack with any other.
#[derive(Clone, Debug)]
pub struct Zoned<R> {
    ring: R,
    zones: ZoneIndex,
}

impl<R: Ring> Zoned<R> {
    /// Wraps `ring`, which may be empty.
    ///
    /// # Errors
    ///
    /// [`Error::NoCopies`] if the ring has no replicas, or [`Error::MissingZone`].
    pub fn new(ring: R) -> Result<Self, Error> {
        check_nodes(&ring, ring.nodes())?;
        Ok(Self { zones: ZoneIndex::new(&ring), ring })
    }

    /// Returns the inner ring, whose replicas ignore zones.
    pub fn inner(&self) -> &R {
        &self.ring
    }

    ringlab_core::impl_key_lookups!();

    fn make_selector(&self, hash: u64) -> Selector<'_> {
        Selector { ring: &self.ring, zones: &self.zones, hash }
    }

    /// Rebuilds the zone index if `change`, a change of the inner ring, succeeded.
    fn reindex<T>(&mut self, change: Result<T, Error>) -> Result<T, Error> {
        change.inspect(|_| self.zones = ZoneIndex::new(&self.ring))
    }
}

fn check_nodes(ring: &dyn Ring, nodes: &[Node]) -> Result<(), Error> {
    if !ring.capabilities().copies {
        return Err(Error::NoCopies);
    }
    match nodes.iter().find(|node| node.zone().is_none()) {
        Some(node) => Err(Error::MissingZone(node.name().into())),
        None => Ok(()),
    }
}

impl<R: Ring + Default> Default for Zoned<R> {
    fn default() -> Self {
        let ring = R::default();
        Self { zones: ZoneIndex::new(&ring), ring }
    }
}

impl<R: Ring> Ring for Zoned<R> {
    fn capabilities(&self) -> Capabilities {
        Capabilities { zones: true, ..self.ring.capabilities() }
    }

    #[inline]
    fn nodes(&self) -> &[Node] {
        self.ring.nodes()
    }

    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        check_nodes(&self.ring, &nodes)?;
        let change = self.ring.set_nodes(nodes);
        self.reindex(change)
    }

    fn sync_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        check_nodes(&self.ring, &nodes)?;
        let change = self.ring.sync_nodes(nodes);
        self.reindex(change)
    }

    fn add(&mut self, node: Node) -> Result<(), Error> {
        check_nodes(&self.ring, std::slice::from_ref(&node))?;
        let change = self.ring.add(node);
        self.reindex(change)
    }

    fn remove(&mut self, name: &str) -> Result<Node, Error> {
        let change = self.ring.remove(name);
        self.reindex(change)
    }

    fn update_node(&mut self, node: Node) -> Result<(), Error> {
        check_nodes(&self.ring, std::slice::from_ref(&node))?;
        let change = self.ring.update_node(node);
        self.reindex(change)
    }

    fn find_node(&self, name: &str) -> Option<usize> {
        self.ring.find_node(name)
    }

    fn has_history(&self) -> bool {
        self.ring.has_history()
    }

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.ring.hash_key(key)
    }

    #[inline]
    fn index_hashed(&self, hash: u64) -> Option<usize> {
        self.ring.index_hashed(hash)
    }

    #[inline]
    fn index_hashed_batch(&self, hashes: &[u64], indices: &mut [u32]) {
        self.ring.index_hashed_batch(hashes, indices);
    }

    fn index_where_hashed(
        &self,
        hash: u64,
        accept: &mut dyn FnMut(usize) -> bool,
    ) -> Option<usize> {
        let mut replicas = [0; SMALL_SET_CAPACITY];
        // Each attempt starts from the owner, and most end among the first few replicas.
        for length in [3, SMALL_SET_CAPACITY] {
            let count = self.copies_hashed(hash, &mut replicas[..length]).ok()?;
            if let Some(&index) = replicas[..count].iter().find(|&&index| accept(index as usize)) {
                return Some(index as usize);
            }
        }
        let nodes = self.nodes();
        (0..nodes.len()).find(|&index| nodes[index].weight() > 0 && accept(index))?;
        self.make_selector(hash).find_accepted(accept)
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        let mut order = self.make_selector(hash).list_replicas();
        order.truncate(limit);
        order
    }

    #[inline]
    fn copies_hashed(&self, hash: u64, indices: &mut [u32]) -> Result<usize, Error> {
        let count = indices.len().min(self.zones.live_count());
        let indices = &mut indices[..count];
        if count <= 1 {
            return self.ring.copies_hashed(hash, indices);
        }
        if (table::REPLICA_COUNT + 1..=walk::MAX_REPLICAS).contains(&count)
            && self.zones.zone_sizes.len() <= walk::MAX_ZONES
            && let Some(owners) = self.ring.circle_owners()
            && let Some(slot) = self.ring.find_circle_slot(hash)
        {
            walk::fill_replicas(&self.zones, owners, slot, hash, indices);
            return Ok(count);
        }
        Ok(match self.zones.fill_prefix(&self.ring, hash, indices) {
            known_count if known_count == count => count,
            known_count => self.make_selector(hash).fill_replicas(indices, known_count),
        })
    }

    fn shares(&self) -> Option<Vec<f64>> {
        self.ring.shares()
    }

    fn memory_bytes(&self) -> usize {
        self.ring.memory_bytes() + size_of::<Self>() - size_of::<R>() + self.zones.heap_bytes()
    }

    fn set_tier(&mut self, tier: Tier) {
        self.ring.set_tier(tier);
        self.zones = ZoneIndex::new(&self.ring);
    }
}
