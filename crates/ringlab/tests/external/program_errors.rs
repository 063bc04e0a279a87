//! A program that violates the protocol causes exit status 2 and an error that names the cause.

use libtest_mimic::Trial;

use crate::{
    harness::{build_mock_command, create_trial, create_trials},
    mock_program::VALID_ROW_COUNT,
    sandbox::Sandbox,
};

/// The keys generated for 12 nodes, which exceed the capacity of the pipes.
const KEY_COUNT: usize = 48_000;

/// The mock's behavior, the output line of the error, and part of its message.
const PROTOCOL_ERRORS: [(&str, usize, &str); 13] = [
    ("crash", VALID_ROW_COUNT + 1, "failed with exit"),
    ("crash_in_line", VALID_ROW_COUNT + 1, "failed with exit"),
    ("crash_at_exit", KEY_COUNT + 1, "failed with exit"),
    ("early_exit", VALID_ROW_COUNT + 1, "after 6 of 48000 keys"),
    ("hang", VALID_ROW_COUNT + 1, "timeout:"),
    ("endless_stderr", VALID_ROW_COUNT + 1, "timeout:"),
    ("hang_at_exit", KEY_COUNT + 1, "timeout:"),
    ("unknown_node", VALID_ROW_COUNT + 1, "unknown node \"unlisted\""),
    ("missing_node", VALID_ROW_COUNT + 1, "no node follows the key"),
    ("missing_tab", VALID_ROW_COUNT + 1, "there is no tab"),
    ("modified_key", VALID_ROW_COUNT + 1, "expected the key \"user:"),
    ("endless_line", VALID_ROW_COUNT + 1, "exceeds the limit"),
    ("endless_stdout", KEY_COUNT + 1, "more lines than keys"),
];

pub(crate) fn list_trials() -> Vec<Trial> {
    let mut trials = create_trials![
        rejects_missing_executable,
        rejects_program_with_too_few_replicas,
        compare_rejects_nondeterministic_program,
        rejects_membership_change_without_nodes_placeholder,
    ];
    trials.extend(PROTOCOL_ERRORS.map(|(behavior, line_number, cause)| {
        create_trial(format!("rejects_program_with_{behavior}"), move |sandbox| {
            let timeout = if cause == "timeout:" { 2 } else { 60 };
            let arguments = format!("check --nodes 12 --timeout {timeout}");
            let message = capture_error(sandbox, &arguments, behavior);
            for expected in [cause, &format!("output line {line_number}:"), "stderr marker"] {
                assert!(message.contains(expected), "{message}");
            }
            assert!(message.len() < 4000 && !message.contains('\u{1b}'), "{message}");
        })
    }));
    trials.extend(["buffered_input", "verbose_stderr", "crlf"].map(|behavior| {
        create_trial(format!("accepts_program_with_{behavior}"), move |sandbox| {
            let output =
                build_mock_command(sandbox, "check --nodes 12", behavior).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        })
    }));
    trials
}

#[track_caller]
fn capture_error(sandbox: &Sandbox, arguments: &str, behavior: &str) -> String {
    let output = build_mock_command(sandbox, arguments, behavior).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn rejects_missing_executable(sandbox: &Sandbox) {
    sandbox.assert_rejects("check --nodes 3 -- ./absent {nodes}", &["./absent", "cannot start"]);
}

fn rejects_program_with_too_few_replicas(sandbox: &Sandbox) {
    let message = capture_error(sandbox, "check --nodes 12 --copies 2", "single_replica");
    assert!(message.contains("fewer than 2 nodes"), "{message}");
}

fn compare_rejects_nondeterministic_program(sandbox: &Sandbox) {
    let arguments = "compare --nodes 12 --keys keys.txt --algo vnode";
    let message = capture_error(sandbox, arguments, "random_seed");
    assert!(message.contains("not deterministic"), "{message}");
}

fn rejects_membership_change_without_nodes_placeholder(sandbox: &Sandbox) {
    let mut command = sandbox.command("check --nodes 3 --");
    command.args([env!("CARGO_BIN_EXE_ringlab"), "locate", "--algo", "jump", "--nodes", "3"]);
    let message = String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(message.contains("add the argument {nodes}"), "{message}");
}
