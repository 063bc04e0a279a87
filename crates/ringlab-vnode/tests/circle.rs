//! Tests the search, builds and in-place edits against a sorted list, with good and poor hashes.

use std::{cmp::Ordering, marker::PhantomData};

use ringlab_core::{Balance, Capabilities, Movement, math::draw};
use ringlab_vnode::*;

/// One point per unit of weight, at a hash that `distort` distorts.
#[derive(Clone)]
struct DistortedLayout<P> {
    distort: fn(u64) -> u64,
    width: PhantomData<P>,
}

impl<P: Position> Layout for DistortedLayout<P> {
    type Position = P;

    const CAPABILITIES: Capabilities =
        Capabilities { weights: true, ..Capabilities::new(Movement::Minimal, Balance::Close) };

    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        Some(Xxh3.hash(key))
    }

    fn point_count(&self, node: &Node, _: Totals) -> u64 {
        node.weight().into()
    }

    fn points(&self, node: &Node, count: usize, emit: impl FnMut(P)) {
        let seed = Xxh3.hash(node.name().as_bytes());
        let position = |i| P::from_hash((self.distort)(draw(seed, i)) >> (64 - P::BITS));
        (0..count as u64).map(position).for_each(emit);
    }

    fn precedence(&self, nodes: &[Node], a: usize, b: usize) -> Ordering {
        nodes[a].name().cmp(nodes[b].name())
    }
}

/// Uniform, clustered at either end, constant, and in clumps. Clumps are uniform enough for a
/// partitioned build, and those at the top of a partition overflow into the next.
const DISTORTIONS: [fn(u64) -> u64; 7] = [
    |hash| hash,
    |hash| hash >> 24,
    |hash| !(hash >> 24),
    |_| 0,
    |_| u64::MAX,
    |hash| hash & (0xFF << 56),
    |hash| hash | (0x3FFF_FFF0 << 32),
];

fn assert_matches_sorted_list<P: Position>(
    ring: &PointRing<DistortedLayout<P>>,
    layout: &DistortedLayout<P>,
) {
    let mut points = Vec::new();
    for (owner, node) in ring.nodes().iter().enumerate() {
        layout.points(node, node.weight() as usize, |position| points.push((position, owner)));
    }
    points.sort_by_key(|&(position, owner)| (position, ring.nodes()[owner].name()));
    let (circle, len) = (ring.circle(), points.len());
    let point = |rank| (circle.position(rank).unwrap(), circle.owner(rank).unwrap());
    assert_eq!(circle.len(), len);
    assert!(circle.ranks().map(point).eq(points.iter().copied()));
    assert!((circle.arcs().map(|(_, arc)| arc).sum::<f64>() - 1.0).abs() < 1e-9);

    let mut positions: Vec<u64> = points.iter().map(|point| point.0.into()).collect();
    positions.dedup();
    let adjacent = positions.iter().flat_map(|&p| [p.wrapping_sub(1), p, p.wrapping_add(1)]);
    let random = (0..50).map(|i| draw(0, i)).chain([0, u64::MAX]);
    for position in adjacent.chain(random).map(P::from_hash) {
        let next = points.partition_point(|point| point.0 < position);
        let rank = circle.rank(position).unwrap();
        let expected = points[next..].iter().chain(&points[..next]).copied();
        let walk_length = if len < 100 { usize::MAX } else { 3 };
        assert!(
            circle.ranks_from(rank).map(point).take(walk_length).eq(expected.take(walk_length))
        );
    }
}

fn check_builds_and_changes<P: Position>() {
    for distort in DISTORTIONS {
        let layout = DistortedLayout::<P> { distort, width: PhantomData };
        for weight in (1..16).chain([43, 1000, 1500, 3000]) {
            let nodes = [("c", weight), ("a", weight), ("idle", 0), ("d", weight)];
            let mut ring = PointRing::new(layout.clone()).with_nodes(nodes).unwrap();
            assert_matches_sorted_list(&ring, &layout);
            ring.add(Node::weighted("b", weight)).unwrap();
            assert_matches_sorted_list(&ring, &layout);
            ring.remove("a").unwrap();
            assert_matches_sorted_list(&ring, &layout);
        }
    }
}

#[test]
fn in_place_edits_agree_with_a_sorted_list() {
    for (distort, seed) in DISTORTIONS.into_iter().zip(0..) {
        let layout = DistortedLayout::<u32> { distort, width: PhantomData };
        let make_node = |id: u64| Node::weighted(id.to_string(), 1 + id as u32 % 4);
        let mut ring = PointRing::new(layout.clone()).with_nodes((0..60).map(make_node)).unwrap();
        for step in 0..300 {
            let mut nodes = ring.nodes().to_vec();
            let index = (draw(seed, step) % nodes.len() as u64) as usize;
            let (node, new_node) = (nodes[index].clone(), make_node(100 + step));
            match draw(100 + seed, step) % 5 {
                0 => ring.add(new_node),
                1 => ring.remove(node.name()).map(drop),
                2 => ring.update_node(if node.is_down() { node.up() } else { node.down() }),
                3 => ring.update_node(node.with_weight(step as u32 % 5)),
                _ => {
                    nodes.remove(index);
                    nodes.insert(index / 2, new_node);
                    ring.sync_nodes(nodes)
                }
            }
            .unwrap();
            assert_matches_sorted_list(&ring, &layout);
        }
    }
}

#[test]
fn narrow_positions_agree_with_a_sorted_list() {
    check_builds_and_changes::<u32>();
}

#[test]
fn wide_positions_agree_with_a_sorted_list() {
    check_builds_and_changes::<u64>();
}
