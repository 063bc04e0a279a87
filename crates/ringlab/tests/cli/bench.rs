use std::{collections::BTreeMap, fs};

use ringlab_bench::BenchmarkConfig;
use ringlab_measure::sample;

use crate::sandbox::Sandbox;

/// The files that hold timings, or whose selected series depend on them.
const TIMED_FILE_PREFIXES: [&str; 10] = [
    "balance",
    "build",
    "latency",
    "measurements",
    "overview",
    "proxies",
    "remap",
    "replicas",
    "scorecard",
    "tradeoff",
];

/// Returns the rows of a sweep's CSV file that are not timings.
fn read_untimed_rows(sandbox: &Sandbox, path: &str) -> Vec<String> {
    sandbox.read(path).lines().filter(|line| !line.contains("_ns,")).map(String::from).collect()
}

#[test]
fn quick_run_is_complete_and_reproducible() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("again")).unwrap();
    sandbox.write("again/mine.csv", "mine");
    let summary = sandbox.run_text("bench --quick");
    sandbox.run_text("bench --quick --out again");
    assert_eq!(sandbox.read("again/mine.csv"), "mine");

    let read = |name: &str| sandbox.read(&format!("results/quick/{name}"));
    let (markdown, manifest) = (read("README.md"), read(".ringlab-files"));
    for name in manifest.lines().filter(|name| name.ends_with(".svg") || name.ends_with(".csv")) {
        let content = read(name);
        assert!(markdown.contains(&format!("]({name})")) && !content.contains("NaN"), "{name}");
        let is_timed = TIMED_FILE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        assert!(is_timed || content == sandbox.read(&format!("again/{name}")), "{name} differs");
    }
    let measurements = read_untimed_rows(&sandbox, "results/quick/measurements.csv");
    assert_eq!(measurements, read_untimed_rows(&sandbox, "again/measurements.csv"));

    let sections =
        ["| use case |", "## Measurements", "## Charts", "## The algorithms", "## Other"];
    assert!(sections.map(|section| markdown.find(section).unwrap()).is_sorted());
    let documented_headers = [
        (
            "overview-picks.csv",
            "case,algorithm,nodes,peak_to_mean,figure,value,default_value,setting",
        ),
        (
            "scorecard.csv",
            "algorithm,nodes,keys,deviation,noise_floor,moved_on_join,least_moved_on_join,lookup_ns,cold_lookup_ns",
        ),
    ];
    for (name, header) in documented_headers {
        assert_eq!(read(name).lines().next(), Some(header));
    }

    let comparison = sandbox.run_json("compare --nodes 100");
    let winner = comparison["verdict"]["winner"]["name"].as_str().unwrap();
    assert!(summary.starts_with(&format!("- Cache clients (100 nodes): {winner}.")), "{summary}");

    // The command in a use case's row measures the same cells.
    let row = markdown.lines().find(|line| line.contains("replicated store")).unwrap();
    let command = row.split('`').nth(1).unwrap().strip_prefix("ringlab ").unwrap();
    sandbox.run_text(command);
    let sweep_rows = read_untimed_rows(&sandbox, "results/custom/measurements.csv");
    assert!(
        read_untimed_rows(&sandbox, "results/quick/replicas.csv")
            .iter()
            .all(|row| sweep_rows.contains(row))
    );
}

#[test]
fn sweep_matches_locate() {
    const NODE_COUNT: usize = 8;
    const SPEC: &str = "vnode:vnodes=20";
    let sandbox = Sandbox::new();
    sandbox.run_text(&format!(
        "bench --quick --algo {SPEC} --algo nginx-consistent --nodes {NODE_COUNT} --keys keys.txt"
    ));
    let csv = sandbox.read("results/custom/measurements.csv");
    assert!(!sandbox.path("results/quick").exists());

    for spec in [SPEC, "nginx-consistent"] {
        let (mut max_loads, mut remaps) = (Vec::new(), Vec::new());
        for trial_index in 0..5 {
            let mut nodes =
                sample::cluster(BenchmarkConfig::default().trial_seed(trial_index), NODE_COUNT);
            let locate_keys = |nodes: &[ringlab_core::Node]| {
                sandbox.write(
                    "trial.txt",
                    nodes.iter().map(|node| format!("{node}\n")).collect::<String>(),
                );
                sandbox.locate_owners(spec, "trial.txt")
            };
            let before = locate_keys(&nodes);
            nodes.remove((NODE_COUNT - 1) / 2);
            let after = locate_keys(&nodes);

            let mut key_counts = BTreeMap::<&str, usize>::new();
            before.values().for_each(|owner| *key_counts.entry(owner).or_default() += 1);
            let key_count = before.len() as f64;
            max_loads.push((key_counts.values().max().unwrap() * NODE_COUNT) as f64 / key_count);
            remaps.push(
                before.iter().filter(|&(key, owner)| after[key] != *owner).count() as f64
                    / key_count,
            );
        }
        for (metric, mut values) in [("max_to_mean", max_loads), ("remap_on_remove", remaps)] {
            values.sort_by(f64::total_cmp);
            let prefix = format!("{spec},{NODE_COUNT},{metric},");
            let fields = csv.lines().find_map(|line| line.strip_prefix(&prefix)).unwrap();
            let median: f64 = fields.split(',').next().unwrap().parse().unwrap();
            assert!((median - values[2]).abs() < 1e-6, "{prefix} {median}, expected {values:?}");
        }
    }
}

#[test]
fn contradiction_on_user_keys_is_reported_without_failing() {
    let sandbox = Sandbox::new();
    sandbox.write("even.txt", (0..2000).map(|id| format!("{}\n", 2 * id)).collect::<String>());
    let summary =
        sandbox.run_text("bench --quick --algo modulo:hash=identity --nodes 4 --keys even.txt");
    assert!(
        summary.contains("modulo:hash=identity declares") && summary.contains("2.000"),
        "{summary}"
    );
}

#[test]
fn invalid_arguments_are_rejected() {
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "mine");
    let cases: [(&str, &[&str]); 9] = [
        ("--out keys.txt/results", &["keys.txt/results", "--out"]),
        ("--out .", &["README.md"]),
        ("--nodes 0", &["node count"]),
        ("--nodes nodes.txt", &["--nodes", "compare"]),
        ("--weights 1,0", &["weight"]),
        ("--nodes 2 --copies 3", &["3 replicas"]),
        ("--algo jump --algo jump", &["jump", "twice"]),
        ("--algo nonesuch", &["nonesuch", "rendezvous"]),
        ("--quick --algo jump --nodes 5 --weights 1,2", &["jump", "weight"]),
    ];
    for (arguments, words) in cases {
        sandbox.assert_rejects(&format!("bench {arguments}"), words);
    }
    assert_eq!(sandbox.read("README.md"), "mine");
}
