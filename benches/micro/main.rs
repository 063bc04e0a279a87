//! Criterion benchmarks of every algorithm in the catalogue. An ID is `group/algorithm/nodes`.

mod bounded;
mod fixture;
mod lookups;
mod membership;
mod replicas;
mod worst_cases;

use std::time::Duration;

use criterion::Criterion;
use ringlab_measure::sample::{KEY_BYTES, Keys};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(200))
        .nresamples(2000)
        .configure_from_args();
    let keys = Keys::random(1, 1 << 15, KEY_BYTES);
    let keys = keys.slices();
    lookups::bench_lookups(&mut criterion, &keys);
    membership::bench_changes(&mut criterion);
    membership::bench_ring_map(&mut criterion);
    replicas::bench_fallbacks(&mut criterion, &keys);
    replicas::bench_zones(&mut criterion, &keys);
    worst_cases::bench_worst_cases(&mut criterion, &keys);
    bounded::bench_bounded_loads(&mut criterion, &keys);
    criterion.final_summary();
}
