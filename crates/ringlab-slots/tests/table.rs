//! No other implementation exists, so the table is tested against its specification and
//! statistically.

use ringlab_core::{fair_shares, math::draw};
use ringlab_slots::*;

fn make_cluster(id: usize, weights: &[u32]) -> Vec<Node> {
    weights.iter().enumerate().map(|(i, &w)| Node::weighted(format!("f{id}-{i}"), w)).collect()
}

fn compute_loads(table_size: u32, nodes: &[Node]) -> Vec<f64> {
    let ring = SlotRing::with_table_size(table_size).unwrap().with_nodes(nodes).unwrap();
    ring.shares()
        .unwrap()
        .iter()
        .zip(fair_shares(nodes))
        .map(|(share, expected)| share / expected)
        .collect()
}

/// Returns every slot's full ranking, by a literal implementation of the specification.
fn rank_all_slots(k: u32, nodes: &[Node]) -> Vec<Vec<u32>> {
    let mut scores = vec![Vec::new(); 1 << k];
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.weight() > 0) {
        let seed = Xxh3.hash(node.name().as_bytes());
        let [a, b, c, d, f] = [0, 1, 2, 3, 4].map(|i| draw(seed, i) % (1 << 32));
        let round = |x: u64, p: u64, q: u64| {
            let y = (x + p) % (1 << k) * (q | 1) % (1 << k);
            y ^ (y >> k.div_ceil(2))
        };
        for r in 0..1 << k {
            let drawn = (r << (32 - k)) | (f >> k);
            let score =
                -libm::log(1.0 - (drawn as f64 + 0.5) / 2f64.powi(32)) / f64::from(node.weight());
            scores[round(round(r, a, b), c, d) as usize].push((score, node.name(), index as u32));
        }
    }
    let rank = |mut slot: Vec<(f64, &str, u32)>| {
        slot.sort_by(|a, b| a.partial_cmp(b).unwrap());
        slot.into_iter().map(|entry| entry.2).collect()
    };
    scores.into_iter().map(rank).collect()
}

#[test]
fn matches_the_slow_reference() {
    let skewed: Vec<u32> = (0..70).map(|i| 1 << (i % 32)).collect();
    let all_different: Vec<u32> = (0..120).collect();
    let cases: [(u32, &[u32]); 9] = [
        (1, &[1, 1]),
        (3, &[1; 8]),
        (7, &[1; 128]),
        (11, &[5; 200]),
        (16, &[1; 20]),
        (9, &[1, 1, 100]),
        (10, &[u32::MAX, 1, 0, u32::MAX - 1]),
        (11, &skewed),
        (12, &all_different),
    ];
    for (k, weights) in cases {
        let nodes = make_cluster(k as usize, weights);
        let ring = SlotRing::with_table_size(1 << k).unwrap().with_nodes(&nodes).unwrap();
        for (slot, ranking) in (0..).zip(rank_all_slots(k, &nodes)) {
            let hash = draw(0, slot) << k | slot;
            assert_eq!(ring.index_hashed(hash), Some(ranking[0] as usize), "2^{k}, slot {slot}");
            let mut replicas = [0; 3];
            let found = ring.copies_hashed(hash, &mut replicas).unwrap();
            assert_eq!(replicas[..found], ranking[..ranking.len().min(3)], "2^{k}, slot {slot}");
        }
    }
}

#[test]
fn minimum_share_is_bounded_over_thousands_of_clusters() {
    // At 128 slots per node the standard deviation is 6%, so 0.65 is over five below the mean.
    for (trials, nodes, table_size) in [(3000, 8, 1 << 10), (1000, 32, 1 << 12)] {
        let all = (0..trials)
            .flat_map(|id| compute_loads(table_size, &make_cluster(id, &vec![1; nodes])));
        let smallest = all.fold(f64::INFINITY, f64::min);
        assert!(smallest > 0.65, "{smallest} among {nodes} nodes");
    }
}

#[test]
fn std_dev_is_under_half_that_of_vnode_ring() {
    let ring_deviation = (99.0f64 / (100.0 * 160.0 + 1.0)).sqrt();
    for id in 0..20 {
        let loads = compute_loads(DEFAULT_TABLE_SIZE, &make_cluster(id, &[1; 100]));
        let deviation = (loads.iter().map(|load| (load - 1.0).powi(2)).sum::<f64>() / 100.0).sqrt();
        assert!(deviation < ring_deviation / 2.0, "{deviation}");
    }
    let bytes = SlotRing::from_nodes(make_cluster(0, &[1; 100])).unwrap().memory_bytes();
    assert!((128 << 10..140 << 10).contains(&bytes), "{bytes}");
}

#[test]
fn skewed_weights_get_their_shares() {
    for weights in [[1, 2, 5], [1, 1, 100]] {
        let trials: Vec<_> =
            (0..100).map(|id| compute_loads(1 << 14, &make_cluster(id, &weights))).collect();
        for node in 0..3 {
            let mean = trials.iter().map(|loads| loads[node]).sum::<f64>() / 100.0;
            assert!((mean - 1.0).abs() < 0.02, "node {node} of {weights:?} averages {mean}");
        }
    }
}

#[test]
fn default_size_requires_100_slots_per_node() {
    let error = Error::TableTooSmall { cells: 65_536, nodes: 656, suggested: 131_072 };
    assert_eq!(SlotRing::from_nodes(make_cluster(0, &[1; 656])).err(), Some(error));
    for invalid in [0, 1, 65_537, 1 << 26, u32::MAX] {
        assert!(SlotRing::with_table_size(invalid).is_err());
    }
}

#[test]
fn lower_name_wins_when_permutations_are_equal() {
    #[derive(Clone)]
    struct SkipsFirstByte;

    impl KeyHasher for SkipsFirstByte {
        fn hash(&self, bytes: &[u8]) -> u64 {
            Xxh3.hash(&bytes[1..])
        }
    }

    for weights in [1, 3] {
        let make_pair = |i: u32| ["b", "a"].map(|prefix| (format!("{prefix}{i}"), 1 + i % weights));
        let ring = SlotRing::with_table_size_and_hasher(1 << 14, SkipsFirstByte).unwrap();
        let ring = ring.with_nodes((0..100).flat_map(make_pair)).unwrap();
        for (node, share) in ring.nodes().iter().zip(ring.shares().unwrap()) {
            assert_eq!(share > 0.0, node.name().starts_with('a'), "{node}");
        }
    }
}
