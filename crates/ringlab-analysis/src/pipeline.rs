//! Measures candidates and recommends one, for `compare`, `tune` and `fail` alike.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, bail};
use rayon::prelude::*;
use ringlab_measure::Placement;

use crate::{
    analysis::Analysis,
    candidate::{Candidate, Exclusion, Role},
    context::{Deployment, RunContext},
    criteria::{ExclusionReason, SelectionCriteria},
    measurement::{Extras, measure_candidate},
    metrics::Metrics,
    replicas::find_long_zone_scan,
    requirement::Requirement,
    results::{CandidateResult, summarize_recommendation},
    search::{Search, TunedValue},
    thresholds::{DEFAULT_MAX_LOAD_TARGET, NOISE_SIGMAS},
};

/// The most rounds of adding the options of the recommended option.
const MAX_EXPANSION_ROUNDS: usize = 4;

/// Measures a command's own evidence while a candidate is deployed.
pub(crate) type Collect<'a, E> =
    &'a (dyn Fn(&Candidate, &Deployment, &Metrics) -> Result<E> + Sync);

pub(crate) struct Pipeline<'a, E> {
    context: &'a RunContext<'a>,
    extras: Extras,
    collect: Collect<'a, E>,
    current_placement: Option<Arc<Placement>>,
    /// The tuned value of each candidate that was tuned, by its title.
    pub(crate) tuned_values: Vec<(String, TunedValue)>,
    pub(crate) analysis: Analysis<E>,
}

impl<'a, E: Send + Sync> Pipeline<'a, E> {
    /// Measures `candidates`, and any further options that the recommendation depends on.
    pub(crate) fn run(
        context: &'a RunContext<'a>,
        candidates: &[Candidate],
        criteria: SelectionCriteria,
        extras: Extras,
        collect: Collect<'a, E>,
    ) -> Result<Self> {
        let criteria = complete_criteria(context, candidates, criteria)?;
        let analysis = Analysis {
            criteria,
            results: Vec::new(),
            unmeasured: Vec::new(),
            recommendation: None,
        };
        let mut pipeline = Self {
            context,
            extras,
            collect,
            current_placement: None,
            tuned_values: Vec::new(),
            analysis,
        };

        let current_index = candidates.iter().position(|it| it.role == Role::Current);
        let mut current = None;
        if let Some(index) = current_index {
            let deployment = context.deploy(&candidates[index])?;
            current = Some(pipeline.measure_deployed(&candidates[index], &deployment)?);
            pipeline.current_placement = Some(deployment.placement);
        }
        let (before, after) = candidates.split_at(current_index.unwrap_or(0));
        pipeline.add(before);
        pipeline.analysis.results.extend(current);
        pipeline.add(&after[usize::from(current_index.is_some())..]);
        if pipeline.analysis.criteria.selects_option {
            pipeline.expand_options()?;
        }
        Ok(pipeline)
    }

    /// Makes the recommendation. Fails if no candidate could be measured.
    pub(crate) fn finish(self) -> Result<Analysis<E>> {
        let Analysis { criteria, results, unmeasured, .. } = self.analysis;
        if results.is_empty() {
            let reasons =
                unmeasured.iter().map(|it| format!("{}: {}", it.candidate.title, it.reason));
            bail!("{}; name another algorithm with --algo", reasons.collect::<Vec<_>>().join("; "));
        }
        let recommendation = summarize_recommendation(&criteria, &results);
        Ok(Analysis { criteria, results, unmeasured, recommendation })
    }

    /// Measures those of `candidates` that are new, and records why any cannot be measured.
    pub(crate) fn add(&mut self, candidates: &[Candidate]) {
        let is_new = |candidate: &&Candidate| {
            self.analysis.find(&candidate.title).is_none()
                && self.analysis.unmeasured.iter().all(|it| it.candidate.title != candidate.title)
        };
        let candidates = candidates.iter().filter(is_new);
        let candidates: Vec<Candidate> =
            candidates.filter_map(|it| self.context.admit(it)).collect();
        let measure = |(index, candidate)| (index, self.measure(candidate));
        // Timing needs an idle machine. A bridge keeps one candidate a thread in memory.
        let outcomes: BTreeMap<_, _> = match self.extras.cost {
            true => candidates.iter().enumerate().map(measure).collect(),
            false => candidates.iter().enumerate().par_bridge().map(measure).collect(),
        };
        for (candidate, outcome) in candidates.into_iter().zip(outcomes.into_values()) {
            match outcome {
                Ok(result) => self.analysis.results.push(result),
                Err(reason) => self.analysis.unmeasured.push(Exclusion { candidate, reason }),
            }
        }
    }

    pub(crate) fn get_target(&self) -> f64 {
        self.analysis.criteria.max_load_target.unwrap_or(DEFAULT_MAX_LOAD_TARGET)
    }

    /// Adds `base` at the lowest value of its tuning parameter that meets the target, unless it is
    /// running and meets the target already.
    pub(crate) fn add_tuned(&mut self, base: &Candidate, role: Role) -> Result<()> {
        let target = self.get_target();
        let max_load =
            self.analysis.find(&base.title).map(|result| result.metrics().max_load.value);
        let is_running = matches!(base.role, Role::Current | Role::Option);
        let is_done = self.tuned_values.iter().any(|(title, _)| *title == base.title);
        if is_done || (is_running && max_load.is_some_and(|max_load| max_load <= target)) {
            return Ok(());
        }
        if let Some(search) = Search::new(base, target, self.context.replica_count)? {
            let tuned = search.find_value(is_running)?;
            self.add(&[Candidate { role, ..tuned.candidate.clone() }]);
            self.tuned_values.push((base.title.clone(), tuned));
        }
        Ok(())
    }

    /// Adds what a rerun on the recommended configuration would consider, until that changes
    /// nothing. The rerun then recommends keeping it.
    fn expand_options(&mut self) -> Result<()> {
        let mut base = self.analysis.get_current().map(|current| current.candidate.clone());
        for _ in 0..MAX_EXPANSION_ROUNDS {
            let Some(candidate) = base.take() else { break };
            let variants =
                candidate.config().and_then(|config| config.variants(candidate.cluster.nodes()));
            let options = variants
                .into_iter()
                .flatten()
                .map(|it| Candidate::from_variant(it, Role::Option, &candidate.cluster));
            // The current placement's own options were selected with it.
            if candidate.role == Role::Option {
                self.add(&options.collect::<Vec<_>>());
            }
            self.add_tuned(&candidate, Role::Option)?;

            let recommendation =
                summarize_recommendation(&self.analysis.criteria, &self.analysis.results);
            let title =
                recommendation.map(|it| it.winner.title).filter(|title| *title != candidate.title);
            base = title.and_then(|title| Some(self.analysis.find(&title)?.candidate.clone()));
        }
        Ok(())
    }

    fn measure(&self, candidate: &Candidate) -> Result<CandidateResult<E>, ExclusionReason> {
        let needed = [
            (Requirement::Weights, candidate.cluster.is_weighted()),
            (Requirement::Replicas, self.context.replica_count > 1),
        ];
        for (requirement, _) in needed.into_iter().filter(|&(_, is_needed)| is_needed) {
            if candidate
                .config()
                .is_some_and(|config| !requirement.is_met_by(config.capabilities()))
            {
                return Err(ExclusionReason::Lacks(requirement));
            }
        }
        if let Some(config) = candidate.config().filter(|_| !candidate.is_named)
            && let Some(length) =
                find_long_zone_scan(config, candidate.cluster.nodes(), self.context.replica_count)
        {
            return Err(ExclusionReason::Unsupported(format!(
                "it scans about {length} nodes for a replica in the smallest zones"
            )));
        }
        let result =
            self.context.deploy(candidate).and_then(|it| self.measure_deployed(candidate, &it));
        result.map_err(|error| ExclusionReason::Unsupported(error.root_cause().to_string()))
    }

    fn measure_deployed(
        &self,
        candidate: &Candidate,
        deployment: &Deployment,
    ) -> Result<CandidateResult<E>> {
        let measurement = measure_candidate(
            self.context,
            &self.analysis.criteria.requirements,
            (candidate, deployment),
            self.current_placement.as_deref(),
            self.extras,
        )?;
        let evidence = (self.collect)(candidate, deployment, &measurement.metrics)?;
        Ok(CandidateResult { candidate: candidate.clone(), measurement, evidence })
    }
}

/// Adds the facts about the input to the user's `criteria`.
fn complete_criteria(
    context: &RunContext,
    candidates: &[Candidate],
    criteria: SelectionCriteria,
) -> Result<SelectionCriteria> {
    let current = candidates.iter().find(|candidate| candidate.role == Role::Current);
    let selects_option = current.is_some_and(|current| {
        current.config().is_some_and(|config| config.variants(current.cluster.nodes()).is_some())
    });
    if let Some(current) = current.filter(|_| selects_option && criteria.max_latency_ns.is_some()) {
        bail!(
            "--max-latency does not apply to {}, whose program is not timed; omit it",
            current.title
        );
    }
    // The difference of two shares near 1/2 has a variance of at most 1 / 2n.
    let variance = 0.5 / context.effective_key_count() as f64;
    Ok(SelectionCriteria {
        hot_key_load: current.and_then(|_| context.compute_hot_key_load()),
        switch_remap_noise: NOISE_SIGMAS * variance.sqrt(),
        selects_option,
        has_configuration_fault: selects_option
            && context.input.notes.iter().any(|note| note.requires_change()),
        ..criteria
    })
}
