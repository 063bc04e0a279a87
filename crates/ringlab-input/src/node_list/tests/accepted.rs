//! Lists, tables and documents that are read.

use super::support::{assert_nodes, read_input};

const PODS: &str = include_str!("fixtures/pods.txt");

#[test]
fn every_layout_gives_the_same_nodes() {
    let lists = [
        "A,1\nB,2.0\nC,\n",
        "A;1\rB;2,0\rC;;\r",
        "A , 1\n\"B\", \"2,0\"\nC\n",
        "A\nB 2,0 # heavy, for now\n\tC\t\t1\n",
        "sep=;\nA;1\nB;2\nC\n",
        "Server list\n\nHOST\tRack\tWeight\nA\t\t\nB\tr 1\t2\nC\tr2\t1\n",
        "name weight\nA\nB   2\nC 1\n",
        "Inventory\nWeight,Node,Notes\n,A,\"two\nlines, #1\"\n2,B,5\" disk\n1,C\n",
        ",server,weight\n0,A,1\n1,B,2\n2,C,1\n",
        "A:1, B:2, C\n",
        "A: 1\nB: 2\nC: 1\n",
        "Servers:\nA\nB:2\nC\n",
        "+---+---+\n| IP address | weight |\n+---+---+\n| A | 1 |\n| B | 2 |\n| C | 1 |\n",
        "[{\"addr\": \"A\", \"tags\": []}, {\"addr\": \"B\", \"weight\": 2.0},\n\t{\"addr\": \"C\"}]",
        "['A', 'B:2', 'C',]",
        "# ours\n- name: A\n- name: B\n  weight: 2\n- name: C\n  weight:\n",
        "server A;\nserver B weight=2;\nserver C;\n",
    ];
    let [a, b, c] = ["cache-a:11211", "cache-b:11211", "caché-c:11211"];
    for list in lists {
        let text = list.replace('A', a).replace('B', b).replace('C', c);
        assert_nodes(&text, "", &[a, "cache-b:11211 *2", c]);
    }
}

#[test]
fn names_that_resemble_syntax_are_preserved() {
    let cases = [
        ("2 1\n1 2\n", ["2", "1 *2"]),
        ("node 2\nhost 1\n", ["node *2", "host"]),
        ("name,role\na,server\nb,host\n", ["a", "b"]),
        ("a#1\nb #2\n", ["a#1", "b"]),
        ("name\nserver-1\nserver-2\n", ["server-1", "server-2"]),
        ("::1:11211\nfe80::1%eth0 2\n", ["::1:11211", "fe80::1%eth0 *2"]),
        ("[::1]:11211\n[::2]:11211:2\n", ["[::1]:11211", "[::2]:11211 *2"]),
        ("/run/mc.sock\nredis://[::1]:6379/0?a=b\n", ["/run/mc.sock", "redis://[::1]:6379/0?a=b"]),
        ("shard:1:2\nшард\n", ["shard:1:2", "шард"]),
        ("\"[a]\"\n\"b:80:2\"\n", ["[a]", "b:80:2"]),
        ("backend 1\nfrontend\n", ["backend", "frontend"]),
        ("name  rack dc\na r1  d1\nb r2  d1\n", ["a", "b"]),
        ("host.name\nnode.id\n", ["host.name", "node.id"]),
        ("a 80\nb 20\n", ["a *80", "b *20"]),
        ("name,weight\na,11211\nb,6379\n", ["a *11211", "b *6379"]),
        ("name,ip,port\na,10.0.0.1,80\nb,10.0.0.2,80\n", ["a", "b"]),
        ("web server,2\n\"a, b\",1\n", ["web server *2", "a, b"]),
        ("SRV 2\nb\n", ["SRV *2", "b"]),
        ("Hostname\n--------\na\nb\n", ["a", "b"]),
        ("servers,weight\na,1\nb,2\n", ["a", "b *2"]),
    ];
    for (text, expected) in cases {
        assert_nodes(text, "", &expected);
    }
}

#[test]
fn quoted_names_keep_their_whitespace() {
    for text in ["\" a\"\na\n", "name,weight\n\" a\",\" 1\"\n a ,1\n", "[\" a\", \"a\"]"] {
        assert_nodes(text, "", &[" a", "a"]);
    }
    assert_nodes("\"a\u{A0}b\" 2\n", "", &["a\u{A0}b *2"]);
}

#[test]
fn json_escapes_are_decoded() {
    assert_nodes(include_str!("fixtures/surrogate-pair.json"), "", &["cache-😀", "cache-b"]);
    assert_nodes(r#"["\u0024a", "b\/c", "d$e:80:2"]"#, "", &["$a", "b/c", "d$e:80 *2"]);
    assert_nodes(r#"[{"name": "\u0024{a}"}]"#, "", &["${a}"]);
}

#[test]
fn nodes_may_have_labels_and_nested_attributes() {
    let text =
        r#"[{"name": "a", "tags": ["ssd", "eu"], "ips": {"lan": "10.0.0.1", "wan": "::1"}}]"#;
    assert_nodes(text, "", &["a"]);
    assert_nodes("name,virtual_nodes,note\na,16,was 10.0.0.1 or 10.0.0.2\n", "", &["a"]);
}

#[test]
fn name_column_selects_the_names() {
    assert_nodes(PODS, "", &["memcached-0", "memcached-1"]);
    assert_nodes(PODS, "--name-column ip", &["10.1.0.4", "10.1.0.5"]);
    assert_nodes(PODS, "--name-column Node", &["worker-1", "worker-2"]);
    assert_nodes(r#"[{"name": "a", "disks": ["sda"]}]"#, "--name-column name", &["a"]);
}

#[test]
fn zones_that_differ_in_their_numbers_are_distinct() {
    let text = "name,rack\na,r1-12\nb,r11-2\nc,r112\n";
    assert_nodes(text, "--zones RACK", &["a @r1-12", "b @r11-2", "c @r112"]);
}

#[test]
fn envoy_as_current_algorithm_requires_hashed_names() {
    let check = |text: &str, arguments: &str| {
        let spec = "envoy-ring".parse().unwrap();
        read_input(text, arguments).current_config(Some(&spec)).map_err(|error| error.to_string())
    };
    for (text, arguments) in [(PODS, ""), (PODS, "--name-column IP"), ("cache-a:80\n", "")] {
        assert!(check(text, arguments).unwrap_err().contains("`ip:port`"), "{text}");
    }
    for (text, arguments) in [
        ("10.0.0.1:80\n[::1]:80\n", ""),
        ("name,ip,port\na,10.0.0.1,80\n", "--name-column ip"),
        ("hash_key,ip\na,10.0.0.1\n", "--name-column hash_key"),
    ] {
        assert_eq!(check(text, arguments).unwrap().unwrap().algo().name, "envoy-ring");
    }
}
