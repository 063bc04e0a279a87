//! Places the keys at each step of a schedule.

use std::{num::NonZeroUsize, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use ringlab_measure::{Placement, Rollout};

use super::{
    causes::RemapCauses,
    result::{Endpoint, Plan, Step},
    stages::Stage,
    transfers::Transfers,
    validation::{ensure_comparable_keys, ensure_no_hidden_remap},
};
use crate::{
    context::{RunContext, load_context},
    keys::{KeyRequest, KeySource},
};

/// Each step places every key again.
const MAX_STEP_COUNT: usize = 2000;

/// Stages, and the steps that lead from each to the next.
pub struct Schedule<'a> {
    pub(super) stages: Vec<Stage<'a>>,
    /// The number of nodes that change in one step.
    batch_size: NonZeroUsize,
    /// The largest share that a step may remap.
    pub(super) remap_limit: Option<f64>,
    /// The total number of steps.
    pub step_count: usize,
}

impl<'a> Schedule<'a> {
    /// Creates a schedule that changes `batch_size` nodes in each step, or else all at once.
    pub fn new(
        stages: Vec<Stage<'a>>,
        batch_size: Option<NonZeroUsize>,
        remap_limit: Option<f64>,
    ) -> Result<Self> {
        let (is_rolling, batch_size) =
            (batch_size.is_some(), batch_size.unwrap_or(NonZeroUsize::MAX));
        let mut step_count = 0;
        for [before, after] in stages.array_windows() {
            ensure!(
                !is_rolling || before.has_same_algorithm(after),
                "--rolling changes only nodes, but the algorithm changes from {} to {}; plan that \
                 separately",
                before.candidate.title,
                after.candidate.title
            );
            step_count +=
                Rollout::between(before.cluster(), after.cluster()).steps(batch_size).len();
        }
        ensure!(
            step_count <= MAX_STEP_COUNT,
            "{step_count} steps exceed the limit of {MAX_STEP_COUNT}; raise --rolling"
        );
        Ok(Self { stages, batch_size, remap_limit, step_count })
    }

    /// Loads the keys, and fails if they cannot show what the schedule remaps.
    pub fn load_context(
        &mut self,
        keys: KeyRequest,
        replica_count: usize,
    ) -> Result<RunContext<'a>> {
        ensure_comparable_keys(&self.stages, matches!(keys.source, KeySource::Generated))?;
        let mut candidates: Vec<_> = self.stages.iter().map(|it| it.candidate.clone()).collect();
        let current = &self.stages[0];
        let context =
            load_context(current.input, current.cluster(), &mut candidates, keys, replica_count)?;
        // Real keys are placed exactly as each stage is written, without a detected hash tag rule.
        if context.keys_are_generated {
            for (stage, candidate) in self.stages.iter_mut().zip(candidates) {
                stage.candidate = candidate;
            }
        }
        ensure_no_hidden_remap(&self.stages, &context.workload, self.remap_limit.is_some())?;
        Ok(context)
    }

    /// Measures every step, and passes `on_step` its number and its placements before and after.
    pub fn measure(
        &self,
        context: &RunContext,
        mut on_step: impl FnMut(usize, [&Placement; 2]) -> Result<()>,
    ) -> Result<Plan> {
        let (first_stage, last_stage) = (&self.stages[0], &self.stages[self.stages.len() - 1]);
        let first = context.deploy(&first_stage.candidate)?.placement;
        let (mut latest, mut steps, mut causes) = (first.clone(), vec![], RemapCauses::default());

        for [from, to] in self.stages.array_windows() {
            let describe_change = || match &to.name {
                Some(name) => format!("after the change to {name}"),
                None => "after the change".into(),
            };
            let end = context.deploy(&to.candidate).with_context(describe_change)?.placement;
            causes.add_change(context, [from, to], [&latest, &end]);

            let rollout = Rollout::between(from.cluster(), to.cluster());
            let clusters = rollout.steps(self.batch_size);
            let intermediate_count = clusters.len() - 1;
            let rolling_stage = match intermediate_count {
                0 => to,
                _ => select_rolling_stage(context, [from, to], [&latest, &end])?,
            };
            let intermediate = clusters.take(intermediate_count).map(|cluster| {
                let deployment = context.deploy(&rolling_stage.to_candidate_on(cluster));
                deployment.map(|it| it.placement).context("in an intermediate step")
            });
            for next in intermediate.chain([Ok(end)]) {
                let next: Arc<Placement> = next?;
                steps.push(Step::measure(context, steps.len() + 1, to, [&latest, &next]));
                on_step(steps.len(), [&latest, &next])?;
                latest = next;
            }
        }

        Ok(Plan {
            remap: match &steps[..] {
                [step] => step.remap,
                _ => context.measure_remap(&first, &latest),
            },
            replica_count: context.replica_count,
            total_remap: steps.iter().map(|step| step.remap.remapped).sum(),
            steps,
            before: Endpoint::measure(context, first_stage, &first),
            after: Endpoint::measure(context, last_stage, &latest),
            matches: context.external_match.clone(),
            causes,
            transfers: Transfers::measure(&first, &latest, &context.workload),
        })
    }
}

/// Returns the stage that reproduces both placements, and so is valid for the clusters between
/// them. A configuration may have data only on its own nodes, such as their `id`s.
fn select_rolling_stage<'s, 'a>(
    context: &RunContext,
    [from, to]: [&'s Stage<'a>; 2],
    [start, end]: [&Placement; 2],
) -> Result<&'s Stage<'a>> {
    let reproduces = |stage: &Stage, other: &Stage, expected: &Placement| {
        let deployment = context.deploy(&stage.to_candidate_on(other.cluster().clone()));
        deployment.is_ok_and(|deployment| deployment.placement.owners == expected.owners)
    };
    if to.input.integration().is_none() || reproduces(to, from, start) {
        Ok(to)
    } else if reproduces(from, to, end) {
        Ok(from)
    } else {
        bail!(
            "--rolling changes only which nodes are listed, but these configurations differ in more \
             than that; write a configuration for each step, and give each with --to"
        )
    }
}
