use std::{collections::HashSet, sync::Arc};

use super::{
    fixture::{Fixture, TestHasher, list_owners, make_cluster, make_node},
    report::{Outcome, ensure, skip_check},
};
use crate::{Error, MAX_NODES, Node, Ring, math::draw};

/// With 8 bits, nearly every point collides with another node's.
const HASHERS: [TestHasher; 2] = [TestHasher::Default, TestHasher::Narrow(8)];

pub(super) fn check_rejected_changes(fixture: &Fixture) -> Outcome {
    let keys = &fixture.keys[..500];
    let mut ring = fixture.build(&make_cluster(3))?;
    let before = list_owners(&ring, keys);
    let duplicate = |name: &str| Err(Error::DuplicateNode(name.into()));
    let results = [
        (ring.add(make_node("mc-1")), duplicate("mc-1")),
        (ring.set_nodes(["a", "b", "c", "b"].map(make_node).into()), duplicate("b")),
        (ring.sync_nodes(["mc-2", "b", "mc-2"].map(make_node).into()), duplicate("mc-2")),
        (ring.remove("absent").map(drop), Err(Error::UnknownNode("absent".into()))),
        (ring.update_node(make_node("absent")), Err(Error::UnknownNode("absent".into()))),
        (ring.set_nodes(make_cluster(MAX_NODES + 1)), Err(Error::TooManyNodes)),
    ];
    for (result, expected) in results {
        ensure!(result == expected, "expected {expected:?}, got {result:?}");
    }
    ensure!(
        ring.nodes() == make_cluster(3) && list_owners(&ring, keys) == before,
        "the ring changed"
    );
    Ok(())
}

pub(super) fn check_incremental_changes(fixture: &Fixture) -> Outcome {
    let keys = &fixture.keys[..1000];
    for (seed, hasher) in (0..).zip(HASHERS) {
        let mut ring = fixture.build_with(hasher.clone(), &fixture.make_mixed_cluster(6))?;
        for step in 0..60 {
            let node = fixture.make_mixed_node((draw(seed, step) % 20) as usize);
            let mut members: HashSet<Node> = ring.nodes().iter().cloned().collect();
            let before = list_owners(&ring, keys);
            if members.remove(&node) {
                ensure!(ring.remove(node.name())? == node, "removing {node} returned another node");
                // Whatever its history, undoing the last change undoes its effect.
                if fixture.capabilities.history {
                    ring.add(node.clone())?;
                    ensure!(list_owners(&ring, keys) == before, "{node} did not regain its keys");
                    ring.remove(node.name())?;
                }
            } else {
                members.insert(node.clone());
                ring.add(node)?;
            }
            ensure!(
                members == ring.nodes().iter().cloned().collect(),
                "step {step}: wrong members"
            );
            let is_indexed = |(i, node): (usize, &Node)| ring.find_node(node.name()) == Some(i);
            ensure!(ring.nodes().iter().enumerate().all(is_indexed), "step {step}: wrong index");
            let fresh = fixture.build_with(hasher.clone(), ring.nodes())?;
            let is_fresh = list_owners(&ring, keys) == list_owners(&fresh, keys);
            ensure!(ring.has_history() || is_fresh, "step {step} with {hasher:?} differs");
        }
    }
    Ok(())
}

pub(super) fn check_order_independence(fixture: &Fixture) -> Outcome {
    if !fixture.capabilities.any_order {
        return skip_check("it follows the order of the list");
    }
    let keys = &fixture.keys[..2000];
    for hasher in HASHERS {
        for mut nodes in [make_cluster(40), fixture.make_mixed_cluster(40)] {
            let expected = list_owners(&fixture.build_with(hasher.clone(), &nodes)?, keys);
            for rotation in [0, 7, 13] {
                nodes.reverse();
                nodes.rotate_left(rotation);
                let ring = fixture.build_with(hasher.clone(), &nodes)?;
                ensure!(list_owners(&ring, keys) == expected, "owners differ with {hasher:?}");
            }
        }
    }
    Ok(())
}

pub(super) fn check_distinct_labels(fixture: &Fixture) -> Outcome {
    let mut seen = HashSet::new();
    for name in ["cache1", "cache11", "1", "11", "1#1", "1-1"] {
        let inputs = Arc::default();
        fixture.build_with(TestHasher::Recording(Arc::clone(&inputs)), &[make_node(name)])?;
        let labels: HashSet<_> = inputs.lock().expect("a push does not panic").drain(..).collect();
        ensure!(seen.is_disjoint(&labels), "{name} hashes a label of another node");
        seen.extend(labels);
    }
    if seen.is_empty() {
        return skip_check("it gives its hasher no labels");
    }
    Ok(())
}
