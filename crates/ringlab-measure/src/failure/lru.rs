//! An LRU cache on each node, stored as a log of its requests.
//!
//! A trace records each request's previous and next use of its key, so a cache needs no table of
//! keys: a request hits if the previous use is later than the last eviction. Memory is read only in
//! order.

use std::{collections::VecDeque, ops::Range};

/// The time of a request that never comes.
const NEVER: u32 = u32::MAX;

/// Requests in order. A request's *time* is its index plus 1.
pub struct Trace {
    requests: Vec<Request>,
    key_count: usize,
}

#[derive(Clone, Copy)]
struct Request {
    key: u32,
    /// The time of the previous request for the key, or 0.
    previous: u32,
    /// The time of the next request for the key.
    next: u32,
}

impl Trace {
    /// Creates a trace from the key index of each request.
    pub fn new(order: &[u32]) -> Self {
        let mut latest = vec![0; order.iter().max().map_or(0, |&key| key as usize + 1)];
        let mut requests: Vec<Request> = Vec::with_capacity(order.len());
        for (&key, time) in order.iter().zip(1..) {
            let previous = std::mem::replace(&mut latest[key as usize], time);
            requests.push(Request { key, previous, next: NEVER });
        }
        latest.fill(NEVER);
        for (index, request) in requests.iter_mut().enumerate().rev() {
            request.next = std::mem::replace(&mut latest[request.key as usize], index as u32 + 1);
        }
        Self { requests, key_count: latest.iter().filter(|&&first| first != NEVER).count() }
    }

    /// Returns the number of requests.
    pub fn requests(&self) -> usize {
        self.requests.len()
    }

    /// Returns the number of distinct keys.
    pub fn key_count(&self) -> usize {
        self.key_count
    }

    /// Returns the number of requests before the failure.
    pub fn failure_point(&self) -> usize {
        self.requests() / 2
    }
}

#[derive(Clone)]
pub(super) struct Caches<'a> {
    trace: &'a Trace,
    caches: Vec<Cache>,
    capacity: usize,
}

#[derive(Clone, Default)]
struct Cache {
    /// Requests, oldest first. An entry is stale once its key is requested again.
    log: VecDeque<Entry>,
    /// The time of the entry that was last evicted.
    evicted: u32,
    held: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    time: u32,
    /// The time at which it becomes stale.
    next: u32,
}

/// Where a request goes.
pub(super) struct Route {
    pub(super) node: u32,
    /// The time up to which the key's requests went to another node.
    pub(super) elsewhere_until: u32,
}

impl<'a> Caches<'a> {
    pub(super) fn new(trace: &'a Trace, nodes: usize, capacity: usize) -> Self {
        Self { trace, caches: vec![Cache::default(); nodes], capacity }
    }

    /// Returns the caches at the failure: each holds the most recent keys of its `node`.
    pub(super) fn at_failure(
        trace: &'a Trace,
        nodes: usize,
        capacity: usize,
        node: impl Fn(usize) -> u32,
    ) -> Self {
        let (mut all, failure) = (Self::new(trace, nodes, capacity), trace.failure_point());
        let early = trace.requests[..failure].iter().enumerate().rev();
        for (index, request) in early.filter(|(_, request)| request.next as usize > failure) {
            let Some(cache) = all.caches.get_mut(node(request.key as usize) as usize) else {
                continue;
            };
            let time = index as u32 + 1;
            if cache.held < capacity {
                cache.held += 1;
                cache.log.push_front(Entry { time, next: request.next });
            } else {
                cache.evicted = cache.evicted.max(time);
            }
        }
        all
    }

    /// Returns the number of keys in all caches.
    pub(super) fn held(&self) -> usize {
        self.caches.iter().map(|cache| cache.held).sum()
    }

    /// Serves the requests in `span`, and returns the misses in each window of `window_size`. A key
    /// with no node always misses.
    pub(super) fn serve(
        &mut self,
        span: Range<usize>,
        window_size: usize,
        route: impl Fn(usize) -> Route,
    ) -> Vec<u64> {
        let (mut time, mut routes) = (span.start as u32, Vec::new());
        let mut misses = Vec::new();
        for window in self.trace.requests[span].chunks(window_size) {
            // Routing in a separate loop lets its CPU cache misses overlap.
            routes.clear();
            routes.extend(window.iter().map(|request| route(request.key as usize)));
            let mut hits = 0;
            for (request, route) in window.iter().zip(&routes) {
                time += 1;
                let Some(cache) = self.caches.get_mut(route.node as usize) else { continue };
                if request.previous > cache.evicted.max(route.elsewhere_until) {
                    hits += 1;
                } else {
                    cache.evict_if_full(time, self.capacity);
                }
                cache.log.push_back(Entry { time, next: request.next });
            }
            misses.push(window.len() as u64 - hits);
        }
        misses
    }

    /// Keeps the entry of each key that `has_moved` until it is evicted. The caches must come from
    /// [`at_failure`](Self::at_failure).
    pub(super) fn orphan_entries(&mut self, has_moved: impl Fn(usize) -> bool) {
        for entry in self.caches.iter_mut().flat_map(|cache| &mut cache.log) {
            if has_moved(self.trace.requests[entry.time as usize - 1].key as usize) {
                entry.next = NEVER;
            }
        }
    }
}

impl Cache {
    #[inline]
    fn evict_if_full(&mut self, now: u32, capacity: usize) {
        if self.held < capacity {
            self.held += 1;
            return;
        }
        while let Some(oldest) = self.log.pop_front() {
            if oldest.next > now {
                self.evicted = oldest.time;
                return;
            }
        }
    }
}
