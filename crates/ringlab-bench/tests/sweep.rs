//! Tests the sweep through the public interface, by reading `measurements.csv`.

use std::collections::HashMap;

use ringlab_bench::{
    BenchmarkConfig, BenchmarkOutput, ContradictionKind, Implementation, Requirements,
    SweepOptions,
    ringlab_core::{Balance, BucketRing, Buckets, Capabilities, Movement, Tier, math},
    run_custom_sweep,
};
use ringlab_catalog::Algorithm;
use ringlab_vnode::VnodeRing;

const KEY_COUNT: f64 = 100_000.0;

struct SweepRun {
    output: BenchmarkOutput,
    rows: Vec<HashMap<String, String>>,
}

impl SweepRun {
    fn new(implementations: Vec<Implementation>, node_counts: &[usize]) -> Self {
        let node_counts = node_counts.to_vec();
        Self::with_options(&SweepOptions {
            implementations,
            node_counts,
            ..SweepOptions::default()
        })
    }

    fn with_options(options: &SweepOptions) -> Self {
        let config = BenchmarkConfig { is_quick: true, ..BenchmarkConfig::default() };
        let output = run_custom_sweep(config, options, &|_| {}).unwrap();
        let directory = tempfile::tempdir().unwrap();
        output.save(directory.path()).unwrap();
        let mut reader = csv::Reader::from_path(directory.path().join("measurements.csv")).unwrap();
        Self { output, rows: reader.deserialize().map(Result::unwrap).collect() }
    }

    #[track_caller]
    fn get_field(&self, algorithm: &str, node_count: usize, metric: &str, column: &str) -> &str {
        let expected = [algorithm, &node_count.to_string(), metric];
        let is_match = |row: &&HashMap<String, String>| {
            ["algorithm", "node_count", "metric"].map(|column| row[column].as_str()) == expected
        };
        &self.rows.iter().find(is_match).expect("the row exists")[column]
    }

    #[track_caller]
    fn get_median(&self, algorithm: &str, node_count: usize, metric: &str) -> f64 {
        self.get_field(algorithm, node_count, metric, "median").parse().unwrap()
    }
}

fn parse_specs(specs: &[&str]) -> Vec<Implementation> {
    specs.iter().map(|spec| Implementation::from_spec(spec).unwrap()).collect()
}

#[track_caller]
fn assert_within(actual: f64, expected: f64, relative_tolerance: f64) {
    assert!((actual / expected - 1.0).abs() < relative_tolerance, "{actual}, expected {expected}");
}

#[test]
fn rows_match_theory() {
    let run = SweepRun::new(
        parse_specs(&["vnode:vnodes=40", "jump", "rendezvous", "modulo"]),
        &[64, 256],
    );
    for node_count in [64, 256] {
        let get_median = |algorithm, metric| run.get_median(algorithm, node_count, metric);
        let n = node_count as f64;
        let noise = ((n - 1.0) / KEY_COUNT).sqrt();
        let ring_std_dev = ((n - 1.0) / (40.0 * n + 1.0)).sqrt();
        assert_within(get_median("jump", "sampling_std_dev"), noise, 1e-6);
        assert_within(get_median("jump", "std_dev"), noise, 0.15);
        assert_within(get_median("vnode:vnodes=40", "std_dev"), ring_std_dev.hypot(noise), 0.15);
        assert_within(get_median("jump", "remap_on_add"), 1.0 / (n + 1.0), 0.12);
        assert_within(get_median("modulo", "remap_on_add"), n / (n + 1.0), 0.01);
        assert_within(get_median("rendezvous", "remap_on_remove"), 1.0 / n, 0.12);
        // The last node takes the removed one's bucket, so its own keys are remapped too.
        assert_within(get_median("jump", "remap_on_remove"), 2.0 / n, 0.12);
        assert_eq!(get_median("rendezvous", "excess_remap_on_remove"), 0.0);
    }
    assert!(
        run.output.contradictions.is_empty()
            && run.output.summary.starts_with("- 64 nodes: rendezvous.")
    );
}

/// Figure 2 of Lamping and Veach, arXiv:1406.2294, gives the standard deviation of a node's share.
#[test]
fn hash_ring_matches_the_published_standard_deviations() {
    let published = [
        ("vnode:vnodes=1", 0.997_906),
        ("vnode:vnodes=10", 0.315_181),
        ("vnode:vnodes=100", 0.099_699_6),
    ];
    let run = SweepRun::new(parse_specs(&published.map(|row| row.0)), &[1000]);
    for (spec, expected) in published {
        let [total, noise] =
            ["std_dev", "sampling_std_dev"].map(|metric| run.get_median(spec, 1000, metric));
        assert_within((total * total - noise * noise).sqrt(), expected, 0.06);
    }
}

/// Declares even balance and minimal remap. It sends `BIAS_PPM` keys per million to bucket 0, and
/// scales the rest, which remaps about half of them on any change.
#[derive(Clone)]
struct Dishonest<const BIAS_PPM: u64>(u32);

impl<const BIAS_PPM: u64> Buckets for Dishonest<BIAS_PPM> {
    const CAPABILITIES: Capabilities =
        Capabilities { any_order: true, ..Capabilities::new(Movement::Minimal, Balance::Even) };

    fn new(count: u32, _: Tier) -> Self {
        Self(count.max(1))
    }

    fn bucket(&self, hash: u64) -> u32 {
        if math::mix(hash) % 1_000_000 < BIAS_PPM {
            0
        } else {
            math::scale(hash, self.0.into()) as u32
        }
    }
}

#[test]
fn false_declarations_are_reported_and_never_recommended() {
    use ContradictionKind::{Balance, OrderIndependence, RemapOnAdd, RemapOnRemove};

    let run = SweepRun::new(
        vec![
            Implementation::from_ring("biased", BucketRing::<Dishonest<1000>>::default()),
            Implementation::from_ring("unbiased", BucketRing::<Dishonest<0>>::default()),
            Implementation::from_ring("honest", VnodeRing::default()),
        ],
        &[1000],
    );
    let list_kinds = |name: &str| {
        let contradictions =
            run.output.contradictions.iter().filter(|found| found.algorithm == name);
        contradictions.map(|found| found.kind).collect::<Vec<_>>()
    };
    assert_eq!(list_kinds("biased"), [RemapOnAdd, RemapOnRemove, OrderIndependence, Balance]);
    assert_eq!(list_kinds("unbiased"), [RemapOnAdd, RemapOnRemove, OrderIndependence]);
    assert_eq!(list_kinds("honest"), []);
    assert!(run.output.contradictions.iter().all(|found| !found.is_built_in_defect));
    // 0.1% of the keys is one node's expected load.
    assert_within(run.get_median("biased", 1000, "max_to_mean"), 2.0, 0.15);
    assert!(run.get_median("biased", 1000, "key_space_max_to_mean") > 1.2);
    assert!(
        run.output.summary.starts_with("- 1,000 nodes: honest.")
            && run.output.summary.contains("biased declares")
    );
}

#[test]
fn every_catalogue_name_is_measured_and_meets_its_declaration() {
    let mut specs = Vec::from_iter(Algorithm::all().map(|algo| algo.name));
    specs.push("modulo:hash=identity");
    let run = SweepRun::new(parse_specs(&specs), &[12]);
    assert!(run.output.contradictions.is_empty(), "{:?}", run.output.contradictions);
    for spec in specs {
        assert!(
            run.get_median(spec, 12, "max_to_mean") >= 1.0
                && run.get_median(spec, 12, "latency_ns") > 0.0
        );
    }
}

#[test]
fn unsupported_cell_has_its_reason() {
    let run = SweepRun::with_options(&SweepOptions {
        implementations: parse_specs(&["jump", "maglev", "rendezvous"]),
        node_counts: vec![30],
        weights: vec![1, 2, 4],
        replica_count: 3,
        ..SweepOptions::default()
    });
    assert!(run.get_field("jump", 30, "error", "note").contains("weight"));
    assert!(run.get_field("maglev", 30, "error", "note").contains("replica"));
    assert_within(run.get_median("rendezvous", 30, "remap_on_add"), 2.0 / 72.0, 0.1);
}

#[test]
fn clear_cost_gap_breaks_a_tie_on_balance_and_remap() {
    let run = SweepRun::with_options(&SweepOptions {
        implementations: parse_specs(&["rendezvous", "jumpback"]),
        node_counts: vec![2000],
        requirements: Requirements::from_stated([]),
        ..SweepOptions::default()
    });
    // Memory alone decides this, should the timings be disturbed.
    assert!(run.output.summary.starts_with("- 2,000 nodes: jumpback."), "{}", run.output.summary);
}
