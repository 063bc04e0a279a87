//! Lists, tables and documents that are rejected.

use super::support::assert_fails_with;

#[test]
fn invalid_and_ambiguous_lists_are_rejected_with_their_line() {
    let cases: &[(&[u8], &[&str])] = &[
        (b"a\nb\nc\nb\n", &["line 4", "line 2"]),
        (b"name,weight\na,1\nb,2\nTotal,3\n", &["line 4", "sum"]),
        (b"```\na\n```\n", &["line 1", "fence"]),
        (b"name role\na server\nb server\n", &["line 2", "line 1"]),
        (b"a 1.5\n", &["line 1", "multiply"]),
        (b"a\nb 1,000\n", &["line 2", "thousands"]),
        (b"a -1\n", &["line 1", "0 or more"]),
        (b"a 4294967296\n", &["line 1", "limit"]),
        (b"a 0\nb 0\n", &["weight 0"]),
        (b"# nothing\n", &["no nodes"]),
        (b"Cache cluster\na\n", &["line 1", "caption"]),
        (b"a,1,r1\n", &["line 1", "header"]),
        (b"a\nserver\nb\n", &["line 1", "line 2"]),
        (b"a 1\nname weight\nb 1\n", &["line 1", "line 2"]),
        (b"name,host,weight\na,b,1\n", &["line 1", "retitle"]),
        (b"name,weight (GB)\na,2\n", &["line 1", "weight (GB)"]),
        (b"name,weight\na,2,0\n", &["line 2", "more cells"]),
        (b"name,rack,weight\na,rack #3,2\n", &["line 2", "comment"]),
        (b"a\n\"b\n", &["line 2", "quotation"]),
        (b"a\ncach\xE9\n", &["line 2", "UTF-8"]),
        (b"a\n${CACHE}:80\n", &["line 2", "template"]),
        (b"[\"a\",\n\"{{ host }}\"]", &["line 2", "template"]),
        (b"a\n%HOST%\n", &["line 2", "template"]),
        (b"'a'\n'b'\n", &["line 1", "quotation"]),
        (b"\"a\"b\nc\n", &["line 1", "quotation"]),
        (b"a: 2\nb 1\n", &["line 1", "punctuation"]),
        (b"Caches\n======\na\n", &["line 2", "punctuation"]),
        (b"a\ncache[1-3]\n", &["line 2", "pattern"]),
        (b"a\nb\xE2\x80\x8B\n", &["line 2", "invisible"]),
        (b"Serveurs\n10.0.0.1\n10.0.0.2\n", &["line 1", "heading"]),
        (b"Caches\ncache-a\ncache-b\n", &["line 1", "heading"]),
        (b"Our cluster,\na,1\nb,2\n", &["line 1", "caption"]),
        (b"name,weight\na,1\nSaved in May,\n", &["line 3", "comment"]),
        (b"alpha\nname,weight\nbeta,2\n", &["line 1", "caption"]),
        (b"\x1B[1mNAME\x1B[0m  NODE\na  b\n", &["line 1", "color"]),
        (b"cache-a,10.0.0.1\n", &["line 1", "weight"]),
        (b"Servers,EU\nname,rack\na,r1\n", &["line 2", "line 1"]),
        (b"cache_servers\nmc-1\n", &["line 1", "heading"]),
        (b"host:port:weight\na:80:1\n", &["line 1", "heading"]),
        (b"backend\nfrontend\n", &["line 1", "heading"]),
        (b"zk1:2888:3888\nzk2:2888:3888\n", &["line 1", "port"]),
        (b"host,port\na,http\n", &["line 2", "port"]),
        (b"[\"a\", \"b\"", &["JSON"]),
        (b"[\"a\",\n\"a\"]", &["line 2", "line 1"]),
        (b"[\n1,\n2\n,\n1\n]", &["line 5", "line 2"]),
        (b"[\n\"\\ud83d\"]", &["line 2", "JSON"]),
        (b"{\"a\": 1,\n\"a\": 2}", &["line 2", "duplicate"]),
        (b"weight,name\n1,a\n#N/A,b\n", &["line 3", "#N/A"]),
        (b"a\t#DIV/0!\n", &["line 1", "#DIV/0!"]),
        (b"[\"$a\"]", &["line 1", "\\u0024"]),
        (b"a\0\n\0b\0", &["line 1", "UTF-8"]),
        (b"cache-a,11211\ncache-b,11211\n", &["line 1", "11211", "header"]),
        (b"[cache]\ncache-a\n", &["line 1", "[cache]", "double quotes"]),
        (b"cache-a=2\n", &["line 1", "a space and a weight"]),
    ];
    for (file, fragments) in cases {
        assert_fails_with(file, "", fragments);
    }
}

#[test]
fn groups_are_never_nodes() {
    let groups = [
        include_str!("fixtures/envoy-cluster-list.yaml"),
        include_str!("fixtures/istioctl-proxy-config-endpoint.json"),
        include_str!("fixtures/thanos.json"),
        r#"[{"name": "web", "instances": []}]"#,
        r#"[{"name": "web", "spec": {"upstream": ["a", "b"]}}]"#,
        r#"[{"name": "web", "peers": {"a:80": 1, "b:80": 2}}]"#,
        r#"[{"name": "web", "peers": "a:80, b:80"}]"#,
        r#"[{"name": "web", "type": "EDS", "lbPolicy": "RANDOM"}]"#,
        "- name: web\n  eds_cluster_config: {service_name: web}\n",
        "- name: web\n  method: least_conn\n",
        "clusters:\n- name: web\n- name: api\n",
        "name,members\nweb,cache-a\n",
        "name;peers\nweb;10.0.0.1,10.0.0.2\n",
        "NAME  TYPE       CLUSTER-IP  PORT(S)    AGE\nmc    ClusterIP  10.96.0.5   11211/TCP  2d\n",
        "NAME  READY  AGE\nmc    3/3    2d\n",
    ];
    for text in groups {
        assert_fails_with(text, "--format list", &["line ", "group of nodes", "Accepted forms"]);
    }
    assert_fails_with(r#"[{"endpoints": "a:80,b:80"}]"#, "", &["list of addresses"]);
}

#[test]
fn other_programs_files_are_rejected_with_the_accepted_forms() {
    let files = [
        include_str!("fixtures/haproxy-servers-state.txt"),
        include_str!("fixtures/nodetool.txt"),
        include_str!("fixtures/redis-cluster.txt"),
        include_str!("fixtures/terraform.txt"),
        include_str!("fixtures/thanos.json"),
        "vcl 4.1;\nbackend a {\n  .host = \"a\";\n}\n",
        "example.org {\n  reverse_proxy a:80 b:80\n}\n",
        "<?xml version=\"1.0\"?>\n<hosts/>\n",
        "apiVersion: v1\nkind: Service\nmetadata:\n  name: a\n",
        r#"{"pools": {"A": {"servers": ["a:1"]}}, "route": "A"}"#,
        r#"{"level": "debug"}"#,
        r#"[{"id": 1}]"#,
    ];
    for text in files {
        assert_fails_with(text, "", &["line ", "Accepted forms", "`cache-a:11211 2`"]);
    }
}

#[test]
fn fractional_weights_are_rejected_with_the_equivalent_integers() {
    let cases = [
        (
            include_str!("fixtures/fractional-weight.csv"),
            "by 100000, which gives 181929, 363869, 87329.",
        ),
        ("a 1.5\nb\nc 0,25\n", "by 4, which gives 6, 4, 1."),
        ("a 1.125\nb 0.5\n", "by 8, which gives 9, 4."),
        ("a 0.12345678901234567890123\n", "round"),
    ];
    for (text, expected) in cases {
        assert_fails_with(text, "", &["line ", expected]);
    }
}

#[test]
fn zone_spellings_are_rejected() {
    assert_fails_with(
        include_str!("fixtures/zone-spelling.csv"),
        "--zones rack",
        &["line 5", "line 2"],
    );
    for (first, second) in
        [("east", "EAST"), ("zürich", "zu\u{308}rich"), ("r1", "ｒ１"), ("us-east-1", "us_east 1")]
    {
        let text = format!("name,rack\na,{first}\nb,{second}\n");
        assert_fails_with(text, "--zones rack", &["line 3", "line 2", "spelling"]);
    }
}

#[test]
fn selected_columns_must_exist_and_be_filled() {
    let pods = include_str!("fixtures/pods.txt");
    assert_fails_with("name,Rack\na,r1\nb,\n", "--zones rack", &["line 3", "no zone"]);
    assert_fails_with(pods, "--zones rack", &["--zones", "NODE"]);
    assert_fails_with(pods, "--name-column pod", &["--name-column", "READINESS GATES"]);
    assert_fails_with("a\nb\n", "--zones rack", &["--zones", "header"]);
}

#[test]
fn alias_expansion_is_limited() {
    let scalar = "a".repeat(1 << 20);
    for anchored in [scalar.clone(), format!("[{scalar}]"), format!("!{scalar} a")] {
        let text = format!("- &large {anchored}\n{}", "- *large\n".repeat(20_000));
        assert_fails_with(text, "", &["line ", "aliases expand"]);
    }
}
