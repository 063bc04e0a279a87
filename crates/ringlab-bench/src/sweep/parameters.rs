use ringlab_core::Node;
use ringlab_measure::{Workload, sample};

use crate::{config::BenchmarkConfig, implementation::Implementation};

/// The node count that the table, the scorecard and most captions show first.
pub(crate) const DEFAULT_NODE_COUNT: usize = 100;

/// The largest replication factor that a sweep measures.
pub(crate) const MAX_REPLICA_COUNT: usize = 32;

/// Bounds node count × key count in a remap measurement, since some lookups take linear time.
const MAX_REMAP_WORK: usize = 100_000_000;

/// The fewest generated keys in a remap measurement.
const MIN_REMAP_KEY_COUNT: usize = 100_000;

/// What a sweep measures.
#[derive(Clone)]
pub(crate) struct Sweep<'a> {
    pub(crate) config: BenchmarkConfig,
    pub(crate) implementations: Vec<Implementation>,
    pub(crate) node_counts: Vec<usize>,
    /// Assigned to the nodes cyclically.
    pub(crate) weights: Vec<u32>,
    pub(crate) replica_count: usize,
    /// The user's keys, which every trial shares. Without them, each trial generates its own.
    pub(crate) workload: Option<&'a Workload>,
    pub(crate) key_count: usize,
    pub(crate) trial_count: usize,
    /// Whether to measure remap, and the time of builds and membership changes.
    pub(crate) measures_changes: bool,
    /// Whether to also time batch and cold-cache lookups.
    pub(crate) times_all_lookup_modes: bool,
}

impl Sweep<'_> {
    /// Returns a sweep of equal nodes and generated keys, with the default sample sizes.
    pub(crate) fn new(
        config: BenchmarkConfig,
        implementations: Vec<Implementation>,
        node_counts: &[usize],
    ) -> Self {
        let (key_count, trial_count) = config.select_size((1_000_000, 15), (100_000, 5));
        Self {
            config,
            implementations,
            node_counts: node_counts.to_vec(),
            weights: vec![1],
            replica_count: 1,
            workload: None,
            key_count,
            trial_count,
            measures_changes: true,
            times_all_lookup_modes: false,
        }
    }

    /// Sets the replication factor, and divides the key count by it, so that the number of replicas
    /// and hence the sampling noise stay the same.
    pub(crate) fn with_replicas(self, replica_count: usize) -> Self {
        Self { replica_count, key_count: self.key_count / replica_count, ..self }
    }

    pub(crate) fn is_weighted(&self) -> bool {
        self.weights.iter().any(|&weight| weight != self.weights[0])
    }

    pub(super) fn generate_nodes(&self, seed: u64, node_count: usize) -> Vec<Node> {
        sample::weighted_cluster(seed, self.weights.iter().copied().cycle().take(node_count))
    }

    /// Returns the number of keys that a remap measurement on `node_count` nodes places.
    pub(super) fn count_remap_keys(&self, node_count: usize) -> usize {
        match self.workload {
            Some(_) => self.key_count,
            None => (MAX_REMAP_WORK / node_count).max(MIN_REMAP_KEY_COUNT).min(self.key_count / 2),
        }
    }
}
