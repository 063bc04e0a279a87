//! Clockwise walks that find replicas and fallbacks.

use ringlab_core::{
    MAX_NODES, Node, SubsetSearch,
    fallback::{Accept, find_by_name_hash, order_by_preference},
};

use crate::circle::{Circle, Position, Rank};

/// After this many points, a walk checks that some node is accepted before it continues.
const LONG_WALK_POINTS: usize = 64;

/// Up to this many replicas, duplicates are detected by a linear search.
const MAX_LINEAR_REPLICAS: usize = 32;

impl<P: Position> Circle<P> {
    /// Iterates once around the circle from `from`, yielding each point's distance and owner.
    #[inline]
    pub fn points_from(&self, from: P) -> impl Iterator<Item = (u64, usize)> {
        let distance_to = move |to: P| P::from_hash(to.into().wrapping_sub(from.into())).into();
        let ranks = self.rank(from).into_iter().flat_map(|rank| self.ranks_from(rank));
        ranks.filter_map(move |rank| Some((distance_to(self.position(rank)?), self.owner(rank)?)))
    }

    /// Returns the first of `nodes` clockwise from `hash` that is up and accepted, or else an
    /// accepted node that has no point. If `skips_collisions`, only the first point at each
    /// position counts.
    pub fn find_fallback(
        &self,
        hash: u64,
        nodes: &[Node],
        skips_collisions: bool,
        accept: Accept,
    ) -> Option<usize> {
        let mut owners = self.iterate_owners(hash, skips_collisions);
        let mut is_eligible = |index: usize| !nodes[index].is_down() && accept(index);
        if let Some(index) = owners.by_ref().take(LONG_WALK_POINTS).find(|&i| is_eligible(i)) {
            return Some(index);
        }
        // libmemcached gives points to nodes of weight 0, so those need the walk too.
        let may_find = (0..nodes.len()).any(|i| nodes[i].weight() > 0 && is_eligible(i))
            || nodes.iter().any(|node| node.listed_weight() == 0);
        let found = may_find.then(|| owners.find(|&index| is_eligible(index))).flatten();
        found.or_else(|| find_by_name_hash(nodes, hash, accept))
    }

    /// Returns the first `limit` nodes in the order of [`find_fallback`](Self::find_fallback).
    pub fn list_fallbacks(
        &self,
        hash: u64,
        nodes: &[Node],
        skips_collisions: bool,
        limit: usize,
    ) -> Vec<u32> {
        let owners = self.iterate_owners(hash, skips_collisions);
        order_by_preference(nodes, hash, &mut owners.filter(|&i| !nodes[i].is_down()), limit)
    }

    fn iterate_owners(&self, hash: u64, skips_collisions: bool) -> impl Iterator<Item = usize> {
        let mut previous = None;
        self.points_from(P::from_hash(hash)).filter_map(move |(distance, owner)| {
            (!skips_collisions || previous.replace(distance) != Some(distance)).then_some(owner)
        })
    }

    /// Fills `indices` with the distinct owners clockwise from `hash`. There must be enough.
    #[inline]
    pub(crate) fn fill_replicas(&self, hash: u64, indices: &mut [u32]) {
        match (self.rank(P::from_hash(hash)), indices.len()) {
            (None, _) | (_, 0) => {}
            (Some(rank), ..=MAX_LINEAR_REPLICAS) => {
                self.fill_owners(rank, indices, |found, owner| found.iter().all(|&i| i != owner));
            }
            (Some(rank), _) => self.fill_many_replicas(rank, indices),
        }
    }

    /// Not inlined, so that short walks do not pay for this stack frame.
    #[inline(never)]
    fn fill_many_replicas(&self, rank: Rank, indices: &mut [u32]) {
        let mut seen = [0u64; MAX_NODES.div_ceil(64)];
        self.fill_owners(rank, indices, |_, owner| {
            let (word, bit) = (&mut seen[owner as usize / 64], 1 << (owner % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        });
    }

    /// Fills `indices` with the owners from `rank` on for which `is_new(found so far, owner)`
    /// holds.
    #[inline]
    fn fill_owners(
        &self,
        rank: Rank,
        indices: &mut [u32],
        mut is_new: impl FnMut(&[u32], u32) -> bool,
    ) {
        let mut count = 0;
        for owner in self.ranks_from(rank).filter_map(|rank| self.owner(rank)) {
            if is_new(&indices[..count], owner as u32) {
                indices[count] = owner as u32;
                count += 1;
                if count == indices.len() {
                    break;
                }
            }
        }
    }
}

impl<P: Position> SubsetSearch for Circle<P> {
    fn find_accepted(&self, hash: u64, accept: Accept) -> Option<usize> {
        let ranks = self.ranks_from(self.rank(P::from_hash(hash))?);
        ranks.filter_map(|rank| self.owner(rank)).find(|&owner| accept(owner))
    }

    fn memory_bytes(&self) -> usize {
        2 * size_of::<usize>() + size_of::<Self>() + Circle::memory_bytes(self)
    }
}
