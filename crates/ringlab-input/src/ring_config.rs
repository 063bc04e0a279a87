//! An algorithm with its settings, its key rule and the program that runs it.

use std::{fmt, sync::Arc};

use anyhow::{Context, Result, bail};
use ringlab_catalog::{Algo, Algorithm, KeyHash, Setting, Spec, Wrap};
use ringlab_core::{Capabilities, Node, Ring};
use ringlab_measure::{Cluster, Hashing, KeyRule, LiveRing, TimedRing};
use ringlab_zones::Zoned;
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::integration::{FailureResponse, Integration, NO_WEIGHT_REASON};

/// Everything that a ring needs except nodes.
#[derive(Clone, Debug)]
pub struct RingConfig {
    /// The algorithm and its settings.
    pub spec: Spec,
    /// The part of a key that is hashed, if not all of it.
    pub key_rule: Option<KeyRule>,
    integration: Option<Arc<dyn Integration>>,
    /// Why `key_rule` rejects some keys, according to the program that it comes from.
    key_rule_reason: Option<&'static str>,
}

/// Compiles the timed loops for each ring's own type, as a dependent crate's would be.
struct Timed;

impl Wrap for Timed {
    type Output = Box<dyn TimedRing>;

    fn wrap<R: Ring + Clone + 'static>(ring: R) -> Self::Output {
        Box::new(ring)
    }
}

impl From<Spec> for RingConfig {
    fn from(spec: Spec) -> Self {
        Self { spec, key_rule: None, integration: None, key_rule_reason: None }
    }
}

impl RingConfig {
    /// Returns `algo` with default settings and no program.
    pub fn new(algo: Algo) -> Self {
        Spec::new(algo).into()
    }

    /// Parses `spec`, as `--algo` takes it, into a config with no program.
    ///
    /// # Errors
    ///
    /// If the algorithm or a setting is unknown or invalid.
    pub fn named(spec: &str) -> Result<Self> {
        Ok(spec.parse::<Spec>()?.into())
    }

    /// Returns ringlab's own algorithms, each sized for `node_count` nodes.
    pub fn native(node_count: usize) -> Vec<Self> {
        Algorithm::native().map(|algo| Self::new(algo).sized_for(node_count)).collect()
    }

    /// Returns the algorithm.
    pub fn algo(&self) -> Algo {
        self.spec.algo()
    }

    /// Returns the external program that runs it; `None` for ringlab's own algorithms.
    pub fn integration(&self) -> Option<&dyn Integration> {
        self.integration.as_deref()
    }

    #[must_use]
    pub(crate) fn with_integration(self, integration: Arc<dyn Integration>) -> Self {
        Self { integration: Some(integration), ..self }
    }

    /// Substitutes it for the algorithm of `integration`: it hashes the same part of each key, and has that
    /// program's other settings if it is one of its algorithms.
    #[must_use]
    pub(crate) fn in_place_of(mut self, integration: &Arc<dyn Integration>) -> Self {
        self.key_rule = integration.key_rule(self.algo());
        self.key_rule_reason = self.key_rule.as_ref().map(|_| integration.no_owner_reason());
        if self.algo().program == Some(integration.program()) {
            self.integration = Some(integration.clone());
        }
        self
    }

    /// Replaces the algorithm with `spec`, which must belong to the same program.
    #[must_use]
    pub fn with_spec(self, spec: Spec) -> Self {
        Self { spec, ..self }
    }

    /// Sets its vnodes, table size or probes to the smallest valid value that is at least `size`.
    #[must_use]
    pub fn with_size(self, size: u32) -> Self {
        let Some(setting) = self.algo().size_setting() else { return self };
        let spec = self.spec.with(setting.name, setting.round_up(size));
        Self { spec: spec.expect("a value that is rounded up is valid"), ..self }
    }

    /// See [`Spec::sized_for`].
    #[must_use]
    pub fn sized_for(self, node_count: usize) -> Self {
        Self { spec: self.spec.sized_for(node_count), ..self }
    }

    /// Whether both have the same algorithm and effective settings.
    pub fn has_same_spec(&self, other: &Self) -> bool {
        self.spec.shortest() == other.spec.shortest()
    }

    /// Returns its ring's capabilities.
    pub fn capabilities(&self) -> Capabilities {
        self.empty().capabilities()
    }

    /// Returns its ring, with no nodes.
    pub fn empty(&self) -> Box<dyn TimedRing> {
        let configured = self.integration().and_then(|program| program.create_ring(&self.spec));
        configured.unwrap_or_else(|| self.spec.wrap_ring::<Timed>())
    }

    /// Builds its ring on `cluster`. If the nodes have zones, replicas are spread across them.
    ///
    /// # Errors
    ///
    /// If the algorithm rejects the nodes, or the program's placement cannot be reproduced.
    pub fn deploy(&self, cluster: &Cluster) -> Result<LiveRing> {
        if let Some(reason) = self.integration().and_then(|it| it.unsupported_reason(&self.spec)) {
            bail!(reason);
        }
        let mut ring = self.empty();
        if ring.capabilities().copies && cluster.nodes().iter().any(|node| node.zone().is_some()) {
            ring = Box::new(Zoned::new(self.spec.ring())?);
        }
        let retains_down_nodes = self.integration().is_some_and(Integration::retains_down_nodes);
        LiveRing::new(ring, self.hashing(), retains_down_nodes, cluster)
            .with_context(|| self.to_string())
    }

    /// Like [`deploy`](Self::deploy), for an algorithm that is already in use: if it does not
    /// support weights, it is ignoring those of `cluster`.
    pub fn deploy_as_running(&self, cluster: &Cluster) -> Result<LiveRing> {
        if self.capabilities().weights {
            return self.deploy(cluster);
        }
        let unweight = |node: &Node| node.clone().with_weight(node.listed_weight().min(1));
        self.deploy(&cluster.with_nodes(cluster.nodes().iter().map(unweight).collect::<Vec<_>>()))
    }

    /// Like [`deploy`](Self::deploy), but returns the ring alone.
    pub fn build(&self, nodes: &[Node]) -> Result<Box<dyn TimedRing>> {
        self.deploy(&Cluster::new(nodes)).map(LiveRing::into_ring)
    }

    /// Returns how it hashes keys. Configs with the same hash and key rule return equal values.
    pub fn hashing(&self) -> Hashing {
        let hashing = match self.spec.key_hash() {
            Some(KeyHash::Xxh3) => Hashing::default(),
            Some(hash) => Hashing::new(hash.word(), self.empty().into()),
            None => {
                // A number sizes a ring or table, but a word may select the hash.
                let words = self.spec.settings().filter(|(setting, _)| !setting.is_number());
                let variant = self.integration().map(Integration::hash_variant);
                let name: Vec<_> = words.map(|(_, word)| word).chain(variant).collect();
                Hashing::new(format!("{} {}", self.algo(), name.join(" ")), self.empty().into())
            }
        };
        hashing
            .with_rule(self.key_rule.clone())
            .with_rejection(self.algo().name, self.no_owner_reason())
    }

    /// Returns why some keys have no owner.
    pub fn no_owner_reason(&self) -> &'static str {
        let of_hash = self.spec.key_hash().and_then(KeyHash::rejection_reason);
        let of_program = self.integration().map(Integration::no_owner_reason);
        of_hash.or(self.key_rule_reason).or(of_program).unwrap_or(NO_WEIGHT_REASON)
    }

    /// Checks that the configuration determines the owner of a real key. Shares and remap ratios
    /// do not depend on that.
    ///
    /// # Errors
    ///
    /// If the file does not show how a request becomes a hash.
    pub fn ensure_key_hash_known(&self) -> Result<()> {
        match self.integration().and_then(Integration::unknown_key_hash_reason) {
            Some(reason) => bail!(
                "owners are unknown, because {reason}. If each key is the value that is hashed for \
                 an HTTP or TCP request, name the algorithm, {}, with --algo or --current",
                self.algo()
            ),
            None => Ok(()),
        }
    }

    /// Returns `nodes` without those that get keys only after others fail.
    pub fn serving_nodes(&self, nodes: &[Node]) -> Vec<Node> {
        self.integration().map_or_else(|| nodes.to_vec(), |program| program.serving_nodes(nodes))
    }

    /// Returns the bytes that the program allocates for its ring or table on `nodes`, if known.
    pub fn program_memory_bytes(&self, nodes: &[Node]) -> Option<u64> {
        self.integration()?.memory_bytes(&self.spec, nodes)
    }

    /// Returns why node failures cannot be simulated, as for Kafka's partitions.
    pub fn failure_unsupported_reason(&self) -> Option<String> {
        self.integration()?.failure_unsupported_reason().map(String::from)
    }

    /// Returns what happens when the `nodes` at the indices `failed` fail, in that order.
    pub fn respond_to_failure(&self, nodes: &[Node], failed: &[usize]) -> FailureResponse {
        match self.integration() {
            Some(program) => program.respond_to_failure(&self.spec, nodes, failed),
            None => FailureResponse::reroute_all(failed, None),
        }
    }

    /// Returns the configuration to deploy with [rerouted](FailureResponse::rerouted) nodes marked
    /// down. It differs only where a proxy retries on another server without rebuilding its ring.
    #[must_use]
    pub fn during_failure(&self) -> Self {
        match self.integration().and_then(Integration::during_failure) {
            Some(integration) => self.clone().with_integration(integration),
            None => self.clone(),
        }
    }
}

/// Formats it as `--algo` takes it, without the settings that are at their defaults.
impl fmt::Display for RingConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spec.shortest().fmt(f)
    }
}

/// Serializes the algorithm's `name`, the `spec` that selects it, and each setting by its name.
impl Serialize for RingConfig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", self.algo().name)?;
        map.serialize_entry("spec", &self.to_string())?;
        for (setting, text) in self.spec.settings() {
            match setting.is_number() {
                true => map.serialize_entry(&identifier(setting), &self.spec.value(setting.name)),
                false => map.serialize_entry(&identifier(setting), &text),
            }?;
        }
        map.end()
    }
}

/// Returns a setting's name in JSON, and in its ring's `with_…` constructor.
pub fn identifier(setting: &Setting) -> String {
    setting.name.replace('-', "_")
}
