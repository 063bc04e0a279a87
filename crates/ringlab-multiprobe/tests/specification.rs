//! The ring against a literal translation of its specification, and its published maximum load.

use ringlab_core::math::draw;
use ringlab_multiprobe::*;

#[test]
fn owners_match_the_reference() {
    for (count, probes) in [(1, 1), (5, 2), (2, 1), (40, 21), (300, 24), (5000, 3)] {
        let names: Vec<String> = (0..count).map(|i| format!("n{i}")).collect();
        let ring = MultiProbeRing::with_probes(probes).unwrap().with_nodes(&names).unwrap();
        for hash in (0..300).map(|i| draw(9, i)) {
            let words = (0..).map(|i| draw(hash, i)).flat_map(|x| [x as u32, (x >> 32) as u32]);
            let distances = words.zip(0..probes).flat_map(|(probe, i)| {
                let distance =
                    move |name: &str| (Xxh3.hash(name.as_bytes()) as u32).wrapping_sub(probe);
                names.iter().map(move |name| (distance(name), i, name))
            });
            assert_eq!(ring.get_hashed(hash).unwrap().name(), distances.min().unwrap().2);
        }
    }
}

#[test]
fn max_load_is_near_1_05_and_min_load_is_below_0_1() {
    let shares = MultiProbeRing::from_nodes((0..1000).map(|i| i.to_string())).unwrap().shares();
    let loads = shares.iter().flatten().map(|share| share * 1000.0);
    assert!((1.04..1.07).contains(&loads.clone().fold(0.0, f64::max)));
    assert!(loads.fold(1.0, f64::min) < 0.1);
}

#[test]
fn owners_are_correct_when_all_points_share_a_table_entry() {
    /// Maps decimal names to positions that straddle 0.
    #[derive(Clone)]
    struct Clustered;

    impl KeyHasher for Clustered {
        fn hash(&self, bytes: &[u8]) -> u64 {
            (str::from_utf8(bytes).unwrap().parse::<u64>().unwrap() << 20).wrapping_sub(1 << 24)
        }
    }

    let ring = MultiProbeRing::with_hasher(Clustered);
    let ring = ring.with_nodes((0..50).map(|i| i.to_string())).unwrap();
    for hash in 0..2000 {
        let expected = ring.fallback_order(hash, 1)[0] as usize;
        assert_eq!(ring.index_hashed(hash), Some(expected));
    }
}
