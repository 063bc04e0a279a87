//! The syntax of one line of each key format.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};

use crate::text::quote_excerpt;

pub(super) const DUMP_FAILED: &str = "memcached was busy (`BUSY` or `ERROR locked`) and did not \
    complete the dump; run `lru_crawler metadump hash` again, and read its `key=…` lines with \
    --key-format metadump";

/// Splits `text` after its leading digits, if it has any.
pub(super) fn split_digits(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let digit_count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (digit_count > 0).then(|| text.split_at(digit_count))
}

fn parse_u64(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Splits a line of `uniq -c` output into its count and key.
pub(super) fn split_count(line: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = split_digits(line.trim_ascii_start())?;
    Some((parse_u64(digits)?, rest.strip_prefix(b" ")?))
}

/// Returns the count and the key's range in a line of `uniq -c` output.
pub(super) fn parse_count_line(line: &[u8]) -> Result<(u64, Range<usize>)> {
    match split_count(line) {
        Some((count @ 1.., key)) => Ok((count, line.len() - key.len()..line.len())),
        _ => bail!("expected a count of 1 or more, a space and a key, as `uniq -c` writes them"),
    }
}

/// Returns the key's range and the size in `key<TAB>bytes`.
pub(super) fn parse_size_line(line: &[u8]) -> Result<(Range<usize>, u64)> {
    let tab_index = memchr::memchr(b'\t', line).filter(|&index| index > 0);
    let fields =
        tab_index.and_then(|index| Some((0..index, parse_u64(line[index..].trim_ascii())?)));
    fields.with_context(|| {
        let line = quote_excerpt(&String::from_utf8_lossy(line));
        format!("{line} is not a key, a tab and a size in bytes, in digits with no unit")
    })
}

/// Returns whether `line` is a header such as `key<TAB>size_bytes`.
pub(super) fn is_size_header(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line).to_lowercase();
    line.split_once('\t').is_some_and(|(_, title)| {
        !title.contains(|c: char| c.is_ascii_digit())
            && (title.contains("bytes") || title.trim() == "size")
    })
}

/// Returns whether `line` is memcached's reply when its crawler or hash table is in use.
pub(super) fn is_dump_failure(line: &[u8]) -> bool {
    line.starts_with(b"BUSY currently") || line.starts_with(b"ERROR locked")
}

/// Decodes the key of `key=URL-ENCODED exp=…` or `mg KEY` in place, and returns its range.
pub(super) fn decode_dump_key(line: &mut [u8]) -> Result<Range<usize>> {
    const MGDUMP_PREFIX: &[u8] = b"mg ";
    if let Some(key @ [_, ..]) = line.strip_prefix(MGDUMP_PREFIX) {
        ensure!(!key.contains(&b' '), "a base64 binary key is not supported; delete this line");
        return Ok(MGDUMP_PREFIX.len()..line.len());
    }
    let first_field = line.split(|&byte| byte == b' ').next();
    let Some(encoded @ [_, ..]) = first_field.and_then(|field| field.strip_prefix(b"key=")) else {
        bail!("expected `key=…` or `END`, as `lru_crawler metadump hash` writes them");
    };
    let key: Vec<u8> = percent_encoding::percent_decode(encoded).collect();
    let has_delimiter = memchr::memchr2(b'\t', b'\n', &key).is_some();
    ensure!(!has_delimiter, "the key contains an encoded tab or line break; delete this line");
    line[..key.len()].copy_from_slice(&key);
    Ok(0..key.len())
}
