//! AnchorHash and choose-k, whose peers use other hash functions and so give other owners.

use std::hint::black_box;

use anyhow::Result;
use consistent_choose_k::ConsistentPermutation;
use ringlab_core::{NO_OWNER, Ring};
use ringlab_jump::{AnchorRing, ChooseKRing};

use crate::{
    adapters::{BuildPassThrough, xxh3},
    comparison::{Comparison, Group, Measurement, SINGLE_LOOKUP_MODES, run_comparisons},
    fixture::Fixture,
};

pub(crate) fn bench_anchor(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let node_count = fixture.node_count as u32;
    let mut measurements = Vec::new();
    for (benchmark, capacity) in
        [("anchor, 25% of capacity", 4 * node_count), ("anchor, at capacity", node_count)]
    {
        let ring = AnchorRing::with_capacity(capacity)?.with_nodes(&fixture.nodes)?;
        let peer = anchorhash::Builder::with_hasher(BuildPassThrough::default())
            .with_resources(0..u64::from(node_count))
            .build(capacity.try_into()?);
        let oracle = move |key: &[u8]| find_anchorhash_bucket(xxh3(key), capacity, node_count);
        measurements.extend(fixture.compare_lookups(("anchor", benchmark), &ring, |mode| {
            vec![fixture.time_lookups("anchorhash", mode, oracle, |key| {
                peer.get_resource(xxh3(key)).map_or(u64::MAX, |&index| index)
            })]
        })?);
    }
    Ok(measurements)
}

/// Returns the anchorhash crate's bucket when no node has been removed. It rehashes with FNV-1a.
fn find_anchorhash_bucket(hash: u64, capacity: u32, node_count: u32) -> u64 {
    let reduce = |word: u64, range: u32| ((u64::from(word as u32) * u64::from(range)) >> 32) as u32;
    let absorb = |state: u64, byte: u8| (state ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3);
    let mut bucket = reduce(hash, capacity);
    while bucket >= node_count {
        bucket = reduce(bucket.to_ne_bytes().into_iter().fold(hash, absorb), bucket);
    }
    bucket.into()
}

pub(crate) fn bench_choose_k(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let ring = ChooseKRing::from_nodes(&fixture.nodes)?;
    let node_count = black_box(fixture.node_count as u32);
    // The sum makes a latency measurement wait for all three replicas.
    let sum = |replicas: &[u32]| replicas.iter().map(|&index| u64::from(index)).sum::<u64>();
    let sum_replicas = |key: &[u8]| {
        let mut replicas = [NO_OWNER; 3];
        ring.copies(key, &mut replicas).map_or(u64::MAX, |_| sum(&replicas))
    };
    // Asking for more than three takes the general path.
    let oracle = |key: &[u8]| sum(&ring.fallback_order(xxh3(key), 4)[..3]);
    // There is no second implementation of the peer, so it is only checked to be deterministic.
    let sum_peer_replicas = move |key: &[u8]| {
        let mut permutation = ConsistentPermutation::new(node_count, xxh3(key));
        sum(&[(); 3].map(|()| permutation.next().unwrap_or(NO_OWNER)))
    };
    let comparisons = SINGLE_LOOKUP_MODES.map(|mode| {
        let ringlab = fixture.time_lookups("choose-k", mode, oracle, sum_replicas);
        let peer =
            fixture.time_lookups("consistent-choose-k", mode, sum_peer_replicas, sum_peer_replicas);
        Comparison::new(Group::Peers, "choose-k, three replicas", Some(mode), ringlab, [peer])
    });
    run_comparisons(fixture.node_count, comparisons)
}
