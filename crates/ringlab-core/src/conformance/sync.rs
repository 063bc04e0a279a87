use super::{
    fixture::{Fixture, list_owners, make_cluster, make_node},
    movement::measure_remap,
    report::{Outcome, ensure, skip_check},
};
use crate::{Movement, Node, Ring, math::draw};

/// Returns a shuffled cluster of 20 nodes, minus `without` and plus `added_count` new nodes.
fn make_shuffled_cluster(without: &[usize], added_count: usize) -> Vec<Node> {
    let ids = (0..20 + added_count).filter(|i| !without.contains(i));
    let mut numbers: Vec<usize> = ids.collect();
    numbers.sort_by_key(|&i| draw(7, i as u64));
    numbers.into_iter().map(|i| make_node(&format!("mc-{i}"))).collect()
}

pub(super) fn check_minimal_remapping(fixture: &Fixture) -> Outcome {
    let keys = &fixture.keys[..2000];
    let changes: [(&[usize], usize); 6] =
        [(&[], 0), (&[4], 1), (&[0, 9, 19], 3), (&[4], 0), (&[4], 3), (&[2, 9, 18], 1)];
    for (removed_ids, added_count) in changes {
        let nodes = make_shuffled_cluster(removed_ids, added_count);
        let change = format!("removing {removed_ids:?} and adding {added_count}");
        let mut ring = fixture.build(&make_cluster(20))?;
        ring.sync_nodes(nodes.clone())?;
        let is_listed = nodes.iter().all(|node| ring.nodes().contains(node));
        ensure!(is_listed && ring.nodes().len() == nodes.len(), "{change} gave other members");
        if !fixture.capabilities.keeps_places {
            let fresh = fixture.build(&nodes)?;
            ensure!(
                list_owners(&ring, keys) == list_owners(&fresh, keys),
                "{change} differs from a new build"
            );
            continue;
        }
        // A node that moves to a vacated index loses its own keys, under any numbering.
        let gaps = removed_ids.len().saturating_sub(added_count);
        let allowed = match fixture.capabilities.movement {
            Movement::Most if removed_ids.len() != added_count => 1.0,
            Movement::MinimalAtEnd => 1.2 * gaps as f64 / 20.0,
            _ => 0.0,
        };
        let moved = measure_remap(fixture, fixture.build(&make_cluster(20))?, |ring| {
            ring.sync_nodes(nodes)
        })?;
        ensure!(moved.excess <= allowed, "{change} has an excess remap of {}", moved.excess);
    }
    Ok(())
}

pub(super) fn check_returning_nodes(fixture: &Fixture) -> Outcome {
    if fixture.capabilities.movement == Movement::MinimalAtEnd
        || fixture.capabilities.movement == Movement::Most && fixture.capabilities.keeps_places
    {
        return skip_check("another node takes the index of a removed one");
    }
    let keys = &fixture.keys[..2000];
    let without = |removed: &[usize]| -> Vec<Node> {
        make_cluster(20)
            .into_iter()
            .zip(0..)
            .filter(|(_, i)| !removed.contains(i))
            .map(|pair| pair.0)
            .collect()
    };
    let mut ring = fixture.build(&make_cluster(20))?;
    ring.sync_nodes(without(&[6]))?;
    let before = list_owners(&ring, keys);
    for absences in
        [&[&[6, 2][..]][..], &[&[6, 0, 19, 11]], &[&[6, 3], &[6, 3, 15], &[6, 3, 15, 9]]]
    {
        absences.iter().try_for_each(|removed| ring.sync_nodes(without(removed)))?;
        ring.sync_nodes(without(&[6]))?;
        ensure!(list_owners(&ring, keys) == before, "keys were not restored after {absences:?}");
    }
    Ok(())
}
