//! Tests an algorithm's declared capabilities against its measurements.

use std::fmt;

use ringlab_core::Capabilities;
use ringlab_measure::Quantiles;
use ringlab_report::format;

use super::{metric::Metric, placement::TrialResult};

/// A report runs hundreds of statistical tests, so a single failure could be a false positive.
const MIN_FAILED_TRIAL_COUNT: usize = 2;

/// A measurement that contradicts a declared capability.
#[derive(Clone, Debug)]
pub struct Contradiction {
    /// The algorithm's name.
    pub algorithm: String,
    /// The node count of the measurement.
    pub node_count: usize,
    /// The contradicted capability.
    pub kind: ContradictionKind,
    /// The max/mean load for [`ContradictionKind::Balance`], and otherwise a share of keys.
    pub value: f64,
    /// Whether it is a defect in ringlab: a built-in algorithm, with its default hash, on generated
    /// keys.
    pub is_built_in_defect: bool,
}

/// A capability that a measurement can contradict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContradictionKind {
    /// The loads differ from the declared shares by more than sampling noise.
    Balance,
    /// Adding a node causes excess remap.
    RemapOnAdd,
    /// Removing an arbitrary node causes excess remap.
    RemapOnRemove,
    /// The order of the node list changes the placement.
    OrderIndependence,
    /// Replicas are missing or not distinct.
    Replicas,
}

impl fmt::Display for Contradiction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = format::percent(self.value);
        let (declared, measured) = match self.kind {
            ContradictionKind::Balance => (
                "its nodes' shares",
                format!(
                    "the loads differ from them beyond sampling noise (max/mean {})",
                    format::ratio(self.value)
                ),
            ),
            ContradictionKind::RemapOnAdd => {
                ("minimal remap", format!("adding a node causes {share} excess remap"))
            }
            ContradictionKind::RemapOnRemove => {
                ("minimal remap", format!("removing a node causes {share} excess remap"))
            }
            ContradictionKind::OrderIndependence => {
                ("order independence", format!("reordering the nodes remaps {share} of keys"))
            }
            ContradictionKind::Replicas => {
                ("replicas", format!("they are missing or repeated for {share} of keys"))
            }
        };
        let nodes = format::counted(self.node_count as u64, "node");
        write!(f, "{} declares {declared}, but on {nodes} {measured}.", self.algorithm)
    }
}

/// Returns each `declared` capability that `trials` contradict, with the measured value.
pub(super) fn find_contradictions(
    declared: Capabilities,
    trials: &[TrialResult],
) -> Vec<(ContradictionKind, f64)> {
    let list_values = |metric| {
        let samples = trials.iter().flat_map(|trial| &trial.samples);
        samples.filter(move |sample| sample.metric == metric).map(|sample| sample.value)
    };
    let find_max = |metric| list_values(metric).fold(0.0, f64::max);
    let [is_minimal_on_add, is_minimal_on_remove] =
        Metric::REMAPS.map(|(change, _)| change.is_minimal_under(declared.movement));
    let invalid_replicas =
        trials.iter().map(|trial| trial.invalid_replica_share).fold(0.0, f64::max);
    // Each of these shares must be exactly 0 if the capability is declared.
    let shares = [
        (is_minimal_on_add, ContradictionKind::RemapOnAdd, find_max(Metric::ExcessRemapOnAdd)),
        (
            is_minimal_on_remove,
            ContradictionKind::RemapOnRemove,
            find_max(Metric::ExcessRemapOnRemove),
        ),
        (
            declared.any_order,
            ContradictionKind::OrderIndependence,
            find_max(Metric::RemapOnReorder),
        ),
        (declared.copies, ContradictionKind::Replicas, invalid_replicas),
    ];
    let nonzero = shares.into_iter().filter(|&(is_declared, _, share)| is_declared && share > 0.0);
    let mut contradictions: Vec<_> = nonzero.map(|(_, kind, share)| (kind, share)).collect();

    if trials.iter().filter(|trial| trial.contradicts_shares).count() >= MIN_FAILED_TRIAL_COUNT {
        let max_to_mean = Quantiles::from_samples(list_values(Metric::MaxToMean)).median;
        contradictions.push((ContradictionKind::Balance, max_to_mean));
    }
    contradictions
}
