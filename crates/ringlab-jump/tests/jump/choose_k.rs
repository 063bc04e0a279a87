//! Choose-k's replicas.

use std::collections::{HashMap, HashSet};

use ringlab_core::math::draw;
use ringlab_jump::{ChooseKRing, Node, Ring, Tier};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::references;

fn build_ring(node_count: u32) -> ChooseKRing {
    ChooseKRing::from_nodes((0..node_count).map(|slot| slot.to_string())).unwrap()
}

fn list_replica_slots(ring: &ChooseKRing, hash: u64, replica_count: usize) -> Vec<u32> {
    let mut indices = vec![0; replica_count];
    let found_count = ring.copies_hashed(hash, &mut indices).unwrap();
    let get_slot = |&index: &u32| ring.nodes()[index as usize].name().parse().unwrap();
    indices[..found_count].iter().map(get_slot).collect()
}

#[test]
fn replicas_match_the_known_answers() {
    let cases = [
        (10, 1, [0, 6, 8, 2]),
        (10, 2, [6, 3, 2, 8]),
        (10, 3, [5, 3, 0, 8]),
        (1000, 1, [821, 473, 769, 51]),
    ];
    for (node_count, hash, expected) in cases {
        assert_eq!(list_replica_slots(&build_ring(node_count), hash, 4), expected);
    }
}

#[test]
fn replicas_of_every_length_match_the_reference() {
    for (node_count, key_count) in
        [(1, 5), (2, 50), (3, 200), (4, 200), (17, 200), (65, 8), (300, 2)]
    {
        let mut ring = build_ring(node_count);
        for hash in (0..key_count).map(|i| draw(node_count.into(), i)) {
            let order: Vec<u32> =
                (0..node_count).map(|rank| references::choose_k(hash, rank, node_count)).collect();
            for tier in Tier::available() {
                ring.set_tier(tier);
                for length in [1, 2, 3, 4, 64, 65, 301] {
                    let expected = &order[..length.min(order.len())];
                    assert_eq!(list_replica_slots(&ring, hash, length), expected, "{tier:?}");
                }
            }
        }
    }
}

#[test]
fn long_prefixes_agree_with_the_complete_order() {
    let ring = build_ring(3000);
    let order = list_replica_slots(&ring, 7, 3000);
    assert_eq!(order.iter().collect::<HashSet<_>>().len(), 3000);
    for rank in [64, 1023, 1024, 2999] {
        assert_eq!(order[rank as usize], references::choose_k(7, rank, 3000), "rank {rank}");
    }
}

#[test]
fn replicas_skip_removed_and_down_nodes() {
    let (full, mut reduced) = (build_ring(500), build_ring(500));
    for slot in (0..500).filter(|slot| slot % 100 != 7).map(|slot: u32| slot.to_string()) {
        match slot.ends_with('3') {
            true => reduced.update_node(Node::new(slot).down()).unwrap(),
            false => drop(reduced.remove(&slot).unwrap()),
        }
    }
    for hash in 0..50 {
        let mut expected = list_replica_slots(&full, hash, 500);
        expected.retain(|slot| slot % 100 == 7);
        assert_eq!(list_replica_slots(&reduced, hash, 6), expected);
        assert_eq!(list_replica_slots(&reduced, hash, 3), expected[..3]);
        assert_eq!(reduced.get_hashed(hash).unwrap().name(), expected[0].to_string());
    }
}

#[test]
fn ordered_triples_are_uniform() {
    const KEY_COUNT: u64 = 300_000;
    let node_counts = [3, 4, 6, 9, 10, 17, 33];
    for node_count in node_counts {
        let ring = build_ring(node_count);
        let mut counts: HashMap<[u32; 3], f64> = HashMap::new();
        for i in 0..KEY_COUNT {
            let mut triple = [0; 3];
            ring.copies_hashed(draw(node_count.into(), i), &mut triple).unwrap();
            *counts.entry(triple).or_default() += 1.0;
        }
        let triple_count = f64::from(node_count * (node_count - 1) * (node_count - 2));
        let expected = KEY_COUNT as f64 / triple_count;
        // This form of Σ (observed - expected)² / expected needs no terms for unseen triples.
        let statistic =
            counts.values().map(|count| count * count / expected).sum::<f64>() - KEY_COUNT as f64;
        let p_value = ChiSquared::new(triple_count - 1.0).unwrap().sf(statistic);
        assert!(p_value > 0.001 / node_counts.len() as f64, "{node_count} nodes: p = {p_value}");
    }
}
