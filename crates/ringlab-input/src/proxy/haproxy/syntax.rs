//! Splits an HAProxy file into lines of words, and those into sections.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::keywords::{OTHER_SECTIONS, is_listed};
use crate::text::{line_error, quote_excerpt};

pub(super) struct Word<'a> {
    /// Without its quotes and escapes.
    pub(super) text: String,
    pub(super) written: &'a str,
    /// Whether HAProxy puts an environment variable's value into it.
    pub(super) has_variable: bool,
}

/// A line that has at least one word.
pub(super) struct Line<'a> {
    pub(super) number: usize,
    pub(super) words: Vec<Word<'a>>,
    /// Whether it lies between `.if` and `.endif`.
    is_conditional: bool,
}

impl Line<'_> {
    pub(super) fn keyword(&self) -> &str {
        &self.words[0].text
    }

    pub(super) fn texts(&self) -> Vec<&str> {
        self.words.iter().map(|word| word.text.as_str()).collect()
    }

    /// The line as it was written, without any comment.
    pub(super) fn written(&self) -> String {
        self.words.iter().map(|word| word.written).collect::<Vec<_>>().join(" ")
    }

    /// Rejects a line that may or may not be in effect.
    pub(super) fn ensure_unconditional(&self) -> Result<()> {
        let cause = "is inside `.if`, so the file alone does not determine it; keep only the branch \
                     that applies, in a copy";
        ensure!(
            !self.is_conditional,
            line_error(self.number, format!("`{}` {cause}", self.keyword()))
        );
        Ok(())
    }

    /// Rejects a word of this line that takes its value from the environment.
    pub(super) fn ensure_literal(&self, word: &Word) -> Result<()> {
        let cause = "holds an environment variable; put its value there, in a copy";
        let written = quote_excerpt(word.written);
        ensure!(!word.has_variable, line_error(self.number, format!("{written} {cause}")));
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SectionKind {
    Defaults,
    Frontend,
    /// A `backend` or a `listen`.
    Backend,
    Other,
}

impl SectionKind {
    pub(super) fn from_keyword(keyword: &str) -> Option<Self> {
        match keyword {
            "defaults" => Some(Self::Defaults),
            "frontend" => Some(Self::Frontend),
            "backend" | "listen" => Some(Self::Backend),
            _ => is_listed(OTHER_SECTIONS, keyword).then_some(Self::Other),
        }
    }
}

pub(super) struct Section<'a> {
    pub(super) kind: SectionKind,
    pub(super) name: String,
    pub(super) heading: Line<'a>,
    pub(super) lines: Vec<Line<'a>>,
    /// The index of the `defaults` section that it inherits from.
    pub(super) parent: Option<usize>,
}

pub(super) fn parse_sections(text: &str) -> Result<Vec<Section<'_>>> {
    let mut sections: Vec<Section> = Vec::new();
    let mut named_defaults = HashMap::new();
    let mut latest_defaults = None;
    for line in parse_lines(text)? {
        let Some(kind) = SectionKind::from_keyword(line.keyword()) else {
            let cause = "this line is in no section; put `backend NAME` above it";
            sections.last_mut().ok_or_else(|| line_error(line.number, cause))?.lines.push(line);
            continue;
        };
        let (name, from) = match line.texts()[1..] {
            ["from", from] => (String::new(), Some(from.to_owned())),
            [name, "from", from] => (name.to_owned(), Some(from.to_owned())),
            [name, ..] => (name.to_owned(), None),
            [] => (String::new(), None),
        };
        let parent = match from {
            Some(from) => Some(*named_defaults.get(&from).ok_or_else(|| {
                let from = quote_excerpt(&from);
                line_error(line.number, format!("no `defaults` above is named {from}; paste it in"))
            })?),
            None => latest_defaults.filter(|_| kind != SectionKind::Defaults),
        };
        if kind == SectionKind::Defaults {
            latest_defaults = Some(sections.len());
            named_defaults.insert(name.clone(), sections.len());
        }
        sections.push(Section { kind, name, heading: line, lines: Vec::new(), parent });
    }
    Ok(sections)
}

fn parse_lines(text: &str) -> Result<Vec<Line<'_>>> {
    let mut lines = Vec::new();
    let mut open_conditions = 0usize;
    for (line, number) in text.lines().zip(1..) {
        let words = split_words(line, number)?;
        match words.first().map(|word| word.text.as_str()) {
            Some(".if") => open_conditions += 1,
            Some(".endif") => open_conditions = open_conditions.saturating_sub(1),
            Some(keyword) if !keyword.starts_with('.') => {
                lines.push(Line { number, words, is_conditional: open_conditions > 0 });
            }
            _ => {}
        }
    }
    Ok(lines)
}

fn split_words(line: &str, number: usize) -> Result<Vec<Word<'_>>> {
    let mut words = Vec::new();
    let mut rest = line.trim_ascii_start();
    while !rest.is_empty() && !rest.starts_with('#') {
        let Some(word) = parse_word(rest) else {
            bail!(line_error(number, "a quote is never closed; close it on this line"));
        };
        rest = rest[word.written.len()..].trim_ascii_start();
        words.push(word);
    }
    Ok(words)
}

/// Parses the first word of `text`; `None` if it ends inside quotes. Single quotes escape everything,
/// and double quotes everything but backslashes and variables.
fn parse_word(text: &str) -> Option<Word<'_>> {
    let mut word = Word { text: String::new(), written: text, has_variable: false };
    let mut quote = None;
    let mut characters = text.char_indices();
    while let Some((offset, character)) = characters.next() {
        match (quote, character) {
            (None, '#' | ' ' | '\t' | '\x0C') => {
                return Some(Word { written: &text[..offset], ..word });
            }
            (None, '"' | '\'') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => {
                word.text.push(characters.next().map_or('\\', |next| next.1));
            }
            _ => {
                word.has_variable |= quote == Some('"') && character == '$';
                word.text.push(character);
            }
        }
    }
    quote.is_none().then_some(word)
}
