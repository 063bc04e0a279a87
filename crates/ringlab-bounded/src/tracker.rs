//! The policy itself: request counts, capacities, and the search for a replica with capacity.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicU64, Ordering},
};

use ringlab_core::{Error, Node, Ring, total_weight};

/// The number of keys whose replica order is cached.
const CACHED_KEY_COUNT: usize = 16;

/// One admitted request of a [`BoundedLoads`](crate::BoundedLoads).
#[derive(Debug)]
#[must_use = "the request counts against its node until the ticket is released"]
pub struct Ticket {
    counter_id: u64,
    index: usize,
    passed_over: usize,
}

impl Ticket {
    /// Returns the node to send the request to, as an index into the ring that admitted it.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Returns how many full nodes the request skipped; 0 if it went to its key's owner.
    pub fn passed_over(&self) -> usize {
        self.passed_over
    }
}

/// The state of the policy. Each method must be given the ring that was last set.
#[derive(Debug, Default)]
pub(crate) struct LoadTracker {
    percent: u32,
    /// One for each node of the ring.
    counters: Vec<Counter>,
    indices_by_id: HashMap<u64, usize>,
    total_in_flight: u64,
    total_weight: u64,
    /// The replica orders of recently displaced keys. A hot key is displaced far and often, and
    /// ranking the nodes each time would dominate the cost.
    cache: [CachedReplicas; CACHED_KEY_COUNT],
}

#[derive(Debug, Default)]
struct CachedReplicas {
    hash: u64,
    /// A prefix of the key's replicas, with capacity for all of them.
    replicas: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Counter {
    /// Unique in the process, so that a stale or foreign ticket cannot release another request.
    id: u64,
    in_flight: u64,
}

impl Counter {
    fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), in_flight: 0 }
    }
}

impl LoadTracker {
    pub(crate) fn new(ring: &(impl Ring + ?Sized), percent: u32) -> Result<Self, Error> {
        if percent < 100 {
            let expected = "at least 100, since a lower bound cannot hold every request";
            return Err(Error::invalid_setting("percent", percent, expected));
        }
        let mut tracker = Self { percent, ..Self::default() };
        tracker.set_ring(&[], ring)?;
        Ok(tracker)
    }

    /// Switches from a ring of the `previous` nodes to `ring`, matching counters by node name.
    pub(crate) fn set_ring(
        &mut self,
        previous: &[Node],
        ring: &(impl Ring + ?Sized),
    ) -> Result<(), Error> {
        if !ring.capabilities().copies {
            return Err(Error::NoCopies);
        }
        let names = previous.iter().map(Node::name);
        let by_name: HashMap<&str, Counter> = names.zip(self.counters.iter().copied()).collect();
        let get_counter =
            |node: &Node| by_name.get(node.name()).copied().unwrap_or_else(Counter::new);
        self.counters = ring.nodes().iter().map(get_counter).collect();
        self.indices_by_id = self.counters.iter().map(|counter| counter.id).zip(0..).collect();
        self.total_in_flight = self.in_flight().sum();
        self.total_weight = total_weight(ring.nodes());
        let node_count = self.counters.len();
        self.cache
            .fill_with(|| CachedReplicas { hash: 0, replicas: Vec::with_capacity(node_count) });
        Ok(())
    }

    pub(crate) fn in_flight(&self) -> impl Iterator<Item = u64> {
        self.counters.iter().map(|counter| counter.in_flight)
    }

    pub(crate) fn admit(&mut self, ring: &(impl Ring + ?Sized), hash: u64) -> Option<Ticket> {
        let owner = ring.index_hashed(hash)?;
        let (passed_over, index) = match self.has_capacity(ring.nodes(), owner) {
            true => (0, owner),
            false => self.find_replica_with_capacity(ring, hash)?,
        };
        self.counters[index].in_flight += 1;
        self.total_in_flight += 1;
        Some(Ticket { counter_id: self.counters[index].id, index, passed_over })
    }

    /// Ends the request of `ticket`, which must not be released again.
    #[inline]
    pub(crate) fn release(&mut self, ticket: &Ticket) {
        let index = match self.counters.get(ticket.index) {
            Some(counter) if counter.id == ticket.counter_id => Some(ticket.index),
            _ => self.indices_by_id.get(&ticket.counter_id).copied(),
        };
        if let Some(index) = index {
            self.counters[index].in_flight -= 1;
            self.total_in_flight -= 1;
        }
    }

    #[inline]
    fn has_capacity(&self, nodes: &[Node], index: usize) -> bool {
        let budget = (self.total_in_flight + 1).saturating_mul(self.percent.into()).div_ceil(100);
        // An integer is below the ceiling of a fraction exactly when it is below the fraction.
        u128::from(self.counters[index].in_flight) * u128::from(self.total_weight)
            < u128::from(budget) * u128::from(nodes[index].weight())
    }

    /// Returns the rank and index of the first replica after the owner that has capacity, doubling
    /// the length of the known prefix as needed.
    fn find_replica_with_capacity(
        &mut self,
        ring: &(impl Ring + ?Sized),
        hash: u64,
    ) -> Option<(usize, usize)> {
        let slot = self.claim_cache_slot(hash);
        let mut tried_count = 1;
        loop {
            let ranked = self.cache[slot].replicas.iter().map(|&index| index as usize).enumerate();
            let found = ranked.skip(tried_count).find(|&(_, i)| self.has_capacity(ring.nodes(), i));
            if found.is_some() {
                return found;
            }
            let replicas = &mut self.cache[slot].replicas;
            tried_count = replicas.len().max(1);
            replicas.resize(self.counters.len().min(2 * tried_count), 0);
            let count = ring.copies_hashed(hash, replicas).unwrap_or(0);
            replicas.truncate(count);
            if count <= tried_count {
                return None;
            }
        }
    }

    /// Returns the cache slot of `hash`. On a miss it evicts the entry that is cheapest to
    /// recompute.
    fn claim_cache_slot(&mut self, hash: u64) -> usize {
        self.cache.iter().position(|entry| entry.hash == hash).unwrap_or_else(|| {
            let slots = 0..CACHED_KEY_COUNT;
            let slot = slots.min_by_key(|&slot| self.cache[slot].replicas.len()).unwrap_or(0);
            self.cache[slot].hash = hash;
            self.cache[slot].replicas.clear();
            slot
        })
    }
}
