//! Measures a ring over the whole key space, on a fixed set of hashes.

use std::sync::LazyLock;

use anyhow::Result;
use ringlab_core::{Balance, Node, math::draw};
use ringlab_measure::{LiveRing, Placement, RemapStats, Source};

use crate::{
    max_load::{MaxLoad, get_declared_shares},
    membership::MembershipChange,
    thresholds::MAX_LOAD_TIE,
};

/// The number of hashes that estimate loads, verify declared shares, measure an excess remap and
/// verify that there is none.
const ESTIMATE_PROBE_COUNT: usize = 1 << 21;
const SHARE_PROBE_COUNT: usize = 1 << 20;
const REMAP_PROBE_COUNT: usize = 1 << 18;
const MINIMAL_REMAP_PROBE_COUNT: usize = 1 << 14;

/// The limit on probes × nodes, since a rendezvous lookup visits every node.
const MAX_PROBE_WORK: usize = 1 << 31;

static PROBES: LazyLock<Vec<u64>> =
    LazyLock::new(|| (0..ESTIMATE_PROBE_COUNT as u64).map(|index| draw(0, index)).collect());

fn get_probes(count: usize, live: &LiveRing) -> &'static [u64] {
    &PROBES[..count.min(MAX_PROBE_WORK / live.ring().nodes().len())]
}

/// Places `replica_count` replicas of a large sample of the key space.
pub(crate) fn place_probes(live: &LiveRing, replica_count: usize) -> Result<Placement> {
    let probes = get_probes(ESTIMATE_PROBE_COUNT, live);
    Ok(match replica_count {
        1 => live.place_hashes(probes),
        _ => Placement::from_hashes_replicated(live.ring(), probes, replica_count)?,
    })
}

/// Returns the max/mean load of `live`, relative to the weights of the `listed` nodes, which the
/// ring may have ignored or scaled.
pub(crate) fn measure_max_load(
    live: &LiveRing,
    listed: &[Node],
    replica_count: usize,
) -> Result<MaxLoad> {
    let count_keys =
        |placement: Placement| live.cluster().reindex_for(listed, &placement.key_counts());
    if replica_count == 1
        && let Some((shares, basis)) = get_declared_shares(live.ring())
    {
        let declared = (live.cluster().reindex_for(listed, &shares), basis);
        let counts = count_keys(live.place_hashes(get_probes(SHARE_PROBE_COUNT, live)));
        return Ok(MaxLoad::verify(listed, Some(declared), &counts));
    }
    let estimate =
        MaxLoad::estimate(listed, &count_keys(place_probes(live, replica_count)?), replica_count);
    // Weights and zones may skew replicas, but equal nodes must stay even.
    let claims_even = live.ring().capabilities().balance == Balance::Even
        && !live.ring().capabilities().zones
        && !live.cluster().with_nodes(listed).is_weighted();
    Ok(MaxLoad {
        contradicts_declaration: claims_even && estimate.lower_bound > MAX_LOAD_TIE,
        ..estimate
    })
}

/// Returns the remap of owners when `change` turns `before` into `after`.
pub(crate) fn measure_remap(
    before: &LiveRing,
    after: &LiveRing,
    change: MembershipChange,
) -> RemapStats {
    let is_minimal = change.is_minimal_under(before.ring().capabilities().movement);
    let measure = |probe_count| {
        let probes = get_probes(probe_count, before);
        before.place_hashes(probes).measure_remap(&after.place_hashes(probes))
    };
    let verified = is_minimal.then(|| measure(MINIMAL_REMAP_PROBE_COUNT));
    verified.filter(|remap| remap.excess == 0.0).unwrap_or_else(|| measure(REMAP_PROBE_COUNT))
}
