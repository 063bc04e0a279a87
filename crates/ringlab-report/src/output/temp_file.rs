//! Temporary files that are deleted on error and on a termination signal.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

/// The path of each existing temporary file, by its target. The signal handler takes this lock.
static REGISTRY: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());

fn lock_registry() -> MutexGuard<'static, BTreeMap<PathBuf, PathBuf>> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hidden file in the directory of the file that it will replace.
pub(super) struct TempFile {
    pub(super) file: File,
    pub(super) target: PathBuf,
    path: PathBuf,
}

impl TempFile {
    /// `target` must be canonical, so that two outputs with one target are detected.
    pub(super) fn create(target: PathBuf) -> io::Result<Self> {
        #[cfg(unix)]
        signals::install_cleanup_handler();
        let mut registry = lock_registry();
        if registry.contains_key(&target) {
            return Err(io::Error::other("two outputs have this path; give each its own"));
        }
        // `create_new` applies the umask, where `tempfile` would make the file private.
        let (file, path) = tempfile::Builder::new()
            .prefix(".ringlab-")
            .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?
            .keep()?;
        registry.insert(target.clone(), path.clone());
        Ok(Self { file, target, path })
    }

    /// Syncs the file and renames it, so that a crash leaves either the old or the new content.
    pub(super) fn persist(&self) -> io::Result<()> {
        self.file.sync_all()?;
        fs::rename(&self.path, &self.target)
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        let mut registry = lock_registry();
        // This fails after `persist`, which has renamed the file.
        let _ = fs::remove_file(&self.path);
        registry.remove(&self.target);
    }
}

#[cfg(unix)]
mod signals {
    use std::{fs, sync::Once, thread};

    use signal_hook::{
        consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
        iterator::Signals,
        low_level::emulate_default_handler,
    };

    /// Makes each termination signal delete the temporary files before its default action.
    pub(super) fn install_cleanup_handler() {
        static INSTALLED: Once = Once::new();
        INSTALLED.call_once(|| {
            let handled = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter();
            let Ok(mut signals) = Signals::new(handled.filter(|&signal| !is_ignored(signal)))
            else {
                return;
            };
            thread::spawn(move || {
                if let Some(signal) = signals.forever().next() {
                    let registry = super::lock_registry();
                    for path in registry.values() {
                        let _ = fs::remove_file(path);
                    }
                    let _ = emulate_default_handler(signal);
                }
            });
        });
    }

    /// A signal that the parent set to be ignored, as `nohup` does, must stay ignored. Without
    /// `/proc` that is unknown, and is assumed for SIGHUP.
    fn is_ignored(signal: i32) -> bool {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        let mask = mask.and_then(|hex| u128::from_str_radix(hex.trim(), 16).ok());
        mask.map_or(signal == SIGHUP, |mask| mask & (1 << (signal - 1)) != 0)
    }
}
