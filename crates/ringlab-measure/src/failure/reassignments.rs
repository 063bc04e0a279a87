//! The fastest exact way to reassign keys after a failure.

use std::sync::Arc;

use anyhow::Result;
use ringlab_core::{Movement, NO_OWNER};

use crate::{
    event::Event,
    placement::{CHUNK, Placement, present_replicas},
    source::{LiveRing, Source},
    workload::Workload,
};

/// The approximate number of lookups that the search over failures may cost. Trying every failure
/// is quadratic for an algorithm that reassigns every key.
pub(super) const LOOKUP_BUDGET: usize = 1 << 26;

/// The other costs of a failure, in lookups: for each node's load, for each byte of a rebuilt ring,
/// and for each key that a program places.
const LOOKUPS_PER_NODE: usize = 2;
const LOOKUPS_PER_BYTE: usize = 2;
const LOOKUPS_PER_PROGRAM_KEY: usize = 20;

/// The most runs of a program in one search, however few keys there are.
const MAX_PROGRAM_RUNS: usize = 16;

/// A fallback lookup is faster than copying this many bytes of the ring.
const BYTES_PER_FALLBACK: usize = 16;

/// Finds the new replicas of the keys that a failure affects.
pub(super) struct Reassigner<'a> {
    pub(super) placement: Arc<Placement>,
    pub(super) requests: &'a [u64],
    /// Whether every key has exactly one request.
    pub(super) has_unit_requests: bool,
    method: Method<'a>,
}

enum Method<'a> {
    /// Runs the source again on the remaining nodes.
    Rerun { source: &'a dyn Source, workload: &'a Workload },
    /// Rebuilds the ring, and places every key.
    Rebuild { live: &'a LiveRing, hashes: &'a [u64] },
    /// Places only the keys within `scope`.
    Partial { live: &'a LiveRing, hashes: &'a [u64], scope: Scope, keys_by_node: Vec<Vec<u32>> },
}

/// The keys that a failure can remap.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// The failed nodes' keys, each to its next fallback.
    NextFallback,
    /// The failed nodes' keys.
    Failed,
    /// Those, and the keys of the last nodes, which take the failed nodes' indices.
    FailedAndLast,
}

/// A batch of keys that a failure may have remapped, with the replicas of each concatenated.
pub(super) struct Reassignments<'a> {
    pub(super) keys: &'a [u32],
    pub(super) requests: &'a [u64],
    pub(super) old: &'a [u32],
    pub(super) new: &'a [u32],
}

impl<'a> Reassigner<'a> {
    pub(super) fn for_source(
        source: &'a dyn Source,
        workload: &'a Workload,
        placement: Arc<Placement>,
    ) -> Self {
        match source.as_ring() {
            Some(live) => {
                Self::for_ring(live, workload.hashes(live.hashing()), &workload.requests, placement)
            }
            None => Self::new(placement, &workload.requests, Method::Rerun { source, workload }),
        }
    }

    pub(super) fn for_ring(
        live: &'a LiveRing,
        hashes: &'a [u64],
        requests: &'a [u64],
        placement: Arc<Placement>,
    ) -> Self {
        let capabilities = live.ring().capabilities();
        let scope = match capabilities.movement {
            _ if live.retains_down_nodes() => None,
            Movement::Minimal if capabilities.any_order && !capabilities.zones => {
                Some(Scope::NextFallback)
            }
            Movement::Minimal => Some(Scope::Failed),
            Movement::MinimalAtEnd if capabilities.keeps_places => Some(Scope::FailedAndLast),
            _ => None,
        };
        let method = scope.map_or(Method::Rebuild { live, hashes }, |scope| Method::Partial {
            live,
            hashes,
            scope,
            keys_by_node: group_keys_by_node(&placement),
        });
        Self::new(placement, requests, method)
    }

    fn new(placement: Arc<Placement>, requests: &'a [u64], method: Method<'a>) -> Self {
        let has_unit_requests = requests.iter().all(|&count| count == 1);
        Self { placement, requests, has_unit_requests, method }
    }

    /// Returns whether the ring decides where the keys of down nodes go.
    pub(super) fn retains_down_nodes(&self) -> bool {
        matches!(self.method, Method::Rebuild { live, .. } if live.retains_down_nodes())
    }

    /// Returns the approximate cost, in lookups, of failing `failed_count` nodes.
    pub(super) fn estimate_cost(&self, failed_count: usize) -> usize {
        let (key_count, node_count) = (self.placement.key_count(), self.placement.nodes().len());
        let affected_count = self.placement.owners.len() / node_count * failed_count;
        let placement_cost = match self.method {
            Method::Rerun { .. } => {
                (key_count * LOOKUPS_PER_PROGRAM_KEY).max(LOOKUP_BUDGET / MAX_PROGRAM_RUNS)
            }
            Method::Rebuild { live, .. } => {
                key_count + live.ring().memory_bytes() * LOOKUPS_PER_BYTE
            }
            Method::Partial { scope: Scope::NextFallback, .. } => affected_count,
            // Such a ring is copied and changed, which is faster than a build.
            Method::Partial { live, .. } => affected_count + live.ring().memory_bytes(),
        };
        placement_cost + node_count * LOOKUPS_PER_NODE
    }

    pub(super) fn create_events(&self, nodes: &[u32], event: fn(String) -> Event) -> Vec<Event> {
        nodes
            .iter()
            .map(|&node| event(self.placement.nodes()[node as usize].name().into()))
            .collect()
    }

    /// Passes to `visit` every key whose replicas change when the nodes at `failed` fail.
    pub(super) fn for_each_batch(
        &self,
        failed: &[u32],
        mut visit: impl FnMut(Reassignments),
    ) -> Result<()> {
        let replica_count = self.placement.replica_count;
        match &self.method {
            Method::Rerun { source, workload } => {
                let events = self.create_events(failed, Event::Down);
                let mut after = source.after_events(&events)?.place(workload, replica_count)?;
                renumber(&mut after.owners, &after.cluster.indices_in(self.placement.nodes()));
                self.visit_range(0, &after.owners, &mut visit);
            }
            Method::Rebuild { live, hashes } => {
                let ring = self.remove_nodes(live, failed)?;
                for (hashes, first_key) in hashes.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
                    self.visit_range(first_key, &ring.place(hashes, replica_count)?, &mut visit);
                }
            }
            Method::Partial { live, hashes, scope, keys_by_node } => {
                let (keys, old) = self.select_keys(keys_by_node, *scope, failed);
                let uses_fallbacks = *scope == Scope::NextFallback
                    && keys.len() * BYTES_PER_FALLBACK < live.ring().memory_bytes();
                let ring =
                    (!uses_fallbacks).then(|| self.remove_nodes(live, failed)).transpose()?;
                for (keys, old) in keys.chunks(CHUNK).zip(old.chunks(CHUNK * replica_count)) {
                    let hashes = gather(hashes, keys);
                    let requests = if self.has_unit_requests {
                        vec![1; keys.len()]
                    } else {
                        gather(self.requests, keys)
                    };
                    let new = match &ring {
                        Some(ring) => ring.place(&hashes, replica_count)?,
                        None => select_fallbacks(live, &hashes, old, failed),
                    };
                    visit(Reassignments { keys, requests: &requests, old, new: &new });
                }
            }
        }
        Ok(())
    }

    /// Visits the consecutive keys from `first_key`, whose replicas are now `new`.
    fn visit_range(&self, first_key: usize, new: &[u32], visit: &mut impl FnMut(Reassignments)) {
        let replica_count = self.placement.replica_count;
        let end_key = first_key + new.len() / replica_count;
        let keys: Vec<u32> = (first_key as u32..end_key as u32).collect();
        let old = &self.placement.owners[first_key * replica_count..end_key * replica_count];
        visit(Reassignments {
            keys: &keys,
            requests: &self.requests[first_key..end_key],
            old,
            new,
        });
    }

    /// Returns the distinct keys within `scope`, and their concatenated replicas.
    fn select_keys(
        &self,
        keys_by_node: &[Vec<u32>],
        scope: Scope,
        failed: &[u32],
    ) -> (Vec<u32>, Vec<u32>) {
        let mut nodes = failed.to_vec();
        if scope == Scope::FailedAndLast {
            let is_live = |&node: &u32| self.placement.nodes()[node as usize].weight() > 0;
            nodes.extend((0..keys_by_node.len() as u32).rev().filter(is_live).take(failed.len()));
            nodes.sort_unstable();
            nodes.dedup();
        }
        let (mut keys, mut owners) = (Vec::new(), Vec::new());
        for node in nodes {
            keys.extend(&keys_by_node[node as usize]);
            owners.resize(keys.len(), node);
        }
        if self.placement.replica_count > 1 {
            keys.sort_unstable();
            keys.dedup();
            owners.clear();
            keys.iter().for_each(|&key| owners.extend(self.placement.replicas_of(key as usize)));
        }
        (keys, owners)
    }

    fn remove_nodes(&self, live: &LiveRing, failed: &[u32]) -> Result<ReducedRing> {
        let event = if live.retains_down_nodes() { Event::Down } else { Event::Remove };
        let events = self.create_events(failed, event);
        // Each event may cost a build, so several are applied at once if their order is irrelevant.
        let live = match failed.len() == 1 || live.ring().capabilities().keeps_places {
            true => live.apply_events(&events)?,
            false => live.rebuild_on(&live.cluster().apply_events(&events)?)?,
        };
        Ok(ReducedRing {
            original_indices: live.cluster().indices_in(self.placement.nodes()),
            live,
        })
    }
}

/// A ring after a failure, which answers with the node indices from before it.
struct ReducedRing {
    live: LiveRing,
    original_indices: Vec<u32>,
}

impl ReducedRing {
    fn place(&self, hashes: &[u64], replica_count: usize) -> Result<Vec<u32>> {
        let mut owners = vec![NO_OWNER; hashes.len() * replica_count];
        if replica_count == 1 {
            self.live.ring().index_hashed_batch(hashes, &mut owners);
        } else {
            for (&hash, replicas) in hashes.iter().zip(owners.chunks_exact_mut(replica_count)) {
                self.live.ring().copies_hashed(hash, replicas)?;
            }
        }
        renumber(&mut owners, &self.original_indices);
        Ok(owners)
    }
}

fn group_keys_by_node(placement: &Placement) -> Vec<Vec<u32>> {
    let counts = placement.key_counts().into_iter();
    let mut keys_by_node: Vec<_> = counts.map(|count| Vec::with_capacity(count as usize)).collect();
    for (replicas, key) in placement.owners.chunks_exact(placement.replica_count).zip(0..) {
        present_replicas(replicas).for_each(|node| keys_by_node[node].push(key));
    }
    keys_by_node
}

/// Replaces each failed replica with its key's next fallback, without building a ring.
fn select_fallbacks(live: &LiveRing, hashes: &[u64], old: &[u32], failed: &[u32]) -> Vec<u32> {
    let mut failed = failed.to_vec();
    failed.sort_unstable();
    let is_up = |node: usize| failed.binary_search(&(node as u32)).is_err();
    let mut new = Vec::with_capacity(old.len());
    for (&hash, old) in hashes.iter().zip(old.chunks_exact(old.len() / hashes.len())) {
        let start = new.len();
        new.extend(present_replicas(old).filter(|&node| is_up(node)).map(|node| node as u32));
        while new.len() < start + old.len() {
            let mut is_free = |node: usize| is_up(node) && !new[start..].contains(&(node as u32));
            let next = live.ring().index_where_hashed(hash, &mut is_free);
            new.push(next.map_or(NO_OWNER, |node| node as u32));
        }
    }
    new
}

fn renumber(owners: &mut [u32], new_indices: &[u32]) {
    for owner in owners {
        *owner = *new_indices.get(*owner as usize).unwrap_or(&NO_OWNER);
    }
}

/// A node's keys are far apart in memory. In a loop that does nothing else, the cache misses overlap.
fn gather(values: &[u64], keys: &[u32]) -> Vec<u64> {
    keys.iter().map(|&key| values[key as usize]).collect()
}
