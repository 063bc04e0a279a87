//! The tab-separated rows of `locate` and `plan --moves`.

use std::io::{self, IsTerminal, Write};

use ringlab_catalog::Setting;
use ringlab_input::RingConfig;
use ringlab_report::text::{lossless, printable};

/// The buffer is flushed at this size, even within a batch.
const BUFFER_BYTES: usize = 1 << 18;

/// Names the key hash of each of `configs`, on which every listed owner depends.
pub(super) fn describe_key_hashes(configs: &[&RingConfig]) -> Option<String> {
    let (algo, spec) = configs.first().map(|config| (config.algo(), &config.spec))?;
    let format_hash = |it: &&RingConfig| format!("{} for {}", it.spec.hash_name(), it.algo());
    let mut hashes: Vec<_> = configs.iter().map(format_hash).collect();
    hashes.dedup();
    let mut notice = format!("Key hash: {}", hashes.join(", then "));
    if algo.has_setting(Setting::HASH) && spec.chosen(Setting::HASH).is_none() {
        notice += &format!("; {algo}:hash=NAME selects another");
    }
    Some(notice + ".")
}

/// Writes raw bytes to a file or pipe, and only printable text to a terminal.
pub(super) struct RowWriter<W> {
    output: W,
    is_terminal: bool,
    buffer: Vec<u8>,
}

impl<W: Write + IsTerminal> RowWriter<W> {
    pub(super) fn new(output: W) -> Self {
        Self { is_terminal: output.is_terminal(), output, buffer: Vec::new() }
    }

    #[inline]
    pub(super) fn write_row<'a>(
        &mut self,
        key: &[u8],
        fields: impl IntoIterator<Item = &'a str>,
    ) -> io::Result<()> {
        self.push_field(key);
        for field in fields {
            self.buffer.push(b'\t');
            self.push_field(field.as_bytes());
        }
        self.buffer.push(b'\n');
        if self.buffer.len() > BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        let result = self.output.write_all(&self.buffer).and_then(|()| self.output.flush());
        self.buffer.clear();
        result
    }

    #[inline]
    fn push_field(&mut self, bytes: &[u8]) {
        if self.is_terminal {
            self.buffer.extend(printable(&lossless(bytes)).bytes());
        } else {
            self.buffer.extend_from_slice(bytes);
        }
    }
}
