//! The command line.

mod bench;
mod check;
mod compare;
mod fail;
mod locate;
mod plan;
mod rows;
mod tune;

use std::{io, process::ExitCode};

use crate::console;
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use ringlab_report::text::printable;

use ringlab_analysis::external::ProgramError;

/// The exit status for bad usage or input, as clap also gives.
const BAD_INPUT_STATUS: u8 = 2;

/// Compare consistent-hashing algorithms, in general and on your own nodes and keys
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = EXAMPLES)]
struct Ringlab {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  ringlab compare --nodes nodes.txt --keys keys.txt --need any-removal
  ringlab tune --nodes nodes.txt --max-peak 1.05
  ringlab plan --algo vnode --nodes nodes.txt --to next.txt --keys keys.txt
  ringlab fail --nodes nodes.txt --keys keys.txt
  ringlab locate --nodes nginx.conf /img/logo.png

Exit status: 0 on success, 1 if a plan is over its limit or a check fails, 2 for bad usage or input.";

#[derive(Subcommand)]
enum Command {
    /// Benchmark the algorithms, and write a report with charts
    Bench(bench::Args),
    /// Which algorithm suits your nodes and keys?
    Compare(compare::Args),
    /// What will a change of nodes, algorithm or setting remap?
    Plan(plan::Args),
    /// How many virtual nodes or table entries keep the load even?
    Tune(tune::Args),
    /// What happens if a node fails?
    Fail(fail::Args),
    /// Does your own ring, in any language, have the properties of consistent hashing?
    Check(check::Args),
    /// Print the node that owns each key
    Locate(locate::Args),
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match run(Ringlab::parse().command) {
        Ok(status) => status,
        Err(error)
            if error
                .chain()
                .filter_map(|cause| cause.downcast_ref())
                .any(console::is_closed_pipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            console::warn(&format!("error: {}", printable(&format!("{error:#}"))));
            if let Some(ProgramError { stderr_tail, .. }) = error.downcast_ref()
                && !stderr_tail.is_empty()
            {
                console::warn("The last lines of its standard error:");
                stderr_tail
                    .iter()
                    .for_each(|line| console::warn(&format!("  {}", printable(line))));
            }
            ExitCode::from(BAD_INPUT_STATUS)
        }
    }
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Plan(args) => return plan::run(&args),
        Command::Check(args) => return check::run(&args),
        Command::Bench(args) => return bench::run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Tune(args) => tune::run(&args),
        Command::Fail(args) => fail::run(&args),
        Command::Locate(args) => locate::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Ringlab::command(), "ringlab", &mut script);
            Ok(io::Write::write_all(&mut io::stdout(), &script)?)
        }
    }?;
    Ok(ExitCode::SUCCESS)
}
