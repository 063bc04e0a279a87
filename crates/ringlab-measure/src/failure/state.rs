//! The remap, data loss and survivor loads after one failure of one or more nodes.

use anyhow::Result;
use serde::Serialize;

use super::{loads::Tally, reassignments::Reassignments, simulator::FailureSimulator};
use crate::{
    event::Event,
    placement::{Placement, present_replicas},
};

/// A cluster after a failure, once the failed nodes' keys have been reassigned.
pub struct FailureState {
    /// The cost of the failure.
    pub metrics: FailureMetrics,
    pub(super) failed: Vec<u32>,
    pub(super) is_up: Vec<bool>,
    /// Each node's request load ÷ its expected load before the failure.
    pub(super) ratios: Vec<f64>,
    /// Whether the ring itself still gives keys to failed nodes, as Envoy does in panic mode.
    pub(super) ignores_health: bool,
}

/// The metrics of one failure. With object sizes, shares of keys and requests are shares of bytes.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FailureMetrics {
    /// The share of all replicas that must be created on another node.
    #[serde(rename = "moved")]
    pub remapped: f64,
    /// The share of all replicas that were on the failed nodes.
    #[serde(skip)]
    pub held: f64,
    /// The share of keys with no replica left.
    pub keys_lost: f64,
    /// The share of requests that are for those keys.
    pub requests_lost: f64,
    /// The share of requests that still go to a failed node.
    pub failed_requests: f64,
    /// The busiest survivor's requests ÷ its expected load before the failure.
    #[serde(rename = "survivor_peak")]
    pub survivor_max_load: f64,
    /// The same ratio if all keys were equally popular.
    #[serde(rename = "survivor_key_peak")]
    pub survivor_max_key_load: f64,
}

impl FailureSimulator<'_> {
    /// Fails the nodes at the indices `failed` together.
    pub fn simulate_failure(&self, failed: &[u32]) -> Result<FailureState> {
        self.simulate(failed, |_| {})
    }

    /// Like [`simulate_failure`](Self::simulate_failure), and also returns the new placement, on the
    /// same list with the failed nodes marked down.
    pub fn simulate_failure_with_placement(
        &self,
        failed: &[u32],
    ) -> Result<(FailureState, Placement)> {
        let Placement { cluster, replica_count, owners } = self.placement();
        let (replica_count, mut owners) = (*replica_count, owners.clone());
        let state = self.simulate(failed, |batch| {
            for (&key, new) in batch.keys.iter().zip(batch.new.chunks_exact(replica_count)) {
                owners[key as usize * replica_count..][..replica_count].copy_from_slice(new);
            }
        })?;
        let cluster = cluster.apply_events(&self.reassigner.create_events(failed, Event::Down))?;
        Ok((state, Placement { cluster, replica_count, owners }))
    }

    fn simulate(
        &self,
        failed: &[u32],
        on_batch: impl FnMut(&Reassignments),
    ) -> Result<FailureState> {
        let is_up = self.find_survivors(failed);
        let totals = self.reassign(failed, &is_up, on_batch)?;
        // Loads are for after every failed node is removed, even if the program reroutes fewer.
        let rerouted = self.select_rerouted.as_ref().map(|select| select(failed));
        let partial = rerouted.filter(|rerouted| rerouted.len() < failed.len());
        let partial =
            partial.map(|rerouted| self.reassign(&rerouted, &is_up, |_| {})).transpose()?;
        let immediate = partial.as_ref().unwrap_or(&totals);

        let replica_count = self.placement().replica_count as f64;
        let size = |tally: Tally| if self.has_sizes { tally.requests } else { tally.keys } as f64;
        let sum_failed = |loads: &[Tally], amount: &dyn Fn(Tally) -> f64| -> f64 {
            let sum: f64 = failed.iter().map(|&node| amount(loads[node as usize])).sum();
            sum / (amount(self.total).max(1.0) * replica_count)
        };
        let requests = |tally: Tally| tally.requests as f64;
        let sampled_held = sum_failed(&self.loads, &size);
        let held = self.key_space.as_ref().map_or(sampled_held, |key_space| {
            let share =
                |&node: &u32| key_space.ratios[node as usize] * self.expected_shares[node as usize];
            failed.iter().map(share).sum()
        });
        let moved = size(immediate.created) / (size(self.total) * replica_count);
        let (keys_lost, requests_lost) = match self.placement().replica_count {
            1 if self.key_space.is_some() => (held, held),
            1 => (held, sum_failed(&self.loads, &requests)),
            _ => {
                (size(totals.lost) / size(self.total), requests(totals.lost) / requests(self.total))
            }
        };

        let find_max = |ratios: &[f64]| ratios.iter().copied().fold(0.0, f64::max);
        let ratios = self.compute_ratios(&totals.loads, &is_up, |load| load.requests);
        let survivor_peak = find_max(&ratios);
        let loss = FailureMetrics {
            remapped: if moved >= sampled_held {
                (moved + (held - sampled_held)).min(1.0)
            } else {
                moved
            },
            held,
            keys_lost,
            requests_lost,
            failed_requests: sum_failed(&immediate.loads, &requests),
            survivor_max_load: survivor_peak,
            survivor_max_key_load: match self.reassigner.has_unit_requests {
                true => survivor_peak,
                false => find_max(&self.compute_ratios(&totals.loads, &is_up, |load| load.keys)),
            },
        };
        let ignores_health = failed.iter().any(|&node| totals.loads[node as usize].keys > 0);
        Ok(FailureState { metrics: loss, failed: failed.into(), is_up, ratios, ignores_health })
    }

    fn reassign(
        &self,
        failed: &[u32],
        is_up: &[bool],
        mut on_batch: impl FnMut(&Reassignments),
    ) -> Result<Totals> {
        let mut totals =
            Totals { loads: self.loads.clone(), created: Tally::default(), lost: Tally::default() };
        if !failed.is_empty() {
            self.reassigner.for_each_batch(failed, |batch| {
                match self.placement().replica_count {
                    1 => totals.add_owners(&batch),
                    replica_count => totals.add_replicas(&batch, replica_count, is_up),
                }
                on_batch(&batch);
            })?;
        }
        Ok(totals)
    }
}

/// The running totals of a reassignment.
struct Totals {
    loads: Vec<Tally>,
    /// The replicas created on a node that lacked them.
    created: Tally,
    /// The keys that lost every one of several replicas.
    lost: Tally,
}

impl Totals {
    /// The common case of one replica, which is several times as fast as the general one.
    fn add_owners(&mut self, batch: &Reassignments) {
        let (loads, mut created) = (self.loads.as_mut_slice(), self.created);
        for ((&old, &new), &requests) in batch.old.iter().zip(batch.new).zip(batch.requests) {
            if old == new {
                continue;
            }
            if let Some(load) = loads.get_mut(old as usize) {
                load.remove(requests);
            }
            if let Some(load) = loads.get_mut(new as usize) {
                load.add(requests);
                created.add(requests);
            }
        }
        self.created = created;
    }

    fn add_replicas(&mut self, batch: &Reassignments, replica_count: usize, is_up: &[bool]) {
        let keys = batch.old.chunks_exact(replica_count).zip(batch.new.chunks_exact(replica_count));
        for ((old, new), &requests) in keys.zip(batch.requests) {
            present_replicas(old).for_each(|node| self.loads[node].remove(requests));
            for node in present_replicas(new) {
                self.loads[node].add(requests);
                if !old.contains(&(node as u32)) {
                    self.created.keys += 1;
                    self.created.requests = self.created.requests.saturating_add(requests);
                }
            }
            if !present_replicas(old).any(|node| is_up[node]) {
                self.lost.add(requests);
            }
        }
    }
}
