//! `--json` and `--out`: where a command's result goes.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use ringlab_report::{
    AtomicFile, InputFiles, OutputDirectory, Pages, Report, Table, format::counted, text::printable,
};
use serde::Serialize;

use super::InputSummary;
use crate::console;

#[derive(clap::Args)]
pub(crate) struct OutputArgs {
    /// Print JSON instead of text
    #[arg(long)]
    pub(crate) json: bool,

    /// Also write a report with charts into this directory
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// The validated destinations of a command's result.
pub(crate) struct Output {
    json: bool,
    is_stdout_reserved: bool,
    directory: Option<OutputDirectory>,
    input_paths: Vec<PathBuf>,
}

impl OutputArgs {
    pub(crate) fn is_saved(&self) -> bool {
        self.out.is_some()
    }

    /// Rejects an unusable `--out` before any work is done. No output may overwrite `input_paths`
    /// or a file on the external program's command line.
    pub(crate) fn prepare(&self, input_paths: &[Option<&Path>]) -> Result<Output> {
        let input_paths: Vec<PathBuf> = input_paths.iter().flatten().map(PathBuf::from).collect();
        let create = |path| OutputDirectory::create(path, Pages::INDEX, open_inputs(&input_paths));
        let directory = self.out.as_deref().map(create).transpose()?;
        Ok(Output { json: self.json, is_stdout_reserved: false, directory, input_paths })
    }
}

impl Output {
    /// Reserves standard output for the caller's rows, so that `deliver` prints no report there.
    pub(crate) fn reserve_stdout(&mut self) -> Result<()> {
        ensure!(!self.json, "`-` and --json both use standard output; give a file instead of `-`");
        self.is_stdout_reserved = true;
        open_inputs(&self.input_paths).ensure_excludes_stdout()
    }

    /// Starts an additional output file, which must be neither an input nor part of the report.
    /// Commit it after `deliver`.
    pub(crate) fn create_file(&self, path: &Path) -> Result<AtomicFile> {
        let file = AtomicFile::create(path, &open_inputs(&self.input_paths))?;
        self.directory.iter().try_for_each(OutputDirectory::ensure_writable)?;
        Ok(file)
    }

    /// Saves and prints `result`. `render` receives the report and a description of the input.
    pub(crate) fn deliver(
        self,
        title: &str,
        input: &InputSummary,
        result: &impl Serialize,
        render: impl FnOnce(&mut Report, &str) -> Result<()>,
    ) -> Result<()> {
        let is_saved = self.directory.is_some();
        let mut report = if is_saved { Report::new(title) } else { Report::for_terminal(title) };
        if !self.json || is_saved {
            render(&mut report, &input.describe())?;
            input.warning.iter().for_each(|warning| report.prepend_sentence(warning));
        }
        let text = report.to_terminal();
        add_provenance(&mut report, &self.input_paths);
        let page_path = self.directory.map(|directory| directory.save(&report)).transpose()?;

        if self.json {
            console::print(|stdout| {
                serde_json::to_writer_pretty(&mut *stdout, &JsonDocument { input, result })?;
                writeln!(stdout)
            })?;
        } else if !self.is_stdout_reserved {
            console::print(|stdout| stdout.write_all(text.as_bytes()))?;
        }
        if let Some(warning) = &input.warning
            && (self.json || self.is_stdout_reserved)
        {
            console::warn(&printable(warning));
        }
        if let Some(path) = page_path {
            console::warn(&format!("\nThe report is in {}", printable(&path.to_string_lossy())));
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct JsonDocument<'a, T> {
    #[serde(flatten)]
    input: &'a InputSummary,
    #[serde(flatten)]
    result: &'a T,
}

fn open_inputs(input_paths: &[PathBuf]) -> InputFiles {
    let program: Vec<_> = env::args_os().skip_while(|argument| argument != "--").skip(1).collect();
    InputFiles::new(input_paths.iter().cloned().chain(list_program_files(&program)))
}

/// Returns the files that `command` may read: its executable, its arguments, and paths inside
/// them, as in `--config=ring.toml` or `sh -c 'python3 ring.py {nodes}'`.
fn list_program_files(command: &[OsString]) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = command.iter().map(PathBuf::from).collect();
    if let Some((executable, search_path)) = command.first().zip(env::var_os("PATH")) {
        paths.extend(env::split_paths(&search_path).map(|directory| directory.join(executable)));
    }
    let arguments = command.iter().filter_map(|argument| argument.to_str());
    for word in arguments.flat_map(|argument| shell_words::split(argument).unwrap_or_default()) {
        paths.extend(word.split('=').map(PathBuf::from));
    }
    paths.retain(|path| path.is_file());
    paths
}

/// Appends the command, version and inputs that reproduce a saved report.
fn add_provenance(report: &mut Report, input_paths: &[PathBuf]) {
    let arguments = env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    let command = ["command".into(), format!("ringlab {}", shell_words::join(arguments))];
    let version = ["version".into(), env!("CARGO_PKG_VERSION").into()];
    let inputs = input_paths.iter().map(|path| {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file());
        let size = metadata.map_or("a stream".into(), |metadata| counted(metadata.len(), "byte"));
        ["input".into(), format!("{}, {size}", path.display())]
    });
    report.add_heading("This run");
    report.add_table(Table::new(["field", "value"], [command, version].into_iter().chain(inputs)));
}
