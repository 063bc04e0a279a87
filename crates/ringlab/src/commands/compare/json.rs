//! The JSON document of `compare`.

use ringlab_analysis::{
    BusiestNode, Candidate, CandidateResult, Cost, Diagnostic, Exclusion, KeyRequests, LoadFloor,
    NodeCounts, RecommendationSummary, Remaps, Requirement, RunContext, Score, compare::Comparison,
    external::AlgorithmMatch,
};
use ringlab_measure::LoadStats;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Document<'a> {
    needs: Vec<Requirement>,
    copies: usize,
    verdict: Option<&'a RecommendationSummary>,
    diagnostics: &'a [Diagnostic],
    algorithms: Vec<Entry<'a>>,
    options: Option<Vec<Entry<'a>>>,
    ruled_out: Vec<Exclusion>,
    current: Option<Entry<'a>>,
    matches: Option<&'a AlgorithmMatch>,
    busiest: Option<&'a BusiestNode>,
    #[serde(flatten)]
    floor: &'a LoadFloor,
    too_few_keys: bool,
    hottest_keys: &'a [KeyRequests],
    request_peak_floor: f64,
}

impl<'a> Document<'a> {
    pub(super) fn new(comparison: &'a Comparison, context: &'a RunContext) -> Self {
        let analysis = &comparison.analysis;
        let options = analysis.iter_options().map(Entry::new);
        Self {
            needs: analysis.criteria.requirements.iter().collect(),
            copies: context.replica_count,
            verdict: analysis.recommendation.as_ref(),
            diagnostics: &comparison.diagnostics,
            algorithms: analysis.iter_algorithms().map(Entry::new).collect(),
            options: analysis.criteria.selects_option.then(|| options.collect()),
            ruled_out: analysis.list_exclusions(),
            current: analysis.get_current().map(Entry::new),
            matches: context.external_match.as_ref(),
            busiest: comparison.busiest.as_ref(),
            floor: &comparison.floor,
            too_few_keys: comparison.has_too_few_keys,
            hottest_keys: &comparison.hottest_keys,
            request_peak_floor: context.compute_hottest_key_load().max(1.0),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Entry<'a> {
    #[serde(flatten)]
    candidate: &'a Candidate,
    standing: Score,
    copies: usize,
    #[serde(flatten)]
    node_counts: Option<NodeLoads<'a>>,
    #[serde(flatten)]
    stats: LoadStats,
    request_peak_to_mean: f64,
    #[serde(flatten)]
    remaps: &'a Remaps,
    switch_moved: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    two_copies_in_a_zone: Option<f64>,
    #[serde(flatten)]
    cost: Option<Cost>,
}

#[derive(Serialize)]
struct NodeLoads<'a> {
    key_counts: &'a NodeCounts,
    request_counts: &'a NodeCounts,
}

impl<'a> Entry<'a> {
    fn new(result: &'a CandidateResult) -> Self {
        let loads = &result.measurement.loads;
        let node_counts =
            NodeLoads { key_counts: &loads.key_counts, request_counts: &loads.request_counts };
        Self { node_counts: Some(node_counts), ..Self::without_node_counts(result) }
    }

    pub(super) fn without_node_counts(result: &'a CandidateResult) -> Self {
        let (measurement, loads) = (&result.measurement, &result.measurement.loads);
        Self {
            candidate: &result.candidate,
            standing: result.to_score(),
            copies: loads.replica_count,
            node_counts: None,
            stats: loads.stats,
            request_peak_to_mean: loads.request_max_load,
            remaps: &measurement.key_remaps,
            switch_moved: measurement.metrics.switch_remap,
            two_copies_in_a_zone: loads.shared_zone_share,
            cost: measurement.cost,
        }
    }
}
