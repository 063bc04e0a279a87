use super::{
    fixture::{
        Fixture, TestHasher, TestRing, list_owners, make_cluster, make_node, make_weighted_cluster,
    },
    report::{Outcome, ensure},
};
use crate::{Balance, Error, Movement, Node, Ring};

/// The fraction of all keys that a near-minimal ring may remap between unchanged nodes.
const MAX_NEAR_MINIMAL_EXCESS: f64 = 0.2;

pub(super) struct RemapStats {
    all: f64,
    pub(super) excess: f64,
}

pub(super) fn measure_remap(
    fixture: &Fixture,
    mut ring: TestRing,
    change: impl FnOnce(&mut dyn Ring) -> Result<(), Error>,
) -> Result<RemapStats, Error> {
    let keys = &fixture.keys[..10_000];
    let (nodes_before, before) = (ring.nodes().to_vec(), list_owners(&ring, keys));
    change(&mut ring)?;
    let unchanged = |node: &Node| nodes_before.contains(node) && ring.nodes().contains(node);
    let after = list_owners(&ring, keys);
    let pairs = before.iter().flatten().zip(after.iter().flatten());
    let moved = pairs.filter(|(from, to)| from.name() != to.name());
    let excess = moved.clone().filter(|(from, to)| unchanged(from) && unchanged(to)).count();
    let share = |count: usize| count as f64 / keys.len() as f64;
    Ok(RemapStats { all: share(moved.count()), excess: share(excess) })
}

pub(super) fn check_movement(fixture: &Fixture) -> Outcome {
    let movement = fixture.capabilities.movement;
    if movement == Movement::Most {
        let moved = measure_remap(fixture, fixture.build(&make_cluster(10))?, |ring| {
            ring.add(make_node("mc-10"))
        })?;
        ensure!(moved.all > 0.5, "only {} of the keys moved", moved.all);
        return Ok(());
    }
    let allowed = if movement == Movement::NearMinimal { MAX_NEAR_MINIMAL_EXCESS } else { 0.0 };
    let check = |what: &str, moved: &RemapStats| -> Outcome {
        ensure!(moved.excess <= allowed, "{what} has an excess remap of {}", moved.excess);
        Ok(())
    };

    for (from, to) in [(1, 2), (10, 11), (12, 16), (16, 17), (24, 25)] {
        let grow = |ring: &mut dyn Ring| {
            make_cluster(to).drain(from..).try_for_each(|node| ring.add(node))
        };
        let moved = measure_remap(fixture, fixture.build(&make_cluster(from))?, grow)?;
        check(&format!("growth from {from} to {to}"), &moved)?;
        let ratio = (moved.all - moved.excess) * to as f64 / (to - from) as f64;
        let is_balanced =
            fixture.capabilities.balance == Balance::Unpromised || (0.5..1.5).contains(&ratio);
        ensure!(
            is_balanced,
            "growth from {from} to {to} gave the added nodes {ratio} times their share"
        );
    }

    let removed_ids: &[usize] =
        if fixture.capabilities.any_removal() { &[16, 0, 8] } else { &[16] };
    let colliding = (movement != Movement::NearMinimal).then_some(TestHasher::Narrow(8));
    for hasher in colliding.into_iter().chain([TestHasher::Default]) {
        for removed in removed_ids {
            let mut ring = fixture.build_with(hasher.clone(), &fixture.make_mixed_cluster(18))?;
            ring.remove(if fixture.capabilities.any_removal() { "mc-3" } else { "mc-17" })?;
            let moved = measure_remap(fixture, ring, |ring| {
                ring.remove(&format!("mc-{removed}")).map(drop)
            })?;
            check(&format!("removing mc-{removed}"), &moved)?;
        }
    }

    if fixture.capabilities.weights {
        for after in [&[1, 1, 4, 8][..], &[1, 3, 4], &[1, 1, 1]] {
            let ring = fixture.build(&make_weighted_cluster(&[1, 1, 4]))?;
            let moved =
                measure_remap(fixture, ring, |ring| ring.set_nodes(make_weighted_cluster(after)))?;
            check(&format!("changing the weights to {after:?}"), &moved)?;
        }
    }
    Ok(())
}
