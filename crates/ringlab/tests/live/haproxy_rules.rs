//! The rules that decide whether HAProxy hashes a request, and what it does about a failed server.

use std::process::Command;

use ringlab_core::Ring;

use crate::{
    harness::{Harness, ProcessGuard, find_free_ports, get_haproxy_version, start_process},
    http::{Client, get_http2_body},
};

const SERVER_COUNT: usize = 5;
const PATH_COUNT: usize = 100;

/// An HAProxy whose `cache` backend is in front of servers that answer with their names.
struct Proxy {
    harness: Harness,
    text: String,
    port: u16,
    _process: ProcessGuard,
}

impl Proxy {
    /// Starts HAProxy on `template`, after filling in `{bind}` and `{s1}` to `{s5}`. Nothing listens
    /// at `{closed}`.
    fn start(template: &str) -> Self {
        let (harness, ports) = (Harness::new(), find_free_ports(SERVER_COUNT + 2));
        let format_address = |index: usize| format!("127.0.0.1:{}", ports[index]);
        let mut servers = String::new();
        let mut text = template
            .replace("{bind}", &format!("bind {}", format_address(0)))
            .replace("{closed}", &format_address(SERVER_COUNT + 1));
        for index in 1..=SERVER_COUNT {
            let address = format_address(index);
            text = text.replace(&format!("{{s{index}}}"), &format!("server s{index} {address}"));
            servers += &format!(
                "frontend s{index}\nmode http\nbind {address}\n\
                 http-request return status 200 content-type text/plain string s{index}\n"
            );
        }
        let text = format!(
            "global\nnbthread 1\nmaxconn 100\ndefaults\ntimeout connect 50ms\ntimeout client 60s\n\
             timeout server 60s\n{servers}{text}\n"
        );
        let mut haproxy = Command::new("haproxy");
        haproxy.args(["-q", "-db", "-f"]).arg(harness.write("haproxy.cfg", &text));
        Self { _process: start_process(&mut haproxy), harness, text, port: ports[0] }
    }

    fn generate_paths(&self, pattern: &str) -> Vec<String> {
        self.harness.generate_keys(&[pattern])[..PATH_COUNT].to_vec()
    }

    fn locate(&self, keys: &[String]) -> Vec<String> {
        let options = ["--haproxy-version", &get_haproxy_version()];
        self.harness.locate(&self.text, "cache", &options, keys)
    }

    /// Returns the server that answers each target, over a new connection.
    fn request_all(&self, targets: &[String]) -> Vec<String> {
        targets.iter().map(|target| Client::new(self.port).get_body("", target, "")).collect()
    }

    fn assert_round_robin(&self, target: &str) {
        let servers = self.request_all(&vec![target.to_owned(); 40]);
        assert!(servers.iter().any(|server| *server != servers[0]), "{servers:?}");
    }
}

/// Returns a `listen` section with `lines` above its servers.
fn create_listen(lines: &str) -> String {
    format!(
        "listen cache\n{{bind}}\nmode http\nbalance uri\n{lines}\n{{s1}}\n{{s2}}\n{{s3}}\n{{s4}}"
    )
}

#[test]
#[ignore = "needs HAProxy"]
fn redispatch_agrees() {
    for lines in [
        "",
        "hash-type map-based",
        "retries 0",
        "option redispatch 0",
        "option redispatch 2",
        "retries 2\noption redispatch 1",
    ] {
        let settings = format!("hash-type consistent\nretries 1\noption redispatch\n{lines}");
        let proxy = Proxy::start(&(create_listen(&settings) + "\nserver failed {closed}"));
        let (config, mut nodes) = proxy.harness.read_config(&proxy.text, "cache");
        if config.respond_to_failure(&nodes, &[4]).rerouted == [4] {
            nodes[4] = nodes[4].clone().down();
        }
        let (ring, paths) =
            (config.during_failure().build(&nodes).unwrap(), proxy.generate_paths("/#"));
        let predict =
            |path: &String| ring.get(path.as_bytes()).unwrap().name().replace("failed", "");
        let expected: Vec<String> = paths.iter().map(predict).collect();
        assert_eq!(proxy.request_all(&paths), expected, "{lines}");
        let failed_count = expected.iter().filter(|server| server.is_empty()).count();
        println!("HAProxy redispatch with {lines:?}: {PATH_COUNT} keys agree, {failed_count} fail");
    }
}

#[test]
#[ignore = "needs HAProxy"]
fn http2_hashes_absolute_uri_unless_path_only() {
    for (balance, origin) in [("balance uri", "https://test"), ("balance uri path-only", "")] {
        let proxy = Proxy::start(&create_listen(balance).replace("{bind}", "{bind} proto h2"));
        let paths = proxy.generate_paths("/#");
        let actual: Vec<_> = paths.iter().map(|path| get_http2_body(proxy.port, path)).collect();
        let keys: Vec<_> = paths.iter().map(|path| format!("{origin}{path}")).collect();
        assert_eq!(proxy.locate(&keys), actual, "{balance}");
        assert_eq!(proxy.locate(&paths).iter().all(String::is_empty), !origin.is_empty());
    }
}

#[test]
#[ignore = "needs HAProxy"]
fn request_without_key_uses_round_robin() {
    let proxy = Proxy::start(&create_listen("balance url_param user\nhash-type consistent"));
    assert_eq!(proxy.locate(&["/".into()]), [""]);
    proxy.assert_round_robin("/");

    let proxy = Proxy::start(&create_listen("hash-type consistent").replace("mode http\n", ""));
    assert!(proxy.harness.read_input(&proxy.text, "cache").unsupported_reason().is_some());
    proxy.assert_round_robin("/a");
}

#[test]
#[ignore = "needs HAProxy"]
fn track_balance_factor_and_samples_agree() {
    let tracking = "\n{s5} track health/s5\nbackend health\n{s5} check disabled";
    for template in [
        create_listen("hash-type consistent") + tracking,
        create_listen("hash-type consistent\nhash-balance-factor 125"),
        create_listen("http-request set-var(txn.key) path\nbalance hash var(txn.key)"),
    ] {
        let proxy = Proxy::start(&template);
        let paths = proxy.generate_paths("/#");
        assert_eq!(proxy.request_all(&paths), proxy.locate(&paths), "{template}");
    }
}

#[test]
#[ignore = "needs HAProxy"]
fn variants_agree() {
    let original =
        Proxy::start(&create_listen("hash-type consistent djb2\ndefault-server weight 2"));
    let (config, nodes) = original.harness.read_config(&original.text, "cache");
    for variant in config.variants(&nodes).unwrap() {
        let mut template = create_listen("default-server weight 2");
        if variant.configuration.contains("In place of the server lines") {
            template.truncate(template.find("default-server").unwrap());
        }
        // The new server lines name the first process's servers, which are still running.
        let edited = Proxy::start(&format!("{template}\n{}", variant.configuration));
        let (ring, paths) =
            (variant.config.build(&variant.nodes).unwrap(), edited.generate_paths("/#"));
        let predict = |path: &String| ring.get(path.as_bytes()).unwrap().to_string();
        let expected: Vec<String> = paths.iter().map(predict).collect();
        assert_eq!(edited.request_all(&paths), expected, "{}", variant.title);
        println!("HAProxy {}: {PATH_COUNT} keys agree", variant.title);
    }
}
