//! Client libraries, which have no configuration file.

use ringlab_catalog::Spec;
use ringlab_core::Node;

use super::note::Note;
use crate::integration::{FailureResponse, Integration};

/// Kafka's producers, whose nodes are partitions.
#[derive(Debug)]
pub(super) struct Kafka;

impl Integration for Kafka {
    fn program(&self) -> &'static str {
        "Kafka"
    }

    fn no_owner_reason(&self) -> &'static str {
        "librdkafka sends a record with an empty key to a random partition"
    }

    fn failure_unsupported_reason(&self) -> Option<&'static str> {
        Some(
            "Kafka never drops a partition: when a broker fails, its partitions get new leaders and \
             no key is remapped",
        )
    }
}

/// libmemcached, and the clients that are built on it.
#[derive(Debug)]
pub(super) struct Libmemcached;

impl Integration for Libmemcached {
    fn program(&self) -> &'static str {
        "libmemcached"
    }

    fn identity(&self, name: &str) -> Option<String> {
        (!name.contains([':', '/'])).then(|| format!("{name}:11211"))
    }

    fn respond_to_failure(&self, _: &Spec, _: &[Node], _: &[usize]) -> FailureResponse {
        FailureResponse::reroute_none(Note::EjectionDisabled { setting: "`REMOVE_FAILED_SERVERS`" })
    }
}

/// The ring that is copied from a Go tutorial.
#[derive(Debug)]
pub(super) struct GoRing;

impl Integration for GoRing {
    fn program(&self) -> &'static str {
        "a Go tutorial"
    }

    fn no_owner_reason(&self) -> &'static str {
        "the Go ring gives the empty key no node"
    }
}
