//! Tests the ring against a literal implementation of the specification, and its limits.

use ringlab_vnode::*;

#[test]
fn matches_the_specification() {
    // The largest cluster needs owners wider than 16 bits.
    for (count, vnodes) in [(1, 1), (3, 1), (10, 160), (40, 33), (3, 50_000), (70_000, 1)] {
        let nodes: Vec<_> =
            (0..count).map(|i| Node::weighted(format!("é{i}"), 1 + i % 3)).collect();
        let mut points = Vec::new();
        for node in &nodes {
            for i in 0..vnodes * node.weight() {
                let label =
                    [Xxh3.hash(node.name().as_bytes()), i.into()].map(u64::to_le_bytes).concat();
                points.push((Xxh3.hash(&label) as u32, node.name()));
            }
        }
        points.sort();
        let ring = VnodeRing::with_vnodes(vnodes).unwrap().with_nodes(&nodes).unwrap();
        for key in (0..5000).map(|i| format!("key{i}")) {
            let position = Xxh3.hash(key.as_bytes()) as u32;
            let next = points.partition_point(|point| point.0 < position) % points.len();
            assert_eq!(ring.get(key.as_bytes()).unwrap().name(), points[next].1);
        }
    }
}

#[test]
fn uses_at_most_ten_bytes_per_point() {
    for count in [10, 100, 1000] {
        let ring = VnodeRing::from_nodes((0..count).map(|i| format!("10.0.0.{i}:11211"))).unwrap();
        assert!(ring.memory_bytes() <= 10 * 160 * count, "{}", ring.memory_bytes());
    }
}

#[test]
fn rejects_too_many_points_and_zero_vnodes() {
    let error = Error::TooManyPoints { points: 125_829_120, limit: MAX_POINTS };
    assert_eq!(VnodeRing::from_nodes([("a", 262_144), ("b", 524_288)]).err(), Some(error));

    let mut ring = VnodeRing::with_vnodes(u32::MAX).unwrap();
    assert!(matches!(ring.add(Node::weighted("a", u32::MAX)), Err(Error::TooManyPoints { .. })));
    assert!(ring.nodes().is_empty());
    assert!(VnodeRing::with_vnodes(0).is_err());
}

#[test]
fn a_change_can_cross_between_two_byte_and_four_byte_owners() {
    let build_ring = |ids: std::ops::Range<u32>| {
        VnodeRing::with_vnodes(1).unwrap().with_nodes(ids.map(|i| i.to_string())).unwrap()
    };
    let mut ring = build_ring(0..65_536);
    ring.add("65536".into()).unwrap();
    assert_eq!(ring.shares(), build_ring(0..65_537).shares());
    ring.remove("0").unwrap();
    assert_eq!(ring.shares(), build_ring(1..65_537).shares());
}
