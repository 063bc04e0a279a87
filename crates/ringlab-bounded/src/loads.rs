use std::sync::Arc;

use ringlab_core::{Error, Ring};

use crate::tracker::{LoadTracker, Ticket};

/// Counts the requests in flight on each node of a ring, and caps them.
///
/// The caller must [`release`](Self::release) every [`Ticket`]. Where a request can be cancelled or
/// threads share the ring, use [`BoundedMap`](crate::BoundedMap).
///
/// ```
/// use std::sync::Arc;
///
/// use ringlab_bounded::{BoundedLoads, Ring};
/// use ringlab_rendezvous::RendezvousRing;
///
/// let ring = Arc::new(RendezvousRing::from_nodes(["cache-a", "cache-b", "cache-c"])?);
/// let mut loads = BoundedLoads::new(ring, 125)?;
///
/// let tickets: Vec<_> = (0..30).filter_map(|_| loads.admit(b"one hot key")).collect();
/// assert!(loads.in_flight().all(|requests| requests <= 13));
///
/// tickets.into_iter().for_each(|ticket| loads.release(ticket));
/// assert!(loads.in_flight().all(|requests| requests == 0));
/// # Ok::<(), ringlab_bounded::Error>(())
/// ```
#[derive(Debug)]
pub struct BoundedLoads<R: ?Sized> {
    ring: Arc<R>,
    tracker: LoadTracker,
}

impl<R: Ring + ?Sized> BoundedLoads<R> {
    /// Caps each node at `percent` of its expected share of the requests in flight; 125 is common.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSetting`] if `percent` is below 100, or [`Error::NoCopies`] if the ring has
    /// no replicas.
    pub fn new(ring: Arc<R>, percent: u32) -> Result<Self, Error> {
        Ok(Self { tracker: LoadTracker::new(&*ring, percent)?, ring })
    }

    /// Returns the ring.
    pub fn ring(&self) -> &R {
        &self.ring
    }

    /// Replaces the ring after a membership change. Retained nodes keep their request counts, and
    /// every outstanding ticket can still be released.
    ///
    /// # Errors
    ///
    /// [`Error::NoCopies`] if the ring has no replicas.
    pub fn set_ring(&mut self, ring: Arc<R>) -> Result<(), Error> {
        self.tracker.set_ring(self.ring.nodes(), &*ring)?;
        self.ring = ring;
        Ok(())
    }

    /// Iterates over the number of requests in flight on each node, in the ring's order.
    pub fn in_flight(&self) -> impl Iterator<Item = u64> {
        self.tracker.in_flight()
    }

    /// Admits a request for `key`. It is `None` only if the key has no owner.
    pub fn admit(&mut self, key: &[u8]) -> Option<Ticket> {
        self.admit_hashed(self.ring.hash_key(key)?)
    }

    /// [`admit`](Self::admit) for a hashed key.
    pub fn admit_hashed(&mut self, hash: u64) -> Option<Ticket> {
        self.tracker.admit(&*self.ring, hash)
    }

    /// Ends a request. A ticket for a node that has since been removed changes nothing.
    pub fn release(&mut self, ticket: Ticket) {
        self.tracker.release(&ticket);
    }
}
