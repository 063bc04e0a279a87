use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use crate::sandbox::{Sandbox, assert_close, count_by_node, get_diagnostic, list_names, to_number};

/// A key and its node.
type Request = (String, String);

/// The misses of a plain LRU cache on each node in `late`, once they have served `early`.
fn count_misses(early: &[Request], late: &[Request], cache_size: usize) -> i64 {
    let mut caches: HashMap<&str, VecDeque<&str>> = HashMap::new();
    let mut misses = 0;
    for (time, (key, node)) in early.iter().chain(late).enumerate() {
        let cache = caches.entry(node).or_default();
        let found =
            cache.iter().position(|cached| cached == key).and_then(|index| cache.remove(index));
        cache.push_front(key);
        cache.truncate(cache_size);
        misses += i64::from(found.is_none() && time >= early.len());
    }
    misses
}

/// The extra misses and the remap misses of a change halfway through the requests.
fn count_extra_misses(before: &[Request], after: &[Request], cache_size: usize) -> [i64; 2] {
    let (before, after) = (before.split_at(3000), after.split_at(3000));
    let after_failure = count_misses(before.0, after.1, cache_size);
    [before, after].map(|(early, late)| after_failure - count_misses(early, late, cache_size))
}

/// The share of distinct keys that change node.
fn measure_remap(before: &[Request], after: &[Request]) -> f64 {
    let moves: HashMap<_, _> = before.iter().zip(after).map(|(a, b)| (&a.0, a.1 != b.1)).collect();
    moves.values().filter(|&&moves| moves).count() as f64 / moves.len() as f64
}

fn find_max_count(requests: &[Request]) -> f64 {
    count_by_node(requests.iter().map(|request| &request.1)).into_values().fold(0.0, f64::max)
}

#[track_caller]
fn assert_mean_and_worst(metric: &Value, values: impl Iterator<Item = f64>) {
    let values: Vec<f64> = values.collect();
    assert_close(&metric["mean"], values.iter().sum::<f64>() / values.len() as f64);
    assert_close(&metric["worst"], values.into_iter().fold(f64::MIN, f64::max));
}

#[test]
fn metrics_match_locate() {
    let sandbox = Sandbox::new();
    let algos = "vnode,vnode-1,rendezvous,jump,modulo,maglev,multiprobe,slots,java-fnv-ring";
    let json = sandbox.run_json(&format!(
        "fail --nodes 5 --keys keys.txt --algo {algos} --node 1 --cache-size 150"
    ));
    for (algo, row) in algos.split(',').zip(json["algorithms"].as_array().unwrap()) {
        let without = |lost: usize| {
            let mut nodes = vec!["0", "1", "2", "3", "4"];
            nodes.swap_remove(lost);
            sandbox.write("rest.txt", nodes.join("\n"));
            sandbox.locate_requests(algo, "rest.txt")
        };
        let (before, afters) = (sandbox.locate_requests(algo, "5"), [0, 1, 2, 3, 4].map(without));
        let avalanches = afters.each_ref().map(|after| count_extra_misses(&before, after, 150));
        assert_eq!(row["extra_misses"], avalanches[1][0], "{algo}");
        assert_eq!(row["remap_misses"], avalanches[1][1], "{algo}");
        assert_close(&row["moved"], measure_remap(&before, &afters[1]));
        assert_close(&row["survivor_peak"], find_max_count(&afters[1]) / 1200.0);

        let any = &row["any_loss"];
        assert_mean_and_worst(&any["extra_misses"], avalanches.iter().map(|it| it[0] as f64));
        assert_mean_and_worst(&any["remap_misses"], avalanches.iter().map(|it| it[1] as f64));
        assert_mean_and_worst(
            &any["moved"],
            afters.iter().map(|after| measure_remap(&before, after)),
        );
        assert_mean_and_worst(
            &any["capacity"],
            afters.iter().map(|after| find_max_count(after) / 1200.0),
        );
        assert_eq!(row["least_capacity"], any["capacity"]["worst"]);
    }
}

#[test]
fn jump_swaps_last_node_and_reports_deletion_cost() {
    let sandbox = Sandbox::new();
    let command = "fail --nodes 6 --keys keys.txt --algo jump --cache-size 150 --node 1 --node 3";
    let row = &sandbox.run_json(command)["algorithms"][0];
    sandbox.write("filled.txt", "0\n5\n2\n4\n");
    sandbox.write("deleted.txt", "0\n2\n4\n5\n");
    let [before, filled, deleted] =
        ["6", "filled.txt", "deleted.txt"].map(|nodes| sandbox.locate_requests("jump", nodes));
    assert_close(&row["moved"], measure_remap(&before, &filled));
    assert_close(&row["if_deleted"]["moved"], measure_remap(&before, &deleted));
    assert_eq!(row["if_deleted"]["extra_misses"], count_extra_misses(&before, &deleted, 150)[0]);
    assert_close(
        &get_diagnostic(&sandbox.run_json(command), "deletion_cost")["remap"],
        measure_remap(&before, &deleted),
    );
}

#[test]
fn least_capacity_is_the_cascade_threshold() {
    let sandbox = Sandbox::new();
    let run = |options: &str| {
        let command = format!("fail --nodes 8 --keys keys.txt --algo vnode {options}");
        sandbox.run_json(&command)["algorithms"][0].take()
    };
    let first = run("--headroom 1");
    assert!(!first["cascade"]["already_over"].as_array().unwrap().is_empty());
    assert_eq!(first["cascade"]["outcome"], "collapses");
    let (least, node) =
        (first["least_capacity"].as_f64().unwrap(), first["worst_loss"].as_str().unwrap());
    let count_overloaded = |headroom: f64| {
        let row = run(&format!("--node {node} --headroom {headroom}"));
        row["cascade"]["fallen"].as_array().unwrap().len()
    };
    assert_eq!(count_overloaded(least + 1e-6), 0);
    assert_ne!(count_overloaded(least - 1e-6), 0);
}

#[test]
fn worst_failure_is_the_one_that_needs_most_capacity() {
    // The light node holds a hot key, and is only a burden while it survives.
    let sandbox = Sandbox::new();
    sandbox.write("cluster.txt", "light 1\nb 20\nc 20\n");
    let owners = sandbox.locate_owners("rendezvous", "cluster.txt");
    let (hot, _) = owners.iter().find(|(_, node)| *node == "light").unwrap();
    sandbox.write("hot.txt", format!("{hot}\n").repeat(10));
    let json = sandbox.run_json("fail --nodes cluster.txt --keys hot.txt --algo rendezvous");
    assert_close(&json["algorithms"][0]["least_capacity"], 41.0);
    assert_ne!(json["algorithms"][0]["worst_loss"], "light");
}

#[test]
fn hot_key_sets_capacity_floor_without_changing_ranking() {
    let sandbox = Sandbox::new();
    let keys: String = (0..30_000).map(|id| format!("key{id}\n")).collect();
    sandbox.write("even.txt", &keys);
    sandbox.write("hot.txt", keys + &"hot\n".repeat(10_000));
    let command = "fail --nodes 10 --algo rendezvous,jump,modulo,slots,vnode-1 --keys";
    let [even, hot] =
        ["even.txt", "hot.txt"].map(|keys| sandbox.run_json(&format!("{command} {keys}")));
    assert_eq!(even["verdict"]["best"], serde_json::json!(["rendezvous"]));
    assert_eq!(hot["verdict"]["best"], even["verdict"]["best"]);
    assert_close(&hot["capacity_floor"], 10.0 / 9.0);
    assert_close(&hot["hot_key_floor"], 2.5);
    assert_eq!(get_diagnostic(&hot, "hot_keys")["keys"][0], "hot");

    assert!(even["hot_key_floor"].is_null() && even["algorithms"][0]["extra_misses"].is_null());
    assert_eq!(get_diagnostic(&even, "no_cache_replay")["reason"], "no_repeated_key");
}

#[test]
fn generated_keys_give_capacity_without_sampling_noise() {
    let row = &Sandbox::new().run_json("fail --nodes 500 --algo rendezvous")["algorithms"][0];
    // Counting 2,000 generated keys a node would give about 1.07.
    assert!(
        (to_number(&row["least_capacity"]) - 500.0 / 499.0).abs() < 0.0003,
        "{}",
        row["least_capacity"]
    );
    assert!((to_number(&row["any_loss"]["moved"]["worst"]) - 0.002).abs() < 1e-9);
    assert!(row["remap_misses"].as_i64().unwrap() > 0);
}

#[test]
fn unordered_keys_skip_cache_replay() {
    let sandbox = Sandbox::new();
    sandbox.write("counts.txt", "  5 a\n  3 b\n");
    let command = "fail --nodes 3 --keys counts.txt --key-format counts";
    let json = sandbox.run_json(command);
    assert!(list_names(&json["algorithms"]).contains(&"vnode-1"));
    assert!(json["algorithms"][0]["extra_misses"].is_null());
    assert_eq!(get_diagnostic(&json, "no_cache_replay")["reason"], "no_request_order");
    sandbox.assert_rejects(&format!("{command} --cache-size 5"), &["--cache-size"]);
}

#[test]
fn build_error_excludes_only_its_algorithm_and_settings_are_distinguished() {
    let sandbox = Sandbox::new();
    let json = sandbox.run_json("fail --nodes megabytes.txt --keys keys.txt");
    assert!(list_names(&json["ruled_out"]).contains(&"vnode"));
    assert!(list_names(&json["algorithms"]).contains(&"rendezvous"));

    let command = "fail --nodes 4 --keys keys.txt --algo vnode:vnodes=2,vnode --out report";
    assert!(sandbox.run_text(command).contains("| vnode:vnodes=2 "));
    assert!(sandbox.read("report/avalanche.svg").contains("vnode:vnodes=2"));
}

#[test]
fn nginx_keeps_failed_server_listed_and_gets_its_own_options() {
    let sandbox = Sandbox::new();
    let upstream = |state| {
        format!(
            "upstream u {{ hash $uri; server 10.0.0.1; server 10.0.0.2 {state}; server 10.0.0.3; }}"
        )
    };
    sandbox.write("up.conf", upstream(""));
    sandbox.write("down.conf", upstream("down"));
    let [before, after] =
        ["up.conf", "down.conf"].map(|it| sandbox.locate_requests("nginx-plain", it));
    let command = "fail --nodes up.conf --keys keys.txt --cache-size 99";
    let json = sandbox.run_json(command);
    let current = json["algorithms"].as_array().unwrap().iter().find(|row| row["role"] == "today");
    assert_eq!(current.unwrap()["extra_misses"], count_extra_misses(&before, &after, 99)[0]);
    assert!(list_names(&json["options"]).iter().all(|&name| name == "nginx-consistent"));
    assert_eq!(json["verdict"]["winner"]["name"], "nginx-consistent");
}

#[test]
fn requests_fail_where_twemproxy_does_not_eject() {
    let sandbox = Sandbox::new();
    let command = "fail --nodes pool.yml --keys keys.txt --node two --algo twemproxy-fnv1a64";
    let requests = sandbox.locate_requests("twemproxy-fnv1a64", "pool.yml");
    let share = count_by_node(requests.iter().map(|request| &request.1))["two"] / 6000.0;
    assert_close(&sandbox.run_json(command)["algorithms"][0]["failed_requests"], share);
    assert_close(&sandbox.run_json(command)["algorithms"][0]["moved"], 0.0);
    assert_close(
        &get_diagnostic(&sandbox.run_json(command), "requests_fail")["share"]["worst"],
        share,
    );

    sandbox.write("pool.yml", sandbox.read("pool.yml") + "  auto_eject_hosts: true\n");
    assert_close(&sandbox.run_json(command)["algorithms"][0]["failed_requests"], 0.0);
}

#[test]
fn ketama_is_better_than_modula_although_it_is_less_even() {
    let sandbox = Sandbox::new();
    let servers = (1..=8).map(|host| format!("   - 10.0.0.{host}:11211:1\n")).collect::<String>();
    sandbox.write("modula.yml", format!("pool:\n  distribution: modula\n  servers:\n{servers}"));
    sandbox.write("many.txt", (0..50_000).map(|id| format!("key{id}\n")).collect::<String>());
    let json = sandbox.run_json("fail --nodes modula.yml --keys many.txt");
    assert!(json["verdict"]["better"][0].as_str().unwrap().contains("ketama"));
}

#[test]
fn keys_with_one_hash_tag_form_one_group() {
    let sandbox = Sandbox::new();
    let key = |id| format!("u:{{{}}}:{id}\n", id % 12);
    sandbox.write("tagged.txt", (0..6000).map(key).collect::<String>());
    let command = "fail --nodes pool-tagged.yml --keys tagged.txt";
    assert_eq!(get_diagnostic(&sandbox.run_json(command), "hash_tags")["group_count"], 12);
}

#[test]
fn envoy_in_panic_sends_requests_to_hosts_that_are_down() {
    let sandbox = Sandbox::new();
    let run = |options: &str| {
        let command = format!("fail --nodes 5 --keys keys.txt --algo envoy-ring {options}");
        sandbox.run_json(&command)["algorithms"][0].take()
    };
    let requests = sandbox.locate_requests("envoy-ring", "5");
    let loads = count_by_node(requests.iter().map(|request| &request.1));
    let three_down = run("--node 0 --node 1 --node 2");
    assert_close(&three_down["failed_requests"], (loads["0"] + loads["1"] + loads["2"]) / 6000.0);
    assert_close(&three_down["moved"], 0.0);

    let overloaded = run("--headroom 1");
    assert_close(&overloaded["failed_requests"], 0.0);
    assert_eq!(overloaded["cascade"]["outcome"], "panics");
    assert_eq!(overloaded["cascade"]["fallen"].as_array().unwrap().len(), 2);
}

#[test]
fn external_program_gives_same_metrics_as_its_ring() {
    let sandbox = Sandbox::new();
    let program = env!("CARGO_BIN_EXE_ringlab");
    let output = sandbox.run_bytes(&format!(
        "fail --nodes 5 --keys keys.txt --algo vnode-1,rendezvous --json -- {program} locate \
         --algo vnode-1 --nodes {{nodes}}"
    ));
    let json: Value = serde_json::from_slice(&output).unwrap();
    assert_eq!(list_names(&json["algorithms"]), ["yours", "vnode-1", "rendezvous"]);
    for metric in ["moved", "extra_misses", "remap_misses", "any_loss", "survivors"] {
        assert_eq!(json["algorithms"][0][metric], json["algorithms"][1][metric], "{metric}");
    }
    assert_eq!(json["verdict"]["better"], serde_json::json!(["rendezvous"]));
}

#[test]
fn impossible_failure_is_rejected() {
    let sandbox = Sandbox::new();
    sandbox.assert_rejects("fail --nodes 3 --algo kafka-murmur2", &["partition"]);
    sandbox.assert_rejects("fail --nodes 3 --node 7", &["\"7\""]);
    sandbox.assert_rejects("fail --nodes 1", &["two or more"]);
    sandbox.assert_rejects("fail --nodes 2 --node 0 --node 1", &["every node"]);
    sandbox.assert_rejects("fail --nodes racks.csv --zone r1", &["--zones rack"]);
    sandbox.assert_rejects("fail --nodes racks.csv --zones rack --zone r9", &["\"r9\""]);
    sandbox.assert_rejects("fail --nodes 3 --copies 2 --algo jump", &["jump", "replicas"]);
}
