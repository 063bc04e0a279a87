use std::{mem, ops::Deref};

use hashbrown::HashTable;

use crate::{Error, KeyHasher, MAX_NODES, Node, Xxh3};

/// A validated node list, for implementing [`Ring`](crate::Ring): at most [`MAX_NODES`] nodes with
/// distinct names, and lookup by name in constant time.
#[derive(Clone, Debug, Default)]
pub struct Members {
    nodes: Vec<Node>,
    by_name: HashTable<u32>,
    live_count: usize,
    total_weight: u64,
}

/// Collects at most `MAX_NODES + 1` nodes, so that an endless iterator is rejected as too long.
pub(crate) fn collect_nodes(nodes: impl IntoIterator<Item: Into<Node>>) -> Vec<Node> {
    nodes.into_iter().take(MAX_NODES + 1).map(Into::into).collect()
}

fn hash_name(name: &str) -> u64 {
    Xxh3.hash(name.as_bytes())
}

impl Members {
    /// Creates a list of `nodes` in the order given.
    ///
    /// # Errors
    ///
    /// [`Error::DuplicateNode`] or [`Error::TooManyNodes`].
    pub fn new(nodes: Vec<Node>) -> Result<Self, Error> {
        if nodes.len() > MAX_NODES {
            return Err(Error::TooManyNodes);
        }
        let mut members = Self {
            nodes: Vec::with_capacity(nodes.len()),
            by_name: HashTable::with_capacity(nodes.len()),
            ..Self::default()
        };
        nodes.into_iter().try_for_each(|node| members.push(node))?;
        Ok(members)
    }

    /// Returns the index of the node named `name`, if there is one.
    pub fn find(&self, name: &str) -> Option<usize> {
        let has_name = |&index: &u32| self.nodes[index as usize].name() == name;
        self.by_name.find(hash_name(name), has_name).map(|&index| index as usize)
    }

    /// Returns the index of the node named `name`.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownNode`].
    pub fn position(&self, name: &str) -> Result<usize, Error> {
        self.find(name).ok_or_else(|| Error::UnknownNode(name.to_owned()))
    }

    /// Returns the number of live nodes, which are those with a positive [`Node::weight`].
    #[inline]
    pub fn live_count(&self) -> usize {
        self.live_count
    }

    /// Appends `node`.
    ///
    /// # Errors
    ///
    /// [`Error::DuplicateNode`] or [`Error::TooManyNodes`].
    pub fn push(&mut self, node: Node) -> Result<(), Error> {
        let hash = hash_name(node.name());
        let name_at = |&index: &u32| self.nodes[index as usize].name();
        if self.by_name.find(hash, |index| name_at(index) == node.name()).is_some() {
            return Err(Error::DuplicateNode(node.name().to_owned()));
        }
        if self.nodes.len() == MAX_NODES {
            return Err(Error::TooManyNodes);
        }
        self.by_name.insert_unique(hash, self.nodes.len() as u32, |i| hash_name(name_at(i)));
        self.update_totals(0, node.weight());
        self.nodes.push(node);
        Ok(())
    }

    /// Replaces the node that has the name of `node`, and returns the previous one.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownNode`].
    pub fn update(&mut self, node: Node) -> Result<Node, Error> {
        let index = self.position(node.name())?;
        self.update_totals(self.nodes[index].weight(), node.weight());
        Ok(mem::replace(&mut self.nodes[index], node))
    }

    /// Removes the node at `index`, shifting the later nodes down.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    pub fn remove(&mut self, index: usize) -> Node {
        self.unregister(index);
        for entry in &mut self.by_name {
            *entry -= u32::from(*entry as usize > index);
        }
        self.nodes.remove(index)
    }

    /// Removes the node at `index`, and moves the last node to that index.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    pub fn swap_remove(&mut self, index: usize) -> Node {
        self.unregister(index);
        let last = self.len() - 1;
        let hash = hash_name(self.nodes[last].name());
        if let Some(entry) = self.by_name.find_mut(hash, |&entry| entry as usize == last) {
            *entry = index as u32;
        }
        self.nodes.swap_remove(index)
    }

    /// Returns the indices of the live nodes, in bytewise order of name.
    pub fn live_by_name(&self) -> Vec<u32> {
        let is_live = |&index: &u32| self.nodes[index as usize].weight() > 0;
        let mut order: Vec<u32> = (0..self.len() as u32).filter(is_live).collect();
        order.sort_unstable_by_key(|&index| self.nodes[index as usize].name());
        order
    }

    /// Compares this list with `previous` by name. Returns the current version of each previous
    /// node (`None` if it was removed), and the added nodes in order.
    pub fn diff(&self, previous: &[Node]) -> (Vec<Option<&Node>>, Vec<&Node>) {
        let mut added: Vec<Option<&Node>> = self.iter().map(Some).collect();
        let retained = previous.iter().map(|node| added[self.find(node.name())?].take()).collect();
        (retained, added.into_iter().flatten().collect())
    }

    /// Returns whether `nodes`, whose names must be distinct, are these nodes in any order.
    pub fn is_permutation_of(&self, nodes: &[Node]) -> bool {
        let is_member = |node: &Node| self.find(node.name()).is_some_and(|i| self[i] == *node);
        self.len() == nodes.len() && nodes.iter().all(is_member)
    }

    /// Checks that all live nodes have the same weight.
    ///
    /// # Errors
    ///
    /// [`Error::UnequalWeights`].
    pub fn check_equal_weights(&self) -> Result<(), Error> {
        let mut live = self.iter().filter(|node| node.weight() > 0);
        let Some(first) = live.next() else { return Ok(()) };
        match live.find(|node| node.weight() != first.weight()) {
            Some(other) => Err(Error::UnequalWeights(first.clone(), other.clone())),
            None => Ok(()),
        }
    }

    /// Checks in constant time that the weights, which must be equal, remain so if `node` is
    /// [pushed](Self::push) or [updated](Self::update).
    ///
    /// # Errors
    ///
    /// [`Error::UnequalWeights`].
    pub fn check_same_weight(&self, node: &Node) -> Result<(), Error> {
        let weight = u64::from(node.weight());
        if weight == 0 || weight * self.live_count as u64 == self.total_weight {
            return Ok(());
        }
        match self.iter().find(|other| other.weight() > 0 && other.name() != node.name()) {
            Some(other) => Err(Error::UnequalWeights(other.clone(), node.clone())),
            None => Ok(()),
        }
    }

    /// Returns the heap memory in bytes, names included.
    pub fn heap_bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>()
            + self.iter().map(Node::heap_bytes).sum::<usize>()
            + self.by_name.allocation_size()
    }

    fn update_totals(&mut self, old_weight: u32, new_weight: u32) {
        self.live_count += usize::from(new_weight > 0);
        self.live_count -= usize::from(old_weight > 0);
        self.total_weight = self.total_weight + u64::from(new_weight) - u64::from(old_weight);
    }

    /// Removes the node at `index` from the name index and the totals.
    fn unregister(&mut self, index: usize) {
        self.update_totals(self.nodes[index].weight(), 0);
        let hash = hash_name(self.nodes[index].name());
        if let Ok(entry) = self.by_name.find_entry(hash, |&entry| entry as usize == index) {
            entry.remove();
        }
    }
}

impl Deref for Members {
    type Target = [Node];

    #[inline]
    fn deref(&self) -> &[Node] {
        &self.nodes
    }
}

impl From<Members> for Vec<Node> {
    fn from(members: Members) -> Self {
        members.nodes
    }
}
