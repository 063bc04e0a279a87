//! Validates unquoted names.

use anyhow::{Result, bail};

use super::address::{is_address, is_ip, is_ipv6};
use crate::text::{is_dash, is_invisible, is_template, quote_excerpt};

const TEMPLATE_PROBLEM: &str = "a template variable or a placeholder; substitute its value";

/// Characters that indicate syntax around a name, with the problem and its fix.
const RESERVED_CHARACTERS: [(&str, &str); 5] = [
    ("${}<>", TEMPLATE_PROBLEM),
    ("[]()*", "brackets or a pattern; list each node by its own name"),
    ("\"'`‘’“”„«»", "a stray quotation mark; remove it"),
    ("=", "an equals sign; write a name, a space and a weight"),
    (",;|", "a separator; use one kind of separator throughout"),
];

/// Reserved characters that a URL's query may contain.
const URL_CHARACTERS: &str = "=,;";

/// Rejects a `name` that is more likely a misparse than a name.
pub(super) fn validate_name(name: &str) -> Result<()> {
    match find_problem(name) {
        Some(problem) => bail!(
            "{} is not a valid unquoted name: it has {problem}, or put the name in double quotes",
            quote_excerpt(name)
        ),
        None => Ok(()),
    }
}

fn find_problem(name: &str) -> Option<&'static str> {
    if name.is_empty() || is_ip(name) {
        return None;
    }
    let unbracketed = remove_ipv6_brackets(name);
    let is_url = name.contains("://");
    let reserved = RESERVED_CHARACTERS.iter().find(|(characters, _)| {
        unbracketed.contains(|c| characters.contains(c) && !(is_url && URL_CHARACTERS.contains(c)))
    });
    Some(match reserved {
        _ if name.chars().all(|c| c.is_ascii_punctuation() || " …•".contains(c) || is_dash(c)) => {
            "only punctuation; delete the line"
        }
        Some((_, problem)) => problem,
        None if is_template(name) => TEMPLATE_PROBLEM,
        None if name.contains(is_invisible) => "an invisible character; retype it",
        None if name.starts_with(['-', '•', '!']) || name.starts_with("//") => {
            "a leading bullet or comment marker; remove that, start a comment with #"
        }
        None if name.ends_with([':', '\\']) => "trailing punctuation; remove that",
        None if name.contains(' ') && name.split(' ').any(is_address) => {
            "other words beside an address; keep only the address"
        }
        None => return None,
    })
}

/// Replaces the `[::1]` of `[::1]:80` with a host name.
fn remove_ipv6_brackets(name: &str) -> String {
    let parts =
        name.split_once('[').and_then(|(before, rest)| Some((before, rest.split_once(']')?)));
    match parts {
        Some((before, (inside, after))) if is_ipv6(inside) => format!("{before}host{after}"),
        _ => name.to_owned(),
    }
}
