//! The properties that `check` tests, and the result of each test.

use serde::{Serialize, Serializer};

/// A property of a consistent-hashing placement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Two runs on the same nodes agree.
    Repeatable,
    /// Owners do not depend on the order of the node list.
    AnyOrder,
    /// Adding a node has no excess remap.
    Join,
    /// Removing any node has no excess remap.
    AnyRemoval,
    /// No node exceeds the limit on max/mean load.
    Balance,
    /// Load is proportional to weight.
    Weights,
    /// Replicas are distinct, and remain replicas when the primary is removed.
    Copies,
    /// Every answer equals that of a reference algorithm.
    SameAs,
    /// Replicas span as many zones as possible.
    Zones,
}

impl Property {
    /// Every property, in the order of testing.
    pub const ALL: [Self; 9] = [
        Self::Repeatable,
        Self::AnyOrder,
        Self::Join,
        Self::AnyRemoval,
        Self::Balance,
        Self::Weights,
        Self::Copies,
        Self::SameAs,
        Self::Zones,
    ];

    /// Returns its name in `--skip` and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Repeatable => "repeatable",
            Self::AnyOrder => "any-order",
            Self::Join => "join",
            Self::AnyRemoval => "any-removal",
            Self::Balance => "balance",
            Self::Weights => "weights",
            Self::Copies => "copies",
            Self::SameAs => "same-as",
            Self::Zones => "zones",
        }
    }
}

impl Serialize for Property {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The outcome of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The property holds.
    Passed,
    /// The property does not hold.
    Failed,
    /// The property was not tested.
    Untested(UntestedReason),
}

/// Why a property was not tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UntestedReason {
    /// `--skip` names it.
    Skipped,
    /// It compares two runs, and even identical runs differ.
    NotRepeatable,
    /// It needs three nodes.
    TooFewNodes,
    /// Sampling noise would hide a gross imbalance.
    TooFewKeys,
    /// All weights are equal.
    EqualWeights,
    /// There is one replica of each key.
    OneReplica,
    /// No reference algorithm was given.
    NoReference,
    /// The nodes have no zones.
    NoZones,
}

/// The result of testing one property.
pub struct PropertyResult {
    /// The outcome.
    pub status: Status,
    /// What was measured, unless the property is untested.
    pub observation: Option<Observation>,
    /// A key that violates a failed property.
    pub counterexample: Option<Counterexample>,
}

impl PropertyResult {
    pub(super) fn pass(observation: Observation) -> Self {
        Self { status: Status::Passed, observation: Some(observation), counterexample: None }
    }

    pub(super) fn fail(observation: Observation, counterexample: Option<Counterexample>) -> Self {
        Self { status: Status::Failed, observation: Some(observation), counterexample }
    }

    /// Fails if there is a `counterexample`, and otherwise passes.
    pub(super) fn new(observation: Observation, counterexample: Option<Counterexample>) -> Self {
        match counterexample {
            Some(_) => Self::fail(observation, counterexample),
            None => Self::pass(observation),
        }
    }

    pub(super) fn untested(reason: UntestedReason) -> Self {
        Self { status: Status::Untested(reason), observation: None, counterexample: None }
    }
}

/// The measurement that decides a test. A `share` is a fraction of the keys, and a `load` is a
/// multiple of the expected load.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's documentation describes its fields")]
pub enum Observation {
    /// A `share` has other nodes in `run` than in the baseline run.
    Disagreement { share: f64, run: RunKind },
    /// A `share` moves between unchanged nodes in `run`, the worst of the changes tried, where
    /// `minimum` must move. `is_last_minimal` is whether the last change tried has no such move.
    ExcessRemap { share: f64, minimum: f64, run: RunKind, is_last_minimal: bool },
    /// `node` has the highest `load`, or the highest that is significantly above the limit.
    NodeLoad { node: String, load: f64, confidence_interval: [f64; 2] },
    /// The nodes of `weight` have the `load` that is furthest from 1. `is_ignored` is whether equal
    /// weights give the same placement.
    WeightLoad { weight: u32, load: f64, confidence_interval: [f64; 2], is_ignored: bool },
    /// Nodes of weight 0 own a `share`.
    DrainedNodeLoad { share: f64 },
    /// A `share` has too few distinct replicas.
    TooFewReplicas { share: f64 },
    /// For a `share` of a removed primary's keys, its other replicas do not take over.
    ReplicasReplaced { share: f64 },
    /// A `share` has replicas in too few zones.
    TooFewZones { share: f64 },
    /// A `share` differs from the reference algorithm in `run`.
    ReferenceMismatch { share: f64, run: RunKind },
    /// All `answer_count` answers equal those of the reference algorithm.
    ReferenceMatch { answer_count: usize },
}

impl Observation {
    /// Returns the load of a balance measurement, or else the share of violating keys.
    pub fn value(&self) -> f64 {
        match *self {
            Self::NodeLoad { load, .. } | Self::WeightLoad { load, .. } => load,
            Self::Disagreement { share, .. }
            | Self::ExcessRemap { share, .. }
            | Self::DrainedNodeLoad { share }
            | Self::TooFewReplicas { share }
            | Self::ReplicasReplaced { share }
            | Self::TooFewZones { share }
            | Self::ReferenceMismatch { share, .. } => share,
            Self::ReferenceMatch { .. } => 0.0,
        }
    }

    /// Returns the confidence interval of a load.
    pub fn confidence_interval(&self) -> Option<[f64; 2]> {
        match *self {
            Self::NodeLoad { confidence_interval, .. }
            | Self::WeightLoad { confidence_interval, .. } => Some(confidence_interval),
            _ => None,
        }
    }
}

/// What distinguishes a run from the others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunKind {
    /// The nodes as they are listed.
    Baseline,
    /// The baseline again.
    Repeated,
    /// The nodes in reverse order.
    Reversed,
    /// The named node is added.
    Added(String),
    /// The named node is removed.
    Removed(String),
    /// Every nonzero weight is the median.
    EqualWeights,
    /// The keys are non-ASCII and of many lengths.
    EdgeCaseKeys,
    /// The reference algorithm places the keys.
    Reference,
}

/// A key, and the answers for it that violate a property.
pub struct Counterexample {
    /// The key.
    pub key: Vec<u8>,
    /// The answer of each run involved.
    pub answers: Vec<RunAnswer>,
}

/// The replicas that one run gives a key.
pub struct RunAnswer {
    /// The run.
    pub run: RunKind,
    /// The run's nodes.
    pub nodes: Vec<ListedNode>,
    /// The names of the key's replicas, in order.
    pub replicas: Vec<String>,
}

/// A node as a JSON node list gives it.
#[derive(Serialize)]
pub struct ListedNode {
    /// The name.
    pub name: String,
    /// The weight.
    pub weight: u32,
    /// The zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
}
