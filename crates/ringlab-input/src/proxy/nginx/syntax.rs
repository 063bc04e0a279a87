//! nginx's configuration syntax: words, which `;` ends, `{` opens a block after, or `}` closes one.

use std::str::Chars;

use anyhow::{Result, bail, ensure};

use crate::{text::line_error, text::quote_excerpt};

/// The maximum number of words in a file: 16 for each server of the largest cluster.
const MAX_WORDS: usize = 16 * ringlab_core::MAX_NODES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Terminator {
    Semicolon,
    OpenBrace,
    CloseBrace,
}

pub(super) struct Statement {
    pub(super) line: usize,
    pub(super) words: Vec<String>,
    pub(super) terminator: Terminator,
}

pub(super) struct Scanner<'a> {
    chars: Chars<'a>,
    line: usize,
    word_count: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { chars: text.chars(), line: 1, word_count: 0 }
    }

    pub(super) fn read_statement(&mut self) -> Result<Option<Statement>> {
        let mut words: Vec<String> = Vec::new();
        let mut line = self.line;
        loop {
            if words.is_empty() {
                line = self.line;
            }
            let terminator = match self.next() {
                None if words.is_empty() => return Ok(None),
                Some('}') if words.is_empty() => Terminator::CloseBrace,
                None | Some('}') => {
                    bail!(line_error(
                        line,
                        format!("{} is not terminated; add a `;`", quote_excerpt(&words[0]))
                    ))
                }
                Some(';') => Terminator::Semicolon,
                Some('{') => Terminator::OpenBrace,
                Some(first) => {
                    let word = self.read_word(first)?;
                    self.word_count += usize::from(word.is_some());
                    ensure!(
                        self.word_count <= MAX_WORDS,
                        "there are over {MAX_WORDS} words; keep only the upstream"
                    );
                    words.extend(word);
                    continue;
                }
            };
            return Ok(Some(Statement { line, words, terminator }));
        }
    }

    /// Skips the rest of a block of Lua, whose braces count only outside strings and comments.
    pub(super) fn skip_lua_block(&mut self, line: usize) -> Result<()> {
        let mut depth = 1;
        while depth > 0 {
            if self.skip_long_brackets() {
                continue;
            }
            match self.next() {
                Some('{') => depth += 1,
                Some('}') => depth -= 1,
                Some(quote @ ('"' | '\'')) => drop(self.read_quoted(quote)?),
                Some('-') if self.peek() == Some('-') => {
                    self.next();
                    if !self.skip_long_brackets() {
                        self.skip_line();
                    }
                }
                Some(_) => {}
                None => bail!(line_error(line, "this block is never closed; add a `}`")),
            }
        }
        Ok(())
    }

    /// Skips Lua's `[[…]]` or `[==[…]==]`, if one starts here.
    fn skip_long_brackets(&mut self) -> bool {
        let Some(rest) = self.chars.as_str().strip_prefix('[') else { return false };
        let (level, rest) = rest.split_at(rest.len() - rest.trim_start_matches('=').len());
        let Some(rest) = rest.strip_prefix('[') else { return false };
        let (inside, after) = rest.split_once(&format!("]{level}]")).unwrap_or((rest, ""));
        self.line += inside.matches('\n').count();
        self.chars = after.chars();
        true
    }

    fn peek(&self) -> Option<char> {
        self.chars.clone().next()
    }

    fn next(&mut self) -> Option<char> {
        self.chars.next().inspect(|&c| self.line += usize::from(c == '\n'))
    }

    fn skip_line(&mut self) {
        while self.peek().is_some_and(|c| c != '\n') {
            self.next();
        }
    }

    /// The word that starts with `first`; `None` for whitespace or a comment.
    fn read_word(&mut self, first: char) -> Result<Option<String>> {
        match first {
            '"' | '\'' => return self.read_quoted(first).map(Some),
            '#' => self.skip_line(),
            _ if first.is_ascii_whitespace() => {}
            _ => {
                let mut word = String::from(first);
                // Inside a word, `#` and `}` are ordinary, and so is the `{` of `${name}`.
                while let Some(c) = self.peek() {
                    let ends =
                        c.is_ascii_whitespace() || c == ';' || (c == '{' && !word.ends_with('$'));
                    let is_escaped =
                        || word.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
                    if ends && !is_escaped() {
                        break;
                    }
                    word.extend(self.next());
                }
                return Ok(Some(word));
            }
        }
        Ok(None)
    }

    fn read_quoted(&mut self, quote: char) -> Result<String> {
        let (mut word, line) = (String::new(), self.line);
        loop {
            match self.next() {
                Some(c) if c == quote => return Ok(word),
                Some('\\') if matches!(self.peek(), Some('"' | '\'' | '\\')) => {
                    word.extend(self.next());
                }
                Some(c) => word.push(c),
                None => bail!(line_error(line, "a quotation mark is never closed; close it")),
            }
        }
    }
}

/// Quotes `word` if nginx would otherwise split it.
pub(super) fn quote_word(word: &str) -> String {
    let is_special = |c: char| c.is_whitespace() || "\"';{}#\\".contains(c);
    match word.contains(is_special) {
        true => format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"")),
        false => word.into(),
    }
}
