//! Tests that two runs on the same nodes give the same answers.

use anyhow::{Context, Result};
use ringlab_input::RingConfig;
use ringlab_measure::{Source, Workload};

use super::{
    edge_case_keys::generate_edge_case_keys,
    property::{Observation, PropertyResult, RunKind},
    runs::{Run, Runs},
};

pub(super) fn test_repeatable(runs: &Runs) -> Result<PropertyResult> {
    compare_with_baseline(runs, &runs.run_again()?, runs.context.replica_count)
}

pub(super) fn test_any_order(runs: &Runs) -> Result<PropertyResult> {
    compare_with_baseline(runs, runs.get_reversed()?, 1)
}

/// Compares `reference` with every run that the earlier tests made, and with one on edge-case keys.
pub(super) fn test_same_as(runs: &Runs, reference: &RingConfig) -> Result<PropertyResult> {
    let replica_count = runs.context.replica_count;
    let own_hashing = runs.source.as_ring().map(|ring| ring.hashing().clone());
    let hashings = own_hashing.into_iter().chain([reference.hashing()]);
    let keys = generate_edge_case_keys(reference.algo());
    let workload = Workload::from_keys_spooled(keys, hashings, false)?;
    // An algorithm that hashes only IP addresses accepts none of these keys.
    let edge_case_run = match workload.key_count() {
        0 => None,
        _ => {
            let placement = runs.source.place(&workload, replica_count);
            let placement = placement.context("on non-ASCII keys of many lengths")?.into();
            Some(Run { kind: RunKind::EdgeCaseKeys, placement, workload: &workload })
        }
    };

    let mut answer_count = 0;
    let mut all_runs: Vec<&Run> = runs.list_cached().collect();
    all_runs.extend(&edge_case_run);
    for run in all_runs {
        let ring = reference.deploy(&run.placement.cluster)?;
        let placement = ring.place(run.workload, replica_count)?.into();
        let expected = Run { kind: RunKind::Reference, placement, workload: run.workload };
        let differences = run.find_differences(&expected, replica_count);
        if differences.first_key.is_some() {
            return Ok(PropertyResult::fail(
                Observation::ReferenceMismatch { share: differences.share, run: run.kind.clone() },
                run.build_counterexample(Some(&expected), differences.first_key)?,
            ));
        }
        answer_count += run.placement.key_count();
    }
    Ok(PropertyResult::pass(Observation::ReferenceMatch { answer_count }))
}

fn compare_with_baseline(runs: &Runs, run: &Run, replica_count: usize) -> Result<PropertyResult> {
    let differences = runs.baseline.find_differences(run, replica_count);
    Ok(PropertyResult::new(
        Observation::Disagreement { share: differences.share, run: run.kind.clone() },
        runs.baseline.build_counterexample(Some(run), differences.first_key)?,
    ))
}
