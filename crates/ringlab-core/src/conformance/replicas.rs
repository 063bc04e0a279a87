use std::collections::HashSet;

use super::{
    fixture::{Fixture, TestHasher, make_cluster, make_weighted_cluster},
    report::{Outcome, ensure, skip_check},
};
use crate::{Error, Node, Ring, Tier, live_count};

pub(super) fn list_replicas(
    ring: &dyn Ring,
    key: &[u8],
    replica_count: usize,
) -> Result<Vec<Node>, Error> {
    let mut indices = vec![0; replica_count];
    let found = ring.copies(key, &mut indices)?;
    Ok(indices[..found].iter().map(|&index| ring.nodes()[index as usize].clone()).collect())
}

pub(super) fn check_replicas(fixture: &Fixture) -> Outcome {
    if !fixture.capabilities.copies {
        for key in [&b"key"[..], b""] {
            let result = list_replicas(&fixture.build(&make_cluster(3))?, key, 2);
            ensure!(result == Err(Error::NoCopies), "asking for replicas gave {result:?}");
        }
        return skip_check("it has no replicas, and returns an error");
    }
    let mut clusters =
        vec![make_cluster(2), make_cluster(12), make_cluster(48), fixture.make_mixed_cluster(40)];
    if fixture.capabilities.weights {
        clusters.extend([make_weighted_cluster(&[500, 500, 1]), make_weighted_cluster(&[1, 1, 0])]);
    }
    for hasher in [TestHasher::Default, TestHasher::Narrow(8)] {
        for nodes in &clusters {
            let live = live_count(nodes);
            let mut ring = fixture.build_with(hasher.clone(), nodes)?;
            let mut reduced = fixture.build_with(hasher.clone(), nodes)?;
            let removed = reduced.remove("mc-1")?;
            for key in &fixture.keys[..60] {
                let all = list_replicas(&ring, key, nodes.len() + 1)?;
                let distinct: HashSet<_> = all.iter().filter(|node| node.weight() > 0).collect();
                ensure!(all.len() == live && distinct.len() == live, "the replicas were {all:?}");
                ensure!(all.first() == ring.get(key), "the first replica is not the owner");
                for tier in Tier::ALL {
                    ring.set_tier(tier);
                    for replica_count in [0, 1, 2, 3, 16, 17] {
                        let some = list_replicas(&ring, key, replica_count)?;
                        ensure!(
                            some == all[..replica_count.min(live)],
                            "{replica_count} replicas are not a prefix"
                        );
                    }
                }
                let rest: Vec<_> = all.into_iter().filter(|node| *node != removed).collect();
                ensure!(
                    list_replicas(&reduced, key, live)? == rest,
                    "a removal reordered replicas"
                );
                ensure!(
                    reduced.get(key) == rest.first(),
                    "the second replica is not the successor"
                );
            }
        }
    }
    Ok(())
}
