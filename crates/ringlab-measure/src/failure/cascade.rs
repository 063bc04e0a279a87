//! Whether the survivors can carry the failed nodes' load.

use anyhow::Result;
use serde::Serialize;

use super::{reassignments::LOOKUP_BUDGET, simulator::FailureSimulator, state::FailureState};

/// The approximate number of lookups spent on failing overloaded nodes one at a time.
const SINGLE_STEP_BUDGET: usize = LOOKUP_BUDGET / 4;

/// The number of further steps, in each of which every overloaded node fails.
const BULK_STEP_COUNT: usize = 10;

/// The rounding error that a sum of shares may have.
const ROUNDING_ERROR: f64 = 1e-9;

/// The overloads that follow a failure.
#[derive(Clone, Debug, Serialize)]
pub struct Cascade {
    /// The nodes that are over capacity before any failure.
    pub already_over: Vec<String>,
    /// The nodes that overload takes down, in order.
    #[serde(rename = "fallen")]
    pub overloaded: Vec<String>,
    /// How the cascade ends.
    pub outcome: Outcome,
}

/// How a cascade ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Outcome {
    /// The remaining nodes carry the load.
    #[serde(rename = "holds")]
    Stable,
    /// The remaining nodes lack the capacity, however the load is distributed.
    #[serde(rename = "collapses")]
    Collapsed,
    /// The program ignores health, and sends requests to failed nodes.
    #[serde(rename = "panics")]
    PanicMode,
    /// Nodes were still overloaded when the simulation reached its step limit.
    #[serde(rename = "still_falling")]
    Unfinished,
}

impl FailureSimulator<'_> {
    /// Continues from `initial` by failing the node that is furthest over `headroom`, repeatedly.
    pub fn cascade(&self, initial: &FailureState, headroom: f64) -> Result<Cascade> {
        let nodes = self.placement().nodes();
        let single_step_count = SINGLE_STEP_BUDGET / self.reassigner.estimate_cost(nodes.len());
        let (mut failed, mut latest, mut step) = (initial.failed.clone(), None, 0);
        let outcome = loop {
            let state = latest.as_ref().unwrap_or(initial);
            if state.ignores_health {
                break Outcome::PanicMode;
            }
            let mut overloaded = find_overloaded(&state.ratios, headroom);
            if overloaded.is_empty() || step == single_step_count + BULK_STEP_COUNT {
                break match self.lacks_capacity(&failed, headroom) {
                    // Keys that nginx stops hashing are in no node's load.
                    true => Outcome::Collapsed,
                    false if overloaded.is_empty() => Outcome::Stable,
                    false => Outcome::Unfinished,
                };
            }
            let is_bulk_step = step >= single_step_count;
            overloaded
                .sort_by(|&a, &b| state.ratios[b as usize].total_cmp(&state.ratios[a as usize]));
            failed.extend(&overloaded[..if is_bulk_step { overloaded.len() } else { 1 }]);
            let is_certain = is_bulk_step
                && !self.reassigner.retains_down_nodes()
                && self.lacks_capacity(&failed, headroom);
            if is_certain || failed.len() == self.placement().cluster.live_count() {
                break Outcome::Collapsed;
            }
            (latest, step) = (Some(self.simulate_failure(&failed)?), step + 1);
        };

        let to_names = |indices: &[u32]| {
            indices.iter().map(|&node| nodes[node as usize].to_string()).collect()
        };
        Ok(Cascade {
            already_over: to_names(&find_overloaded(&self.compute_initial_ratios(), headroom)),
            overloaded: to_names(&failed[initial.failed.len()..]),
            outcome,
        })
    }

    /// Returns whether the survivors cannot carry every replica, however it is distributed.
    fn lacks_capacity(&self, failed: &[u32], headroom: f64) -> bool {
        let failed_share: f64 =
            failed.iter().map(|&node| self.expected_shares[node as usize]).sum();
        let capacity = (self.expected_shares.iter().sum::<f64>() - failed_share) * headroom;
        let survivor_count = self.placement().cluster.live_count() - failed.len();
        let replica_count = self.placement().replica_count;
        capacity < replica_count.min(survivor_count) as f64 / replica_count as f64 - ROUNDING_ERROR
    }
}

fn find_overloaded(ratios: &[f64], headroom: f64) -> Vec<u32> {
    (0..ratios.len() as u32).filter(|&node| ratios[node as usize] > headroom).collect()
}
