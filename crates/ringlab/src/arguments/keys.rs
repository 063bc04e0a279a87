//! `--keys` and `--key-format`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;
use ringlab_analysis::{KeyRequest, KeySource};
use ringlab_report::format;

use ringlab_input::{KeyFile, KeyFormat};

#[derive(clap::Args)]
pub(crate) struct KeyArgs {
    /// A file of keys, plain or .gz; `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub(crate) keys: Option<PathBuf>,

    /// The format of that file: lines (one key each), counts (from `uniq -c`), sizes
    /// (`key<TAB>bytes`) or metadump (from memcached) [default: lines]
    #[arg(long, value_name = "FORMAT", requires = "keys", hide_possible_values = true)]
    key_format: Option<KeyFormat>,
}

impl KeyArgs {
    pub(crate) fn file(&self) -> Option<&Path> {
        self.keys.as_deref()
    }

    pub(crate) fn has_request_order(&self) -> bool {
        matches!(self.key_format, None | Some(KeyFormat::Lines))
    }

    /// Returns a request for these keys with no program, request order or key bytes.
    pub(crate) fn to_request(&self, progress: &ProgressBar) -> KeyRequest<'_> {
        // The line is cleared when the command drops it, which a second owner would prevent.
        let progress = progress.downgrade();
        KeyRequest {
            source: self
                .file()
                .map_or(KeySource::Generated, |path| KeySource::File(path, self.key_format)),
            program: None,
            replica_count: 1,
            keeps_order: false,
            keeps_keys: false,
            on_line: Box::new(move |line| {
                let message = format!("reading keys: line {}", format::count(line));
                progress.upgrade().inspect(|progress| progress.set_message(message));
            }),
        }
    }

    /// Opens `--keys`, or else standard input.
    pub(crate) fn open(&self) -> Result<KeyFile> {
        KeyFile::open(self.file().unwrap_or(Path::new("-")), self.key_format)
    }
}
