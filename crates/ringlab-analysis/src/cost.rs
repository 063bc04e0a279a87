//! The time and memory that a ring costs.

use anyhow::Result;
use ringlab_input::RingConfig;
use ringlab_measure::{
    LiveRing, LookupMode, Quantiles,
    timing::{Trial, interleave},
};
use serde::Serialize;

const ROUND_COUNT: usize = 5;

/// The costs of ringlab's implementation of a ring, even if it reproduces another program's.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cost {
    /// The size of the ring, with its node list.
    pub memory_bytes: usize,
    /// The size of the ring, without its node list.
    pub placement_bytes: usize,
    /// The size of the ring in the program that it reproduces, if that is known.
    pub program_memory_bytes: Option<u64>,
    /// The time per lookup when the CPU can overlap lookups.
    #[serde(rename = "lookup_ns")]
    pub throughput_ns: Quantiles,
    /// The time of a lookup that a request waits for.
    #[serde(rename = "dependent_lookup_ns")]
    pub latency_ns: Quantiles,
    /// The time per lookup of three replicas, if the ring has replicas.
    #[serde(rename = "three_copies_ns")]
    pub three_replicas_ns: Option<Quantiles>,
}

impl Cost {
    /// Times lookups of `keys` in `live`, the ring of `config`. Nothing else may be running.
    pub(crate) fn measure(config: &RingConfig, live: &LiveRing, keys: &[&[u8]]) -> Result<Self> {
        let ring = live.ring();
        let replicas = ring.capabilities().copies.then_some(LookupMode::ThreeReplicas);
        let modes = [LookupMode::Throughput, LookupMode::Latency].into_iter().chain(replicas);
        let trials = modes.map(|mode| Trial::lookups(config, ring, mode, keys));
        let times = interleave(trials.collect(), ROUND_COUNT)?;
        Ok(Self {
            memory_bytes: ring.memory_bytes(),
            placement_bytes: ring.placement_bytes(),
            program_memory_bytes: config.program_memory_bytes(ring.nodes()),
            throughput_ns: times[0],
            latency_ns: times[1],
            three_replicas_ns: times.get(2).copied(),
        })
    }

    /// Returns the time that a request waits for `replica_count` replicas. Other work on the machine
    /// only adds time, so the fastest rounds are the most accurate.
    pub(crate) fn get_request_latency_ns(&self, replica_count: usize) -> f64 {
        let replicas = self.three_replicas_ns.filter(|_| replica_count > 1);
        replicas.map_or(0.0, |time| time.p10).max(self.latency_ns.p10)
    }
}
