//! Envoy's published tables, the specification, and the rules on size.

use ringlab_maglev::*;
use twox_hash::XxHash64;

fn build_table(table_size: u32, nodes: impl IntoIterator<Item: Into<Node>>) -> Vec<usize> {
    let ring = MaglevRing::with_table_size(table_size).unwrap().with_nodes(nodes).unwrap();
    (0..table_size).map(|entry| ring.index_hashed(entry.into()).unwrap()).collect()
}

#[test]
fn reproduces_envoys_tables() {
    assert_eq!(
        build_table(7, (90..96).map(|port| format!("127.0.0.1:{port}"))),
        [2, 4, 0, 1, 5, 0, 3]
    );
    let weighted = [("127.0.0.1:90", 1), ("127.0.0.1:91", 2)];
    assert_eq!(build_table(17, weighted), [1, 0, 0, 1, 0, 1, 1, 0, 1, 1, 1, 1, 1, 0, 1, 0, 1]);
    assert_eq!(build_table(65_537, weighted).iter().sum::<usize>(), 43_691);
}

#[test]
fn matches_specification() {
    const M: u64 = 1009;
    let clusters: [&[u64]; 4] =
        [&[1; 7], &[1, 1, 3, 3, 2, 1], &[500, 500, 1], &[7, 5, 5, 9, 100, 2]];
    for weights in clusters {
        let hash = |i: usize, seed| XxHash64::oneshot(seed, i.to_string().as_bytes());
        let mut cursors: Vec<u64> = (0..weights.len()).map(|i| hash(i, 0) % M).collect();
        let mut entry_counts = vec![0; weights.len()];
        let mut expected = vec![usize::MAX; M as usize];
        for (round, i) in (1..).flat_map(|round| (0..weights.len()).map(move |i| (round, i))) {
            if entry_counts.iter().sum::<u64>() == M {
                break;
            }
            if round * weights[i] >= entry_counts[i] * weights.iter().max().unwrap() {
                while expected[cursors[i] as usize] != usize::MAX {
                    cursors[i] = (cursors[i] + hash(i, 1) % (M - 1) + 1) % M;
                }
                expected[cursors[i] as usize] = i;
                entry_counts[i] += 1;
            }
        }
        let nodes = weights.iter().enumerate().map(|(i, &w)| (i.to_string(), w as u32));
        assert_eq!(build_table(M as u32, nodes), expected);
    }
}

#[test]
fn default_size_requires_100_entries_per_node_and_chosen_size_requires_1() {
    let names = |count: u32| (0..count).map(|i| i.to_string());
    let mut ring = MaglevRing::from_nodes(names(655)).unwrap();
    let error = Error::TableTooSmall { cells: 65_537, nodes: 656, suggested: 65_609 };
    assert_eq!(ring.add(Node::new("655")), Err(error));
    assert_eq!(ring.nodes().len(), 655);

    assert!(MaglevRing::with_table_size(7).unwrap().with_nodes(names(7)).is_ok());
    assert!(MaglevRing::with_table_size(7).unwrap().with_nodes(names(8)).is_err());
    for invalid in [0, 1, 49, 65_536, u32::MAX] {
        assert!(MaglevRing::with_table_size(invalid).is_err());
    }
}

#[test]
fn the_largest_size_is_prime() {
    assert!((2..=MAX_TABLE_SIZE.isqrt()).all(|factor| !MAX_TABLE_SIZE.is_multiple_of(factor)));
}
