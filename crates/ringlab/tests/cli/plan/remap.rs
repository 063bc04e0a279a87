//! The remap of a single change, and its causes.

use std::io::BufRead;

use serde_json::json;

use super::helpers::{find_diagnostic, read_haproxy_config};
use crate::sandbox::{Sandbox, assert_close};

#[test]
fn moves_match_locate() {
    let sandbox = Sandbox::new();
    sandbox.write("next.txt", "cache-b:11211 2\ncache-a:11211 3\nnew 3\n");
    for (algo, to_algo) in [("vnode", "vnode"), ("maglev", "maglev"), ("twemproxy-md5", "slots")] {
        let options =
            format!("--algo {algo} --to-algo {to_algo} --keys keys.txt --moves moves.tsv");
        let json =
            sandbox.run_json(&format!("plan --nodes nodes-clean.txt --to next.txt {options}"));
        let (current, next) = (
            sandbox.locate_owners(algo, "nodes-clean.txt"),
            sandbox.locate_owners(to_algo, "next.txt"),
        );
        let moved = current.iter().filter(|(key, node)| next[*key] != **node);
        let mut expected: Vec<_> =
            moved.map(|(key, node)| format!("{key}\t{node}\t{}", next[key])).collect();
        let mut actual: Vec<_> = sandbox.read("moves.tsv").lines().map(String::from).collect();
        expected.sort();
        actual.sort();
        assert_eq!(actual, expected);
        assert_close(&json["moved"], expected.len() as f64 / current.len() as f64);
        assert_close(&json["minimum"], 0.5);
        let requests = sandbox.locate_requests(algo, "nodes-clean.txt");
        assert_close(
            &json["moved_requests"],
            requests.iter().filter(|(key, node)| next[key] != *node).count() as f64 / 6000.0,
        );
    }
}

#[test]
fn better_order_has_reported_remap() {
    let sandbox = Sandbox::new();
    // The second change has no excess remap, as every move involves an added or removed node.
    let cases = [("6", "0 2 3 4 5", "0 5 2 3 4", 0.30), ("3", "0 2 8", "0 8 2", 0.33)];
    for (nodes, next, expected_order, expected_remap) in cases {
        let run_plan = |names: &str| {
            sandbox.write("next.txt", names.replace(' ', "\n"));
            sandbox.run_json(&format!(
                "plan --algo jump --nodes {nodes} --to next.txt --keys keys.txt"
            ))
        };
        let (plan, reordered) = (run_plan(next), run_plan(expected_order));
        assert_eq!(
            plan["better_order"]["order"],
            json!(expected_order.split(' ').collect::<Vec<_>>())
        );
        assert_eq!(plan["better_order"]["moved"], reordered["moved"]);
        assert_eq!(find_diagnostic(&plan, "better_order")["remap"], reordered["moved"]);
        assert!((reordered["moved"].as_f64().unwrap() - expected_remap).abs() < 0.03);
        assert!(reordered["better_order"].is_null() && plan["renamed"].is_null());
    }
}

#[test]
fn first_line_names_key_hash() {
    let sandbox = Sandbox::new();
    sandbox.write("ids.txt", (0..1000).map(|id| format!("{id}\n")).collect::<String>());
    let plan = "plan --nodes 8 --to-algo rendezvous --keys ids.txt --algo modulo";
    let names_hash = |text: &[u8], hash| text.lines().next().unwrap().unwrap().contains(hash);
    assert!(names_hash(&sandbox.run_bytes(plan), "XXH3"));
    assert!(names_hash(&sandbox.run(&format!("{plan} --moves -")).stderr, "XXH3"));

    let output = sandbox.run(&format!("{plan}:hash=identity --moves -"));
    assert!(names_hash(&output.stderr, "identity") && output.stdout.lines().count() > 800);
    for row in output.stdout.lines().map(Result::unwrap) {
        let fields: Vec<u32> = row.split('\t').map(|field| field.parse().unwrap()).collect();
        assert_eq!(fields[1], fields[0] % 8);
    }
}

#[test]
fn remap_and_load_are_in_bytes_with_sizes() {
    let sandbox = Sandbox::new();
    // Keys 0 to 2 keep their nodes; keys 3 to 5 move from 0, 1 and 2 to 3, 0 and 1.
    sandbox.write("sizes.tsv", "0\t10\n1\t10\n2\t10\n3\t50\n4\t10\n5\t10\n");
    let plan = sandbox.run_json(
        "plan --algo modulo:hash=identity --nodes 3 --to 4 --keys sizes.tsv --key-format sizes",
    );
    assert_eq!([&plan["moved_keys"], &plan["moved_bytes"]], [3, 70]);
    assert_close(&plan["moved"], 0.7);
    assert_close(&plan["before"]["peak_to_mean"], 1.8);
    assert_close(&plan["after"]["peak_to_mean"], 2.0);
}

#[test]
fn settings_are_inherited_unless_changed() {
    let get_remap = |options| {
        Sandbox::new().run_json(&format!("plan --nodes 5 --keys keys.txt {options}"))["moved"]
            .take()
    };
    assert_eq!(get_remap("--algo vnode --vnodes 7 --to 5"), 0.0);
    assert_eq!(get_remap("--algo maglev --table-size 7 --to 5"), 0.0);
    assert_eq!(get_remap("--algo maglev:table-size=4099 --to-algo maglev"), 0.0);
    assert_eq!(get_remap("--algo vnode:vnodes=7 --to-algo vnode --to-vnodes 7"), 0.0);
    let expected = get_remap("--algo vnode --vnodes 7 --to-vnodes 70");
    assert_ne!(expected, 0.0);
    assert_eq!(get_remap("--algo vnode:vnodes=7 --to-algo vnode:vnodes=70"), expected);
}

#[test]
fn plan_rejects_invalid_arguments() {
    let sandbox = Sandbox::new();
    sandbox.assert_rejects("plan --algo jump --nodes 3", &["--to"]);
    sandbox.assert_rejects("plan --nodes 3 --to 4", &["--algo"]);
    sandbox.assert_rejects("plan --algo memento --nodes 3 --to 4", &["history"]);
    sandbox.assert_rejects("plan --algo jump --nodes 3 --to-algo memento", &["history"]);
    sandbox.assert_rejects("plan --algo jump --nodes 3 --to-vnodes 4", &["--to-vnodes"]);
    sandbox
        .assert_rejects("plan --algo slots --nodes 600 --to 700", &["after the change", "131072"]);
    sandbox.assert_rejects("plan --algo jump --nodes 3 --to 4 --moves moves.tsv", &["--keys"]);
    sandbox.assert_rejects("plan --algo jump --nodes 3 --to 4 --copies 2", &["--copies", "jump"]);
    sandbox.assert_rejects("plan --algo jump --nodes 3 --to 9000 --rolling 1", &["8997 steps"]);
    sandbox.assert_rejects(
        "plan --algo jump --nodes 3 --to 9 --to-algo vnode --rolling 1",
        &["separately"],
    );
}

#[test]
fn deleted_haproxy_server_suggests_marking_down() {
    let sandbox = Sandbox::new();
    let line = "    server s2 127.0.1.2:24100";
    sandbox.write("current.cfg", read_haproxy_config());
    sandbox.write("deleted.cfg", read_haproxy_config().replace(line, ""));
    sandbox.write("disabled.cfg", read_haproxy_config().replace(line, &format!("{line} disabled")));
    let plan = |next| {
        format!("plan --nodes current.cfg --to {next} --haproxy-version 2.6.12 --keys keys.txt")
    };
    let (deleted, disabled) =
        (sandbox.run_json(&plan("deleted.cfg")), sandbox.run_json(&plan("disabled.cfg")));
    assert!(deleted["needless"].as_f64() > Some(0.5) && disabled["needless"] == 0.0);
    assert_eq!(deleted["moved_if_marked_down"], disabled["moved"]);
    for code in ["excess_remap", "nodes_renumbered", "mark_down_instead"] {
        assert!(find_diagnostic(&deleted, code).is_object(), "{code}");
        assert!(find_diagnostic(&disabled, code).is_null(), "{code}");
    }
}
