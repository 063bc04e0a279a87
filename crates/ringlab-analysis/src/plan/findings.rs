//! Derives the diagnostics of a measured plan.

use ringlab_input::{Integration, RingConfig};
use ringlab_measure::theory::sampling_std_dev;

use super::{diagnostic::PlanDiagnostic, result::Plan, schedule::Schedule, stages::Stage};
use crate::{
    context::RunContext, diagnostic::Diagnostic, input_diagnostics::diagnose_input,
    thresholds::NOISE_SIGMAS,
};

/// Keeps a step that remaps exactly the limit from failing on a rounding error.
const LIMIT_TOLERANCE: f64 = 1e-12;

/// Returns the diagnostics of `plan`, most important first. The user asked for
/// `requested_replica_count` replicas, which a small cluster may not hold.
pub fn diagnose_plan(
    plan: &Plan,
    schedule: &Schedule,
    context: &RunContext,
    requested_replica_count: usize,
) -> Vec<Diagnostic> {
    let stages = &schedule.stages[..];
    let limit = schedule.remap_limit.and_then(|limit| diagnose_remap_limit(plan, limit));
    let findings = limit
        .into_iter()
        .chain(diagnose_remap(plan, stages))
        .chain(diagnose_hash_input(stages, context))
        .chain(diagnose_max_load(plan, stages, context));
    let mut diagnostics: Vec<_> = findings.map(Diagnostic::Plan).collect();
    diagnostics.extend(diagnose_replicas(plan, requested_replica_count));
    diagnostics.extend(diagnose_input(context));

    let mut notes: Vec<_> = context.input.notes.iter().collect();
    for note in stages.iter().flat_map(|stage| &stage.input.notes) {
        if !notes.contains(&note) {
            notes.push(note);
            diagnostics.push(Diagnostic::Configuration(note.clone()));
        }
    }
    diagnostics
}

fn diagnose_remap_limit(plan: &Plan, limit: f64) -> Option<PlanDiagnostic> {
    let threshold = limit * (1.0 + LIMIT_TOLERANCE);
    let mut steps = plan.steps.iter().filter(|step| step.remap.remapped > threshold);
    let first = steps.next()?;
    let (step, remap, step_count) = (first.number, first.remap.remapped, 1 + steps.count());
    Some(PlanDiagnostic::RemapLimitExceeded { limit, step, remap, step_count })
}

fn diagnose_remap(plan: &Plan, stages: &[Stage]) -> impl Iterator<Item = PlanDiagnostic> {
    use PlanDiagnostic as D;
    let causes = &plan.causes;
    let excess_remap: f64 = plan.steps.iter().map(|step| step.remap.excess).sum();
    let is_switch = stages.array_windows().any(|[from, to]| !from.has_same_algorithm(to));
    let advice = stages[0].integration().and_then(Integration::replacement_advice);
    let findings = [
        (plan.steps.len() > 1).then_some(D::DirectRemap { remap: plan.remap.remapped }),
        (excess_remap > 0.0 && !is_switch).then_some(D::ExcessRemap { share: excess_remap }),
        causes.renamed_count.map(|node_count| D::NodesRenamed { node_count, advice }),
        causes.readdressed.as_ref().map(|change| D::NodesReaddressed {
            node_count: change.count,
            node: change.node.clone(),
            from: change.from.clone(),
            to: change.to.clone(),
        }),
        causes.rezoned_count.map(|node_count| D::NodesRezoned { node_count }),
        causes.renumbering_advice.map(|advice| D::NodesRenumbered { advice }),
        // Marking nodes down needs no reordering, so it is the better advice where both help.
        causes.remap_if_marked_down.map(|remap| D::MarkDownInstead { remap }).or_else(|| {
            let order = causes.better_order.as_ref()?;
            Some(D::BetterOrder { remap: order.remap, to: order.to.clone() })
        }),
    ];
    findings.into_iter().flatten()
}

fn diagnose_hash_input(stages: &[Stage], context: &RunContext) -> Option<PlanDiagnostic> {
    let change = stages.array_windows().find_map(|[from, to]| from.find_hash_input_change(to));
    if let Some((from, to)) = change {
        return Some(PlanDiagnostic::HashInputChanged { from, to });
    }
    let has_external_tags = stages[0].config().is_none() && context.key_groups.is_some();
    let hashes_whole_key = |stage: &&Stage| stage.config().is_some_and(|it| it.key_rule.is_none());
    let stage = stages.iter().find(hashes_whole_key).filter(|_| has_external_tags)?;
    Some(PlanDiagnostic::HashTagsSplit { candidate: stage.candidate.title.clone() })
}

fn diagnose_max_load(
    plan: &Plan,
    stages: &[Stage],
    context: &RunContext,
) -> Option<PlanDiagnostic> {
    let [noise_before, noise_after] = [&stages[0], stages.last()?].map(|stage| {
        sampling_std_dev(stage.cluster().nodes(), context.effective_key_count(), plan.replica_count)
    });
    let (before, after) = (plan.before.load.max_to_mean, plan.after.load.max_to_mean);
    ((after - before).abs() > NOISE_SIGMAS * noise_before.hypot(noise_after))
        .then_some(PlanDiagnostic::MaxLoadChanged { before, after })
}

fn diagnose_replicas(plan: &Plan, requested: usize) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    if let Some(replica_count) = plan.steps.iter().map(|step| step.node_count).min()
        && replica_count < requested
    {
        diagnostics.push(Diagnostic::TooFewNodes { requested, replica_count });
    }
    for endpoint in [&plan.before, &plan.after].into_iter().filter(|it| it.unplaced_key_count > 0) {
        let reason =
            endpoint.algorithm.config().map_or("it names none", RingConfig::no_owner_reason);
        let (candidate, key_count) = (endpoint.title.clone(), endpoint.unplaced_key_count);
        diagnostics.push(Diagnostic::UnplacedKeys { candidate, key_count, reason });
    }
    let (faults, replica_count) = (plan.before.faults, plan.replica_count);
    diagnostics.extend(
        faults.too_few_replicas.map(|share| Diagnostic::TooFewReplicas { share, replica_count }),
    );
    diagnostics.extend(faults.in_too_few_zones.map(|share| Diagnostic::TooFewZones { share }));
    // An external program may take its zones from elsewhere, and `--zones` would not change it.
    if let (Some(_), Some((column, share))) =
        (plan.after.algorithm.config(), plan.after.unused_zone_overlap.clone())
    {
        diagnostics.push(Diagnostic::UnusedZoneColumn { column, share });
    }
    diagnostics
}
