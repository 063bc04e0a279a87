//! Proxy configurations, through the command line. ringlab-input tests each reader in detail.

use std::{io::Write, process::Stdio};

use ringlab_compat::{
    EnvoyMaglevRing, NginxConsistentRing, NginxIpHashRing, Node, Ring, Twemproxy,
    TwemproxyModulaRing, TwemproxyRing,
};

use crate::sandbox::Sandbox;

fn assert_locates_like(sandbox: &Sandbox, options: &str, ring: &dyn Ring) {
    sandbox.write(
        "tagged.txt",
        (0..500).map(|i| format!("{i}:{{{}}}\n", i / 2)).collect::<Vec<_>>().concat(),
    );
    let line = |key: &str| format!("{key}\t{}\n", ring.get(key.as_bytes()).unwrap());
    let expected: String = sandbox.read("tagged.txt").lines().map(line).collect();
    assert!(
        sandbox.run_text(&format!("locate --keys tagged.txt --nodes {options}")) == expected,
        "{options}"
    );
}

#[test]
fn nginx_file_selects_nodes_and_algorithm() {
    let sandbox = Sandbox::new();
    let server = |host: u8| Node::new(format!("10.0.0.{host}:8080"));
    let ring = NginxConsistentRing::from_nodes([
        ("10.0.0.11:8080", 2).into(),
        server(12),
        server(13).down(),
        server(14),
    ])
    .unwrap();
    assert_locates_like(&sandbox, "nginx.conf", &ring);

    let complex = sandbox.read("nginx.conf").replace(
        "http {",
        "http { include mime.types; log_format m '} upstream x {';\n map $a ${b}c { ~^x#y 1; \
         }\ninit_by_lua_block { -- it's Lua\n local t = { \"}\" } }\n upstream other { \
         least_conn; server a; }",
    );
    sandbox.write(
        "complex.CONF",
        complex
            .replace("server 10.0.0.12:8080;", "server \"10.0.0.12:8080\";")
            .replace('\n', "\r\n"),
    );
    assert_locates_like(&sandbox, "complex.CONF --pool images", &ring);
    sandbox.assert_rejects("locate --nodes complex.CONF key", &["--pool", "other, images"]);

    let json = sandbox.run_json("compare --nodes nginx.conf --keys keys.txt");
    assert_eq!(
        (&json["current"]["name"], &json["current"]["key_counts"]["10.0.0.13:8080"]),
        (&"nginx-consistent".into(), &0.into())
    );
}

#[test]
fn twemproxy_file_selects_nodes_and_settings() {
    let sandbox = Sandbox::new();
    let carts = TwemproxyRing::new(Twemproxy { hash_tag: Some(*b"{}"), ..Twemproxy::default() });
    let carts = carts.with_nodes([("shard-a", 1), ("shard-b", 2)]).unwrap();
    assert_locates_like(&sandbox, "nutcracker.yml --pool carts", &carts);
    assert_locates_like(&sandbox, "nutcracker.yml --pool carts --algo twemproxy-fnv1a64", &carts);
    let pages = TwemproxyRing::new(Twemproxy::md5())
        .with_nodes(["10.0.2.1:11211", "10.0.2.2:11212"])
        .unwrap();
    assert_locates_like(&sandbox, "nutcracker.yml --pool pages", &pages);
    sandbox.assert_rejects("locate --nodes nutcracker.yml key", &["carts, pages"]);
    sandbox.assert_rejects("locate --nodes nutcracker.yml --pool absent key", &["carts, pages"]);
}

#[test]
fn plan_uses_settings_of_next_configuration() {
    let sandbox = Sandbox::new();
    let get_exit_code = |from: &str, to: &str| {
        sandbox.write("next.conf", sandbox.read("nginx.conf").replace(from, to));
        sandbox
            .run("plan --nodes nginx.conf --to next.conf --keys keys.txt --max-moved 30")
            .status
            .code()
    };
    assert_eq!(get_exit_code(" down;", ";"), Some(0));
    assert_eq!(get_exit_code(" consistent;", ";"), Some(1));
    assert_eq!(get_exit_code("$request_uri", "$uri"), Some(2));

    sandbox.write(
        "tagged.txt",
        (0..500).map(|i| format!("{i}:{{{i}}}\n")).collect::<Vec<_>>().concat(),
    );
    sandbox.write("next.yml", sandbox.read("nutcracker.yml").replace("  hash_tag: \"{}\"\n", ""));
    let untagged = sandbox
        .run_json("plan --nodes nutcracker.yml --to next.yml --pool carts --keys tagged.txt");
    assert!(untagged["moved"].as_f64() > Some(0.1));
}

#[test]
fn nginx_syntax_and_key_forms_are_read() {
    let sandbox = Sandbox::new();
    let servers = |weights: &[u32]| -> Vec<Node> {
        let server = |(&weight, host)| Node::weighted(format!("10.0.0.{host}:80"), weight);
        weights.iter().zip(1..).map(server).collect()
    };
    let consistent = |weights| NginxConsistentRing::from_nodes(servers(weights)).unwrap();
    let lua = "init_by_lua_block { --[==[ ]] } ]==] t = a[b[1]] }";
    sandbox.write("default", sandbox.read("site.conf.bak") + lua);
    for file in ["site.conf.bak", "default", "lua.conf"] {
        assert_locates_like(&sandbox, file, &consistent(&[2, 1]));
    }
    assert_locates_like(&sandbox, "servers.inc --algo nginx-consistent", &consistent(&[3, 1]));
    assert_locates_like(&sandbox, "backup.conf", &consistent(&[1, 1]));
    sandbox.assert_rejects("locate --nodes template.conf key", &["line 3", "unfilled template"]);
    sandbox.assert_rejects("locate --nodes no-semicolon.conf key", &["line 3", "`;`"]);

    let ring = consistent(&[1, 1, 1]);
    let clients = (0..50).map(|host| (format!("192.0.2.{host}"), [192, 0, 2, host]));
    sandbox.write("clients.txt", clients.clone().map(|(text, _)| text + "\n").collect::<String>());
    let lines = clients.map(|(text, bytes)| format!("{text}\t{}\n", ring.get(bytes).unwrap()));
    let actual = sandbox.run_text("locate --nodes binary-address.conf --keys clients.txt");
    assert_eq!(actual, lines.collect::<String>());

    let ip_hash = NginxIpHashRing::from_nodes(servers(&[1, 1])).unwrap();
    let clients = (0..50).map(|network| format!("198.51.{network}.7"));
    sandbox.write("clients.txt", clients.clone().map(|text| text + "\n").collect::<String>());
    let lines = clients.map(|text| format!("{text}\t{}\n", ip_hash.get(text.as_bytes()).unwrap()));
    let actual = sandbox.run_text("locate --nodes ip-hash.conf --keys clients.txt");
    assert_eq!(actual, lines.collect::<String>());
}

#[test]
fn twemproxy_modula_applies_hash_and_tag() {
    let sandbox = Sandbox::new();
    let pool =
        sandbox.read("pool-tagged.yml").replace("ketama", "modula").replace("fnv1a_64", "md5");
    sandbox.write("modula", pool);
    let ring = TwemproxyModulaRing::new(Twemproxy { hash_tag: Some(*b"{}"), ..Twemproxy::md5() });
    assert_locates_like(&sandbox, "modula", &ring.with_nodes(["one", "two", "three"]).unwrap());
}

#[test]
fn format_is_detected_from_content_on_stdin() {
    let sandbox = Sandbox::new();
    for (file, form) in
        [("site.conf.bak", "nginx"), ("pool.yml", "twemproxy"), ("racks.csv", "table")]
    {
        let mut command = sandbox.command("compare --algo vnode --keys keys.txt --json --nodes -");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(sandbox.read(file).as_bytes()).unwrap();
        let json: serde_json::Value =
            serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!(json["form"], form);
    }
    let nodes = std::fs::File::open(sandbox.path("pool.yml")).unwrap();
    let twice = sandbox.command("locate --nodes -").stdin(nodes).output().unwrap();
    assert!(String::from_utf8_lossy(&twice.stderr).contains("read already"));

    sandbox.write("list.conf", sandbox.read("nodes-clean.txt"));
    assert_eq!(sandbox.read_cluster("list.conf"), sandbox.read_cluster("nodes-clean.txt"));
    sandbox.write("ambiguous", "server a;1;\nserver b;2;\n");
    assert_eq!(sandbox.read_cluster("ambiguous --format list").0, 3);
    sandbox.assert_rejects("locate --nodes heading.txt --format nginx key", &["`;`"]);
}

#[test]
fn unsupported_method_still_provides_nodes() {
    let sandbox = Sandbox::new();
    sandbox.write("least", sandbox.read("ip-hash.conf").replace("ip_hash", "least_conn"));
    sandbox.write("murmur", sandbox.read("pool.yml").replace("fnv1a_64", "murmur"));
    sandbox.run_text("locate --nodes ip-hash.conf --algo vnode key");
    for (file, cause) in [("least", "least_conn"), ("murmur", "murmur"), ("servers.inc", "`hash`")]
    {
        sandbox.assert_rejects(&format!("compare --nodes {file}"), &[file, cause, "--algo"]);
        for command in ["locate", "compare", "fail", "plan --to 3"] {
            sandbox.run_text(&format!("{command} --algo vnode --nodes {file} --keys keys.txt"));
        }
    }
}

/// Copies the fixture `name` of ringlab-input into `sandbox`.
fn copy_proxy_fixture(sandbox: &Sandbox, name: &str) {
    let path = format!("../ringlab-input/tests/fixtures/proxies/{name}");
    sandbox.write(name, std::fs::read(path).unwrap());
}

#[test]
fn unknown_key_hash_gives_no_owners_until_algorithm_is_named() {
    let sandbox = Sandbox::new();
    copy_proxy_fixture(&sandbox, "envoy-cds.yaml");
    for command in ["locate", "compare"] {
        let arguments = format!("{command} --nodes envoy-cds.yaml --keys keys.txt");
        sandbox.assert_rejects(&arguments, &["owners are unknown", "no route", "envoy-maglev"]);
    }
    let ring = EnvoyMaglevRing::from_nodes((11..=13).map(|host| format!("10.30.0.{host}:80")));
    assert_locates_like(&sandbox, "envoy-cds.yaml --algo envoy-maglev", &ring.unwrap());
}

#[test]
fn bare_paths_behind_http2_are_rejected_with_path_only() {
    let sandbox = Sandbox::new();
    copy_proxy_fixture(&sandbox, "haproxy-http2-uri.cfg");
    sandbox.write("paths.txt", "/a\n/b\n");
    for command in ["locate", "compare"] {
        let options = "--nodes haproxy-http2-uri.cfg --haproxy-version 2.8.5 --keys paths.txt";
        sandbox.assert_rejects(&format!("{command} {options}"), &["add `path-only`"]);
    }
}

#[test]
fn fail_reports_undetected_failure_and_ejection_limit() {
    let sandbox = Sandbox::new();
    for (name, options, expected) in [
        ("haproxy-redispatch-map.cfg", "--node s5", "ejection_disabled"),
        ("envoy-outlier-5-hosts.json", "--node 127.0.0.1:28101", "ejection_limit"),
        ("istio-outlier-detection.json", "--zone r1-a", "ejection_limit"),
    ] {
        copy_proxy_fixture(&sandbox, name);
        let json = sandbox.run_json(&format!("fail --nodes {name} {options} --keys keys.txt"));
        let diagnostics = json["diagnostics"].as_array().unwrap();
        for code in [expected, "requests_fail"] {
            assert!(diagnostics.iter().any(|it| it["code"] == code), "{name}: {diagnostics:?}");
        }
    }
}
