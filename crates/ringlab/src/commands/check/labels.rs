//! Describes the measurements and runs of `check`.

use ringlab_analysis::check::{
    CheckCriteria, Observation, PropertyResult, RunKind, Status, UntestedReason,
};
use ringlab_report::format::{counted, percent, ratio};

pub(super) fn describe_status(status: Status) -> &'static str {
    match status {
        Status::Passed => "pass",
        Status::Failed => "FAIL",
        Status::Untested(UntestedReason::Skipped) => "skipped",
        Status::Untested(_) => "not tested",
    }
}

/// Describes the measurement, or why there is none.
pub(super) fn describe_result(result: &PropertyResult, criteria: &CheckCriteria) -> String {
    match (&result.observation, result.status) {
        (Some(observation), _) => describe_observation(observation, criteria),
        (None, Status::Untested(reason)) => describe_untested_reason(reason).into(),
        (None, _) => String::new(),
    }
}

pub(super) fn describe_run(run: &RunKind) -> String {
    match run {
        RunKind::Baseline => "as listed".into(),
        RunKind::Repeated => "in a second run".into(),
        RunKind::Reversed => "with the list reversed".into(),
        RunKind::Added(node) => format!("with {node} added"),
        RunKind::Removed(node) => format!("with {node} removed"),
        RunKind::EqualWeights => "with equal weights".into(),
        RunKind::EdgeCaseKeys => "on non-ASCII keys of many lengths".into(),
        RunKind::Reference => "under the reference algorithm".into(),
    }
}

fn describe_observation(observation: &Observation, criteria: &CheckCriteria) -> String {
    use Observation as O;
    let share = percent(observation.value());
    let reference = criteria.reference.as_ref().map_or_default(ToString::to_string);
    let format_load = |interval: &[f64; 2]| {
        let (load, [low, high]) = (ratio(observation.value()), interval.map(ratio));
        format!("{load}× (confidence interval {low}–{high})")
    };
    match observation {
        O::Disagreement { run, .. } => format!("{share} of keys differ {}", describe_run(run)),
        O::ExcessRemap { minimum, run, .. } => {
            format!(
                "{share} excess remap {}; the minimum remap is {}",
                describe_run(run),
                percent(*minimum)
            )
        }
        O::NodeLoad { node, confidence_interval, .. } => {
            format!(
                "node {node}: {}; limit {}",
                format_load(confidence_interval),
                criteria.max_load
            )
        }
        O::WeightLoad { is_ignored: true, .. } => "equal weights give the same placement".into(),
        O::WeightLoad { weight, confidence_interval, .. } => {
            format!("nodes of weight {weight}: {}", format_load(confidence_interval))
        }
        O::DrainedNodeLoad { .. } => format!("nodes of weight 0 own {share} of keys"),
        O::TooFewReplicas { .. } => {
            format!("{share} of keys lack {} distinct replicas", criteria.replica_count)
        }
        O::ReplicasReplaced { .. } => {
            format!("all distinct; {share} of a removed node's keys fail over to a non-replica")
        }
        O::TooFewZones { .. } => format!("{share} of keys are in too few zones"),
        O::ReferenceMismatch { run, .. } => {
            format!("{share} of keys differ from {reference} {}", describe_run(run))
        }
        O::ReferenceMatch { answer_count } => {
            format!("all {} match {reference}", counted(*answer_count as u64, "answer"))
        }
    }
}

fn describe_untested_reason(reason: UntestedReason) -> &'static str {
    match reason {
        UntestedReason::Skipped => "named in --skip",
        UntestedReason::NotRepeatable => "needs repeatable runs",
        UntestedReason::TooFewNodes => "needs three nodes",
        UntestedReason::TooFewKeys => "too few keys for this many nodes; give more with --keys",
        UntestedReason::EqualWeights => "all weights are equal",
        UntestedReason::OneReplica => "needs --copies 2 or more",
        UntestedReason::NoReference => "needs --same-as",
        UntestedReason::NoZones => "needs --zones",
    }
}
