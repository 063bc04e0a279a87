//! Detects zones that differ only in spelling, and would count as separate failure domains.

use std::collections::HashMap;

use anyhow::{Result, bail};
use unicode_normalization::UnicodeNormalization;

use crate::text::{is_dash, is_invisible, line_error, quote_excerpt};

/// Rejects the first `(line, zone)` that is another spelling of an earlier zone.
pub(super) fn reject_zone_variants<'a>(
    zones: impl Iterator<Item = (usize, &'a str)>,
) -> Result<()> {
    let mut first_spellings = HashMap::new();
    for (line, zone) in zones {
        let (first_line, first) = *first_spellings.entry(normalize(zone)).or_insert((line, zone));
        if first != zone {
            let cause = format!(
                "zone {} differs from {} on line {first_line} only in letter case, punctuation or \
                 Unicode form; use one spelling, or distinct names",
                quote_excerpt(zone),
                quote_excerpt(first)
            );
            bail!(line_error(line, cause));
        }
    }
    Ok(())
}

/// Applies NFKC and lowercasing, and removes punctuation except between digits, so that `1-12` and
/// `11-2` stay distinct.
fn normalize(zone: &str) -> String {
    let is_punctuation = |c: char| c.is_whitespace() || is_dash(c) || ".,;:/'\"`。、".contains(c);
    let lowercase = zone.nfkc().filter(|&c| !is_invisible(c)).collect::<String>().to_lowercase();
    let mut normalized = String::new();
    for word in lowercase.split(is_punctuation) {
        if normalized.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            normalized.push('-');
        }
        normalized.push_str(word);
    }
    normalized
}
