use anyhow::Result;
use ringlab_core::{Error, NO_OWNER, Node};

use crate::{Cluster, Event, Hashing, Placement, TimedRing, Workload};

/// Gives keys their owners on one cluster: a ring, a program or a file of owners.
pub trait Source: Send + Sync {
    /// Returns the nodes that its placements refer to.
    fn cluster(&self) -> &Cluster;

    /// Places `replica_count` replicas of each key of `workload`.
    fn place(&self, workload: &Workload, replica_count: usize) -> Result<Placement>;

    /// Returns the same algorithm, started anew on `cluster`.
    fn with_cluster(&self, cluster: &Cluster) -> Result<Box<dyn Source>>;

    /// Returns the source after `events`.
    fn after_events(&self, events: &[Event]) -> Result<Box<dyn Source>> {
        self.with_cluster(&self.cluster().apply_events(events)?)
    }

    /// Returns the ring, if it is one. Only a ring can be timed or give exact shares.
    fn as_ring(&self) -> Option<&LiveRing> {
        None
    }
}

/// A ring in this process.
pub struct LiveRing {
    ring: Box<dyn TimedRing>,
    /// The nodes in the ring, in its order.
    cluster: Cluster,
    /// The down nodes that are not in the ring.
    omitted: Vec<Node>,
    /// The ring with its settings and no nodes.
    empty: Box<dyn TimedRing>,
    hashing: Hashing,
    retains_down_nodes: bool,
}

impl LiveRing {
    /// Fills the ring `empty`, whose keys are hashed by `hashing`. Down nodes are omitted unless
    /// `retains_down_nodes`.
    pub fn new(
        empty: Box<dyn TimedRing>,
        hashing: Hashing,
        retains_down_nodes: bool,
        cluster: &Cluster,
    ) -> Result<Self, Error> {
        let (listed, omitted): (Vec<_>, _) =
            cluster.nodes().iter().cloned().partition(|node| retains_down_nodes || !node.is_down());
        let mut ring = empty.clone_boxed();
        ring.set_nodes(listed)?;
        let cluster = match ring.nodes() == cluster.nodes() {
            true => cluster.clone(),
            false => cluster.with_nodes(ring.nodes()),
        };
        Ok(Self { ring, cluster, omitted, empty, hashing, retains_down_nodes })
    }

    /// Returns the ring.
    pub fn ring(&self) -> &dyn TimedRing {
        &*self.ring
    }

    /// Returns the ring, and drops the rest.
    pub fn into_ring(self) -> Box<dyn TimedRing> {
        self.ring
    }

    /// Returns how its keys are hashed.
    pub fn hashing(&self) -> &Hashing {
        &self.hashing
    }

    /// Returns whether a down node stays in the ring, which then decides where its keys go.
    pub fn retains_down_nodes(&self) -> bool {
        self.retains_down_nodes
    }

    /// Places each of `hashes` on its owner.
    pub fn place_hashes(&self, hashes: &[u64]) -> Placement {
        Placement::on_cluster(self.cluster.clone(), self.ring(), hashes)
    }

    /// Writes `replica_count` node indices for each key, with `NO_OWNER` for a missing replica.
    pub fn locate(
        &self,
        keys: &[&[u8]],
        replica_count: usize,
        indices: &mut [u32],
    ) -> Result<(), Error> {
        if replica_count == 1 && self.hashing.rule().is_none() {
            self.ring.index_batch(keys, indices);
            return Ok(());
        }
        indices.fill(NO_OWNER);
        for (key, indices) in keys.iter().zip(indices.chunks_mut(replica_count)) {
            match self.hashing.hash(key) {
                Some(hash) if replica_count == 1 => self.ring.index_hashed_batch(&[hash], indices),
                Some(hash) => drop(self.ring.copies_hashed(hash, indices)?),
                None => {}
            }
        }
        Ok(())
    }

    /// Builds a ring with the same settings on `cluster`.
    pub fn rebuild_on(&self, cluster: &Cluster) -> Result<Self, Error> {
        Self::new(self.empty.clone_boxed(), self.hashing.clone(), self.retains_down_nodes, cluster)
    }

    /// Returns a copy after `events`. The ring applies each in its own way, so it keeps any history
    /// and fills any gap.
    pub fn apply_events(&self, events: &[Event]) -> Result<Self, Error> {
        let (mut ring, mut omitted) = (self.ring.clone_boxed(), self.omitted.clone());
        for event in events {
            let omitted_index = omitted.iter().position(|node| node.name() == event.name());
            match (event, omitted_index) {
                (Event::Add(_), Some(_)) => return Err(Error::DuplicateNode(event.name().into())),
                (Event::Remove(_), Some(index)) => drop(omitted.remove(index)),
                (Event::Down(_), Some(_)) => {}
                (Event::Up(_), Some(index)) => ring.add(omitted.remove(index).up())?,
                (&Event::Reweight(_, weight), Some(index)) => {
                    omitted[index] = omitted[index].clone().with_weight(weight);
                }
                (Event::Add(node), None) => ring.add(node.clone())?,
                (Event::Remove(name), None) => drop(ring.remove(name)?),
                (Event::Down(name), None) if !self.retains_down_nodes => {
                    omitted.push(ring.remove(name)?.down());
                }
                (Event::Down(_) | Event::Up(_) | Event::Reweight(..), None) => {
                    let edited =
                        Cluster::new(ring.nodes()).apply_events(std::slice::from_ref(event))?;
                    ring.set_nodes(edited.nodes().to_vec())?;
                }
            }
        }
        Ok(Self {
            cluster: self.cluster.with_nodes(ring.nodes()),
            ring,
            omitted,
            empty: self.empty.clone_boxed(),
            hashing: self.hashing.clone(),
            retains_down_nodes: self.retains_down_nodes,
        })
    }
}

impl Source for LiveRing {
    fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    fn place(&self, workload: &Workload, replica_count: usize) -> Result<Placement> {
        let hashes = workload.hashes(&self.hashing);
        Ok(match replica_count {
            1 => self.place_hashes(hashes),
            _ => Placement {
                cluster: self.cluster.clone(),
                ..Placement::from_hashes_replicated(self.ring(), hashes, replica_count)?
            },
        })
    }

    fn with_cluster(&self, cluster: &Cluster) -> Result<Box<dyn Source>> {
        Ok(Box::new(self.rebuild_on(cluster)?))
    }

    fn after_events(&self, events: &[Event]) -> Result<Box<dyn Source>> {
        Ok(Box::new(self.apply_events(events)?))
    }

    fn as_ring(&self) -> Option<&LiveRing> {
        Some(self)
    }
}
