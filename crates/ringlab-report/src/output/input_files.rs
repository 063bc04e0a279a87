//! The files that a command reads, identified by inode so that links and aliases match.

use std::path::Path;

use anyhow::{Result, ensure};
use same_file::Handle;

/// Files that no output may overwrite.
#[derive(Default)]
pub struct InputFiles(Vec<Handle>);

impl InputFiles {
    /// `-` is standard input. Paths that are not regular files are ignored.
    pub fn new(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let open = |path: &Path| match path == Path::new("-") {
            true => Handle::stdin().ok(),
            false => open_regular_file(path),
        };
        Self(paths.into_iter().filter_map(|path| open(path.as_ref())).collect())
    }

    /// Fails if standard output is redirected to an input, which streaming would extend forever.
    pub fn ensure_excludes_stdout(&self) -> Result<()> {
        let is_input = Handle::stdout().is_ok_and(|stdout| {
            stdout.as_file().metadata().is_ok_and(|metadata| metadata.is_file())
                && self.0.contains(&stdout)
        });
        ensure!(!is_input, "standard output is also an input; redirect it to another file");
        Ok(())
    }

    pub(super) fn ensure_excludes(&self, path: &Path) -> Result<()> {
        let is_input = open_regular_file(path).is_some_and(|file| self.0.contains(&file));
        ensure!(!is_input, "{} is also an input; choose another output path", path.display());
        Ok(())
    }
}

fn open_regular_file(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}
