use std::fs;

use ringlab_core::{KeyHasher, Node, Ring, Xxh3};
use ringlab_input::{RingConfig, proxy};
use ringlab_measure::{ArcCount, BalanceModel, LoadStats, sample};
use ringlab_vnode::VnodeRing;

use crate::{
    recordings::get_recording_path,
    sandbox::{
        Sandbox, assert_close, count_by_node, find_diagnostic, get_diagnostic, list_names,
        to_number,
    },
};

fn compute_max_load(algo: &str, setting: u64, nodes: &[Node]) -> f64 {
    LoadStats::from_exact_shares(
        &*RingConfig::named(algo).unwrap().with_size(setting as u32).build(nodes).unwrap(),
    )
    .unwrap()
    .max_to_mean
}

#[test]
fn tuned_value_suits_this_cluster_and_95_percent_of_others() {
    let sandbox = Sandbox::new();
    let vnodes =
        sandbox.run_json("tune --nodes nodes-clean.txt --algo vnode --max-peak 1.1")["vnodes"]
            .as_u64()
            .unwrap();
    let own = [("cache-a:11211", 1), ("cache-b:11211", 2), ("caché-c:11211", 1)].map(Node::from);
    assert!(compute_max_load("vnode", vnodes, &own) <= 1.1);
    let others = (1000..3000).filter(|&seed| {
        compute_max_load("vnode", vnodes, &sample::weighted_cluster(seed, [1, 2, 1])) <= 1.1
    });
    assert!((1870..1930).contains(&others.count()));
}

#[test]
fn outlier_cluster_gets_first_value_that_suits_it() {
    let sandbox = Sandbox::new();
    let vnodes = |nodes: &[Node]| {
        sandbox.write("cluster.txt", nodes.iter().map(Node::name).collect::<Vec<_>>().join("\n"));
        sandbox.run_json("tune --nodes cluster.txt --algo vnode --keys keys.txt --max-peak 1.2")["vnodes"].as_u64().unwrap()
    };
    let usual = (0..3).map(|seed| vnodes(&sample::cluster(seed, 6))).min().unwrap();
    let outlier = (0..)
        .map(|seed| sample::cluster(seed, 6))
        .find(|nodes| compute_max_load("vnode", usual, nodes) > 1.25)
        .unwrap();
    assert_eq!(
        Some(vnodes(&outlier)),
        (usual..).find(|&count| compute_max_load("vnode", count, &outlier) <= 1.2)
    );
}

/// Leaves a ring 2¹⁶ positions, so that 4,000 vnodes are as dense as 260 million would be.
#[derive(Clone, Debug)]
struct Coarse;

impl KeyHasher for Coarse {
    fn hash(&self, bytes: &[u8]) -> u64 {
        Xxh3.hash(bytes) & !0xFFFF
    }
}

#[test]
fn prediction_holds_on_dense_ring_only_if_collisions_are_counted() {
    let (clusters, vnodes) = (1000, 1000);
    let peak = |seed| {
        let ring = VnodeRing::with_vnodes_and_hasher(vnodes, Coarse).unwrap();
        LoadStats::from_exact_shares(&ring.with_nodes(sample::cluster(seed, 10)).unwrap())
            .unwrap()
            .max_to_mean
    };
    let peaks: Vec<f64> = (0..clusters).map(peak).collect();
    let over = |bits| {
        let arcs = ArcCount::new(10.0, bits).times(vnodes);
        let predicted = BalanceModel::new(&sample::cluster(0, 10)).predict_max_load(0.95, arcs);
        peaks.iter().filter(|&&peak| peak > predicted).count()
    };
    assert!((15..=65).contains(&over(16)) && over(64) > 400, "{} {}", over(16), over(64));
}

#[test]
fn search_stops_where_more_vnodes_do_not_help() {
    let json =
        Sandbox::new().run_json("tune --nodes 10 --algo vnode --keys keys.txt --max-peak 1.002");
    assert_eq!(json["reachable"], false);
    assert!((5e5..2e6).contains(&to_number(&json["vnodes"])));
    assert!((1.002..1.004).contains(&to_number(&json["like_fleets_peak"])));
}

#[test]
fn table_size_suits_95_percent_of_other_clusters() {
    let sandbox = Sandbox::new();
    for (algo, weights, max_peak) in [
        ("slots", &[1; 12][..], 1.05),
        ("slots", &[1, 2, 4, 8], 1.1),
        ("maglev:table-size=101", &[1, 2, 7], 1.003),
    ] {
        let line = |(index, weight)| format!("node-{index} {weight}\n");
        sandbox.write(
            "cluster.txt",
            weights.iter().enumerate().map(line).collect::<Vec<_>>().concat(),
        );
        let json = sandbox
            .run_json(&format!("tune --nodes cluster.txt --algo {algo} --max-peak {max_peak}"));
        let table_size = json["table_size"].as_u64().unwrap();
        let is_over = |&seed: &u64| {
            compute_max_load(
                algo,
                table_size,
                &sample::weighted_cluster(seed, weights.iter().copied()),
            ) > max_peak
        };
        assert!(
            table_size < 65_536 && (1000..1400).filter(is_over).count() <= 20,
            "{algo}: {table_size}"
        );
    }
    sandbox.assert_rejects("tune --nodes 12 --algo jump", &["vnode", "slots"]);
    sandbox.assert_rejects("tune --nodes 12 --max-peak 0.9", &["--max-peak"]);
}

#[test]
fn small_maglev_table_is_reported_but_not_recommended() {
    let sandbox = Sandbox::new();
    let json = sandbox.run_json("tune --nodes 12 --algo maglev");
    let smaller = &json["smaller"];
    assert_eq!([&json["table_size"], &smaller["table_size"]], [65_537, 1201]);
    assert!(to_number(&smaller["needless"]) > 2.0 * to_number(&json["needless"]));
    let join = sandbox.run_json("plan --algo maglev:table-size=1201 --nodes 12 --to 13");
    assert!(to_number(&smaller["needless"]) > to_number(&join["needless"]) - 0.002);
}

#[test]
fn keys_are_measured_and_too_few_are_reported() {
    let sandbox = Sandbox::new();
    let json = sandbox.run_json("tune --nodes 40 --algo vnode --keys keys.txt");
    let owners = sandbox.locate_owners(json["spec"].as_str().unwrap(), "40");
    let max_count = count_by_node(owners.values()).into_values().fold(0.0, f64::max);
    assert_close(&json["with_keys"]["key_peak"], max_count * 40.0 / owners.len() as f64);
    // The maximum of 40 is typically 2.1 deviations above the mean.
    let expected = 1.0 + 2.1 * (39.0 / owners.len() as f64).sqrt();
    assert!((to_number(&json["perfect"]["key_peak"]["median"]) - expected).abs() < 0.04);
    assert_eq!(get_diagnostic(&json, "too_few_keys")["effective_key_count"], owners.len());
    let two_nodes = sandbox.run_json("tune --nodes 2 --algo vnode --keys keys.txt");
    assert_eq!(find_diagnostic(&two_nodes, "too_few_keys"), None);
}

#[test]
fn applied_configuration_has_reported_load_and_remap() {
    let sandbox = Sandbox::new();
    let read = |path| fs::read_to_string(get_recording_path(path)).unwrap();
    let (haproxy, envoy) =
        (read("haproxy-consistent/equal-hdr.cfg"), read("envoy-ring/equal-default.yaml"));
    let upstream =
        "upstream a {\nhash $uri consistent;\nserver 10.0.0.1 weight=2;\nserver 10.0.0.2;\n}";
    let cases = [
        (upstream, "hash", "}", "", "--max-peak 1.01"),
        (&haproxy, "    hash-type", "", "    ", "--haproxy-version 2.6.12"),
        (&envoy, "    lb_policy", "    load_assignment", "    ", "--max-peak 1.04"),
    ];
    for (file, from, up_to, indent, options) in cases {
        sandbox.write("current", file);
        let tuning = sandbox.run_json(&format!("tune --nodes current {options}"));
        assert_eq!((&tuning["action"], &tuning["reachable"]), (&"switch".into(), &true.into()));
        let lines = tuning["configuration"].as_str().unwrap().lines();
        let lines: Vec<_> = lines.map(|line| format!("{indent}{line}\n")).collect();
        let (head, tail) = (file.find(from).unwrap(), file.rfind(up_to).unwrap());
        sandbox.write("next", [&file[..head], &lines.concat(), &file[tail..]].concat());

        let then = sandbox.run_json(&format!("tune --nodes next {options}"));
        assert_eq!(
            (&then["action"], &then["peak_to_mean"]),
            (&"keep".into(), &tuning["peak_to_mean"])
        );
        let version = if options.contains("haproxy") { options } else { "--copies 1" };
        let plan = sandbox.run_json(&format!("plan --nodes current --to next {version}"));
        assert!((to_number(&plan["moved"]) - to_number(&tuning["moved"])).abs() < 0.005);
    }
}

#[test]
fn prediction_holds_for_proxy_rings() {
    let sandbox = Sandbox::new();
    for algo in ["nginx-consistent", "envoy-ring"] {
        sandbox.write_keys("nodes.txt", 20, |index| format!("10.0.0.{index}:80"));
        let json =
            sandbox.run_json(&format!("tune --nodes nodes.txt --algo {algo} --max-peak 1.1"));
        let value = json["dial"]["to"].as_u64().unwrap() as u32;
        let config = proxy::ring_config(algo.parse().unwrap());
        let is_over = |&cluster: &u32| {
            let address =
                |index| Node::new(format!("10.{}.{}.{index}:80", cluster / 20, cluster % 20));
            let nodes: Vec<_> = (0..20).map(address).collect();
            let variant = config.tuning_parameter(&nodes).unwrap().variant_at(value).unwrap();
            LoadStats::from_exact_shares(&*variant.config.build(&variant.nodes).unwrap())
                .unwrap()
                .max_to_mean
                > 1.1
        };
        let over = (0..400).filter(is_over).count();
        assert!((3..=28).contains(&over), "{algo} at {value}: {over}");
    }
}

#[test]
fn program_without_tuning_parameter_lists_its_options() {
    let sandbox = Sandbox::new();
    let twemproxy = sandbox.run_json("tune --nodes pool.yml --max-peak 1.01");
    assert!(twemproxy["dial"].is_null() && twemproxy["reachable"] == false);
    assert_eq!(list_names(&twemproxy["options"]), ["twemproxy-md5"]);

    sandbox.write("plain.conf", sandbox.read("nginx.conf").replace(" consistent", ""));
    let plain = sandbox.run_json("tune --nodes plain.conf");
    assert!(plain["configuration"].as_str().unwrap().contains("hash $request_uri consistent;"));
}

#[test]
fn unreachable_target_lists_algorithms_that_meet_it() {
    let sandbox = Sandbox::new();
    // At these weights a second vnode would pass the limit on points.
    sandbox.write("heavy.txt", "a 1\nb 1\nc 25000000\n");
    let json =
        sandbox.run_json("tune --nodes heavy.txt --algo vnode --keys keys.txt --max-peak 1.01");
    assert_eq!((&json["reachable"], &json["vnodes"]), (&false.into(), &1.into()));
    assert!(list_names(&json["alternatives"]).contains(&"rendezvous"));
}

#[test]
fn maximum_ring_size_is_kept_and_missed_target_is_reported() {
    let json = Sandbox::new().run_json("tune --nodes ring-cap.yaml");
    assert_eq!(json["dial"]["to"], 4096);
    let tuned = get_diagnostic(&json, "tuned_value");
    assert!(tuned["meets_target"] == false && (to_number(&tuned["max_load"]) - 1.071).abs() < 1e-3);
}

#[test]
fn excess_remap_is_labelled_with_its_change() {
    let sandbox = Sandbox::new();
    let servers: String =
        (1..=6).map(|index| format!("server s{index} 10.0.0.{index}:80 check\n")).collect();
    sandbox.write(
        "six.cfg",
        format!("backend b\nmode http\nbalance uri\nhash-type consistent\n{servers}"),
    );
    let current = &sandbox.run_json("tune --nodes six.cfg --haproxy-version 2.8.5")["costs"][0];
    assert_eq!(
        (&current["role"], &current["needless_change"]),
        (&"today".into(), &"middle_leaves".into())
    );
    assert!(to_number(&current["needless"]) > 0.2);
}

#[test]
fn replicas_are_tuned_together() {
    let sandbox = Sandbox::new();
    let mut vnode_counts = Vec::new();
    for options in ["--copies 1", "--copies 3", "--replicas 3 --zones rack"] {
        let options = format!("--nodes racks.csv --keys keys.txt {options}");
        let json = sandbox.run_json(&format!("tune {options} --algo vnode"));
        let compared = sandbox
            .run_json(&format!("compare {options} --algo {}", json["spec"].as_str().unwrap()));
        assert_eq!(json["peak_to_mean"], compared["verdict"]["winner"]["peak_to_mean"]);
        assert!(json["reachable"] == true && to_number(&json["peak_to_mean"]) <= 1.05, "{options}");
        vnode_counts.push(to_number(&json["vnodes"]));
    }
    assert!(vnode_counts[1] < vnode_counts[0] / 2.0, "{vnode_counts:?}");
}
