//! Measured candidates, and the recommendation among them.

use serde::Serialize;

use crate::{
    candidate::{Candidate, Implementation, Role},
    criteria::{Gain, SelectionCriteria},
    measurement::Measurement,
    metrics::Metrics,
    ranking::Criterion,
    recommendation::{Action, recommend},
};

/// A recommendation slower than this is shown with a faster alternative.
const SLOW_LATENCY_NS: f64 = 1000.0;

/// A measured candidate, with the `evidence` that a command adds.
#[derive(Clone, Debug)]
pub struct CandidateResult<E = ()> {
    /// The candidate.
    pub candidate: Candidate,
    /// What every command measures.
    pub measurement: Measurement,
    /// What only this command measures.
    pub evidence: E,
}

/// The metrics of a named candidate.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    /// What places the keys.
    #[serde(flatten)]
    pub implementation: Implementation,
    /// The title of the candidate.
    pub title: String,
    /// The metrics that rank it.
    #[serde(flatten)]
    pub metrics: Metrics,
}

impl<E> CandidateResult<E> {
    /// Returns the metrics that rank the candidate.
    pub fn metrics(&self) -> &Metrics {
        &self.measurement.metrics
    }

    /// Returns whether the user runs the candidate now.
    pub fn is_current(&self) -> bool {
        self.candidate.role == Role::Current
    }

    /// Returns the candidate's name and metrics.
    pub fn to_score(&self) -> Score {
        Score {
            implementation: self.candidate.implementation.clone(),
            title: self.candidate.title.clone(),
            metrics: self.metrics().clone(),
        }
    }
}

/// A recommendation with its candidates resolved, which `compare`, `tune` and `fail` all report.
#[derive(Clone, Debug, Serialize)]
pub struct RecommendationSummary {
    /// What to do.
    pub action: Action,
    /// What the user runs after doing it.
    pub winner: Score,
    /// The reasons to switch.
    pub gains: Vec<Gain>,
    /// The share of keys that following the recommendation remaps once.
    #[serde(rename = "switch_moved")]
    pub switch_remap: Option<f64>,
    /// The configuration lines of a program's option.
    pub configuration: Option<String>,
    /// The titles of the candidates that tie with the winner on excess remap and max/mean load.
    pub ties: Vec<String>,
    /// The next best candidate or, under `keep`, the best alternative.
    pub runner_up: Option<Score>,
    /// The criterion that the next best candidate lost on.
    pub decided_by: Option<Criterion>,
    /// The best candidate under a microsecond, if the winner is slower.
    #[serde(rename = "quicker")]
    pub faster: Option<Score>,
    /// The number of membership changes after which the switch, or under `keep` a switch to
    /// `runner_up`, has repaid its remap.
    pub break_even_changes: Option<f64>,
}

/// Applies [`recommend`] to the selectable `results`.
pub(crate) fn summarize_recommendation<E>(
    criteria: &SelectionCriteria,
    results: &[CandidateResult<E>],
) -> Option<RecommendationSummary> {
    let current = results.iter().find(|result| result.is_current());
    let selectable: Vec<_> = results.iter().filter(|it| it.candidate.is_selectable()).collect();
    let metrics: Vec<&Metrics> = selectable.iter().map(|result| result.metrics()).collect();
    let recommendation = recommend(criteria, current.map(CandidateResult::metrics), &metrics)?;

    let is_kept = recommendation.action == Action::Keep;
    let winner = if is_kept { current? } else { selectable[recommendation.best?] };
    let to_score = |index: usize| selectable[index].to_score();
    let runner_up = recommendation.runner_up.filter(|_| !is_kept);
    let ties = recommendation.ties.iter().filter(|_| !is_kept);
    let is_slow = winner.metrics().latency_ns.is_some_and(|latency| latency > SLOW_LATENCY_NS);
    let fast_only = SelectionCriteria { max_latency_ns: Some(SLOW_LATENCY_NS), ..criteria.clone() };
    let faster = is_slow.then(|| recommend(&fast_only, None, &metrics)?.best).flatten();
    Some(RecommendationSummary {
        action: recommendation.action,
        winner: winner.to_score(),
        switch_remap: winner.metrics().switch_remap,
        configuration: winner.candidate.configuration.clone(),
        ties: ties.map(|&index| selectable[index].candidate.title.clone()).collect(),
        runner_up: if is_kept { recommendation.best } else { runner_up.map(|it| it.0) }
            .map(to_score),
        decided_by: runner_up.map(|(_, criterion)| criterion),
        faster: faster.map(to_score),
        break_even_changes: recommendation.break_even_changes,
        gains: recommendation.gains,
    })
}
