//! The vnode ring, nginx's ring and multi-probe.

use std::{collections::BTreeMap, hash::Hash};

use anyhow::{Result, ensure};
use hashring::HashRing;
use mpchash::{Partitioner, Xxh3Partitioner};
use pingora_ketama::{Bucket, Continuum, DEFAULT_POINT_MULTIPLE, Version};
use ringlab_compat::NginxConsistentRing;
use ringlab_core::{Ring, math::draw};
use ringlab_multiprobe::MultiProbeRing;
use ringlab_vnode::{DEFAULT_VNODES, VnodeRing};

use crate::{
    adapters::{BuildPassThrough, PrehashedNode, xxh3},
    comparison::{Comparison, Group, Measurement, SINGLE_LOOKUP_MODES, run_comparisons},
    fixture::{Fixture, address_to_index, to_lookup_fn},
};

pub(crate) const PINGORA_VERSIONS: [(&str, Version); 2] = [
    ("pingora-ketama", Version::V1),
    ("pingora-ketama v2", Version::V2 { point_multiple: DEFAULT_POINT_MULTIPLE }),
];

pub(crate) fn build_continuum(fixture: &Fixture, version: Version) -> Continuum {
    let buckets: Vec<_> =
        fixture.addresses.iter().map(|&address| Bucket::new(address, 1)).collect();
    Continuum::new_with_version(&buckets, version)
}

pub(crate) fn find_pingora_owner(continuum: &Continuum, key: &[u8]) -> u64 {
    continuum.node(key).map_or(u64::MAX, address_to_index)
}

/// A vnode in eight bytes, which keeps hashring's array as small as it can be.
#[derive(Clone, Copy)]
struct Vnode {
    index: u32,
    number: u32,
}

impl Vnode {
    fn position(self) -> u64 {
        draw(draw(0, self.index.into()), self.number.into())
    }
}

impl Hash for Vnode {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.position());
    }
}

pub(crate) fn bench_vnode(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let (vnode, nginx) =
        (VnodeRing::from_nodes(&fixture.nodes)?, NginxConsistentRing::from_nodes(&fixture.nodes)?);
    let continuums =
        PINGORA_VERSIONS.map(|(name, version)| (name, build_continuum(fixture, version)));

    // pingora's first version gives a shared point to either node, where nginx has a rule. The keys
    // that reach such a point are excluded, and every other owner must be the same.
    let is_unambiguous = |key: &&[u8]| {
        continuums
            .iter()
            .all(|(_, ring)| find_pingora_owner(ring, key) == to_lookup_fn(&nginx)(key))
    };
    let keys: Vec<&[u8]> = fixture.keys.iter().copied().filter(is_unambiguous).collect();
    ensure!(
        keys.len() * 1000 >= fixture.keys.len() * 999,
        "pingora-ketama and nginx-consistent disagree"
    );
    let fixture = &Fixture::new(fixture.node_count, &keys);

    let vnodes = (0..fixture.node_count as u32)
        .flat_map(|index| (0..DEFAULT_VNODES).map(move |number| Vnode { index, number }));
    let mut hashring = HashRing::with_hasher(BuildPassThrough::default());
    hashring.batch_add(vnodes.clone().collect());
    let sorted: BTreeMap<u64, u64> =
        vnodes.map(|vnode| (vnode.position(), vnode.index.into())).collect();

    let mut comparisons = Vec::new();
    for mode in SINGLE_LOOKUP_MODES {
        let time_pingora = || {
            continuums.iter().map(|(name, ring)| {
                fixture.time_lookups(name, mode, to_lookup_fn(&nginx), |key| {
                    find_pingora_owner(ring, key)
                })
            })
        };
        let hashring = fixture.time_lookups(
            "hashring",
            mode,
            |key| find_next_point(&sorted, xxh3(key)).1,
            |key| hashring.get(&xxh3(key)).map_or(u64::MAX, |vnode| vnode.index.into()),
        );
        let compare = |name, ringlab, peers: Vec<_>| {
            Comparison::new(Group::Peers, name, Some(mode), ringlab, peers)
        };
        comparisons.push(compare(
            "vnode",
            fixture.time_ring("vnode", &vnode, mode),
            time_pingora().chain([hashring]).collect(),
        ));
        comparisons.push(compare(
            "nginx-consistent",
            fixture.time_ring("nginx-consistent", &nginx, mode),
            time_pingora().collect(),
        ));
    }
    run_comparisons(fixture.node_count, comparisons)
}

/// Returns the first point at or after `position`, wrapping around, and its owner.
fn find_next_point(points: &BTreeMap<u64, u64>, position: u64) -> (u64, u64) {
    points
        .range(position..)
        .chain(points)
        .next()
        .map_or((0, u64::MAX), |(&point, &owner)| (point, owner))
}

pub(crate) fn bench_multiprobe(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let ring = MultiProbeRing::with_probes(mpchash::DEFAULT_PROBE_COUNT as u32)?
        .with_nodes(&fixture.nodes)?;
    let peer_ring = mpchash::HashRing::new();
    let nodes = PrehashedNode::from_nodes(&fixture.nodes);
    nodes.iter().for_each(|&node| peer_ring.add(node));
    let points: BTreeMap<u64, u64> =
        nodes.iter().map(|node| (peer_ring.position(node), node.index)).collect();
    let oracle = |key: &[u8]| {
        let partitioner = Xxh3Partitioner::new();
        let probes = partitioner.positions(&key, mpchash::DEFAULT_PROBE_COUNT);
        let found = probes.map(|probe| (probe, find_next_point(&points, probe)));
        found
            .min_by_key(|(probe, point)| point.0.wrapping_sub(*probe))
            .map_or(u64::MAX, |(_, point)| point.1)
    };
    let compare = |mode| {
        let peer = fixture.time_lookups("mpchash", mode, oracle, |key| {
            peer_ring.node(&key).map_or(u64::MAX, |node| node.index)
        });
        Comparison::new(
            Group::Peers,
            "multiprobe",
            Some(mode),
            fixture.time_ring("multiprobe", &ring, mode),
            [peer],
        )
    };
    run_comparisons(fixture.node_count, SINGLE_LOOKUP_MODES.map(compare))
}
