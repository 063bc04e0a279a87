//! The methods of `RingMap` that replace the whole membership.

use std::{collections::HashMap, convert::Infallible, mem};

use super::ring_map::RingMap;
use crate::{Error, Members, Node, Ring, members::collect_nodes};

/// The membership change that a [`RingMap::sync`] made.
#[derive(Debug)]
#[non_exhaustive]
pub struct Synced<T> {
    /// The added nodes.
    pub joined: Vec<Node>,
    /// The removed nodes with their values, for the caller to close.
    pub left: Vec<(Node, T)>,
    /// The removed nodes that had no value, because the ring passed to [`RingMap::new`] held them.
    pub left_without_value: Vec<Node>,
}

impl<T> Default for Synced<T> {
    fn default() -> Self {
        Self { joined: Vec::new(), left: Vec::new(), left_without_value: Vec::new() }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum SyncMode {
    Checked,
    AsListed,
    Incremental,
}

impl<R: Ring + Clone, T> RingMap<R, T> {
    /// Makes `nodes` the members. They are names, `(name, weight)` pairs or [`Node`]s.
    ///
    /// After `Ok`, the map places every key as a new map synced with the same list does, so
    /// clients that have the same list agree.
    ///
    /// A retained node keeps its value, and takes its weight, zone and down state from the list, so
    /// a bare name marks a node up. `make` is called for each added node, after the list has been
    /// validated.
    ///
    /// # Errors
    ///
    /// Those of [`Ring::set_nodes`], and two more on a ring that
    /// [preserves indices](crate::Capabilities::keeps_places), such as jump or memento:
    ///
    /// - [`Error::OrderChanged`] if a retained node's index would change. The list may grow or
    ///   shrink at the end, replace a node at its index, and mark nodes down or up.
    /// - [`Error::HistoryDependent`] if earlier removals would still affect placement.
    ///
    /// [`sync_as_listed`](Self::sync_as_listed) and [`sync_incremental`](Self::sync_incremental)
    /// accept those lists.
    pub fn sync(
        &mut self,
        nodes: impl IntoIterator<Item: Into<Node>>,
        mut make: impl FnMut(&Node) -> T,
    ) -> Result<Synced<T>, Error> {
        self.try_sync(nodes, |node| Ok(make(node)))
    }

    /// [`sync`](Self::sync) that accepts any order and discards any history. Clients that have the
    /// same list agree, but on an order-dependent ring most keys may be remapped.
    ///
    /// # Errors
    ///
    /// Those of [`Ring::set_nodes`].
    pub fn sync_as_listed(
        &mut self,
        nodes: impl IntoIterator<Item: Into<Node>>,
        mut make: impl FnMut(&Node) -> T,
    ) -> Result<Synced<T>, Error> {
        self.try_sync_as_listed(nodes, |node| Ok(make(node)))
    }

    /// [`sync`](Self::sync) that keeps indices and history, as [`Ring::sync_nodes`] does. It remaps
    /// the fewest keys, but on an order-dependent ring **clients agree only if they share that
    /// state**: the order of [`nodes`](Self::nodes), or the ring's history.
    ///
    /// # Errors
    ///
    /// Those of [`Ring::set_nodes`].
    pub fn sync_incremental(
        &mut self,
        nodes: impl IntoIterator<Item: Into<Node>>,
        mut make: impl FnMut(&Node) -> T,
    ) -> Result<Synced<T>, Error> {
        self.try_sync_incremental(nodes, |node| Ok(make(node)))
    }

    /// [`sync`](Self::sync) with a fallible `make`.
    ///
    /// # Errors
    ///
    /// Those of `sync`, or the first error of `make`, which drops the values made so far.
    pub fn try_sync<E: From<Error>>(
        &mut self,
        nodes: impl IntoIterator<Item: Into<Node>>,
        make: impl FnMut(&Node) -> Result<T, E>,
    ) -> Result<Synced<T>, E> {
        self.apply_list(SyncMode::Checked, collect_nodes(nodes), make)
    }

    /// [`sync_as_listed`](Self::sync_as_listed) with a fallible `make`.
    ///
    /// # Errors
    ///
    /// Those of `sync_as_listed`, or the first error of `make`.
    pub fn try_sync_as_listed<E: From<Error>>(
        &mut self,
        nodes: impl IntoIterator<Item: Into<Node>>,
        make: impl FnMut(&Node) -> Result<T, E>,
    ) -> Result<Synced<T>, E> {
        self.apply_list(SyncMode::AsListed, collect_nodes(nodes), make)
    }

    /// [`sync_incremental`](Self::sync_incremental) with a fallible `make`.
    ///
    /// # Errors
    ///
    /// Those of `sync_incremental`, or the first error of `make`.
    pub fn try_sync_incremental<E: From<Error>>(
        &mut self,
        nodes: impl IntoIterator<Item: Into<Node>>,
        make: impl FnMut(&Node) -> Result<T, E>,
    ) -> Result<Synced<T>, E> {
        self.apply_list(SyncMode::Incremental, collect_nodes(nodes), make)
    }

    /// Replaces the ring, for example with one restored from another client's history. Values are
    /// kept, made and returned as in [`sync`](Self::sync).
    pub fn set_ring(&mut self, ring: R, mut make: impl FnMut(&Node) -> T) -> Synced<T> {
        let Ok(synced) = self.replace_ring(ring, |node| Ok::<_, Infallible>(make(node)));
        synced
    }

    fn apply_list<E: From<Error>>(
        &mut self,
        mode: SyncMode,
        nodes: Vec<Node>,
        make: impl FnMut(&Node) -> Result<T, E>,
    ) -> Result<Synced<T>, E> {
        // Service discovery mostly repeats the previous list, and a rebuild can be slow.
        if self.check_values().is_ok() && is_unchanged(&self.ring, mode, &nodes) {
            return Ok(Synced::default());
        }
        let mut ring = self.ring.clone();
        sync_ring(&mut ring, mode, nodes)?;
        self.replace_ring(ring, make)
    }

    /// Changes nothing until every added node has a value.
    fn replace_ring<E>(
        &mut self,
        ring: R,
        make: impl FnMut(&Node) -> Result<T, E>,
    ) -> Result<Synced<T>, E> {
        let sources = find_indices(ring.nodes(), self.nodes());
        let added = ring.nodes().iter().zip(&sources).filter(|(_, source)| source.is_none());
        let joined: Vec<Node> = added.map(|(node, _)| node.clone()).collect();
        let mut new_values = joined.iter().map(make).collect::<Result<Vec<T>, E>>()?.into_iter();

        let mut old_values: Vec<Option<T>> = self.values.drain(..).map(Some).collect();
        self.values.extend(sources.into_iter().filter_map(|source| match source {
            Some(index) => old_values[index].take(),
            None => new_values.next(),
        }));
        let old_ring = mem::replace(&mut self.ring, ring);
        let (with_value, without_value) = old_ring.nodes().split_at(old_values.len());
        let left = with_value.iter().zip(old_values);
        let left = left.filter_map(|(node, value)| value.map(|value| (node.clone(), value)));
        let left_without_value = find_removed(without_value, self.nodes());
        Ok(Synced { joined, left: left.collect(), left_without_value })
    }
}

fn is_unchanged(ring: &dyn Ring, mode: SyncMode, nodes: &[Node]) -> bool {
    let current = ring.nodes();
    if nodes == current {
        return mode == SyncMode::Incremental || !ring.has_history();
    }
    ring.capabilities().any_order
        && nodes.len() == current.len()
        && Members::new(nodes.to_vec()).is_ok_and(|listed| listed.is_permutation_of(current))
}

/// Applies `nodes` to `ring`, which the caller must discard after an error.
fn sync_ring(ring: &mut dyn Ring, mode: SyncMode, nodes: Vec<Node>) -> Result<(), Error> {
    match mode {
        _ if !ring.capabilities().keeps_places && !ring.has_history() => ring.sync_nodes(nodes),
        SyncMode::Incremental => ring.sync_nodes(nodes),
        SyncMode::AsListed => ring.set_nodes(nodes),
        SyncMode::Checked if ring.has_history() => {
            // The list may undo the removals, as when every removed node returns.
            ring.sync_nodes(nodes.clone())?;
            let is_reproducible = ring.nodes() == nodes && !ring.has_history();
            is_reproducible.ok_or(Error::HistoryDependent)
        }
        SyncMode::Checked => {
            let previous = ring.nodes().to_vec();
            ring.set_nodes(nodes)?;
            check_indices_unchanged(&previous, ring.nodes())
        }
    }
}

fn check_indices_unchanged(previous: &[Node], nodes: &[Node]) -> Result<(), Error> {
    for (to, from) in find_indices(nodes, previous).into_iter().enumerate() {
        if let Some(from) = from.filter(|&from| from != to) {
            let replaces = previous.get(to).map(Node::to_string);
            return Err(Error::OrderChanged { name: nodes[to].to_string(), from, to, replaces });
        }
    }
    Ok(())
}

/// Returns, for each of `nodes`, the index of the node with the same name in `list`.
fn find_indices(nodes: &[Node], list: &[Node]) -> Vec<Option<usize>> {
    // Most nodes keep their index, so the hash map is built only if one does not.
    let mut by_name: Option<HashMap<&str, usize>> = None;
    let find_index = |(index, node): (usize, &Node)| {
        if list.get(index).is_some_and(|listed| listed.name() == node.name()) {
            return Some(index);
        }
        let by_name = by_name.get_or_insert_with(|| list.iter().map(Node::name).zip(0..).collect());
        by_name.get(node.name()).copied()
    };
    nodes.iter().enumerate().map(find_index).collect()
}

fn find_removed(previous: &[Node], nodes: &[Node]) -> Vec<Node> {
    let matches = previous.iter().zip(find_indices(previous, nodes));
    matches.filter(|(_, index)| index.is_none()).map(|(node, _)| node.clone()).collect()
}
