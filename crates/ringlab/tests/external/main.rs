//! Tests of `ringlab check` and of external placements. Started as `mock BEHAVIOR NODES COPIES
//! ZONES`, this executable is itself a placement program, so the tests need only Rust.

mod check;
mod harness;
mod mock_program;
mod owners_file;
#[cfg(unix)]
mod process_cleanup;
mod program_errors;
#[allow(dead_code, reason = "the CLI tests use the remaining helpers")]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use std::env;

use libtest_mimic::Arguments;

fn main() {
    let arguments: Vec<String> = env::args().collect();
    if let [_, mode, behavior, nodes_path, copies, zones_path] = &arguments[..]
        && mode == "mock"
    {
        return mock_program::run(behavior, nodes_path, copies.parse().unwrap(), zones_path);
    }
    let mut trials = check::list_trials();
    trials.extend(owners_file::list_trials());
    trials.extend(program_errors::list_trials());
    #[cfg(unix)]
    trials.extend(process_cleanup::list_trials());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
