use std::collections::{BTreeMap, BTreeSet};

use crate::sandbox::{
    Sandbox, assert_close, count_by_node, find_diagnostic, get_diagnostic, list_names,
};

#[test]
fn loads_match_locate() {
    let sandbox = Sandbox::new();
    let algos = ["slots", "nginx-plain", "vnode", "libmemcached-ketama", "maglev", "rendezvous"];
    let json = sandbox.run_json(&format!(
        "compare --nodes nodes-clean.txt --keys keys.txt --algo {}",
        algos.join(" --algo ")
    ));
    assert_eq!(list_names(&json["algorithms"]), algos);
    let shares = [("cache-a:11211", 0.25), ("cache-b:11211", 0.5), ("caché-c:11211", 0.25)];
    for (algo, entry) in algos.iter().zip(json["algorithms"].as_array().unwrap()) {
        let (owners, requests) = (
            sandbox.locate_owners(algo, "nodes-clean.txt"),
            sandbox.locate_requests(algo, "nodes-clean.txt"),
        );
        let (keys, by_request) = (
            count_by_node(owners.values()),
            count_by_node(requests.iter().map(|request| &request.1)),
        );
        let total = owners.len() as f64;
        shares.iter().for_each(|(node, _)| assert_close(&entry["key_counts"][node], keys[node]));
        let squares = shares.map(|(node, share)| (keys[node] - share * total).powi(2));
        assert_close(&entry["std_dev"], (squares.iter().sum::<f64>() / 3.0).sqrt());
        assert_close(
            &entry["peak_to_mean"],
            shares.map(|(node, share)| keys[node] / share / total).into_iter().fold(0.0, f64::max),
        );
        let request_max_load = shares
            .map(|(node, share)| by_request[node] / share / 6000.0)
            .into_iter()
            .fold(0.0, f64::max);
        assert_close(&entry["request_peak_to_mean"], request_max_load);
    }
}

#[test]
fn requirements_exclude_algorithms_with_reasons() {
    let sandbox = Sandbox::new();
    let json = sandbox.run_json("compare --nodes 12 --keys keys.txt --need copies,any-order");
    assert_eq!(
        list_names(&json["ruled_out"]),
        [
            "jump",
            "modulo",
            "jumpback",
            "maglev",
            "memento",
            "multiprobe",
            "flip",
            "anchor",
            "dx",
            "choose-k"
        ]
    );
    assert_eq!(json["verdict"]["winner"]["name"], "rendezvous");

    let weighted = sandbox.run_json("compare --nodes nodes-clean.txt --keys keys.txt");
    assert_eq!(list_names(&weighted["algorithms"]), ["vnode", "rendezvous", "maglev", "slots"]);
    assert_eq!(weighted["ruled_out"][0]["code"], "weights");
    assert!(
        sandbox.run_json("compare --nodes 12 --keys keys.txt --algo modulo")["verdict"].is_null()
    );
}

#[test]
fn recommendation_comes_first_with_rust_snippet() {
    let text = Sandbox::new().run_text("compare --nodes 12 --keys keys.txt");
    assert!(text.starts_with("Use rendezvous:"), "{text}");
    assert!(text.contains("ringlab-rendezvous = { path = "));
    assert!(text.contains("RendezvousRing::from_nodes((0..12)"));
    let large = Sandbox::new().run_text("compare --nodes 700 --keys keys.txt --algo slots");
    assert!(large.contains("SlotRing::with_table_size(131072)?.with_nodes("));
}

#[test]
fn remaps_match_locate() {
    let sandbox = Sandbox::new();
    sandbox.write("no-middle.txt", "0\n1\n3\n4\n");
    let algos = ["vnode", "rendezvous", "maglev", "nginx-consistent"];
    let json =
        sandbox.run_json(&format!("compare --nodes 5 --keys keys.txt --algo {}", algos.join(",")));
    for (algo, entry) in algos.iter().zip(json["algorithms"].as_array().unwrap()) {
        let before = sandbox.locate_owners(algo, "5");
        for (change, nodes) in
            [("join", "6"), ("last_leaves", "4"), ("middle_leaves", "no-middle.txt")]
        {
            let next = sandbox.locate_owners(algo, nodes);
            let moved = before.iter().filter(|(key, node)| next[*key] != **node).count();
            assert_close(&entry[change]["moved"], moved as f64 / before.len() as f64);
        }
    }
}

#[test]
fn one_algorithm_is_compared_at_two_settings() {
    let algos = "vnode:vnodes=5,vnode:vnodes=500,maglev:table-size=4099,slots:table-size=4096";
    let json =
        Sandbox::new().run_json(&format!("compare --nodes 5 --keys keys.txt --algo {algos}"));
    let entries = json["algorithms"].as_array().unwrap();
    let specs: Vec<_> = entries.iter().map(|entry| entry["spec"].as_str().unwrap()).collect();
    assert_eq!(specs.join(","), algos);
    assert_eq!((&entries[1]["vnodes"], &entries[2]["table_size"]), (&500.into(), &4099.into()));
    assert_ne!(entries[0]["key_counts"], entries[1]["key_counts"]);
}

#[test]
fn build_error_excludes_only_its_algorithm() {
    let json = Sandbox::new().run_json("compare --nodes megabytes.txt --keys keys.txt");
    assert_eq!(list_names(&json["algorithms"]), ["rendezvous", "maglev", "slots"]);
    assert!(json["ruled_out"][0]["reason"].as_str().unwrap().contains("limit"));
}

#[test]
fn replicas_are_counted_and_unused_zone_column_is_reported() {
    let sandbox = Sandbox::new();
    let racks = sandbox.read("racks.csv");
    let rack: BTreeMap<&str, &str> =
        racks.lines().filter_map(|line| line.split_once(',')).collect();
    for zones in ["", " --zones RACK"] {
        let options = format!("--nodes racks.csv --keys keys.txt --algo rendezvous{zones}");
        let json = sandbox.run_json(&format!("compare {options} --need copies"));
        let located = sandbox.run_text(&format!("locate {options} --copies 3"));
        let rows: BTreeSet<Vec<&str>> =
            located.lines().map(|line| line.split('\t').collect()).collect();
        let replicas: Vec<String> =
            rows.iter().flat_map(|row| &row[1..]).map(ToString::to_string).collect();
        let (entry, counts) = (&json["algorithms"][0], count_by_node(&replicas));
        counts.iter().for_each(|(node, &count)| assert_close(&entry["key_counts"][node], count));
        let max_count = counts.values().copied().fold(0.0, f64::max);
        assert_close(&entry["peak_to_mean"], max_count * 24.0 / replicas.len() as f64);

        let count_racks =
            |row: &Vec<&str>| row[1..].iter().map(|node| rack[node]).collect::<BTreeSet<_>>().len();
        let shared_share =
            rows.iter().filter(|row| count_racks(row) < 3).count() as f64 / rows.len() as f64;
        match zones {
            "" => assert_close(&entry["two_copies_in_a_zone"], shared_share),
            _ => assert_eq!(shared_share, 0.0),
        }
        assert_eq!(find_diagnostic(&json, "unused_zone_column").is_some(), zones.is_empty());
    }
}

#[test]
fn small_zone_or_heavy_node_sets_load_floor() {
    let sandbox = Sandbox::new();
    sandbox.write("small.csv", "name,az\na,x\nb,x\nc,x\nd,y\ne,y\nf,z\n");
    sandbox.write("heavy.txt", "a 8\nb 1\nc 1\n");
    let cases = [
        ("small.csv --zones az --copies 3", 2.0, ("zone", "z"), [1.0 / 6.0, 1.0 / 3.0]),
        ("heavy.txt --copies 2", 2.5, ("node", "a"), [0.8, 0.5]),
    ];
    for (options, floor, (field, name), [weight_share, replica_share]) in cases {
        let json = sandbox
            .run_json(&format!("compare --keys keys.txt --algo rendezvous --nodes {options}"));
        assert_close(&json["best_peak"], floor);
        let limit = &get_diagnostic(&json, "load_floor")["limit"];
        assert_eq!(limit[field], name);
        assert_close(&limit["weight_share"], weight_share);
        assert_close(&limit["copies_share"], replica_share);
    }
}

#[test]
fn saved_report_charts_each_node_and_records_its_run() {
    let sandbox = Sandbox::new();
    let text = sandbox.run_text("compare --nodes nodes-clean.txt --keys keys.txt --out report");
    assert!(sandbox.read("report/compare-nodes.svg").contains("caché-c:11211"));
    let page = sandbox.read("report/index.html");
    assert!(page.contains("ringlab compare --nodes nodes-clean.txt --keys keys.txt --out report"));
    assert!(
        page.contains(&format!("nodes-clean.txt, {} bytes", sandbox.read("nodes-clean.txt").len()))
    );
    assert!(!text.contains("This run"));
}

#[test]
fn smallest_input_gives_complete_report() {
    let sandbox = Sandbox::new();
    sandbox.write("one.txt", "key");
    for command in ["compare --nodes 1", "fail --nodes 2", "plan --algo vnode --nodes 1 --to 2"] {
        let text = sandbox.run_text(&format!("{command} --keys one.txt --out report"));
        assert!(!(text + &sandbox.read("report/index.html")).contains("NaN"), "{command}");
    }
}

#[test]
fn inapplicable_option_is_rejected() {
    let sandbox = Sandbox::new();
    sandbox.assert_rejects("compare --nodes 3 --algo jump --vnodes 5", &["--vnodes", "jump"]);
    sandbox.assert_rejects("compare --nodes 3 --algo vnode --table-size 7", &["--table-size"]);
    sandbox.assert_rejects("compare --nodes 3 --algo slots --table-size 7", &["power of two", "8"]);
    sandbox.assert_rejects("compare --nodes 3 --pool images", &["--pool"]);
    sandbox.assert_rejects("compare --nodes 3 --key-format counts", &["--keys"]);
    sandbox.assert_rejects("compare --nodes 3 --algo jump --algo jump", &["twice"]);
    sandbox.assert_rejects("compare --nodes 3 --algo ketama", &["libmemcached-ketama"]);
    sandbox.assert_rejects("compare --nodes nodes-clean.txt --algo jump", &["jump", "weight"]);
    sandbox.assert_rejects("compare --nodes nginx.conf --current jump", &["nginx-consistent"]);
}

#[test]
fn drained_node_does_not_require_weights() {
    let sandbox = Sandbox::new();
    sandbox.write("drained.txt", "a 1\nb 1\nc 1\nd 0\n");
    let json =
        sandbox.run_json("compare --nodes drained.txt --keys keys.txt --algo jump --need none");
    assert_eq!(json["verdict"]["winner"]["name"], "jump");
    assert_eq!(json["algorithms"][0]["key_counts"]["d"], 0);
}

#[test]
fn compare_and_fail_parse_algo_alike() {
    let sandbox = Sandbox::new();
    for command in ["compare", "fail"] {
        let algos = "haproxy-map:function=djb2,avalanche=on,jump";
        let json = sandbox.run_json(&format!("{command} --nodes 4 --keys keys.txt --algo {algos}"));
        assert_eq!(list_names(&json["algorithms"]), ["haproxy-map", "jump"]);
        assert_eq!(json["algorithms"][0]["spec"], "haproxy-map:function=djb2:avalanche=on");
        sandbox.assert_rejects(
            &format!("{command} --nodes 4 --algo vnode,vnode:vnodes=160"),
            &["twice"],
        );
    }
}

#[test]
fn generated_keys_suit_identity_hash() {
    let json = Sandbox::new()
        .run_json("compare --nodes 8 --current modulo:hash=identity --algo jump --need none");
    assert!(json["left_out"].is_null() && json["verdict"]["action"] == "switch");
}

#[test]
fn sizes_put_load_remap_and_capacity_in_bytes() {
    let sandbox = Sandbox::new();
    let get_size = |key: &str| key[4..].parse::<f64>().unwrap().powi(2) + 1.0;
    let [before, after] = ["3", "2"].map(|nodes| sandbox.locate_owners("rendezvous", nodes));
    sandbox.write(
        "sizes.tsv",
        before.keys().map(|key| format!("{key}\t{}\n", get_size(key))).collect::<String>(),
    );
    let sum_bytes = |owners: &BTreeMap<String, String>, node: &str| -> f64 {
        owners.iter().filter(|(_, owner)| *owner == node).map(|(key, _)| get_size(key)).sum()
    };
    let total: f64 = before.keys().map(|key| get_size(key)).sum();
    let find_max_load = |owners| {
        ["0", "1", "2"].map(|node| sum_bytes(owners, node)).into_iter().fold(0.0, f64::max) * 3.0
            / total
    };

    let options = "--nodes 3 --algo rendezvous --keys sizes.tsv --key-format sizes";
    let compared = &sandbox.run_json(&format!("compare {options}"))["algorithms"][0];
    assert_close(&compared["peak_to_mean"], find_max_load(&before));
    assert_close(&compared["last_leaves"]["moved"], sum_bytes(&before, "2") / total);
    let failed = &sandbox.run_json(&format!("fail {options} --node 2"))["algorithms"][0];
    assert_close(&failed["moved"], sum_bytes(&before, "2") / total);
    assert_close(&failed["survivor_peak"], find_max_load(&after));
}
