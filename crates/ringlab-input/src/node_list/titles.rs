//! Classifies column titles and field names.

/// Titles of the name column that take precedence over all others.
const PRIMARY_TITLES: [&str; 4] = ["name", "node", "host", "server"];

const ADDRESS_TITLES: [&str; 7] = ["addr", "address", "endpoint", "fqdn", "hostname", "ip", "url"];

/// Titles of the name column that are also plausible node names.
const ROLE_TITLES: [&str; 6] = ["backend", "instance", "machine", "member", "pod", "shard"];

/// Second words of a title, as in `IP address` and `node_name`.
const NAME_SUFFIXES: [&str; 5] = ["name", "address", "ip", "id", "port"];

const ZONE_SUFFIXES: [&str; 9] =
    ["zone", "rack", "az", "dc", "center", "centre", "region", "site", "room"];

pub(super) fn eq_ignore_case(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

/// Returns whether a column titled `title` could hold node names. Plurals count.
pub(super) fn is_name_title(title: &str) -> bool {
    let is_among = |word: &str, titles: &[&str]| {
        titles.iter().any(|title| matches!(word.strip_prefix(title), Some("" | "s" | "es")))
    };
    let is_title = |word: &str| {
        [&PRIMARY_TITLES[..], &ADDRESS_TITLES, &ROLE_TITLES]
            .iter()
            .any(|titles| is_among(word, titles))
    };
    // `host.name` could be a host name.
    title.starts_with(char::is_alphabetic)
        && !title.contains(['.', '/'])
        && match &split_words(title)[..] {
            [word] => is_title(word),
            [word, suffix] => is_title(word) && is_among(suffix, &NAME_SUFFIXES),
            _ => false,
        }
}

pub(super) fn is_primary_name_title(title: &str) -> bool {
    PRIMARY_TITLES.iter().any(|primary| eq_ignore_case(title, primary))
}

pub(super) fn is_role_title(title: &str) -> bool {
    ROLE_TITLES.contains(&title)
}

/// Returns whether `title` denotes an identifier, as opposed to a host or an address.
pub(super) fn is_identifier_title(title: &str) -> bool {
    split_words(title).iter().all(|word| ["name", "node", "id"].contains(&word.as_str()))
}

pub(super) fn is_weight_title(title: &str) -> bool {
    eq_ignore_case(title, "weight")
}

pub(super) fn is_zone_title(title: &str) -> bool {
    split_words(title).iter().any(|word| ZONE_SUFFIXES.iter().any(|suffix| word.ends_with(suffix)))
}

/// Returns whether `text` ends like a heading, as `cache_servers` and `host:port:weight` do.
pub(super) fn has_heading_suffix(text: &str) -> bool {
    let is_suffix =
        |word: &String| word == "weight" || (word.ends_with('s') && is_name_title(word));
    eq_ignore_case(text, "id")
        || (!text.contains(['.', '/']) && split_words(text).last().is_some_and(is_suffix))
}

fn split_words(title: &str) -> Vec<String> {
    let words = title.split([' ', '_', '-', ':', '/', '.']).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
