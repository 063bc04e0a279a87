use std::sync::Arc;

use crate::{
    Capabilities, Error, Members, Node, OwnerTable, SubsetSearch, Tier, ZoneSearch, fallback,
    lookup::{self, BLOCK_SIZE, INLINE_COUNT, NO_OWNER},
    members::collect_nodes,
};

/// Maps keys to nodes.
///
/// An empty ring carries the settings, and [`with_nodes`](Self::with_nodes) fills it. No lookup
/// panics, and none allocates unless it or its ring says so. An *index* refers to
/// [`nodes`](Self::nodes), and is valid until the membership changes. A *live* node is one with a
/// positive [`Node::weight`]. To keep a connection for each node, use a
/// [`RingMap`](crate::RingMap).
///
/// The methods that `dyn Ring` supports take keys as `&[u8]`. Each ring type also has its own `get`
/// and `index`, which take any `AsRef<[u8]>`, so that `ring.get("user:42")` works.
pub trait Ring: Send + Sync {
    /// Returns the guarantees of this algorithm.
    fn capabilities(&self) -> Capabilities;

    /// Returns the members.
    fn nodes(&self) -> &[Node];

    /// Replaces all members with `nodes` in the order given, keeping the settings.
    ///
    /// # Errors
    ///
    /// [`Error::DuplicateNode`], [`Error::TooManyNodes`], [`Error::UnequalWeights`] on a ring
    /// without weights, or an error for a limit of the algorithm, such as [`Error::TableTooSmall`].
    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error>;

    /// Returns the hash that the `_hashed` lookups take, or `None` for a key that has no owner
    /// because the hasher rejects it or the emulated program does not hash it.
    fn hash_key(&self, key: &[u8]) -> Option<u64>;

    /// Returns the index of the owner of `hash`.
    fn index_hashed(&self, hash: u64) -> Option<usize>;

    /// Returns the ring's memory in bytes, node names included.
    fn memory_bytes(&self) -> usize;

    /// Returns [`memory_bytes`](Self::memory_bytes) minus the memory that any ring needs to list
    /// these nodes. Unused capacity in the list is not subtracted.
    fn placement_bytes(&self) -> usize {
        self.memory_bytes().saturating_sub(measure_list_bytes(self.nodes()))
    }

    /// Creates a ring with default settings from names, `(name, weight)` pairs or [`Node`]s.
    ///
    /// # Errors
    ///
    /// As for [`set_nodes`](Self::set_nodes).
    fn from_nodes(nodes: impl IntoIterator<Item: Into<Node>>) -> Result<Self, Error>
    where
        Self: Default,
    {
        Self::default().with_nodes(nodes)
    }

    /// Returns a ring of `nodes` with this ring's settings.
    ///
    /// # Errors
    ///
    /// As for [`set_nodes`](Self::set_nodes).
    fn with_nodes(mut self, nodes: impl IntoIterator<Item: Into<Node>>) -> Result<Self, Error>
    where
        Self: Sized,
    {
        self.set_nodes(collect_nodes(nodes))?;
        Ok(self)
    }

    /// Makes `nodes` the members, remapping as few keys as the algorithm can.
    ///
    /// On most rings the result is that of [`set_nodes`](Self::set_nodes). A ring that
    /// [preserves indices](Capabilities::keeps_places) instead leaves retained nodes in their
    /// buckets, so **its placement depends on the earlier lists**, and a client that starts later
    /// disagrees. [`RingMap::sync`](crate::RingMap::sync) rejects such changes.
    ///
    /// # Errors
    ///
    /// As for [`set_nodes`](Self::set_nodes).
    fn sync_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.set_nodes(nodes)
    }

    /// Appends `node` to the list.
    ///
    /// # Errors
    ///
    /// As for [`set_nodes`](Self::set_nodes).
    fn add(&mut self, node: Node) -> Result<(), Error> {
        self.set_nodes([self.nodes(), &[node]].concat())
    }

    /// Removes the node named `name`. Later nodes shift down, unless the ring documents that its
    /// last node takes the vacated index.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownNode`], or as for [`set_nodes`](Self::set_nodes).
    fn remove(&mut self, name: &str) -> Result<Node, Error> {
        let mut nodes = self.nodes().to_vec();
        let node = nodes.remove(require_index(self, name)?);
        self.set_nodes(nodes).map(|()| node)
    }

    /// Replaces the member that has the name of `node`, to change its weight, zone or down state.
    /// Every node keeps its index, and the history is kept. The default rebuilds the ring, so a
    /// ring that [has history](Self::has_history) must override it.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownNode`], or as for [`set_nodes`](Self::set_nodes).
    fn update_node(&mut self, node: Node) -> Result<(), Error> {
        let index = require_index(self, node.name())?;
        if self.has_history() {
            return Err(Error::Invalid("a ring with history must implement `update_node`".into()));
        }
        let mut nodes = self.nodes().to_vec();
        nodes[index] = node;
        self.set_nodes(nodes)
    }

    /// Returns the index of the node named `name`. The default is a linear search.
    fn find_node(&self, name: &str) -> Option<usize> {
        self.nodes().iter().position(|node| node.name() == name)
    }

    /// Returns whether placement may differ from that of a new ring of the same
    /// [`nodes`](Self::nodes). The default assumes so for any non-empty ring that declares
    /// [`Capabilities::history`].
    fn has_history(&self) -> bool {
        self.capabilities().history && !self.nodes().is_empty()
    }

    /// Returns the owner of `key`, or `None` if no node is live.
    #[inline]
    fn get(&self, key: &[u8]) -> Option<&Node> {
        self.get_hashed(self.hash_key(key)?)
    }

    /// Returns the owner of `hash`.
    #[inline]
    fn get_hashed(&self, hash: u64) -> Option<&Node> {
        self.nodes().get(self.index_hashed(hash)?)
    }

    /// Returns the index of the owner of `key`.
    #[inline]
    fn index(&self, key: &[u8]) -> Option<usize> {
        self.index_hashed(self.hash_key(key)?)
    }

    /// Returns the first node that satisfies `accept`, among the owner of `key` and then its
    /// fallbacks. [`index_where`](Self::index_where) describes the order.
    #[inline]
    fn get_where(
        &self,
        key: impl AsRef<[u8]>,
        mut accept: impl FnMut(&Node) -> bool,
    ) -> Option<&Node>
    where
        Self: Sized,
    {
        let nodes = self.nodes();
        nodes.get(find_accepted(self, key.as_ref(), |index| accept(&nodes[index]))?)
    }

    /// Returns the first index that satisfies `accept`, among the owner of `key` and then its
    /// fallbacks. It is `None` only if the key has no owner or no live node is accepted.
    ///
    /// If the owner is accepted, `accept` is called once. Otherwise it may be called for live nodes
    /// in any order and more than once.
    ///
    /// # Placement
    ///
    /// A key's fallbacks are a permutation of the live nodes, and as stable as its owner. On a ring
    /// with replicas they are the replicas. `docs/placement/fallbacks.md` in the repository
    /// specifies the order on every ring.
    #[inline]
    fn index_where(&self, key: &[u8], accept: &mut dyn FnMut(usize) -> bool) -> Option<usize> {
        find_accepted(self, key, accept)
    }

    /// [`index_where`](Self::index_where) for a hashed key, except that `accept` may be called for
    /// other nodes even if the owner is accepted. The default follows only 64 replicas, so a ring
    /// with replicas should override it.
    fn index_where_hashed(
        &self,
        hash: u64,
        accept: &mut dyn FnMut(usize) -> bool,
    ) -> Option<usize> {
        let nodes = self.nodes();
        if self.capabilities().copies {
            return fallback::find_in_replicas(
                nodes,
                hash,
                &|i| self.copies_hashed(hash, i),
                accept,
            );
        }
        self.index_hashed(hash)?;
        fallback::find_by_rehashing(nodes, hash, |hash| self.index_hashed(hash), accept)
    }

    /// Iterates lazily over the owner of `key` and then every other live node, in the order of
    /// [`index_where`](Self::index_where). It allocates only after the first 16.
    fn fallbacks<K: AsRef<[u8]>>(&self, key: K) -> impl Iterator<Item = &Node>
    where
        Self: Sized,
    {
        iterate_fallbacks(self, self.hash_key(key.as_ref())).map(|index| &self.nodes()[index])
    }

    /// Returns the indices of the first `limit` [`fallbacks`](Self::fallbacks) of `hash`, owner
    /// included, in a new vector. On a ring without replicas the default takes quadratic time;
    /// [`fallback`] has the functions to override it with.
    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        let node_count = self.nodes().len();
        if !self.capabilities().copies {
            let find = |accept: fallback::Accept| self.index_where_hashed(hash, accept);
            return fallback::order_by_search(node_count, &find, limit);
        }
        let mut order = vec![NO_OWNER; limit.min(node_count)];
        let count = self.copies_hashed(hash, &mut order).unwrap_or(0);
        order.truncate(count);
        order
    }

    /// Writes the owner of each key, up to the length of the shorter slice.
    fn get_batch<'a>(&'a self, keys: &[impl AsRef<[u8]>], owners: &mut [Option<&'a Node>])
    where
        Self: Sized,
    {
        let mut indices = [NO_OWNER; BLOCK_SIZE];
        for (keys, owners) in keys.chunks(BLOCK_SIZE).zip(owners.chunks_mut(BLOCK_SIZE)) {
            index_block(self, keys, &mut indices);
            for (owner, &index) in owners.iter_mut().zip(&indices[..keys.len()]) {
                *owner = self.nodes().get(index as usize);
            }
        }
    }

    /// Writes the index of each key's owner, or [`NO_OWNER`], up to the length of the shorter
    /// slice.
    fn index_batch(&self, keys: &[&[u8]], indices: &mut [u32]) {
        for (keys, indices) in keys.chunks(BLOCK_SIZE).zip(indices.chunks_mut(BLOCK_SIZE)) {
            index_block(self, keys, indices);
        }
    }

    /// [`index_batch`](Self::index_batch) for hashed keys.
    #[inline]
    fn index_hashed_batch(&self, hashes: &[u64], indices: &mut [u32]) {
        for (index, &hash) in indices.iter_mut().zip(hashes) {
            *index = self.index_hashed(hash).map_or(NO_OWNER, |index| index as u32);
        }
    }

    /// Returns `K` distinct replicas of `key` in order of preference, the owner first. There are
    /// fewer only if fewer nodes are live.
    ///
    /// # Errors
    ///
    /// [`Error::NoCopies`] if the algorithm has no replicas.
    fn get_copies<const K: usize>(
        &self,
        key: impl AsRef<[u8]>,
    ) -> Result<impl Iterator<Item = &Node>, Error>
    where
        Self: Sized,
    {
        let mut indices = [NO_OWNER; K];
        let count = self.copies(key.as_ref(), &mut indices)?;
        Ok(indices.into_iter().take(count).filter_map(|index| self.nodes().get(index as usize)))
    }

    /// [`get_copies`](Self::get_copies) with a replication factor chosen at run time. It allocates
    /// only if `count` exceeds 16.
    ///
    /// # Errors
    ///
    /// [`Error::NoCopies`] if the algorithm has no replicas.
    fn get_replicas(
        &self,
        key: impl AsRef<[u8]>,
        count: usize,
    ) -> Result<impl Iterator<Item = &Node>, Error>
    where
        Self: Sized,
    {
        let indices = find_replicas(self, key.as_ref(), count)?;
        Ok(indices.filter_map(|index| self.nodes().get(index)))
    }

    /// Fills `indices` with the replicas of `key`, and returns how many it wrote.
    ///
    /// # Errors
    ///
    /// [`Error::NoCopies`] if the algorithm has no replicas.
    #[inline]
    fn copies(&self, key: &[u8], indices: &mut [u32]) -> Result<usize, Error> {
        match self.hash_key(key) {
            Some(hash) => self.copies_hashed(hash, indices),
            None if self.capabilities().copies => Ok(0),
            None => Err(Error::NoCopies),
        }
    }

    /// [`copies`](Self::copies) for a hashed key.
    ///
    /// # Errors
    ///
    /// [`Error::NoCopies`] if the algorithm has no replicas.
    fn copies_hashed(&self, _hash: u64, _indices: &mut [u32]) -> Result<usize, Error> {
        Err(Error::NoCopies)
    }

    /// Builds the ring's fast path for zone-aware replicas, if it has one. `zone_ids` numbers the
    /// live nodes' zones from 0.
    #[doc(hidden)]
    fn zone_search(&self, _zone_ids: &[u32]) -> Option<Arc<dyn ZoneSearch>> {
        None
    }

    /// Builds a search over the live nodes whose entry in `is_included` is true, if the ring can.
    #[doc(hidden)]
    fn subset_search(&self, _is_included: &[bool]) -> Option<Arc<dyn SubsetSearch>> {
        None
    }

    /// Returns a circular table in which a key's replicas are the distinct owners from its slot on.
    /// Such a ring's subset searches must call `accept` in replica order.
    #[doc(hidden)]
    fn circle_owners(&self) -> Option<&OwnerTable> {
        None
    }

    /// Returns the slot of `hash` in [`circle_owners`](Self::circle_owners).
    #[doc(hidden)]
    fn find_circle_slot(&self, _hash: u64) -> Option<usize> {
        None
    }

    /// Returns each node's exact fraction of the hash space, computed from arcs or table entries,
    /// or `None` if the algorithm has neither.
    fn shares(&self) -> Option<Vec<f64>> {
        None
    }

    /// Limits this ring to the SIMD level `tier` or lower.
    fn set_tier(&mut self, _tier: Tier) {}
}

fn require_index(ring: &(impl Ring + ?Sized), name: &str) -> Result<usize, Error> {
    ring.find_node(name).ok_or_else(|| Error::UnknownNode(name.to_owned()))
}

fn measure_list_bytes(nodes: &[Node]) -> usize {
    Members::new(nodes.to_vec()).map_or(0, |members| members.heap_bytes())
}

#[inline]
fn index_block<R: Ring + ?Sized>(ring: &R, keys: &[impl AsRef<[u8]>], indices: &mut [u32]) {
    let index_hashes =
        |hashes: &[u64], indices: &mut [u32]| ring.index_hashed_batch(hashes, indices);
    lookup::index_block(keys, indices, |key| ring.hash_key(key), index_hashes);
}

/// [`Ring::index_where`], with `accept` inlined into the common case of an accepted owner.
#[inline(always)]
fn find_accepted<R: Ring + ?Sized>(
    ring: &R,
    key: &[u8],
    mut accept: impl FnMut(usize) -> bool,
) -> Option<usize> {
    let hash = ring.hash_key(key)?;
    let owner = ring.index_hashed(hash)?;
    if accept(owner) { Some(owner) } else { find_after_owner(ring, hash, owner, accept) }
}

/// Continues a lookup whose `owner` was rejected.
#[cold]
#[inline(never)]
pub(crate) fn find_after_owner<R: Ring + ?Sized>(
    ring: &R,
    hash: u64,
    owner: usize,
    mut accept: impl FnMut(usize) -> bool,
) -> Option<usize> {
    ring.index_where_hashed(hash, &mut |index| index != owner && accept(index))
}

/// Returns the indices of the first `count` replicas of `key`.
#[inline]
pub(crate) fn find_replicas<R: Ring>(
    ring: &R,
    key: &[u8],
    count: usize,
) -> Result<impl Iterator<Item = usize> + use<R>, Error> {
    let mut inline = [0; INLINE_COUNT];
    let inline_count = ring.copies(key, inline.get_mut(..count).unwrap_or_default())?;
    let hash = if count > INLINE_COUNT { ring.hash_key(key) } else { None };
    let heap = hash.map_or_default(|hash| ring.fallback_order(hash, count));
    Ok(inline.into_iter().take(inline_count).chain(heap).map(|index| index as usize))
}

/// Iterates lazily over the indices of the owner and fallbacks of `hash`.
pub(crate) fn iterate_fallbacks(
    ring: &impl Ring,
    hash: Option<u64>,
) -> impl Iterator<Item = usize> {
    let extend_inline = move |order: &mut [u32; INLINE_COUNT], known_count: usize| {
        if known_count == 0 {
            order[0] = ring.index_hashed(hash?)? as u32;
        } else if ring.capabilities().copies {
            // Each call starts again from the owner, so the length grows geometrically.
            return ring.copies_hashed(hash?, &mut order[..INLINE_COUNT.min(4 * known_count)]).ok();
        } else {
            let mut is_new = |index| !order[..known_count].contains(&(index as u32));
            order[known_count] = ring.index_where_hashed(hash?, &mut is_new)? as u32;
        }
        Some(known_count + 1)
    };
    let compute_prefix = move |limit| hash.map_or_default(|hash| ring.fallback_order(hash, limit));
    lookup::iterate_order(extend_inline, compute_prefix)
}
