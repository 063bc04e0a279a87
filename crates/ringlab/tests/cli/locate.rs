//! `ringlab locate`.

use std::{
    collections::{HashMap, HashSet},
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use ringlab_vnode::{Ring, VnodeRing};

use crate::sandbox::Sandbox;

#[test]
fn locate_prints_replicas_of_library() {
    let ring = VnodeRing::with_vnodes(9).unwrap().with_nodes(["0", "1", "2"]).unwrap();
    let format_row = |key: &str| {
        let replicas = ring.get_copies::<3>(key.as_bytes()).unwrap();
        format!("{key}\t{}\n", replicas.map(|node| node.name()).collect::<Vec<_>>().join("\t"))
    };
    let sandbox = Sandbox::new();
    for flag in ["--copies", "--replicas"] {
        let locate = format!("locate --algo vnode --nodes 3 --vnodes 9 {flag} 999999999999 b a b");
        assert_eq!(sandbox.run_text(&locate), ["b", "a", "b"].map(format_row).concat());
    }
}

#[test]
fn locate_names_key_hash_on_stderr() {
    let sandbox = Sandbox::new();
    for (algo, hash) in [("modulo", "XXH3-64"), ("modulo:hash=crc32", "CRC-32")] {
        let output = sandbox.run(&format!("locate --algo {algo} --nodes 1 1005"));
        assert!(output.stderr.lines().next().unwrap().unwrap().contains(hash), "{output:?}");
        assert_eq!(output.stdout, b"1005\t0\n");
    }
}

#[test]
fn locate_streams_and_exits_0_on_closed_pipe() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("locate --algo jump --nodes 1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"first\n").unwrap();
    let first_row = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(first_row.unwrap().unwrap(), "first\t0");
    // A process that another test is spawning may briefly hold the pipe open, so one key is not
    // enough. These exceed the pipe's capacity, so the write fails once `locate` exits.
    assert!(stdin.write_all(&b"next\n".repeat(1 << 20)).is_err());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.lines().count() == 1, "{output:?}");
}

#[test]
fn locate_prints_empty_owner_and_exits_2_for_unhashed_key() {
    let sandbox = Sandbox::new();
    let long_key = "k".repeat(251);
    sandbox.write("long.txt", format!("a\n{long_key}\nb\n"));
    let locate = "locate --algo twemproxy-md5 --nodes 1 --keys long.txt";
    assert_eq!(sandbox.run(locate).stdout, format!("a\t0\n{long_key}\t\nb\t0\n").into_bytes());
    sandbox.assert_rejects(locate, &["line 2", "250 bytes"]);
    sandbox.assert_rejects("locate --nodes nginx.conf ", &["round robin"]);
    sandbox.assert_rejects(
        "locate --algo modulo:hash=identity --nodes 8 7 seven",
        &["key 2", "decimal"],
    );
}

#[test]
fn locate_rejects_invalid_arguments() {
    let sandbox = Sandbox::new();
    let cases = [
        ("--algo memento --nodes 3 key", "history"),
        ("--algo anchor --nodes 3 key", "history"),
        ("--algo jump --nodes 3 --copies 2 key", "--copies"),
        ("--algo vnode --nodes 3 --keys keys.txt key", "--keys"),
        ("--algo vnode --nodes 3 a\tb", "tab"),
        ("--algo vnode --nodes 0 key", "at least 1"),
        ("--algo jump --nodes 99999999999999999999999 key", "250000"),
        ("--algo vnode --nodes 1000 --vnodes 4000000000 key", "4000000000000"),
        ("--algo maglev --nodes 656 key", "65609"),
    ];
    for (arguments, expected) in cases {
        sandbox.assert_rejects(&format!("locate {arguments}"), &[expected]);
    }
    sandbox.run_text("locate --algo maglev --nodes 656 --table-size 659 key");
}

#[test]
fn locate_spreads_replicas_across_selected_zones() {
    let sandbox = Sandbox::new();
    let table = sandbox.read("racks.csv");
    let racks: HashMap<_, _> = table.lines().filter_map(|line| line.split_once(',')).collect();
    let spans_three_racks = |row: &str| {
        row.split('\t').skip(1).map(|node| racks[node]).collect::<HashSet<_>>().len() == 3
    };
    for algo in ["vnode", "rendezvous", "slots"] {
        let locate = format!("locate --algo {algo} --nodes racks.csv --copies 3 --keys keys.txt");
        assert!(sandbox.run_text(&format!("{locate} --zones rack")).lines().all(spans_three_racks));
        assert!(!sandbox.run_text(&locate).lines().all(spans_three_racks));
    }
}
