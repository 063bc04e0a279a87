//! One output file.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{input_files::InputFiles, temp_file::TempFile};

/// The limit on Linux.
const MAX_SYMLINK_DEPTH: usize = 40;

/// A file that replaces its target only on [`commit`](Self::commit).
pub struct AtomicFile(Destination);

enum Destination {
    Temporary(TempFile),
    /// A pipe, device or open descriptor, which is appended to and never replaced.
    Stream(File),
}

impl AtomicFile {
    /// Starts writing `path`. Fails if it is one of `inputs`, or the target of another uncommitted
    /// `AtomicFile`.
    pub fn create(path: &Path, inputs: &InputFiles) -> Result<Self> {
        inputs.ensure_excludes(path)?;
        open_destination(path).map(Self).with_context(|| format!("cannot write {}", path.display()))
    }

    /// The same, with all of its `content` written.
    pub(super) fn with_content(path: &Path, inputs: &InputFiles, content: &[u8]) -> Result<Self> {
        let file = Self::create(path, inputs)?;
        let result = file.as_file().write_all(content);
        result.map(|()| file).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Returns the file to write to.
    pub fn as_file(&self) -> &File {
        match &self.0 {
            Destination::Temporary(temp_file) => &temp_file.file,
            Destination::Stream(file) => file,
        }
    }

    /// Replaces the target. Other hard links to the old file keep the old content.
    pub fn commit(self) -> Result<()> {
        let Destination::Temporary(temp_file) = self.0 else { return Ok(()) };
        temp_file.persist().with_context(|| format!("cannot write {}", temp_file.target.display()))
    }
}

fn open_destination(path: &Path) -> io::Result<Destination> {
    if let Some(stream) = find_standard_stream(path) {
        return Ok(Destination::Stream(stream));
    }
    let existing = path.metadata().ok();
    let is_regular = existing.as_ref().is_none_or(|metadata| metadata.is_file());
    let Some(target) = resolve_symlinks(path)?.filter(|_| is_regular) else {
        return File::options().append(true).open(path).map(Destination::Stream);
    };
    let temp_file = TempFile::create(target)?;
    if let Some(metadata) = existing {
        temp_file.file.set_permissions(metadata.permissions())?;
    }
    Ok(Destination::Temporary(temp_file))
}

/// Returns standard output or error if `path` is the same file. Sharing the descriptor's offset
/// keeps later prints from overwriting this output.
#[cfg(unix)]
fn find_standard_stream(path: &Path) -> Option<File> {
    use std::os::{fd::AsFd, unix::fs::MetadataExt};

    let get_inode = |metadata: std::fs::Metadata| (metadata.dev(), metadata.ino());
    let inode = get_inode(path.metadata().ok()?);
    let streams = [io::stdout().as_fd(), io::stderr().as_fd()].map(|fd| fd.try_clone_to_owned());
    let mut streams = streams.into_iter().flatten().map(File::from);
    streams.find(|stream| stream.metadata().is_ok_and(|metadata| get_inode(metadata) == inode))
}

#[cfg(not(unix))]
fn find_standard_stream(_: &Path) -> Option<File> {
    None
}

/// Returns the canonical form of `path`, which need not exist, or `None` if it resolves through a
/// descriptor such as `/dev/fd/3`.
fn resolve_symlinks(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_SYMLINK_DEPTH {
        let directory = path.parent().unwrap_or(&path).canonicalize()?;
        let is_descriptor = directory == Path::new("/dev/fd")
            || (directory.starts_with("/proc") && directory.ends_with("fd"));
        if is_descriptor {
            return Ok(None);
        }
        match path.read_link() {
            Ok(link_target) => path = directory.join(link_target),
            Err(_) => return Ok(Some(directory.join(path.file_name().unwrap_or_default()))),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
