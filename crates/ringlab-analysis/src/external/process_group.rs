//! Ensures that a program, its children and its temporary files do not outlive ringlab.
//!
//! No signal handler runs on SIGKILL, so this needs a watchdog process. It leads the program's
//! process group and blocks on a pipe, which closes however ringlab exits.

use std::{
    io,
    process::{Child, Command},
};

use tempfile::TempPath;

/// Kills a program's process group when dropped.
pub(super) struct ProcessGroupGuard {
    watchdog: Option<Child>,
}

impl ProcessGroupGuard {
    /// Puts `program` in a new process group, whose watchdog also deletes `temp_files`.
    #[cfg(unix)]
    pub(super) fn attach(program: &mut Command, temp_files: &[TempPath]) -> io::Result<Self> {
        use std::{os::unix::process::CommandExt, process::Stdio};

        // The program or its terminal may send the trapped signals to the whole group.
        const SCRIPT: &str =
            r#"trap '' HUP INT TERM TTIN TTOU; read -r _; rm -f -- "$@"; kill -s KILL 0"#;

        let watchdog = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "ringlab-watchdog"])
            .args(temp_files)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        program.process_group(watchdog.id().cast_signed());
        Ok(Self { watchdog: Some(watchdog) })
    }

    /// Without process groups, only the program itself is killed, by its parent.
    #[cfg(not(unix))]
    pub(super) fn attach(_: &mut Command, _: &[TempPath]) -> io::Result<Self> {
        Ok(Self { watchdog: None })
    }
}

impl Drop for ProcessGroupGuard {
    fn drop(&mut self) {
        // `wait` first closes the watchdog's standard input.
        let _ = self.watchdog.as_mut().map(Child::wait);
    }
}
