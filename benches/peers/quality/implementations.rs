//! Each crate as its first example uses it. One that takes a hash and not a key is given XXH3.

use std::{
    hash::{DefaultHasher, Hash},
    net::SocketAddr,
};

use consistent_choose_k::ConsistentNodeMap;
use hrw_hash::{HrwNode, HrwNodes};
use maglev::{ConsistentHasher, Maglev};
use maglev_hash::MaglevTable;
use pingora_ketama::{Bucket, Continuum};
use rendezvous_hash::{IdNode, RendezvousNodes};
use ringlab_catalog::{Algorithm, Ring, Spec};

use super::membership::{
    Factory, adapt_buckets, adapt_incremental, adapt_rebuilt, find_index, swap_remove_node,
};
use crate::adapters::SplitMix;

pub(super) fn list_ringlab_algorithms() -> Vec<(&'static str, Factory)> {
    let adapt = |algo| {
        adapt_incremental(
            move || Spec::new(algo).ring(),
            |ring, key| ring.get(key)?.name().parse().ok(),
            |ring, node| ring.add(node.to_string().into()).expect("the node is new"),
            |ring, node| drop(ring.remove(&node.to_string()).expect("the node is a member")),
        )
    };
    Algorithm::native().map(|algo| (algo.name, adapt(algo))).collect()
}

#[derive(Clone, Copy, Hash, PartialEq, Eq, PartialOrd, Ord)]
struct Unweighted(SocketAddr);

impl HrwNode for Unweighted {}

pub(super) fn list_peers(node_count: u32) -> Vec<(&'static str, Factory)> {
    let hashring = adapt_incremental(
        hashring::HashRing::new,
        |ring, key| ring.get(&key).copied(),
        |ring, node| ring.add(node),
        |ring, node| _ = ring.remove(&node),
    );
    let pingora = adapt_rebuilt(
        |members| {
            Continuum::new(&members.iter().map(|&node| Bucket::new(node, 1)).collect::<Vec<_>>())
        },
        |ring, key| ring.node(key),
    );
    let jumphash = adapt_incremental(
        || (Vec::new(), jumphash::JumpHasher::new()),
        |(members, hasher), key| {
            members.get(hasher.slot(&key, members.len() as u32) as usize).copied()
        },
        |(members, _), node| members.push(node),
        |(members, _), node| swap_remove_node(members, node),
    );
    let hrw = adapt_incremental(
        hrw::Rendezvous::new,
        |nodes, key| nodes.pick_top(&key).copied(),
        |nodes, node| _ = nodes.add_node(node),
        |nodes, node| _ = nodes.remove_node(&node),
    );
    let hrw_hash = adapt_rebuilt(
        |members| HrwNodes::new(members.iter().copied().map(Unweighted)),
        |nodes, key| nodes.sorted(&key).next().map(|node| node.0),
    );
    let rendezvous_hash = adapt_incremental(
        RendezvousNodes::default,
        |nodes, key| nodes.calc_candidates(&key).next().map(|node: &IdNode<SocketAddr>| **node),
        |nodes, node| _ = nodes.insert(IdNode::new(node)),
        |nodes, node| _ = nodes.remove(&node),
    );
    let mpchash = adapt_incremental(
        mpchash::HashRing::new,
        |ring, key| ring.node(&key).map(|node| *node),
        |ring, node| ring.add(node),
        |ring, node| ring.remove(&node),
    );
    let anchorhash = adapt_incremental(
        move || anchorhash::Builder::default().build::<Vec<u8>>(2 * node_count as u16),
        |anchor, key| anchor.get_resource(key.to_vec()).copied(),
        |anchor, node| anchor.add_resource(node).expect("there is spare capacity"),
        |anchor, node| anchor.remove_resource(&node).expect("the node is a member"),
    );
    vec![
        ("hashring", hashring),
        ("pingora-ketama", pingora),
        (
            "jump-consistent-hash",
            adapt_buckets(|hash, count| jump_consistent_hash::hash(hash, count as usize)),
        ),
        ("jumpch", adapt_buckets(jumpch::hash)),
        ("jumphash", jumphash),
        ("hrw", hrw),
        ("hrw-hash", hrw_hash),
        ("rendezvous_hash", rendezvous_hash),
        (
            "jump-back-hash",
            adapt_buckets(|hash, count| jump_back_hash::bucket(&mut SplitMix::new(hash), count)),
        ),
        (
            "maglev",
            adapt_rebuilt(
                |members| Maglev::new(members.to_vec()),
                |table, key| table.get(&key).copied(),
            ),
        ),
        (
            "maglev-hash",
            adapt_rebuilt(
                |members| MaglevTable::new(members.to_vec()),
                |table, key| table.get(&key).copied(),
            ),
        ),
        ("mpchash", mpchash),
        ("anchorhash", anchorhash),
        (
            "fliphash",
            adapt_buckets(|hash, count| {
                fliphash::fliphash_64(hash, ..=u64::from(count) - 1) as u32
            }),
        ),
        ("consistent-choose-k", adapt_choose_k()),
    ]
}

/// Its map assigns slots, and the caller stores the node in each.
fn adapt_choose_k() -> Factory {
    adapt_incremental(
        || (Vec::new(), ConsistentNodeMap::new()),
        |(members, map), key| {
            let mut hasher = DefaultHasher::new();
            key.hash(&mut hasher);
            members.get(map.get(hasher)?).copied()
        },
        |(members, map), node| {
            let slot = map.add();
            members.resize(members.len().max(slot + 1), node);
            members[slot] = node;
        },
        |(members, map), node| {
            map.remove(find_index(members, node));
        },
    )
}
