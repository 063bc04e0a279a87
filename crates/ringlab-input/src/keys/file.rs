//! Reads a key file in batches of whole lines.

use std::{
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result};

use super::parser::{KeyEntry, KeyFormat, MAX_LINE_BYTES, Parser};
use crate::source::open_stream;

/// Bytes per read: few enough for a batch to stay in the CPU cache.
const READ_BYTES: usize = 1 << 18;

/// Consecutive keys of a file.
pub struct KeyBatch<'a> {
    /// The keys, in file order.
    pub keys: &'a [&'a [u8]],
    /// The metadata of the key at the same index.
    pub entries: &'a [KeyEntry],
}

/// An open key file.
pub struct KeyFile {
    /// The path, or "standard input", for messages.
    pub name: String,
    reader: Box<dyn Read>,
    parser: Parser,
}

impl KeyFile {
    /// Opens `path`, or standard input for `-`. Without a `format`, each line is a key, and a file
    /// that appears to have another format is rejected.
    pub fn open(path: &Path, format: Option<KeyFormat>) -> Result<Self> {
        let (name, reader) = open_stream(path)?;
        Ok(Self::new(name, reader, format))
    }

    pub(super) fn new(name: String, reader: Box<dyn Read>, format: Option<KeyFormat>) -> Self {
        Self { name, reader, parser: Parser::new(format) }
    }

    /// Calls `visit` on each batch as it is read. If the file is a truncated dump, returns a warning
    /// that must be shown with any result.
    pub fn for_each_batch(
        mut self,
        mut visit: impl FnMut(KeyBatch) -> Result<()>,
    ) -> Result<Option<String>> {
        let mut buffer = vec![0; MAX_LINE_BYTES + "\r\n".len() + READ_BYTES];
        let mut filled = 0;
        let mut entries = Vec::new();
        loop {
            let read_count = match self.reader.read(&mut buffer[filled..filled + READ_BYTES]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result.with_context(|| {
                    format!("{}: cannot read past line {}", self.name, self.parser.line)
                })?,
            };
            let last_line_end = memchr::memrchr(b'\n', &buffer[filled..filled + read_count])
                .map(|index| filled + index + 1);
            filled += read_count;
            // An unterminated line over the limit is passed on, for the parser to reject.
            let is_last =
                read_count == 0 || (last_line_end.is_none() && filled > MAX_LINE_BYTES + 1);
            let batch_end = if is_last { filled } else { last_line_end.unwrap_or(0) };

            entries.clear();
            let result = self.parser.parse(&mut buffer[..batch_end], &mut entries);
            result.with_context(|| self.name.clone())?;
            let keys: Vec<&[u8]> =
                entries.iter().map(|entry| &buffer[entry.key_range.clone()]).collect();
            visit(KeyBatch { keys: &keys, entries: &entries })?;
            if is_last {
                return self.finish();
            }
            buffer.copy_within(batch_end..filled, 0);
            filled -= batch_end;
        }
    }

    fn finish(self) -> Result<Option<String>> {
        let truncation_line = self.parser.finish().with_context(|| self.name.clone())?;
        Ok(truncation_line.map(|line| {
            format!(
                "The dump in {} stops at line {line} without `END`, so keys may be missing; dump \
                 them again.",
                self.name
            )
        }))
    }
}
