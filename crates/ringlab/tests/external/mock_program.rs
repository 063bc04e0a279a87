//! ringlab's rendezvous as a placement program, with one injected fault, named by `behavior`.

use std::{
    env, fs,
    hash::{BuildHasher, RandomState},
    io::{self, BufRead, BufWriter, Write},
    process::{self, Command},
    thread,
    time::Duration,
};

use ringlab_core::{KeyHasher, Node, Ring, Xxh3};
use ringlab_rendezvous::RendezvousRing;
use ringlab_zones::Zoned;

/// The rows printed before a protocol fault.
pub(crate) const VALID_ROW_COUNT: usize = 6;

/// The size of the cluster that the tests list.
pub(crate) const NODE_COUNT: usize = 12;

/// Locked by the mock's child process while it lives. Holds the paths of ringlab's temporary files.
pub(crate) const CHILD_LOCK_FILE: &str = "child.lock";

pub(crate) fn run(behavior: &str, nodes_path: &str, copies: usize, zones_path: &str) {
    if behavior == "child" {
        return run_child(nodes_path, zones_path);
    }
    let nodes = read_nodes(nodes_path, zones_path);
    let ring = build_ring(behavior, &nodes);
    let seed = RandomState::new().hash_one(0);
    inject_startup_fault(behavior, nodes_path, zones_path);

    let mut keys: Box<dyn Iterator<Item = _>> = Box::new(io::stdin().lock().split(b'\n'));
    if behavior == "buffered_input" {
        keys = Box::new(keys.collect::<Vec<_>>().into_iter());
    }
    let mut stdout = BufWriter::new(io::stdout().lock());
    let mut replicas = vec![0; copies + 1];
    for (index, key) in keys.map(Result::unwrap).enumerate() {
        if index == VALID_ROW_COUNT {
            stdout.flush().unwrap();
            inject_protocol_fault(behavior, &key);
        }
        let hash_input = match behavior {
            "random_seed" => [&key[..], &seed.to_le_bytes()].concat(),
            "rehash_on_add" if nodes.len() > NODE_COUNT => [&key[..], b"!"].concat(),
            "rehash_on_remove" if nodes.len() < NODE_COUNT => [&key[..], b"!"].concat(),
            "dropped_high_bits" => key.iter().map(|byte| byte & 0x7F).collect(),
            "truncated_keys" => key[..key.len().min(240)].to_vec(),
            "hash_tags" if key.starts_with(b"{hot}") => b"hot".to_vec(),
            _ => key.clone(),
        };
        ring.copies_hashed(Xxh3.hash(&hash_input), &mut replicas).unwrap();
        match behavior {
            "repeated_replica" if index % 10 == 0 => replicas[1] = replicas[0],
            "swapped_replicas" => replicas.swap(1, 2),
            _ => {}
        }
        stdout.write_all(&key).unwrap();
        for &node in &replicas[..if behavior == "single_replica" { 1 } else { copies }] {
            write!(stdout, "\t{}", nodes[node as usize].name()).unwrap();
        }
        stdout.write_all(if behavior == "crlf" { b"\r\n" } else { b"\n" }).unwrap();
    }
    stdout.flush().unwrap();
    inject_exit_fault(behavior);
}

fn read_nodes(nodes_path: &str, zones_path: &str) -> Vec<Node> {
    let [nodes, zones] = [nodes_path, zones_path].map(|path| fs::read_to_string(path).unwrap());
    let parse_node = |(node_line, zone_line): (&str, &str)| {
        let (name, weight) = node_line.split_once('\t').unwrap();
        let zone = zone_line.strip_prefix(&format!("{name}\t")).unwrap();
        Node::weighted(name, weight.parse().unwrap()).in_zone(zone)
    };
    nodes.lines().zip(zones.lines()).map(parse_node).collect()
}

/// The ring's nodes are in the order of `nodes`.
fn build_ring(behavior: &str, nodes: &[Node]) -> Box<dyn Ring> {
    let is_reversed = nodes[0].name() > nodes[1].name();
    let modify_node = |node: &Node| match behavior {
        "order_dependence" if is_reversed => Node::new(format!("{}!", node.name())),
        "overloaded_node" if node.name() == "3" => node.clone().with_weight(2),
        "ignored_weights" => node.clone().with_weight(1),
        "squared_weights" => node.clone().with_weight(node.weight().pow(2)),
        _ => node.clone(),
    };
    let ring = RendezvousRing::from_nodes(nodes.iter().map(modify_node)).unwrap();
    match nodes[0].zone() {
        Some(_) if behavior != "ignored_zones" => Box::new(Zoned::new(ring).unwrap()),
        _ => Box::new(ring),
    }
}

fn run_child(nodes_path: &str, zones_path: &str) {
    let mut lock_file = fs::File::create("child.new").unwrap();
    lock_file.lock().unwrap();
    write!(lock_file, "{nodes_path}\n{zones_path}").unwrap();
    fs::rename("child.new", CHILD_LOCK_FILE).unwrap();
    hang();
}

fn inject_startup_fault(behavior: &str, nodes_path: &str, zones_path: &str) {
    match behavior {
        "orphaned_child" | "hang_with_child" => {
            let mut child = Command::new(env::current_exe().unwrap());
            #[expect(clippy::zombie_processes, reason = "ringlab must kill it")]
            child.args(["mock", "child", nodes_path, "1", zones_path]).spawn().unwrap();
            while !fs::exists(CHILD_LOCK_FILE).unwrap() {
                thread::sleep(Duration::from_millis(5));
            }
        }
        "verbose_stderr" => eprint!("{}", "more than a pipe's capacity\n".repeat(100_000)),
        _ => {}
    }
}

fn inject_protocol_fault(behavior: &str, key: &[u8]) {
    let key = String::from_utf8_lossy(key);
    eprintln!("\u{1b}[31mstderr marker");
    match behavior {
        "crash" => process::exit(3),
        "crash_in_line" => {
            print!("{}", &key[..3]);
            process::exit(3);
        }
        "early_exit" => process::exit(0),
        "hang" | "hang_with_child" => hang(),
        "unknown_node" => println!("{key}\tunlisted"),
        "missing_node" => println!("{key}\t"),
        "missing_tab" => println!("{key} 0"),
        "modified_key" => println!("{}\t0", key.to_uppercase()),
        "endless_line" => loop {
            print!("{}", "x".repeat(1000));
        },
        "endless_stderr" => loop {
            eprintln!("{} stderr marker", "x".repeat(100));
            thread::sleep(Duration::from_micros(50));
        },
        _ => {}
    }
}

fn inject_exit_fault(behavior: &str) {
    match behavior {
        "crash_at_exit" => process::exit(3),
        "hang_at_exit" => hang(),
        "endless_stdout" => loop {
            println!("done");
        },
        _ => {}
    }
}

/// Sleeps longer than any test waits, but not forever, in case a test fails.
fn hang() {
    thread::sleep(Duration::from_secs(300));
}
