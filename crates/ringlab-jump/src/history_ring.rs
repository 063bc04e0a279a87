use std::fmt::Debug;

use ringlab_core::{
    Balance, Capabilities, Error, KeyHasher, MAX_NODES, Members, Movement, NO_OWNER, Node, Ring,
    Tier, Xxh3,
    fallback::{Accept, find_by_rehashing, order_by_rehashing},
};

use crate::{history::History, slot_table::SlotTable};

/// The algorithm of a [`HistoryRing`], which maps hashes to the occupied slots of a non-empty
/// table. The table's type is private, so other crates can use this trait only as a bound.
pub trait SlotAlgorithm: Clone + Debug + Default + Send + Sync + 'static {
    /// Whether [`find_replicas`](Self::find_replicas) is implemented.
    const HAS_REPLICAS: bool = false;

    /// Returns an error if the algorithm cannot have `slot_count` slots.
    fn check_slot_count(&self, _slot_count: usize) -> Result<(), Error> {
        Ok(())
    }

    /// Prepares for a table of `slot_count` slots, with SIMD code at or below `tier`.
    fn resize(&mut self, slot_count: u32, tier: Tier);

    /// Returns the index of the node for `hash`, whether or not that node is live.
    fn locate(&self, table: &SlotTable, hash: u64) -> u32;

    /// Writes [`locate`](Self::locate) of each hash.
    fn locate_batch(&self, table: &SlotTable, hashes: &[u64], indices: &mut [u32]) {
        for (index, &hash) in indices.iter_mut().zip(hashes) {
            *index = self.locate(table, hash);
        }
    }

    /// Implements [`Ring::index_where_hashed`].
    fn find_accepted(
        &self,
        table: &SlotTable,
        nodes: &[Node],
        hash: u64,
        accept: Accept,
    ) -> Option<usize> {
        find_by_rehashing(nodes, hash, |hash| Some(self.locate(table, hash) as usize), accept)
    }

    /// Fills `indices` with the first nodes that satisfy `is_live`. There are enough of them.
    fn find_replicas(
        &self,
        _table: &SlotTable,
        _hash: u64,
        _is_live: impl Fn(u32) -> bool,
        _indices: &mut [u32],
    ) {
    }
}

/// A ring that keeps each node in a numbered slot, so that any node can be removed and only its
/// keys are remapped. Use it as a [`MementoRing`](crate::MementoRing),
/// [`AnchorRing`](crate::AnchorRing), [`DxRing`](crate::DxRing) or
/// [`ChooseKRing`](crate::ChooseKRing). Unequal weights are rejected.
///
/// **A node list does not determine the placement.** Clients agree only if they apply the same
/// changes in the same order, or restore the same [`History`].
///
/// ```
/// use ringlab_jump::{MementoRing, Ring};
///
/// let mut ring = MementoRing::from_nodes(["a", "b", "c", "d"])?;
/// ring.remove("b")?;
///
/// let mut other_client = MementoRing::default();
/// other_client.restore(ring.history())?;
/// assert_eq!(other_client.get(b"user:42"), ring.get(b"user:42"));
/// # Ok::<(), ringlab_jump::Error>(())
/// ```
///
/// An added node takes the slot vacated last, so a node regains its keys only if it was the last to
/// be removed. In [`nodes`](Ring::nodes), the last node takes the index of a removed one.
/// `docs/placement/history.md` in the repository specifies how slots are assigned.
///
/// A node that is down or has weight 0 keeps its slot. Each of its keys goes to the key's first
/// [fallback](Ring::index_where).
#[derive(Clone, Debug)]
pub struct HistoryRing<A, H = Xxh3> {
    members: Members,
    table: SlotTable,
    algorithm: A,
    /// Whether there is a member and every member is live.
    is_all_live: bool,
    hasher: H,
    tier: Tier,
}

impl<A: SlotAlgorithm, H: KeyHasher> HistoryRing<A, H> {
    /// Returns an empty ring that hashes keys with `hasher`.
    pub fn with_hasher(hasher: H) -> Self {
        Self::with_algorithm(A::default(), hasher)
    }

    ringlab_core::impl_key_lookups!();

    pub(crate) fn with_algorithm(algorithm: A, hasher: H) -> Self {
        let (members, table) = Default::default();
        Self { members, table, algorithm, is_all_live: false, hasher, tier: Tier::Avx512 }
    }

    /// Returns the state that another client needs to place every key as this ring does.
    pub fn history(&self) -> History {
        let indices = (0..self.table.slot_count()).filter_map(|s| self.table.get_node_index(s));
        History {
            nodes: indices.map(|index| self.members[index as usize].clone()).collect(),
            vacated: self.table.vacated().to_vec(),
        }
    }

    /// Replaces the members and the history. The nodes are then listed in slot order.
    ///
    /// # Errors
    ///
    /// If [`set_nodes`](Ring::set_nodes) would reject the nodes, or no ring of this capacity could
    /// have produced `history`.
    pub fn restore(&mut self, history: History) -> Result<(), Error> {
        let slot_count = history.nodes.len() + history.vacated.len();
        if slot_count > MAX_NODES {
            return Err(Error::TooManyNodes);
        }
        self.algorithm.check_slot_count(slot_count)?;
        let members = Members::new(history.nodes)?;
        members.check_equal_weights()?;
        self.table = SlotTable::new(members.len(), &history.vacated)?;
        self.members = members;
        self.refresh();
        Ok(())
    }

    /// Recomputes the fields that derive from the members, in constant time.
    fn refresh(&mut self) {
        self.is_all_live = self.members.live_count() == self.members.len().max(1);
        self.algorithm.resize(self.table.slot_count(), self.tier);
    }

    /// `indices` must not be longer than the number of live nodes.
    #[inline]
    fn fill_replicas(&self, hash: u64, indices: &mut [u32]) {
        if !indices.is_empty() {
            let is_live =
                |index: u32| self.is_all_live || self.members[index as usize].weight() > 0;
            self.algorithm.find_replicas(&self.table, hash, is_live, indices);
        }
    }

    #[inline(never)]
    fn find_live_owner(&self, hash: u64) -> Option<usize> {
        let index =
            (self.members.live_count() > 0).then(|| self.algorithm.locate(&self.table, hash))?;
        match self.members[index as usize].weight() {
            0 => self.index_where_hashed(hash, &mut |_| true),
            _ => Some(index as usize),
        }
    }
}

impl<A: SlotAlgorithm> Default for HistoryRing<A> {
    fn default() -> Self {
        Self::with_hasher(Xxh3)
    }
}

impl<A: SlotAlgorithm, H: KeyHasher> Ring for HistoryRing<A, H> {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            copies: A::HAS_REPLICAS,
            history: true,
            keeps_places: true,
            ..Capabilities::new(Movement::Minimal, Balance::Even)
        }
    }

    #[inline]
    fn nodes(&self) -> &[Node] {
        &self.members
    }

    /// Starts a new history.
    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.restore(History { nodes, vacated: Vec::new() })
    }

    /// Continues the history. The nodes removed last regain their keys when they return, if they
    /// are listed in the same order as before.
    fn sync_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.restore(self.history().sync(&Members::new(nodes)?))
    }

    fn add(&mut self, node: Node) -> Result<(), Error> {
        self.algorithm.check_slot_count(self.members.len() + 1)?;
        self.members.check_same_weight(&node)?;
        self.members.push(node)?;
        self.table.push();
        self.refresh();
        Ok(())
    }

    fn remove(&mut self, name: &str) -> Result<Node, Error> {
        let index = self.members.position(name)?;
        let node = self.members.swap_remove(index);
        self.table.swap_remove(index);
        self.refresh();
        Ok(node)
    }

    fn update_node(&mut self, node: Node) -> Result<(), Error> {
        self.members.check_same_weight(&node)?;
        self.members.update(node)?;
        self.refresh();
        Ok(())
    }

    fn find_node(&self, name: &str) -> Option<usize> {
        self.members.find(name)
    }

    fn has_history(&self) -> bool {
        !self.table.is_identity()
    }

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.hasher.hash_key(key)
    }

    #[inline]
    fn index_hashed(&self, hash: u64) -> Option<usize> {
        match self.is_all_live {
            true => Some(self.algorithm.locate(&self.table, hash) as usize),
            false => self.find_live_owner(hash),
        }
    }

    fn index_where_hashed(&self, hash: u64, accept: Accept) -> Option<usize> {
        if self.members.live_count() == 0 {
            return None;
        }
        self.algorithm.find_accepted(&self.table, &self.members, hash, accept)
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        let limit = limit.min(self.members.live_count());
        if !A::HAS_REPLICAS && limit > 0 {
            let locate = |hash| Some(self.algorithm.locate(&self.table, hash) as usize);
            return order_by_rehashing(&self.members, hash, locate, limit);
        }
        let mut order = vec![0; limit];
        self.fill_replicas(hash, &mut order);
        order
    }

    fn index_hashed_batch(&self, hashes: &[u64], indices: &mut [u32]) {
        if self.is_all_live {
            return self.algorithm.locate_batch(&self.table, hashes, indices);
        }
        for (index, &hash) in indices.iter_mut().zip(hashes) {
            *index = self.find_live_owner(hash).map_or(NO_OWNER, |index| index as u32);
        }
    }

    #[inline]
    fn copies_hashed(&self, hash: u64, indices: &mut [u32]) -> Result<usize, Error> {
        if !A::HAS_REPLICAS {
            return Err(Error::NoCopies);
        }
        let replica_count = indices.len().min(self.members.live_count());
        self.fill_replicas(hash, &mut indices[..replica_count]);
        Ok(replica_count)
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.members.heap_bytes() + self.table.heap_bytes()
    }

    fn set_tier(&mut self, tier: Tier) {
        self.tier = tier;
        self.refresh();
    }
}
