//! Assumptions and caveats about an input.

use std::fmt;

use serde::Serialize;

/// An assumption or caveat about an input. It serializes as its `code`, which is stable, and its
/// values, and displays as one or two sentences.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "code", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Note {
    /// The file's nodes were read, but its placement is not reproduced.
    NodesOnly {
        /// The cause, with the file's name and line.
        reason: String,
    },
    /// The file does not show how a request becomes a hash.
    UnknownKeyHash {
        /// What the file lacks, or what it has that is not reproduced.
        reason: String,
    },
    /// Bounded loads are enabled.
    BoundedLoad {
        /// The line of the setting.
        line: usize,
    },
    /// nginx hashes no key to a `backup` server.
    BackupServersIgnored,
    /// Each nginx worker builds its own ring, in its first request.
    RingBuiltPerWorker {
        /// The size of that ring.
        memory_bytes: u64,
    },
    /// No recording confirms which ring this HAProxy version builds.
    HaproxyVersionUnconfirmed {
        /// The value of `--haproxy-version`.
        version: String,
    },
    /// A variant builds an HAProxy ring, and `--haproxy-version` is absent.
    HaproxyVersionAssumed,
    /// HAProxy hashes a different URI for HTTP/2 than for HTTP/1.1.
    Http2AbsoluteUri {
        /// The line of the `bind` that accepts HTTP/2.
        line: usize,
    },
    /// A variant derives HAProxy's vnodes from addresses.
    AddressHashKey,
    /// A variant scales the weights, so the default weight of 1 is too small.
    ScaledWeights {
        /// The weights' greatest common divisor.
        factor: u32,
    },
    /// A variant gives a server HAProxy's maximum weight.
    MaximumWeight,
    /// An Envoy route to the cluster has no `hash_policy`.
    RouteWithoutHashPolicy {
        /// The route's line.
        line: usize,
    },
    /// An Envoy cluster lists host names.
    OneAddressAssumed {
        /// One of those names.
        host_name: String,
    },
    /// Envoy ignores health, because too few hosts are healthy.
    PanicMode,
    /// An Envoy cluster has several priority levels.
    OwnerPerClientZone {
        /// The number of levels that have hosts.
        level_count: usize,
    },
    /// The loads of Envoy's priority levels depend on whether unhealthy hosts are draining.
    DrainingUnknown,
    /// The file does not show how the program detects a failure.
    FailureDetectionAssumed {
        /// The program's name.
        program: &'static str,
    },
    /// The program never removes a failed node.
    EjectionDisabled {
        /// The setting that would make it do so.
        setting: &'static str,
    },
    /// Envoy's outlier detection ejects fewer hosts than have failed.
    EjectionLimit {
        /// The cluster's `max_ejection_percent`.
        percent: u32,
        /// The number of hosts that it allows to be ejected.
        max_ejected: usize,
    },
    /// HAProxy retries the requests of a failed server that has no `check`.
    Redispatch,
    /// An EndpointSlice table has no readiness or zones.
    ReadinessUnknown,
}

impl Note {
    /// Whether it reports a fault in the current configuration that every variant fixes.
    pub fn requires_change(&self) -> bool {
        matches!(self, Self::Http2AbsoluteUri { .. })
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NodesOnly { reason } => write!(f, "Only the nodes are taken from {reason}."),
            Self::UnknownKeyHash { reason } => {
                write!(f, "Each key is taken to be the value that is hashed, because {reason}.")
            }
            Self::BoundedLoad { line } => write!(
                f,
                "The setting on line {line} diverts requests from a busy node; these are the owners \
                 with no request in flight."
            ),
            Self::BackupServersIgnored => {
                f.write_str("`backup` servers are left out, as nginx hashes no key to them.")
            }
            Self::RingBuiltPerWorker { memory_bytes } => write!(
                f,
                "With `zone`, each nginx worker builds this {:.1} MB ring during its first request \
                 after a reload.",
                *memory_bytes as f64 / 1e6
            ),
            Self::HaproxyVersionUnconfirmed { version } => write!(
                f,
                "HAProxy {version} is assumed to build the ring of 2.x, as 3.2.7 does; no recording \
                 confirms it, so check a few keys with `locate`."
            ),
            Self::HaproxyVersionAssumed => f.write_str(
                "The figures are for HAProxy 2.x and from 3.2.7; give --haproxy-version for another.",
            ),
            Self::Http2AbsoluteUri { line } => write!(
                f,
                "The `bind` on line {line} accepts HTTP/2, for which `balance uri` also hashes the \
                 scheme and host, so a path's owner depends on the protocol. Add `path-only` first."
            ),
            Self::AddressHashKey => f.write_str(
                "`hash-key addr-port` makes owners independent of the order of the servers, but a \
                 server whose address changes gets other keys.",
            ),
            Self::ScaledWeights { factor } => write!(
                f,
                "Give each new server a weight: without one it gets 1/{factor} of a share."
            ),
            Self::MaximumWeight => {
                f.write_str("256 is HAProxy's maximum weight, so no server can be given more.")
            }
            Self::RouteWithoutHashPolicy { line } => write!(
                f,
                "The route on line {line} has no `hash_policy`, so its requests go to random hosts."
            ),
            Self::OneAddressAssumed { host_name } => {
                write!(f, "Each host name, such as {host_name}, is assumed to have one address.")
            }
            Self::PanicMode => f.write_str(
                "Too few hosts are healthy, so Envoy is in panic mode and uses unhealthy hosts too.",
            ),
            Self::OwnerPerClientZone { level_count } => write!(
                f,
                "The cluster has {level_count} priority levels, and these are this proxy's owners. \
                 Where priorities follow the client's zone, as with Istio's `outlierDetection`, a \
                 key has one owner for each client zone; `localityLbSetting: {{enabled: false}}` \
                 restores affinity."
            ),
            Self::DrainingUnknown => f.write_str(
                "A dump shows draining hosts as unhealthy. If any are draining, append the admin \
                 port's `/clusters` output to the file, as that changes the priority levels' loads.",
            ),
            Self::FailureDetectionAssumed { program } => {
                write!(f, "{program} is assumed to detect the failure and stop using the node.")
            }
            Self::EjectionDisabled { setting } => write!(
                f,
                "Without {setting}, a failed node keeps its keys and their requests fail."
            ),
            Self::EjectionLimit { percent, max_ejected } => write!(
                f,
                "With `max_ejection_percent: {percent}`, Envoy ejects at most {max_ejected} of these \
                 hosts; any other failed host keeps its keys, and their requests fail until it is \
                 removed."
            ),
            Self::Redispatch => f.write_str(
                "A failed server without `check` is never marked down: each of its requests fails \
                 first, and is then redispatched.",
            ),
            Self::ReadinessUnknown => f.write_str(
                "The EndpointSlice table has no readiness or zones, so every address counts as \
                 ready; `-o yaml` has both.",
            ),
        }
    }
}
