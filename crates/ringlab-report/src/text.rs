//! Converts users' bytes to displayable text.

use std::fmt::Write;

/// Decodes valid UTF-8, and escapes any other byte as `\xNN`.
pub fn lossless(bytes: &[u8]) -> String {
    bytes.utf8_chunks().fold(String::new(), |mut text, chunk| {
        write!(text, "{}{}", chunk.valid(), chunk.invalid().escape_ascii())
            .expect("writing to a String cannot fail");
        text
    })
}

/// Escapes each character that could control a terminal, reorder a line or break XML.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| {
        let reorders = matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        c.is_control() || reorders || matches!(c, '\u{FFFE}' | '\u{FFFF}')
    };
    text.chars().fold(String::with_capacity(text.len()), |mut escaped, c| {
        if is_unsafe(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
        escaped
    })
}

/// Escapes each line of `code`, and indents it by four spaces.
pub(crate) fn indent_lines(code: &str) -> String {
    code.lines()
        .map(|line| format!("    {}", printable(line)).trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}
