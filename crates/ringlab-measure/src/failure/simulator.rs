//! A cluster with its keys placed, before any failure.

use std::sync::Arc;

use anyhow::Result;
use ringlab_core::{Node, fair_shares};

use super::{
    loads::{KeySpaceLoads, Tally},
    reassignments::Reassigner,
};
use crate::{
    placement::{Placement, present_replicas},
    source::{LiveRing, Source},
    workload::Workload,
};

/// Selects the failed nodes whose keys a program sends to other nodes.
pub type SelectRerouted<'a> = Box<dyn Fn(&[u32]) -> Vec<u32> + Sync + 'a>;

/// Simulates failures of a placement's nodes, which are given by index.
pub struct FailureSimulator<'a> {
    pub(super) reassigner: Reassigner<'a>,
    /// Whether the requests are object sizes, which remap is then measured in.
    pub(super) has_sizes: bool,
    /// The load of each node, and of the cluster with each key counted once.
    pub(super) loads: Vec<Tally>,
    pub(super) total: Tally,
    /// The share of the load that each node is expected to carry.
    pub(super) expected_shares: Vec<f64>,
    /// Whether each node gets keys before any failure.
    pub(super) is_serving: Vec<bool>,
    pub(super) key_space: Option<KeySpaceLoads>,
    pub(super) select_rerouted: Option<SelectRerouted<'a>>,
}

impl<'a> FailureSimulator<'a> {
    /// Places `replica_count` replicas of each key of `workload`.
    pub fn new(
        source: &'a dyn Source,
        workload: &'a Workload,
        replica_count: usize,
    ) -> Result<Self> {
        Ok(Self::from_placement(source, workload, source.place(workload, replica_count)?.into()))
    }

    /// Starts from the `placement` that `source` gives `workload`.
    pub fn from_placement(
        source: &'a dyn Source,
        workload: &'a Workload,
        placement: Arc<Placement>,
    ) -> Self {
        let reassigner = Reassigner::for_source(source, workload, placement);
        Self { has_sizes: workload.has_sizes, ..Self::from_reassigner(reassigner) }
    }

    /// Places one replica of each of `hashes`, which have these `requests`.
    pub fn from_hashes(live: &'a LiveRing, hashes: &'a [u64], requests: &'a [u64]) -> Self {
        let placement = live.place_hashes(hashes).into();
        Self::from_reassigner(Reassigner::for_ring(live, hashes, requests, placement))
    }

    fn from_reassigner(reassigner: Reassigner<'a>) -> Self {
        let placement = &reassigner.placement;
        let mut loads = vec![Tally::default(); placement.nodes().len()];
        let mut total = Tally::default();
        for (replicas, &requests) in
            placement.owners.chunks_exact(placement.replica_count).zip(reassigner.requests)
        {
            total.add(requests);
            present_replicas(replicas).for_each(|node| loads[node].add(requests));
        }
        let expected_shares = fair_shares(placement.nodes());
        Self {
            is_serving: expected_shares.iter().map(|&share| share > 0.0).collect(),
            expected_shares,
            reassigner,
            has_sizes: false,
            loads,
            total,
            key_space: None,
            select_rerouted: None,
        }
    }

    /// Treats all nodes but those in `serving` as standby nodes, which get keys only after a failure.
    #[must_use]
    pub fn with_serving_nodes(mut self, serving: &[Node]) -> Self {
        let indices = self.placement().cluster.indices_in(serving);
        let mut serving_share = 0.0;
        for (node, index) in indices.into_iter().enumerate() {
            self.is_serving[node] &= (index as usize) < serving.len();
            serving_share += if self.is_serving[node] { self.expected_shares[node] } else { 0.0 };
        }
        self.expected_shares.iter_mut().for_each(|share| *share /= serving_share);
        self
    }

    /// Reports loads over the whole key space instead of the sampled keys. `ratios` are the nodes'
    /// loads ÷ expected loads before a failure. If `is_even`, a failure is known to raise the load
    /// of all nodes of a zone alike.
    #[must_use]
    pub fn with_key_space_loads(self, ratios: Vec<f64>, is_even: bool) -> Self {
        let key_space = KeySpaceLoads::new(self.placement(), ratios, is_even);
        Self { key_space: Some(key_space), ..self }
    }

    /// Leaves the keys of the failed nodes that `select_rerouted` omits in place, so that their
    /// requests fail.
    #[must_use]
    pub fn with_rerouting(self, select_rerouted: SelectRerouted<'a>) -> Self {
        Self { select_rerouted: Some(select_rerouted), ..self }
    }

    /// Returns the placement before any failure.
    pub fn placement(&self) -> &Placement {
        &self.reassigner.placement
    }

    /// Returns whether each node is in service after the nodes at `failed` fail.
    pub(super) fn find_survivors(&self, failed: &[u32]) -> Vec<bool> {
        let mut is_up: Vec<bool> = self.expected_shares.iter().map(|&share| share > 0.0).collect();
        failed.iter().for_each(|&node| is_up[node as usize] = false);
        is_up
    }

    /// Returns each node's `amount` of `loads` ÷ its expected amount before any failure, and 0 for a
    /// node that is not up.
    pub(super) fn compute_ratios(
        &self,
        loads: &[Tally],
        is_up: &[bool],
        amount: impl Fn(Tally) -> u64,
    ) -> Vec<f64> {
        let total = amount(self.total).max(1) as f64 * self.placement().replica_count as f64;
        let shares = loads.iter().map(|&load| amount(load) as f64 / total);
        if let Some(key_space) = &self.key_space {
            let gains =
                shares.zip(&self.loads).map(|(share, &old)| share - amount(old) as f64 / total);
            return key_space.add_gains(gains, &self.expected_shares, is_up);
        }
        let nodes = shares.zip(&self.expected_shares).zip(is_up);
        nodes
            .map(|((share, expected), &is_up)| if is_up { share / expected } else { 0.0 })
            .collect()
    }

    /// Returns each node's request load ÷ expected load before any failure.
    pub(super) fn compute_initial_ratios(&self) -> Vec<f64> {
        self.compute_ratios(&self.loads, &self.find_survivors(&[]), |load| load.requests)
    }
}
