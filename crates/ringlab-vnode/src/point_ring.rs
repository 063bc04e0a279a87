use std::{mem, sync::Arc};

use ringlab_core::{
    Capabilities, Error, Members, Movement, NO_OWNER, Node, OwnerTable, Ring, SubsetSearch,
    fallback::Accept,
};

use crate::{
    builder::CircleBuilder,
    circle::{Circle, Position, Rank},
    edit::MembershipDiff,
    layout::{Layout, Totals},
};

/// The maximum number of points in a ring.
pub const MAX_POINTS: usize = 50_000_000;

/// A ring of points on a circle, positioned by a [`Layout`].
///
/// [`set_nodes`](Ring::set_nodes) builds the ring. If the layout's movement is minimal, the other
/// membership changes edit only the affected nodes' points, and rebuild when those are many or the
/// point count has drifted by more than a few percent since the last build.
#[derive(Clone, Debug)]
pub struct PointRing<L: Layout> {
    layout: L,
    members: Members,
    circle: Circle<L::Position>,
    /// The number of nodes that have a point.
    max_replicas: usize,
    is_any_down: bool,
}

impl<L: Layout> PointRing<L> {
    /// Creates an empty ring.
    pub fn new(layout: L) -> Self {
        let circle = Circle::from_points(Vec::new(), 0);
        Self { layout, members: Members::default(), circle, max_replicas: 0, is_any_down: false }
    }

    ringlab_core::impl_key_lookups!();

    /// Returns the points.
    #[doc(hidden)]
    #[inline]
    pub fn circle(&self) -> &Circle<L::Position> {
        &self.circle
    }

    /// Validates `members` and returns each one's point count.
    fn count_points(&self, members: &Members) -> Result<Vec<usize>, Error> {
        if !L::CAPABILITIES.weights {
            members.check_equal_weights()?;
        }
        let mut totals = Totals::default();
        for node in members.iter() {
            let weight = self.layout.weight(node)?;
            totals.nodes += usize::from(weight > 0);
            totals.weight += u64::from(weight);
        }
        let counts = members.iter().map(|node| self.layout.point_count(node, totals));
        let points = counts.clone().map(u128::from).sum();
        if points > MAX_POINTS as u128 {
            return Err(Error::TooManyPoints { points, limit: MAX_POINTS });
        }
        Ok(counts.map(|count| count as usize).collect())
    }

    /// Replaces the members, editing the circle in place if `may_edit` and that is cheaper.
    fn replace_members(&mut self, members: Members, may_edit: bool) -> Result<(), Error> {
        let point_counts = self.count_points(&members)?;
        let previous = mem::replace(&mut self.members, members);
        if !may_edit || self.edit_circle(&previous, &point_counts).is_none() {
            self.build_circle(&point_counts);
        }
        self.is_any_down = self.members.iter().any(Node::is_down);
        self.max_replicas = point_counts.iter().filter(|&&count| count > 0).count();
        Ok(())
    }

    fn build_circle(&mut self, point_counts: &[usize]) {
        let (layout, nodes) = (&self.layout, &self.members);
        let order = sort_indices(nodes.len(), &|a, b| layout.precedence(nodes, a, b));
        self.circle = CircleBuilder { layout, nodes, order: &order, point_counts }.build();
    }

    /// Returns `None` if the circle must be built instead.
    fn edit_circle(&mut self, previous: &Members, point_counts: &[usize]) -> Option<()> {
        // Only minimal movement guarantees that the retained nodes' points are unchanged.
        let is_narrow = |nodes: &Members| nodes.len() <= OwnerTable::NARROW_NODES;
        if L::CAPABILITIES.movement != Movement::Minimal
            || is_narrow(previous) != is_narrow(&self.members)
        {
            return None;
        }
        let diff = MembershipDiff::new(previous, &self.members);
        let previous_counts = self.count_points(previous).ok()?;
        let removed_count = diff.removed.iter().map(|&index| previous_counts[index]).sum();
        let added_count = diff.added.iter().map(|&index| point_counts[index]).sum();
        let are_ties_preserved = diff.is_order_preserved || L::CAPABILITIES.any_order;
        if !are_ties_preserved || !self.circle.is_worth_editing(removed_count, added_count) {
            return None;
        }
        let removed = self.list_points(previous, &previous_counts, &diff.removed);
        let added = self.list_points(&self.members, point_counts, &diff.added);
        let precedes = |a, b| self.layout.precedence(&self.members, a, b).is_lt();
        self.circle.edit(&removed, diff.new_indices.as_deref(), &added, &precedes)
    }

    fn list_points(
        &self,
        nodes: &[Node],
        point_counts: &[usize],
        indices: &[usize],
    ) -> Vec<(L::Position, u32)> {
        let mut points = Vec::with_capacity(indices.iter().map(|&i| point_counts[i]).sum());
        for &index in indices {
            let emit = |position| points.push((position, index as u32));
            self.layout.points(&nodes[index], point_counts[index], emit);
        }
        points
    }

    #[inline(always)]
    fn find_owner(&self, rank: Rank) -> Option<usize> {
        match self.is_any_down {
            true => self.layout.owner_while_down(&self.circle, rank, &self.members),
            false => self.circle.owner(rank),
        }
    }
}

fn sort_indices(count: usize, compare: &dyn Fn(usize, usize) -> std::cmp::Ordering) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..count).collect();
    indices.sort_unstable_by(|&a, &b| compare(a, b));
    indices
}

impl<L: Layout + Default> Default for PointRing<L> {
    fn default() -> Self {
        Self::new(L::default())
    }
}

impl<L: Layout> Ring for PointRing<L> {
    fn capabilities(&self) -> Capabilities {
        L::CAPABILITIES
    }

    #[inline]
    fn nodes(&self) -> &[Node] {
        &self.members
    }

    fn find_node(&self, name: &str) -> Option<usize> {
        self.members.find(name)
    }

    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.replace_members(Members::new(nodes)?, false)
    }

    fn sync_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.replace_members(Members::new(nodes)?, true)
    }

    fn add(&mut self, node: Node) -> Result<(), Error> {
        let mut members = self.members.clone();
        members.push(node)?;
        self.replace_members(members, true)
    }

    fn remove(&mut self, name: &str) -> Result<Node, Error> {
        let mut members = self.members.clone();
        let node = members.remove(members.position(name)?);
        self.replace_members(members, true).map(|()| node)
    }

    fn update_node(&mut self, node: Node) -> Result<(), Error> {
        let mut members = self.members.clone();
        members.update(node)?;
        self.replace_members(members, true)
    }

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.layout.hash_key(key)
    }

    #[inline(always)]
    fn index_hashed(&self, hash: u64) -> Option<usize> {
        self.find_owner(self.circle.rank(Position::from_hash(hash))?)
    }

    fn index_hashed_batch(&self, hashes: &[u64], indices: &mut [u32]) {
        for (index, &hash) in indices.iter_mut().zip(hashes) {
            let rank = self.circle.search(Position::from_hash(hash));
            *index = rank.and_then(|rank| self.find_owner(rank)).map_or(NO_OWNER, |i| i as u32);
        }
    }

    fn index_where_hashed(&self, hash: u64, accept: Accept) -> Option<usize> {
        self.index_hashed(hash)?;
        self.circle.find_fallback(hash, &self.members, !L::KEEPS_HIDDEN_POINTS, accept)
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        let limit = self.index_hashed(hash).map_or(0, |_| limit);
        self.circle.list_fallbacks(hash, &self.members, !L::KEEPS_HIDDEN_POINTS, limit)
    }

    #[inline]
    fn copies_hashed(&self, hash: u64, indices: &mut [u32]) -> Result<usize, Error> {
        if !L::CAPABILITIES.copies {
            return Err(Error::NoCopies);
        }
        let count = indices.len().min(self.max_replicas);
        self.circle.fill_replicas(hash, &mut indices[..count]);
        Ok(count)
    }

    fn subset_search(&self, is_included: &[bool]) -> Option<Arc<dyn SubsetSearch>> {
        let circle = &self.circle;
        let get_point = |rank| {
            let owner = circle.owner(rank).filter(|&owner| is_included[owner])?;
            Some((circle.position(rank)?, owner as u32))
        };
        let points = circle.ranks().filter_map(get_point).collect();
        Some(Arc::new(Circle::from_points(points, is_included.len())))
    }

    fn circle_owners(&self) -> Option<&OwnerTable> {
        Some(&self.circle.owners)
    }

    #[inline]
    fn find_circle_slot(&self, hash: u64) -> Option<usize> {
        self.circle.rank(Position::from_hash(hash)).map(|rank| rank.0)
    }

    fn shares(&self) -> Option<Vec<f64>> {
        let mut shares = vec![0.0; self.members.len()];
        for (rank, arc) in self.circle.arcs() {
            if let Some(owner) = self.find_owner(rank) {
                shares[owner] += arc;
            }
        }
        Some(shares)
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.members.heap_bytes() + self.circle.memory_bytes()
    }
}
