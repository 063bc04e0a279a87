//! The directory that a report is saved in.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::{atomic_file::AtomicFile, input_files::InputFiles, manifest::Manifest};
use crate::{Pages, Report};

/// A directory in which only files that ringlab wrote are ever replaced.
pub struct OutputDirectory {
    path: PathBuf,
    pages: Pages,
    inputs: InputFiles,
    replaces_edited_files: bool,
}

impl OutputDirectory {
    /// Creates the directory if needed, and checks that `pages` can be written. Saving will not
    /// replace any of `inputs`, or a file that has been edited since ringlab wrote it.
    pub fn create(path: &Path, pages: Pages, inputs: InputFiles) -> Result<Self> {
        Self { path: path.to_owned(), pages, inputs, replaces_edited_files: false }.initialize()
    }

    /// The same for a directory of generated files, such as `results/`, where edits are replaced.
    pub fn create_replacing_edits(path: &Path, pages: Pages) -> Result<Self> {
        let inputs = InputFiles::default();
        Self { path: path.to_owned(), pages, inputs, replaces_edited_files: true }.initialize()
    }

    fn initialize(self) -> Result<Self> {
        fs::create_dir_all(&self.path).with_context(|| {
            format!("cannot create the directory {}; choose another --out", self.path.display())
        })?;
        self.ensure_writable()?;
        Ok(self)
    }

    /// Fails if the report's pages could not be saved now.
    pub fn ensure_writable(&self) -> Result<()> {
        let _lock = self.lock();
        let manifest = Manifest::read(&self.path);
        for name in [self.pages.markdown, self.pages.html].into_iter().chain(Manifest::FILE_NAMES) {
            self.stage_file(name, &[], &manifest)?;
        }
        Ok(())
    }

    /// Writes every file of `report`, and returns the path of its HTML page.
    pub fn save(&self, report: &Report) -> Result<PathBuf> {
        let files = report.files(&self.pages)?;
        let _lock = self.lock();
        let mut manifest = Manifest::read(&self.path);
        let staged_files = files
            .iter()
            .map(|(name, content)| self.stage_file(name, content, &manifest))
            .collect::<Result<Vec<_>>>()?;

        // While files are being replaced the manifest accepts both versions of each, so that the
        // output of an interrupted run is not taken for an edit.
        for (name, content) in &files {
            manifest.insert(name, content);
        }
        manifest.write(&self.inputs)?;
        staged_files.into_iter().try_for_each(AtomicFile::commit)?;
        for (name, content) in &files {
            manifest.remove_checksums(name);
            manifest.insert(name, content);
        }
        manifest.write(&self.inputs)?;
        Ok(self.path.join(self.pages.html))
    }

    /// Excludes other processes until the result is dropped, so that no manifest entry is lost.
    /// Returns `None` if the file system has no locks.
    fn lock(&self) -> Option<File> {
        File::open(&self.path).ok().filter(|directory| directory.lock().is_ok())
    }

    fn stage_file(&self, name: &str, content: &[u8], manifest: &Manifest) -> Result<AtomicFile> {
        let path = self.path.join(name);
        self.inputs.ensure_excludes(&path)?;
        if let Ok(existing) = path.symlink_metadata() {
            let is_manifest = Manifest::FILE_NAMES.contains(&name);
            ensure!(
                existing.is_file() && (is_manifest || manifest.contains(name)),
                "{} exists and ringlab did not write it; move it or choose another --out",
                path.display()
            );
            ensure!(
                is_manifest || self.replaces_edited_files || manifest.is_unmodified(name),
                "{} has been edited since ringlab wrote it; move it or choose another --out",
                path.display()
            );
        }
        AtomicFile::with_content(&path, &self.inputs, content)
    }
}
