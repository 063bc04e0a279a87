//! On generated clusters and proxy configurations, `compare`, `tune` and `fail` agree, and applying
//! their recommendation makes each of them say keep.

use rand::{Rng, RngExt, seq::IndexedRandom};
use ringlab_measure::sample;
use serde_json::Value;

use crate::sandbox::Sandbox;

const SEED_COUNT: u64 = 6;

/// The JSON fields that hold a probability or a share, or their `mean` and `worst`.
const SHARE_FIELDS: [&str; 13] = [
    "displaced_by_bounded_loads",
    "failed_requests",
    "keys_lost",
    "loss_chance",
    "minimum",
    "moved",
    "needless",
    "one_replica_left",
    "probability",
    "remap",
    "requests_lost",
    "share",
    "switch_moved",
];

fn assert_shares_in_range(value: &Value, is_share: bool) {
    match value {
        Value::Number(number) if is_share => {
            assert!((0.0..=1.0).contains(&number.as_f64().unwrap()), "{number} is not a share");
        }
        Value::Array(items) => items.iter().for_each(|item| assert_shares_in_range(item, false)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| {
            assert_shares_in_range(field, is_share || SHARE_FIELDS.contains(&name.as_str()));
        }),
        _ => {}
    }
}

/// Runs the three commands, and returns the recommendation that they share. `algo` limits what
/// `compare` and `fail` measure.
fn recommend(sandbox: &Sandbox, options: &str, algo: &str) -> Value {
    let commands = [format!("compare{algo}"), "tune".into(), format!("fail{algo}")];
    let [compared, others @ ..] = commands.map(|command| {
        let mut json = sandbox.run_json(&format!("{command} --nodes nodes {options}"));
        assert_shares_in_range(&json, false);
        json["verdict"].take()
    });
    for other in others {
        for field in ["action", "winner", "configuration", "gains", "switch_moved"] {
            assert_eq!(other[field], compared[field], "{options}\n{}", sandbox.read("nodes"));
        }
    }
    compared
}

/// Writes keys that may be few, sequential or dominated by a hot one.
fn write_keys(sandbox: &Sandbox, rng: &mut impl Rng) {
    let key_count = *[300, 20_000].choose(rng).unwrap();
    let hot_period = *[u32::MAX, u32::MAX, 8].choose(rng).unwrap();
    sandbox.write_keys("keys.txt", key_count, |index| {
        format!("/item/{}", if index % hot_period == 0 { 0 } else { index })
    });
}

/// Returns an address and a weight for each node.
fn generate_nodes(rng: &mut impl Rng) -> Vec<(String, u32)> {
    let (subnet, max_weight): (u8, _) = (rng.random(), *[1, 1, 5].choose(rng).unwrap());
    let hosts = 1..=rng.random_range(2..30);
    hosts.map(|host| (format!("10.{subnet}.0.{host}"), rng.random_range(1..=max_weight))).collect()
}

/// `create_file` generates a configuration, and `apply` edits it with recommended lines.
fn check_proxy(
    options: &str,
    create_file: fn(&[(String, u32)], usize) -> String,
    apply: fn(&str, &str) -> String,
) {
    let mut switch_count = 0;
    for seed in 0..SEED_COUNT {
        let (sandbox, mut rng) = (Sandbox::new(), sample::rng(seed));
        write_keys(&sandbox, &mut rng);
        let file = create_file(&generate_nodes(&mut rng), seed as usize);
        sandbox.write("nodes", &file);
        let first = recommend(&sandbox, options, " --algo vnode-1");
        let Some(lines) = first["configuration"].as_str() else { continue };
        sandbox.write("nodes", apply(&file, lines));
        let second = recommend(&sandbox, options, " --algo vnode-1");
        assert_eq!(second["action"], "keep", "seed {seed}: {first}\nthen {second}");
        assert_eq!(second["winner"]["needless"], first["winner"]["needless"], "seed {seed}");
        switch_count += 1;
    }
    assert!(switch_count > 1, "only {switch_count} generated files needed a switch");
}

fn remove_lines(file: &str, is_removed: impl Fn(&str) -> bool) -> String {
    file.lines().filter(|line| !is_removed(line.trim())).map(|line| format!("{line}\n")).collect()
}

#[test]
fn commands_agree_on_node_lists() {
    let algorithms = ["vnode:vnodes=20", "modulo", "jump", "maglev", "slots", "choose-k"];
    for (seed, current) in (0..).zip(algorithms) {
        let (sandbox, mut rng) = (Sandbox::new(), sample::rng(seed));
        write_keys(&sandbox, &mut rng);
        let nodes = generate_nodes(&mut rng).into_iter();
        sandbox.write(
            "nodes",
            nodes.map(|(name, weight)| format!("{name} {weight}\n")).collect::<String>(),
        );
        let options = format!("--keys keys.txt --copies {}", [1, 1, 2][seed as usize % 3]);
        let first = recommend(&sandbox, &format!("{options} --current {current}"), "");
        let winner = first["winner"]["spec"].as_str().unwrap();
        if first["action"] == "switch" {
            let second = recommend(&sandbox, &format!("{options} --current {winner}"), "");
            assert_eq!(second["action"], "keep", "seed {seed}");
        }
    }
}

#[test]
fn commands_agree_on_nginx() {
    check_proxy(
        "--keys keys.txt",
        |nodes, variant| {
            let servers =
                nodes.iter().map(|(host, weight)| format!("server {host}:80 weight={weight};\n"));
            let method = ["hash $uri;", "hash $uri consistent;"][variant % 2];
            format!("upstream cache {{\n{method}\n{}}}\n", servers.collect::<String>())
        },
        |file, lines| {
            let is_replaced = |line: &str| line.starts_with("server") && lines.contains("server ");
            let kept = remove_lines(file, |line| line.starts_with("hash") || is_replaced(line));
            kept.replacen('\n', &format!("\n{lines}\n"), 1)
        },
    );
}

#[test]
fn commands_agree_on_haproxy() {
    check_proxy(
        "--keys keys.txt --haproxy-version 2.8.5",
        |nodes, variant| {
            let servers = nodes
                .iter()
                .map(|(host, weight)| format!("server s{host} {host}:80 check weight {weight}\n"));
            let hash_type = ["consistent", "map-based", "consistent djb2"][variant % 3];
            format!(
                "backend cache\nmode http\nbalance uri\nhash-type {hash_type}\n{}",
                servers.collect::<String>()
            )
        },
        |file, lines| {
            remove_lines(file, |line| line.starts_with("server") && lines.contains("\nserver "))
                + lines
        },
    );
}

#[test]
fn commands_agree_on_envoy() {
    check_proxy(
        "--need any-order",
        |nodes, variant| {
            let endpoints = nodes.iter().map(|(host, weight)| {
                let address = format!("{{socket_address: {{address: {host}, port_value: 80}}}}");
                format!(
                    "    - {{endpoint: {{address: {address}}}, load_balancing_weight: {weight}}}\n"
                )
            });
            let policy = ["RING_HASH", "RING_HASH", "MAGLEV"][variant % 3];
            format!(
                "name: cache\ntype: STATIC\nload_assignment:\n  endpoints:\n  - lb_endpoints:\n{}lb_policy: {policy}\n",
                endpoints.collect::<String>()
            )
        },
        |file, lines| remove_lines(file, |line| line.starts_with("lb_policy")) + lines,
    );
}

#[test]
fn commands_agree_on_twemproxy() {
    check_proxy(
        "--keys keys.txt",
        |nodes, variant| {
            let servers =
                nodes.iter().map(|(host, weight)| format!("   - {host}:11211:{weight}\n"));
            let distribution = ["modula", "ketama"][variant % 2];
            format!(
                "cache:\n  servers:\n{}  distribution: {distribution}\n",
                servers.collect::<String>()
            )
        },
        |file, lines| {
            let indented: String = lines.lines().map(|line| format!("  {line}\n")).collect();
            remove_lines(file, |line| line.starts_with("distribution")) + &indented
        },
    );
}
