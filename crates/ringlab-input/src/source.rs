//! Opens and decodes input files. Each is read once from start to end, so it may be a pipe.

use std::{
    fs::File,
    io::{self, BufReader, Cursor, Read},
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::text::{is_digits, line_error};

/// Limits on a node list or proxy configuration.
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_FILE_LINES: usize = 4_000_000;

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
const GZIP_BUFFER_BYTES: usize = 1 << 18;

/// Returns the digits of `source` if it is a node count rather than a path.
pub fn as_count(source: &Path) -> Option<&str> {
    source.to_str().filter(|text| is_digits(text))
}

/// Opens a plain or gzipped file, or standard input for `-`. Returns its name for messages and its
/// decoded content.
pub fn open_stream(path: &Path) -> Result<(String, Box<dyn Read>)> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
    let stream = open_file(path).and_then(decompress);
    let stream = stream.with_context(|| format!("{name}: cannot read the file"))?;
    Ok((name, Box::new(decode_text(stream))))
}

/// Reads a node list or proxy configuration, converting every line ending to `\n`.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let file = open_file(path).context("not a node count, and cannot be opened as a file")?;
    read_to_string(file)
}

pub(crate) fn read_to_string(reader: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    let mut reader = decode_text(reader).take(MAX_FILE_BYTES + 1);
    reader.read_to_end(&mut bytes).context("cannot read the file")?;
    ensure!(
        bytes.len() as u64 <= MAX_FILE_BYTES,
        "the file exceeds the limit of {} MiB; check that it is the node list",
        MAX_FILE_BYTES >> 20
    );
    let normalize_line_endings = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
    let chunk = bytes.utf8_chunks().next();
    let valid_prefix = chunk.map_or("", |chunk| chunk.valid());
    let valid_prefix = valid_prefix.split('\0').next().unwrap_or_default();
    let text = normalize_line_endings(valid_prefix);
    let line_break_count = memchr::memchr_iter(b'\n', text.as_bytes()).count();
    if valid_prefix.len() < bytes.len() {
        let cause = "invalid UTF-8 or a NUL byte; save the file as UTF-8 text";
        bail!(line_error(line_break_count + 1, cause));
    }
    ensure!(
        line_break_count <= MAX_FILE_LINES,
        "the file exceeds the limit of {MAX_FILE_LINES} lines; check that it is the node list"
    );
    Ok(text)
}

/// Removes a byte-order mark, and converts the UTF-16 that one announces to UTF-8. Other bytes pass
/// through unchanged, because keys need not be UTF-8.
pub(crate) fn decode_text(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// Decompresses `reader` if it is gzipped.
pub(crate) fn decompress(mut reader: impl Read + 'static) -> io::Result<Box<dyn Read>> {
    let mut magic = Vec::new();
    reader.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
    let is_gzip = magic == GZIP_MAGIC;
    let reader = Cursor::new(magic).chain(reader);
    Ok(match is_gzip {
        true => Box::new(MultiGzDecoder::new(BufReader::with_capacity(GZIP_BUFFER_BYTES, reader))),
        false => Box::new(reader),
    })
}

fn open_file(path: &Path) -> io::Result<Box<dyn Read>> {
    static STDIN_IS_OPEN: AtomicBool = AtomicBool::new(false);
    if !["-", "/dev/stdin", "/dev/fd/0"].iter().any(|stdin| path == Path::new(stdin)) {
        return Ok(Box::new(File::open(path)?));
    }
    // A second reader would find it empty.
    match STDIN_IS_OPEN.swap(true, Ordering::Relaxed) {
        true => Err(io::Error::other("standard input is read already; give one input as a file")),
        false => Ok(Box::new(io::stdin())),
    }
}
