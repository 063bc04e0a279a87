//! Extracts the key of each line. It never looks ahead, so keys can be processed as they arrive.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

use super::{
    format_detection::{self, CR_LINE_ENDINGS, FormatDetector},
    line_formats::{self, DUMP_FAILED},
};
use crate::text::line_error;

pub(super) const MAX_LINE_BYTES: usize = 1 << 20;

/// The format of each line of a key file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum KeyFormat {
    /// One key per line, as bytes; a repeated key is a repeated request
    Lines,
    /// The output of `uniq -c`: a request count, a space and the key
    Counts,
    /// A key, a tab and the size of its object in bytes
    Sizes,
    /// The output of memcached's `lru_crawler metadump` or `mgdump`
    Metadump,
}

/// The metadata of one key.
pub struct KeyEntry {
    pub(super) key_range: Range<usize>,
    /// The one-based line number.
    pub line: usize,
    /// The request count, or `None` if the format lists stored keys rather than requests.
    pub requests: Option<u64>,
    /// The object's size, with [`KeyFormat::Sizes`].
    pub bytes: Option<u64>,
}

pub(super) struct Parser {
    /// The number of the last line parsed.
    pub(super) line: usize,
    format: Option<KeyFormat>,
    /// Present until enough lines of a file with no stated format have been checked.
    detector: Option<FormatDetector>,
    /// The sum of the sizes so far, or `None` before the first line of sizes.
    total_bytes: Option<u64>,
    /// The last line of the current dump, until its `END`.
    open_dump_line: Option<usize>,
    /// The last line of the first dump that another followed without an `END` between them.
    truncated_dump_line: Option<usize>,
}

impl Parser {
    pub(super) fn new(format: Option<KeyFormat>) -> Self {
        Self {
            line: 0,
            format,
            detector: format.is_none().then(FormatDetector::default),
            total_bytes: None,
            open_dump_line: None,
            truncated_dump_line: None,
        }
    }

    /// Appends an entry for each key in `block`, in which only the file's last line may lack its
    /// line ending.
    pub(super) fn parse(&mut self, block: &mut [u8], entries: &mut Vec<KeyEntry>) -> Result<()> {
        if self.line == 0 {
            format_detection::reject_archive(block)?;
        }
        let first_forbidden_byte = match self.format {
            Some(KeyFormat::Lines) => memchr::memchr(b'\t', block),
            Some(KeyFormat::Sizes) => memchr::memchr(0, block),
            _ => memchr::memchr2(b'\t', 0, block),
        };
        let first_forbidden_byte = first_forbidden_byte.unwrap_or(usize::MAX);
        let mut line_ends: Vec<usize> = memchr::memchr_iter(b'\n', block).collect();
        line_ends.extend(block.last().filter(|&&last| last != b'\n').map(|_| block.len()));
        let mut next_start = 0;
        for end in line_ends {
            let start = std::mem::replace(&mut next_start, end + 1);
            let is_terminated = end < block.len();
            self.line += 1;
            let end = end - usize::from(block[start..end].ends_with(b"\r"));
            let text = &mut block[start..end];
            if first_forbidden_byte < end {
                bail!(line_error(self.line, format_detection::describe_forbidden_byte(text)));
            }
            if text.len() > MAX_LINE_BYTES {
                let limit = MAX_LINE_BYTES >> 20;
                let cause = format!("exceeds the limit of {limit} MiB; put one key on each line");
                bail!(line_error(self.line, cause));
            }
            if text.iter().all(|&byte| byte == b' ' || byte == b'\t') {
                continue;
            }
            let entry = self.parse_line(text, is_terminated);
            if let Some(mut entry) = entry.map_err(|cause| line_error(self.line, cause))? {
                entry.key_range = start + entry.key_range.start..start + entry.key_range.end;
                entries.push(entry);
            }
        }
        Ok(())
    }

    /// Returns the last line of a dump that has no `END`, if there is one.
    pub(super) fn finish(&self) -> Result<Option<usize>> {
        if let Some(detector) = &self.detector {
            detector.finish().map_err(|cause| line_error(self.line, cause))?;
        }
        Ok(self.truncated_dump_line.or(self.open_dump_line))
    }

    /// Returns the entry of `text`, with a key range relative to it, or `None` if it has no key.
    #[inline]
    fn parse_line(&mut self, text: &mut [u8], is_terminated: bool) -> Result<Option<KeyEntry>> {
        if let Some(detector) = &mut self.detector {
            detector.check_line(text)?;
            if detector.is_finished() {
                self.detector = None;
            }
        }
        let line = self.line;
        let entry = |key_range, requests, bytes| KeyEntry { key_range, line, requests, bytes };
        Ok(match self.format {
            None | Some(KeyFormat::Lines) => Some(entry(0..text.len(), Some(1), None)),
            _ if text.contains(&b'\r') => bail!("this looks like {CR_LINE_ENDINGS}"),
            Some(KeyFormat::Counts) => {
                let (count, key) = line_formats::parse_count_line(text)?;
                // `uniq -c` counts empty lines too.
                (!key.is_empty()).then(|| entry(key, Some(count), None))
            }
            Some(KeyFormat::Sizes) => {
                self.parse_size_line(text)?.map(|(key, bytes)| entry(key, None, Some(bytes)))
            }
            Some(KeyFormat::Metadump) => {
                self.parse_dump_line(text, is_terminated)?.map(|key| entry(key, None, None))
            }
        })
    }

    /// Ignores a header, and rejects a total row, which would be a key with half of all bytes.
    fn parse_size_line(&mut self, text: &[u8]) -> Result<Option<(Range<usize>, u64)>> {
        let is_first_line = self.total_bytes.is_none();
        let total_bytes = self.total_bytes.get_or_insert(0);
        if is_first_line && line_formats::is_size_header(text) {
            return Ok(None);
        }
        let (key, bytes) = line_formats::parse_size_line(text)?;
        let is_total = bytes == *total_bytes && text[key.clone()].eq_ignore_ascii_case(b"total");
        ensure!(!is_total, "this is the total of the sizes above, not a key; delete the line");
        let sum = total_bytes.checked_add(bytes);
        *total_bytes =
            sum.context("the sizes add up to over 16 EiB; check that they are in bytes")?;
        Ok(Some((key, bytes)))
    }

    /// Decodes the key in place. A file may concatenate several servers' dumps.
    fn parse_dump_line(
        &mut self,
        text: &mut [u8],
        is_terminated: bool,
    ) -> Result<Option<Range<usize>>> {
        ensure!(!line_formats::is_dump_failure(text), DUMP_FAILED);
        let previous_line = self.open_dump_line.replace(self.line);
        let is_complete = |text: &[u8]| text.starts_with(b"key=") && text.contains(&b' ');
        match text.trim_ascii() {
            b"OK" => self.truncated_dump_line = self.truncated_dump_line.or(previous_line),
            b"END" | b"EN" => self.open_dump_line = None,
            // The file is truncated inside a key or inside `END`.
            last if !is_terminated && previous_line.is_some() && !is_complete(last) => {}
            _ => return line_formats::decode_dump_key(text).map(Some),
        }
        Ok(None)
    }
}
