//! The JSON document of `fail`.

use ringlab_analysis::{
    Action, CandidateResult, Diagnostic, Exclusion, RecommendationSummary, RunContext,
    external::AlgorithmMatch,
    fail::{FailureAnalysis, FailureEvidence, Scenario},
};
use serde::Serialize;
use serde_json::{Map, Value, json};

#[derive(Serialize)]
pub(super) struct Document<'a> {
    lost_node: &'a str,
    #[serde(flatten)]
    scenario: &'a Scenario,
    copies: usize,
    verdict: Recommendation<'a>,
    diagnostics: &'a [Diagnostic],
    algorithms: Vec<Entry<'a>>,
    options: Vec<Entry<'a>>,
    ruled_out: &'a [Exclusion],
    matches: Option<&'a AlgorithmMatch>,
}

/// The shared recommendation, with the titles of the candidates that it names.
#[derive(Serialize)]
struct Recommendation<'a> {
    #[serde(flatten)]
    summary: Option<&'a RecommendationSummary>,
    best: Vec<&'a String>,
    today: Option<&'a String>,
    better: Vec<&'a String>,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    candidate: Map<String, Value>,
    least_capacity: f64,
    worst_loss: &'a str,
    every_loss_tried: bool,
    extra_misses: Option<i64>,
    remap_misses: Option<i64>,
    #[serde(flatten)]
    evidence: &'a FailureEvidence,
}

impl<'a> Document<'a> {
    pub(super) fn new(result: &'a FailureAnalysis, context: &'a RunContext) -> Self {
        let analysis = &result.analysis;
        let summary = analysis.recommendation.as_ref();
        let list_best = |it: &'a RecommendationSummary| {
            [&it.winner.title].into_iter().chain(&it.ties).collect()
        };
        let mut algorithms: Vec<_> = analysis.iter_algorithms().collect();
        algorithms.sort_by_key(|result| result.candidate.config().is_some());
        Self {
            lost_node: &result.scenario.failed_nodes[0],
            scenario: &result.scenario,
            copies: context.replica_count,
            verdict: Recommendation {
                summary,
                best: summary.map_or_default(list_best),
                today: analysis.get_current().map(|current| &current.candidate.title),
                better: summary.filter(|it| it.action == Action::Switch).map_or_default(list_best),
            },
            diagnostics: &result.diagnostics,
            algorithms: algorithms.into_iter().map(Entry::new).collect(),
            options: analysis.iter_options().map(Entry::new).collect(),
            ruled_out: &analysis.unmeasured,
            matches: context.external_match.as_ref(),
        }
    }
}

impl<'a> Entry<'a> {
    fn new(
        CandidateResult { candidate, evidence, .. }: &'a CandidateResult<FailureEvidence>,
    ) -> Self {
        let avalanche = evidence.avalanche.as_ref();
        let mut candidate = json!(candidate).as_object().cloned().unwrap_or_default();
        // HAProxy's setting of this name, which `spec` repeats, would collide with the evidence.
        candidate.shift_remove("avalanche");
        Self {
            candidate,
            least_capacity: evidence.any_failure.capacity.worst,
            worst_loss: &evidence.any_failure.worst_node,
            every_loss_tried: evidence.any_failure.is_exhaustive,
            extra_misses: avalanche.map(|avalanche| avalanche.extra_misses),
            remap_misses: avalanche.map(|avalanche| avalanche.remap_misses),
            evidence,
        }
    }
}
