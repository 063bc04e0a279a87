//! A child process with an idle timeout. Each pipe has its own thread, so none can block another.
//! The threads are never joined, because a daemon could hold their pipes open.

use std::{
    collections::VecDeque,
    io::{self, BufRead, Cursor, Read, Write},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use tempfile::TempPath;

use super::process_group::ProcessGroupGuard;

/// The capacity of a pipe on Linux.
const CHUNK_BYTES: usize = 1 << 16;
const MAX_BUFFERED_CHUNKS: usize = 16;

const STDERR_TAIL_BYTES: usize = 2000;
const STDERR_TAIL_LINES: usize = 10;

/// No single wait adds more than this to the idle time, so suspending ringlab causes no timeout.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// How long a pipe may stay open and silent after the process has exited.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(500);

/// A running program. Reading it reads its standard output, and dropping it kills it.
pub(super) struct Process {
    child: Child,
    group_guard: Option<ProcessGroupGuard>,
    stdout_chunks: Receiver<Vec<u8>>,
    current_chunk: Cursor<Vec<u8>>,
    stderr_tail: Arc<Mutex<VecDeque<u8>>>,
    /// Disconnects when standard error closes.
    stderr_closed: Receiver<()>,
    has_read_input: Arc<AtomicBool>,
    /// The time since the process last read input or completed a line.
    idle_time: Duration,
    timeout: Duration,
}

impl Process {
    /// Starts `command` with `input` as its standard input. `temp_files` are deleted even if
    /// ringlab is killed.
    pub(super) fn spawn(
        mut command: Command,
        input: impl Read + Send + 'static,
        temp_files: &[TempPath],
        timeout: Duration,
    ) -> Result<Self> {
        let group_guard = ProcessGroupGuard::attach(&mut command, temp_files)
            .context("cannot start /bin/sh as the program's watchdog")?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| {
            anyhow!("cannot start the program: {error}; check its path and execute permission")
        })?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.expect("all three streams are piped");

        let has_read_input = Arc::new(AtomicBool::new(false));
        let shared_flag = has_read_input.clone();
        spawn_reader(input, move |chunk| {
            shared_flag.store(true, Relaxed);
            stdin.write_all(chunk).is_ok()
        });

        let (sender, stdout_chunks) = mpsc::sync_channel(MAX_BUFFERED_CHUNKS);
        spawn_reader(stdout, move |chunk| sender.send(chunk.to_vec()).is_ok());

        let stderr_tail = Arc::new(Mutex::new(VecDeque::new()));
        let shared_tail = stderr_tail.clone();
        let stderr_closed = spawn_reader(stderr, move |chunk| {
            let mut tail = shared_tail.lock().expect("the lock is not poisoned");
            tail.extend(chunk);
            let excess = tail.len().saturating_sub(STDERR_TAIL_BYTES);
            tail.drain(..excess);
            true
        });

        Ok(Self {
            child,
            group_guard: Some(group_guard),
            stdout_chunks,
            current_chunk: Cursor::default(),
            stderr_tail,
            stderr_closed,
            has_read_input,
            idle_time: Duration::ZERO,
            timeout,
        })
    }

    /// Waits for the process to exit, subject to the idle timeout.
    pub(super) fn wait(&mut self) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
            let start = Instant::now();
            thread::sleep(Duration::from_millis(1));
            self.add_idle_time(start)?;
        }
    }

    /// Kills the process, and returns the last non-empty lines of its standard error.
    pub(super) fn into_stderr_tail(mut self) -> Vec<String> {
        self.kill();
        let _ = self.stderr_closed.recv_timeout(DRAIN_TIMEOUT);
        let mut tail = self.stderr_tail.lock().expect("the lock is not poisoned");
        let text = String::from_utf8_lossy(tail.make_contiguous());
        let mut lines: Vec<_> =
            text.lines().filter(|line| !line.trim().is_empty()).map(String::from).collect();
        lines.split_off(lines.len().saturating_sub(STDERR_TAIL_LINES))
    }

    fn kill(&mut self) {
        // `kill` and `wait` fail only if the process has already been reaped.
        let _ = self.child.kill();
        self.group_guard = None;
        let _ = self.child.wait();
    }

    /// Returns the next chunk of standard output, which is empty at EOF.
    fn receive_chunk(&mut self) -> io::Result<Vec<u8>> {
        loop {
            let start = Instant::now();
            match self.stdout_chunks.recv_timeout(POLL_INTERVAL) {
                Ok(chunk) if chunk.contains(&b'\n') => {
                    self.idle_time = Duration::ZERO;
                    return Ok(chunk);
                }
                Ok(chunk) => return self.add_idle_time(start).map(|()| chunk),
                Err(RecvTimeoutError::Disconnected) => return Ok(Vec::new()),
                // The process has exited, but an orphaned child holds the pipe open.
                Err(_) if self.idle_time >= DRAIN_TIMEOUT && self.child.try_wait()?.is_some() => {
                    return Ok(Vec::new());
                }
                Err(_) => self.add_idle_time(start)?,
            }
        }
    }

    /// Adds the time since `start` to the idle time, and fails once that reaches the timeout.
    fn add_idle_time(&mut self, start: Instant) -> io::Result<()> {
        self.idle_time += start.elapsed().min(POLL_INTERVAL);
        if self.has_read_input.swap(false, Relaxed) {
            self.idle_time = Duration::ZERO;
        }
        if self.idle_time < self.timeout {
            return Ok(());
        }
        let seconds = self.timeout.as_secs();
        Err(io::Error::other(format!(
            "timeout: the program read no input and printed no line for {seconds} s (--timeout \
             {seconds})"
        )))
    }
}

impl Read for Process {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current_chunk.fill_buf()?.is_empty() {
            self.current_chunk = Cursor::new(self.receive_chunk()?);
        }
        self.current_chunk.read(buffer)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Passes chunks of `source` to `consume` on a new thread, until EOF or until it returns false. The
/// returned channel then disconnects.
fn spawn_reader(
    mut source: impl Read + Send + 'static,
    mut consume: impl FnMut(&[u8]) -> bool + Send + 'static,
) -> Receiver<()> {
    let (sender, finished) = mpsc::channel();
    thread::spawn(move || {
        let _sender = sender;
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            match source.read(&mut buffer) {
                Ok(length @ 1..) if consume(&buffer[..length]) => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    });
    finished
}
