use std::{fmt::Write, ops::Range, process::Command};

use crate::{
    harness::{Harness, KEY_COUNT, find_free_ports, start_process},
    http::Client,
};

const BACKEND_COUNT: u64 = 16;

/// For each kind of upstream: its servers, its largest weight, and which servers are down.
const KINDS: [(&str, u64, u64, Range<u64>); 4] = [
    ("equal", 5, 1, 0..0),
    ("weighted", 9, 7, 0..0),
    ("one_down", 6, 4, 2..3),
    ("most_down", BACKEND_COUNT, 1, 2..BACKEND_COUNT),
];

/// Each method's name and directive, and whether its keys are clients' addresses.
const METHODS: [(&str, &str, bool); 4] = [
    ("consistent", "hash $http_x_key consistent", false),
    ("plain", "hash $http_x_key", false),
    ("ip_hash", "ip_hash", true),
    ("binary_address", "hash $binary_remote_addr consistent", true),
];

fn format_address(harness: &Harness, port: u16, index: u64) -> String {
    match index {
        1 => format!("unix:{}/backend.sock", harness.directory().display()),
        _ => format!("127.0.1.{}:{port}", index + 1),
    }
}

/// One nginx is both the proxy and its backends, each of which answers with its own address.
fn create_configuration(harness: &Harness, port: u16, upstreams: &str) -> String {
    let mut text = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
http {{
access_log off; keepalive_requests 1000000; proxy_http_version 1.1; proxy_set_header Connection '';
server {{
  listen 127.0.0.1:{port}; set_real_ip_from 127.0.0.1; real_ip_header X-Key;
  location / {{ proxy_pass http://$http_x_pool; }}
}}
"
    );
    for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"] {
        writeln!(text, "{kind}_temp_path {kind};").unwrap();
    }
    for backend in (0..BACKEND_COUNT).map(|index| format_address(harness, port, index)) {
        writeln!(text, "server {{ listen {backend}; return 200 '{backend}'; }}").unwrap();
    }
    text + upstreams + "}\n"
}

fn create_upstreams(harness: &Harness, port: u16) -> String {
    let mut text = String::new();
    for (kind, servers, max_weight, down) in KINDS {
        for (method, directive, _) in METHODS {
            writeln!(text, "upstream {kind}_{method} {{\n  {directive};").unwrap();
            for i in 0..servers {
                let state = if down.contains(&i) { " down" } else { "" };
                let weight = harness.draw_weight(i, max_weight);
                writeln!(
                    text,
                    "  server {} weight={weight}{state};",
                    format_address(harness, port, i)
                )
                .unwrap();
            }
            text += "  keepalive 32;\n}\n";
        }
    }
    text
}

fn create_command(harness: &Harness, configuration: &str) -> Command {
    let mut nginx = Command::new("nginx");
    nginx.args(["-e", "stderr", "-p"]).arg(harness.directory());
    nginx.arg("-c").arg(harness.write("nginx.conf", configuration));
    nginx
}

#[test]
#[ignore = "needs nginx"]
fn locate_agrees() {
    let (harness, port) = (Harness::new(), find_free_ports(1)[0]);
    let file = create_configuration(&harness, port, &create_upstreams(&harness, port));
    let _nginx = start_process(&mut create_command(&harness, &file));
    let mut client = Client::new(port);

    for (method, _, by_address) in METHODS {
        let keys = match by_address {
            true => harness.generate_addresses(),
            false => harness.generate_keys(&["/img/#", "/café/#", "/缓存 {a}/#"]),
        };
        for pool in KINDS.map(|kind| format!("{}_{method}", kind.0)) {
            let mut round_robin = 0;
            for (key, owner) in keys.iter().zip(harness.locate(&file, &pool, &[], &keys)) {
                let actual = client.get_body(&pool, "/", key);
                if owner.is_empty() {
                    // The two servers that are up must then take turns.
                    assert_ne!(client.get_body(&pool, "/", key), actual, "{key} in {pool}");
                    round_robin += 1;
                } else {
                    assert_eq!(actual, owner, "{key} in {pool}");
                }
            }
            println!("nginx {pool}: {KEY_COUNT} keys agree, {round_robin} of them by round robin");
        }
    }
}

/// Runs each variant from an included file, and locates its keys with the output of `nginx -T`.
#[test]
#[ignore = "needs nginx"]
fn variants_agree_through_dump() {
    let (harness, port) = (Harness::new(), find_free_ports(1)[0]);
    let [backup, first, second] = [0, 2, 3].map(|index| format_address(&harness, port, index));
    let original = format!(
        "upstream cache {{ server {backup} backup; hash $http_x_key consistent; zone cache 1m;
         server {first} weight=2 max_fails=3; server {second}; }}"
    );
    let (config, nodes) = harness.read_config(&original, "cache");
    let keys = harness.generate_keys(&["/img/#"]);
    for variant in config.variants(&nodes).unwrap() {
        // A killed nginx leaves its Unix socket behind, so each needs its own directory.
        let harness = Harness::new();
        harness.write("servers.inc", &variant.configuration);
        let upstream = "upstream cache { include *.inc; zone cache 1m; keepalive 32; }";
        let file = create_configuration(&harness, port, upstream);
        let dump = create_command(&harness, &file).arg("-T").output().unwrap();
        assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
        let owners = harness.locate(str::from_utf8(&dump.stdout).unwrap(), "cache", &[], &keys);

        let _nginx = start_process(&mut create_command(&harness, &file));
        let (mut client, ring) = (Client::new(port), variant.config.build(&variant.nodes).unwrap());
        for (key, owner) in keys.iter().zip(owners) {
            assert_eq!(client.get_body("cache", "/", key), owner, "{}", variant.title);
            assert_eq!(ring.get(key.as_bytes()).unwrap().name(), owner, "{}", variant.title);
        }
        println!("nginx {}: {KEY_COUNT} keys agree", variant.title);
    }
}
