//! Tests the replicas of each key.

use anyhow::Result;
use ringlab_core::{NO_OWNER, Node};
use ringlab_measure::ideal;

use super::{
    property::{Observation, PropertyResult, UntestedReason},
    runs::Runs,
};
use crate::replicas::ReplicaFaults;

/// Tests that replicas are distinct and, if runs are repeatable, that they take over from a
/// removed primary.
pub(super) fn test_replicas(runs: &Runs, is_repeatable: bool) -> Result<PropertyResult> {
    let (baseline, placement) = (&runs.baseline, &runs.baseline.placement);
    if let Some(share) = ReplicaFaults::find(placement).too_few_replicas {
        let key =
            (0..placement.key_count()).find(|&key| placement.replicas_of(key).contains(&NO_OWNER));
        let counterexample = baseline.build_counterexample(None, key)?;
        return Ok(PropertyResult::fail(Observation::TooFewReplicas { share }, counterexample));
    }
    if !is_repeatable {
        return Ok(PropertyResult::untested(UntestedReason::NotRepeatable));
    }
    let has_zones = placement.nodes().iter().any(|node| node.zone().is_some());
    for run in runs.get_removals()? {
        let new_indices = placement.cluster.indices_in(run.placement.nodes());
        let get_new_index = |&node: &u32| new_indices[node as usize];
        let loses_primary = |key| get_new_index(&placement.replicas_of(key)[0]) == NO_OWNER;
        let takes_over = |key| {
            let mut survivors = placement.replicas_of(key)[1..].iter().map(get_new_index);
            let replicas = run.placement.replicas_of(key);
            // With zones, the new primary may be another node of the removed primary's zone.
            match has_zones {
                true => survivors.all(|node| replicas.contains(&node)),
                false => survivors.next() == Some(replicas[0]),
            }
        };
        let violations = baseline.find_violations(|key| loses_primary(key) && !takes_over(key));
        if violations.first_key.is_some() {
            let share = violations.share / baseline.find_violations(loses_primary).share;
            let counterexample = baseline.build_counterexample(Some(run), violations.first_key)?;
            return Ok(PropertyResult::fail(
                Observation::ReplicasReplaced { share },
                counterexample,
            ));
        }
    }
    Ok(PropertyResult::pass(Observation::ReplicasReplaced { share: 0.0 }))
}

pub(super) fn test_zones(runs: &Runs) -> Result<PropertyResult> {
    let placement = &runs.baseline.placement;
    let nodes = placement.nodes();
    if nodes.iter().any(|node| node.zone().is_none()) {
        return Ok(PropertyResult::untested(UntestedReason::NoZones));
    }
    let Some(share) = ReplicaFaults::find(placement).in_too_few_zones else {
        return Ok(PropertyResult::pass(Observation::TooFewZones { share: 0.0 }));
    };
    let zone_count = placement.replica_count.min(ideal::zones(nodes).len());
    let key = (0..placement.key_count()).find(|&key| {
        let replicas = placement.replicas_of(key).iter().filter_map(|&it| nodes.get(it as usize));
        replicas.map(Node::zone).collect::<ahash::AHashSet<_>>().len() < zone_count
    });
    let counterexample = runs.baseline.build_counterexample(None, key)?;
    Ok(PropertyResult::fail(Observation::TooFewZones { share }, counterexample))
}
