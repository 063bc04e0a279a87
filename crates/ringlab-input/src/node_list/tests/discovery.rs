//! The output of Kubernetes, Consul and DNS.

use super::support::{assert_fails_with, assert_nodes, read_input};
use crate::proxy::Note;

const SLICE: &str = include_str!("fixtures/kubernetes-object.yaml");

#[test]
fn endpoint_slice_gives_addresses_zones_and_readiness() {
    let [a, b, c] = ["10.30.0.11:11211 @z0", "10.30.0.12:11211 @z1", "10.30.0.13:11211 @z2"];
    assert_nodes(SLICE, "", &[a, b, c]);
    let unready = SLICE.replacen("true", "false", 1);
    assert_nodes(&unready, "", &[&format!("{a} down"), b, c]);
    assert_nodes(&SLICE.replace("ready: true", ""), "", &[a, b, c]);
    // An address is up if any slice says so.
    assert_nodes(&format!("{unready}---\n{SLICE}---\n"), "", &[a, b, c]);
}

#[test]
fn partial_zones_are_an_unused_column() {
    let text = SLICE.replace(", zone: z1", "");
    let input = read_input(&text, "");
    assert!(input.cluster.nodes().iter().all(|node| node.zone().is_none()));
    assert_eq!(input.unused_zone_column().unwrap().values, ["z0", "", "z2"]);
    assert_fails_with(text, "--zones zone", &["line 8", "no zone"]);
}

#[test]
fn dual_stack_service_has_a_pool_for_each_family() {
    let text =
        format!("{SLICE}---\n{}", SLICE.replace("IPv4", "IPv6").replace("10.30.0.", "fd00::"));
    assert_fails_with(&text, "", &["--pool", "mcache:11211, mcache:11211:IPv6"]);
    for (pool, expected) in [("11211", "10.30.0.11:11211"), ("11211:IPv6", "[fd00::11]:11211")] {
        let input = read_input(&text, &format!("--pool mcache:{pool}"));
        assert_eq!(input.cluster.nodes()[0].name(), expected);
    }
}

#[test]
fn pool_selects_a_service_and_port() {
    let text = include_str!("fixtures/endpoints-list.yaml");
    assert_fails_with(text, "", &["--pool", "default/kubernetes:https, shop/mcache:memcache"]);
    assert_fails_with(text, "--pool mcache", &["shop/mcache:memcache, shop/mcache:metrics"]);
    assert_fails_with(text, "--pool mc", &["no service", "shop/mcache:memcache"]);
    assert_nodes(text, "--pool kubernetes", &["192.0.2.1:6443"]);
    assert_nodes(text, "--pool mcache:memcache", &["10.30.0.11:11211", "10.30.0.12:11211 down"]);
    assert_nodes(
        text,
        "--pool shop/mcache:metrics --name-column pod --zones nodename",
        &["mcache-0 @worker-1", "mcache-1 @worker-2 down"],
    );
}

#[test]
fn kubectl_tables_give_addresses() {
    let expected = ["10.31.0.4:11211", "10.31.1.9:11211", "10.31.2.6:11211"];
    let table = include_str!("fixtures/kubectl-endpoints.txt");
    assert_nodes(table, "", &expected);
    let extended = format!("Warning: v1 Endpoints is deprecated\n{table}idle <none> 1d\nnew  1s\n");
    assert_nodes(&extended, "", &expected);

    let slices = "NAMESPACE NAME ADDRESSTYPE PORTS ENDPOINTS AGE\n\
                  shop mcache-4hq7z IPv4 11211,9150 10.31.0.4,10.31.1.9 1d\n\
                  shop mcache-x2b9k IPv4 11211,9150 10.31.2.6 1d\n\
                  shop idle-77abc IPv4 <unset> <unset> 1d\n";
    assert_nodes(slices, "--pool mcache:11211", &expected);
    assert_eq!(read_input(slices, "--pool mcache:9150").notes, [Note::ReadinessUnknown]);
}

#[test]
fn incomplete_kubernetes_output_is_rejected() {
    let table = include_str!("fixtures/kubectl-endpoints.txt");
    let truncated = table.replace("   12d", " + 2 more...   12d");
    assert_fails_with(truncated, "", &["line 2", "truncated", "-o yaml"]);
    assert_fails_with("NAME ENDPOINTS AGE\nmcache <none> 1d\n", "", &["no service has any"]);
    assert_fails_with("apiVersion: v1\nitems: []\nkind: List\n", "", &["no endpoints"]);
    assert_fails_with(SLICE.replace("[10.30.0.12]", "[]"), "", &["line 8", "no address"]);
    assert_fails_with(SLICE.replace("11211", "http"), "", &["line 5", "not a port"]);
}

#[test]
fn consul_catalog_gives_service_addresses() {
    let catalog = include_str!("fixtures/consul.json");
    assert_nodes(catalog, "", &["10.44.0.1:6379", "10.44.0.2:6379 *2"]);
    assert_nodes(&catalog.replace("10.44.0.1", ""), "", &["10.43.0.1:6379", "10.44.0.2:6379 *2"]);
    assert_nodes(include_str!("fixtures/consul-agent-name.json"), "", &["10.44.0.1", "10.44.0.2"]);
}

#[test]
fn consul_warning_selects_the_warning_weight() {
    let text = r#"[{"Node": {"Node": "vm1", "Address": "10.43.0.1", "Meta": null},
        "Service": {"Address": "", "Port": 80, "Weights": {"Passing": 10, "Warning": 2}},
        "Checks": [{"Status": "passing"}, {"Status": "warning"}]}]"#;
    assert_nodes(text, "", &["10.43.0.1:80 *2"]);
}

#[test]
fn srv_records_give_targets_with_ports_and_weights() {
    let expected = [0, 1, 2].map(|index| format!("mc-{index}.mc.example.test:11211 *33"));
    assert_nodes(include_str!("fixtures/dig-srv.txt"), "", &expected.each_ref().map(|it| &**it));
    assert_nodes(
        include_str!("fixtures/dig-srv-full.txt"),
        "",
        &[
            "spare.example.test:11211 *5 down",
            "a.example.test:11211 *60",
            "b.example.test:11212 *40",
        ],
    );
    let nslookup =
        "Server:\t10.96.0.10\nAddress:\t10.96.0.10#53\n\n_mc._tcp\tservice = 0 5 80 a.\n";
    assert_nodes(nslookup, "", &["a:80 *5"]);
    assert_nodes("alias.test.\n1 0 80 a.\n1 0 80 b.\n", "", &["a:80", "b:80"]);
}

#[test]
fn invalid_srv_records_are_rejected_with_their_line() {
    assert_fails_with("0 1 80 a.\n0 1 70000 b.\n", "", &["line 2", "SRV"]);
    assert_fails_with("x IN SRV 0 1 80 a.\nx IN SRV 0 1 80\n", "", &["line 2", "SRV"]);
    assert_fails_with("0 0 0 .\n", "", &["line 1", "not available"]);
    assert_fails_with("x IN SRV 0 1 80 a.\ny IN SRV 0 1 80 b.\n", "", &["--pool: x, y"]);
}
