use crate::{
    Capabilities, Error, KeyHasher, Members, NO_OWNER, Node, Ring, Tier, Xxh3,
    fallback::{Accept, find_by_rehashing, order_by_rehashing},
};

/// A function from hashes to the bucket numbers `0..count`. [`BucketRing`] maps those to nodes.
pub trait Buckets: Clone + Send + Sync {
    /// The guarantees of a ring over this function.
    const CAPABILITIES: Capabilities;

    /// Prepares for `count` buckets, treating 0 as 1, at the SIMD level `tier` or lower.
    fn new(count: u32, tier: Tier) -> Self;

    /// Prepares for `count` buckets, treating 0 as 1, at this CPU's highest SIMD level.
    fn with_count(count: u32) -> Self {
        Self::new(count, Tier::Avx512)
    }

    /// Returns the bucket of `hash`.
    fn bucket(&self, hash: u64) -> u32;

    /// Writes the bucket of each hash, up to the length of the shorter slice.
    #[inline]
    fn bucket_batch(&self, hashes: &[u64], buckets: &mut [u32]) {
        for (bucket, &hash) in buckets.iter_mut().zip(hashes) {
            *bucket = self.bucket(hash);
        }
    }
}

/// A ring in which the node at index `i` owns bucket `i`, so every client must list the nodes in
/// the same order. Removing a node moves the last node to its index. Unequal weights are rejected.
///
/// A node that is down or has weight 0 keeps its bucket. Each of its keys goes to the key's first
/// [fallback](Ring::index_where), and no other key is remapped.
#[derive(Clone, Debug)]
pub struct BucketRing<B, H = Xxh3> {
    state: BucketState<B>,
    hasher: H,
}

/// The part of a [`BucketRing`] that is compiled once for all hashers.
#[derive(Clone, Debug)]
struct BucketState<B> {
    members: Members,
    /// `None` while no node is live.
    buckets: Option<B>,
    is_all_live: bool,
    tier: Tier,
}

impl<B: Buckets> BucketState<B> {
    /// Recomputes the fields that derive from `members`, in constant time.
    fn refresh(&mut self) {
        let (node_count, live_count) = (self.members.len(), self.members.live_count());
        self.buckets = (live_count > 0).then(|| B::new(node_count as u32, self.tier));
        self.is_all_live = live_count == node_count;
    }

    /// Returns the index of the owner of a `hash` that maps to `bucket`.
    #[inline(never)]
    fn find_live_owner(&self, hash: u64, bucket: u32) -> Option<usize> {
        match self.members[bucket as usize].weight() {
            0 => self.find_accepted(hash, &mut |_| true),
            _ => Some(bucket as usize),
        }
    }

    fn find_accepted(&self, hash: u64, accept: Accept) -> Option<usize> {
        let buckets = self.buckets.as_ref()?;
        find_by_rehashing(&self.members, hash, |hash| Some(buckets.bucket(hash) as usize), accept)
    }

    fn list_fallbacks(&self, hash: u64, limit: usize) -> Vec<u32> {
        let locate = |hash| Some(self.buckets.as_ref()?.bucket(hash) as usize);
        order_by_rehashing(&self.members, hash, locate, limit)
    }

    #[inline]
    fn index_batch(&self, hashes: &[u64], indices: &mut [u32]) {
        let Some(buckets) = &self.buckets else {
            return indices.iter_mut().take(hashes.len()).for_each(|index| *index = NO_OWNER);
        };
        buckets.bucket_batch(hashes, indices);
        if !self.is_all_live {
            for (index, &hash) in indices.iter_mut().zip(hashes) {
                *index = self.find_live_owner(hash, *index).map_or(NO_OWNER, |index| index as u32);
            }
        }
    }
}

/// Orders `nodes` as [`BucketRing::sync_nodes`] specifies.
fn preserve_indices(previous: &[Node], nodes: Vec<Node>) -> Result<Vec<Node>, Error> {
    let listed = Members::new(nodes)?;
    let (mut slots, added) = listed.diff(previous);
    let out_of_range = slots.split_off(listed.len().min(slots.len()));
    slots.resize(listed.len(), None);
    let mut unassigned = added.into_iter().chain(out_of_range.into_iter().flatten());
    Ok(slots.into_iter().filter_map(|slot| slot.or_else(|| unassigned.next())).cloned().collect())
}

impl<B: Buckets, H: KeyHasher> BucketRing<B, H> {
    /// Creates an empty ring that hashes keys with `hasher`.
    pub fn with_hasher(hasher: H) -> Self {
        let members = Members::default();
        let state = BucketState { members, buckets: None, is_all_live: true, tier: Tier::Avx512 };
        Self { state, hasher }
    }

    crate::impl_key_lookups!();
}

impl<B: Buckets> Default for BucketRing<B> {
    fn default() -> Self {
        Self::with_hasher(Xxh3)
    }
}

impl<B: Buckets, H: KeyHasher> Ring for BucketRing<B, H> {
    fn capabilities(&self) -> Capabilities {
        Capabilities { keeps_places: true, ..B::CAPABILITIES }
    }

    #[inline]
    fn nodes(&self) -> &[Node] {
        &self.state.members
    }

    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        let members = Members::new(nodes)?;
        members.check_equal_weights()?;
        self.state.members = members;
        self.state.refresh();
        Ok(())
    }

    /// A retained node keeps its index if that is below the new node count. The other indices go,
    /// in ascending order, to the added nodes in listed order and then to the remaining nodes.
    fn sync_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.set_nodes(preserve_indices(self.nodes(), nodes)?)
    }

    fn add(&mut self, node: Node) -> Result<(), Error> {
        self.state.members.check_same_weight(&node)?;
        self.state.members.push(node)?;
        self.state.refresh();
        Ok(())
    }

    fn remove(&mut self, name: &str) -> Result<Node, Error> {
        let node = self.state.members.swap_remove(self.state.members.position(name)?);
        self.state.refresh();
        Ok(node)
    }

    fn update_node(&mut self, node: Node) -> Result<(), Error> {
        self.state.members.check_same_weight(&node)?;
        self.state.members.update(node)?;
        self.state.refresh();
        Ok(())
    }

    fn find_node(&self, name: &str) -> Option<usize> {
        self.state.members.find(name)
    }

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.hasher.hash_key(key)
    }

    #[inline]
    fn index_hashed(&self, hash: u64) -> Option<usize> {
        let state = &self.state;
        let bucket = state.buckets.as_ref()?.bucket(hash);
        if state.is_all_live { Some(bucket as usize) } else { state.find_live_owner(hash, bucket) }
    }

    fn index_where_hashed(&self, hash: u64, accept: Accept) -> Option<usize> {
        self.state.find_accepted(hash, accept)
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        self.state.list_fallbacks(hash, limit)
    }

    #[inline]
    fn index_hashed_batch(&self, hashes: &[u64], indices: &mut [u32]) {
        self.state.index_batch(hashes, indices);
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.state.members.heap_bytes()
    }

    fn set_tier(&mut self, tier: Tier) {
        self.state.tier = tier;
        self.state.refresh();
    }
}
