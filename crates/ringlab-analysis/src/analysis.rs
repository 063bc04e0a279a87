//! The result of the pipeline, and the diagnostics that `compare`, `tune` and `fail` share.

use ringlab_measure::theory;

use crate::{
    candidate::{Exclusion, Role},
    context::RunContext,
    criteria::{Gain, SelectionCriteria},
    diagnostic::Diagnostic,
    hot_node::BusiestNode,
    input_diagnostics::diagnose_input,
    load_floor::LoadFloor,
    max_load::Basis,
    recommendation::Action,
    requirement::Requirement,
    results::{CandidateResult, RecommendationSummary},
    thresholds::{DEFAULT_MAX_LOAD_TARGET, MIN_EXCESS_REMAP_IMPROVEMENT},
};

/// The measured candidates of a run, and the recommendation among them.
pub struct Analysis<E = ()> {
    /// The criteria that were applied.
    pub criteria: SelectionCriteria,
    /// The measured candidates, in order of selection.
    pub results: Vec<CandidateResult<E>>,
    /// The candidates that could not be measured.
    pub unmeasured: Vec<Exclusion>,
    /// The recommendation, unless nothing meets the stated requirements.
    pub recommendation: Option<RecommendationSummary>,
}

impl<E> Analysis<E> {
    /// Returns the result for what the user runs now.
    pub fn get_current(&self) -> Option<&CandidateResult<E>> {
        self.results.iter().find(|result| result.is_current())
    }

    /// Returns the result for what the user runs after following the recommendation.
    pub fn get_winner(&self) -> Option<&CandidateResult<E>> {
        self.find(&self.recommendation.as_ref()?.winner.title)
    }

    /// Returns the result with this `title`.
    pub fn find(&self, title: &str) -> Option<&CandidateResult<E>> {
        self.results.iter().find(|result| result.candidate.title == title)
    }

    /// Returns whether the user named the algorithms to compare.
    pub fn has_named(&self) -> bool {
        let candidates = self.results.iter().map(|result| &result.candidate);
        candidates.chain(self.unmeasured.iter().map(|it| &it.candidate)).any(|it| it.is_named)
    }

    /// Iterates over the algorithms: those named and an external placement, or else all of them.
    pub fn iter_algorithms(&self) -> impl Iterator<Item = &CandidateResult<E>> {
        let has_named = self.has_named();
        self.results.iter().filter(move |CandidateResult { candidate, .. }| {
            candidate.role != Role::Option
                && (candidate.is_named || !has_named || candidate.config().is_none())
        })
    }

    /// Iterates over the options of the user's program.
    pub fn iter_options(&self) -> impl Iterator<Item = &CandidateResult<E>> {
        self.results.iter().filter(|result| result.candidate.role == Role::Option)
    }

    /// Returns every algorithm that cannot be recommended, in the order of the catalogue.
    pub fn list_exclusions(&self) -> Vec<Exclusion> {
        let others = self.iter_algorithms().filter(|result| !result.is_current());
        let ineligible = others.filter_map(|result| {
            let reason = self.criteria.find_exclusion(result.metrics())?;
            Some(Exclusion { candidate: result.candidate.clone(), reason })
        });
        let mut exclusions: Vec<_> = ineligible.chain(self.unmeasured.iter().cloned()).collect();
        exclusions.sort_by_key(|it| it.candidate.config().map(|config| config.algo().position()));
        exclusions
    }

    /// Returns the busiest node under the current placement, or else under the recommended one.
    pub fn find_busiest_node(&self, context: &RunContext) -> Option<BusiestNode> {
        let result =
            self.get_current().or(self.get_winner()).filter(|_| !context.keys_are_generated)?;
        BusiestNode::find(context, &result.measurement)
    }

    /// Returns the diagnostics about the input, the current placement and the recommendation.
    pub(crate) fn diagnose(&self, context: &RunContext) -> Vec<Diagnostic> {
        let mut diagnostics = diagnose_input(context);
        diagnostics.extend(self.diagnose_current(context));
        diagnostics.extend(self.diagnose_recommendation(context).into_iter().flatten());
        diagnostics.extend(self.diagnose_keys(context));
        diagnostics.extend(self.diagnose_replicas(context));
        for CandidateResult { candidate, measurement, .. } in &self.results {
            let (title, metrics) = (|| candidate.title.clone(), &measurement.metrics);
            if metrics.max_load.contradicts_declaration {
                diagnostics.push(Diagnostic::BalanceContradicted {
                    candidate: title(),
                    max_load: metrics.max_load.value,
                });
            }
            if metrics.contradicts_declared_remap {
                diagnostics.push(Diagnostic::RemapContradicted { candidate: title() });
            }
            if let key_count @ 1.. = measurement.loads.unplaced_key_count {
                let reason =
                    candidate.config().map_or("the program named none", |it| it.no_owner_reason());
                diagnostics.push(Diagnostic::UnplacedKeys {
                    candidate: title(),
                    key_count,
                    reason,
                });
            }
        }
        diagnostics
    }

    fn diagnose_current(&self, context: &RunContext) -> Vec<Diagnostic> {
        let Some(current) = self.get_current() else { return Vec::new() };
        let (metrics, replica_count) = (current.metrics(), context.replica_count);
        let weak_hash =
            current.candidate.config().filter(|_| metrics.max_load.basis == Basis::Keys);
        let diagnostics = [
            self.recommendation.is_none().then(|| Diagnostic::UnmetRequirements {
                unmet: self.criteria.find_unmet(metrics),
            }),
            metrics
                .replica_faults
                .too_few_replicas
                .map(|share| Diagnostic::TooFewReplicas { share, replica_count }),
            metrics.replica_faults.in_too_few_zones.map(|share| Diagnostic::TooFewZones { share }),
            current
                .measurement
                .change_error
                .clone()
                .map(|error| Diagnostic::ChangeFailed { error }),
            (metrics.excess_remap.is_none() && metrics.capabilities.is_none())
                .then_some(Diagnostic::BalanceOnly),
            weak_hash.map(|config| Diagnostic::WeakHash {
                candidate: current.candidate.title.clone(),
                hash: config.spec.hash_name(),
                max_load: metrics.max_load.value,
            }),
        ];
        diagnostics.into_iter().flatten().collect()
    }

    fn diagnose_recommendation(&self, context: &RunContext) -> Option<Vec<Diagnostic>> {
        let (recommendation, winner) = (self.recommendation.as_ref()?, self.get_winner()?);
        let (is_kept, title) =
            (recommendation.action == Action::Keep, || winner.candidate.title.clone());
        let is_new_algorithm = winner.candidate.role == Role::Alternative;
        let algo = winner.candidate.config().map(|config| config.algo());

        let next =
            if is_kept { recommendation.runner_up.as_ref() } else { Some(&recommendation.winner) };
        let break_even = next.zip(self.get_current()).and_then(|(next, current)| {
            let saving = current.metrics().excess_remap? - next.metrics.excess_remap?;
            let switch_remap = next.metrics.switch_remap.filter(|&share| share > 0.0)?;
            let is_the_reason = is_kept || recommendation.gains == [Gain::ExcessRemap];
            let change_count = recommendation.break_even_changes?;
            (is_the_reason && saving >= MIN_EXCESS_REMAP_IMPROVEMENT).then(|| {
                Diagnostic::BreakEven {
                    candidate: next.title.clone(),
                    switch_remap,
                    saving,
                    change_count,
                }
            })
        });
        let is_relevant =
            |&it: &Requirement| is_new_algorithm || self.criteria.requirements.contains(it);
        let lacks: Vec<_> = winner.metrics().lacks.iter().copied().filter(is_relevant).collect();
        let fills_gap = lacks.contains(&Requirement::AnyRemoval)
            && winner.metrics().capabilities.is_some_and(|capabilities| capabilities.keeps_places);
        let program = context.input.integration().map(|integration| integration.program());
        let foreign_program =
            program.filter(|_| is_new_algorithm && algo.and_then(|it| it.program) != program);
        let faster = recommendation.faster.as_ref().and_then(|faster| {
            Some(Diagnostic::FasterAlternative {
                candidate: faster.title.clone(),
                latency_ns: faster.metrics.latency_ns?,
                max_load: faster.metrics.max_load.value,
                winner_latency_ns: winner.metrics().latency_ns?,
            })
        });
        let caveat = algo.and_then(|algo| algo.caveat).filter(|_| is_new_algorithm);
        let diagnostics = [
            break_even,
            foreign_program.map(|program| Diagnostic::NotAnOption { program }),
            caveat.map(|caveat| Diagnostic::Caveat { candidate: title(), caveat }),
            (!lacks.is_empty())
                .then(|| Diagnostic::LacksCapabilities { candidate: title(), lacks }),
            fills_gap.then(|| Diagnostic::LastNodeFillsGap { candidate: title() }),
            faster,
        ];
        let caveats = winner.candidate.caveats.iter().cloned().map(Diagnostic::Configuration);
        Some(diagnostics.into_iter().flatten().chain(caveats).collect())
    }

    /// Reports imbalance that comes from the user's keys, and that no algorithm removes.
    fn diagnose_keys(&self, context: &RunContext) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        let busiest =
            self.find_busiest_node(context).filter(BusiestNode::is_overloaded_by_hot_keys);
        if let Some(BusiestNode {
            node,
            load,
            hottest_keys,
            displaced_by_bounded_loads: share,
            ..
        }) = busiest
        {
            let keys = hottest_keys.into_iter().take(3).map(|it| it.key).collect();
            let are_sizes = context.workload.has_sizes;
            diagnostics.push(Diagnostic::HotKeys { node, load, keys, are_sizes });
            let integration =
                self.get_current().and_then(|it| it.candidate.config()?.integration());
            let lines = integration.and_then(|it| it.bounded_load_lines()).filter(|_| !are_sizes);
            diagnostics.extend(lines.map(|lines| Diagnostic::BoundedLoads { lines, share }));
        }

        let (nodes, effective_key_count) = (context.cluster.nodes(), context.effective_key_count());
        let noise = theory::sampling_std_dev(nodes, effective_key_count, context.replica_count);
        let ideal_max_load = theory::predict_extremes(context.cluster.live_count(), noise, 1.0).1;
        let target = self.criteria.max_load_target.unwrap_or(DEFAULT_MAX_LOAD_TARGET);
        if !context.keys_are_generated && ideal_max_load > target {
            diagnostics.push(match &context.key_groups {
                Some(groups) => Diagnostic::HashTags {
                    group_count: groups.group_count,
                    largest_share: groups.largest_share,
                    ideal_max_load: match context.replica_count {
                        1 => context.get_ideal_max_loads().by_keys.median,
                        _ => ideal_max_load,
                    },
                },
                None => Diagnostic::TooFewKeys { effective_key_count, ideal_max_load },
            });
        }
        diagnostics
    }

    fn diagnose_replicas(&self, context: &RunContext) -> impl Iterator<Item = Diagnostic> {
        let LoadFloor { max_load, limit } =
            LoadFloor::compute(context.cluster.nodes(), context.replica_count);
        let share = self.get_winner().and_then(|winner| winner.measurement.loads.shared_zone_share);
        let unused_column = context.input.unused_zone_column().zip(share);
        let unused_column = unused_column.map(|(column, share)| Diagnostic::UnusedZoneColumn {
            column: column.title.clone(),
            share,
        });
        limit
            .map(|limit| Diagnostic::LoadFloor { max_load, limit })
            .into_iter()
            .chain(unused_column)
    }
}
