//! What each proxy's reader returns.

use std::sync::Arc;

use anyhow::Result;
use ringlab_catalog::Spec;
use ringlab_core::Node;

use super::note::Note;
use crate::integration::Integration;

/// One upstream, backend, pool or cluster of a proxy's configuration.
pub(crate) struct ProxyConfig {
    pub(crate) nodes: Vec<Node>,
    pub(crate) integration: Arc<dyn Integration>,
    /// The algorithm that it selects, or why that is not reproduced. The nodes are valid either way.
    pub(crate) spec: Result<Spec, String>,
    pub(crate) notes: Vec<Note>,
}

impl ProxyConfig {
    pub(super) fn new(
        nodes: Vec<Node>,
        integration: impl Integration + 'static,
        spec: Result<Spec>,
        mut notes: Vec<Note>,
    ) -> Self {
        let reason = integration.unknown_key_hash_reason().filter(|_| spec.is_ok());
        notes.extend(reason.map(|reason| Note::UnknownKeyHash { reason }));
        let spec = spec.map_err(|cause| format!("{cause:#}"));
        Self { nodes, integration: Arc::new(integration), spec, notes }
    }
}
