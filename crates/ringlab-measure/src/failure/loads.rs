//! Node loads, as counted on keys or corrected to the whole key space.

use crate::{ideal, placement::Placement};

/// With fewer sampled keys a node, the gain of a single survivor is mostly sampling noise.
const MIN_KEYS_PER_NODE: usize = 50;

/// A number of keys, and their requests.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) keys: u64,
    pub(super) requests: u64,
}

impl Tally {
    #[inline]
    pub(super) fn add(&mut self, requests: u64) {
        self.keys += 1;
        self.requests += requests;
    }

    #[inline]
    pub(super) fn remove(&mut self, requests: u64) {
        self.keys -= 1;
        self.requests -= requests;
    }
}

/// Known loads over the key space. A sample then supplies only what a failure adds to them, which
/// has far less sampling noise than the loads themselves.
pub(super) struct KeySpaceLoads {
    /// Each node's load ÷ expected load.
    pub(super) ratios: Vec<f64>,
    /// Whether all nodes of a zone are known to gain alike.
    pub(super) is_even: bool,
    /// The nodes of each zone if their gains are pooled, and otherwise empty.
    pooled_zones: Vec<Vec<usize>>,
}

impl KeySpaceLoads {
    pub(super) fn new(placement: &Placement, ratios: Vec<f64>, is_even: bool) -> Self {
        let is_sparse = placement.owners.len() < MIN_KEYS_PER_NODE * placement.nodes().len();
        let pooled_zones =
            if is_even || is_sparse { ideal::zones(placement.nodes()) } else { Vec::new() };
        Self { ratios, is_even, pooled_zones }
    }

    /// Returns whether gains are pooled although they differ, which understates the largest load.
    pub(super) fn is_lower_bound(&self) -> bool {
        !self.is_even && !self.pooled_zones.is_empty()
    }

    /// Returns the ratios after each node gains a share of all replicas, and 0 for a node that is
    /// not up.
    pub(super) fn add_gains(
        &self,
        gains: impl Iterator<Item = f64>,
        expected_shares: &[f64],
        is_up: &[bool],
    ) -> Vec<f64> {
        let mut ratios: Vec<f64> =
            gains.zip(expected_shares).map(|(gain, share)| gain / share).collect();
        for zone in &self.pooled_zones {
            let survivors = || zone.iter().copied().filter(|&node| is_up[node]);
            let gain: f64 = survivors().map(|node| ratios[node] * expected_shares[node]).sum();
            let share: f64 = survivors().map(|node| expected_shares[node]).sum();
            survivors().for_each(|node| ratios[node] = gain / share);
        }
        for ((ratio, initial), &is_up) in ratios.iter_mut().zip(&self.ratios).zip(is_up) {
            *ratio = if is_up { *ratio + initial } else { 0.0 };
        }
        ratios
    }
}
