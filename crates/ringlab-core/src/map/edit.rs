//! The methods of `RingMap` that change one node.

use super::ring_map::RingMap;
use crate::{Error, Node, Ring};

impl<R: Ring, T> RingMap<R, T> {
    /// Appends `node` with its value.
    ///
    /// # Errors
    ///
    /// Those of [`Ring::add`], or [`Error::MissingValues`] as described at [`new`](Self::new).
    pub fn add(&mut self, node: impl Into<Node>, value: T) -> Result<(), Error> {
        self.check_values()?;
        self.ring.add(node.into())?;
        self.values.push(value);
        Ok(())
    }

    /// Removes the node named `name`, and returns its value.
    ///
    /// On a ring that [preserves indices](crate::Capabilities::keeps_places), removing any node but
    /// the last makes placement depend on that removal, as
    /// [`sync_incremental`](Self::sync_incremental) does. [`mark_down`](Self::mark_down) does not.
    ///
    /// # Errors
    ///
    /// Those of [`Ring::remove`], or [`Error::MissingValues`].
    pub fn remove(&mut self, name: &str) -> Result<T, Error> {
        let index = self.require_index(name)?;
        let last = self.nodes().last().cloned();
        self.ring.remove(name)?;
        let was_swapped = self.ring.nodes().get(index) == last.as_ref();
        Ok(if was_swapped { self.values.swap_remove(index) } else { self.values.remove(index) })
    }

    /// Changes the weight of the node named `name`. A ring without weights accepts only 0 and the
    /// weight of the other nodes.
    ///
    /// # Errors
    ///
    /// Those of [`Ring::update_node`], or [`Error::MissingValues`].
    pub fn reweight(&mut self, name: &str, weight: u32) -> Result<(), Error> {
        self.update_node(name, |node| node.with_weight(weight))
    }

    /// Takes the node named `name` out of service. It keeps its value and its index, and owns no
    /// keys until [`mark_up`](Self::mark_up).
    ///
    /// Only its keys are remapped, unless the ring [declares
    /// otherwise](crate::Capabilities::down_moves_others). This takes constant time on bucket rings
    /// such as jump, and at least linear time on the others, so for health that changes often, use
    /// [`get_where`](Self::get_where).
    ///
    /// # Errors
    ///
    /// Those of [`Ring::update_node`], or [`Error::MissingValues`].
    pub fn mark_down(&mut self, name: &str) -> Result<(), Error> {
        self.update_node(name, Node::down)
    }

    /// Returns the node named `name` to service, where it regains its keys.
    ///
    /// # Errors
    ///
    /// Those of [`Ring::update_node`], or [`Error::MissingValues`].
    pub fn mark_up(&mut self, name: &str) -> Result<(), Error> {
        self.update_node(name, Node::up)
    }

    fn update_node(&mut self, name: &str, change: impl FnOnce(Node) -> Node) -> Result<(), Error> {
        let current = &self.nodes()[self.require_index(name)?];
        let updated = change(current.clone());
        if updated == *current { Ok(()) } else { self.ring.update_node(updated) }
    }

    fn require_index(&self, name: &str) -> Result<usize, Error> {
        self.check_values()?;
        self.ring.find_node(name).ok_or_else(|| Error::UnknownNode(name.to_owned()))
    }
}
