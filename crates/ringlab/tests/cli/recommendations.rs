//! What `compare` recommends.

use serde_json::Value;

use crate::sandbox::{
    Sandbox, assert_close, find_diagnostic, get_diagnostic, list_names, to_number,
};

/// Returns the action, and the algorithm that the user runs afterwards.
fn get_outcome(json: &Value) -> (&str, &str) {
    let verdict = &json["verdict"];
    (verdict["action"].as_str().unwrap(), verdict["winner"]["spec"].as_str().unwrap())
}

#[test]
fn recommendation_is_independent_of_key_count() {
    let sandbox = Sandbox::new();
    let counts = [5000, 100_000];
    for count in counts {
        sandbox.write_keys(&count.to_string(), count, |i| format!("user:{i}"));
    }
    let cases = [
        ("--algo vnode,rendezvous,maglev,slots", [("adopt", "rendezvous"); 3]),
        ("--algo vnode,slots", [("adopt", "slots"); 3]),
        (
            "--algo rendezvous --current slots",
            [("keep", "slots"), ("keep", "slots"), ("switch", "rendezvous")],
        ),
    ];
    for (options, outcomes) in cases {
        for (nodes, expected) in [3, 40, 500].into_iter().zip(outcomes) {
            for count in counts {
                let arguments = format!("compare --nodes {nodes} --keys {count} {options}");
                assert_eq!(get_outcome(&sandbox.run_json(&arguments)), expected, "{arguments}");
            }
        }
    }
}

#[test]
fn requirements_default_to_any_removal_and_any_order() {
    let sandbox = Sandbox::new();
    let compare =
        |options: &str| sandbox.run_json(&format!("compare --nodes 12 --keys keys.txt {options}"));
    let json = compare("--algo jump,memento,vnode,libmemcached-ketama");
    assert_eq!(json["needs"], serde_json::json!(["any-removal", "any-order"]));
    assert_eq!(list_names(&json["ruled_out"]), ["jump", "memento"]);
    assert_eq!(get_outcome(&compare("--algo jump,vnode --need none")), ("adopt", "jump"));
    assert_eq!(get_outcome(&compare("--algo jump,memento --need none")), ("adopt", "memento"));
    assert!(compare("--algo modulo --need none")["verdict"].is_null());
    sandbox.assert_rejects("compare --nodes 3 --need none,copies", &["none"]);
}

#[test]
fn latency_counts_only_against_max_latency() {
    let sandbox = Sandbox::new();
    let compare = |limit| {
        sandbox.run_json(&format!(
            "compare --nodes 5 --keys keys.txt --algo slots,rendezvous --max-latency {limit}"
        ))
    };
    assert_eq!(get_outcome(&compare("1e12")), ("adopt", "rendezvous"));
    let json = compare("0.001");
    assert!(json["verdict"].is_null());
    assert_eq!(json["ruled_out"][0]["code"], "too_slow");
}

#[test]
fn switch_is_recommended_only_if_it_repays_its_remap() {
    let sandbox = Sandbox::new();
    let cases = [
        ("12 --current rendezvous", ("keep", "rendezvous")),
        ("12 --current slots", ("keep", "slots")),
        ("12 --current maglev", ("keep", "maglev")),
        ("12 --current memento", ("keep", "memento")),
        ("12 --current memento --need any-order", ("switch", "rendezvous")),
        ("12 --current maglev --need copies", ("switch", "rendezvous")),
        ("12 --current vnode", ("switch", "rendezvous")),
        ("12 --current vnode:vnodes=5000", ("keep", "vnode:vnodes=5000")),
        ("5 --current jump", ("switch", "rendezvous")),
        ("40 --current jump", ("keep", "jump")),
        ("40 --current jump --need any-removal", ("switch", "rendezvous")),
        ("12 --current jump --need none", ("keep", "jump")),
        ("12 --current modulo --need none", ("switch", "rendezvous")),
        ("nodes-clean.txt --current memento", ("switch", "rendezvous")),
    ];
    for (options, expected) in cases {
        let json = sandbox
            .run_json(&format!("compare --keys keys.txt --algo rendezvous --nodes {options}"));
        assert_eq!(get_outcome(&json), expected, "{options}");
    }
}

#[test]
fn first_sentence_of_switch_states_gain_and_cost() {
    let sandbox = Sandbox::new();
    let arguments = "compare --nodes 12 --keys keys.txt --algo rendezvous --current vnode";
    let (now, next) =
        (sandbox.locate_owners("vnode", "12"), sandbox.locate_owners("rendezvous", "12"));
    let moved =
        now.iter().filter(|(key, node)| next[*key] != **node).count() as f64 / now.len() as f64;
    let json = sandbox.run_json(arguments);
    assert_close(&json["verdict"]["switch_moved"], moved);
    let expected = format!(
        "Switch from vnode to rendezvous: that lowers max/mean load from {:.3} to 1.000, and remaps \
         {:.1}% of keys once.",
        to_number(&json["current"]["standing"]["peak_to_mean"]),
        100.0 * moved
    );
    assert!(sandbox.run_unwrapped(arguments).starts_with(&expected), "{expected}");
}

#[test]
fn nginx_recommendation_is_given_as_configuration() {
    let sandbox = Sandbox::new();
    let servers: String =
        (1..=10).map(|i| format!("server 10.0.0.{i}:80 max_fails=3;\n")).collect();
    sandbox.write("plain", format!("upstream u {{\nhash $uri;\n{servers}}}"));
    let json = sandbox.run_json("compare --nodes plain --keys keys.txt --algo rendezvous");
    assert_eq!(get_outcome(&json), ("switch", "nginx-consistent"));
    let lines = json["verdict"]["configuration"].as_str().unwrap();
    assert!(lines.contains("\nhash $uri consistent;\n") && lines.ends_with(" max_fails=3;"));

    sandbox.write("edited", format!("upstream u {{\n{lines}\n}}"));
    let after = sandbox.run_json("compare --nodes edited --keys keys.txt --algo rendezvous");
    assert_eq!(get_outcome(&after), ("keep", "nginx-consistent"));
    assert_eq!(
        after["verdict"]["winner"]["peak_to_mean"],
        json["verdict"]["winner"]["peak_to_mean"]
    );
    let plan = sandbox.run_json("plan --nodes plain --to edited --keys keys.txt");
    assert_eq!(plan["moved"], json["verdict"]["switch_moved"]);
}

#[test]
fn twemproxy_changes_hash_only_for_keys_that_it_skews() {
    let sandbox = Sandbox::new();
    sandbox.write_keys("short.txt", 1000, |i| i.to_string());
    let compare = |keys| {
        sandbox.run_json(&format!("compare --nodes pool.yml --algo rendezvous --keys {keys}"))
    };
    let skewed = compare("short.txt");
    assert_eq!(get_outcome(&skewed), ("switch", "twemproxy-md5"));
    assert_eq!(get_diagnostic(&skewed, "weak_hash")["candidate"], "twemproxy-fnv1a64");
    assert_eq!(skewed["current"]["standing"]["peak_basis"], "keys");
    assert!(skewed["verdict"]["configuration"].as_str().unwrap().contains("hash: md5"));

    sandbox
        .write_keys("random.txt", 5000, |i| format!("{:x}", ringlab_core::math::draw(1, i.into())));
    assert_eq!(get_outcome(&compare("random.txt")), ("keep", "twemproxy-fnv1a64"));
}

#[test]
fn every_algorithm_keeps_tagged_keys_together() {
    let sandbox = Sandbox::new();
    sandbox.write_keys("tagged.txt", 4000, |i| {
        format!("cart:{{{:x}}}:{i}", ringlab_core::math::draw(1, (i % 40).into()))
    });
    let json = sandbox.run_json("compare --nodes pool-tagged.yml --keys tagged.txt");
    for entry in json["algorithms"].as_array().unwrap() {
        let mut counts = entry["key_counts"].as_object().unwrap().values();
        assert!(counts.all(|count| count.as_u64().unwrap() % 100 == 0), "{}", entry["name"]);
        assert_ne!(entry["standing"]["peak_basis"], "keys", "{}", entry["name"]);
    }
    assert_eq!(get_outcome(&json), ("keep", "twemproxy-fnv1a64"));
}

#[test]
fn hot_key_prevents_switch_and_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write_keys(
        "hot.txt",
        10_000,
        |i| if i % 5 == 4 { "hot".into() } else { i.to_string() },
    );
    let arguments = "compare --nodes 12 --keys hot.txt --algo rendezvous --current vnode";
    let json = sandbox.run_json(arguments);
    assert_close(&json["request_peak_floor"], 2.4);
    assert_eq!(json["hottest_keys"], serde_json::json!([{ "key": "hot", "requests": 2000 }]));
    assert_eq!(get_outcome(&json), ("keep", "vnode"));

    let busiest = &json["busiest"];
    let node = busiest["node"].as_str().unwrap();
    assert_eq!(sandbox.run_text("locate --algo vnode --nodes 12 hot"), format!("hot\t{node}\n"));
    let requests = json["current"]["request_counts"][node].as_f64().unwrap();
    let causes =
        ["algorithm", "too_few_keys", "hot_keys"].map(|cause| busiest[cause].as_f64().unwrap());
    assert_close(&busiest["load"], requests * 12.0 / 10_000.0);
    assert_close(&busiest["load"], 1.0 + causes.iter().sum::<f64>());
    assert_close(&busiest["displaced_by_bounded_loads"], requests / 10_000.0 - 1.25 / 12.0);
    assert_eq!(get_diagnostic(&json, "hot_keys")["keys"], serde_json::json!(["hot"]));
}

#[test]
fn external_placement_is_judged_on_what_its_keys_prove() {
    let sandbox = Sandbox::new();
    sandbox.write_keys("many.txt", 20_000, |i| i.to_string());
    let compare = |algo: &str, keys: &str| {
        sandbox.write(
            "owners.tsv",
            sandbox.run_text(&format!("locate --algo {algo} --nodes 12 --keys {keys}")),
        );
        sandbox.run_json("compare --nodes 12 --owners owners.tsv --algo rendezvous")
    };
    let uneven = compare("vnode:vnodes=7", "many.txt");
    assert_eq!(
        (&uneven["verdict"]["action"], &uneven["current"]["name"]),
        (&"switch".into(), &"yours".into())
    );
    assert!(uneven["current"]["join"].is_null() && uneven["current"]["lookup_ns"].is_null());

    let noisy = compare("maglev:table-size=4099", "keys.txt");
    assert!(
        noisy["current"]["peak_to_mean"].as_f64().unwrap() > 1.06 && noisy["matches"].is_null()
    );
    assert_eq!(noisy["verdict"]["action"], "keep");
    assert_eq!(
        compare("libmemcached-ketama", "keys.txt")["matches"]["name"],
        "libmemcached-ketama"
    );

    let program =
        format!("{} locate --algo modulo --nodes {{nodes}}", env!("CARGO_BIN_EXE_ringlab"));
    let arguments =
        format!("compare --nodes 12 --keys keys.txt --algo rendezvous --json -- {program}");
    let json: Value = serde_json::from_slice(&sandbox.run_bytes(&arguments)).unwrap();
    assert_eq!(json["verdict"]["gains"], serde_json::json!(["movement"]));
    assert!(!sandbox.run_text(&arguments.replace(" --json", "")).contains("RendezvousRing"));
}

#[test]
fn external_placement_that_ignores_zones_is_replaced() {
    let sandbox = Sandbox::new();
    let located =
        sandbox.run_text("locate --algo rendezvous --nodes racks.csv --copies 3 --keys keys.txt");
    sandbox.write("owners.tsv", located);
    let arguments = "compare --nodes racks.csv --copies 3 --algo rendezvous --owners owners.tsv";
    let unzoned = sandbox.run_json(arguments);
    assert_eq!(unzoned["verdict"]["action"], "keep");
    let zoned = sandbox.run_json(&format!("{arguments} --zones rack"));
    assert_eq!(zoned["verdict"]["gains"], serde_json::json!(["zones"]));
    assert_eq!(
        zoned["current"]["standing"]["in_too_few_zones"],
        unzoned["current"]["two_copies_in_a_zone"]
    );
}

#[test]
fn ip_hash_is_measured_only_on_addresses() {
    let sandbox = Sandbox::new();
    sandbox
        .assert_rejects("compare --nodes ip-hash.conf --keys keys.txt", &["ip_hash", "addresses"]);
    sandbox.write_keys("office.txt", 200, |i| format!("192.0.2.{i}"));
    let json = sandbox.run_json("compare --nodes ip-hash.conf --keys office.txt --algo rendezvous");
    assert_close(&json["current"]["standing"]["peak_to_mean"], 2.0);
    assert_eq!(get_outcome(&json), ("switch", "nginx-consistent"));
}

#[test]
fn kept_algorithm_reports_break_even_point() {
    let json = Sandbox::new()
        .run_json("compare --nodes 40 --current jump --algo rendezvous --keys keys.txt");
    // A switch remaps 39/40 of keys, and saves 1/40 on each arbitrary removal.
    assert!((38.0..=43.0).contains(&to_number(&json["verdict"]["break_even_changes"])));
    assert_eq!(get_diagnostic(&json, "break_even")["candidate"], "rendezvous");
}

#[test]
fn free_option_is_preferred_to_costly_one_with_same_gain() {
    let arguments = "compare --nodes haproxy-costly-advice.cfg --haproxy-version 2.8.5 --algo jump";
    let recommendation = &Sandbox::new().run_json(arguments)["verdict"];
    assert_eq!(recommendation["winner"]["title"], "fixed `id`s");
    assert_close(&recommendation["switch_moved"], 0.0);
}

#[test]
fn hot_node_lists_its_own_hottest_keys() {
    let sandbox = Sandbox::new();
    sandbox.write_keys("plain.txt", 3000, |index| index.to_string());
    let rows = sandbox.run_text("locate --algo rendezvous --nodes 4 --keys plain.txt");
    let list_keys = |node| rows.lines().filter_map(move |row| row.strip_suffix(node));
    // Node 0 has many warm keys, and node 1 has the few hottest.
    let warm = list_keys("\t0").take(40).map(|key| format!("50 {key}\n"));
    let hottest = list_keys("\t1").take(6).map(|key| format!("60 {key}\n"));
    sandbox.write("counts.txt", warm.chain(hottest).collect::<String>());
    let json = sandbox
        .run_json("compare --nodes 4 --algo rendezvous --keys counts.txt --key-format counts");
    assert_eq!(json["busiest"]["node"], "0");
    let requests =
        [&json["hottest_keys"], &json["busiest"]["hottest_keys"]].map(|keys| &keys[0]["requests"]);
    assert_eq!(requests, [60, 50]);
}

#[test]
fn external_placement_with_repeated_replicas_is_never_kept() {
    let sandbox = Sandbox::new();
    sandbox.write_keys("owners.tsv", 4000, |index| {
        let third = if index % 8 < 2 { index } else { index + 2 };
        format!("{index}\t{}\t{}\t{}", index % 4, (index + 1) % 4, third % 4)
    });
    let json =
        sandbox.run_json("compare --nodes 4 --copies 3 --owners owners.tsv --algo rendezvous");
    assert_eq!(get_outcome(&json), ("switch", "rendezvous"));
    assert_close(&get_diagnostic(&json, "too_few_replicas")["share"], 0.25);
    assert!(
        sandbox.run_json("compare --nodes 4 --copies 3 --owners owners.tsv --algo jump")["verdict"]
            .is_null()
    );
}

#[test]
fn hash_tag_that_external_placement_keeps_together_is_not_blamed_on_it() {
    let sandbox = Sandbox::new();
    sandbox.write_keys("owners.tsv", 1000, |index| match index {
        ..700 => format!("{{jobs}}:{index}\t2"),
        _ => format!("user:{index}\t{}", index % 6),
    });
    let json = sandbox.run_json("compare --nodes 6 --owners owners.tsv --algo rendezvous");
    assert_eq!(get_outcome(&json), ("keep", "yours"));
    assert_close(&get_diagnostic(&json, "hash_tags")["largest_share"], 0.7);
    assert!(to_number(&json["algorithms"][0]["peak_to_mean"]) > 4.2);
    assert!(to_number(&json["busiest"]["algorithm"]).abs() < 0.1);
}

#[test]
fn failed_membership_change_excludes_candidate() {
    let json = Sandbox::new().run_json(
        "compare --nodes 8 --keys keys.txt --algo anchor:capacity=8,rendezvous --need none",
    );
    assert_eq!(
        (list_names(&json["algorithms"]), list_names(&json["ruled_out"])),
        (vec!["rendezvous"], vec!["anchor"])
    );
    assert!(json["ruled_out"][0]["reason"].as_str().unwrap().contains("capacity"));
}

#[test]
fn ring_that_scans_for_small_zone_is_excluded() {
    let sandbox = Sandbox::new();
    let rows = (0..40).map(|index| format!("n{index},r{}\n", index.min(1)));
    sandbox.write("racks.csv", format!("name,rack\n{}", rows.collect::<String>()));
    let json = sandbox.run_json("fail --nodes racks.csv --zones rack --copies 2 --keys keys.txt");
    let measured = list_names(&json["algorithms"]);
    assert!(measured.contains(&"vnode") && measured.contains(&"slots"), "{measured:?}");
    assert!(!measured.contains(&"choose-k"), "{measured:?}");
}

#[test]
fn no_algorithm_contradicts_its_declaration() {
    let sandbox = Sandbox::new();
    sandbox.write_keys("nodes.txt", 12, |index| format!("10.0.0.{index}:80"));
    sandbox.write_keys("addresses.txt", 200, |index| format!("192.0.{index}.1"));
    let all: Vec<_> = ringlab_catalog::Algorithm::all().map(|algo| algo.name).collect();
    let json = sandbox.run_json(&format!(
        "compare --nodes nodes.txt --keys addresses.txt --algo {}",
        all.join(",")
    ));
    assert_eq!(list_names(&json["algorithms"]), all);
    for code in ["balance_contradicted", "remap_contradicted"] {
        assert_eq!(find_diagnostic(&json, code), None);
    }
}
