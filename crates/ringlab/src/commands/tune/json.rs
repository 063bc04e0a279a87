//! The JSON document of `tune`.

use ringlab_analysis::{
    Action, Candidate, CandidateResult, Cost, Diagnostic, MembershipChange, RecommendationSummary,
    tune::{ParameterChange, Tuning, TuningEvidence},
};
use ringlab_input::RingConfig;
use ringlab_measure::{Quantiles, noise::MaxLoads};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Document<'a> {
    action: Action,
    #[serde(flatten)]
    answer: Entry<'a>,
    max_peak: f64,
    reachable: bool,
    dial: Option<&'a ParameterChange>,
    like_fleets_peak: Option<f64>,
    verdict: Option<&'a RecommendationSummary>,
    diagnostics: &'a [Diagnostic],
    smaller: Option<Entry<'a>>,
    costs: Vec<Entry<'a>>,
    options: Vec<Entry<'a>>,
    alternatives: &'a [RingConfig],
    perfect: Option<MaxLoads<Quantiles>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    candidate: &'a Candidate,
    peak_to_mean: f64,
    needless: Option<f64>,
    needless_change: Option<MembershipChange>,
    moved: Option<f64>,
    with_keys: Option<MaxLoads>,
    #[serde(flatten)]
    cost: Option<Cost>,
    build_ns: Option<Quantiles>,
}

impl<'a> Document<'a> {
    pub(super) fn new(tuning: &'a Tuning) -> Self {
        let (analysis, answer) = (&tuning.analysis, tuning.get_answer());
        let to_entry = |result: &'a CandidateResult<TuningEvidence>| {
            let (metrics, loads) = (result.metrics(), &result.measurement.loads);
            Entry {
                candidate: &result.candidate,
                peak_to_mean: metrics.max_load.value,
                needless: metrics.excess_remap,
                needless_change: metrics.worst_change,
                moved: result.evidence.remap,
                with_keys: tuning.ideal.map(|_| MaxLoads {
                    by_keys: loads.stats.max_to_mean,
                    by_requests: loads.request_max_load,
                }),
                cost: result.measurement.cost,
                build_ns: result.evidence.build_ns,
            }
        };
        let find_entry = |title: &String| analysis.find(title).map(to_entry);
        let others = [&tuning.start]
            .into_iter()
            .chain(&tuning.smaller)
            .filter(|&it| *it != answer.candidate.title);
        Self {
            action: match analysis.get_current() {
                None => Action::Adopt,
                Some(_) if answer.is_current() => Action::Keep,
                Some(_) => Action::Switch,
            },
            answer: to_entry(answer),
            max_peak: tuning.target,
            reachable: tuning.meets_target,
            dial: tuning.change.as_ref(),
            like_fleets_peak: tuning.other_names_load,
            verdict: analysis.recommendation.as_ref(),
            diagnostics: &tuning.diagnostics,
            smaller: tuning.smaller.as_ref().and_then(find_entry),
            costs: others.filter_map(find_entry).chain([to_entry(answer)]).collect(),
            options: analysis.iter_options().map(to_entry).collect(),
            alternatives: &tuning.alternatives,
            perfect: tuning.ideal,
        }
    }
}
