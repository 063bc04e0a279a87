//! Detects files that would parse as one key per line but have another format.

use anyhow::{Result, anyhow, bail, ensure};
use memchr::memmem;

use super::line_formats::{
    DUMP_FAILED, is_dump_failure, is_size_header, parse_size_line, split_count, split_digits,
};

/// The number of lines checked before a file is accepted as one key per line.
const SAMPLE_LINE_COUNT: usize = 1000;

/// The offset and bytes of each format's magic number, and its description.
const ARCHIVES: [(usize, &[u8], &str); 10] = [
    (0, b"PK\x03\x04", "a zip archive or a spreadsheet"),
    (257, b"ustar\0", "a tar archive"),
    (257, b"ustar  \0", "a tar archive"),
    (0, b"\x28\xB5\x2F\xFD", "compressed with zstd"),
    (0, b"\xFD7zXZ", "compressed with xz"),
    (4, b"1AY&SY", "compressed with bzip2"),
    (0, b"\x04\x22\x4D\x18", "compressed with lz4"),
    (0, b"\x1F\x8B\x08", "compressed with gzip twice"),
    (0, b"7z\xBC\xAF", "a 7-Zip archive"),
    (0, b"PAR1\x15", "a Parquet file"),
];

pub(super) const CR_LINE_ENDINGS: &str =
    "lines that end in a carriage return alone; convert them with `tr '\\r' '\\n'`";
const UNIQ_OUTPUT: &str = "the output of `uniq -c`; give --key-format counts";

/// Rejects a file if the first line of `file_start` has an archive's magic number.
pub(super) fn reject_archive(file_start: &[u8]) -> Result<()> {
    let line = &file_start[..memchr::memchr(b'\n', file_start).unwrap_or(file_start.len())];
    for (offset, magic, description) in ARCHIVES {
        if line.get(offset..).is_some_and(|rest| rest.starts_with(magic)) {
            bail!(
                "this is {description}, not a key file; extract the keys as text, plain or gzipped"
            );
        }
    }
    Ok(())
}

/// Returns the error message for a `line` that contains a tab or a NUL byte.
pub(super) fn describe_forbidden_byte(line: &[u8]) -> &'static str {
    if line.contains(&0) || is_binary(line) {
        "this is binary data, with NUL or control bytes; give UTF-8 text with a key on each line, \
         or --key-format lines if the keys contain such bytes"
    } else if is_size_header(line) || parse_size_line(line).is_ok() {
        "a key cannot contain a tab; give --key-format sizes if the second column is a size in \
         bytes, or keep only the key column, as with `cut -f1`"
    } else {
        "a key cannot contain a tab; keep only the key column, as with `cut -f1`"
    }
}

fn is_binary(line: &[u8]) -> bool {
    str::from_utf8(line).is_err()
        && line.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
}

/// Checks the first lines of a file that has no stated format.
#[derive(Default)]
pub(super) struct FormatDetector {
    line_count: usize,
    /// Lines that start with a number and a space.
    counted_line_count: usize,
    /// Lines that end in a space.
    padded_line_count: usize,
}

impl FormatDetector {
    #[cold]
    pub(super) fn check_line(&mut self, line: &[u8]) -> Result<()> {
        ensure!(!is_dump_failure(line), DUMP_FAILED);
        if let Some(description) = detect_format(line, self.line_count == 0) {
            return Err(format_error(description));
        }
        self.line_count += 1;
        self.counted_line_count += usize::from(split_count(line).is_some());
        self.padded_line_count += usize::from(line.ends_with(b" "));
        if self.is_finished() { self.finish() } else { Ok(()) }
    }

    pub(super) fn is_finished(&self) -> bool {
        self.line_count >= SAMPLE_LINE_COUNT
    }

    /// Rejects the formats that no single line proves: `uniq -c` does not indent a 7-digit count.
    pub(super) fn finish(&self) -> Result<()> {
        match self.line_count {
            0 | 1 => Ok(()),
            all if self.counted_line_count == all => Err(format_error(UNIQ_OUTPUT)),
            all if self.padded_line_count == all => {
                Err(format_error("keys padded with spaces; strip them with `sed 's/ *$//'`"))
            }
            _ => Ok(()),
        }
    }
}

fn format_error(description: &str) -> anyhow::Error {
    anyhow!("this looks like {description}, or give --key-format lines if each line is one key")
}

/// Returns the format that `line` indicates and how to read or convert it.
fn detect_format(line: &[u8], is_first_line: bool) -> Option<&'static str> {
    let contains = |part: &str| memmem::find(line, part.as_bytes()).is_some();
    let starts_with = |prefix: &str| line.starts_with(prefix.as_bytes());
    let trimmed = line.trim_ascii();
    let follows_number = |prefix: &str| {
        split_digits(trimmed).is_some_and(|(_, rest)| rest.starts_with(prefix.as_bytes()))
    };
    Some(if (starts_with("key=") && contains(" exp=")) || starts_with("mg ") {
        "a memcached dump; give --key-format metadump"
    } else if starts_with("ITEM ") && contains(" b; ") {
        "memcached's `stats cachedump`, which lists only some keys; use `lru_crawler metadump hash`"
    } else if follows_number(") \"") {
        "a numbered reply of redis-cli; save the keys with `redis-cli --scan > FILE`"
    } else if contains("] \"") && contains(" HTTP/") {
        "an access log; keep only the hashed field, as with `awk '{print $7}'`"
    } else if contains("] \"") && follows_number(".") {
        "the output of Redis's MONITOR; keep only the key of each command"
    } else if starts_with(" ") && split_count(line).is_some() {
        UNIQ_OUTPUT
    } else if !is_first_line {
        return None;
    } else if trimmed == b"[" || (trimmed.starts_with(b"[\"") && trimmed.ends_with(b"\"]")) {
        "a JSON array; extract its keys with `jq -r '.[]'`"
    } else if [b"key,", b"key;"].iter().any(|title| line.to_ascii_lowercase().starts_with(*title)) {
        "a table with a header; keep only the key column, without the header"
    } else if is_binary(line) {
        "binary data; give text with a key on each line"
    } else if line.contains(&b'\r') {
        CR_LINE_ENDINGS
    } else {
        return None;
    })
}
