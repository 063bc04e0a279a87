//! Finds the upstreams among a file's blocks.

use anyhow::{Result, bail, ensure};

use super::syntax::{Scanner, Statement, Terminator};
use crate::{
    proxy::pools::PoolEntry,
    text::{line_error, quote_excerpt},
};

#[derive(Default)]
pub(super) struct Blocks {
    pub(super) upstreams: Vec<PoolEntry<Vec<Statement>>>,
    /// The statements outside every block.
    pub(super) top_level: Vec<Statement>,
}

/// A file with no blocks is read as the body of one upstream, as `include` reads it.
pub(super) fn scan_blocks(text: &str) -> Result<Blocks> {
    let create_upstream = |name, line, content| PoolEntry { name, line, is_hashed: true, content };
    let mut blocks = Blocks::default();
    // The line of each open block, and whether it is an upstream.
    let mut open_blocks: Vec<(usize, bool)> = Vec::new();
    let mut scanner = Scanner::new(text);
    while let Some(statement) = scanner.read_statement()? {
        let line = statement.line;
        let is_top_level = open_blocks.is_empty();
        let in_upstream = open_blocks.last().is_some_and(|block| block.1);
        match (statement.terminator, &statement.words[..]) {
            (Terminator::CloseBrace, _) => {
                let cause = "this `}` closes no block; remove it";
                ensure!(open_blocks.pop().is_some(), line_error(line, cause));
            }
            (_, []) => bail!(line_error(line, "a `;` or `{` follows no directive; remove it")),
            (Terminator::Semicolon, _) => {}
            (_, [directive, ..]) if directive.ends_with("_by_lua_block") => {
                scanner.skip_lua_block(line)?;
            }
            (_, [directive, name]) if directive == "upstream" && !in_upstream => {
                blocks.upstreams.push(create_upstream(name.clone(), line, Vec::new()));
                open_blocks.push((line, true));
            }
            (_, [directive, .., word, _]) if word == "upstream" && directive != "map" => {
                let cause = "is not terminated before `upstream`; add the missing `;`";
                bail!(line_error(line, format!("{} {cause}", quote_excerpt(directive))));
            }
            _ => open_blocks.push((line, false)),
        }
        match blocks.upstreams.last_mut() {
            Some(upstream) if in_upstream => upstream.content.push(statement),
            _ if is_top_level => blocks.top_level.push(statement),
            _ => {}
        }
    }
    if let Some((line, _)) = open_blocks.pop() {
        bail!(line_error(line, "this block is never closed; add a `}`"));
    }
    if blocks.top_level.iter().all(|statement| statement.terminator == Terminator::Semicolon) {
        let statements = std::mem::take(&mut blocks.top_level);
        blocks.upstreams.push(create_upstream(String::new(), 1, statements));
    }
    Ok(blocks)
}
