//! The `ringlab` command.

fn main() -> std::process::ExitCode {
    ringlab::commands::main()
}
