use std::collections::HashSet;

use super::{
    fixture::{Fixture, TestHasher, assign_zones, list_owners, make_cluster},
    lookups::ensure_no_owners,
    report::{Outcome, ensure, skip_check},
};
use crate::{Balance, NO_OWNER, Node, Ring, math::draw};

fn with_down(nodes: &[Node], is_down: impl Fn(usize) -> bool) -> Vec<Node> {
    let mark =
        |(i, node): (usize, &Node)| if is_down(i) { node.clone().down() } else { node.clone() };
    nodes.iter().enumerate().map(mark).collect()
}

/// Checks that `index_where`, `fallbacks` and `fallback_order` follow one order of the live nodes.
fn ensure_one_order(ring: &impl Ring, key: &[u8], seed: u64) -> Outcome {
    let nodes = ring.nodes();
    let order: Vec<&Node> = ring.fallbacks(key).take(nodes.len() + 1).collect();
    let live: HashSet<&Node> = nodes.iter().filter(|node| node.weight() > 0).collect();
    ensure!(order.first().copied() == ring.get(key), "the owner does not come first");
    let is_each_once = order.len() == live.len() && live == order.iter().copied().collect();
    ensure!(is_each_once || ring.get(key).is_none(), "the fallbacks were {order:?}");
    if let Some(hash) = ring.hash_key(key) {
        for limit in [0, 1, 5, usize::MAX] {
            let prefix = ring.fallback_order(hash, limit).into_iter().map(|i| &nodes[i as usize]);
            let expected = order.iter().copied().take(limit);
            ensure!(prefix.eq(expected), "`fallback_order` differs with a limit of {limit}");
        }
    }
    let mut copies = vec![0; nodes.len()];
    if let Ok(found) = ring.copies(key, &mut copies) {
        let copies = copies[..found].iter().map(|&index| &nodes[index as usize]);
        ensure!(copies.eq(order.iter().copied()), "the fallbacks are not the replicas");
    }
    for one_in in [1, 2, 5, 30, u64::MAX] {
        let is_accepted = |index: usize| draw(seed, index as u64).is_multiple_of(one_in);
        let mut asked = Vec::new();
        let found = ring.index_where(key, &mut |index| {
            asked.push(index);
            is_accepted(index)
        });
        let accepted: HashSet<&Node> =
            (0..nodes.len()).filter(|&index| is_accepted(index)).map(|i| &nodes[i]).collect();
        let expected = order.iter().copied().find(|node| accepted.contains(node));
        let typed = ring.get_where(key, |node| accepted.contains(node));
        let found = found.map(|index| &nodes[index]);
        ensure!(found == expected && typed == expected, "got {found:?} for {expected:?}");
        ensure!(
            asked.iter().all(|&i| nodes[i].weight() > 0),
            "`accept` was called for a node that is not live"
        );
        let kept_owner = found.is_some() && found == ring.get(key);
        ensure!(!kept_owner || asked.len() == 1, "`accept` was called after it accepted the owner");
    }
    Ok(())
}

pub(super) fn check_order(fixture: &Fixture) -> Outcome {
    let mixed = assign_zones(&fixture.make_mixed_cluster(40), &[30, 9, 1]);
    let clusters =
        [vec![], make_cluster(1), make_cluster(3), with_down(&mixed, |i| i % 5 == 1), mixed];
    for hasher in [TestHasher::Default, TestHasher::Narrow(8)] {
        for nodes in clusters.iter().chain([&make_cluster(70)]) {
            let ring = fixture.build_with(hasher.clone(), nodes)?;
            for (key, seed) in fixture.keys[..20].iter().chain([&vec![]]).zip(0..) {
                ensure_one_order(&ring, key, seed)?;
            }
        }
    }
    Ok(())
}

pub(super) fn check_successor_balance(fixture: &Fixture) -> Outcome {
    if fixture.capabilities.balance == Balance::Unpromised {
        return skip_check("it guarantees no balance");
    }
    let ring = fixture.build(&make_cluster(12))?;
    let mut successor_counts = [0usize; 12];
    for key in fixture.keys.iter().filter(|key| ring.index(key) == Some(5)) {
        successor_counts
            [ring.index_where(key, &mut |index| index != 5).ok_or("a key had no successor")?] += 1;
    }
    let (total, most) =
        (successor_counts.iter().sum::<usize>(), successor_counts.into_iter().max().unwrap_or(0));
    // Another program's rule may be poor: nginx's rehash reaches few servers from any one.
    let min_successors = if fixture.takes_hasher { 5 } else { 2 };
    ensure!(
        min_successors * most < total,
        "one node's keys went to the others as {successor_counts:?}"
    );
    Ok(())
}

pub(super) fn check_down_and_up(fixture: &Fixture) -> Outcome {
    let (keys, nodes) = (&fixture.keys[..2000], fixture.make_mixed_cluster(12));
    let mut ring = fixture.build(&nodes)?;
    let before = list_owners(&ring, keys);
    for down in [&[0][..], &[11], &[2, 3, 7]] {
        ring.sync_nodes(with_down(&nodes, |i| down.contains(&i)))?;
        let slices: Vec<&[u8]> = keys.iter().map(Vec::as_slice).collect();
        let mut batch = vec![NO_OWNER; keys.len()];
        ring.index_batch(&slices, &mut batch);
        for ((key, previous), batched) in keys.iter().zip(&before).zip(batch) {
            let owner = ring.get(key).ok_or("a key lost its owner")?;
            ensure!(!owner.is_down(), "{owner} is down and owns a key");
            ensure!(ring.nodes().get(batched as usize) == Some(owner), "a batch differs");
            let may_move = fixture.capabilities.down_moves_others
                || down.iter().any(|&i| previous.as_ref() == Some(&nodes[i]));
            ensure!(may_move || previous.as_ref() == Some(owner), "a key moved from {previous:?}");
        }
    }
    ring.sync_nodes(with_down(&nodes, |_| true))?;
    // Another program may use its servers anyway when all are down, as Envoy does.
    if fixture.takes_hasher {
        ensure_no_owners(&ring)?;
    }
    ring.sync_nodes(nodes)?;
    ensure!(list_owners(&ring, keys) == before, "the nodes did not regain their keys");
    Ok(())
}

pub(super) fn check_rejected_equals_down(fixture: &Fixture) -> Outcome {
    if fixture.capabilities.down_moves_others {
        return skip_check("a node that is down moves other nodes' keys too");
    }
    let nodes = fixture.make_mixed_cluster(24);
    for hasher in [TestHasher::Default, TestHasher::Narrow(8)] {
        let ring = fixture.build_with(hasher.clone(), &nodes)?;
        for one_up_in in [2, 12] {
            let is_up = |index: usize| index % one_up_in == 1;
            let marked = fixture.build_with(hasher.clone(), &with_down(&nodes, |i| !is_up(i)))?;
            // nginx gives up on a key after a fixed number of tries, and gives it no owner.
            for key in fixture.keys[..500].iter().filter(|key| marked.index(key).is_some()) {
                let found = ring.index_where(key, &mut |index| is_up(index));
                ensure!(found == marked.index(key), "the two differ with {hasher:?}");
            }
        }
    }
    Ok(())
}
