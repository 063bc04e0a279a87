use rayon::prelude::*;
use ringlab_core::{Error, NO_OWNER, Node, Ring};

use crate::{Cluster, LoadStats};

/// The number of keys in one parallel task.
pub(crate) const CHUNK: usize = 1 << 14;

/// The replicas of some keys on a cluster.
pub struct Placement {
    /// The nodes.
    pub cluster: Cluster,
    /// The number of entries in `owners` for each key.
    pub replica_count: usize,
    /// The replicas of each key, concatenated, as node indices. A missing one is `NO_OWNER`.
    pub owners: Vec<u32>,
}

impl Placement {
    /// Places each of `hashes` on its owner in `ring`.
    pub fn from_hashes(ring: &dyn Ring, hashes: &[u64]) -> Self {
        Self::on_cluster(Cluster::new(ring.nodes()), ring, hashes)
    }

    pub(crate) fn on_cluster(cluster: Cluster, ring: &dyn Ring, hashes: &[u64]) -> Self {
        let mut owners = vec![0; hashes.len()];
        let chunks = hashes.par_chunks(CHUNK).zip(owners.par_chunks_mut(CHUNK));
        chunks.for_each(|(hashes, owners)| ring.index_hashed_batch(hashes, owners));
        Self { cluster, replica_count: 1, owners }
    }

    /// Places `replica_count` replicas of each of `hashes` in `ring`.
    pub fn from_hashes_replicated(
        ring: &dyn Ring,
        hashes: &[u64],
        replica_count: usize,
    ) -> Result<Self, Error> {
        let mut owners = vec![NO_OWNER; hashes.len() * replica_count];
        let keys = hashes.par_iter().zip(owners.par_chunks_mut(replica_count)).with_min_len(CHUNK);
        keys.try_for_each(|(&hash, owners)| ring.copies_hashed(hash, owners).map(drop))?;
        Ok(Self { cluster: Cluster::new(ring.nodes()), replica_count, owners })
    }

    /// Returns the nodes.
    pub fn nodes(&self) -> &[Node] {
        self.cluster.nodes()
    }

    /// Returns the number of keys.
    pub fn key_count(&self) -> usize {
        self.owners.len() / self.replica_count
    }

    /// Returns the replicas of the key at index `key`.
    #[inline]
    pub fn replicas_of(&self, key: usize) -> &[u32] {
        &self.owners[key * self.replica_count..][..self.replica_count]
    }

    /// Returns the number of replicas on each node.
    pub fn key_counts(&self) -> Vec<u64> {
        self.sum_by_node(std::iter::repeat(1))
    }

    /// Returns, for each node, the sum of the `amounts` of the keys that it holds a replica of.
    pub fn sum_by_node(&self, amounts: impl IntoIterator<Item = u64>) -> Vec<u64> {
        let mut totals = vec![0; self.nodes().len()];
        for (replicas, amount) in self.owners.chunks_exact(self.replica_count).zip(amounts) {
            for &owner in replicas {
                if let Some(total) = totals.get_mut(owner as usize) {
                    *total += amount;
                }
            }
        }
        totals
    }

    /// Returns the distribution of replicas.
    pub fn key_load(&self) -> LoadStats {
        LoadStats::from_counts(self.nodes(), &self.key_counts())
    }

    /// Returns the number of keys with no owner.
    pub fn count_unplaced(&self) -> usize {
        self.owners.iter().step_by(self.replica_count).filter(|&&owner| owner == NO_OWNER).count()
    }
}

/// Iterates over the node indices in `replicas`, skipping `NO_OWNER`.
#[inline]
pub(crate) fn present_replicas(replicas: &[u32]) -> impl Iterator<Item = usize> {
    replicas.iter().filter(|&&node| node != NO_OWNER).map(|&node| node as usize)
}
