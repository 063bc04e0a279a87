//! The analysis of `compare`: the pipeline, with remaps and costs as evidence.

use anyhow::Result;
use ringlab_measure::theory;

use crate::{
    analysis::Analysis,
    candidate::Candidate,
    context::RunContext,
    criteria::SelectionCriteria,
    diagnostic::Diagnostic,
    hot_node::{BusiestNode, KeyRequests, list_hot_keys},
    load_floor::LoadFloor,
    measurement::Extras,
    pipeline::Pipeline,
};

/// Above this, sampling noise hides the differences between the usual algorithms' counted loads.
const MAX_USEFUL_TOLERANCE: f64 = 0.1;

/// The result of `compare`.
pub struct Comparison {
    /// The candidates and the recommendation.
    pub analysis: Analysis,
    /// The findings that accompany the recommendation.
    pub diagnostics: Vec<Diagnostic>,
    /// The busiest node on the user's keys.
    pub busiest: Option<BusiestNode>,
    /// The most requested keys.
    pub hottest_keys: Vec<KeyRequests>,
    /// The lowest max/mean load that the cluster allows.
    pub floor: LoadFloor,
    /// Whether sampling noise hides a difference of 0.1 in counted max/mean load.
    pub has_too_few_keys: bool,
}

/// Measures `candidates` and recommends one.
pub fn compare(
    context: &RunContext,
    candidates: &[Candidate],
    criteria: SelectionCriteria,
) -> Result<Comparison> {
    let extras = Extras { cost: true, key_remaps: true };
    let analysis =
        Pipeline::run(context, candidates, criteria, extras, &|_, _, _| Ok(()))?.finish()?;
    let (nodes, replica_count) = (context.cluster.nodes(), context.replica_count);
    let tolerance =
        theory::max_load_tolerance(nodes, context.effective_key_count() * replica_count);
    Ok(Comparison {
        diagnostics: analysis.diagnose(context),
        busiest: analysis.find_busiest_node(context),
        hottest_keys: list_hot_keys(context.workload.hottest.iter()),
        floor: LoadFloor::compute(nodes, replica_count),
        has_too_few_keys: tolerance > MAX_USEFUL_TOLERANCE,
        analysis,
    })
}
