//! Neither a program's children nor its temporary files outlive ringlab.

use std::{
    fs::{self, File},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use libtest_mimic::Trial;

use crate::{
    harness::{build_mock_command, create_trial, create_trials},
    mock_program::CHILD_LOCK_FILE,
    sandbox::Sandbox,
};

pub(crate) fn list_trials() -> Vec<Trial> {
    let mut trials = create_trials![kills_child_when_program_exits];
    trials.extend(["INT", "KILL"].map(|signal| {
        let name = format!("kills_child_on_sig{}", signal.to_lowercase());
        create_trial(name, move |sandbox| kills_child_on_signal(sandbox, signal))
    }));
    trials
}

fn kills_child_when_program_exits(sandbox: &Sandbox) {
    let single_run = "check --nodes 12 --skip repeatable,any-order,join,any-removal";
    let output = build_mock_command(sandbox, single_run, "orphaned_child").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_cleaned_up(sandbox);
}

fn kills_child_on_signal(sandbox: &Sandbox, signal: &str) {
    let mut command = build_mock_command(sandbox, "check --nodes 12", "hang_with_child");
    let mut ringlab = command.stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| sandbox.path(CHILD_LOCK_FILE).exists());
    assert!(File::open(sandbox.path(CHILD_LOCK_FILE)).unwrap().try_lock().is_err());
    let kill = format!("kill -s {signal} {}", ringlab.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert!(!ringlab.wait().unwrap().success());
    assert_cleaned_up(sandbox);
}

fn assert_cleaned_up(sandbox: &Sandbox) {
    let lock_file = File::open(sandbox.path(CHILD_LOCK_FILE)).unwrap();
    wait_until(|| lock_file.try_lock().is_ok());
    for path in sandbox.read(CHILD_LOCK_FILE).lines() {
        assert!(!fs::exists(path).unwrap(), "{path} was not deleted");
    }
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "timed out after 60 s");
        thread::sleep(Duration::from_millis(10));
    }
}
