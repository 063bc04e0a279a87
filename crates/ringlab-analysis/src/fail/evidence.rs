//! Simulates the scenario, and the failure of each node in turn, for one candidate.

use ahash::AHashSet;
use anyhow::{Result, bail};
use ringlab_input::Note;
use ringlab_measure::{
    Copysets, Event, Placement, Source,
    failure::{
        Avalanche, Cascade, FailureMetrics, FailureSimulator, FailureSummary, Replay, Survivor,
    },
};
use serde::Serialize;

use super::scenario::Scenario;
use crate::{
    candidate::{Candidate, Implementation},
    context::{Deployment, RunContext},
    key_space::place_probes,
    metrics::Metrics,
};

/// Beyond this many survivors, only the busiest are listed.
const MAX_SURVIVOR_COUNT: usize = 10_000;

/// What failures cost under one candidate. All but `any_failure` describes the scenario's failure.
#[derive(Clone, Debug, Serialize)]
pub struct FailureEvidence {
    /// The remap, data loss and survivor load.
    #[serde(flatten)]
    pub metrics: FailureMetrics,
    /// The share of keys that survive with exactly one of several replicas.
    pub one_replica_left: Option<f64>,
    /// The summary over the failure of each node in turn.
    #[serde(rename = "any_loss")]
    pub any_failure: FailureSummary,
    /// The cost of deleting the failed nodes from the list, if that differs from their failure.
    pub if_deleted: Option<Deletion>,
    /// The expected number of copysets for the scenario's stored key count.
    pub copysets: Option<u64>,
    /// The probability that as many random failures as there are replicas lose a stored key.
    #[serde(rename = "loss_chance")]
    pub data_loss_probability: Option<f64>,
    /// The cache misses.
    pub avalanche: Option<Avalanche>,
    /// The overloads that follow at the scenario's headroom.
    pub cascade: Cascade,
    /// The survivors.
    pub survivors: Vec<Survivor>,
    /// The program's setting or assumption that decides where the keys go.
    #[serde(skip)]
    pub note: Option<Note>,
}

/// The cost of deleting the failed nodes from the list.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Deletion {
    /// The share of replicas that are remapped.
    #[serde(rename = "moved")]
    pub remap: f64,
    /// The cache misses beyond those of a run with no failure.
    pub extra_misses: Option<i64>,
}

pub(super) fn collect_evidence(
    context: &RunContext,
    scenario: &Scenario,
    (candidate, deployment): (&Candidate, &Deployment),
    metrics: &Metrics,
) -> Result<FailureEvidence> {
    let config = candidate.config();
    if let Some(reason) = config.and_then(|config| config.failure_unsupported_reason()) {
        bail!(reason);
    }
    let Deployment { source, placement } = redeploy_for_failure(context, candidate, deployment)?;
    let nodes = placement.nodes();
    let respond = |failed: &[u32]| {
        let failed: Vec<usize> = failed.iter().map(|&index| index as usize).collect();
        config.map(|config| config.respond_to_failure(nodes, &failed))
    };
    let select_rerouted = |failed: &[u32]| match respond(failed) {
        Some(response) => response.rerouted.into_iter().map(|index| index as u32).collect(),
        None => failed.to_vec(),
    };
    let mut simulator =
        FailureSimulator::from_placement(&*source, &context.workload, placement.clone())
            .with_serving_nodes(context.cluster.nodes())
            .with_rerouting(Box::new(select_rerouted));
    if context.keys_are_generated {
        let indices = placement.cluster.indices_in(context.cluster.nodes()).into_iter();
        let ratios = indices
            .map(|index| metrics.max_load.by_node.get(index as usize).copied().unwrap_or(0.0));
        simulator = simulator.with_key_space_loads(
            ratios.collect(),
            metrics.is_even() || metrics.remaps_most_keys(),
        );
    }

    let names: AHashSet<&str> = scenario.failed_nodes.iter().map(String::as_str).collect();
    let has_failed = |&index: &u32| names.contains(nodes[index as usize].name());
    let failed: Vec<u32> = (0..nodes.len() as u32).filter(has_failed).collect();
    let caches = scenario.trace.as_ref().ok().zip(scenario.cache_size);
    let replay = caches.map(|(trace, cache_size)| Replay::new(trace, &placement, cache_size));
    let (state, after) = simulator.simulate_failure_with_placement(&failed)?;
    let mut survivors = simulator.list_survivors(&state, &after);
    if survivors.len() > MAX_SURVIVOR_COUNT {
        survivors.sort_by(|a, b| b.load_after.total_cmp(&a.load_after));
        survivors.truncate(MAX_SURVIVOR_COUNT);
    }
    let has_replicas = placement.replica_count > 1;
    let copysets = (has_replicas && metrics.replica_faults.too_few_replicas.is_none())
        .then(|| count_copysets(context, &*source, &placement, scenario.stored_key_count))
        .transpose()?;
    let is_rerouted = select_rerouted(&failed).len() == failed.len();
    Ok(FailureEvidence {
        metrics: state.metrics,
        one_replica_left: has_replicas.then(|| simulator.measure_single_replica_share(&state)),
        // A generated trace only illustrates, so it is not replayed for every node.
        any_failure: simulator
            .summarize_failures(replay.as_ref().filter(|_| !context.keys_are_generated))?,
        if_deleted: (!is_rerouted || depends_on_indices(&*source))
            .then(|| measure_deletion(context, scenario, &*source, &placement, replay.as_ref()))
            .transpose()?,
        copysets: copysets.map(|(count, _)| count.round() as u64),
        data_loss_probability: copysets.map(|(count, possible_count)| count / possible_count),
        avalanche: replay.as_ref().map(|replay| replay.avalanche(&after)),
        cascade: simulator.cascade(&state, scenario.headroom)?,
        survivors,
        note: respond(&failed).and_then(|response| response.note),
    })
}

/// A proxy may have standby nodes, and may route around a failure without rebuilding its ring.
fn redeploy_for_failure(
    context: &RunContext,
    candidate: &Candidate,
    deployment: &Deployment,
) -> Result<Deployment> {
    let Some(config) = candidate.config().filter(|config| config.integration().is_some()) else {
        return Ok(deployment.clone());
    };
    let all_nodes = context.input.cluster.nodes();
    let has_standby = all_nodes.len() > candidate.cluster.nodes().len();
    context.deploy(&Candidate {
        implementation: Implementation::Ring(config.during_failure()),
        cluster: if has_standby {
            candidate.cluster.with_nodes(all_nodes)
        } else {
            candidate.cluster.clone()
        },
        ..candidate.clone()
    })
}

/// Returns whether keys follow node indices, which a failure preserves and a deletion shifts.
fn depends_on_indices(source: &dyn Source) -> bool {
    source.as_ring().is_some_and(|live| {
        let capabilities = live.ring().capabilities();
        !capabilities.any_removal() && (capabilities.keeps_places || live.retains_down_nodes())
    })
}

fn measure_deletion(
    context: &RunContext,
    scenario: &Scenario,
    source: &dyn Source,
    before: &Placement,
    replay: Option<&Replay>,
) -> Result<Deletion> {
    let events: Vec<_> = scenario.failed_nodes.iter().cloned().map(Event::Remove).collect();
    let after = context.place(&*source.with_cluster(&source.cluster().apply_events(&events)?)?)?;
    Ok(Deletion {
        remap: context.measure_remap(before, &after).remapped,
        extra_misses: replay.map(|replay| replay.avalanche(&after).extra_misses),
    })
}

/// Returns the expected number of copysets of `key_count` keys, and the number of possible ones.
fn count_copysets(
    context: &RunContext,
    source: &dyn Source,
    placement: &Placement,
    key_count: u64,
) -> Result<(f64, f64)> {
    let needs_probes = !context.keys_are_generated && key_count > placement.key_count() as u64;
    let probes = source
        .as_ring()
        .filter(|_| needs_probes)
        .map(|live| place_probes(live, placement.replica_count));
    let probes = probes.transpose()?;
    let sample = probes.as_ref().unwrap_or(placement);
    let sample_size = key_count.min(sample.key_count() as u64) as usize;
    let owners = sample.owners[..sample_size * sample.replica_count].to_vec();
    let copysets =
        Copysets::from_placement(&Placement { cluster: sample.cluster.clone(), owners, ..*sample });
    Ok((copysets.extrapolate_count(key_count), copysets.count_possible()))
}
