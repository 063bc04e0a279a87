//! HAProxy as an [`Integration`].

use std::sync::Arc;

use ringlab_catalog::{Algo, Spec};
use ringlab_compat::{Haproxy, HaproxyConsistentRing, HaproxyMapRing};
use ringlab_core::Node;
use ringlab_measure::{KeyRule, TimedRing};

use super::{
    algorithm::is_consistent,
    backend::{Backend, VnodeSource},
    balance::Balance,
    changes,
    server::Server,
};
use crate::{
    integration::{ConfigChange, FailureResponse, Integration, TunableSetting},
    proxy::{note::Note, weights::compute_weight_factor},
};

/// A unit of weight has 16 vnodes, each a 40-byte tree node and a pointer.
const BYTES_PER_WEIGHT: u64 = 16 * 48;

impl Backend {
    /// Appends the rules that modify the key to its `description`.
    fn describe_rewrites(&self, description: String) -> String {
        self.rewrites.iter().fold(description, |text, rule| format!("{text}, after `{rule}`"))
    }
}

impl Integration for Backend {
    fn program(&self) -> &'static str {
        "HAProxy"
    }

    fn hash_input(&self) -> Option<String> {
        Some(self.describe_rewrites(self.balance.as_ref()?.to_string()))
    }

    fn key_source(&self) -> Option<String> {
        Some(self.describe_rewrites(self.balance.as_ref()?.describe_key_source()))
    }

    fn key_rule(&self, _: Algo) -> Option<KeyRule> {
        let balance = self.balance.clone()?;
        Some(KeyRule::new(balance.to_string(), move |key| balance.extract_key(key)))
    }

    fn unknown_key_hash_reason(&self) -> Option<String> {
        Some(format!(
            "`{}` modifies the key, and ringlab does not apply it",
            self.rewrites.first()?
        ))
    }

    /// Servers that share an address, as a template's do, are distinguished by name.
    fn identity(&self, name: &str) -> Option<String> {
        self.find_server(name).map(|server| match self.shares_address(server) {
            true => format!("{} ({name})", server.address),
            false => server.address.to_string(),
        })
    }

    fn create_ring(&self, spec: &Spec) -> Option<Box<dyn TimedRing>> {
        Some(match is_consistent(spec) {
            true => Box::new(HaproxyConsistentRing::new(self.to_settings(spec))),
            false => Box::new(HaproxyMapRing::new(self.to_settings(spec))),
        })
    }

    fn unsupported_reason(&self, spec: &Spec) -> Option<String> {
        self.ensure_reproducible(spec).err().map(|cause| cause.to_string())
    }

    fn no_owner_reason(&self) -> &'static str {
        match &self.balance {
            Some(Balance::Uri(options)) if options.depends_on_protocol() => {
                "`balance uri` also hashes the scheme and host of an HTTP/2 request, so a path's \
                 owner depends on the protocol; add `path-only` to that line, or give absolute URIs \
                 for HTTP/2 requests"
            }
            Some(Balance::Parameter(_)) => {
                "HAProxy uses round robin for a URI without the hashed parameter"
            }
            _ => "HAProxy uses round robin for a request without the hashed value",
        }
    }

    fn retains_down_nodes(&self) -> bool {
        true
    }

    fn renumbering_advice(&self, spec: &Spec) -> Option<&'static str> {
        is_consistent(spec).then_some(
            "HAProxy places a server by its number, and deleting, inserting or moving a line \
             renumbers those below it. Mark a server `disabled` instead and add new ones at the \
             end, or first give each its current number as its `id`.",
        )
    }

    fn bounded_load_lines(&self) -> Option<&'static str> {
        match self.is_map {
            true => Some("hash-type consistent\nhash-balance-factor 125"),
            false => self.balance_factor_line.is_none().then_some("hash-balance-factor 125"),
        }
    }

    fn respond_to_failure(&self, spec: &Spec, nodes: &[Node], failed: &[usize]) -> FailureResponse {
        if self.servers.is_empty() {
            let note = Note::FailureDetectionAssumed { program: self.program() };
            return FailureResponse::reroute_all(failed, Some(note));
        }
        let is_detected = |&index: &usize| {
            !self.find_server(nodes[index].name()).is_some_and(Server::fails_undetected)
        };
        if failed.iter().all(is_detected) {
            return FailureResponse::reroute_all(failed, None);
        }
        // A map sends a redispatched request to the same server again.
        if self.redispatches && is_consistent(spec) {
            return FailureResponse::reroute_all(failed, Some(Note::Redispatch));
        }
        FailureResponse {
            rerouted: failed.iter().copied().filter(is_detected).collect(),
            note: Some(Note::EjectionDisabled { setting: "`check` on its `server` line" }),
        }
    }

    fn during_failure(&self) -> Option<Arc<dyn Integration>> {
        let mut backend = self.redispatches.then(|| self.clone())?;
        backend.is_during_failure = true;
        Some(Arc::new(backend))
    }

    fn list_changes(&self, spec: &Spec, nodes: &[Node]) -> Option<Vec<ConfigChange>> {
        Some(changes::list_changes(self, spec, nodes))
    }

    fn tunable_setting(&self, spec: &Spec, nodes: &[Node]) -> Option<TunableSetting> {
        is_consistent(spec).then(|| changes::create_tunable_setting(self, spec, nodes))
    }

    fn caveats(&self, spec: &Spec, nodes: &[Node]) -> Vec<Note> {
        let Some(original) = &self.original else { return Vec::new() };
        let mut notes = Vec::new();
        let factor = compute_weight_factor(nodes);
        if factor != original.weight_factor {
            notes.push(Note::ScaledWeights { factor });
            let has_maximum = nodes.iter().any(|node| node.listed_weight() == Haproxy::MAX_WEIGHT);
            notes.extend(has_maximum.then_some(Note::MaximumWeight));
        }
        notes.extend((self.vnode_source == VnodeSource::Addresses).then_some(Note::AddressHashKey));
        if is_consistent(spec) && !original.is_consistent {
            notes.extend(self.version.is_none().then_some(Note::HaproxyVersionAssumed));
            notes.extend(self.balance_factor_line.map(|line| Note::BoundedLoad { line }));
        }
        notes
    }

    fn memory_bytes(&self, spec: &Spec, nodes: &[Node]) -> Option<u64> {
        let weights = nodes.iter().map(|node| u64::from(node.listed_weight()));
        is_consistent(spec).then(|| BYTES_PER_WEIGHT * weights.sum::<u64>())
    }
}
