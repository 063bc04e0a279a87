//! Detects nginx's syntax in a file of any name.

use crate::text::content_lines;

/// Whether `text` opens one of nginx's blocks, or is made of statements of which one is a `server`.
pub(crate) fn matches_format(text: &str) -> bool {
    let code = || content_lines(text).map(|(_, line)| strip_comment(line).trim());
    let mut before = ["", ""];
    for word in code().flat_map(|line| line.split_inclusive(['{', '}', ';'])).flat_map(split_words)
    {
        if let ("{", ["upstream" | "location", _] | [_, "http" | "stream" | "events" | "server"]) =
            (word, before)
        {
            return true;
        }
        before = [before[1], word];
    }
    let is_server = |line: &str| line.split_whitespace().next() == Some("server");
    let is_statement = |line: &str| line.ends_with(';') && line.contains(char::is_whitespace);
    // A spreadsheet's lines also end in `;`, but they start with the nodes' names.
    let is_in_upstream = |line: &str| {
        let first = line.split([' ', '\t', ';']).next().unwrap_or("");
        ["server", "hash", "ip_hash", "least_conn", "zone"].contains(&first)
            || first.starts_with("keepalive")
    };
    code().any(|line| is_server(line) && is_statement(line))
        && 2 * code().filter(|line| is_in_upstream(line)).count() > code().count()
}

fn strip_comment(line: &str) -> &str {
    let starts_comment =
        |&(offset, _): &(usize, &str)| line[..offset].ends_with([' ', '\t', ';', '{']);
    &line[..line.match_indices('#').find(starts_comment).map_or(line.len(), |(offset, _)| offset)]
}

/// The words of a fragment of code, with a brace that ends it as a word of its own.
fn split_words(fragment: &str) -> impl Iterator<Item = &str> {
    let (words, brace) = fragment.split_at(fragment.trim_end_matches('{').len());
    words.split_whitespace().chain(brace.split_whitespace())
}
