//! A backend's settings.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Result, ensure};
use ringlab_catalog::{Setting, Spec};
use ringlab_compat::{Haproxy, HaproxyHash, HaproxyHashKey};

use super::{algorithm::is_consistent, balance::Balance, server::Server, version::Version};
use crate::text::line_error;

/// A backend's settings, apart from its servers' names and weights. Without a file it is empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Backend {
    pub(super) servers: Arc<[Server]>,
    /// Each server's index, by name.
    indices: Arc<HashMap<String, usize>>,
    /// The number of servers at each address.
    address_counts: Arc<HashMap<Arc<str>, usize>>,
    pub(super) balance: Option<Balance>,
    /// The `http-request` rules that modify the key before it is hashed.
    pub(super) rewrites: Vec<String>,
    pub(super) version: Option<Version>,
    /// Whether the `hash-type` is `map-based`.
    pub(super) is_map: bool,
    pub(super) all_backups: bool,
    /// Whether a failed connection is retried on another server.
    pub(super) redispatches: bool,
    /// The line of a `hash-balance-factor` other than 0, which a map ignores.
    pub(super) balance_factor_line: Option<usize>,
    /// Whether a server that is down, but up in the file, has failed rather than been disabled.
    pub(super) is_during_failure: bool,
    pub(super) vnode_source: VnodeSource,
    /// The file's settings, if this is a changed copy.
    pub(super) original: Option<Choices>,
}

/// What the servers' vnodes are derived from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum VnodeSource {
    /// Whatever the file says.
    #[default]
    AsWritten,
    /// An `id` on every server, by name.
    Ids(Arc<HashMap<String, u32>>),
    /// `hash-key addr-port` on every server.
    Addresses,
}

/// The settings that a change can make to a backend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Choices {
    pub(super) is_consistent: bool,
    pub(super) has_avalanche: bool,
    pub(super) vnode_source: VnodeSource,
    pub(super) weight_factor: u32,
    pub(super) balance: Option<Balance>,
}

impl Backend {
    pub(super) fn new(servers: Vec<Server>) -> Self {
        let mut address_counts = HashMap::new();
        for server in &servers {
            *address_counts.entry(server.address.clone()).or_default() += 1;
        }
        Self {
            indices: Arc::new(servers.iter().map(|server| server.name.clone()).zip(0..).collect()),
            address_counts: Arc::new(address_counts),
            servers: servers.into(),
            ..Self::default()
        }
    }

    pub(super) fn find_server(&self, name: &str) -> Option<&Server> {
        self.indices.get(name).map(|&index| &self.servers[index])
    }

    pub(super) fn shares_address(&self, server: &Server) -> bool {
        self.address_counts[&server.address] > 1
    }

    /// Fails if the file does not determine the servers' vnodes or table entries under `spec`.
    pub(super) fn ensure_reproducible(&self, spec: &Spec) -> Result<()> {
        let mut uses_numbers = false;
        for server in self.servers.iter() {
            let is_resolved = server.parameters.has_resolvers && self.shares_address(server);
            let cause = "`resolvers` decides which of these servers gets which address, so the file \
                         does not say; list the servers as `show servers state` reports them";
            ensure!(!is_resolved, line_error(server.line, cause));
            uses_numbers |= server.to_settings(is_consistent(spec))?.hash_key == HaproxyHashKey::Id;
        }
        let has_scheme = self.version.is_some() || spec.chosen(Setting::ID_SCHEME).is_some();
        ensure!(
            has_scheme || !is_consistent(spec) || !uses_numbers,
            "HAProxy 3.0 to 3.2.6 build another ring from this backend than earlier and later \
             versions do, and the file does not say which runs it; give --haproxy-version X.Y.Z, as \
             `haproxy -v` prints it"
        );
        Ok(())
    }

    /// Returns the library's settings for `spec`, which must be reproducible.
    pub(super) fn to_settings(&self, spec: &Spec) -> Haproxy {
        let version = self.version.filter(|_| spec.chosen(Setting::ID_SCHEME).is_none());
        let versioned = version
            .and_then(|version| spec.clone().with(Setting::ID_SCHEME, version.id_scheme()).ok());
        let mut settings = Haproxy::from(versioned.as_ref().unwrap_or(spec));
        settings.all_backups = self.all_backups;
        if self.balance == Some(Balance::Source) {
            settings.function = HaproxyHash::Source;
        }

        let servers = Arc::make_mut(&mut settings.servers);
        for server in self.servers.iter() {
            let Ok(mut entry) = server.to_settings(is_consistent(spec)) else { continue };
            if let (VnodeSource::Addresses, Some(socket)) = (&self.vnode_source, server.socket()) {
                entry.hash_key = HaproxyHashKey::AddrPort(socket);
            }
            servers.insert(server.name.clone(), entry);
        }
        if let VnodeSource::Ids(ids) = &self.vnode_source {
            for (name, &id) in ids.iter() {
                servers.entry(name.clone()).or_default().id = Some(id);
            }
        }
        if self.is_during_failure && is_consistent(spec) {
            let unchecked = self.servers.iter().filter(|server| server.fails_undetected());
            settings.redispatched = Arc::new(unchecked.map(|server| server.name.clone()).collect());
        }
        settings
    }
}
