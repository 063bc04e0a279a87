//! `--max-moved`, and changes that `plan` must not pass unmeasured.

use super::helpers::{read_envoy_config, read_haproxy_config};
use crate::sandbox::{Sandbox, assert_close};

#[test]
fn max_moved_exits_1_only_above_limit() {
    let sandbox = Sandbox::new();
    let get_exit_code =
        |options| sandbox.run(&format!("plan --nodes 10 --keys keys.txt {options}")).status.code();
    assert_eq!(get_exit_code("--algo jump --to 11 --max-moved 15"), Some(0));
    assert_eq!(get_exit_code("--algo modulo --to 11 --max-moved 15%"), Some(1));
    assert_eq!(get_exit_code("--algo modulo --to 10 --max-moved 0"), Some(0));
    assert_eq!(get_exit_code("--algo modulo --to 11 --max-moved NaN"), Some(2));
}

#[test]
fn remap_is_measured_between_servers_not_names() {
    let sandbox = Sandbox::new();
    let get_remap = |options: &str| {
        sandbox.run_json(&format!("plan --keys keys.txt {options}"))["moved"].take()
    };
    assert_eq!(get_remap("--nodes pool.yml --to pool-rotated.yml"), 1.0);
    assert_eq!(get_remap("--nodes pool.yml --to pool-rotated.yml --algo rendezvous"), 1.0);
    let rotated = sandbox.run("plan --nodes pool.yml --to pool-rotated.yml --max-moved 0");
    assert_eq!(rotated.status.code(), Some(1));
    assert_eq!(
        get_remap("--algo libmemcached-ketama --nodes with-port.txt --to without-port.txt"),
        0.0
    );

    // A plain list may give a pool's aliases, or its addresses.
    sandbox.write("aliases.txt", "one\ntwo\nthree\n");
    sandbox.write("addresses.txt", "10.0.0.1:6379\n10.0.0.2:6379\n10.0.0.3:6379\n");
    assert_eq!(get_remap("--nodes pool.yml --to aliases.txt"), 0.0);
    assert_eq!(get_remap("--algo twemproxy-fnv1a64 --nodes aliases.txt --to pool.yml"), 0.0);
    assert_eq!(get_remap("--algo jump --to-algo jump --nodes addresses.txt --to pool.yml"), 0.0);
    assert_eq!(
        get_remap("--algo jump --to-algo jump --nodes addresses.txt --to pool-rotated.yml"),
        1.0
    );
}

#[test]
fn hash_tag_change_requires_real_keys() {
    let sandbox = Sandbox::new();
    sandbox.write("aliases.txt", "one\ntwo\nthree\n");
    sandbox.write(
        "keys.txt",
        (0..500).map(|i| format!("{i}:{{{}}}\n", i % 40)).collect::<Vec<_>>().concat(),
    );
    for change in [
        "--nodes pool.yml --to pool-tagged.yml",
        "--nodes pool-tagged.yml --to pool.yml --algo vnode",
        "--nodes aliases.txt --algo twemproxy-fnv1a64 --to pool-tagged.yml",
        "--nodes pool.yml --to aliases.txt --to pool-tagged.yml",
    ] {
        sandbox.assert_rejects(
            &format!("plan {change} --max-moved 1"),
            &["between { and }", "--keys"],
        );
        let status = sandbox.run(&format!("plan {change} --max-moved 1 --keys keys.txt")).status;
        assert_eq!(status.code(), Some(1), "{change}");
    }
    assert_eq!(sandbox.run_json("plan --nodes pool-tagged.yml --to aliases.txt")["moved"], 0.0);
}

#[test]
fn key_source_change_is_rejected() {
    let sandbox = Sandbox::new();
    let nginx = sandbox.read("nginx.conf");
    let cases = [
        (nginx.clone(), nginx.replace("$request_uri", "v2:$request_uri"), ""),
        (read_envoy_config(), read_envoy_config().replace("x-key", "x-user"), ""),
        (
            read_haproxy_config(),
            read_haproxy_config().replace("hdr(x-key)", "uri"),
            " --haproxy-version 2.6.12",
        ),
        (nginx.clone(), read_envoy_config(), ""),
    ];
    for (current, next, options) in cases {
        sandbox.write("current", current);
        sandbox.write("next", next);
        sandbox.assert_rejects(
            &format!("plan --nodes current --to next --keys keys.txt{options}"),
            &["the key changes"],
        );
    }
    sandbox.write("current", nginx.replace("$request_uri", "$http_x_key"));
    assert_eq!(sandbox.run_json("plan --nodes current --to next --keys keys.txt")["moved"], 1.0);
    sandbox.write("next", nginx.replace("$request_uri", "\"${http_x_key}\""));
    assert_eq!(sandbox.run_json("plan --nodes current --to next")["moved"], 0.0);
}

#[test]
fn hash_input_change_is_measured_on_real_keys() {
    let sandbox = Sandbox::new();
    let write_config =
        |name, balance| sandbox.write(name, read_haproxy_config().replace("hdr(x-key)", balance));
    write_config("path.cfg", "uri");
    write_config("whole.cfg", "uri whole");
    write_config("id.cfg", "url_param id");
    let format_key = |i| if i % 2 == 0 { format!("/{i}\n") } else { format!("/{i}?id={i}\n") };
    sandbox.write("keys.txt", (0..400).map(format_key).collect::<Vec<_>>().concat());
    let plan = "plan --haproxy-version 2.6.12 --nodes path.cfg --to";
    sandbox.assert_rejects(&format!("{plan} whole.cfg"), &["query", "--keys"]);

    let locate = |file| {
        sandbox.run_text(&format!("locate --haproxy-version 2.6.12 --nodes {file} --keys keys.txt"))
    };
    let (old, new) = (locate("path.cfg"), locate("whole.cfg"));
    let moved = old.lines().zip(new.lines()).filter(|(old, new)| old != new).count();
    assert!(moved > 150);
    assert_close(
        &sandbox.run_json(&format!("{plan} whole.cfg --keys keys.txt"))["moved"],
        moved as f64 / 400.0,
    );
    // Without the parameter a request goes from its owner to round robin.
    sandbox
        .assert_rejects(&format!("{plan} id.cfg --keys keys.txt"), &["200 requests", "excluded"]);
}

#[test]
fn generated_keys_bypass_key_truncation() {
    let sandbox = Sandbox::new();
    let current = read_haproxy_config().replace("hdr(x-key)", "uri len 4");
    sandbox.write("next.cfg", format!("{current}    server s11 127.0.1.11:24100\n"));
    sandbox.write("current.cfg", current);
    let json = sandbox.run_json("plan --haproxy-version 2.6.12 --nodes current.cfg --to next.cfg");
    assert!((0.04..0.15).contains(&json["moved"].as_f64().unwrap()));
}

#[test]
fn setting_omitted_from_next_configuration_is_default() {
    let sandbox = Sandbox::new();
    let sized = "lb_policy: RING_HASH\n    ring_hash_lb_config: {minimum_ring_size: 8192}";
    sandbox.write("large.yaml", read_envoy_config().replace("lb_policy: RING_HASH", sized));
    sandbox.write("default.yaml", read_envoy_config());
    let get_remap = |options: &str| {
        sandbox.run_json(&format!("plan --keys keys.txt --nodes large.yaml {options}"))["moved"]
            .take()
    };
    let expected = get_remap("--to default.yaml");
    assert!(expected.as_f64() > Some(0.5));
    assert_eq!(get_remap("--to default.yaml --algo envoy-ring --to-algo envoy-ring"), expected);
    assert_eq!(get_remap("--to-algo envoy-ring:minimum-ring-size=1024"), expected);
    assert_eq!(get_remap("--to large.yaml --algo envoy-ring"), 0.0);
}

#[test]
fn unsupported_next_method_is_rejected() {
    let sandbox = Sandbox::new();
    let nginx = sandbox.read("nginx.conf");
    sandbox.write("next.conf", nginx.replace("hash $request_uri consistent", "least_conn"));
    for algo in ["", " --algo nginx-consistent"] {
        sandbox.assert_rejects(
            &format!("plan --nodes nginx.conf --to next.conf{algo}"),
            &["least_conn"],
        );
    }
}
