//! `ringlab check`: each property fails for a program with that fault, and for no other.

use std::process::Command;

use libtest_mimic::Trial;
use ringlab_catalog::Algorithm;
use ringlab_core::{Balance, Movement};
use serde_json::Value;

use crate::{
    harness::{build_mock_command, create_trial, create_trials},
    mock_program::NODE_COUNT,
    sandbox::{Sandbox, assert_close},
};

/// The mock's behavior, the options that reveal it, and the only property that fails.
const FAULTS: [(&str, &str, &str); 12] = [
    ("random_seed", "--nodes 12", "repeatable"),
    ("order_dependence", "--nodes weights-1-1.csv", "any-order"),
    ("rehash_on_add", "--nodes 12", "join"),
    ("rehash_on_remove", "--nodes 12", "any-removal"),
    ("overloaded_node", "--nodes 12", "balance"),
    ("ignored_weights", "--nodes weights-5-6.csv", "weights"),
    ("squared_weights", "--nodes weights-1-2.csv", "weights"),
    ("repeated_replica", "--nodes 12 --copies 3", "copies"),
    ("swapped_replicas", "--nodes 12 --replicas 3", "copies"),
    ("dropped_high_bits", "--nodes 12 --same-as rendezvous", "same-as"),
    ("truncated_keys", "--nodes 12 --same-as rendezvous", "same-as"),
    ("ignored_zones", "--nodes weights-1-1.csv --zones rack --copies 3", "zones"),
];

pub(crate) fn list_trials() -> Vec<Trial> {
    let mut trials = create_trials![
        correct_program_passes_every_property,
        zone_failure_reports_share_and_key,
        zoned_algorithms_pass_replica_properties,
        node_names_reach_program_unchanged,
        counterexample_is_reproducible_with_locate,
        properties_can_be_skipped_or_relaxed,
        check_rejects_untestable_input,
        weighted_ketama_fails_join,
        balance_is_decided_by_confidence_interval,
        keys_with_one_hash_tag_count_once,
        algorithm_is_identified_only_with_enough_keys,
        results_agree_with_declared_capabilities,
    ];
    trials.extend(FAULTS.map(|(behavior, options, property)| {
        create_trial(format!("program_with_{behavior}_fails_only_{property}"), move |sandbox| {
            assert_eq!(list_failures(&check_mock(sandbox, options, behavior)), [property]);
        })
    }));
    trials
}

/// Returns the JSON, after asserting that the exit status and diagnostics agree with it.
#[track_caller]
fn run_check(mut command: Command) -> Value {
    let output = command.output().unwrap();
    let json: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let failures = list_failures(&json);
    assert_eq!(output.status.code(), Some(i32::from(!failures.is_empty())));
    assert_eq!(json["holds"], failures.is_empty());
    let diagnosed = list_diagnostics(&json, "property_failed");
    assert_eq!(diagnosed.iter().map(|it| &it["property"]).collect::<Vec<_>>(), failures);
    for property in json["laws"].as_array().unwrap() {
        assert_eq!(property["counter_example"].is_object(), property["holds"] == false);
        assert_eq!(property["figure"].is_null(), property["holds"].is_null());
    }
    json
}

fn check(sandbox: &Sandbox, options: &str) -> Value {
    run_check(sandbox.command(&format!("check --json {options}")))
}

fn check_mock(sandbox: &Sandbox, options: &str, behavior: &str) -> Value {
    for weights in [[1, 1], [5, 6], [1, 2]] {
        let format_row = |i: usize| format!("mc-{i:02},{},r{}\n", weights[i % 2], i % 3);
        let rows: String = (0..NODE_COUNT).map(format_row).collect();
        let name = format!("weights-{}-{}.csv", weights[0], weights[1]);
        sandbox.write(&name, format!("name,weight,rack\n{rows}"));
    }
    run_check(build_mock_command(sandbox, &format!("check --json {options}"), behavior))
}

fn check_locate(sandbox: &Sandbox, options: &str, algo: &str) -> Value {
    let mut command = sandbox.command(&format!("check --json {options} --"));
    command.args([env!("CARGO_BIN_EXE_ringlab"), "locate", "--algo", algo, "--nodes", "{nodes}"]);
    run_check(command)
}

fn list_failures(json: &Value) -> Vec<&str> {
    let failures = json["laws"].as_array().unwrap().iter().filter(|it| it["holds"] == false);
    failures.map(|property| property["name"].as_str().unwrap()).collect()
}

fn list_diagnostics<'a>(json: &'a Value, code: &str) -> Vec<&'a Value> {
    json["diagnostics"].as_array().unwrap().iter().filter(|it| it["code"] == code).collect()
}

fn get_property<'a>(json: &'a Value, name: &str) -> &'a Value {
    json["laws"].as_array().unwrap().iter().find(|property| property["name"] == name).unwrap()
}

fn correct_program_passes_every_property(sandbox: &Sandbox) {
    let options = "--nodes weights-1-2.csv --zones rack --copies 3 --same-as rendezvous";
    let json = check_mock(sandbox, options, "none");
    let results: Vec<_> = json["laws"].as_array().unwrap().iter().map(|it| &it["holds"]).collect();
    assert_eq!(results, [true; 9]);
    assert_eq!(json["matches"]["name"], "rendezvous");
}

fn zone_failure_reports_share_and_key(sandbox: &Sandbox) {
    let json =
        check_mock(sandbox, "--nodes weights-1-1.csv --zones rack --copies 3", "ignored_zones");
    let zones = get_property(&json, "zones");
    // Of the 220 triples of 12 nodes, 4³ span all three racks.
    assert!((zones["figure"].as_f64().unwrap() - (1.0 - 64.0 / 220.0)).abs() < 0.01, "{zones}");
    let owners = zones["counter_example"]["answers"][0]["owners"].as_array().unwrap();
    let get_rack = |index: usize| owners[index].as_str().unwrap()[3..].parse::<u8>().unwrap() % 3;
    let [a, b, c] = [0, 1, 2].map(get_rack);
    assert!(a == b || a == c || b == c, "{zones}");
}

fn zoned_algorithms_pass_replica_properties(sandbox: &Sandbox) {
    for (algo, replica_count) in [("vnode", 3), ("slots", 2), ("rendezvous", 5)] {
        let options = format!("--algo {algo} --copies {replica_count} --keys keys.txt");
        let json = check(sandbox, &format!("--nodes racks.csv --zones rack {options}"));
        assert_eq!(["copies", "zones"].map(|it| &get_property(&json, it)["holds"]), [true; 2]);
    }
}

fn node_names_reach_program_unchanged(sandbox: &Sandbox) {
    let names = ["name", "# a", "b, c", "\"d\"", "e:1:2", "upstream f {", "${g}", "é", "total"];
    let rows = names.map(|name| format!("\"{}\",1\n", name.replace('"', "\"\"")));
    sandbox.write("names.csv", format!("name,weight\n{}", rows.concat()));
    let json = check_locate(sandbox, "--nodes names.csv --same-as rendezvous", "rendezvous");
    assert!(json["nodes"] == names.len() && json["holds"] == true, "{json}");
}

fn counterexample_is_reproducible_with_locate(sandbox: &Sandbox) {
    let json = check_locate(sandbox, "--nodes 12 --keys keys.txt", "modulo");
    assert_eq!(list_failures(&json), ["any-order", "join", "any-removal"]);
    for name in list_failures(&json) {
        let counterexample = &get_property(&json, name)["counter_example"];
        let answers = [0, 1].map(|run| &counterexample["answers"][run]);
        assert_ne!(answers[0]["owners"], answers[1]["owners"]);
        for answer in answers {
            sandbox.write("nodes.json", answer["fleet"].to_string());
            let owners = sandbox.locate_owners("modulo", "nodes.json");
            assert_eq!(answer["owners"][0], owners[counterexample["key"].as_str().unwrap()]);
        }
    }
    let (before, after) =
        (sandbox.locate_owners("modulo", "12"), sandbox.locate_owners("modulo", "13"));
    let excess = after.iter().filter(|&(key, node)| *node != before[key] && node != "12");
    assert_close(
        &get_property(&json, "join")["figure"],
        excess.count() as f64 / before.len() as f64,
    );
}

fn properties_can_be_skipped_or_relaxed(sandbox: &Sandbox) {
    let check = |options: &str| check(sandbox, &format!("--nodes 12 --keys keys.txt {options}"));
    assert_eq!(list_failures(&check("--algo maglev")), ["join", "any-removal"]);
    let relaxed = check("--algo maglev --max-needless 1");
    assert_eq!(relaxed["holds"], true);
    assert_eq!(list_diagnostics(&relaxed, "excess_remap_allowed")[0]["limit"], 0.01);
    assert_eq!(check("--algo vnode-1 --max-peak 12")["holds"], true);

    assert_eq!(list_diagnostics(&check("--algo jump"), "last_removal_is_minimal").len(), 1);
    let json = check("--algo jump --skip Any-Order,any-removal");
    let skipped = get_property(&json, "any-order");
    assert!(json["holds"] == true && skipped["holds"].is_null() && skipped["skipped"] == true);
}

fn check_rejects_untestable_input(sandbox: &Sandbox) {
    let skip_all = "--skip repeatable,any-order,join,any-removal,balance";
    let check = format!("check --nodes 12 --algo jump --keys keys.txt {skip_all}");
    sandbox.assert_rejects(&check, &["no property is left"]);
    sandbox.assert_rejects("check --nodes 1 --algo jump", &["two or more"]);
    sandbox.assert_rejects("check --nodes 3", &["give a program", "--algo"]);
}

/// A new node of the median weight, which here is the mean, would not reveal it.
fn weighted_ketama_fails_join(sandbox: &Sandbox) {
    sandbox.write("nodes.txt", "a 1\nb 2\nc 3\n");
    let json = check(sandbox, "--nodes nodes.txt --keys keys.txt --algo libmemcached-ketama");
    assert_eq!(list_failures(&json), ["join", "any-removal"]);
}

fn balance_is_decided_by_confidence_interval(sandbox: &Sandbox) {
    let check = |options: &str| check(sandbox, &format!("--keys keys.txt {options}"));
    let check_limit = |limit: f64| check(&format!("--nodes 12 --algo vnode-1 --max-peak {limit}"));
    let balance = get_property(&check_limit(1.0), "balance").clone();
    let [low, high] = [0, 1].map(|end| balance["confidence_interval"][end].as_f64().unwrap());
    assert!((low..high).contains(&balance["figure"].as_f64().unwrap()), "{balance}");

    assert_eq!(list_failures(&check_limit(low - 0.001)), ["balance"]);
    let json = check_limit(low + 0.001);
    let diagnostic = list_diagnostics(&json, "max_load_within_noise")[0];
    assert_eq!(json["holds"], true);
    assert_eq!(diagnostic["confidence_interval"], balance["confidence_interval"]);

    let sparse = check("--nodes 500 --algo rendezvous");
    assert_eq!(get_property(&sparse, "balance")["holds"], Value::Null);
}

fn keys_with_one_hash_tag_count_once(sandbox: &Sandbox) {
    let format_key = |i| if i % 10 < 7 { format!("{{hot}}:{i}\n") } else { format!("{i}\n") };
    sandbox.write("tagged.txt", (0..10_000).map(format_key).collect::<String>());
    let json = check_mock(sandbox, "--nodes 12 --keys tagged.txt", "hash_tags");
    assert_eq!(get_property(&json, "balance")["holds"], true);
}

fn algorithm_is_identified_only_with_enough_keys(sandbox: &Sandbox) {
    let identify = |keys: &str, algo| {
        let options = format!("--nodes 12 --keys {keys} --skip any-order,join,any-removal");
        check_locate(sandbox, &options, algo)["matches"].take()
    };
    for algo in ["libmemcached-ketama", "vnode:vnodes=100", "haproxy-map:function=djb2"] {
        assert_eq!(identify("keys.txt", algo)["spec"], algo);
    }
    sandbox.write("ids.txt", (0..1000).map(|id| format!("{id}\n")).collect::<String>());
    for algo in ["modulo:hash=identity", "modulo:hash=crc32"] {
        assert_eq!(identify("ids.txt", algo)["spec"], algo);
    }
    assert_eq!(identify("keys.txt", "vnode:vnodes=161"), Value::Null);
    sandbox.write("few.txt", "a\nb\nc\n");
    assert_eq!(identify("few.txt", "vnode"), Value::Null);
}

/// The conformance suite verifies each ring's `Capabilities`; `check` must find the same.
fn results_agree_with_declared_capabilities(sandbox: &Sandbox) {
    sandbox.write("many.txt", (0..20_000).map(|id| format!("k{id}\n")).collect::<String>());
    for algo in Algorithm::native() {
        let declared = algo.capabilities();
        let copies = if declared.copies { 3 } else { 1 };
        let options = format!("--nodes 12 --keys many.txt --algo {algo} --copies {copies}");
        let json = check(sandbox, &options);
        let passes = |name| get_property(&json, name)["holds"] == true;
        let expected = [
            true,
            declared.any_order,
            matches!(declared.movement, Movement::Minimal | Movement::MinimalAtEnd),
            declared.movement == Movement::Minimal,
            declared.copies,
        ];
        let properties = ["repeatable", "any-order", "join", "any-removal", "copies"];
        assert_eq!(properties.map(passes), expected, "{algo}");
        assert!(passes("balance") || declared.balance == Balance::Unpromised, "{algo}");
    }
}
