//! An external placement: a program, or a file of its answers.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    time::Duration,
};

use indicatif::ProgressBar;
use ringlab_analysis::external::{Invocation, Progress};
use ringlab_report::format;

#[derive(clap::Args)]
pub(crate) struct ProgramArgs {
    /// Fail if the program reads no key and prints no line for this long [default: 30]
    #[arg(long, value_name = "SECONDS", requires = "program")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,

    /// An external program that reads keys and prints `key<TAB>node`. In its arguments, {nodes} is
    /// a file of `name<TAB>weight`, {zones} one of `name<TAB>zone`, and {copies} the replica count
    #[arg(last = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

const DEFAULT_TIMEOUT_SECONDS: u64 = 30;

#[derive(clap::Args)]
pub(crate) struct OwnersArgs {
    /// An external placement, saved as `key<TAB>node` on each line; it supplies the keys too
    #[arg(long, value_name = "FILE", conflicts_with_all = ["keys", "program"])]
    owners: Option<PathBuf>,
}

impl OwnersArgs {
    pub(crate) fn file(&self) -> Option<&Path> {
        self.owners.as_deref()
    }
}

impl ProgramArgs {
    pub(crate) fn is_given(&self) -> bool {
        !self.program.is_empty()
    }

    /// Returns how to run the program, if one is given.
    pub(crate) fn to_invocation(&self, progress: &ProgressBar) -> Option<Invocation> {
        // The line is cleared when the command drops it, which a second owner would prevent.
        let progress = progress.downgrade();
        self.is_given().then(|| Invocation {
            command: self.program.clone(),
            timeout: Duration::from_secs(self.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)),
            verify_determinism: true,
            on_progress: Box::new(move |Progress { node_count, answered_key_count, key_count }| {
                if let Some(progress) = progress.upgrade() {
                    let [nodes, answered, keys] =
                        [node_count, answered_key_count, key_count].map(format::count);
                    progress.set_message(format!(
                        "running the program on {nodes} nodes: {answered} of {keys} keys"
                    ));
                }
            }),
        })
    }
}
