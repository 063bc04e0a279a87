//! A generated cluster is parsed back unchanged from every layout.

use std::net::SocketAddr;

use rand::{
    RngExt, SeedableRng,
    rngs::Xoshiro256PlusPlus as Rng,
    seq::{IndexedRandom, SliceRandom},
};
use ringlab_core::Node;
use serde_json::{Value, json};

use super::support::read_input;
use crate::{
    node_list::{Column, Layout, NodeList, parse},
    proxy::ParseOptions,
};

struct Server {
    host: String,
    port: u16,
    weight: u32,
    rack: String,
}

impl Server {
    fn name(&self) -> String {
        match self.host.contains(':') {
            true => format!("[{}]:{}", self.host, self.port),
            false => format!("{}:{}", self.host, self.port),
        }
    }

    /// Returns the value for the column `title`.
    fn field(&self, title: &str) -> Value {
        match title {
            "host" => json!(self.host),
            "port" => json!(self.port),
            "weight" => json!(self.weight),
            "rack" => json!(self.rack),
            _ => json!(self.name()),
        }
    }
}

fn generate_cluster(rng: &mut Rng) -> Vec<Server> {
    let server = |number: u32| Server {
        host: match rng.random_range(0..5) {
            0 => format!("10.0.0.{number}"),
            1 => format!("2001:db8::{number}"),
            2 => format!("节点{number}"),
            3 => format!("server-{number}"),
            _ => format!("mc_{number}.example.org"),
        },
        port: rng.random_range(80..=u16::MAX),
        weight: rng.random_range(0..80),
        rack: format!("rack {}", rng.random_range(0..3)),
    };
    (0..12).map(server).collect()
}

#[track_caller]
fn assert_round_trip(text: &str, cluster: &[Server], layout: Layout) -> NodeList {
    let list =
        parse(text, &ParseOptions::default()).unwrap_or_else(|error| panic!("{error:#}\n{text}"));
    let actual = list.nodes.iter().map(|node| (node.name().to_owned(), node.weight()));
    assert!(actual.eq(cluster.iter().map(|server| (server.name(), server.weight))), "{text}");
    assert_eq!(list.layout, layout, "{text}");
    list
}

#[test]
fn headerless_lists_round_trip() {
    for seed in 0..100 {
        let rng = &mut Rng::seed_from_u64(seed);
        let cluster = &generate_cluster(rng)[..rng.random_range(2..=12u32) as usize];
        let format_nodes = |separator: &str| -> Vec<String> {
            cluster
                .iter()
                .map(|server| format!("{}{separator}{}", server.name(), server.weight))
                .collect()
        };
        let separator = [" ", "   ", "\t", "\t\t", ",", ", ", ";", " | ", ":"].choose(rng).unwrap();
        let end = ["\n", "\n\n", "  \n  ", " # a note, \"quoted\n"].choose(rng).unwrap();
        assert_round_trip(&format_nodes(separator).join(end), cluster, Layout::List);
        let name_separator = [",", ", ", " ", ";"].choose(rng).unwrap();
        assert_round_trip(&format_nodes(":").join(name_separator), cluster, Layout::OneLine);
        assert_round_trip(
            &format!("servers:\n- '{}'", format_nodes(":").join("'\n- '")),
            cluster,
            Layout::Yaml,
        );

        let pairs = cluster.iter().map(|server| (server.name(), json!(server.weight)));
        let mapping = Value::Object(pairs.clone().collect());
        for document in [json!(format_nodes(":")), json!(pairs.collect::<Vec<_>>()), mapping] {
            assert_round_trip(&format!("{document}"), cluster, Layout::Json);
            assert_round_trip(&format!("{document:#}"), cluster, Layout::Json);
        }
    }
}

#[test]
fn tables_and_objects_round_trip_with_unused_columns() {
    for seed in 0..200 {
        let rng = &mut Rng::seed_from_u64(seed);
        let cluster = generate_cluster(rng);
        let mut titles = match *["name", "Server", "ADDRESS", "host_name", ""].choose(rng).unwrap()
        {
            "" => vec!["host", "port", "weight", "rack"],
            title => vec![title, "weight", "rack"],
        };
        titles.shuffle(rng);
        let racks = cluster.iter().map(|server| server.rack.clone()).collect();
        let unused = [Column { title: "rack".into(), values: racks }];
        assert!(unused[0].looks_like_zone());

        let object = |server: &Server| {
            Value::Object(titles.iter().map(|&title| (title.into(), server.field(title))).collect())
        };
        let objects = json!({ "nodes": cluster.iter().map(object).collect::<Vec<_>>() });
        assert_eq!(
            assert_round_trip(&format!("{objects:#}"), &cluster, Layout::Json)
                .unused_columns
                .unwrap(),
            unused
        );

        let (border, separator, is_quoted) = *[
            ("", ",", false),
            ("", ";", true),
            ("", "\t", false),
            ("", " ", true),
            ("", "   ", false),
            ("|", " | ", false),
        ]
        .choose(rng)
        .unwrap();
        let row = |server: &Server| {
            let cells = titles.iter().map(|title| server.field(title).to_string());
            let row = cells.collect::<Vec<_>>().join(separator);
            format!("{border}{}{border}\n", if is_quoted { row } else { row.replace('"', "") })
        };
        let caption = ["", "Our cluster in May\n\n", "# name weight\n"].choose(rng).unwrap();
        let rule = ["", "-----  ---\n", "|---|:-:|\n"].choose(rng).unwrap();
        let rows: String = cluster.iter().map(row).collect();
        let table = format!("{caption}{border}{}{border}\n{rule}{rows}", titles.join(separator));
        assert_eq!(
            assert_round_trip(&table, &cluster, Layout::Table).unused_columns.unwrap(),
            unused
        );
    }
}

#[test]
fn quoted_names_round_trip() {
    let parts = ["a", "[", "]", "${X}", "\"", "'", ";", ",", "|", "=", " #b", "---", ":80:2", " 2"];
    for seed in 0..300 {
        let rng = &mut Rng::seed_from_u64(seed);
        let name = (0..4).fold(String::from("n"), |name, _| name + parts.choose(rng).unwrap());
        let quoted = format!("\"{}\"", name.replace('"', "\"\""));
        for list in
            [format!("{quoted}\nb\n"), format!("{quoted} 2"), format!("name,id\n{quoted},x")]
        {
            let actual =
                parse(&list, &ParseOptions::default()).map(|list| list.nodes[0].name().to_owned());
            assert_eq!(actual.ok().as_ref(), Some(&name), "{list}");
        }
    }
}

/// Generates nodes with distinct IP addresses and one port. The first is up.
fn generate_endpoints(rng: &mut Rng) -> (Vec<(String, Node)>, u16) {
    let (port, is_ipv6) = (rng.random_range(1..=u16::MAX), rng.random());
    let node_count = rng.random_range(1..12);
    let generate_endpoint = |index: u32| {
        let ip = if is_ipv6 { format!("fd00::{index}") } else { format!("10.0.0.{index}") };
        let name = SocketAddr::new(ip.parse().unwrap(), port).to_string();
        let node = Node::weighted(name, rng.random_range(1..100));
        let node = node.in_zone(format!("zone-{}", rng.random_range(0..3)));
        (ip, if index > 1 && rng.random_ratio(1, 4) { node.down() } else { node })
    };
    ((1..=node_count).map(generate_endpoint).collect(), port)
}

#[test]
fn endpoint_slices_round_trip() {
    for seed in 0..50 {
        let rng = &mut Rng::seed_from_u64(seed);
        let (endpoints, port) = generate_endpoints(rng);
        let to_endpoint = |(ip, node): &(String, Node)| json!({"addresses": [ip], "conditions": {"ready": !node.is_down()}, "zone": node.zone()});
        let to_slice = |(index, chunk): (usize, &[_])| {
            json!({
                "metadata": {"name": format!("cache-{index:05}")},
                "addressType": "IPv4",
                "ports": [{"port": port}],
                "endpoints": chunk.iter().map(to_endpoint).collect::<Value>(),
            })
        };
        let chunks = endpoints.chunks(rng.random_range(1..6u32) as usize);
        let slices: Vec<_> = chunks.enumerate().map(to_slice).collect();
        let expected: Vec<_> = endpoints.iter().map(|it| it.1.clone().with_weight(1)).collect();
        for text in [
            format!("{:#}", json!({"apiVersion": "v1", "kind": "List", "items": slices})),
            slices.iter().map(|slice| format!("---\n{slice}\n")).collect::<Vec<_>>().concat(),
        ] {
            assert_eq!(read_input(&text, "").cluster.nodes(), expected, "{text}");
        }
    }
}

#[test]
fn consul_services_and_srv_records_round_trip() {
    for seed in 0..50 {
        let rng = &mut Rng::seed_from_u64(seed);
        let (endpoints, port) = generate_endpoints(rng);
        let expected: Vec<_> = endpoints.iter().map(|(_, node)| node.clone()).collect();
        let to_instance = |(ip, node): &(String, Node)| {
            json!({
                "Node": {"Address": "192.0.2.1", "Meta": {"az": node.zone()}},
                "Service": {"Address": ip, "Port": port, "Weights": {"Passing": node.listed_weight()}},
                "Checks": [{"Status": if node.is_down() { "critical" } else { "passing" }}],
            })
        };
        let text = format!("{:#}", endpoints.iter().map(to_instance).collect::<Value>());
        assert_eq!(read_input(&text, "--zones az").cluster.nodes(), expected, "{text}");

        let prefixes = ["", "_mc._tcp.test.\t30 IN\tSRV ", "_mc._tcp.test has SRV record "];
        let prefix = prefixes.choose(rng).unwrap();
        let to_record = |(ip, node): &(String, Node)| {
            format!("{prefix}{} {} {port} {ip}.", u8::from(node.is_down()), node.listed_weight())
        };
        let text = endpoints.iter().map(to_record).collect::<Vec<_>>().join("\n");
        let expected: Vec<_> = expected.into_iter().map(|node| node.in_zone("")).collect();
        assert_eq!(read_input(&text, "").cluster.nodes(), expected, "{text}");
    }
}
