use std::{
    fmt::Write as _,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    process::Command,
    thread,
};

use crate::harness::{Harness, KEY_COUNT, connect, find_free_ports, start_process};

const SERVER_COUNT: u64 = 7;

/// Each pool's settings. Every second server of each has an alias.
const POOLS: [(&str, &str, Option<&str>); 5] = [
    ("ketama", "fnv1a_64", None),
    ("ketama", "md5", None),
    ("ketama", "fnv1a_64", Some("{}")),
    ("modula", "fnv1a_64", None),
    ("modula", "md5", Some("::")),
];

/// Starts a server that answers each `get` with its own address, or else closes every connection.
fn start_mock_server(is_up: bool) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for stream in listener.incoming().flatten().filter(|_| is_up) {
            thread::spawn(move || serve_connection(&stream));
        }
    });
    address
}

fn serve_connection(mut stream: &TcpStream) -> std::io::Result<()> {
    let address = stream.local_addr()?.to_string();
    for request in BufReader::new(stream).lines() {
        let key = request?["get ".len()..].trim_end().to_owned();
        let reply = format!("VALUE {key} 0 {}\r\n{address}\r\nEND\r\n", address.len());
        stream.write_all(reply.as_bytes())?;
    }
    Ok(())
}

/// The address that answers for `key`; `None` if the request fails.
fn get_server(connection: &mut BufReader<TcpStream>, key: &str) -> Option<String> {
    connection.get_mut().write_all(format!("get {key}\r\n").as_bytes()).unwrap();
    let mut lines = connection.lines().map(Result::unwrap);
    lines.next().filter(|line| line.starts_with("VALUE"))?;
    let address = lines.next();
    assert_eq!(lines.next().unwrap(), "END");
    address
}

/// The name that `locate` gives a server.
fn get_node_name(index: usize, address: &str) -> String {
    if index.is_multiple_of(2) { address.into() } else { format!("shard-{}", 12 - index) }
}

fn create_configuration(harness: &Harness, ports: &[u16], servers: &[String]) -> String {
    let mut text = String::new();
    for ((distribution, hash, tag), port) in POOLS.into_iter().zip(ports) {
        writeln!(text, "p{port}:\n  listen: 127.0.0.1:{port}").unwrap();
        writeln!(text, "  distribution: {distribution}\n  hash: {hash}").unwrap();
        text.extend(tag.map(|tag| format!("  hash_tag: \"{tag}\"\n")));
        text += "  auto_eject_hosts: true\n  server_failure_limit: 1\n";
        text += "  server_retry_timeout: 600000\n  servers:\n";
        for (index, address) in servers.iter().enumerate() {
            let weight = harness.draw_weight(index as u64, 5);
            let alias = Some(get_node_name(index, address)).filter(|name| name != address);
            let line = format!("   - {address}:{weight} {}", alias.unwrap_or_default());
            writeln!(text, "{}", line.trim_end()).unwrap();
        }
    }
    text
}

fn assert_locate_agrees(down: Option<u64>) {
    let harness = Harness::new();
    let servers: Vec<String> =
        (0..SERVER_COUNT).map(|i| start_mock_server(Some(i) != down)).collect();
    let mut ports = find_free_ports(POOLS.len() + 1);
    let statistics_port = ports.pop().unwrap().to_string();
    let file = create_configuration(&harness, &ports, &servers);
    let mut nutcracker = Command::new("nutcracker");
    nutcracker
        .args(["-a", "127.0.0.1", "-s", &statistics_port, "-o"])
        .arg(harness.directory().join("log"));
    let _nutcracker = start_process(nutcracker.arg("-c").arg(harness.write("pools.yml", &file)));

    // Ejecting a server must be equivalent to deleting its line.
    let is_down =
        |line: &str| down.is_some_and(|i| line.contains(&format!("{}:", servers[i as usize])));
    let file: String = file.split_inclusive('\n').filter(|line| !is_down(line)).collect();
    let keys = harness.generate_keys(&["user:#", "café:#:x", "a{#}b", "{}#", "缓存{#"]);
    for (pool, port) in POOLS.iter().zip(ports) {
        let mut connection = BufReader::new(connect(port));
        if down.is_some() {
            assert!(
                keys.iter().any(|key| get_server(&mut connection, key).is_none()),
                "no request failed"
            );
        }
        for (key, owner) in keys.iter().zip(harness.locate(&file, &format!("p{port}"), &[], &keys))
        {
            let address = get_server(&mut connection, key).unwrap();
            let index = servers.iter().position(|server| *server == address).unwrap();
            assert_eq!(get_node_name(index, &address), owner, "{key} in {pool:?}");
        }
        println!("twemproxy {pool:?}, {} down: {KEY_COUNT} keys agree", down.iter().count());
    }
}

#[test]
#[ignore = "needs twemproxy"]
fn locate_agrees() {
    assert_locate_agrees(None);
}

#[test]
#[ignore = "needs twemproxy"]
fn locate_agrees_once_a_server_is_ejected() {
    assert_locate_agrees(Some(3));
}
