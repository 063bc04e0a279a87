//! Replicas, zones, schedules and rolling deployments.

use std::collections::BTreeMap;

use serde_json::Value;

use super::helpers::{find_diagnostic, read_haproxy_config};
use crate::sandbox::{Sandbox, assert_close};

/// The replicas of each distinct key.
type Replicas = BTreeMap<String, Vec<String>>;

fn locate(sandbox: &Sandbox, options: &str, nodes: &str) -> Replicas {
    let lines = sandbox.run_text(&format!("locate {options} --nodes {nodes} --keys keys.txt"));
    let parse_row = |line: &str| {
        let mut fields = line.split('\t').map(String::from);
        (fields.next().unwrap(), fields.collect())
    };
    lines.lines().map(parse_row).collect()
}

/// Returns the key and node of each replica that must be created.
fn list_new_replicas<'a>(before: &Replicas, after: &'a Replicas) -> Vec<(&'a str, &'a str)> {
    let pairs = after.iter().flat_map(|(key, nodes)| nodes.iter().map(move |node| (key, node)));
    pairs
        .filter(|(key, node)| !before[*key].contains(node))
        .map(|(key, node)| (&**key, &**node))
        .collect()
}

fn compute_remap(before: &Replicas, after: &Replicas) -> f64 {
    list_new_replicas(before, after).len() as f64
        / after.values().map(Vec::len).sum::<usize>() as f64
}

/// Asserts the remap of each step, their sum, and the remap of a single direct step.
#[track_caller]
fn assert_steps(plan: &Value, clusters: &[Replicas]) {
    let expected: Vec<f64> =
        clusters.windows(2).map(|pair| compute_remap(&pair[0], &pair[1])).collect();
    assert_eq!(plan["steps"].as_array().unwrap().len(), expected.len());
    for (step, &moved) in expected.iter().enumerate() {
        assert_close(&plan["steps"][step]["moved"], moved);
    }
    assert_close(&plan["total_moved"], expected.iter().sum());
    assert_close(&plan["moved"], compute_remap(&clusters[0], &clusters[clusters.len() - 1]));
}

fn format_pods(indices: impl Iterator<Item = usize>) -> String {
    indices
        .map(|index| format!("10.0.{}.{}:11211\n", index / 50, index % 50))
        .collect::<Vec<_>>()
        .concat()
}

#[test]
fn new_replicas_are_counted_and_listed() {
    let sandbox = Sandbox::new();
    let racks = sandbox.read("racks.csv");
    sandbox.write("grown.csv", racks.clone() + "db-25,r2\ndb-26,r3\n");
    sandbox.write("rezoned.csv", racks.replace("db-1,r2", "db-1,r1"));
    for algo in ["rendezvous", "vnode"] {
        let options = format!("--algo {algo} --copies 3 --zones Rack");
        let before = locate(&sandbox, &options, "racks.csv");
        for next in ["grown.csv", "rezoned.csv"] {
            let after = locate(&sandbox, &options, next);
            let plan = sandbox.run_json(&format!(
                "plan {options} --nodes racks.csv --to {next} --keys keys.txt --moves moves.tsv"
            ));
            let mut expected = list_new_replicas(&before, &after);
            assert!(expected.len() > 100);
            assert_close(&plan["moved"], compute_remap(&before, &after));
            assert_eq!(
                (&plan["moved_copies"], &plan["needless"]),
                (&expected.len().into(), &0.0.into())
            );
            assert_eq!(plan["rezoned"] == 1, next == "rezoned.csv");

            let (list, mut actual) = (sandbox.read("moves.tsv"), Vec::new());
            for line in list.lines() {
                let [key, from, to] = line.split('\t').collect::<Vec<_>>()[..] else {
                    panic!("{line}")
                };
                let has_source =
                    |replicas: &Replicas| replicas[key].iter().any(|node| node == from);
                assert!(has_source(&before) && !has_source(&after), "{line}");
                actual.push((key, to));
            }
            actual.sort_unstable();
            expected.sort_unstable();
            assert_eq!(actual, expected);
            expected.dedup_by_key(|(key, _)| *key);
            assert_eq!(plan["moved_keys"], expected.len());
        }
    }
}

#[test]
fn unused_zone_column_is_suggested_with_shell_quoting() {
    let sandbox = Sandbox::new();
    sandbox.write("nodes.csv", "name,Availability Zone\na,east\nb,east\nc,west\n");
    let plan = "plan --algo vnode --replicas 3 --nodes nodes.csv --to-vnodes 9 --keys keys.txt";
    let json = sandbox.run_json(plan);
    let diagnostic = find_diagnostic(&json, "unused_zone_column");
    assert!(diagnostic["column"] == "Availability Zone" && diagnostic["share"] == 1.0);
    assert!(sandbox.run_unwrapped(plan).contains("--zones 'Availability Zone'"));
}

#[test]
fn schedule_sums_steps_and_limits_each() {
    let sandbox = Sandbox::new();
    for options in ["--algo maglev", "--algo slots --copies 2"] {
        let plan = format!("plan {options} --nodes 8 --to 9 --to 12 --to 10 --keys keys.txt");
        let clusters = ["8", "9", "12", "10"].map(|nodes| locate(&sandbox, options, nodes));
        assert_steps(&sandbox.run_json(&format!("{plan} --moves moves.tsv")), &clusters);
        let second = sandbox.read("moves.tsv").lines().filter(|line| line.ends_with("\t2")).count();
        assert_eq!(second, list_new_replicas(&clusters[1], &clusters[2]).len());

        // The steps move about 11%, 25% and 17%.
        sandbox.run_text(&format!("{plan} --max-moved 30"));
        let output = sandbox.run(&format!("{plan} --max-moved 22 --json"));
        assert_eq!(output.status.code(), Some(1));
        let json = serde_json::from_slice(&output.stdout).unwrap();
        let exceeded = find_diagnostic(&json, "remap_limit_exceeded");
        assert_eq!([&exceeded["step"], &exceeded["step_count"]], [2, 1]);
    }
}

#[test]
fn rolling_deployment_measures_each_intermediate_cluster() {
    let sandbox = Sandbox::new();
    let clusters = [0, 4, 8, 10].map(|replaced| {
        let name = format!("{replaced}.txt");
        sandbox.write(&name, format_pods((50..50 + replaced).chain(replaced..10)));
        locate(&sandbox, "--algo vnode", &name)
    });
    let plan = "plan --algo vnode --nodes 0.txt --to 10.txt --rolling 4 --keys keys.txt";
    assert_steps(&sandbox.run_json(plan), &clusters);
}

#[test]
fn rolling_rename_remaps_every_key_twice() {
    let sandbox = Sandbox::new();
    sandbox.write("old.txt", format_pods(0..50));
    sandbox.write("new.txt", format_pods(50..100));
    sandbox.write("more.txt", format_pods(50..101));
    let plan = |next| {
        format!("plan --algo rendezvous --nodes old.txt --to {next} --rolling 1 --keys keys.txt")
    };
    let json = sandbox.run_json(&plan("new.txt"));
    assert!((1.85..2.05).contains(&json["total_moved"].as_f64().unwrap()));
    assert_eq!(json["renamed"], 50);
    assert_eq!(find_diagnostic(&json, "nodes_renamed")["node_count"], 50);
    assert!(sandbox.run_json(&plan("more.txt"))["renamed"].is_null());
    let stable = sandbox.run_json(&plan("old.txt"));
    assert!(stable["total_moved"] == 0.0 && stable["renamed"].is_null());
}

#[test]
fn rolling_between_incompatible_configurations_is_rejected() {
    let sandbox = Sandbox::new();
    let add_servers =
        |servers: &str| format!("{}{}", read_haproxy_config(), servers.replace('+', "    server "));
    sandbox.write("current.cfg", add_servers("+a 10.0.0.1:80 id 50\n+b 10.0.0.2:80 id 60\n"));
    sandbox.write("fewer.cfg", read_haproxy_config());
    sandbox.write("other.cfg", add_servers("+c 10.0.0.3:80 id 70\n+d 10.0.0.4:80 id 80\n"));
    let plan = "plan --haproxy-version 2.6.12 --rolling 1 --keys keys.txt --nodes current.cfg --to";
    let fewer = sandbox.run_json(&format!("{plan} fewer.cfg"));
    assert_eq!([&fewer["steps"][0]["needless"], &fewer["steps"][1]["needless"]], [0.0, 0.0]);
    sandbox.assert_rejects(&format!("{plan} other.cfg"), &["each step"]);
}
