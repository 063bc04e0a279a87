//! The nodes and keys that every implementation gets.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;
use ringlab_core::{Node, Ring, Tier};
use ringlab_measure::{LookupMode, TimedRing, timing::Trial};

use crate::comparison::{
    Candidate, Comparison, Group, Measurement, SINGLE_LOOKUP_MODES, run_comparisons,
};

pub(crate) const SEED: u64 = 1;
pub(crate) const NODE_COUNTS: [usize; 4] = [10, 100, 1000, 10_000];

const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 0, 0, 1);

pub(crate) struct Fixture<'a> {
    pub(crate) node_count: usize,
    pub(crate) addresses: Vec<SocketAddr>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) keys: &'a [&'a [u8]],
}

pub(crate) fn index_to_address(index: u32) -> SocketAddr {
    SocketAddr::from((Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + index), 11211))
}

#[inline]
pub(crate) fn address_to_index(address: SocketAddr) -> u64 {
    match address {
        SocketAddr::V4(address) => (address.ip().to_bits() - FIRST_ADDRESS.to_bits()).into(),
        SocketAddr::V6(_) => u64::MAX,
    }
}

/// Returns a function that gives the index of a key's owner in `ring`.
pub(crate) fn to_lookup_fn(ring: &impl Ring) -> impl Fn(&[u8]) -> u64 + Copy {
    |key| ring.index(key).map_or(u64::MAX, |index| index as u64)
}

impl<'a> Fixture<'a> {
    pub(crate) fn new(node_count: usize, keys: &'a [&'a [u8]]) -> Self {
        let addresses: Vec<_> = (0..node_count as u32).map(index_to_address).collect();
        let nodes = addresses.iter().map(|address| Node::new(address.to_string())).collect();
        Self { node_count, addresses, nodes, keys }
    }

    /// Returns a candidate that times `lookup`, whose results must equal those of `oracle`.
    pub(crate) fn time_lookups(
        &self,
        name: &'static str,
        mode: LookupMode,
        oracle: impl Fn(&[u8]) -> u64 + 'a,
        lookup: impl Fn(&[u8]) -> u64 + 'a,
    ) -> Candidate<'a> {
        let check = move |keys: &[&[u8]]| LookupMode::Throughput.sum(keys, &oracle);
        (name, Trial::over_keys(name, mode, self.keys, check, move |keys| mode.sum(keys, &lookup)))
    }

    /// Returns a candidate that calls `ring` directly, as a peer is called, and checks its results
    /// through another lookup method.
    pub(crate) fn time_ring<R: TimedRing>(
        &self,
        name: &'static str,
        ring: &'a R,
        mode: LookupMode,
    ) -> Candidate<'a> {
        let look_up_in_batch = move |key: &[u8]| ring.sum_lookups(LookupMode::Batch, &[key]);
        match mode {
            LookupMode::Batch | LookupMode::ThreeReplicas => {
                (name, Trial::lookups(name, ring, mode, self.keys))
            }
            _ => self.time_lookups(name, mode, look_up_in_batch, to_lookup_fn(ring)),
        }
    }

    /// Compares `ring` with its peers in every lookup mode. No peer has a batch lookup, so in that
    /// mode they make independent single lookups.
    pub(crate) fn compare_lookups<R: TimedRing>(
        &self,
        (algorithm, benchmark): (&'static str, &str),
        ring: &'a R,
        create_peers: impl Fn(LookupMode) -> Vec<Candidate<'a>>,
    ) -> Result<Vec<Measurement>> {
        let comparisons = SINGLE_LOOKUP_MODES.into_iter().chain([LookupMode::Batch]).map(|mode| {
            let ringlab = self.time_ring(algorithm, ring, mode);
            Comparison::new(Group::Peers, benchmark, Some(mode), ringlab, create_peers(mode))
        });
        run_comparisons(self.node_count, comparisons)
    }

    /// Does [`compare_lookups`](Self::compare_lookups), and then compares latency and batches at
    /// each lower SIMD level.
    pub(crate) fn compare_at_each_simd_level<R: Ring + Clone + 'static>(
        &self,
        (algorithm, benchmark): (&'static str, &str),
        ring: &'a R,
        create_peers: impl Fn(LookupMode) -> Vec<Candidate<'a>>,
    ) -> Result<Vec<Measurement>> {
        let mut measurements = self.compare_lookups((algorithm, benchmark), ring, &create_peers)?;
        let tiers: Vec<Tier> = Tier::available().collect();
        for &tier in tiers.iter().rev().skip(1) {
            let mut ring = ring.clone();
            ring.set_tier(tier);
            let comparisons = [LookupMode::Latency, LookupMode::Batch].map(|mode| {
                let benchmark = format!("{benchmark}, {}", tier.name());
                let (ringlab, peers) = (self.time_ring(algorithm, &ring, mode), create_peers(mode));
                Comparison::new(Group::LowerSimdLevels, benchmark, Some(mode), ringlab, peers)
            });
            measurements.extend(run_comparisons(self.node_count, comparisons)?);
        }
        Ok(measurements)
    }
}
