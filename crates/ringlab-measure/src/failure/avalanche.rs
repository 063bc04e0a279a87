//! Replays requests through an LRU cache on each node, some of which fail.

use ringlab_core::NO_OWNER;
use serde::Serialize;

use super::lru::{Caches, Route, Trace};
use crate::Placement;

/// The number of windows in each half of a trace.
const WINDOW_COUNT: usize = 50;

/// A miss count within this factor of that of a cluster that never had the nodes has recovered.
const RECOVERY_TOLERANCE: f64 = 1.02;

/// The effect of a failure on the caches.
#[derive(Clone, Debug, Serialize)]
pub struct Avalanche {
    /// Misses beyond those of the same run without the failure.
    pub extra_misses: i64,
    /// Misses beyond those of a cluster that never had the failed nodes: the cost of the remap, as
    /// opposed to that of less cache.
    pub remap_misses: i64,
    /// Requests from the failure to the end of the first window that matches such a cluster; `None`
    /// if the trace ends first.
    pub recovery_requests: Option<usize>,
    /// The largest factor by which a window's misses grew.
    pub peak_backend_load: f64,
    /// The share of cache capacity in use at the failure.
    pub cache_fill: f64,
    /// The whole replay.
    pub timeline: Vec<Window>,
}

/// A run of consecutive requests.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Window {
    /// The number of requests up to its end.
    pub requests: usize,
    /// The share of them that hit.
    pub hit_rate: f64,
    /// Its misses ÷ those without the failure, which count as at least 1.
    pub backend_load: f64,
}

/// A trace served without a failure, as the baseline for any failure.
pub struct Replay<'a> {
    trace: &'a Trace,
    before: &'a Placement,
    cache_size: usize,
    /// The number of requests in a window.
    window_size: usize,
    /// The caches at the failure.
    warm_caches: Caches<'a>,
    /// The misses in each window before it, and in each after it.
    early_misses: Vec<u64>,
    baseline_misses: Vec<u64>,
}

impl<'a> Replay<'a> {
    /// Serves `trace` from caches of `cache_size` keys, with one replica of each key.
    pub fn new(trace: &'a Trace, before: &'a Placement, cache_size: usize) -> Self {
        let (failure, end) = (trace.failure_point(), trace.requests());
        let window_size = (end - failure).div_ceil(WINDOW_COUNT).max(1);
        let route = |key| Route { node: before.owners[key], elsewhere_until: 0 };
        let nodes = before.nodes().len();
        let early_misses =
            Caches::new(trace, nodes, cache_size).serve(0..failure, window_size, route);
        let warm_caches = Caches::at_failure(trace, nodes, cache_size, |key| before.owners[key]);
        let baseline_misses = warm_caches.clone().serve(failure..end, window_size, route);
        Self { trace, before, cache_size, window_size, warm_caches, early_misses, baseline_misses }
    }

    /// Replays the trace with keys placed as in `after` from the failure on.
    pub fn avalanche(&self, after: &Placement) -> Avalanche {
        let (failure_misses, steady_misses) = self.count_misses(after);
        let timeline = self.timeline(&failure_misses);
        let matches =
            |(&misses, &steady): (&u64, &u64)| misses as f64 <= steady as f64 * RECOVERY_TOLERANCE;
        let recovered = failure_misses.iter().zip(&steady_misses).position(matches);
        let total = |misses: &[u64]| misses.iter().sum::<u64>() as i64;
        let capacity = self.before.cluster.live_count() as f64 * self.cache_size as f64;
        Avalanche {
            extra_misses: total(&failure_misses) - total(&self.baseline_misses),
            remap_misses: total(&failure_misses) - total(&steady_misses),
            recovery_requests: recovered.map(|index| {
                timeline[self.early_misses.len() + index].requests - self.trace.failure_point()
            }),
            peak_backend_load: timeline.iter().map(|entry| entry.backend_load).fold(0.0, f64::max),
            cache_fill: self.warm_caches.held() as f64 / capacity,
            timeline,
        }
    }

    /// Returns the approximate cost of one replay, in lookups.
    pub(super) fn cost(&self) -> usize {
        /// The cost of setting up one node's caches.
        const LOOKUPS_PER_NODE: usize = 50;
        3 * self.trace.requests()
            + self.before.key_count()
            + LOOKUPS_PER_NODE * self.before.nodes().len()
    }

    /// Returns the misses in each window after the failure: of this cluster, and of one that always
    /// had the placement `after`.
    fn count_misses(&self, after: &Placement) -> (Vec<u64>, Vec<u64>) {
        let (failure, end) = (self.trace.failure_point(), self.trace.requests());
        let mut same_node = after.cluster.indices_in(self.before.nodes());
        for (same, node) in same_node.iter_mut().zip(after.nodes()) {
            if node.weight() == 0 {
                *same = NO_OWNER;
            }
        }
        let node = |key: usize| *same_node.get(after.owners[key] as usize).unwrap_or(&NO_OWNER);
        let has_moved = |key: usize| node(key) != self.before.owners[key];

        let mut caches = self.warm_caches.clone();
        caches.orphan_entries(has_moved);
        let failure_misses = caches.serve(failure..end, self.window_size, |key| Route {
            node: node(key),
            elsewhere_until: if has_moved(key) { failure as u32 } else { 0 },
        });

        let steady_route = |key| Route { node: node(key), elsewhere_until: 0 };
        caches = Caches::at_failure(self.trace, self.before.nodes().len(), self.cache_size, node);
        (failure_misses, caches.serve(failure..end, self.window_size, steady_route))
    }

    fn timeline(&self, failure_misses: &[u64]) -> Vec<Window> {
        let halves = [
            (self.early_misses.as_slice(), &self.early_misses, self.trace.failure_point()),
            (failure_misses, &self.baseline_misses, self.trace.requests()),
        ];
        let (mut timeline, mut requests) = (Vec::new(), 0);
        for (misses, baseline, end) in halves {
            for (&misses, &baseline) in misses.iter().zip(baseline) {
                let length = self.window_size.min(end - requests);
                requests += length;
                timeline.push(Window {
                    requests,
                    hit_rate: 1.0 - misses as f64 / length as f64,
                    backend_load: match misses == baseline {
                        true => 1.0,
                        false => misses as f64 / baseline.max(1) as f64,
                    },
                });
            }
        }
        timeline
    }
}
