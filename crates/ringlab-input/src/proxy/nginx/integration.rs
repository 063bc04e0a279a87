//! nginx as an [`Integration`].

use ringlab_catalog::{Algo, Spec};
use ringlab_core::Node;
use ringlab_measure::KeyRule;

use super::{
    changes, expression, server,
    upstream::{CONSISTENT, IP_HASH, Upstream},
};
use crate::{
    integration::{ConfigChange, Integration, TunableSetting},
    proxy::{note::Note, request, weights::compute_weight_factor},
};

/// A vnode is a 32-bit hash and a pointer.
const BYTES_PER_VNODE: u64 = 16;

impl Integration for Upstream {
    fn program(&self) -> &'static str {
        "nginx"
    }

    fn hash_input(&self) -> Option<String> {
        self.expression.as_deref().map(expression::canonicalize)
    }

    fn key_source(&self) -> Option<String> {
        let expression = self.hash_input()?;
        let header = expression.strip_prefix("$http_");
        let header = header.filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
        Some(match (&*expression, header) {
            ("$request_uri", _) => request::TARGET.into(),
            ("$remote_addr" | "$binary_remote_addr", _) => request::CLIENT_ADDRESS.into(),
            (_, Some(name)) => request::describe_header(&name.replace('_', "-")),
            _ => format!("`{expression}`"),
        })
    }

    fn key_rule(&self, algo: Algo) -> Option<KeyRule> {
        match algo.name {
            IP_HASH => Some(expression::create_ip_hash_rule()),
            _ => expression::create_key_rule(self.expression.as_ref()?),
        }
    }

    fn identity(&self, name: &str) -> Option<String> {
        server::normalize_address(name)
    }

    fn unsupported_reason(&self, spec: &Spec) -> Option<String> {
        self.find_unsupported_reason(spec.algo().name)
    }

    fn no_owner_reason(&self) -> &'static str {
        "nginx uses round robin for an empty key and after 21 tries at servers that are down, and \
         `ip_hash` takes only IP addresses"
    }

    fn retains_down_nodes(&self) -> bool {
        true
    }

    fn list_changes(&self, spec: &Spec, nodes: &[Node]) -> Option<Vec<ConfigChange>> {
        Some(changes::list_changes(self, spec, nodes))
    }

    fn tunable_setting(&self, spec: &Spec, nodes: &[Node]) -> Option<TunableSetting> {
        (spec.algo().name == CONSISTENT).then(|| changes::create_tunable_setting(self, nodes))
    }

    fn caveats(&self, spec: &Spec, nodes: &[Node]) -> Vec<Note> {
        let factor = compute_weight_factor(nodes);
        if self.original.is_none_or(|(_, original_factor)| original_factor == factor) {
            return Vec::new();
        }
        let memory_bytes = self.memory_bytes(spec, nodes).filter(|_| self.has_zone);
        let per_worker = memory_bytes.map(|memory_bytes| Note::RingBuiltPerWorker { memory_bytes });
        [Note::ScaledWeights { factor }].into_iter().chain(per_worker).collect()
    }

    fn memory_bytes(&self, spec: &Spec, nodes: &[Node]) -> Option<u64> {
        (spec.algo().name == CONSISTENT).then(|| BYTES_PER_VNODE * changes::count_vnodes(nodes))
    }
}
