//! An upstream's settings.

use std::{collections::HashMap, sync::Arc};

use ringlab_catalog::Spec;

/// The catalogue's names for `hash KEY consistent`, `hash KEY` and `ip_hash`.
pub(super) const CONSISTENT: &str = "nginx-consistent";
pub(super) const PLAIN: &str = "nginx-plain";
pub(super) const IP_HASH: &str = "nginx-ip-hash";

pub(super) fn create_spec(algorithm: &str) -> Spec {
    algorithm.parse().expect("the catalogue has nginx's algorithms")
}

/// An `upstream` block's settings, apart from its servers' names and weights.
#[derive(Clone, Debug, Default)]
pub(crate) struct Upstream {
    /// The argument of `hash`, such as `$request_uri`.
    pub(super) expression: Option<String>,
    /// Each server's parameters other than its weight, as written.
    pub(super) parameters: Arc<HashMap<String, Vec<String>>>,
    /// The lines of the `backup` servers, which own no keys.
    pub(super) backup_lines: Vec<String>,
    /// A server's host name, unless each is known to have one address.
    pub(super) unresolved_name: Option<String>,
    /// Whether a server has `resolve`, so that DNS determines the servers' order.
    pub(super) has_resolve: bool,
    pub(super) has_zone: bool,
    /// The file's algorithm and weight factor, if this is a changed copy.
    pub(super) original: Option<(&'static str, u32)>,
}

impl Upstream {
    /// Only `consistent` hashes a name as one server. The other methods index its addresses.
    pub(super) fn find_unsupported_reason(&self, algorithm: &str) -> Option<String> {
        if algorithm == CONSISTENT {
            return None;
        }
        if self.has_resolve {
            let cause = "without `consistent`, owners depend on the order in which `resolve` gets \
                         its answers; list the addresses as servers";
            return Some(cause.into());
        }
        Some(format!(
            "without `consistent`, nginx gives a share to each address of a host name such as {}; \
             list the addresses, or give --one-address-each if each name has one",
            self.unresolved_name.as_ref()?
        ))
    }
}
