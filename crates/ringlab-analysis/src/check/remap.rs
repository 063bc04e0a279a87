//! Tests that a membership change moves no primary replica between unchanged nodes.

use anyhow::Result;
use ringlab_core::fair_shares;
use ringlab_measure::NodeMatching;

use super::{
    property::{Observation, PropertyResult},
    runs::{Run, Violations},
};

/// Passes if none of `changes`, which must not be empty, has an excess remap above `limit`.
pub(super) fn test_excess_remap(
    baseline: &Run,
    changes: &[Run],
    limit: f64,
) -> Result<PropertyResult> {
    let results: Vec<_> = changes.iter().map(|run| (run, measure_change(baseline, run))).collect();
    let is_last_minimal = results.last().is_some_and(|(_, (excess, _))| excess.share == 0.0);
    let (run, (Violations { share, first_key }, minimum)) = results
        .into_iter()
        .max_by(|(_, (a, _)), (_, (b, _))| a.share.total_cmp(&b.share))
        .expect("at least one change is tested");
    Ok(PropertyResult::new(
        Observation::ExcessRemap { share, minimum, run: run.kind.clone(), is_last_minimal },
        baseline.build_counterexample(Some(run), first_key.filter(|_| share > limit))?,
    ))
}

/// Returns the keys in the excess remap, and the minimum remap.
fn measure_change(baseline: &Run, run: &Run) -> (Violations, f64) {
    let (before, after) = (&baseline.placement, &run.placement);
    let matching = NodeMatching::between(&before.cluster, &after.cluster);
    let excess = baseline.find_violations(|key| {
        let mut is_excess = false;
        let [old, new] = [before, after].map(|placement| &placement.replicas_of(key)[..1]);
        matching.for_each_move(old, new, |moved| is_excess = matching.is_excess(moved));
        is_excess
    });
    (excess, matching.minimum_remap(&fair_shares(before.nodes()), &fair_shares(after.nodes())))
}
