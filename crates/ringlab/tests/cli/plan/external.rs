//! An external program, or an owners file, as the current placement.

use serde_json::Value;

use super::helpers::find_diagnostic;
use crate::sandbox::Sandbox;

/// Runs `plan` with `ringlab locate` and `locate_arguments` as the external program.
fn plan_with_locate(sandbox: &Sandbox, plan: &str, locate_arguments: &str) -> Value {
    let mut command = sandbox.command(&format!("{plan} --json --"));
    command.args([env!("CARGO_BIN_EXE_ringlab"), "locate"]).args(locate_arguments.split(' '));
    serde_json::from_slice(&command.output().unwrap().stdout).unwrap()
}

#[test]
fn program_gives_same_plan_as_its_algorithm() {
    let sandbox = Sandbox::new();
    for change in ["--to 9 --rolling 2", "--to-algo rendezvous --copies 2"] {
        let plan = format!("plan --nodes 6 {change} --keys keys.txt");
        let expected = sandbox.run_json(&format!("{plan} --algo vnode"));
        let actual =
            plan_with_locate(&sandbox, &plan, "--algo vnode --nodes {nodes} --copies {copies}");
        assert_eq!([&actual["steps"], &actual["flows"]], [&expected["steps"], &expected["flows"]]);
        assert_eq!(actual["before"]["algorithm"]["name"], "yours");
        assert_eq!(actual["matches"]["name"], "vnode");
    }
}

#[test]
fn program_remap_follows_server_addresses() {
    let plan = "plan --nodes pool.yml --to pool-rotated.yml --keys keys.txt";
    let json = plan_with_locate(&Sandbox::new(), plan, "--algo vnode --nodes {nodes}");
    assert_eq!(json["moved"], 1.0);
}

#[test]
fn owners_file_supports_algorithm_change_only() {
    let sandbox = Sandbox::new();
    sandbox.write("owners.tsv", sandbox.run_text("locate --algo jump --nodes 6 --keys keys.txt"));
    let switch = "plan --nodes 6 --to 7 --to-algo rendezvous --moves -";
    let expected = sandbox.run_text(&format!("{switch} --algo jump --keys keys.txt"));
    assert!(!expected.is_empty());
    assert!(sandbox.run_text(&format!("{switch} --owners owners.tsv")) == expected);
    sandbox.assert_rejects("plan --nodes 6 --to 7 --owners owners.tsv", &["one cluster"]);
    sandbox.assert_rejects("plan --nodes 6 --to 7 --owners owners.tsv --algo jump", &["--algo"]);
    sandbox.assert_rejects("plan --nodes 6 --to-vnodes 7 --owners owners.tsv", &["--to-vnodes"]);
}

#[test]
fn switch_that_splits_hash_tags_is_diagnosed() {
    let sandbox = Sandbox::new();
    sandbox.write("keys.txt", (0..200).map(|id| format!("{{a}}:{id}\n")).collect::<String>());
    sandbox.write("owners.tsv", sandbox.read("keys.txt").replace('\n', "\t0\n"));
    let plan = sandbox.run_json("plan --nodes 6 --to-algo rendezvous --owners owners.tsv");
    let owners = sandbox.locate_owners("rendezvous", "6");
    assert_eq!(plan["moved_keys"], owners.values().filter(|&node| node != "0").count());
    assert_eq!(find_diagnostic(&plan, "hash_tags_split")["candidate"], "rendezvous");
}
