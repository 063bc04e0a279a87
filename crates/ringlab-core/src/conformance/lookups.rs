use super::{
    fixture::{Fixture, TestHasher, count_keys, list_owners, make_cluster, make_node},
    report::{Outcome, ensure, skip_check},
};
use crate::{NO_OWNER, Ring, Tier};

pub(super) fn check_empty_ring(fixture: &Fixture) -> Outcome {
    let mut ring = fixture.build(&[])?;
    ensure_no_owners(&ring)?;
    for _ in 0..2 {
        ring.add(make_node("only"))?;
        ensure!(ring.get(b"key") == Some(&make_node("only")), "a single node did not own a key");
        ring.remove("only")?;
        ensure_no_owners(&ring)?;
    }
    Ok(())
}

pub(super) fn ensure_no_owners(ring: &dyn Ring) -> Outcome {
    let mut indices = [0; 40];
    ring.index_batch(&[&b"key"[..]; 40], &mut indices);
    ensure!(indices == [NO_OWNER; 40], "a batch gave {indices:?}");
    ensure!(ring.index(b"key").is_none() && ring.get_hashed(0).is_none(), "a key had an owner");
    ensure!(ring.copies(b"key", &mut indices).unwrap_or(0) == 0, "a key had replicas");
    let shares = ring.shares().unwrap_or_default();
    ensure!(shares.iter().all(|&share| share == 0.0), "the shares were {shares:?}");
    Ok(())
}

pub(super) fn check_methods_agree(fixture: &Fixture) -> Outcome {
    let edge_keys: [&[u8]; 3] = [b"", &[0xFF, 0, 0x80], &[b'x'; 2000]];
    let keys: Vec<&[u8]> =
        edge_keys.into_iter().chain(fixture.keys[..500].iter().map(Vec::as_slice)).collect();
    let sizes = [1, 2, 3, 15, 16, 17, 33, 100];
    for nodes in
        sizes.into_iter().flat_map(|count| [make_cluster(count), fixture.make_mixed_cluster(count)])
    {
        let first = fixture.build(&nodes)?;
        ensure!(first.nodes() == nodes, "the nodes were not listed as given");
        let as_batched = |index: Option<usize>| index.map_or(NO_OWNER, |index| index as u32);
        let expected: Vec<u32> = keys.iter().map(|key| as_batched(first.index(key))).collect();
        let mut ring = fixture.build(&nodes)?;
        for tier in Tier::ALL {
            let context = format!("{} nodes, {}", nodes.len(), tier.name());
            ring.set_tier(tier);
            for (key, &index) in keys.iter().zip(&expected) {
                let owner = nodes.get(index as usize);
                let hashed = ring.hash_key(key).and_then(|hash| ring.get_hashed(hash));
                ensure!(
                    ring.get(key) == owner && hashed == owner,
                    "{context}: single lookups differ"
                );
            }
            for length in (0..70).chain([127, 128, 129, keys.len()]) {
                let sentinel = NO_OWNER - 1;
                let mut indices = vec![sentinel; length + 1];
                ring.index_batch(&keys[..length], &mut indices);
                ensure!(indices.pop() == Some(sentinel), "{context}: a batch wrote past its keys");
                ensure!(indices == expected[..length], "{context}: a batch of {length} differs");
                indices.fill(sentinel);
                ring.index_batch(&keys, &mut indices);
                ensure!(
                    indices == expected[..length],
                    "{context}: a batch truncated to {length} differs"
                );
            }
            let extremes = [0, 1, u32::MAX.into(), 1 << 63, u64::MAX].repeat(8);
            let mut indices = vec![0; extremes.len()];
            ring.index_hashed_batch(&extremes, &mut indices);
            let singly = extremes.iter().map(|&hash| as_batched(first.index_hashed(hash)));
            ensure!(singly.eq(indices), "{context}: extreme hashes differ");
        }
    }
    Ok(())
}

/// Checks the methods that a trait object lacks.
pub(super) fn check_generic_methods(fixture: &Fixture) -> Outcome {
    let mut original = fixture.build(&make_cluster(20))?;
    let keys = fixture.keys[..200].to_vec();
    let expected = list_owners(&original, &keys);
    let ring = original.clone();
    original.remove("mc-3")?;

    let mut batch = vec![None; keys.len()];
    ring.get_batch(&keys, &mut batch);
    ensure!(batch.into_iter().eq(expected.iter().map(Option::as_ref)), "a clone's batch differs");
    for key in keys.iter().filter(|_| ring.capabilities().copies) {
        let mut indices = [0; 3];
        ring.copies(key, &mut indices)?;
        let by_index = indices.map(|index| &ring.nodes()[index as usize]);
        ensure!(ring.get_copies::<3>(key)?.eq(by_index), "replicas differ from their indices");
        for count in [0, 3, 16, 17, usize::MAX] {
            let expected = ring.fallbacks(key).take(count);
            ensure!(ring.get_replicas(key, count)?.eq(expected), "{count} replicas differ");
        }
    }
    Ok(())
}

pub(super) fn check_narrow_hash(fixture: &Fixture) -> Outcome {
    if !fixture.takes_hasher {
        return skip_check("it takes no hasher");
    }
    let ring = fixture.build_with(TestHasher::Narrow(32), &make_cluster(12))?;
    let counts = count_keys(&ring, &fixture.keys);
    ensure!(counts.iter().all(|&count| count > 0.0), "the loads were {counts:?}");
    Ok(())
}
