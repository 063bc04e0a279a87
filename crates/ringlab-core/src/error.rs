use std::fmt;

use crate::{CELLS_PER_NODE, MAX_NODES, Node};

/// The reason that an operation was rejected. A ring or map that returns an error is unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Two nodes have this name.
    DuplicateNode(String),
    /// No node has this name.
    UnknownNode(String),
    /// The algorithm does not support weights, and these two nodes' weights differ.
    UnequalWeights(Node, Node),
    /// The ring places replicas across zones, and the node with this name has no zone.
    MissingZone(String),
    /// The algorithm does not accept this node.
    InvalidNode {
        /// The node's name.
        name: String,
        /// The violated constraint and how to satisfy it.
        reason: String,
    },
    /// The cluster has more than [`MAX_NODES`] nodes.
    TooManyNodes,
    /// The ring would be too large to build.
    TooManyPoints {
        /// The number of ring points that the cluster needs.
        points: u128,
        /// The maximum number of points.
        limit: usize,
    },
    /// The lookup table has too few entries for the cluster.
    TableTooSmall {
        /// The number of table entries.
        cells: u32,
        /// The number of nodes.
        nodes: usize,
        /// The smallest valid size that gives each node [`CELLS_PER_NODE`] entries.
        suggested: u32,
    },
    /// The cluster has more nodes than the ring's fixed capacity.
    CapacityExceeded {
        /// The capacity that the ring was created with.
        capacity: u32,
        /// The number of nodes.
        node_count: usize,
    },
    /// A fixed capacity is outside `1..=max`.
    InvalidCapacity {
        /// The requested capacity.
        capacity: u32,
        /// The largest valid capacity.
        max: u32,
    },
    /// No algorithm has this name.
    UnknownAlgorithm {
        /// The requested name.
        name: String,
        /// The valid names.
        known: Vec<&'static str>,
    },
    /// The algorithm has no setting with this name.
    UnknownSetting {
        /// The algorithm's name.
        algorithm: &'static str,
        /// The requested setting.
        name: String,
        /// The algorithm's settings.
        known: Vec<&'static str>,
    },
    /// The setting with this name is given twice.
    DuplicateSetting(String),
    /// A setting has an invalid value.
    InvalidSetting {
        /// The setting's name.
        name: &'static str,
        /// The value as given.
        value: String,
        /// The valid values, as a phrase such as `a prime number`.
        expected: String,
    },
    /// No sequence of membership changes produces this stored history.
    InvalidHistory {
        /// The first bucket that the history cannot have vacated.
        bucket: u32,
    },
    /// [`sync`](crate::RingMap::sync) was given a list that changes a node's index, on a ring
    /// whose placement depends on indices.
    OrderChanged {
        /// The name of the first such node in the list.
        name: String,
        /// Its current index.
        from: usize,
        /// Its index in the list.
        to: usize,
        /// The name of the node that currently has the index `to`.
        replaces: Option<String>,
    },
    /// [`sync`](crate::RingMap::sync) was called on a ring whose placement depends on earlier
    /// removals, which a client that starts from the same list cannot know.
    HistoryDependent,
    /// The [`RingMap`](crate::RingMap) was created from a ring that already has this many nodes,
    /// and they have no values yet.
    MissingValues(usize),
    /// An error that no other variant describes.
    Invalid(String),
    /// The algorithm gives a key one owner and no replicas.
    NoCopies,
}

impl Error {
    /// Creates an [`InvalidSetting`](Self::InvalidSetting).
    pub fn invalid_setting(
        name: &'static str,
        value: impl fmt::Display,
        expected: impl Into<String>,
    ) -> Self {
        Self::InvalidSetting { name, value: value.to_string(), expected: expected.into() }
    }

    /// Creates an [`InvalidNode`](Self::InvalidNode).
    pub fn invalid_node(node: &Node, reason: impl Into<String>) -> Self {
        Self::InvalidNode { name: node.name().into(), reason: reason.into() }
    }
}

const EXPLICIT_SYNC_CALLS: &str = "call `sync_as_listed` to apply the list as given and remap \
    keys, or `sync_incremental` to keep the indices and history if every client shares that state";

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DuplicateNode(name) => write!(f, "node {name:?} is listed twice; list it once"),
            Self::UnknownNode(name) => write!(f, "no node is named {name:?}"),
            Self::UnequalWeights(a, b) => write!(
                f,
                "this algorithm takes no weights, but {:?} has weight {} and {:?} has {}; \
                 make them equal or choose an algorithm with weights",
                a.name(),
                a.weight(),
                b.name(),
                b.weight(),
            ),
            Self::MissingZone(name) => {
                write!(f, "node {name:?} has no zone; zone-aware replicas need one for every node")
            }
            Self::InvalidNode { name, reason } => write!(f, "invalid node {name:?}: {reason}"),
            Self::TooManyNodes => {
                write!(f, "a ring holds at most {MAX_NODES} nodes; split the cluster into pools")
            }
            Self::TooManyPoints { points, limit } => write!(
                f,
                "the ring would have {points} points and the limit is {limit}; \
                 divide the weights by a common factor or use fewer vnodes"
            ),
            Self::TableTooSmall { cells, nodes, suggested } => write!(
                f,
                "a table of {cells} entries is too small for {nodes} nodes; set the table size to \
                 {suggested} or more, for {CELLS_PER_NODE} entries per node, and keep it fixed"
            ),
            Self::CapacityExceeded { capacity, node_count } => write!(
                f,
                "{node_count} nodes exceed the ring's capacity of {capacity}; create a ring with \
                 a larger capacity, which remaps most keys"
            ),
            Self::InvalidCapacity { capacity, max } => {
                write!(f, "capacity must be from 1 to {max}, not {capacity}")
            }
            Self::UnknownAlgorithm { name, known } => {
                write!(f, "no algorithm is named {name:?}; choose from {}", known.join(", "))
            }
            Self::UnknownSetting { algorithm, name, known } => {
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                write!(f, "{algorithm} has no setting {name:?}; it has {known}")
            }
            Self::DuplicateSetting(name) => write!(f, "{name} is given twice; give it once"),
            Self::InvalidSetting { name, value, expected } => {
                write!(f, "invalid {name} {value:?}: expected {expected}")
            }
            Self::InvalidHistory { bucket } => write!(
                f,
                "bucket {bucket} cannot be vacant at that point of this history; \
                 restore a history exactly as a ring returned it"
            ),
            Self::OrderChanged { name, from, to, replaces } => {
                write!(f, "the list moves node {name:?} from index {from} to {to}")?;
                if let Some(replaced) = replaces {
                    write!(f, ", the index of {replaced:?}")?;
                }
                write!(
                    f,
                    ", and this algorithm's placement depends on indices; keep every node at its \
                     index and mark absent nodes down, or {EXPLICIT_SYNC_CALLS}"
                )
            }
            Self::HistoryDependent => write!(
                f,
                "this ring's placement depends on earlier removals, so a new client with the same \
                 list would disagree; {EXPLICIT_SYNC_CALLS}"
            ),
            Self::MissingValues(count) => write!(
                f,
                "the ring was created with {count} nodes that have no values; \
                 create the map with `RingMap::from_ring`, or call `sync` first"
            ),
            Self::Invalid(reason) => f.write_str(reason),
            Self::NoCopies => f.write_str(
                "this algorithm gives each key one owner; choose an algorithm with replicas",
            ),
        }
    }
}

impl std::error::Error for Error {}
