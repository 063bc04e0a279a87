//! The best that any placement of replicas can do on a cluster.
//!
//! Shares in proportion to weight may be unreachable: no node holds two replicas of a key, and no
//! zone gets another replica while a zone with a spare node has fewer.

use ahash::AHashMap;
use ringlab_core::{Node, fair_shares};

/// This many bisections exceed the precision of an `f64`.
const BISECTION_COUNT: usize = 100;

/// Returns, for each node, the share of keys that it holds a replica of, when nodes fill in
/// proportion to weight as far as the constraints allow.
pub fn replica_shares(nodes: &[Node], replica_count: usize) -> Vec<f64> {
    let expected_shares = fair_shares(nodes);
    if replica_count == 1 {
        return expected_shares;
    }
    let zones = zones(nodes);
    let replica_count = replica_count.min(zones.iter().map(Vec::len).sum());
    let in_rounds = |rounds: usize| zones.iter().map(|zone| zone.len().min(rounds)).sum::<usize>();
    let rounds =
        (1..=replica_count).take_while(|&rounds| in_rounds(rounds) <= replica_count).count();

    let held_at = |zone: &[usize], level: f64| {
        zone.iter().map(|&node| (expected_shares[node] * level).min(1.0)).sum::<f64>()
    };
    let bounded = |zone: &[usize], level: f64| {
        held_at(zone, level).clamp(zone.len().min(rounds) as f64, zone.len().min(rounds + 1) as f64)
    };
    // At this level every node holds every key.
    let full = expected_shares
        .iter()
        .filter(|&&share| share > 0.0)
        .fold(1.0, |full: f64, share| full.max(1.0 / share));
    let level = find_level(replica_count as f64, full, |level| {
        zones.iter().map(|zone| bounded(zone, level)).sum()
    });

    let mut held = vec![0.0; nodes.len()];
    for zone in &zones {
        let level = find_level(bounded(zone, level), full, |level| held_at(zone, level));
        zone.iter().for_each(|&node| held[node] = (expected_shares[node] * level).min(1.0));
    }
    held
}

/// Returns the lowest max/mean load that these weights and zones allow, and the index of a node
/// that has it.
pub fn lowest_max_load(nodes: &[Node], replica_count: usize) -> (f64, usize) {
    let held = replica_shares(nodes, replica_count);
    let total: f64 = held.iter().sum();
    let ratios = held
        .iter()
        .zip(fair_shares(nodes))
        .zip(0..)
        .filter(|((_, expected_shares), _)| *expected_shares > 0.0);
    let ratios =
        ratios.map(|((held, expected_shares), node)| (held / (expected_shares * total), node));
    ratios.reduce(|max, next| if next.0 > max.0 { next } else { max }).unwrap_or((1.0, 0))
}

/// Returns the indices of each zone's live nodes, in order of first appearance. Nodes without a
/// zone form one zone.
pub fn zones(nodes: &[Node]) -> Vec<Vec<usize>> {
    let mut zone_ids = AHashMap::new();
    let mut zones: Vec<Vec<usize>> = Vec::new();
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.weight() > 0) {
        let zone_id = *zone_ids.entry(node.zone()).or_insert(zones.len());
        zones.resize_with(zone_ids.len(), Vec::new);
        zones[zone_id].push(index);
    }
    zones
}

/// Returns the lowest level up to `full` at which the nondecreasing `held` reaches `target`.
fn find_level(target: f64, full: f64, held: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (0.0, full);
    for _ in 0..BISECTION_COUNT {
        let middle = f64::midpoint(low, high);
        (low, high) = if held(middle) < target { (middle, high) } else { (low, middle) };
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(actual: &[f64], expected: &[f64]) {
        let is_close = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9);
        assert!(is_close, "{actual:?}");
    }

    #[test]
    fn heavy_node_holds_each_key_at_most_once() {
        let nodes = [("a", 8), ("b", 1), ("c", 1), ("d", 0)].map(Node::from);
        assert_close(&replica_shares(&nodes, 2), &[1.0, 0.5, 0.5, 0.0]);
        assert_close(&replica_shares(&nodes, 5), &[1.0, 1.0, 1.0, 0.0]);
        assert_close(&[lowest_max_load(&nodes, 2).0], &[2.5]);
    }

    #[test]
    fn zones_bound_replica_shares() {
        let node = |(name, zone)| Node::new(name).in_zone(zone);
        let nodes =
            [("a", "x"), ("b", "x"), ("c", "x"), ("d", "x"), ("e", "y"), ("f", "z")].map(node);
        assert_close(&replica_shares(&nodes, 3), &[0.25, 0.25, 0.25, 0.25, 1.0, 1.0]);
        assert_close(&replica_shares(&nodes, 2), &[0.25, 0.25, 0.25, 0.25, 0.5, 0.5]);
        assert_close(&replica_shares(&nodes, 4), &[0.5, 0.5, 0.5, 0.5, 1.0, 1.0]);
        assert_eq!(lowest_max_load(&nodes, 3).1, 4);
    }
}
