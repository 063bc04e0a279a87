//! Findings that accompany a result, as codes and values.

use ringlab_input::Note;
use ringlab_measure::{
    ExcludedRequests,
    failure::{MeanAndWorst, Outcome},
};
use serde::Serialize;

use crate::{
    check::CheckDiagnostic, criteria::Gain, external::AlgorithmMatch, load_floor::Limit,
    plan::PlanDiagnostic, requirement::Requirement,
};

/// A finding. It serializes as its `code`, which is stable, and its values. Shares are fractions,
/// loads are multiples of the expected load, and candidates are given by title.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "code", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's documentation describes its fields")]
pub enum Diagnostic {
    /// The key file may be incomplete.
    IncompleteKeys { reason: String },
    /// Some requests are excluded from every metric.
    ExcludedRequests(ExcludedRequests),
    /// The external placement equals an algorithm of the catalogue.
    KnownAlgorithm(AlgorithmMatch),
    /// A measurement contradicts the balance that a candidate declares.
    BalanceContradicted { candidate: String, max_load: f64 },
    /// A measurement contradicts the remap that a candidate declares.
    RemapContradicted { candidate: String },
    /// A membership change cannot be applied to the current placement.
    ChangeFailed { error: String },
    /// The external placement was measured on one cluster only.
    BalanceOnly,
    /// A `share` of keys has fewer than `replica_count` distinct replicas.
    TooFewReplicas { share: f64, replica_count: usize },
    /// A `share` of keys has replicas in too few zones.
    TooFewZones { share: f64 },
    /// The current placement fails stated requirements, and no candidate meets them.
    UnmetRequirements { unmet: Vec<Gain> },
    /// The recommended candidate lacks capabilities that the user did not state.
    LacksCapabilities { candidate: String, lacks: Vec<Requirement> },
    /// The remap on removal assumes that the last node takes the index of the removed one.
    LastNodeFillsGap { candidate: String },
    /// The recommended algorithm has a known weakness.
    Caveat { candidate: String, caveat: &'static str },
    /// The user's `program` cannot run the recommended algorithm.
    NotAnOption { program: &'static str },
    /// A switch to `candidate` remaps `switch_remap` once, and saves `saving` on each change.
    BreakEven { candidate: String, switch_remap: f64, saving: f64, change_count: f64 },
    /// The recommended lookup is slow, and `candidate` is the best fast alternative.
    FasterAlternative { candidate: String, latency_ns: f64, max_load: f64, winner_latency_ns: f64 },
    /// The hash distributes the user's keys worse than sampling noise explains.
    WeakHash { candidate: String, hash: String, max_load: f64 },
    /// `keys`, or else large objects, overload `node`.
    HotKeys { node: String, load: f64, keys: Vec<String>, are_sizes: bool },
    /// A proxy's bounded loads would divert `share` of the requests from hot nodes.
    BoundedLoads { lines: &'static str, share: f64 },
    /// Keys that share a hash tag stay together, and the largest group has `largest_share` of them.
    HashTags { group_count: usize, largest_share: f64, ideal_max_load: f64 },
    /// So few keys give even an ideal placement a max/mean load of `ideal_max_load`.
    TooFewKeys { effective_key_count: usize, ideal_max_load: f64 },
    /// A candidate gives `key_count` keys no owner.
    UnplacedKeys { candidate: String, key_count: usize, reason: &'static str },
    /// The cluster has fewer live nodes than the requested number of replicas.
    TooFewNodes { requested: usize, replica_count: usize },
    /// A small zone or a heavy node keeps every placement at or above `max_load`.
    LoadFloor { max_load: f64, limit: Limit },
    /// A column that looks like zones is unused, so `share` of keys have two replicas in one zone.
    UnusedZoneColumn { column: String, share: f64 },

    /// The best value of a tuning parameter, which may miss the `target`.
    TunedValue { candidate: String, max_load: f64, target: f64, meets_target: bool },
    /// The current placement misses the default `target` by too little to justify a switch.
    TargetNotRequired { max_load: f64, target: f64 },
    /// 95% of clusters with other node names stay under `max_load`.
    OtherNames { max_load: f64 },
    /// A smaller table meets the target too, with more excess remap.
    SmallerTable { candidate: String, excess_remap: f64 },
    /// These algorithms meet a target that the tuned one cannot.
    AlgorithmsMeetingTarget { algorithms: Vec<String> },

    /// What the failure of `failed_nodes`, or of any one node if there are none, costs under `candidate`.
    FailureCost {
        candidate: String,
        failed_nodes: Vec<String>,
        remap: MeanAndWorst,
        capacity: f64,
        is_lower_bound: bool,
    },
    /// A `share` of requests still goes to failed nodes.
    RequestsFail { share: MeanAndWorst },
    /// The failure destroys every replica of a `share` of keys.
    KeysLost { share: f64 },
    /// A `share` of keys survives the failure with a single replica.
    OneReplicaLeft { share: f64 },
    /// Deleting the failed nodes from the list remaps `remap` of keys.
    DeletionCost { remap: f64 },
    /// At `headroom`, `overloaded_count` more nodes fail.
    Cascade { headroom: f64, overloaded_count: usize, outcome: Outcome },
    /// The `probability` that `replica_count` random failures lose one of `key_count` stored keys.
    DataLoss { probability: f64, replica_count: usize, key_count: u64 },
    /// Cache misses were not simulated.
    NoCacheReplay { reason: NoReplayReason },
    /// The simulated caches were only `fill` full at the failure.
    ColdCaches { fill: f64 },

    /// An assumption or caveat about a program's configuration.
    #[serde(untagged)]
    Configuration(Note),
    /// A finding of `plan`.
    #[serde(untagged)]
    Plan(PlanDiagnostic),
    /// A finding of `check`.
    #[serde(untagged)]
    Check(CheckDiagnostic),
}

/// Why requests cannot be replayed through caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoReplayReason {
    /// The key format has no request order.
    NoRequestOrder,
    /// No key is requested twice.
    NoRepeatedKey,
    /// The cache model has one replica of each key.
    Replicas,
}
