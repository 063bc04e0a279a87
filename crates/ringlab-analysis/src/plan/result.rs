//! The measurements of a plan. Field names in JSON are those of `docs/plan.md`.

use ringlab_measure::{LoadStats, Placement, RemapStats};
use serde::Serialize;

use super::{causes::RemapCauses, stages::Stage, transfers::Transfers};
use crate::{
    candidate::Implementation,
    context::RunContext,
    external::AlgorithmMatch,
    replicas::{ReplicaFaults, measure_zone_shortfall},
};

/// What a schedule remaps. All but `steps` and `total_remap` compare its first and last stages.
#[derive(Serialize)]
pub struct Plan {
    /// The remap of a single step from the first stage to the last.
    #[serde(flatten)]
    pub remap: RemapStats,
    /// The number of replicas of each key.
    #[serde(rename = "copies")]
    pub replica_count: usize,
    /// The sum of the steps' remaps.
    #[serde(rename = "total_moved")]
    pub total_remap: f64,
    /// The steps, of which there is at least one.
    pub steps: Vec<Step>,
    /// The first stage.
    pub before: Endpoint,
    /// The last stage.
    pub after: Endpoint,
    /// The catalogue's algorithm that equals the external placement.
    pub matches: Option<AlgorithmMatch>,
    /// Why the remap may be larger than expected.
    #[serde(flatten)]
    pub causes: RemapCauses,
    /// The loads of the nodes, and the flows between them.
    #[serde(flatten)]
    pub transfers: Transfers,
}

/// One step of a schedule.
#[derive(Serialize)]
pub struct Step {
    /// The 1-based index.
    #[serde(rename = "step")]
    pub number: usize,
    /// The `--to` that the step leads towards.
    pub to: Option<String>,
    /// The number of live nodes after the step.
    #[serde(rename = "nodes")]
    pub node_count: usize,
    /// The remap of the step.
    #[serde(flatten)]
    pub remap: RemapStats,
    /// The max/mean load after the step.
    #[serde(rename = "peak_to_mean")]
    pub max_load: f64,
}

/// The placement at the start or end of a schedule.
#[derive(Serialize)]
pub struct Endpoint {
    /// What places the keys.
    pub algorithm: Implementation,
    /// The name for display.
    #[serde(skip)]
    pub title: String,
    /// The name of the key hash; `None` for an external placement.
    pub key_hash: Option<String>,
    /// The balance of keys, or of bytes if the keys have sizes.
    #[serde(flatten)]
    pub load: LoadStats,
    /// The max/mean load by requests.
    #[serde(rename = "request_peak_to_mean")]
    pub request_max_load: f64,
    /// The number of keys with no fixed owner, which count as remapped.
    #[serde(rename = "unplaced_keys")]
    pub unplaced_key_count: usize,
    /// The invalid replicas of an external placement.
    #[serde(skip)]
    pub(super) faults: ReplicaFaults,
    /// The share of keys with two replicas in one zone of a column that `--zones` does not select.
    #[serde(skip)]
    pub(super) unused_zone_overlap: Option<(String, f64)>,
}

impl Step {
    pub(super) fn measure(
        context: &RunContext,
        number: usize,
        target: &Stage,
        [before, after]: [&Placement; 2],
    ) -> Self {
        Self {
            number,
            to: target.name.clone(),
            node_count: after.cluster.live_count(),
            remap: context.measure_remap(before, after),
            max_load: measure_load(context, after).max_to_mean,
        }
    }
}

impl Endpoint {
    pub(super) fn measure(context: &RunContext, stage: &Stage, placement: &Placement) -> Self {
        let requests = placement.sum_by_node(context.workload.requests.iter().copied());
        Self {
            algorithm: stage.candidate.implementation.clone(),
            title: stage.candidate.title.clone(),
            key_hash: stage.config().map(|config| config.spec.hash_name()),
            load: measure_load(context, placement),
            request_max_load: LoadStats::from_counts(placement.nodes(), &requests).max_to_mean,
            unplaced_key_count: placement.count_unplaced(),
            faults: match stage.config() {
                Some(_) => ReplicaFaults::default(),
                None => ReplicaFaults::find(placement),
            },
            unused_zone_overlap: measure_unused_zone_overlap(stage, placement),
        }
    }
}

fn measure_load(context: &RunContext, placement: &Placement) -> LoadStats {
    match context.workload.sizes() {
        Some(sizes) => {
            LoadStats::from_counts(placement.nodes(), &placement.sum_by_node(sizes.iter().copied()))
        }
        None => placement.key_load(),
    }
}

fn measure_unused_zone_overlap(stage: &Stage, placement: &Placement) -> Option<(String, f64)> {
    let has_zones = placement.nodes().iter().any(|node| node.zone().is_some());
    let column =
        stage.input.unused_zone_column().filter(|_| placement.replica_count > 1 && !has_zones)?;
    let rows = placement.cluster.indices_in(stage.input.cluster.nodes());
    let zones: Vec<&str> = rows.iter().map(|&row| &*column.values[row as usize]).collect();
    let replica_count = placement.replica_count.min(placement.cluster.live_count());
    let share = measure_zone_shortfall(placement, &zones, replica_count);
    (share > 0.0).then(|| (column.title.clone(), share))
}
