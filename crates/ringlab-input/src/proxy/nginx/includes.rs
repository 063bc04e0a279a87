//! Resolves `include` within the output of `nginx -T`, which holds every file of a configuration.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Result, bail, ensure};
use glob::{MatchOptions, Pattern};

use super::syntax::Statement;
use crate::text::{line_error, quote_excerpt};

/// The most `include` directives in one upstream.
const MAX_INCLUDES: usize = 1000;

/// The files of a dump. A text that is not a dump has none.
pub(super) struct Dump<'a> {
    /// The line on which each file starts, and its path. The main file is first.
    starts: Vec<(usize, &'a str)>,
    /// Each file's statements outside any block, until the file is included.
    statements: BTreeMap<&'a str, Option<Vec<Statement>>>,
}

impl<'a> Dump<'a> {
    /// Divides the `top_level` statements of `text` among its files.
    pub(super) fn new(text: &'a str, top_level: Vec<Statement>) -> Self {
        let parse_header = |(number, line): (usize, &'a str)| {
            Some((number, line.trim().strip_prefix("# configuration file ")?.strip_suffix(':')?))
        };
        let starts: Vec<_> = (1..).zip(text.lines()).filter_map(parse_header).collect();
        let mut statements: BTreeMap<_, _> =
            starts.iter().map(|&(_, path)| (path, Some(Vec::new()))).collect();
        for statement in top_level {
            let earlier = &starts[..starts.partition_point(|&(line, _)| line < statement.line)];
            if let Some(Some(file)) = earlier.last().and_then(|(_, path)| statements.get_mut(path))
            {
                file.push(statement);
            }
        }
        Self { starts, statements }
    }

    /// Returns `statements` with each `include` replaced by the files that it matches.
    pub(super) fn expand_includes(mut self, statements: Vec<Statement>) -> Result<Vec<Statement>> {
        let (mut expanded, mut include_count) = (Vec::new(), 0);
        let mut pending: Vec<_> = statements.into_iter().rev().collect();
        while let Some(statement) = pending.pop() {
            match &statement.words[..] {
                [directive, pattern] if directive == "include" => {
                    include_count += 1;
                    let cause = format!("an upstream may have at most {MAX_INCLUDES} includes");
                    ensure!(include_count <= MAX_INCLUDES, line_error(statement.line, cause));
                    pending.extend(self.take_matching(pattern, statement.line)?.into_iter().rev());
                }
                _ => expanded.push(statement),
            }
        }
        Ok(expanded)
    }

    /// Removes and returns the statements of the files that match `pattern`, ordered by path.
    fn take_matching(&mut self, pattern: &str, line: usize) -> Result<Vec<Statement>> {
        let missing = format!(
            "the `include` file {} is not in this input; give the output of `nginx -T`",
            quote_excerpt(pattern)
        );
        let Some(&(_, main_path)) = self.starts.first() else { bail!(line_error(line, missing)) };
        let path = Path::new(main_path).with_file_name("").join(pattern);
        let glob =
            Pattern::new(&path.to_string_lossy()).map_err(|error| line_error(line, error))?;
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };

        let (mut included, mut is_satisfied) = (Vec::new(), pattern.contains(['*', '?', '[']));
        for (path, statements) in &mut self.statements {
            if glob.matches_with(path, options) {
                let cause = format!("{} is included twice; include it once", quote_excerpt(path));
                included.extend(statements.take().ok_or_else(|| line_error(line, cause))?);
                is_satisfied = true;
            }
        }
        ensure!(is_satisfied, line_error(line, missing));
        Ok(included)
    }
}
