//! Keys kept in a temporary file, so that memory does not depend on their number or length.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write},
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result};

const BUFFER_BYTES: usize = 1 << 16;

fn describe_write_error() -> String {
    let directory = std::env::temp_dir();
    format!("cannot write keys to the temporary directory {}; set TMPDIR", directory.display())
}

/// Fills a [`Spool`].
pub struct SpoolWriter(BufWriter<File>);

impl SpoolWriter {
    /// Creates an unlinked file, which is deleted however the process ends.
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().with_context(describe_write_error)?;
        Ok(Self(BufWriter::with_capacity(BUFFER_BYTES, file)))
    }

    /// Adds a key, which holds no line feed.
    #[inline]
    pub fn push(&mut self, key: &[u8]) -> Result<()> {
        self.0
            .write_all(key)
            .and_then(|()| self.0.write_all(b"\n"))
            .with_context(describe_write_error)
    }

    /// Returns the keys that were added.
    pub fn finish(self) -> Result<Spool> {
        let file = self.0.into_inner().with_context(describe_write_error)?;
        Ok(Spool(Arc::new(Mutex::new(file))))
    }
}

/// Keys that any number of readers can read concurrently.
#[derive(Clone)]
pub struct Spool(Arc<Mutex<File>>);

impl Spool {
    /// Returns all keys, one a line.
    pub fn lines(&self) -> impl BufRead + Send + use<> {
        BufReader::with_capacity(BUFFER_BYTES, Cursor { spool: self.clone(), offset: 0 })
    }

    /// Returns a reader of all keys.
    pub fn reader(&self) -> SpoolReader {
        SpoolReader { lines: Box::new(self.lines()), line: Vec::new() }
    }

    /// Returns the key at index `id`, by reading up to it.
    pub fn key(&self, id: usize) -> Result<Vec<u8>> {
        let mut reader = self.reader();
        for _ in 0..id {
            reader.next_key()?;
        }
        Ok(reader.next_key()?.context("the key index is out of range")?.to_vec())
    }
}

/// Reads the keys of a [`Spool`] in order.
pub struct SpoolReader {
    lines: Box<dyn BufRead + Send>,
    line: Vec<u8>,
}

impl SpoolReader {
    /// Returns the next key, if there is one.
    #[inline]
    pub fn next_key(&mut self) -> Result<Option<&[u8]>> {
        self.line.clear();
        let read = self.lines.read_until(b'\n', &mut self.line);
        read.context("cannot read the keys back from their temporary file")?;
        Ok(self.line.strip_suffix(b"\n"))
    }
}

/// One reader's offset in the shared file.
struct Cursor {
    spool: Spool,
    offset: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.spool.0.lock().expect("no reader panics while it holds the file");
        file.seek(SeekFrom::Start(self.offset))?;
        let read = file.read(buffer)?;
        self.offset += read as u64;
        Ok(read)
    }
}
