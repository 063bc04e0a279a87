//! Complete fallback orders, and replicas across zones.

use criterion::Criterion;
use ringlab_catalog::{Algorithm, Spec};
use ringlab_core::{Node, Ring};
use ringlab_zones::Zoned;

use crate::fixture::{bench, build_ring, create_nodes, list_cases};

pub(crate) fn bench_fallbacks(criterion: &mut Criterion, keys: &[&[u8]]) {
    for (algo, node_count) in list_cases(&[100, 1000, 10_000]) {
        let setup = || build_ring(algo.name, &create_nodes(node_count));
        let mut keys = keys.iter().cycle();
        bench(criterion, ("fallbacks", algo.name, node_count), 1, setup, |ring| {
            ring.fallbacks(keys.next().unwrap()).count()
        });
    }
}

/// Times replicas with and without zones. A group is named for its layout and replica count.
pub(crate) fn bench_zones(criterion: &mut Criterion, keys: &[&[u8]]) {
    const NODE_COUNT: usize = 1000;
    let layouts: [(&str, &[usize]); 3] =
        [("none", &[]), ("500-300-200", &[500, 300, 200]), ("1-1-1-997", &[1, 1, 1, 997])];
    let keys = &keys[..1024];
    for algo in Algorithm::native().filter(|algo| algo.capabilities().copies) {
        for (layout, zone_sizes) in layouts {
            let setup = || -> Box<dyn Ring> {
                let ring = Spec::new(algo).sized_for(NODE_COUNT).ring();
                let ring = ring.with_nodes(assign_zones(create_nodes(NODE_COUNT), zone_sizes));
                match zone_sizes {
                    [] => Box::new(ring.unwrap()),
                    _ => Box::new(Zoned::new(ring.unwrap()).unwrap()),
                }
            };
            for replica_count in [3, 4, 5, 8] {
                let group = format!("zones-{layout}-{replica_count}-replicas");
                let mut indices = vec![0; replica_count];
                bench(criterion, (&group, algo.name, NODE_COUNT), keys.len(), setup, |ring| {
                    keys.iter().map(|key| ring.copies(key, &mut indices).unwrap()).sum::<usize>()
                });
            }
        }
    }
}

fn assign_zones(mut nodes: Vec<Node>, zone_sizes: &[usize]) -> Vec<Node> {
    let zones = zone_sizes.iter().enumerate().flat_map(|(zone, &size)| vec![zone; size]);
    for (node, zone) in nodes.iter_mut().zip(zones) {
        *node = node.clone().in_zone(zone.to_string());
    }
    nodes
}
