//! Each program without a configuration file.

use std::sync::Arc;

use ringlab_catalog::Spec;

use super::{clients, envoy, haproxy, nginx, twemproxy};
use crate::{integration::Integration, ring_config::RingConfig};

/// Returns `spec` as its own program runs it by default, or as a bare ring if it is ringlab's.
pub fn ring_config(spec: Spec) -> RingConfig {
    let defaults: [Arc<dyn Integration>; _] = [
        Arc::new(clients::GoRing),
        Arc::new(clients::Kafka),
        Arc::new(clients::Libmemcached),
        Arc::new(envoy::EnvoyCluster::default()),
        Arc::new(haproxy::Backend::default()),
        Arc::new(nginx::Upstream::default()),
        Arc::new(twemproxy::Pool::default()),
    ];
    let program = spec.algo().program;
    match defaults.into_iter().find(|integration| Some(integration.program()) == program) {
        Some(integration) => RingConfig::from(spec).with_integration(integration),
        None => spec.into(),
    }
}
