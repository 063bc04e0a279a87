//! The cluster and keys that every candidate is measured on.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use ringlab_catalog::{Algorithm, Spec};
use ringlab_core::fair_shares;
use ringlab_input::{NodeInput, RingConfig};
use ringlab_measure::{
    Cluster, Event, Hashing, KeyRule, Placement, Quantiles, RemapStats, Source, Workload,
    noise::{MaxLoads, simulate_ideal_max_loads},
};

use crate::{
    candidate::{Candidate, Implementation, Role},
    external::{AlgorithmMatch, identify_algorithm},
    key_groups::{KeyGroups, detect_hash_tags},
    keys::{KeyRequest, KeySource, load_keys},
    membership::MembershipChange,
};

/// Hot keys dominate when they raise an ideal placement's max/mean load by this factor.
const HOT_KEY_FACTOR: f64 = 1.5;

/// The input of one run.
pub struct RunContext<'a> {
    /// The node list or configuration.
    pub input: &'a NodeInput,
    /// The nodes as they are listed.
    pub cluster: Cluster,
    /// The keys.
    pub workload: Workload,
    /// Whether the keys were generated.
    pub keys_are_generated: bool,
    /// The number of replicas of each key, which is at most the number of live nodes.
    pub replica_count: usize,
    /// The groups of keys that no algorithm can separate, if there are any.
    pub key_groups: Option<KeyGroups>,
    /// The catalogue's algorithm that agrees with the external placement on every key.
    pub external_match: Option<AlgorithmMatch>,
    external: Option<Deployment>,
    /// A good hash of the part of each key that the user's program hashes.
    ideal_hashing: Hashing,
    ideal_max_loads: OnceLock<MaxLoads<Quantiles>>,
}

/// A running candidate, and where it places the workload's keys.
#[derive(Clone)]
pub struct Deployment {
    /// The ring or program.
    pub source: Arc<dyn Source>,
    /// The replicas of each key.
    pub placement: Arc<Placement>,
}

/// Loads the keys for `candidates`, runs the external placement on `cluster` if there is one, and
/// sets the part of each key that the candidates hash.
pub fn load_context<'a>(
    input: &'a NodeInput,
    cluster: &Cluster,
    candidates: &mut [Candidate],
    keys: KeyRequest,
    replica_count: usize,
) -> Result<RunContext<'a>> {
    let keys_are_generated = matches!(keys.source, KeySource::Generated);
    let first_algorithm = Algorithm::native().next().context("the catalogue is empty")?;
    let mut ideal = input.ring_config(Spec::new(first_algorithm));
    let rings = candidates.iter_mut().filter_map(|candidate| match &mut candidate.implementation {
        Implementation::Ring(config) => Some(config),
        Implementation::External => None,
    });
    let mut configs: Vec<&mut RingConfig> = rings.chain([&mut ideal]).collect();
    if keys_are_generated {
        // Generated keys stand for the hashed part. A rule such as `uri len 4` would merge them.
        set_key_rule(&mut configs, None);
    }
    let hashings = configs.iter().map(|config| config.hashing()).collect();
    let (mut workload, source) =
        load_keys(KeyRequest { replica_count, ..keys }, cluster, hashings)?;

    let (mut external, mut external_match) = (None, None);
    if let Some(source) = source {
        let placement = source.place(&workload, replica_count)?;
        external_match = identify_algorithm(&placement, &workload, input)?;
        if let Some(rule) = detect_hash_tags(&placement, workload.spool()?)? {
            set_key_rule(&mut configs, Some(rule));
            configs.iter().try_for_each(|config| workload.add_hashing(config.hashing()))?;
        }
        external = Some(Deployment { source: source.into(), placement: placement.into() });
    }

    let ideal_hashing = ideal.hashing();
    let grouped_hashes = ideal_hashing.rule().map(|_| workload.hashes(&ideal_hashing));
    Ok(RunContext {
        input,
        cluster: cluster.clone(),
        key_groups: grouped_hashes.and_then(KeyGroups::from_hashes),
        workload,
        keys_are_generated,
        replica_count,
        external_match,
        external,
        ideal_hashing,
        ideal_max_loads: OnceLock::new(),
    })
}

fn set_key_rule(configs: &mut [&mut RingConfig], rule: Option<KeyRule>) {
    configs.iter_mut().for_each(|config| config.key_rule.clone_from(&rule));
}

fn has_same_servers(a: &Cluster, b: &Cluster) -> bool {
    a.nodes() == b.nodes() && a.nodes().iter().all(|node| a.identity(node) == b.identity(node))
}

impl RunContext<'_> {
    /// Builds or runs `candidate`, and places the keys.
    pub fn deploy(&self, candidate: &Candidate) -> Result<Deployment> {
        let source: Arc<dyn Source> = match (&candidate.implementation, &self.external) {
            (Implementation::Ring(config), _) if candidate.role == Role::Current => {
                Arc::new(config.deploy_as_running(&candidate.cluster)?)
            }
            (Implementation::Ring(config), _) => Arc::new(config.deploy(&candidate.cluster)?),
            (_, Some(external)) if has_same_servers(&candidate.cluster, &self.cluster) => {
                return Ok(external.clone());
            }
            (_, external) => {
                let external = external.as_ref().context("no external placement was given")?;
                external.source.with_cluster(&candidate.cluster)?.into()
            }
        };
        Ok(Deployment { placement: self.place(&*source)?.into(), source })
    }

    /// Adapts a `candidate` that was created after the keys were loaded. Returns `None` if the keys
    /// were not hashed its way.
    pub(crate) fn admit(&self, candidate: &Candidate) -> Option<Candidate> {
        let mut candidate = candidate.clone();
        if let Implementation::Ring(config) = &mut candidate.implementation {
            config.key_rule.take_if(|_| self.keys_are_generated);
            self.workload.find_hashes(&config.hashing())?;
        }
        Some(candidate)
    }

    /// Returns the event that makes `change` to `cluster`. An added node does not take the name of a
    /// listed node that `cluster` omits, such as a down one.
    pub(crate) fn create_event(
        &self,
        change: MembershipChange,
        cluster: &Cluster,
    ) -> Option<Event> {
        let listed = self.input.cluster.nodes();
        if listed.len() == cluster.nodes().len() {
            return change.to_event(cluster);
        }
        let reserved = listed.iter().map(|node| node.clone().down());
        let nodes: Vec<_> = reserved.chain(cluster.nodes().iter().cloned()).collect();
        change.to_event(&cluster.with_nodes(nodes))
    }

    /// Places the keys with `source`. A ring without replicas gives each key one owner.
    pub fn place(&self, source: &dyn Source) -> Result<Placement> {
        let has_replicas = source.as_ring().is_none_or(|live| live.ring().capabilities().copies);
        source.place(&self.workload, if has_replicas { self.replica_count } else { 1 })
    }

    /// Returns the remap between two placements of the keys, in bytes if the keys have sizes.
    pub fn measure_remap(&self, before: &Placement, after: &Placement) -> RemapStats {
        before.measure_sized_remap(after, self.workload.sizes())
    }

    /// Returns the number of independent keys that would have the workload's sampling noise.
    pub fn effective_key_count(&self) -> usize {
        self.key_groups.as_ref().map_or(self.workload.key_count(), |it| it.effective_key_count)
    }

    /// Returns each listed node's count of replicas, taking one key from each group.
    pub fn count_independent_keys(&self, placement: &Placement) -> Vec<u64> {
        let counts = match &self.key_groups {
            Some(groups) => placement.sum_by_node(groups.representatives.iter().copied()),
            None => placement.key_counts(),
        };
        placement.cluster.reindex_for(self.cluster.nodes(), &counts)
    }

    /// Returns the max/mean loads of these keys under an exactly even placement of the key space.
    pub fn get_ideal_max_loads(&self) -> MaxLoads<Quantiles> {
        let simulate =
            || simulate_ideal_max_loads(self.cluster.nodes(), &self.workload, &self.ideal_hashing);
        *self.ideal_max_loads.get_or_init(simulate)
    }

    /// Returns the load of the hottest key alone, relative to the largest node's expected load.
    pub fn compute_hottest_key_load(&self) -> f64 {
        let largest_share = fair_shares(self.cluster.nodes()).into_iter().fold(0.0, f64::max);
        let requests = self.workload.hottest.first().map_or(1, |key| key.requests) as f64;
        requests / (self.workload.total_requests as f64 * self.replica_count as f64 * largest_share)
    }

    /// Returns the max/mean request load under an ideal placement, if hot keys dominate it.
    pub(crate) fn compute_hot_key_load(&self) -> Option<f64> {
        self.workload.hottest.first()?;
        let hottest_load = Some(self.compute_hottest_key_load()).filter(|&load| load > 1.0);
        if self.replica_count > 1 {
            return hottest_load;
        }
        let ideal = self.get_ideal_max_loads();
        let (key_load, request_load) = (ideal.by_keys.median, ideal.by_requests.median);
        (hottest_load.is_some() || request_load > HOT_KEY_FACTOR * key_load).then_some(request_load)
    }
}
