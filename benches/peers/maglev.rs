//! Building a Maglev table.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use maglev::{ConsistentHasher, Maglev};
use maglev_hash::MaglevTable;
use ringlab_input::RingConfig;
use ringlab_measure::timing::{Trial, timed};

use crate::{
    adapters::{BuildPassThrough, PrehashedNode, xxh3},
    comparison::{Candidate, Comparison, Group, Measurement},
    fixture::Fixture,
};

/// The maglev crate's build holds a word per node per table entry: 80 GB at 10,000 nodes.
const MAGLEV_CRATE_MAX_NODES: usize = 1000;

const ROUND_COUNT: usize = 9;

/// Times a peer's build, which must be deterministic and give keys to 99% of the nodes.
fn time_peer_build<'a, T: 'a>(
    name: &'static str,
    fixture: &'a Fixture,
    build: impl Fn() -> T + 'a,
    find_owner: fn(&T, &[u8]) -> u64,
) -> Result<Candidate<'a>> {
    let table = build();
    let owners: HashSet<u64> = fixture.keys.iter().map(|key| find_owner(&table, key)).collect();
    ensure!(owners.len() * 100 >= fixture.node_count * 99, "{name} leaves nodes without keys");
    let compute_checksum =
        move |table: &T| fixture.keys[..32].iter().map(|key| find_owner(table, key)).sum();
    let run = move || {
        let (time, table) = timed(&build);
        Ok((time, compute_checksum(&table)))
    };
    Ok((name, Trial::new(name, 1, compute_checksum(&table), run)))
}

pub(crate) fn bench_builds(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let config = RingConfig::named("maglev")?.sized_for(fixture.node_count);
    let ring = config.build(&fixture.nodes)?;
    let table_size = config.spec.size().unwrap_or_default() as usize;
    let list_nodes = || PrehashedNode::from_nodes(&fixture.nodes);
    let mut peers = Vec::new();
    if fixture.node_count <= MAGLEV_CRATE_MAX_NODES {
        let build = || {
            Maglev::with_capacity_and_hasher(list_nodes(), table_size, BuildPassThrough::default())
        };
        peers.push(time_peer_build("maglev", fixture, build, |table, key| {
            table.get(&xxh3(key)).map_or(u64::MAX, |node| node.index)
        })?);
    }
    let build = || MaglevTable::with_capacity(list_nodes(), table_size);
    peers.push(time_peer_build("maglev-hash", fixture, build, |table, key| {
        table.get(&key).map_or(u64::MAX, |node| node.index)
    })?);
    let ringlab = ("maglev", Trial::build(&config, config.empty(), &*ring));
    Comparison::new(Group::Peers, "maglev", None, ringlab, peers)
        .run(fixture.node_count, ROUND_COUNT)
}
