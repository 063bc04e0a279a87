//! The metrics that candidates are ranked by.

use ringlab_core::{Balance, Capabilities, Movement};
use serde::Serialize;

use crate::{
    max_load::{Basis, MaxLoad},
    membership::{MembershipChange, Remaps},
    replicas::ReplicaFaults,
    requirement::{Requirement, Requirements},
    thresholds::{MIN_EXCESS_REMAP_IMPROVEMENT, NOISE_SIGMAS},
};

/// What a candidate does over the whole key space.
#[derive(Clone, Debug, Serialize)]
pub struct Metrics {
    /// The share of keys that `worst_change` remaps between unchanged nodes; `None` if no change
    /// could be measured.
    #[serde(rename = "needless")]
    pub excess_remap: Option<f64>,
    /// The membership change with the largest excess remap, if any has one.
    #[serde(rename = "needless_change")]
    pub worst_change: Option<MembershipChange>,
    /// The sampling noise in `excess_remap`, when it was counted on the user's keys.
    #[serde(skip)]
    pub excess_remap_noise: f64,
    /// The max/mean load.
    #[serde(flatten)]
    pub max_load: MaxLoad,
    /// The requirements that it fails, whether or not the user has them.
    pub lacks: Vec<Requirement>,
    /// The invalid replicas of an external placement.
    #[serde(flatten)]
    pub replica_faults: ReplicaFaults,
    /// Whether a change has excess remap although the ring declares none.
    #[serde(skip)]
    pub contradicts_declared_remap: bool,
    /// The declared capabilities; `None` for an external placement.
    #[serde(skip)]
    pub capabilities: Option<Capabilities>,
    /// The latency of one request's lookup, if it was timed.
    #[serde(skip)]
    pub latency_ns: Option<f64>,
    /// The size of the ring or table, without the node list.
    #[serde(skip)]
    pub placement_bytes: usize,
    /// The share of keys that a switch from the current placement remaps.
    #[serde(skip)]
    pub switch_remap: Option<f64>,
}

impl Metrics {
    /// Creates the metrics of a ring. Arbitrary removal counts only if `requirements` include it.
    pub fn for_ring(
        capabilities: Capabilities,
        max_load: MaxLoad,
        remaps: &Remaps,
        requirements: &Requirements,
    ) -> Self {
        let mut metrics = Self::new(max_load, remaps, requirements);
        metrics.capabilities = Some(capabilities);
        metrics.contradicts_declared_remap = remaps.iter().any(|(change, remap)| {
            change.is_minimal_under(capabilities.movement) && remap.excess > 0.0
        });
        let is_disproved = |requirement| {
            requirement == Requirement::AnyRemoval
                && metrics.contradicts_declared_remap
                && has_costly_removal(remaps, 0.0)
        };
        let is_lacking = |&it: &Requirement| !it.is_met_by(capabilities) || is_disproved(it);
        metrics.lacks = Requirement::ALL.into_iter().filter(is_lacking).collect();
        metrics
    }

    /// Creates the metrics of an external placement, whose `remaps` were counted on
    /// `effective_key_count` independent keys.
    pub(crate) fn for_external(
        max_load: MaxLoad,
        remaps: &Remaps,
        requirements: &Requirements,
        effective_key_count: usize,
    ) -> Self {
        let mut metrics = Self::new(max_load, remaps, requirements);
        let share = metrics.excess_remap.unwrap_or(0.0);
        let noise = NOISE_SIGMAS * (share / effective_key_count as f64).sqrt();
        metrics.excess_remap_noise = noise;
        metrics.lacks.extend(has_costly_removal(remaps, noise).then_some(Requirement::AnyRemoval));
        metrics
    }

    fn new(max_load: MaxLoad, remaps: &Remaps, requirements: &Requirements) -> Self {
        let worst = remaps.find_worst(requirements.contains(Requirement::AnyRemoval));
        Self {
            excess_remap: worst.map(|(_, share)| share),
            worst_change: worst.filter(|&(_, share)| share > 0.0).map(|(change, _)| change),
            excess_remap_noise: 0.0,
            max_load,
            lacks: Vec::new(),
            replica_faults: ReplicaFaults::default(),
            contradicts_declared_remap: false,
            capabilities: None,
            latency_ns: None,
            placement_bytes: 0,
            switch_remap: None,
        }
    }

    /// Returns whether it is even by construction, and no measurement shows otherwise.
    pub fn is_even(&self) -> bool {
        self.capabilities.is_some_and(|capabilities| capabilities.balance == Balance::Even)
            && self.max_load.basis != Basis::Keys
            && !self.max_load.contradicts_declaration
    }

    /// Returns whether adding a node remaps most keys, as under modulo hashing.
    pub fn remaps_most_keys(&self) -> bool {
        self.capabilities.is_some_and(|capabilities| capabilities.movement == Movement::Most)
    }
}

fn has_costly_removal(remaps: &Remaps, noise: f64) -> bool {
    let remap = remaps.get(MembershipChange::RemoveArbitrary);
    remap.is_some_and(|remap| remap.excess - noise >= MIN_EXCESS_REMAP_IMPROVEMENT)
}
