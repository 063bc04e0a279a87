//! Parsing of `--owners`.

use libtest_mimic::Trial;

use crate::{harness::create_trials, sandbox::Sandbox};

const PLAN: &str = "plan --nodes 12 --to-algo rendezvous --owners owners.tsv";

pub(crate) fn list_trials() -> Vec<Trial> {
    create_trials![
        owners_file_accepts_spreadsheet_export,
        owners_file_errors_name_line_and_cause,
        owners_file_counts_distinct_replicas_of_each_line,
    ]
}

fn owners_file_accepts_spreadsheet_export(sandbox: &Sandbox) {
    let clean = sandbox.run_text("locate --algo vnode --nodes 12 --keys keys.txt");
    let key_count = sandbox.locate_owners("vnode", "12").len();
    let spreadsheet = format!("\u{FEFF}Key \t Node\t\n{}\t\t\n\n", clean.replace('\n', "\t\r\n"));
    for text in [&clean, clean.trim_end(), &spreadsheet] {
        sandbox.write("owners.tsv", text);
        let plan = sandbox.run_json(PLAN);
        assert_eq!([&plan["keys"], &plan["requests"]], [key_count, 6000]);
        assert_eq!(plan["matches"]["name"], "vnode");
    }
}

fn owners_file_errors_name_line_and_cause(sandbox: &Sandbox) {
    let cases = [
        ("a\t1\nb\t12\n", "line 2", "unknown node \"12\""),
        ("a\t1\n\nb,2\n", "line 3", "no tab"),
        ("a\t1\nb\t2\na\t3\n", "line 3", "an earlier line"),
        ("a\t\n", "line 1", "no node"),
        ("key\tnode\ra\t1\r", "line 1", "bare CR"),
        ("Export\t\nkey\tnode\na\t1\n", "line 1", "only a header"),
        ("\n", "owners.tsv", "no key"),
    ];
    for (text, location, cause) in cases {
        sandbox.write("owners.tsv", text);
        sandbox.assert_rejects(PLAN, &["owners.tsv", location, cause]);
    }
    sandbox.write("owners.tsv", "a\t1\nb\t2\n");
    sandbox.assert_rejects(&format!("{PLAN} --copies 3"), &["3 replicas", "more than 1"]);
}

fn owners_file_counts_distinct_replicas_of_each_line(sandbox: &Sandbox) {
    sandbox.write("owners.tsv", "a\t0\nb\t1\t1\t2\nc\t0\t1\t2\n");
    let plan = sandbox.run_json(&format!("{PLAN} --copies 3"));
    let replica_counts = [0, 1, 2].map(|node| &plan["loads"][node]["keys_before"]);
    assert_eq!(replica_counts, [2, 2, 2]);
}
