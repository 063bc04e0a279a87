use std::{iter::Zip, slice, vec};

use crate::{Error, Node, Ring, ring};

/// A ring with a value for each node, such as its connection. A key always reaches the value of
/// its owner, however the membership changes.
///
/// ```
/// use ringlab_rendezvous::{IntKey, RendezvousRing, RingMap};
///
/// let mut pool = RingMap::new(RendezvousRing::default());
/// pool.sync(["cache-a", "cache-b", "cache-c"], |node| format!("tcp://{node}"))?;
/// let owner = pool.get("user:42").unwrap();
/// assert_ne!(pool.get_where("user:42", |address| address != owner), Some(owner));
/// assert!(pool.get(IntKey::from(42)).is_some());
///
/// let synced = pool.sync(["cache-a", "cache-c", "cache-d"], |node| format!("tcp://{node}"))?;
/// assert_eq!(synced.joined[0].name(), "cache-d");
/// assert_eq!(synced.left[0].1, "tcp://cache-b");
/// # Ok::<(), ringlab_rendezvous::Error>(())
/// ```
///
/// A method that returns an error changes nothing. To change the members while other threads look
/// up keys, change a clone and swap it in; values in an [`Arc`](std::sync::Arc) are shared by both.
#[derive(Clone, Debug)]
pub struct RingMap<R, T> {
    pub(super) ring: R,
    /// One for each of the ring's nodes, in order, or none if `new` was given a non-empty ring.
    pub(super) values: Vec<T>,
}

impl<R: Ring, T> RingMap<R, T> {
    /// Creates an empty map with the algorithm and settings of `ring`.
    ///
    /// If `ring` already has nodes, use [`from_ring`](Self::from_ring). Here they would have no
    /// values, so until a [`sync`](Self::sync) makes those, the map has no members and methods that
    /// change one node return [`Error::MissingValues`].
    pub fn new(ring: R) -> Self {
        Self { ring, values: Vec::new() }
    }

    /// Creates a map of the nodes of `ring`, calling `make` for each one's value. The ring keeps
    /// its order and history.
    pub fn from_ring(ring: R, make: impl FnMut(&Node) -> T) -> Self {
        Self { values: ring.nodes().iter().map(make).collect(), ring }
    }

    /// Returns the ring, for its capabilities, batch lookups or history.
    pub fn ring(&self) -> &R {
        &self.ring
    }

    /// Returns the members, in the ring's order.
    pub fn nodes(&self) -> &[Node] {
        &self.ring.nodes()[..self.values.len()]
    }

    /// Returns the members' values, in the ring's order.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Returns the number of members, including those that are down.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Returns whether the map has no members.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Returns whether a member is named `name`.
    pub fn contains(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    /// Iterates over the members and their values, in the ring's order.
    pub fn iter(&self) -> Zip<slice::Iter<'_, Node>, slice::Iter<'_, T>> {
        self.ring.nodes().iter().zip(&self.values)
    }

    /// [`iter`](Self::iter) with mutable values.
    pub fn iter_mut(&mut self) -> Zip<slice::Iter<'_, Node>, slice::IterMut<'_, T>> {
        self.ring.nodes().iter().zip(&mut self.values)
    }

    /// Returns the value of the node named `name`.
    pub fn value(&self, name: &str) -> Option<&T> {
        self.values.get(self.ring.find_node(name)?)
    }

    /// [`value`](Self::value) as a mutable reference.
    pub fn value_mut(&mut self, name: &str) -> Option<&mut T> {
        self.values.get_mut(self.ring.find_node(name)?)
    }

    /// Returns the value of the owner of `key`, or `None` if it has none, as when no node is live.
    #[inline]
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<&T> {
        self.values.get(self.ring.index(key.as_ref())?)
    }

    /// [`get`](Self::get) as a mutable reference.
    #[inline]
    pub fn get_mut(&mut self, key: impl AsRef<[u8]>) -> Option<&mut T> {
        self.values.get_mut(self.ring.index(key.as_ref())?)
    }

    /// Returns the owner of `key` and its value.
    #[inline]
    pub fn get_entry(&self, key: impl AsRef<[u8]>) -> Option<(&Node, &T)> {
        let index = self.ring.index(key.as_ref())?;
        self.ring.nodes().get(index).zip(self.values.get(index))
    }

    /// Returns the first value that satisfies `accept`, among the owner's and then its fallbacks'.
    /// It is `None` only if [`get`](Self::get) is, or no live node is accepted.
    ///
    /// After the owner, `accept` may be called in any order and more than once per node; to try
    /// nodes in turn, use [`fallbacks`](Self::fallbacks). [`Ring::index_where`] describes the
    /// order.
    #[inline]
    pub fn get_where(
        &self,
        key: impl AsRef<[u8]>,
        mut accept: impl FnMut(&T) -> bool,
    ) -> Option<&T> {
        let hash = self.ring.hash_key(key.as_ref())?;
        let owner = self.ring.index_hashed(hash)?;
        let value = self.values.get(owner)?;
        if accept(value) {
            return Some(value);
        }
        let accept = move |index: usize| accept(&self.values[index]);
        self.values.get(ring::find_after_owner(&self.ring, hash, owner, accept)?)
    }

    /// Iterates over the values of the nodes in [`Ring::fallbacks`].
    pub fn fallbacks<K: AsRef<[u8]>>(&self, key: K) -> impl Iterator<Item = &T> {
        let hash = self.ring.hash_key(key.as_ref());
        ring::iterate_fallbacks(&self.ring, hash).map_while(|index| self.values.get(index))
    }

    /// Returns the values of the `K` replicas in [`Ring::get_copies`].
    ///
    /// # Errors
    ///
    /// [`Error::NoCopies`] if the algorithm has no replicas.
    #[inline]
    pub fn get_copies<const K: usize>(
        &self,
        key: impl AsRef<[u8]>,
    ) -> Result<impl Iterator<Item = &T>, Error> {
        let mut indices = [0; K];
        let count = self.ring.copies(key.as_ref(), &mut indices)?;
        Ok(indices.into_iter().take(count).filter_map(|index| self.values.get(index as usize)))
    }

    /// Returns the values of the `count` replicas in [`Ring::get_replicas`].
    ///
    /// # Errors
    ///
    /// [`Error::NoCopies`] if the algorithm has no replicas.
    #[inline]
    pub fn get_replicas(
        &self,
        key: impl AsRef<[u8]>,
        count: usize,
    ) -> Result<impl Iterator<Item = &T>, Error> {
        let indices = ring::find_replicas(&self.ring, key.as_ref(), count)?;
        Ok(indices.filter_map(|index| self.values.get(index)))
    }

    /// Checks that every node of the ring has a value, which only [`new`](Self::new) can violate.
    ///
    /// # Errors
    ///
    /// [`Error::MissingValues`].
    pub fn check_values(&self) -> Result<(), Error> {
        match self.ring.nodes().len() - self.values.len() {
            0 => Ok(()),
            missing_count => Err(Error::MissingValues(missing_count)),
        }
    }
}

impl<R: Ring + Default, T> Default for RingMap<R, T> {
    fn default() -> Self {
        Self::new(R::default())
    }
}

impl<R: Ring, T> IntoIterator for RingMap<R, T> {
    type Item = (Node, T);
    type IntoIter = Zip<vec::IntoIter<Node>, vec::IntoIter<T>>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::zip(self.nodes().to_vec(), self.values)
    }
}

impl<'a, R: Ring, T> IntoIterator for &'a RingMap<R, T> {
    type Item = (&'a Node, &'a T);
    type IntoIter = Zip<slice::Iter<'a, Node>, slice::Iter<'a, T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, R: Ring, T> IntoIterator for &'a mut RingMap<R, T> {
    type Item = (&'a Node, &'a mut T);
    type IntoIter = Zip<slice::Iter<'a, Node>, slice::IterMut<'a, T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
