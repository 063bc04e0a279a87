//! Rendezvous hashing, against three crates and against a simple scalar loop.

use std::hash::{Hash, Hasher};

use anyhow::Result;
use hrw_hash::{HrwNode, HrwNodes};
use rendezvous_hash::{IdNode, NodeHasher, RendezvousNodes};
use ringlab_core::{Ring, math::mix};
use ringlab_rendezvous::RendezvousRing;

use crate::{
    adapters::{BuildPassThrough, PassThrough, PrehashedNode, xxh3},
    comparison::Measurement,
    fixture::Fixture,
};

impl HrwNode for PrehashedNode {}

/// Mixes two hashes that are computed in advance.
struct Mixer;

impl NodeHasher<PrehashedNode> for Mixer {
    #[inline]
    fn hash<T: Hash>(&self, node: &PrehashedNode, key: &T) -> u64 {
        let mut hasher = PassThrough::default();
        key.hash(&mut hasher);
        mix(node.hash ^ hasher.finish())
    }
}

/// MurmurHash3's finaliser, by which hrw-hash scores.
fn fmix(x: u64) -> u64 {
    let x = [0xFF51_AFD7_ED55_8CCD, 0xC4CE_B9FE_1A85_EC53]
        .into_iter()
        .fold(x, |x, factor| (x ^ (x >> 33)).wrapping_mul(factor));
    x ^ (x >> 33)
}

fn find_by_scalar_loop(hashes: &[u64], key: &[u8]) -> u64 {
    let hash = xxh3(key);
    let (mut best, mut owner) = (0, 0);
    for (index, node) in hashes.iter().enumerate() {
        let score = mix(hash ^ node);
        if score > best {
            (best, owner) = (score, index);
        }
    }
    owner as u64
}

pub(crate) fn bench_lookups(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let ring = RendezvousRing::from_nodes(&fixture.nodes)?;
    let nodes = PrehashedNode::from_nodes(&fixture.nodes);
    let hashes: Vec<u64> = nodes.iter().map(|node| node.hash).collect();
    let unsorted =
        hrw::Rendezvous::from_nodes_and_hasher(nodes.iter().copied(), BuildPassThrough::default());
    let sorted = HrwNodes::with_build_hasher(BuildPassThrough::default(), nodes.iter().copied());
    let mut candidates = RendezvousNodes::new(Mixer);
    candidates.extend(nodes.iter().copied().map(IdNode::new));
    let create_oracle = |score: fn(u64) -> u64| {
        let nodes = &nodes;
        move |key: &[u8]| {
            let hash = xxh3(key);
            nodes
                .iter()
                .max_by_key(|node| score(node.hash ^ hash))
                .map_or(u64::MAX, |node| node.index)
        }
    };

    let mut measurements =
        fixture.compare_at_each_simd_level(("rendezvous", "rendezvous"), &ring, |mode| {
            vec![
                fixture.time_lookups("hrw", mode, create_oracle(mix), |key| {
                    unsorted.pick_top(&xxh3(key)).map_or(u64::MAX, |node| node.index)
                }),
                fixture.time_lookups("hrw-hash", mode, create_oracle(fmix), |key| {
                    sorted.sorted(&xxh3(key)).next().map_or(u64::MAX, |node| node.index)
                }),
                fixture.time_lookups("rendezvous_hash", mode, create_oracle(mix), |key| {
                    candidates
                        .calc_candidates(&xxh3(key))
                        .next()
                        .map_or(u64::MAX, |node| node.index)
                }),
            ]
        })?;
    measurements.extend(fixture.compare_at_each_simd_level(
        ("rendezvous", "rendezvous, against a loop"),
        &ring,
        |mode| {
            vec![fixture.time_lookups("a scalar loop", mode, create_oracle(mix), |key| {
                find_by_scalar_loop(&hashes, key)
            })]
        },
    )?);
    Ok(measurements)
}
