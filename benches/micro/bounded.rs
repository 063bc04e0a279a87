//! Bounded loads with 1,000 requests in flight, a fifth of them for one key.

use std::{collections::VecDeque, sync::Arc};

use criterion::Criterion;
use ringlab_bounded::BoundedLoads;
use ringlab_core::math::draw;
use ringlab_measure::TimedRing;

use crate::fixture::{bench, build_ring, create_nodes, list_cases};

const IN_FLIGHT_COUNT: usize = 1000;
const BOUND_PERCENT: u32 = 125;

pub(crate) fn bench_bounded_loads(criterion: &mut Criterion, keys: &[&[u8]]) {
    let requests: Vec<&[u8]> = (0..keys.len())
        .map(|i| keys[if draw(2, i as u64).is_multiple_of(5) { 0 } else { i }])
        .collect();
    let cases = list_cases(&[10, 100, 1000]).filter(|(algo, _)| algo.capabilities().copies);
    for (algo, node_count) in cases {
        let setup = || Arc::<dyn TimedRing>::from(build_ring(algo.name, &create_nodes(node_count)));
        bench(criterion, ("bounded", algo.name, node_count), requests.len(), setup, |ring| {
            let mut loads = BoundedLoads::new(ring.clone(), BOUND_PERCENT).unwrap();
            let mut tickets = VecDeque::new();
            for key in &requests {
                tickets.push_back(loads.admit(key).unwrap());
                if tickets.len() > IN_FLIGHT_COUNT {
                    loads.release(tickets.pop_front().unwrap());
                }
            }
            loads.in_flight().max()
        });
    }
}
