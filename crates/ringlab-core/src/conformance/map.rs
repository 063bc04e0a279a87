//! Properties of a `RingMap` over the ring.

use super::{
    fixture::{Fixture, list_owners, make_cluster, make_node},
    report::{Outcome, ensure},
};
use crate::{Error, Node, Ring, RingMap, math::draw};

/// A node's name, and the step at which this value was made for it.
type Value = (String, u64);

/// Returns `nodes` after one random change, which may or may not preserve indices.
fn change_list(fixture: &Fixture, nodes: &[Node], step: u64) -> Vec<Node> {
    let mut nodes = nodes.to_vec();
    let index = (draw(5, step) % nodes.len() as u64) as usize;
    let new_node = fixture.make_mixed_node(20 + step as usize);
    match draw(6, step) % 7 {
        0 if nodes.len() > 3 => drop(nodes.remove(index)),
        1 if nodes.len() > 3 => drop(nodes.pop()),
        2 => nodes[index] = new_node,
        3 if nodes[index].is_down() => nodes[index] = nodes[index].clone().up(),
        3 => nodes[index] = nodes[index].clone().down(),
        4 => nodes.swap(0, index),
        _ => nodes.push(new_node),
    }
    nodes
}

pub(super) fn check_clients_agree(fixture: &Fixture) -> Outcome {
    let keys = &fixture.keys[..300];
    let start_client = |nodes: &[Node]| {
        let mut map = RingMap::new(fixture.build(&[])?);
        map.sync(nodes, |_| ()).map(|_| map)
    };
    let mut nodes = fixture.make_mixed_cluster(10);
    let mut running = start_client(&nodes)?;
    let mut may_have_history = false;
    for step in 0..60 {
        let previous = running.nodes().to_vec();
        nodes = change_list(fixture, &nodes, step);
        let find_old_index = |node: &Node| previous.iter().position(|p| p.name() == node.name());
        let moves_node =
            nodes.iter().zip(0..).any(|(n, i)| find_old_index(n).is_some_and(|o| o != i));
        match running.sync(&nodes, |_| ()) {
            Ok(_) => {}
            Err(error @ (Error::OrderChanged { .. } | Error::HistoryDependent)) => {
                let is_justified =
                    fixture.capabilities.keeps_places && moves_node || may_have_history;
                ensure!(is_justified, "step {step}: a safe list was rejected: {error}");
                ensure!(running.nodes() == previous, "step {step}: an error changed the map");
                if step % 2 == 0 {
                    running.sync_incremental(&nodes, |_| ())?;
                    may_have_history = fixture.capabilities.history;
                    continue;
                }
                running.sync_as_listed(&nodes, |_| ())?;
            }
            Err(error) => return Err(error.into()),
        }
        may_have_history = false;
        let restarted = start_client(&nodes)?;
        let agrees = list_owners(running.ring(), keys) == list_owners(restarted.ring(), keys);
        ensure!(agrees, "step {step}: a restarted client disagrees on {nodes:?}");
    }
    Ok(())
}

pub(super) fn check_values_follow_owners(fixture: &Fixture) -> Outcome {
    let mut map = RingMap::new(fixture.build(&[])?);
    for step in 0..80 {
        let before = map.clone();
        let node = fixture.make_mixed_node((draw(3, step) % 12) as usize);
        let (name, make_value) = (node.name(), |node: &Node| (node.to_string(), step));
        match (map.value(name).cloned(), draw(4, step) % 5) {
            (_, 0) => {
                let ids = (0..12).filter(|&i| !draw(step, i).is_multiple_of(3)).rev();
                let listed = ids.map(|i| fixture.make_mixed_node(i as usize));
                let synced = map.sync_incremental(listed, make_value)?;
                let added = map.nodes().iter().filter(|node| !before.contains(node.name()));
                ensure!(added.eq(&synced.joined), "step {step}: `joined` is wrong");
                let removed = before.iter().filter(|(node, _)| !map.contains(node.name()));
                let left = synced.left.iter().map(|(node, value)| (node, value));
                ensure!(removed.eq(left), "step {step}: `left` is wrong");
            }
            (None, _) => map.add(&node, make_value(&node))?,
            (Some(value), 1) => {
                ensure!(map.remove(name)? == value, "step {step}: `remove` gave another value");
            }
            (_, 2) => map.mark_down(name)?,
            (_, 3) if fixture.capabilities.weights => map.reweight(name, 4)?,
            _ => map.mark_up(name)?,
        }
        for (node, value) in &map {
            let expected = before.value(node.name()).cloned().unwrap_or_else(|| make_value(node));
            ensure!(
                *value == expected && value.0 == node.name(),
                "step {step}: {node} has {value:?}"
            );
        }
        for key in &fixture.keys[..100] {
            let (reached, owner) = (map.get(key).map(|value| &*value.0), map.ring().get(key));
            ensure!(reached == owner.map(Node::name), "step {step}: {reached:?} is not {owner:?}");
        }
    }
    check_errors_change_nothing(fixture, map)
}

fn check_errors_change_nothing(
    fixture: &Fixture,
    mut map: RingMap<impl Ring + Clone, Value>,
) -> Outcome {
    map.sync_as_listed(make_cluster(5), |node| (node.to_string(), 0))?;
    let (before, mut call_count) = (map.clone(), 0);
    let mut fail_third_call = |node: &Node| {
        call_count += 1;
        (call_count <= 2).then(|| (node.to_string(), 0)).ok_or(Error::Invalid("failed".into()))
    };
    let results = [
        map.try_sync(["a", "b", "a"].map(make_node), &mut fail_third_call).map(drop),
        map.try_sync(["mc-0", "a", "b", "c"].map(make_node), &mut fail_third_call).map(drop),
        map.add(make_node("mc-2"), Value::default()),
        map.remove("absent").map(drop),
        map.mark_down("absent"),
    ];
    ensure!(results.iter().all(Result::is_err), "invalid changes gave {results:?}");
    ensure!(call_count == 3, "a value was made for a list that the ring rejected");
    let is_same = fixture.keys[..500].iter().all(|key| map.get(key) == before.get(key));
    ensure!(is_same && map.iter().eq(before.iter()), "an error changed the map");
    Ok(())
}
