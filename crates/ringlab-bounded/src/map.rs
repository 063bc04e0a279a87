use std::{
    mem,
    ops::Deref,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use ringlab_core::{Error, Node, Ring, RingMap};

use crate::tracker::{LoadTracker, Ticket};

/// A [`RingMap`] with bounded loads, which any number of threads can share.
///
/// Cloning it gives another handle to the same counts. One mutex guards them, and is held only
/// while a permit is acquired or dropped, so the bound is exact.
#[derive(Debug)]
pub struct BoundedMap<R, T>(Arc<Mutex<State<R, T>>>);

#[derive(Debug)]
struct State<R, T> {
    map: Arc<RingMap<R, T>>,
    tracker: LoadTracker,
}

/// One request in flight. It dereferences to its node's value, and ends the request when dropped,
/// including when a task is cancelled or a thread panics.
///
/// It borrows nothing, so it can move into a task. It keeps its value alive even if the node is
/// removed meanwhile.
#[derive(Debug)]
#[must_use = "dropping the permit ends the request"]
pub struct Permit<R, T> {
    pool: BoundedMap<R, T>,
    /// The map that `ticket` indexes.
    map: Arc<RingMap<R, T>>,
    ticket: Ticket,
}

impl<R: Ring, T> BoundedMap<R, T> {
    /// Caps each node at `percent` of its expected share of the requests in flight; 125 is common.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSetting`] if `percent` is below 100, or as for [`set_map`](Self::set_map).
    pub fn new(map: RingMap<R, T>, percent: u32) -> Result<Self, Error> {
        map.check_values()?;
        let tracker = LoadTracker::new(map.ring(), percent)?;
        Ok(Self(Arc::new(Mutex::new(State { map: Arc::new(map), tracker }))))
    }

    /// Starts a request for `key` on its first replica that has capacity. It never waits for
    /// capacity, and is `None` only if the key has no owner.
    pub fn acquire(&self, key: impl AsRef<[u8]>) -> Option<Permit<R, T>> {
        let key = key.as_ref();
        let State { map, tracker } = &mut *self.lock();
        let ticket = tracker.admit(map.ring(), map.ring().hash_key(key)?)?;
        Some(Permit { pool: self.clone(), map: Arc::clone(map), ticket })
    }

    /// Returns the current map. To change the membership, change a clone of it and pass that to
    /// [`set_map`](Self::set_map), from one writer at a time.
    pub fn map(&self) -> Arc<RingMap<R, T>> {
        Arc::clone(&self.lock().map)
    }

    /// Replaces the map. Retained nodes keep their request counts, and outstanding permits remain
    /// valid.
    ///
    /// # Errors
    ///
    /// [`Error::NoCopies`] if the ring has no replicas, or [`Error::MissingValues`].
    pub fn set_map(&self, map: RingMap<R, T>) -> Result<(), Error> {
        map.check_values()?;
        let mut guard = self.lock();
        let state = &mut *guard;
        state.tracker.set_ring(state.map.nodes(), map.ring())?;
        let previous = mem::replace(&mut state.map, Arc::new(map));
        // The values' destructors may be slow or drop permits, so they run outside the lock.
        drop(guard);
        drop(previous);
        Ok(())
    }

    /// Returns each node with its number of requests in flight.
    pub fn in_flight(&self) -> Vec<(Node, u64)> {
        let state = self.lock();
        state.map.nodes().iter().cloned().zip(state.tracker.in_flight()).collect()
    }
}

impl<R, T> BoundedMap<R, T> {
    /// Ignores poisoning: only the ring can panic under the lock, and it does so before any count
    /// changes.
    fn lock(&self) -> MutexGuard<'_, State<R, T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<R, T> Clone for BoundedMap<R, T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<R: Ring, T> Permit<R, T> {
    /// Returns the node that serves the request.
    pub fn node(&self) -> &Node {
        &self.map.nodes()[self.ticket.index()]
    }

    /// Returns how many full nodes the request skipped; 0 if it went to its key's owner.
    pub fn skipped_count(&self) -> usize {
        self.ticket.passed_over()
    }
}

impl<R: Ring, T> Deref for Permit<R, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.map.values()[self.ticket.index()]
    }
}

impl<R, T> Drop for Permit<R, T> {
    fn drop(&mut self) {
        self.pool.lock().tracker.release(&self.ticket);
    }
}
