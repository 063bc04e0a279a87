//! Tests the SIMD kernels against a literal implementation of the specification.

use ringlab_core::{Tier, math::draw};
use ringlab_rendezvous::*;

fn rank_nodes(nodes: &[Node], hash: u64) -> Vec<u32> {
    let compute_key = |(node, index): (&Node, u32)| {
        let mixed = hash ^ Xxh3.hash(node.name().as_bytes());
        let x = (mixed as u32).wrapping_mul(0x85EB_CA6B);
        let drawn = (x ^ (x >> 15) ^ (mixed >> 32) as u32).wrapping_mul(0xC2B2_AE35);
        let score = -libm::log(1.0 - (f64::from(drawn) + 0.5) / 2f64.powi(32));
        (score / f64::from(node.weight()), node.name().to_owned(), index)
    };
    let mut keys: Vec<_> = nodes.iter().zip(0..).map(compute_key).collect();
    keys.sort_by(|a, b| a.partial_cmp(b).unwrap());
    keys.into_iter().map(|entry| entry.2).collect()
}

#[test]
fn every_simd_level_matches_specification() {
    let weightings: [fn(u32) -> u32; 4] =
        [|_| 7, |i| 1 + i % 2, |i| i + 1, |i| u32::MAX >> (i % 32)];
    for (count, weight) in
        (1..36).chain([64, 300, 400]).flat_map(|count| weightings.map(|w| (count, w)))
    {
        let nodes: Vec<_> =
            (0..count).map(|i| Node::weighted(format!("n{i}"), weight(i))).collect();
        // A hash equal to a node's own gives it the lowest draw there is.
        let hashes: Vec<u64> =
            (0..300).map(|i| draw(count.into(), i)).chain([Xxh3.hash(b"n0")]).collect();
        let rankings: Vec<_> = hashes.iter().map(|&hash| rank_nodes(&nodes, hash)).collect();
        let mut ring = RendezvousRing::from_nodes(&nodes).unwrap();
        for tier in Tier::available() {
            ring.set_tier(tier);
            let mut owners = vec![0; hashes.len()];
            ring.index_hashed_batch(&hashes, &mut owners);
            for ((&hash, ranking), owner) in hashes.iter().zip(&rankings).zip(owners) {
                assert_eq!(
                    (owner, ring.index_hashed(hash)),
                    (ranking[0], Some(ranking[0] as usize))
                );
                for replica_count in [3, 18] {
                    let mut replicas = vec![0; replica_count.min(ranking.len())];
                    assert_eq!(ring.copies_hashed(hash, &mut replicas), Ok(replicas.len()));
                    assert_eq!(replicas, ranking[..replicas.len()], "{count} nodes, {tier:?}");
                }
            }
        }
    }
}

#[test]
fn first_two_replicas_are_uniform() {
    const KEYS: u64 = 200_000;
    for count in [3usize, 7, 20] {
        let ring = RendezvousRing::from_nodes((0..count).map(|i| format!("{count}-{i}"))).unwrap();
        let mut pairs = vec![0.0f64; count * count];
        for i in 0..KEYS {
            let mut replicas = [0; 2];
            ring.copies_hashed(draw(1, i), &mut replicas).unwrap();
            pairs[replicas[0] as usize * count + replicas[1] as usize] += 1.0;
        }
        let expected = KEYS as f64 / (count * (count - 1)) as f64;
        for (_, observed) in
            pairs.iter().enumerate().filter(|(pair, _)| pair / count != pair % count)
        {
            assert!(
                (observed - expected).abs() < 5.0 * expected.sqrt(),
                "{observed} against {expected}"
            );
        }
    }
}
