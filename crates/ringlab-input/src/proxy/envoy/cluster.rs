//! A cluster's settings.

use std::collections::BTreeSet;

use ringlab_catalog::Spec;
use ringlab_compat::Envoy;

use super::key::Key;

pub(super) const RING: &str = "envoy-ring";
pub(super) const MAGLEV: &str = "envoy-maglev";

/// A cluster's settings, apart from its hosts' addresses and weights.
#[derive(Clone, Debug, Default)]
pub(crate) struct EnvoyCluster {
    /// Everything but the sizes and `hash_function`, which come from a [`Spec`].
    pub(super) settings: Envoy,
    /// Why `settings` cannot be determined from the file.
    pub(super) unsupported_reason: Option<String>,
    /// What its routes hash.
    pub(super) keys: BTreeSet<Key>,
    /// Whether the file has no route to it and it has no `hash_policy` of its own.
    pub(super) lacks_route: bool,
    /// If it has a `load_balancing_policy`, the lines of the fields that a new one must keep.
    pub(super) typed_policy_lines: Option<Vec<String>>,
    pub(super) has_balance_factor: bool,
    pub(super) is_istio: bool,
    pub(super) failure_detection: FailureDetection,
    /// The file's algorithm, if this is a changed copy.
    pub(super) original_spec: Option<Spec>,
    /// The hosts to which a change adds a `hash_key`.
    pub(super) added_hash_keys: Vec<String>,
}

/// What takes a failed host out of service.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum FailureDetection {
    /// A control plane, or whatever is configured outside the input.
    #[default]
    Unknown,
    HealthChecks,
    OutlierDetection {
        max_ejection_percent: u32,
        always_eject_one_host: bool,
    },
    Disabled,
}

impl EnvoyCluster {
    /// Returns the library's settings for `spec`.
    pub(super) fn to_settings(&self, spec: &Spec) -> Envoy {
        let Envoy { minimum_ring_size, maximum_ring_size, hash_function, table_size, .. } =
            spec.into();
        let others = self.settings.clone();
        Envoy { minimum_ring_size, maximum_ring_size, hash_function, table_size, ..others }
    }
}
