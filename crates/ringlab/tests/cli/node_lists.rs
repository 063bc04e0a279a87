//! `--nodes` and its options. The parsers themselves are tested in `ringlab-input`.

use serde_json::json;

use crate::sandbox::Sandbox;

const LOCATE: &str = "locate --algo rendezvous --keys keys.txt --nodes";
const COMPARE: &str = "compare --algo rendezvous --keys keys.txt --nodes";

#[test]
fn typed_and_exported_lists_give_the_same_owners() {
    let sandbox = Sandbox::new();
    let expected = sandbox.run_text(&format!("{LOCATE} nodes-clean.txt"));
    for file in
        ["nodes-reordered.csv", "nodes-spreadsheet.csv", "nodes-typed.txt", "nodes-utf16.txt"]
    {
        assert!(sandbox.run_text(&format!("{LOCATE} {file}")) == expected, "{file}");
    }
}

#[test]
fn pool_selects_a_service_from_discovery_output() {
    let sandbox = Sandbox::new();
    sandbox.write("endpoints.txt", "NAME ENDPOINTS\nweb 10.0.0.1:80\ncache 10.0.0.2:11211\n");
    let locate = "locate key --algo envoy-ring --nodes endpoints.txt";
    sandbox.assert_rejects(locate, &["endpoints.txt", "--pool: cache:11211, web:80"]);
    assert_eq!(sandbox.run_text(&format!("{locate} --pool cache")), "key\t10.0.0.2:11211\n");
}

#[test]
fn envoy_as_current_algorithm_rejects_pod_names() {
    let sandbox = Sandbox::new();
    for command in ["compare --current", "locate key --algo"] {
        sandbox.assert_rejects(&format!("{command} envoy-ring --nodes pods.txt"), &["`ip:port`"]);
    }
}

#[test]
fn json_output_describes_the_input() {
    let sandbox = Sandbox::new();
    let json = sandbox.run_json(&format!("{COMPARE} racks.csv"));
    assert_eq!((&json["form"], &json["unused_columns"]), (&json!("table"), &json!(["rack"])));
    let json = sandbox.run_json(&format!("{COMPARE} racks.csv --zones RACK"));
    assert_eq!(json["unused_columns"], json!([]));
    assert_eq!(json["first_nodes"][0]["zone"], "r2");
}

#[test]
fn zones_option_requires_columns() {
    let sandbox = Sandbox::new();
    for nodes in ["nodes-clean.txt", "nginx.conf", "3"] {
        sandbox.assert_rejects(&format!("{LOCATE} {nodes} --zones rack"), &["--zones", "header"]);
    }
}

#[test]
fn weights_that_exceed_the_vnode_limit_are_rejected() {
    let sandbox = Sandbox::new();
    sandbox.write("list.txt", "a 262144\nb 524288\n");
    sandbox.assert_rejects("locate --algo vnode --nodes list.txt key", &["divide"]);
}
