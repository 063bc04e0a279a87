//! What a `balance` line hashes, and how that is extracted from a request.

use std::{borrow::Cow, fmt};

use anyhow::{Result, bail};

use super::sample;
use crate::{proxy::request, text::quote_excerpt};

/// A `balance` that hashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Balance {
    /// `hdr(NAME)`
    FirstItem(String),
    /// `hash req.hdr(NAME)`
    LastItem(String),
    /// `hash req.fhdr(NAME)`
    WholeHeader(String),
    /// `uri`, and `hash path`
    Uri(UriOptions),
    /// `url_param NAME`
    Parameter(String),
    /// `source`, under which the address is the hash.
    Source,
    /// `hash src`
    AddressBytes,
    /// `hash EXPRESSION`, for any other expression that returns a string.
    Sample(String),
}

/// The options of `balance uri`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct UriOptions {
    pub(super) path_only: bool,
    whole: bool,
    len: Option<usize>,
    depth: Option<usize>,
    /// Whether a frontend accepts HTTP/2, whose requests have absolute URIs.
    pub(super) accepts_http2: bool,
}

/// Whether the arguments of `balance` name any method that hashes, reproduced or not.
pub(super) fn is_hashing(arguments: &[&str]) -> bool {
    let method = arguments.first().and_then(|word| word.split('(').next());
    matches!(method, Some("hdr" | "hash" | "uri" | "url_param" | "source" | "rdp-cookie"))
}

impl Balance {
    pub(super) fn parse(arguments: &[&str]) -> Result<Self> {
        let header = |word: &str, fetch: &str| {
            let name = word.strip_prefix(fetch)?.strip_prefix('(')?.strip_suffix(')')?;
            let is_name = !name.is_empty() && !name.contains([',', '(', ')']);
            is_name.then(|| name.to_ascii_lowercase())
        };
        let known = match *arguments {
            ["uri", ref options @ ..] => Some(Self::Uri(UriOptions::parse(options)?)),
            ["url_param", name] => Some(Self::Parameter(name.into())),
            ["source"] => Some(Self::Source),
            ["hash", "src"] => Some(Self::AddressBytes),
            ["hash", "path"] => {
                Some(Self::Uri(UriOptions { path_only: true, ..UriOptions::default() }))
            }
            ["hash", fetch] => (header(fetch, "req.fhdr").map(Self::WholeHeader))
                .or_else(|| header(fetch, "req.hdr").map(Self::LastItem))
                .or_else(|| sample::is_string(fetch).then(|| Self::Sample(fetch.into()))),
            [method] => header(method, "hdr").map(Self::FirstItem),
            _ => None,
        };
        let line = quote_excerpt(&format!("balance {}", arguments.join(" ")));
        match known {
            Some(balance) => Ok(balance),
            None if is_hashing(arguments) => bail!(
                "{line} is not reproduced; these are: `uri`, `url_param NAME`, `hdr(NAME)`, \
                 `source`, and `hash` of `src` or of a sample that is known to be a string"
            ),
            None => bail!("{line} does not hash, so no key has an owner"),
        }
    }

    /// Whether HAProxy needs `mode http` for it, and otherwise falls back to round robin.
    pub(super) fn needs_http(&self) -> bool {
        !matches!(self, Self::Source | Self::AddressBytes | Self::Sample(_))
    }

    /// Describes the part of a request that a key file must hold.
    pub(super) fn describe_key_source(&self) -> String {
        match self {
            Self::FirstItem(name) | Self::LastItem(name) | Self::WholeHeader(name) => {
                request::describe_header(name)
            }
            Self::Uri(_) | Self::Parameter(_) => request::TARGET.into(),
            Self::Source | Self::AddressBytes => request::CLIENT_ADDRESS.into(),
            Self::Sample(_) => self.to_string(),
        }
    }

    /// Whether the `http-request` rule with these words modifies what is hashed.
    pub(super) fn is_modified_by(&self, action: &[&str]) -> bool {
        match (self, action) {
            (
                Self::FirstItem(name) | Self::LastItem(name) | Self::WholeHeader(name),
                [
                    "set-header" | "add-header" | "replace-header" | "replace-value" | "del-header",
                    header,
                    ..,
                ],
            ) => header.eq_ignore_ascii_case(name),
            (Self::Uri(_) | Self::Parameter(_), [action, ..]) => {
                ["path", "query", "uri"].iter().any(|part| action.contains(&format!("-{part}")))
            }
            (Self::Source | Self::AddressBytes, ["set-src", ..]) => true,
            _ => false,
        }
    }

    /// The bytes that are hashed, given a header's value, a request target or an address. `None`
    /// where HAProxy finds no key.
    pub(super) fn extract_key<'k>(&self, key: &'k [u8]) -> Option<Cow<'k, [u8]>> {
        let part = match self {
            Self::FirstItem(_) => Some(split_item(key).0).filter(|item| !item.is_empty())?,
            Self::LastItem(_) => find_last_item(key),
            Self::WholeHeader(_) => key.trim_ascii(),
            Self::Uri(options) => options.apply(key)?,
            Self::Parameter(name) => request::find_parameter(key, name)?,
            Self::Source | Self::Sample(_) => key,
            Self::AddressBytes => return Some(request::parse_address_bytes(key)),
        };
        Some(part.into())
    }
}

/// Describes what is hashed.
impl fmt::Display for Balance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FirstItem(name) => write!(f, "the {name} header up to its first comma"),
            Self::LastItem(name) => write!(f, "the {name} header from its last comma"),
            Self::WholeHeader(name) => write!(f, "the {name} header"),
            Self::Uri(options) => options.fmt(f),
            Self::Parameter(name) => write!(f, "the query parameter {name}"),
            Self::Source => f.write_str("the client's address"),
            Self::AddressBytes => f.write_str("the bytes of the client's address"),
            Self::Sample(expression) => write!(f, "the value of `{expression}`"),
        }
    }
}

impl UriOptions {
    fn parse(mut options: &[&str]) -> Result<Self> {
        let mut parsed = Self::default();
        while let [option, rest @ ..] = options {
            options = rest;
            let number = rest.first().and_then(|word| word.parse().ok()).filter(|&n: &usize| n > 0);
            match (*option, number) {
                ("whole", _) => parsed.whole = true,
                ("path-only", _) => parsed.path_only = true,
                ("len", Some(_)) => (parsed.len, options) = (number, &rest[1..]),
                ("depth", Some(_)) => (parsed.depth, options) = (number, &rest[1..]),
                _ => bail!(
                    "`balance uri` takes `whole`, `path-only`, and `len` or `depth` with a number \
                     from 1, but has {}",
                    quote_excerpt(option)
                ),
            }
        }
        Ok(parsed)
    }

    /// Whether HTTP/1.1 and HTTP/2 requests for one path are hashed differently.
    pub(super) fn depends_on_protocol(self) -> bool {
        self.accepts_http2 && !self.path_only
    }

    pub(super) fn format_line(self) -> String {
        let mut line = String::from("balance uri");
        line.extend(self.path_only.then_some(" path-only"));
        line.extend(self.whole.then_some(" whole"));
        line.extend(self.len.map(|len| format!(" len {len}")));
        line.extend(self.depth.map(|depth| format!(" depth {depth}")));
        line
    }

    fn apply(self, target: &[u8]) -> Option<&[u8]> {
        if self.depends_on_protocol() && target.starts_with(b"/") {
            return None;
        }
        let uri = if self.path_only { strip_origin(target) } else { target };
        let uri = &uri[..self.len.map_or(uri.len(), |len| len.min(uri.len()))];
        let query = memchr::memchr(b'?', uri).filter(|_| !self.whole);
        let too_deep = self.depth.and_then(|depth| memchr::memchr_iter(b'/', uri).nth(depth));
        Some(&uri[..query.into_iter().chain(too_deep).min().unwrap_or(uri.len())])
    }
}

impl fmt::Display for UriOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = match (self.path_only, self.accepts_http2) {
            (true, _) => "path",
            (false, true) => "absolute URI",
            (false, false) => "URI",
        };
        write!(f, "the {start} {} its query", if self.whole { "with" } else { "without" })?;
        self.depth.map_or(Ok(()), |depth| write!(f, ", to depth {depth}"))?;
        self.len.map_or(Ok(()), |len| write!(f, ", truncated to {len} bytes"))
    }
}

/// A request target from its path on, without any `scheme://host`.
fn strip_origin(target: &[u8]) -> &[u8] {
    let scheme = target.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    match target[scheme..].strip_prefix(b"://") {
        Some(rest) => &rest[memchr::memchr(b'/', rest).unwrap_or(rest.len())..],
        None => target,
    }
}

/// A header's first item, and what follows the comma that ends it. A comma in quotes ends nothing.
fn split_item(value: &[u8]) -> (&[u8], Option<&[u8]>) {
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (offset, &byte) in value.iter().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' if is_quoted => is_escaped = true,
            b'"' => is_quoted = !is_quoted,
            b',' if !is_quoted => {
                return (value[..offset].trim_ascii(), Some(&value[offset + 1..]));
            }
            _ => {}
        }
    }
    (value.trim_ascii(), None)
}

fn find_last_item(mut value: &[u8]) -> &[u8] {
    loop {
        match split_item(value) {
            (_, Some(rest)) => value = rest,
            (item, None) => return item,
        }
    }
}
