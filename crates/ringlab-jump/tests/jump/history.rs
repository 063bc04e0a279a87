//! The rings that keep a history: memento, anchor, dx and choose-k.

use std::assert_matches;

use ringlab_core::math::draw;
use ringlab_jump::*;

use crate::references::Slots;

fn list_names(count: u32) -> impl Iterator<Item = String> {
    (0..count).map(|i| i.to_string())
}

fn list_owners(ring: &dyn Ring, hash_count: u64) -> Vec<&str> {
    (0..hash_count).filter_map(|hash| ring.get_hashed(hash)).map(Node::name).collect()
}

fn build_with_removals<R: Ring>(empty: R, node_count: u32, removed: &[&str]) -> R {
    let mut ring = empty.with_nodes(list_names(node_count)).unwrap();
    removed.iter().for_each(|name| drop(ring.remove(name).unwrap()));
    ring
}

/// Removes nearly all of 60 nodes at random and adds them again, checking each state.
fn assert_matches_reference<R: Ring>(
    empty: R,
    get_history: fn(&R) -> History,
    reference: impl Fn(&Slots, u64) -> u32,
) {
    let mut ring = empty.with_nodes(list_names(60)).unwrap();
    for step in 0..300 {
        let is_shrinking = (step / 100 == 1) == draw(1, step).is_multiple_of(8);
        let node_count = ring.nodes().len();
        if is_shrinking && node_count > 1 {
            let node = ring.nodes()[draw(2, step) as usize % node_count].clone();
            ring.remove(node.name()).unwrap();
        } else {
            ring.add(Node::new(format!("added-{step}"))).unwrap();
        }
        let History { nodes, vacated } = get_history(&ring);
        let slots = Slots::new((nodes.len() + vacated.len()) as u32, &vacated);
        let hashes: Vec<u64> = (0..70).map(|i| draw(step, i)).collect();
        let mut batch = vec![0; hashes.len()];
        ring.index_hashed_batch(&hashes, &mut batch);
        for (hash, index) in hashes.into_iter().zip(batch) {
            let rank = (0..reference(&slots, hash)).filter(|&slot| slots.is_occupied(slot)).count();
            assert_eq!(ring.get_hashed(hash), Some(&nodes[rank]), "step {step}");
            assert_eq!(ring.nodes()[index as usize], nodes[rank], "step {step}, in a batch");
        }
    }
}

#[test]
fn memento_matches_the_reference() {
    assert_matches_reference(MementoRing::default(), MementoRing::history, Slots::memento);
}

#[test]
fn anchor_matches_the_reference() {
    for capacity in [120, DEFAULT_CAPACITY, MAX_CAPACITY] {
        let empty = AnchorRing::with_capacity(capacity).unwrap();
        assert_matches_reference(empty, AnchorRing::history, |s, hash| s.anchor(hash, capacity));
    }
}

#[test]
fn dx_matches_the_reference() {
    let empty = DxRing::with_capacity(120).unwrap();
    assert_matches_reference(empty, DxRing::history, |slots, hash| slots.dx(hash, 120));
}

#[test]
fn choose_k_matches_the_reference() {
    assert_matches_reference(ChooseKRing::default(), ChooseKRing::history, Slots::choose_k);
}

#[test]
fn owners_after_removals_match_the_known_answers() {
    let memento = build_with_removals(MementoRing::default(), 10, &["3", "7", "0"]);
    assert_eq!(list_owners(&memento, 16).join(" "), "1 5 1 9 8 6 8 4 6 2 6 2 4 2 8 1");
    let anchor = build_with_removals(AnchorRing::with_capacity(16).unwrap(), 10, &["3", "7", "0"]);
    assert_eq!(list_owners(&anchor, 16).join(" "), "1 8 1 1 6 6 8 5 8 4 8 2 9 4 5 5");
    let dx = build_with_removals(DxRing::with_capacity(16).unwrap(), 10, &["3", "7"]);
    assert_eq!(list_owners(&dx, 12).join(" "), "6 9 9 1 6 6 0 6 9 4 0 5");
}

#[test]
fn memento_equals_jumpback_until_a_slot_is_vacant() {
    let ring = build_with_removals(MementoRing::default(), 100, &["99"]);
    let jumpback = JumpBackRing::from_nodes(list_names(99)).unwrap();
    assert_eq!(list_owners(&ring, 5000), list_owners(&jumpback, 5000));
}

#[test]
fn history_lists_nodes_by_slot_and_vacancies_by_age() {
    let nodes = ["1", "2", "4", "5", "6", "8", "9"].map(Node::new).into();
    let ring = build_with_removals(MementoRing::default(), 10, &["3", "7", "0"]);
    assert_eq!(ring.history(), History { nodes, vacated: vec![3, 7, 0] });
}

#[test]
fn restored_ring_agrees_after_further_changes() {
    let mut ring = MementoRing::from_nodes(list_names(20)).unwrap();
    for step in 0..500 {
        let mut other = MementoRing::default();
        other.restore(ring.history()).unwrap();
        let name = (draw(7, step) % 24).to_string();
        for client in [&mut ring, &mut other] {
            if client.remove(&name).is_err() {
                client.add(Node::new(&name)).unwrap();
            }
        }
        assert_eq!(list_owners(&ring, 200), list_owners(&other, 200));
    }
}

#[test]
fn impossible_history_is_rejected() {
    for (node_count, vacated) in [(2, vec![5]), (2, vec![1, 1]), (2, vec![2]), (0, vec![0, 1])] {
        let nodes = list_names(node_count).map(Node::new).collect();
        let result = MementoRing::default().restore(History { nodes, vacated });
        assert_matches!(result, Err(Error::InvalidHistory { .. }));
    }
}

#[test]
fn capacity_is_enforced_and_a_rejected_change_has_no_effect() {
    let anchor: Box<dyn Ring> = Box::new(AnchorRing::with_capacity(4).unwrap());
    for empty in [anchor, Box::new(DxRing::with_capacity(4).unwrap())] {
        let mut ring = build_with_removals(empty, 4, &["1"]);
        ring.add(Node::new("replacement")).unwrap();
        let owners_before = list_owners(&ring, 100).join(" ");
        let expected = Err(Error::CapacityExceeded { capacity: 4, node_count: 5 });
        assert_eq!(ring.add(Node::new("fifth")), expected);
        assert_eq!(ring.set_nodes(list_names(5).map(Node::new).collect()), expected);
        assert_eq!(ring.sync_nodes(list_names(5).map(Node::new).collect()), expected);
        assert_eq!(list_owners(&ring, 100).join(" "), owners_before);
    }
    for capacity in [0, MAX_CAPACITY + 1] {
        assert_matches!(AnchorRing::with_capacity(capacity), Err(Error::InvalidCapacity { .. }));
    }
}
