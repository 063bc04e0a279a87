//! Helpers for tests that run without libtest's `#[test]`.

use std::{env, process::Command};

use libtest_mimic::Trial;

use crate::sandbox::Sandbox;

/// Creates a trial for each test function, named after it.
macro_rules! create_trials {
    ($($test:ident),* $(,)?) => {
        vec![$(crate::harness::create_trial(stringify!($test), $test)),*]
    };
}
pub(crate) use create_trials;

pub(crate) fn create_trial(
    name: impl Into<String>,
    test: impl FnOnce(&Sandbox) + Send + 'static,
) -> Trial {
    Trial::test(name, move || {
        test(&Sandbox::new());
        Ok(())
    })
}

/// Returns `ringlab` with `arguments`, followed by the mock program with `behavior`.
pub(crate) fn build_mock_command(sandbox: &Sandbox, arguments: &str, behavior: &str) -> Command {
    let mut command = sandbox.command(arguments);
    command.arg("--").arg(env::current_exe().unwrap());
    command.args(["mock", behavior, "{nodes}", "{copies}", "{zones}"]);
    command
}
