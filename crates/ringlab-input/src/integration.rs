//! The interface between the analysis and an external program that places keys.

use std::{fmt::Debug, sync::Arc};

use anyhow::Result;
use ringlab_catalog::{Algo, Spec};
use ringlab_core::Node;
use ringlab_measure::{ArcCount, KeyRule, TimedRing};

use crate::proxy::note::Note;

pub(crate) const NO_WEIGHT_REASON: &str = "no node has any weight";

/// An external program that places keys, with its configuration or else its defaults.
///
/// Each method's default describes one of ringlab's own rings. A `spec` is always one of the
/// program's own algorithms.
pub trait Integration: Debug + Send + Sync {
    /// Its name, as in the catalogue.
    fn program(&self) -> &'static str;

    /// Describes what its configuration hashes, such as `$request_uri`, in a canonical spelling.
    fn hash_input(&self) -> Option<String> {
        None
    }

    /// The part of a request that a key file must hold. Two configurations that differ in this
    /// give one request different keys. `None` if the client supplies the key.
    fn key_source(&self) -> Option<String> {
        self.hash_input()
    }

    /// The part of each key that `algo`, which may be any algorithm, must hash to replace it.
    fn key_rule(&self, _algo: Algo) -> Option<KeyRule> {
        None
    }

    /// Why the configuration does not show how a request becomes a hash, if it does not.
    fn unknown_key_hash_reason(&self) -> Option<String> {
        None
    }

    /// The server that the node called `name` refers to, if that is not `name`.
    fn identity(&self, _name: &str) -> Option<String> {
        None
    }

    /// Creates the empty ring of `spec`, if the configuration has settings that `spec` lacks.
    fn create_ring(&self, _spec: &Spec) -> Option<Box<dyn TimedRing>> {
        None
    }

    /// Identifies those of its settings that change a key's hash.
    fn hash_variant(&self) -> String {
        String::new()
    }

    /// Why `spec` cannot be reproduced from the configuration, if it cannot.
    fn unsupported_reason(&self, _spec: &Spec) -> Option<String> {
        None
    }

    /// Why some keys have no owner.
    fn no_owner_reason(&self) -> &'static str {
        NO_WEIGHT_REASON
    }

    /// Whether its ring is given the nodes that are down, and decides where their keys go.
    fn retains_down_nodes(&self) -> bool {
        false
    }

    /// Returns `nodes` without those that get keys only after others fail.
    fn serving_nodes(&self, nodes: &[Node]) -> Vec<Node> {
        nodes.to_vec()
    }

    /// Explains why `spec` remaps other nodes' keys when the list is reordered, and how to avoid it.
    fn renumbering_advice(&self, _spec: &Spec) -> Option<&'static str> {
        None
    }

    /// Explains how a replacement inherits a node's keys, unless reusing the name is enough.
    fn replacement_advice(&self) -> Option<&'static str> {
        None
    }

    /// The lines that limit each node to 1.25 times its expected load; `None` if the program has
    /// no bounded loads, or they are already enabled.
    fn bounded_load_lines(&self) -> Option<&'static str> {
        None
    }

    /// Why node failures cannot be simulated, if they cannot.
    fn failure_unsupported_reason(&self) -> Option<&'static str> {
        None
    }

    /// What it does when the `nodes` at the indices `failed` fail, in that order.
    fn respond_to_failure(&self, _: &Spec, _nodes: &[Node], failed: &[usize]) -> FailureResponse {
        FailureResponse::reroute_all(failed, None)
    }

    /// The integration under which a down node is one that failed, if that changes placement.
    fn during_failure(&self) -> Option<Arc<dyn Integration>> {
        None
    }

    /// Its other configurations, cheapest change first. `None` if placement is in the user's code.
    fn list_changes(&self, _spec: &Spec, _nodes: &[Node]) -> Option<Vec<ConfigChange>> {
        None
    }

    /// The setting that improves the balance of `spec` as it grows, if there is one.
    fn tunable_setting(&self, _spec: &Spec, _nodes: &[Node]) -> Option<TunableSetting> {
        None
    }

    /// What to know before applying the change that produced this integration.
    fn caveats(&self, _spec: &Spec, _nodes: &[Node]) -> Vec<Note> {
        Vec::new()
    }

    /// The bytes that the program allocates for its ring or table, if known.
    fn memory_bytes(&self, _spec: &Spec, _nodes: &[Node]) -> Option<u64> {
        None
    }
}

/// What a program does about a set of failed nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailureResponse {
    /// The indices of the failed nodes whose keys go to other nodes. The other failed nodes keep
    /// their keys, whose requests fail.
    pub rerouted: Vec<usize>,
    /// The setting or assumption that determines this.
    pub note: Option<Note>,
}

impl FailureResponse {
    pub(crate) fn reroute_all(failed: &[usize], note: Option<Note>) -> Self {
        Self { rerouted: failed.to_vec(), note }
    }

    pub(crate) fn reroute_none(note: Note) -> Self {
        Self { rerouted: Vec::new(), note: Some(note) }
    }
}

/// An edit of a configuration file, and its result. The title and lines cover every difference from
/// the file that was read, including those of earlier changes.
pub struct ConfigChange {
    pub(crate) title: String,
    pub(crate) lines: Vec<String>,
    pub(crate) spec: Spec,
    pub(crate) integration: Arc<dyn Integration>,
    pub(crate) nodes: Vec<Node>,
}

/// A number in a program's configuration that improves balance as it grows.
pub struct TunableSetting {
    pub(crate) name: &'static str,
    pub(crate) current: u32,
    pub(crate) max: u32,
    pub(crate) round_up: fn(u32) -> u32,
    pub(crate) arcs_per_unit: Option<ArcCount>,
    pub(crate) create_change: Box<dyn Fn(u32) -> Result<ConfigChange> + Send + Sync>,
}
