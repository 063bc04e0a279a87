//! Measures one candidate.

use anyhow::{Context, Result};
use rayon::prelude::*;
use ringlab_input::RingConfig;
use ringlab_measure::{Event, LiveRing, Placement, RemapStats, Source, ideal};

use crate::{
    candidate::{Candidate, Role},
    context::{Deployment, RunContext},
    cost::Cost,
    key_space,
    loads::KeyLoads,
    max_load::MaxLoad,
    membership::{MembershipChange, Remaps},
    metrics::Metrics,
    replicas::ReplicaFaults,
    requirement::{Requirement, Requirements},
    thresholds::MIN_EXCESS_REMAP_IMPROVEMENT,
};

/// Changed copies of a larger ring are made one at a time, to bound memory.
const MAX_PARALLEL_RING_BYTES: usize = 1 << 26;

/// What to measure besides the metrics that rank a candidate.
#[derive(Clone, Copy)]
pub(crate) struct Extras {
    /// Whether to time lookups, which needs the machine to be otherwise idle.
    pub(crate) cost: bool,
    /// Whether to count each membership change's remap on the run's keys.
    pub(crate) key_remaps: bool,
}

/// Everything that was measured of one candidate.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// The metrics that rank it.
    pub metrics: Metrics,
    /// The loads on the run's keys.
    pub loads: KeyLoads,
    /// The remaps on the run's keys.
    pub key_remaps: Remaps,
    /// The time and memory of a ring.
    pub cost: Option<Cost>,
    /// Why a membership change cannot be applied to the current ring.
    pub change_error: Option<String>,
}

/// Measures `candidate`, which is running as `deployment`. `current` is where the keys are now.
pub(crate) fn measure_candidate(
    context: &RunContext,
    requirements: &Requirements,
    (candidate, deployment): (&Candidate, &Deployment),
    current: Option<&Placement>,
    extras: Extras,
) -> Result<Measurement> {
    let placement = &*deployment.placement;
    let mut measurement = match candidate.config().zip(deployment.source.as_ring()) {
        Some((config, live)) => {
            measure_ring(context, requirements, (config, live), placement, extras)?
        }
        None => measure_external(context, requirements, &*deployment.source, placement)?,
    };
    if let Some(error) = measurement.change_error.take_if(|_| candidate.role != Role::Current) {
        anyhow::bail!(error);
    }
    measurement.metrics.switch_remap = match candidate.role {
        Role::Current => Some(0.0),
        _ => current.map(|current| context.measure_remap(current, placement).remapped),
    };
    Ok(measurement)
}

fn measure_ring(
    context: &RunContext,
    requirements: &Requirements,
    (config, live): (&RingConfig, &LiveRing),
    placement: &Placement,
    extras: Extras,
) -> Result<Measurement> {
    let measure_change = |change: MembershipChange| -> Result<_> {
        let Some(event) = context.create_event(change, live.cluster()) else { return Ok(None) };
        let after = live.apply_events(std::slice::from_ref(&event))?;
        let remap = key_space::measure_remap(live, &after, change);
        let key_remap = match event {
            _ if !extras.key_remaps => None,
            Event::Remove(name)
                if remap.excess == 0.0
                    && !live.retains_down_nodes()
                    && MembershipChange::RemoveArbitrary
                        .is_minimal_under(live.ring().capabilities().movement) =>
            {
                Some(count_minimal_removal(context, placement, &name)?)
            }
            _ => Some(context.measure_remap(placement, &context.place(&after)?)),
        };
        Ok(Some((change, remap, key_remap)))
    };
    let batch_size =
        if live.ring().memory_bytes() > MAX_PARALLEL_RING_BYTES { usize::MAX } else { 1 };
    let changes =
        MembershipChange::ALL.into_par_iter().with_min_len(batch_size).map(measure_change);
    let changes: Vec<_> = changes.collect();
    let change_error =
        changes.iter().find_map(|it| Some(it.as_ref().err()?.root_cause().to_string()));
    let changes = || changes.iter().flatten().flatten();
    let remaps = changes().map(|&(change, remap, _)| (change, remap)).collect();

    let max_load = measure_ring_load(context, live, placement)?;
    let cost = extras.cost.then(|| Cost::measure(config, live, &context.workload.timing_keys()));
    let cost = cost.transpose()?;
    // The time of ringlab's reproduction says nothing about another program's own.
    let own_cost = cost.filter(|_| config.algo().program.is_none());
    Ok(Measurement {
        metrics: Metrics {
            latency_ns: own_cost.map(|cost| cost.get_request_latency_ns(placement.replica_count)),
            placement_bytes: live.ring().placement_bytes(),
            ..Metrics::for_ring(live.ring().capabilities(), max_load, &remaps, requirements)
        },
        loads: KeyLoads::measure(context, placement),
        key_remaps: changes().filter_map(|&(change, _, remap)| Some((change, remap?))).collect(),
        cost,
        change_error,
    })
}

fn measure_ring_load(
    context: &RunContext,
    live: &LiveRing,
    placement: &Placement,
) -> Result<MaxLoad> {
    let nodes = context.cluster.nodes();
    let replica_count = if live.ring().capabilities().copies { placement.replica_count } else { 1 };
    let mut max_load = key_space::measure_max_load(live, nodes, replica_count)?;
    if !context.keys_are_generated {
        max_load.update_from_counts(nodes, &context.count_independent_keys(placement));
    }
    Ok(max_load)
}

/// Returns the remap of removing the node `name` when only its own replicas move, which saves
/// placing every key again.
fn count_minimal_removal(
    context: &RunContext,
    placement: &Placement,
    name: &str,
) -> Result<RemapStats> {
    let index = placement.nodes().iter().position(|node| node.name() == name);
    let index = index.context("the removed node is not in the placement")?;
    let live_count = placement.cluster.live_count();
    let replica_count = placement.replica_count.min(live_count);
    let (held, total) = match context.workload.sizes() {
        Some(sizes) => {
            (placement.sum_by_node(sizes.iter().copied())[index], context.workload.total_requests)
        }
        None => (placement.key_counts()[index], placement.key_count() as u64),
    };
    // With no spare node, the others hold every key already.
    let scale = if live_count > replica_count { 1.0 / replica_count as f64 } else { 0.0 };
    Ok(RemapStats {
        remapped: scale * held as f64 / total as f64,
        minimum: scale * ideal::replica_shares(placement.nodes(), replica_count)[index],
        excess: 0.0,
    })
}

fn measure_external(
    context: &RunContext,
    requirements: &Requirements,
    source: &dyn Source,
    placement: &Placement,
) -> Result<Measurement> {
    let nodes = context.cluster.nodes();
    // A file of owners, or a program without {nodes}, rejects any other cluster.
    let measure_remap = |changed: Result<Box<dyn Source>>| {
        let after = changed.ok().map(|changed| context.place(&*changed)).transpose()?;
        anyhow::Ok(after.map(|after| context.measure_remap(placement, &after)))
    };
    let mut remaps = Vec::new();
    for change in MembershipChange::ALL {
        if let Some(event) = context.create_event(change, source.cluster()) {
            remaps
                .extend(measure_remap(source.after_events(&[event]))?.map(|remap| (change, remap)));
        }
    }
    let remaps: Remaps = remaps.into_iter().collect();

    // A match covers each key's owner, and says nothing about its other replicas.
    let max_load = match context.external_match.as_ref().filter(|_| placement.replica_count == 1) {
        Some(known) => measure_ring_load(
            context,
            &known.config.deploy_as_running(&context.cluster)?,
            placement,
        )?,
        None => MaxLoad::estimate(
            nodes,
            &context.count_independent_keys(placement),
            placement.replica_count,
        ),
    };
    let mut metrics =
        Metrics::for_external(max_load, &remaps, requirements, context.effective_key_count());
    metrics.replica_faults = ReplicaFaults::find(placement);
    if requirements.is_stated(Requirement::AnyOrder) {
        let reversed = context.cluster.with_nodes(nodes.iter().rev().cloned().collect::<Vec<_>>());
        let remap = measure_remap(source.with_cluster(&reversed))?;
        let depends_on_order =
            remap.is_some_and(|remap| remap.remapped >= MIN_EXCESS_REMAP_IMPROVEMENT);
        metrics.lacks.extend(depends_on_order.then_some(Requirement::AnyOrder));
    }
    let loads = KeyLoads::measure(context, placement);
    Ok(Measurement { metrics, loads, key_remaps: remaps, cost: None, change_error: None })
}
