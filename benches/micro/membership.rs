//! Builds and membership changes. Compare each change with `build` of the same algorithm and size.

use std::{cell::LazyCell, mem};

use criterion::{BatchSize, BenchmarkId, Criterion};
use ringlab_catalog::Spec;
use ringlab_core::{Node, Ring, RingMap};
use ringlab_measure::TimedRing;

use crate::fixture::{NODE_COUNTS, bench, build_ring, create_nodes, list_cases};

pub(crate) fn bench_changes(criterion: &mut Criterion) {
    for (algo, node_count) in list_cases(&NODE_COUNTS) {
        let nodes = LazyCell::new(|| create_nodes(node_count));
        let id = ("build", algo.name, node_count);
        bench(criterion, id, 1, || &*nodes, |nodes| build_ring(algo.name, nodes));

        let ring = LazyCell::new(|| build_ring(algo.name, &nodes));
        let mut bench_change = |group: &str, change: &dyn Fn(&mut dyn TimedRing)| {
            let id = BenchmarkId::new(algo.name, node_count);
            criterion.benchmark_group(group).bench_function(id, |bencher| {
                let setup = || ring.clone_boxed();
                bencher.iter_batched_ref(
                    setup,
                    |ring| change(&mut **ring),
                    BatchSize::PerIteration,
                );
            });
        };
        bench_change("add", &|ring| ring.add(Node::new("added")).unwrap());
        bench_change("remove", &|ring| drop(ring.remove(nodes[node_count / 2].name()).unwrap()));
    }
}

pub(crate) fn bench_ring_map(criterion: &mut Criterion) {
    for (algo, node_count) in list_cases(&[100, 1000, 10_000]) {
        let nodes = create_nodes(node_count);
        let create_map = || {
            let ring = Spec::new(algo).sized_for(node_count).ring().with_nodes(&nodes).unwrap();
            RingMap::from_ring(ring, |_| ())
        };

        // Each iteration syncs the list that the previous one did not.
        let mut bench_sync = |group, edit: fn(&mut [Node])| {
            let mut edited = nodes.clone();
            edit(&mut edited);
            let (mut next, mut current) = (&edited, &nodes);
            bench(criterion, (group, algo.name, node_count), 1, create_map, |map| {
                mem::swap(&mut next, &mut current);
                map.sync(current, |_| ()).unwrap()
            });
        };
        bench_sync("sync-unchanged", |_| ());
        bench_sync("sync-one-replaced", |nodes| nodes[nodes.len() / 2] = Node::new("replacement"));
        if algo.capabilities().any_order {
            bench_sync("sync-reordered", <[Node]>::reverse);
        }

        let (name, mut is_down) = (nodes[node_count / 2].name(), false);
        bench(criterion, ("mark-down-or-up", algo.name, node_count), 1, create_map, |map| {
            is_down = !is_down;
            if is_down { map.mark_down(name) } else { map.mark_up(name) }.unwrap();
        });
    }
}
