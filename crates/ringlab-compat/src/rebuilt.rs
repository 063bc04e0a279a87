//! The ring type for placements that a program computes from its whole node list at once.

use std::fmt::Debug;

use ringlab_core::{
    Capabilities, Error, Members, Node, OwnerTable, Ring,
    fallback::{Accept, find_by_rehashing, order_by_rehashing, order_by_search},
    math::Divisor,
};
use ringlab_vnode::{Circle, Position};

/// The maximum size of a table whose size is the total weight.
const MAX_SLOTS: usize = 10_000_000;

/// A ring that is rebuilt on every change, because one node's keys depend on the other nodes.
///
/// Use it through a type alias such as [`EnvoyRing`](crate::EnvoyRing). Removing a node shifts the
/// later ones down, as deleting a line from a configuration does.
#[derive(Clone, Debug)]
pub struct RebuiltRing<M: Method> {
    settings: M::Settings,
    members: Members,
    /// `None` until the first nodes are set.
    lookup: Option<M::Lookup>,
}

/// One of a program's load-balancing methods.
pub trait Method: Clone + Debug {
    /// The program's configuration, besides names and weights.
    type Settings: Clone + Debug + Default + Send + Sync;
    /// The lookup structure that the program builds.
    type Lookup: Lookup;

    /// Returns the guarantees of the placement on `nodes`.
    fn capabilities(settings: &Self::Settings, nodes: &[Node]) -> Capabilities;

    /// Returns `None` for a key that the program does not hash.
    fn hash_key(settings: &Self::Settings, key: &[u8]) -> Option<u64>;

    /// Builds the lookup structure, rejecting what the program rejects.
    fn build(settings: &Self::Settings, nodes: &Members) -> Result<Self::Lookup, Error>;
}

/// Finds the owner of a hash.
pub trait Lookup: Clone + Debug + Send + Sync {
    /// Returns the owner's index.
    fn index(&self, hash: u64) -> Option<usize>;

    /// Returns the first of the key's fallbacks that satisfies `accept`.
    fn fallback(&self, hash: u64, nodes: &[Node], accept: Accept) -> Option<usize> {
        find_by_rehashing(nodes, hash, |hash| self.index(hash), accept)
    }

    /// Returns the first `limit` nodes in the order that [`fallback`](Self::fallback) searches. The
    /// default takes quadratic time.
    fn fallback_order(&self, hash: u64, nodes: &[Node], limit: usize) -> Vec<u32> {
        order_by_search(nodes.len(), &|accept| self.fallback(hash, nodes, accept), limit)
    }

    /// Returns each node's fraction of the hash space.
    fn shares(&self, node_count: usize) -> Vec<f64>;

    /// Returns the heap memory in bytes.
    fn heap_bytes(&self) -> usize;
}

impl<M: Method> RebuiltRing<M> {
    /// Creates an empty ring. The settings are validated when it is given nodes.
    pub fn new(settings: M::Settings) -> Self {
        Self { settings, members: Members::default(), lookup: None }
    }

    /// Returns the settings that the ring was created with.
    pub fn settings(&self) -> &M::Settings {
        &self.settings
    }

    ringlab_core::impl_key_lookups!();
}

impl<M: Method> Default for RebuiltRing<M> {
    fn default() -> Self {
        Self::new(M::Settings::default())
    }
}

impl<M: Method> Ring for RebuiltRing<M> {
    fn capabilities(&self) -> Capabilities {
        M::capabilities(&self.settings, &self.members)
    }

    #[inline]
    fn nodes(&self) -> &[Node] {
        &self.members
    }

    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        let members = Members::new(nodes)?;
        self.lookup = Some(M::build(&self.settings, &members)?);
        self.members = members;
        Ok(())
    }

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        M::hash_key(&self.settings, key)
    }

    #[inline]
    fn index_hashed(&self, hash: u64) -> Option<usize> {
        self.lookup.as_ref()?.index(hash)
    }

    fn index_where_hashed(&self, hash: u64, accept: Accept) -> Option<usize> {
        let lookup = self.lookup.as_ref()?;
        // The owner is tested separately, since it may be down in Envoy's panic mode.
        let owner = lookup.index(hash)?;
        if accept(owner) { Some(owner) } else { lookup.fallback(hash, &self.members, accept) }
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        let (Some(lookup), Some(owner)) = (&self.lookup, self.index_hashed(hash)) else {
            return Vec::new();
        };
        let others = lookup.fallback_order(hash, &self.members, limit).into_iter();
        let others = others.filter(|&index| index as usize != owner);
        std::iter::once(owner as u32).chain(others).take(limit).collect()
    }

    fn find_node(&self, name: &str) -> Option<usize> {
        self.members.find(name)
    }

    fn shares(&self) -> Option<Vec<f64>> {
        Some(self.lookup.as_ref().map_or_else(Vec::new, |lookup| lookup.shares(self.members.len())))
    }

    fn memory_bytes(&self) -> usize {
        let lookup = self.lookup.as_ref().map_or(0, Lookup::heap_bytes);
        size_of::<Self>() + self.members.heap_bytes() + lookup
    }
}

impl<P: Position> Lookup for Circle<P> {
    #[inline]
    fn index(&self, hash: u64) -> Option<usize> {
        self.owner(self.rank(P::from_hash(hash))?)
    }

    fn fallback(&self, hash: u64, nodes: &[Node], accept: Accept) -> Option<usize> {
        self.find_fallback(hash, nodes, false, accept)
    }

    fn fallback_order(&self, hash: u64, nodes: &[Node], limit: usize) -> Vec<u32> {
        self.list_fallbacks(hash, nodes, false, limit)
    }

    fn shares(&self, node_count: usize) -> Vec<f64> {
        let mut shares = vec![0.0; node_count];
        for (rank, arc) in self.arcs() {
            if let Some(owner) = self.owner(rank) {
                shares[owner] += arc;
            }
        }
        shares
    }

    fn heap_bytes(&self) -> usize {
        self.memory_bytes()
    }
}

/// A table that is indexed by the hash modulo its size.
#[derive(Clone, Debug)]
pub struct Slots {
    owners: OwnerTable,
    count: Divisor,
}

impl Slots {
    pub(crate) fn new(owners: OwnerTable) -> Self {
        Self { count: Divisor::new(owners.iter().count() as u64), owners }
    }

    /// Rejects a table of `count` slots if it is too large to build.
    pub(crate) fn check_count(count: u64) -> Result<(), Error> {
        if count > MAX_SLOTS as u64 {
            return Err(Error::TooManyPoints { points: count.into(), limit: MAX_SLOTS });
        }
        Ok(())
    }
}

impl Lookup for Slots {
    #[inline]
    fn index(&self, hash: u64) -> Option<usize> {
        self.owners.get(self.count.remainder(hash) as usize)
    }

    fn fallback_order(&self, hash: u64, nodes: &[Node], limit: usize) -> Vec<u32> {
        order_by_rehashing(nodes, hash, |hash| self.index(hash), limit)
    }

    fn shares(&self, node_count: usize) -> Vec<f64> {
        self.owners.shares(node_count)
    }

    fn heap_bytes(&self) -> usize {
        self.owners.heap_bytes()
    }
}
