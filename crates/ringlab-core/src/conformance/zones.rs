use super::{
    fixture::{Fixture, TestHasher, assign_zones, make_node},
    replicas::list_replicas,
    report::{Outcome, ensure, skip_check},
};
use crate::{Error, Node, Ring};

/// Zone sizes: few zones and many, equal and skewed.
const SHAPES: [&[usize]; 5] = [&[8, 8, 8], &[12, 12], &[21, 2, 1], &[4; 6], &[2; 12]];

const NODE_COUNT: usize = 24;

fn list_names(ring: &dyn Ring, key: &[u8], replica_count: usize) -> Result<Vec<String>, Error> {
    Ok(list_replicas(ring, key, replica_count)?.iter().map(Node::to_string).collect())
}

pub(super) fn check_zones_are_ignored(fixture: &Fixture) -> Outcome {
    let nodes = fixture.make_mixed_cluster(NODE_COUNT);
    let (flat, zoned) = (fixture.build(&nodes)?, fixture.build(&assign_zones(&nodes, SHAPES[0]))?);
    for key in &fixture.keys[..500] {
        ensure!(flat.index(key) == zoned.index(key), "zones changed an owner");
        let is_same = list_names(&flat, key, 3) == list_names(&zoned, key, 3);
        ensure!(fixture.capabilities.zones || is_same, "zones changed plain replicas");
    }
    Ok(())
}

pub(super) fn check_rounds(fixture: &Fixture) -> Outcome {
    if !fixture.capabilities.zones {
        return skip_check("it ignores zones");
    }
    let error = fixture.build(&[make_node("zoned"), Node::new("zoneless")]).err();
    ensure!(matches!(error, Some(Error::MissingZone(_))), "a node without a zone gave {error:?}");
    let mut nodes = fixture.make_mixed_cluster(NODE_COUNT);
    nodes[3] = nodes[3].clone().down();
    for hasher in [TestHasher::Default, TestHasher::Narrow(8)] {
        // With every node in one zone, the replicas are the plain ones.
        let flat = fixture.build_with(hasher.clone(), &nodes)?;
        for shape in SHAPES {
            let ring = fixture.build_with(hasher.clone(), &assign_zones(&nodes, shape))?;
            let zone = |index: &u32| ring.nodes()[*index as usize].zone();
            for key in &fixture.keys[..40] {
                let mut plain = [0; NODE_COUNT - 1];
                flat.copies(key, &mut plain)?;
                let round = |rank: usize| {
                    plain[..rank].iter().filter(|i| zone(i) == zone(&plain[rank])).count()
                };
                let mut ranks: Vec<usize> = (0..plain.len()).collect();
                ranks.sort_by_cached_key(|&rank| round(rank));
                for replica_count in [2, 3, 5, 12, NODE_COUNT] {
                    let expected = ranks
                        .iter()
                        .take(replica_count)
                        .map(|&rank| &ring.nodes()[plain[rank] as usize]);
                    let found = list_replicas(&ring, key, replica_count)?;
                    ensure!(found.iter().eq(expected), "zones of {shape:?} gave {found:?}");
                }
            }
        }
    }
    Ok(())
}

pub(super) fn check_removal(fixture: &Fixture) -> Outcome {
    if !fixture.capabilities.copies {
        return skip_check("it has no replicas");
    }
    for shape in SHAPES {
        let nodes = assign_zones(&fixture.make_mixed_cluster(NODE_COUNT), shape);
        let whole = fixture.build(&nodes)?;
        for removed in [&nodes[0], &nodes[NODE_COUNT - 1]] {
            let mut reduced = fixture.build(&nodes)?;
            reduced.remove(removed.name())?;
            for (key, replica_count) in
                fixture.keys[..300].iter().zip([2, 3, 4].into_iter().cycle())
            {
                let (before, after) = (
                    list_names(&whole, key, replica_count)?,
                    list_names(&reduced, key, replica_count)?,
                );
                let kept = before.iter().all(|name| name == removed.name() || after.contains(name));
                ensure!(kept, "without {removed}, {before:?} became {after:?}");
            }
        }
    }
    Ok(())
}
