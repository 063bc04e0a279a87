//! What the allocator sees of every ring in the catalogue.

use std::hint::black_box;

use allocation_counter::measure;
use ringlab_catalog::{Algorithm, AnyRing, Spec};
use ringlab_core::{IntKey, Node, Ring, RingMap};
use ringlab_input::RingConfig;
use ringlab_measure::{
    LookupMode, sample,
    sample::{KEY_BYTES, Keys},
};
use ringlab_zones::Zoned;

#[test]
fn lookups_do_not_allocate() {
    let keys = Keys::random(1, 500, KEY_BYTES);
    let keys = [&keys.slices()[..], &[b"", b"caf\xE9", &[b'k'; 2000]]].concat();
    for algo in Algorithm::all() {
        let nodes = if algo.capabilities().weights {
            sample::mixed_cluster(1, 50)
        } else {
            sample::cluster(1, 50)
        };
        let ring = RingConfig::new(algo).build(&nodes).unwrap();
        let seen = measure(|| {
            for how in [LookupMode::Throughput, LookupMode::Batch, LookupMode::ThreeReplicas] {
                black_box(ring.sum_lookups(how, &keys));
            }
            black_box(ring.copies(b"key", &mut [0; 50]).ok());
        });
        assert_eq!(seen.count_total, 0, "{algo}");
    }
}

/// 50 nodes in so many zones, one of them down.
fn zoned_cluster(zones: usize) -> Vec<Node> {
    let node = |i: usize| Node::new(format!("db-{i}")).in_zone((i % zones).to_string());
    (0..49).map(node).chain([node(49).down()]).collect()
}

fn allocations_of_a_map(ring: impl Ring + Clone, zones: usize) -> u64 {
    let mut map = RingMap::new(ring);
    map.sync(zoned_cluster(zones), |node| node.name() == "db-7").unwrap();
    let seen = measure(|| {
        for key in (0..20).map(IntKey::from) {
            black_box((map.get(key), map.fallbacks(key).take(16).count()));
            black_box((map.get_where(key, |&is_up| is_up), map.get_where(key, |_| false)));
            black_box(map.get_copies::<3>(key).map(Iterator::count).ok());
            black_box(map.get_copies::<40>(key).map(Iterator::count).ok());
        }
    });
    seen.count_total
}

#[test]
fn maps_fallbacks_and_zones_do_not_allocate() {
    for algo in Algorithm::all() {
        let ring = Spec::new(algo).ring();
        assert_eq!(allocations_of_a_map(ring.clone(), 1), 0, "{algo}");
        for zones in [2, 3, 25].into_iter().filter(|_| algo.capabilities().copies) {
            let zoned = Zoned::new(ring.clone()).unwrap();
            assert_eq!(allocations_of_a_map(zoned, zones), 0, "{algo} in {zones} zones");
        }
    }
}

#[test]
fn the_node_list_is_no_part_of_a_placement() {
    let own_bytes = |name: &str, count| {
        let empty: AnyRing = name.parse().unwrap();
        empty.with_nodes(sample::cluster(1, count)).unwrap().placement_bytes()
    };
    assert_eq!(own_bytes("jump", 10), own_bytes("jump", 1000));
    assert!((2 * 65_537..2 * 65_537 + 256).contains(&own_bytes("maglev", 600)));
}

/// Counts from the empty ring, since settings may be shared with other rings.
fn assert_reports_what_the_allocator_holds(
    mut ring: impl Ring,
    nodes: fn() -> Vec<Node>,
    name: &str,
) {
    let when_empty = ring.memory_bytes();
    let seen = measure(|| {
        ring.set_nodes(nodes()).unwrap();
        let node = ring.remove(nodes()[7].name()).unwrap();
        ring.add(node).unwrap();
    });
    assert_eq!(seen.bytes_current, (ring.memory_bytes() - when_empty) as i64, "{name}");
}

#[test]
fn reported_memory_is_what_the_allocator_holds() {
    for algo in Algorithm::all() {
        let ring = Spec::new(algo).ring();
        assert_reports_what_the_allocator_holds(ring, || sample::cluster(1, 300), algo.name);
        if let Ok(zoned) = Zoned::new(Spec::new(algo).ring()) {
            assert_reports_what_the_allocator_holds(zoned, || zoned_cluster(3), algo.name);
        }
    }
}
