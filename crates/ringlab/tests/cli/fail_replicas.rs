use std::collections::{BTreeMap, BTreeSet};

use ringlab_catalog::Spec;
use ringlab_core::{KeyHasher, Ring, Xxh3};
use ringlab_measure::{Copysets, Placement};

use crate::sandbox::{
    Sandbox, assert_close, count_by_node, find_diagnostic, get_diagnostic, to_number,
};

/// Returns each request of `keys.txt`, with its three replicas.
fn locate_replicas(sandbox: &Sandbox, options: &str) -> Vec<(String, Vec<String>)> {
    let lines = sandbox.run_text(&format!("locate --copies 3 --keys keys.txt {options}"));
    let request = |line: &str| {
        let (key, nodes) = line.split_once('\t').unwrap();
        (key.into(), nodes.split('\t').map(String::from).collect())
    };
    lines.lines().map(request).collect()
}

/// Fails, through the options `failure`, the nodes of `racks.csv` whose lines `has_failed` accepts.
fn assert_matches_locate(options: &str, failure: &str, has_failed: fn(&str) -> bool) {
    let sandbox = Sandbox::new();
    let list = sandbox.read("racks.csv");
    let rest: Vec<&str> = list.lines().filter(|line| !has_failed(line)).collect();
    sandbox.write("rest.csv", rest.join("\n"));
    let is_up = |node: &&String| rest.iter().any(|line| line.starts_with(&format!("{node},")));
    let [before, after] = ["racks.csv", "rest.csv"]
        .map(|nodes| locate_replicas(&sandbox, &format!("--nodes {nodes} {options}")));
    let command = format!("fail --nodes racks.csv --copies 3 --keys keys.txt {options} {failure}");
    let row = &sandbox.run_json(&command)["algorithms"][0];

    let keys: BTreeMap<_, _> =
        before.iter().zip(&after).map(|(a, b)| (&a.0, (&a.1, &b.1))).collect();
    let (mut senders, mut receivers, mut created, mut lost) = (Vec::new(), Vec::new(), 0.0, 0.0);
    for (old, new) in keys.values() {
        let sender = old.iter().find(is_up);
        lost += f64::from(sender.is_none());
        for receiver in new.iter().filter(|node| !old.contains(node)) {
            created += 1.0;
            senders.extend(sender);
            receivers.extend(sender.and(Some(receiver)));
        }
    }
    assert_close(&row["keys_lost"], lost / keys.len() as f64);
    assert_close(&row["moved"], created / (3 * keys.len()) as f64);

    let (sends, receives) = (count_by_node(senders), count_by_node(receivers));
    let loads = count_by_node(after.iter().flat_map(|request| &request.1));
    let expected_load = 3.0 * 6000.0 / 24.0;
    let survivors = row["survivors"].as_array().unwrap();
    assert_eq!(survivors.len(), rest.len() - 1);
    for survivor in survivors {
        let get_count = |counts: &BTreeMap<&str, f64>| {
            counts.get(survivor["name"].as_str().unwrap()).copied().unwrap_or(0.0)
        };
        assert_close(&survivor["sends"], get_count(&sends));
        assert_close(&survivor["receives"], get_count(&receives));
        assert_close(&survivor["load_after"], get_count(&loads) / expected_load);
    }
    assert_close(&row["survivor_peak"], loads.into_values().fold(0.0, f64::max) / expected_load);

    let sets: BTreeSet<BTreeSet<_>> = before.iter().map(|it| it.1.iter().collect()).collect();
    assert_eq!(row["copysets"], sets.len());
    assert_close(&row["loss_chance"], sets.len() as f64 / 2024.0);
}

#[test]
fn metrics_match_locate() {
    let in_r1 = |line: &str| line.ends_with("r1");
    let named: String = (1..=9).map(|node| format!("--node db-{node} ")).collect();
    let is_named = |line: &str| line.as_bytes()[4] == b',' && line.starts_with("db-");
    for algo in ["vnode", "rendezvous", "slots"] {
        let zoned = format!("--algo {algo} --zones rack");
        assert_matches_locate(&zoned, "--zone r1", in_r1);
        assert_matches_locate(&zoned, "--node db-2", |line| line.starts_with("db-2,"));
        assert_matches_locate(&format!("--algo {algo}"), named.trim_end(), is_named);
    }
}

#[test]
fn program_that_ignores_zones_loses_keys_and_is_replaced() {
    let program = env!("CARGO_BIN_EXE_ringlab");
    let output = Sandbox::new().run_bytes(&format!(
        "fail --nodes racks.csv --zones rack --zone r1 --copies 3 --keys keys.txt --algo vnode --json -- \
         {program} locate --algo rendezvous --copies {{copies}} --nodes {{nodes}}"
    ));
    let json: serde_json::Value = serde_json::from_slice(&output).unwrap();
    assert!(to_number(&get_diagnostic(&json, "keys_lost")["share"]) > 0.0);
    assert_eq!(json["verdict"]["gains"], serde_json::json!(["zones"]));
}

#[test]
fn even_placement_has_most_copysets() {
    let hashes: Vec<u64> =
        (0..1_000_000).map(|id| Xxh3.hash(format!("obj/{id}").as_bytes())).collect();
    let copysets = |spec: &str, hashes: &[u64]| {
        let nodes = (0..24).map(|id| format!("db-{id}"));
        let ring = spec.parse::<Spec>().unwrap().ring().with_nodes(nodes).unwrap();
        Copysets::from_placement(&Placement::from_hashes_replicated(&ring, hashes, 3).unwrap())
            .count()
    };
    // These few keys already use every set of three.
    assert_eq!(copysets("rendezvous", &hashes[..50_000]), 2024);
    for (vnodes, count) in [(160, 1627), (16, 313), (4, 83), (1, 24)] {
        assert_eq!(copysets(&format!("vnode:vnodes={vnodes}"), &hashes), count);
    }
}

#[test]
fn data_loss_probability_is_for_the_stated_key_count() {
    let sandbox = Sandbox::new();
    let options = "--nodes 600 --copies 3 --algo rendezvous,vnode --keys keys.txt";
    let json = sandbox.run_json(&format!("fail {options} --key-count 20000000"));
    assert_eq!(get_diagnostic(&json, "data_loss")["key_count"], 20_000_000);
    // Counted from `locate` on 20 million keys.
    for (index, expected) in [0.428, 0.002_65].into_iter().enumerate() {
        let actual = to_number(&json["algorithms"][index]["loss_chance"]);
        assert!((actual / expected - 1.0).abs() < 0.01, "{actual}, expected {expected}");
    }
}

#[test]
fn extrapolated_copyset_count_matches_count_on_more_keys() {
    let hashes = ringlab_measure::sample::hashes(1, 600_000);
    for (spec, weights) in [("vnode", [1, 1]), ("slots", [1, 1]), ("rendezvous", [1, 3])] {
        let nodes = ringlab_measure::sample::weighted_cluster(1, weights.repeat(100));
        let ring = spec.parse::<Spec>().unwrap().ring().with_nodes(nodes).unwrap();
        let collect = |hashes| {
            Copysets::from_placement(&Placement::from_hashes_replicated(&ring, hashes, 3).unwrap())
        };
        let ratio = collect(&hashes[..100_000]).extrapolate_count(600_000)
            / collect(&hashes).count() as f64;
        assert!((ratio - 1.0).abs() < 0.03, "{spec}: {ratio}");
    }
}

#[test]
fn failure_that_leaves_one_replica_is_reported() {
    let options = "--nodes unequal-zones.csv --copies 3 --zones rack --zone r2 --zone r3";
    let json =
        Sandbox::new().run_json(&format!("fail {options} --keys keys.txt --algo rendezvous"));
    assert_close(&get_diagnostic(&json, "one_replica_left")["share"], 1.0);
    assert_eq!(find_diagnostic(&json, "keys_lost"), None);
}

#[test]
fn zone_column_is_quoted_for_a_shell() {
    let sandbox = Sandbox::new();
    sandbox.write("nodes.csv", "name,Availability Zone\na,x\nb,x\nc,y\n");
    sandbox.assert_rejects("fail --nodes nodes.csv --zone x", &["--zones 'Availability Zone'"]);
    let text = sandbox
        .run_unwrapped("fail --nodes nodes.csv --copies 2 --keys keys.txt --algo rendezvous");
    assert!(
        text.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .contains("--zones 'Availability Zone'")
    );
}
