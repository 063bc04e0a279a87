//! The argument of `hash`: text with variables in it.

use ringlab_measure::KeyRule;

use crate::proxy::request::parse_address_bytes;

/// The client's address as text, which is also the key that is given for `ip_hash`.
pub(super) const ADDRESS: &str = "$remote_addr";

const ADDRESS_BYTES: &str = "$binary_remote_addr";

/// Variables that are other names for the second of their pair.
const SYNONYMS: [(&str, &str); 2] = [("document_uri", "uri"), ("query_string", "args")];

/// Returns `expression` with variable names in lower case, and braces only where they are needed.
pub(super) fn canonicalize(expression: &str) -> String {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut parts = expression.split('$');
    let mut canonical = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let braced = part.strip_prefix('{').and_then(|part| part.split_once('}'));
        let (name, text) =
            braced.unwrap_or(part.split_at(part.find(|c| !is_in_name(c)).unwrap_or(part.len())));
        let name = name.to_ascii_lowercase();
        let name = SYNONYMS.iter().find(|pair| pair.0 == name).map_or(&*name, |pair| pair.1);
        canonical += &match text.starts_with(is_in_name) {
            true => format!("${{{name}}}{text}"),
            false => format!("${name}{text}"),
        };
    }
    canonical
}

/// Whether its values hold raw bytes among text, which a file of keys cannot tell apart.
pub(super) fn mixes_bytes_with_text(expression: &str) -> bool {
    let expression = canonicalize(expression);
    expression != ADDRESS_BYTES && expression.contains(&ADDRESS_BYTES["$".len()..])
}

/// Returns the rule that turns a key into the value of `expression`, if they differ.
pub(super) fn create_key_rule(expression: &str) -> Option<KeyRule> {
    (canonicalize(expression) == ADDRESS_BYTES)
        .then(|| KeyRule::new("the bytes of an address", |key| Some(parse_address_bytes(key))))
}

/// `ip_hash` hashes a client's address, so any other key is one that nginx never sees.
pub(super) fn create_ip_hash_rule() -> KeyRule {
    KeyRule::new("the network of a client's address", |key| {
        str::from_utf8(key).ok()?.parse::<std::net::IpAddr>().ok().map(|_| key.into())
    })
}
