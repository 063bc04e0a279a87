//! The command line of an external program, and the placeholders in its arguments.

use std::{
    ffi::{OsStr, OsString},
    fmt,
    io::Write,
    process::Command,
    time::Duration,
};

use anyhow::{Context, Result};
use ringlab_core::Node;
use ringlab_input::node_list::exact;
use tempfile::TempPath;

/// The path of a file of `name<TAB>weight` lines.
pub(super) const NODES_PLACEHOLDER: &str = "{nodes}";
/// The path of a file of `name<TAB>zone` lines, in the same order.
const ZONES_PLACEHOLDER: &str = "{zones}";
/// The number of replicas to print.
pub(super) const COPIES_PLACEHOLDER: &str = "{copies}";

/// How to run an external program.
pub struct Invocation {
    /// The program, followed by its arguments. Must not be empty.
    pub command: Vec<OsString>,
    /// How long the program may go without reading input or printing a line.
    pub timeout: Duration,
    /// Whether to follow the first run with a short second one, and fail if they disagree.
    pub verify_determinism: bool,
    /// Called periodically during each run.
    pub on_progress: Box<dyn Fn(Progress) + Send + Sync>,
}

/// The progress of one run of a program.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The nodes passed to the program.
    pub node_count: usize,
    /// The keys that it has placed so far.
    pub answered_key_count: usize,
    /// The keys that it must place.
    pub key_count: usize,
}

impl Invocation {
    /// Returns the command with its placeholders filled in, and the files that they refer to.
    pub(super) fn build_command(
        &self,
        nodes: &[Node],
        replica_count: usize,
    ) -> Result<(Command, [TempPath; 2])> {
        let format_zone = |node: &Node| format!("{}\t{}\n", node.name(), node.zone().unwrap_or(""));
        let files = [
            write_temp_file(&exact::render(nodes), exact::SUFFIX)?,
            write_temp_file(&nodes.iter().map(format_zone).collect::<String>(), ".tsv")?,
        ];
        let (nodes_path, zones_path) = (files[0].to_str().zip(files[1].to_str()))
            .context("the path of the temporary directory is not UTF-8; set TMPDIR")?;
        let substitute = |argument: &OsString| match argument.to_str() {
            Some(text) => text
                .replace(COPIES_PLACEHOLDER, &replica_count.to_string())
                .replace(NODES_PLACEHOLDER, nodes_path)
                .replace(ZONES_PLACEHOLDER, zones_path)
                .into(),
            None => argument.clone(),
        };
        let mut command = Command::new(&self.command[0]);
        command.args(self.command[1..].iter().map(substitute));
        Ok((command, files))
    }

    /// Returns whether any argument passes the program its nodes.
    pub(super) fn receives_nodes(&self) -> bool {
        let mut arguments = self.command[1..].iter().filter_map(|argument| argument.to_str());
        arguments.any(|text| text.contains(NODES_PLACEHOLDER) || text.contains(ZONES_PLACEHOLDER))
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.command.join(OsStr::new(" ")).display().fmt(f)
    }
}

fn write_temp_file(content: &str, suffix: &str) -> Result<TempPath> {
    const ERROR: &str = "cannot write the node list to the temporary directory; set TMPDIR";
    let mut file = tempfile::Builder::new().suffix(suffix).tempfile().context(ERROR)?;
    file.write_all(content.as_bytes()).context(ERROR)?;
    Ok(file.into_temp_path())
}
