//! The analysis of `tune`: the pipeline, with one algorithm's tuned value as evidence.

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use ringlab_catalog::{Algorithm, Spec};
use ringlab_input::{NodeInput, RingConfig};
use ringlab_measure::{
    Placement, Quantiles, Source,
    noise::MaxLoads,
    timing::{Trial, interleave},
};
use serde::Serialize;

use crate::{
    analysis::Analysis,
    candidate::{Candidate, Implementation, Role},
    context::{Deployment, RunContext},
    criteria::SelectionCriteria,
    diagnostic::Diagnostic,
    key_space::measure_remap,
    measurement::Extras,
    membership::MembershipChange,
    metrics::Metrics,
    pipeline::Pipeline,
    recommendation::Action,
    requirement::Requirements,
    results::CandidateResult,
    search::{Search, TunedValue},
    selection::{Selection, SelectionRequest, select_candidates},
};

/// The curve runs from 1/128 to 16 times the tuned value, in steps of √2.
const CURVE_HALF_OCTAVES: std::ops::RangeInclusive<i32> = -14..=8;

/// A larger ring is not built only for the curve, and its build is timed once.
const MAX_SMALL_RING_BYTES: f64 = 4e6;

const BUILD_ROUND_COUNT: usize = 5;

/// What `tune` measures besides the pipeline's metrics.
#[derive(Clone, Copy, Debug)]
pub struct TuningEvidence {
    /// The share of keys remapped from the tuned algorithm's starting value.
    pub remap: Option<f64>,
    /// The build time, which is measured only for the tuned algorithm and a program's options.
    pub build_ns: Option<Quantiles>,
}

/// The tuning parameter and its values.
#[derive(Clone, Debug, Serialize)]
pub struct ParameterChange {
    /// The name of the parameter.
    pub name: &'static str,
    /// The current or default value.
    pub from: u32,
    /// The lowest value that meets the target, or else the best value.
    pub to: u32,
    /// The max/mean load at `to`.
    #[serde(rename = "peak_to_mean")]
    pub max_load: f64,
}

/// The metrics at one value of the tuning parameter.
#[derive(Clone, Debug, Serialize)]
pub struct CurvePoint {
    /// The value of the parameter.
    pub setting: u32,
    /// The max/mean load of this cluster.
    pub max_load: f64,
    /// The max/mean load that 95% of clusters with other names stay under.
    pub other_names_load: Option<f64>,
    /// The excess remap of adding a node.
    pub excess_remap: f64,
}

/// The result of `tune`. Candidates are given by title.
pub struct Tuning {
    /// The candidates and the recommendation.
    pub analysis: Analysis<TuningEvidence>,
    /// The findings that accompany the recommendation.
    pub diagnostics: Vec<Diagnostic>,
    /// The max/mean load target.
    pub target: f64,
    /// The candidate that is tuned, at its current or default value.
    pub start: String,
    /// The recommended candidate, or the tuned one if the recommendation is for another algorithm.
    answer_index: usize,
    /// Whether the answer meets the target.
    pub meets_target: bool,
    /// The tuning parameter, if the algorithm has one.
    pub change: Option<ParameterChange>,
    /// The max/mean load that 95% of clusters with other names stay under at the tuned value.
    pub other_names_load: Option<f64>,
    /// A smaller table that meets the target with more excess remap.
    pub smaller: Option<String>,
    /// ringlab's algorithms that meet a target that the answer misses.
    pub alternatives: Vec<RingConfig>,
    /// The max/mean loads of the user's keys under an ideal placement.
    pub ideal: Option<MaxLoads<Quantiles>>,
    /// The metrics on either side of the tuned value, if they were requested.
    pub curve: Vec<CurvePoint>,
}

impl Tuning {
    /// Returns the result for the answer.
    pub fn get_answer(&self) -> &CandidateResult<TuningEvidence> {
        &self.analysis.results[self.answer_index]
    }
}

/// The candidate that `tune` tunes.
#[derive(Clone, Copy)]
pub struct TuningSubject {
    index: usize,
    /// Whether the user asked about this algorithm alone, so that its tuned value is recommended.
    is_exclusive: bool,
}

/// Selects candidates as `compare` does, and the one to tune: `named`, or else the current one, or
/// else `vnode`.
pub fn select_for_tuning(
    input: &NodeInput,
    named: Option<&Spec>,
    current: Option<&Spec>,
    has_user_keys: bool,
    requirements: &Requirements,
) -> Result<(Selection, TuningSubject)> {
    let is_running = |spec: &&Spec| {
        let has_size = spec.algo().size_setting().is_some_and(|it| spec.chosen(it.name).is_some());
        let configured = input.configured_ring();
        configured.is_none_or(|it| it.algo() == spec.algo())
            && (has_size || spec.algo().program.is_some())
    };
    let request = SelectionRequest {
        named: named.map_or(&[], std::slice::from_ref),
        current: current.or(named.filter(is_running)),
        has_external: false,
        has_user_keys,
        apply_settings: &|_| Ok(()),
    };
    let mut selection = select_candidates(input, &request)?;
    // `tune` shows no algorithm that cannot be recommended, unless it was named.
    selection.candidates.retain(|candidate| match (candidate.role, candidate.config()) {
        _ if candidate.is_named => true,
        (Role::Alternative, Some(config)) => requirements.are_met_by(config.capabilities()),
        (role, _) => role != Role::Reference,
    });
    let is_tunable = |candidate: &Candidate| {
        let config = candidate.config().filter(|_| candidate.role == Role::Current);
        config.is_some_and(|it| {
            it.algo().size_setting().is_some() || it.variants(candidate.cluster.nodes()).is_some()
        })
    };
    let index = selection.candidates.iter().position(is_tunable).filter(|_| named.is_none());
    Ok((selection, TuningSubject { index: index.unwrap_or(0), is_exclusive: named.is_some() }))
}

/// Measures `candidates` and the tuned value of `subject`, and recommends one.
pub fn tune(
    context: &RunContext,
    candidates: &[Candidate],
    subject: TuningSubject,
    criteria: SelectionCriteria,
    includes_curve: bool,
) -> Result<Tuning> {
    let start = &candidates[subject.index];
    let is_running = start.role == Role::Current;
    let start_placement = context.deploy(start).ok().map(|deployment| deployment.placement);
    let collect = |candidate: &Candidate, deployment: &Deployment, _: &Metrics| {
        collect_evidence(context, start, start_placement.as_deref(), candidate, deployment)
    };
    let extras = Extras { cost: true, key_remaps: false };
    let mut pipeline = Pipeline::run(context, candidates, criteria, extras, &collect)?;
    let (target, selects_option) =
        (pipeline.get_target(), pipeline.analysis.criteria.selects_option);
    let search = Search::new(start, target, context.replica_count)?;
    if search.is_none() && !(selects_option && is_running) {
        let tunable = Algorithm::native().filter(|algo| algo.size_setting().is_some());
        let names: Vec<_> = tunable.map(|algo| algo.name).collect();
        bail!(
            "{} has no setting that improves balance; these do: {}",
            start.title,
            names.join(", ")
        );
    }

    let is_selectable = subject.is_exclusive && !selects_option;
    pipeline.add_tuned(start, if is_selectable { Role::Alternative } else { Role::Reference })?;
    let tuned = pipeline.tuned_values.iter().find(|(title, _)| *title == start.title);
    let mut tuned = tuned.map(|(_, tuned)| tuned.clone());
    let mut smaller = None;
    if let Some((search, found)) = search.as_ref().zip(tuned.as_mut()).filter(|_| !is_running) {
        smaller = prefer_default_table(&mut pipeline, search, start, found)?;
        // The default value is shown for comparison, but the user asked for the lowest sufficient one.
        for result in pipeline.analysis.results.iter_mut().filter(|_| is_selectable) {
            if result.candidate.role != Role::Current {
                let is_tuned = result.candidate.title == found.candidate.title;
                result.candidate.role = if is_tuned { Role::Alternative } else { Role::Reference };
            }
        }
    }
    let analysis = pipeline.finish()?;

    let recommendation = analysis.recommendation.as_ref();
    let tuned_title = tuned.as_ref().map_or(&start.title, |tuned| &tuned.candidate.title);
    let answer = match recommendation.filter(|_| is_selectable || (is_running && selects_option)) {
        Some(recommendation) => &recommendation.winner.title,
        None => tuned_title,
    };
    let answer_index = analysis.results.iter().position(|it| it.candidate.title == *answer);
    let answer_index = answer_index.with_context(|| describe_exclusion(&analysis, answer))?;
    let answer = &analysis.results[answer_index];
    let max_load = answer.metrics().max_load.value;
    let tuned_answer =
        tuned.as_ref().filter(|tuned| tuned.candidate.title == answer.candidate.title);
    let meets_target = max_load <= target && tuned_answer.is_none_or(|tuned| tuned.meets_target);
    let other_names_load = match (tuned_answer, &search) {
        (Some(tuned), _) => tuned.other_names_load,
        (None, Some(search)) if answer.is_current() => {
            Some(search.estimate_other_names_load(search.parameter.current, f64::INFINITY)?)
        }
        _ => None,
    };
    let change = search.as_ref().map(|Search { parameter, .. }| ParameterChange {
        name: parameter.name,
        from: parameter.current,
        to: tuned.as_ref().map_or(parameter.current, |tuned| tuned.value),
        max_load: match &tuned {
            Some(tuned) => tuned.max_load,
            None => analysis.find(&start.title).map_or(max_load, |it| it.metrics().max_load.value),
        },
    });
    let alternatives = if meets_target {
        Vec::new()
    } else {
        find_alternatives(context, start, &analysis.criteria, target)?
    };

    let is_optional = recommendation.is_some_and(|it| it.action == Action::Keep)
        && answer.is_current()
        && analysis.criteria.max_load_target.is_none()
        && !meets_target;
    let own_diagnostics = [
        tuned.as_ref().filter(|tuned| !tuned.meets_target || tuned_answer.is_none()).map(|tuned| {
            Diagnostic::TunedValue {
                candidate: tuned.candidate.title.clone(),
                max_load: tuned.max_load,
                target,
                meets_target: tuned.meets_target,
            }
        }),
        is_optional.then_some(Diagnostic::TargetNotRequired { max_load, target }),
        other_names_load
            .filter(|&load| load != max_load)
            .map(|max_load| Diagnostic::OtherNames { max_load }),
        smaller.as_ref().and_then(|title: &String| {
            let excess_remap = analysis.find(title)?.metrics().excess_remap?;
            Some(Diagnostic::SmallerTable { candidate: title.clone(), excess_remap })
        }),
        (!alternatives.is_empty()).then(|| Diagnostic::AlgorithmsMeetingTarget {
            algorithms: alternatives.iter().map(RingConfig::to_string).collect(),
        }),
    ];
    let sized = analysis.find(tuned_title).map(|result| result.metrics().placement_bytes);
    let curve = search.as_ref().zip(change.as_ref()).zip(sized).filter(|_| includes_curve);
    Ok(Tuning {
        diagnostics: own_diagnostics
            .into_iter()
            .flatten()
            .chain(analysis.diagnose(context))
            .collect(),
        target,
        start: start.title.clone(),
        answer_index,
        meets_target,
        curve: curve.map_or_default(|((search, change), bytes)| {
            measure_curve(context, search, change.to, bytes)
        }),
        change,
        other_names_load,
        smaller,
        alternatives,
        ideal: (!context.keys_are_generated).then(|| context.get_ideal_max_loads()),
        analysis,
    })
}

fn collect_evidence(
    context: &RunContext,
    start: &Candidate,
    start_placement: Option<&Placement>,
    candidate: &Candidate,
    deployment: &Deployment,
) -> Result<TuningEvidence> {
    let get_algo = |candidate: &Candidate| candidate.config().map(RingConfig::algo);
    let is_shown = candidate.role == Role::Option || get_algo(candidate) == get_algo(start);
    let ring = candidate.config().zip(deployment.source.as_ring()).filter(|_| is_shown);
    let build_ns = ring.map(|(config, live)| {
        let is_small = live.ring().placement_bytes() as f64 <= MAX_SMALL_RING_BYTES;
        let trial = Trial::build(config, config.empty(), live.ring());
        anyhow::Ok(interleave(vec![trial], if is_small { BUILD_ROUND_COUNT } else { 1 })?[0])
    });
    Ok(TuningEvidence {
        remap: start_placement
            .map(|start| context.measure_remap(start, &deployment.placement).remapped),
        build_ns: build_ns.transpose()?,
    })
}

/// A table below the default size saves little memory, and may cost excess remap on every change.
/// If it does, replaces `tuned` with a value from the default up, and returns the smaller one's title.
fn prefer_default_table(
    pipeline: &mut Pipeline<TuningEvidence>,
    search: &Search,
    start: &Candidate,
    tuned: &mut TunedValue,
) -> Result<Option<String>> {
    let get_excess =
        |candidate: &Candidate| pipeline.analysis.find(&candidate.title)?.metrics().excess_remap;
    let is_costlier = get_excess(start)
        .zip(get_excess(&tuned.candidate))
        .is_some_and(|(start, tuned)| start < tuned);
    if !is_costlier || tuned.value >= search.parameter.current {
        return Ok(None);
    }
    let smaller =
        std::mem::replace(tuned, search.find_value_from(search.parameter.current, false)?);
    pipeline.add(&[Candidate { role: Role::Reference, ..tuned.candidate.clone() }]);
    Ok(Some(smaller.candidate.title))
}

fn describe_exclusion(analysis: &Analysis<TuningEvidence>, title: &str) -> String {
    let exclusion = analysis.unmeasured.iter().find(|it| it.candidate.title == title);
    format!("{title}: {}", exclusion.map_or_default(|it| it.reason.to_string()))
}

/// Returns ringlab's other algorithms that meet the requirements and, at their defaults, the target.
fn find_alternatives(
    context: &RunContext,
    start: &Candidate,
    criteria: &SelectionCriteria,
    target: f64,
) -> Result<Vec<RingConfig>> {
    let configs = RingConfig::native(context.cluster.live_count()).into_iter().filter(|config| {
        Some(config.algo()) != start.config().map(RingConfig::algo)
            && criteria.requirements.are_met_by(config.capabilities())
    });
    let to_candidate =
        |config| Candidate::new(Implementation::Ring(config), Role::Alternative, &context.cluster);
    let candidates: Vec<Candidate> = configs.map(to_candidate).collect();
    let extras = Extras { cost: false, key_remaps: false };
    let pipeline =
        Pipeline::run(context, &candidates, criteria.clone(), extras, &|_, _, _| Ok(()))?;
    let meets_target = |result: &&CandidateResult| {
        result.metrics().max_load.value <= target && !result.metrics().remaps_most_keys()
    };
    let results = pipeline.analysis.results.iter().filter(meets_target);
    Ok(results.filter_map(|result| result.candidate.config().cloned()).collect())
}

/// Measures the values around `value`, at which the ring has `bytes`, as far as they build quickly.
fn measure_curve(
    context: &RunContext,
    search: &Search,
    value: u32,
    bytes: usize,
) -> Vec<CurvePoint> {
    let scale = |step| (f64::from(value) * 2f64.powf(f64::from(step) / 2.0)) as u32;
    let mut values: Vec<u32> =
        CURVE_HALF_OCTAVES.map(scale).map(search.parameter.round_up).collect();
    let max_value = f64::from(value) * (MAX_SMALL_RING_BYTES / bytes as f64);
    values.retain(|&other| {
        other == value || (other <= search.parameter.max() && f64::from(other) <= max_value)
    });
    values.dedup();
    let measure = |setting| {
        let (tuned, live) = search.evaluate(setting).ok()?;
        let grown = live
            .apply_events(&[context.create_event(MembershipChange::Add, live.cluster())?])
            .ok()?;
        Some(CurvePoint {
            setting,
            max_load: tuned.max_load,
            other_names_load: tuned.other_names_load,
            excess_remap: measure_remap(&live, &grown, MembershipChange::Add).excess,
        })
    };
    values.into_par_iter().filter_map(measure).collect()
}
