//! Helpers shared by the text readers.

use std::fmt::Display;

use anyhow::anyhow;

/// Returns an error with `cause`, prefixed by the one-based `line` number.
pub fn line_error(line: usize, cause: impl Display) -> anyhow::Error {
    anyhow!("line {line}: {cause}")
}

/// Quotes and escapes `text` for a message, truncating it if it is long.
pub fn quote_excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 60;
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Returns whether `text` is one or more ASCII digits.
pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Returns whether `word` contains a shell, Jinja, Go, ERB, Windows or autoconf template variable.
pub(crate) fn is_template(word: &str) -> bool {
    let is_variable = |name: &str| {
        name.len() > 2 && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    };
    let encloses_variable = |delimiter: &str| {
        let inner = word.split_once(delimiter).and_then(|(_, rest)| rest.split_once(delimiter));
        inner.is_some_and(|(inner, _)| is_variable(inner))
    };
    word.starts_with('$')
        || ["${", "$(", ":$", "=$", "{{", "{%", "<%"].iter().any(|opening| word.contains(opening))
        || ["%", "@", "__"].into_iter().any(encloses_variable)
}

/// Returns the number and text of each line that is not empty, a comment or a YAML `---`.
pub(crate) fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_content = |line: &str| !line.is_empty() && !line.starts_with('#') && line != "---";
    (1..)
        .zip(text.lines().map(str::trim_end))
        .filter(move |(_, line)| is_content(line.trim_start()))
}

/// Returns whether `text` consists of digits and the punctuation of a number in any locale.
pub(crate) fn is_numeric(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_digit() || "+-.,".contains(c))
}

/// Returns whether `c` is a dash, or another character that draws a horizontal line.
pub(crate) fn is_dash(c: char) -> bool {
    matches!(c, '-' | '=' | '_' | '\u{2010}'..='\u{2015}' | '\u{2500}'..='\u{257F}')
}

/// Returns whether `c` is a control or zero-width formatting character, except for the two joiners
/// that Persian and Indic scripts need.
pub(crate) fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{AD}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{FEFF}')
        || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}')
}
