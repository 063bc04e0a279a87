//! The record of which files in a directory ringlab wrote, and with what content.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use twox_hash::XxHash3_64;

use super::{atomic_file::AtomicFile, input_files::InputFiles};

/// One file name per line.
const NAMES_FILE: &str = ".ringlab-files";
/// `name<TAB>checksum` per line. Release 0.2 did not write it.
const CHECKSUMS_FILE: &str = ".ringlab-checksums";

pub(super) struct Manifest {
    directory: PathBuf,
    names: BTreeSet<String>,
    checksum_lines: BTreeSet<String>,
}

impl Manifest {
    /// Reads the manifest of `directory`, which is empty if there is none.
    pub(super) fn read(directory: &Path) -> Self {
        let read_lines = |name| {
            let text = fs::read_to_string(directory.join(name)).ok()?;
            Some(text.lines().map(String::from).collect::<BTreeSet<_>>())
        };
        let names = read_lines(NAMES_FILE).unwrap_or_default();
        let checksum_lines = read_lines(CHECKSUMS_FILE).unwrap_or_else(|| {
            let unmodified = names.iter().filter(|name| predates_manifest(directory, name));
            unmodified.filter_map(|name| read_checksum_line(directory, name)).collect()
        });
        Self { directory: directory.to_owned(), names, checksum_lines }
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Returns whether the file `name` has content that ringlab wrote.
    pub(super) fn is_unmodified(&self, name: &str) -> bool {
        read_checksum_line(&self.directory, name)
            .is_some_and(|line| self.checksum_lines.contains(&line))
    }

    /// Records `content` for `name`. Earlier checksums stay valid until they are removed.
    pub(super) fn insert(&mut self, name: &str, content: &[u8]) {
        self.names.insert(name.into());
        self.checksum_lines.insert(format_checksum_line(name, content));
    }

    pub(super) fn remove_checksums(&mut self, name: &str) {
        let prefix = format!("{name}\t");
        self.checksum_lines.retain(|line| !line.starts_with(&prefix));
    }

    pub(super) fn write(&mut self, inputs: &InputFiles) -> Result<()> {
        self.names.insert(CHECKSUMS_FILE.into());
        let stage = |name: &str, lines: &BTreeSet<String>| {
            let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
            AtomicFile::with_content(&self.directory.join(name), inputs, text.as_bytes())
        };
        let files = [stage(CHECKSUMS_FILE, &self.checksum_lines)?, stage(NAMES_FILE, &self.names)?];
        files.into_iter().try_for_each(AtomicFile::commit)
    }

    /// The names of the manifest's own files.
    pub(super) const FILE_NAMES: [&str; 2] = [NAMES_FILE, CHECKSUMS_FILE];
}

fn format_checksum_line(name: &str, content: &[u8]) -> String {
    format!("{name}\t{:016x}", XxHash3_64::oneshot(content))
}

fn read_checksum_line(directory: &Path, name: &str) -> Option<String> {
    let path = Some(directory.join(name)).filter(|path| path.is_file())?;
    Some(format_checksum_line(name, &fs::read(path).ok()?))
}

/// Release 0.2 renamed its list of names into place after writing every file, so a file that was
/// modified after that rename has been edited.
#[cfg(unix)]
fn predates_manifest(directory: &Path, name: &str) -> bool {
    use std::os::unix::fs::MetadataExt;

    let [file, manifest] = [name, NAMES_FILE].map(|name| directory.join(name).metadata().ok());
    file.zip(manifest).is_some_and(|(file, manifest)| {
        (file.mtime(), file.mtime_nsec()) <= (manifest.ctime(), manifest.ctime_nsec())
    })
}

#[cfg(not(unix))]
fn predates_manifest(_: &Path, _: &str) -> bool {
    false
}
