//! Errors for a configuration whose template has not been rendered.

use anyhow::Result;

use crate::text::{content_lines, is_template, line_error, quote_excerpt};

/// Fails if `word` has a template variable.
pub(super) fn reject_template(word: &str, line: usize) -> Result<()> {
    if is_template(word) { Err(create_template_error(word, line)) } else { Ok(()) }
}

/// Replaces a syntax `error` with one about the first template tag in `text`, if it has any.
pub(super) fn prefer_template_error(text: &str, error: anyhow::Error) -> anyhow::Error {
    let has_tag = |line: &str| ["{{", "{%", "<%"].iter().any(|opening| line.contains(opening));
    let tagged = content_lines(text).find(|(_, line)| has_tag(line));
    tagged.map_or(error, |(number, line)| create_template_error(line.trim(), number))
}

fn create_template_error(text: &str, line: usize) -> anyhow::Error {
    let text = quote_excerpt(text);
    line_error(line, format!("{text} is an unfilled template; give the rendered file"))
}
