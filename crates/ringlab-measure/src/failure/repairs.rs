//! Each survivor's load after a failure, and its part in restoring the lost replicas.

use serde::Serialize;

use super::{simulator::FailureSimulator, state::FailureState};
use crate::placement::{Placement, present_replicas};

/// A node that is still in service.
#[derive(Clone, Debug, Serialize)]
pub struct Survivor {
    /// The name of the node.
    pub name: String,
    /// Its requests ÷ its expected load, before the failure.
    pub load_before: f64,
    /// The same ratio after the failed nodes' keys are reassigned.
    pub load_after: f64,
    /// The number of replicas that it sends, as a key's first surviving replica.
    pub sends: u64,
    /// The number of replicas that it receives. A key with no surviving replica is not sent.
    pub receives: u64,
}

impl FailureSimulator<'_> {
    /// Returns the survivors of `state`, in which keys are placed as in `after`.
    pub fn list_survivors(&self, state: &FailureState, after: &Placement) -> Vec<Survivor> {
        let before = self.placement();
        let (mut sends, mut receives) = (vec![0; state.is_up.len()], vec![0; state.is_up.len()]);
        let keys = before
            .owners
            .chunks_exact(before.replica_count)
            .zip(after.owners.chunks_exact(after.replica_count));
        for (old, new) in keys.filter(|(old, new)| !old.iter().eq(*new)) {
            let Some(sender) = present_replicas(old).find(|&node| state.is_up[node]) else {
                continue;
            };
            for receiver in present_replicas(new).filter(|&node| !old.contains(&(node as u32))) {
                sends[sender] += 1;
                receives[receiver] += 1;
            }
        }
        let initial_ratios = self.compute_initial_ratios();
        let to_survivor = |node: usize| Survivor {
            name: before.nodes()[node].name().into(),
            load_before: initial_ratios[node],
            load_after: state.ratios[node],
            sends: sends[node],
            receives: receives[node],
        };
        (0..state.is_up.len()).filter(|&node| state.is_up[node]).map(to_survivor).collect()
    }

    /// Returns the share of keys that have exactly one surviving replica in `state`, before repair.
    pub fn measure_single_replica_share(&self, state: &FailureState) -> f64 {
        let placement = self.placement();
        let has_one_left = |replicas: &&[u32]| {
            present_replicas(replicas).filter(|&node| state.is_up[node]).count() == 1
        };
        placement.owners.chunks_exact(placement.replica_count).filter(has_one_left).count() as f64
            / placement.key_count() as f64
    }
}
