//! Reads a backend's `server`, `default-server` and `server-template` lines.

use std::{net::SocketAddrV4, sync::Arc};

use anyhow::{Result, bail, ensure};
use ringlab_compat::{Haproxy, HaproxyHashKey, HaproxyServer};
use ringlab_core::{Error, Node};

use super::{
    directives::Directives,
    keywords::{IGNORED_FLAG_PREFIXES, IGNORED_FLAGS, IGNORED_SETTINGS, is_listed},
    syntax::{Line, Word},
};
use crate::{
    proxy::{parse_options::ParseOptions, template::reject_template},
    text::{is_digits, line_error, quote_excerpt},
};

/// The combined settings of a server's own line and the `default-server` lines above it.
#[derive(Clone, Debug, Default)]
pub(super) struct Parameters {
    weight: Option<u32>,
    pub(super) id: Option<u32>,
    hash_key: Option<Arc<str>>,
    pub(super) disabled: bool,
    pub(super) backup: bool,
    has_check: bool,
    /// The server whose state it follows.
    pub(super) track: Option<Arc<str>>,
    has_agent: bool,
    pub(super) has_resolvers: bool,
}

/// One server, of its own line or of a template.
#[derive(Clone, Debug)]
pub(super) struct Server {
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) address: Arc<str>,
    pub(super) parameters: Parameters,
    /// Its line from the address on, as written but without `weight` and `id`.
    pub(super) other_words: Arc<str>,
    /// The `default-server` lines between it and the server before.
    pub(super) default_lines: Vec<String>,
}

impl Parameters {
    /// Applies `words` of `line`, and returns those other than `weight`, `id` and their values.
    fn apply_words<'a>(
        &mut self,
        line: &Line,
        words: &[Word<'a>],
        options: &ParseOptions,
    ) -> Result<Vec<&'a str>> {
        let mut others = Vec::new();
        let mut words = words.iter();
        let mut follows_ignored = false;
        while let Some(word) = words.next() {
            let name = word.text.as_str();
            let may_be_value = std::mem::take(&mut follows_ignored);
            if is_setting(name) {
                let value = words.next();
                self.apply_setting(line, name, value)?;
                if !matches!(name, "weight" | "id") {
                    others.extend([word].into_iter().chain(value).map(|word| word.written));
                }
                continue;
            }
            others.push(word.written);
            follows_ignored = options.is_ignored(name);
            // Whether an ignored keyword takes a value is unknown, so one unknown word may follow.
            if !self.apply_flag(name) && !may_be_value {
                line.ensure_literal(word)?;
                options.ensure_ignored(name, line.number)?;
            }
        }
        Ok(others)
    }

    /// Applies `word` and returns true if it is a known keyword that takes no value.
    fn apply_flag(&mut self, word: &str) -> bool {
        match word {
            "disabled" | "enabled" => self.disabled = word == "disabled",
            "backup" | "no-backup" => self.backup = word == "backup",
            "check" | "no-check" => self.has_check = word == "check",
            "agent-check" | "no-agent-check" => self.has_agent = word == "agent-check",
            _ => {
                return is_listed(IGNORED_FLAGS, word)
                    || IGNORED_FLAG_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
            }
        }
        true
    }

    fn apply_setting(&mut self, line: &Line, name: &str, value: Option<&Word>) -> Result<()> {
        let value = || {
            let word =
                value.ok_or_else(|| line_error(line.number, format!("`{name}` needs a value")))?;
            line.ensure_literal(word).map(|()| word.text.as_str())
        };
        let number = |min: u32, max: u32| {
            let text = value()?;
            let number = text.parse().ok().filter(|number| (min..=max).contains(number));
            let cause =
                format!("HAProxy's `{name}` is from {min} to {max}, not {}", quote_excerpt(text));
            number.ok_or_else(|| line_error(line.number, cause))
        };
        match name {
            "weight" => self.weight = Some(number(0, Haproxy::MAX_WEIGHT)?),
            "id" => self.id = Some(number(1, Haproxy::MAX_ID)?),
            "hash-key" => self.hash_key = Some(value()?.into()),
            "track" => self.track = Some(value()?.into()),
            "resolvers" => self.has_resolvers = true,
            _ => {}
        }
        Ok(())
    }
}

/// Whether `word` is a known keyword that takes one value.
fn is_setting(word: &str) -> bool {
    is_listed("weight id hash-key track resolvers", word)
        || is_listed(IGNORED_SETTINGS, word)
        || word.starts_with("set-proxy-v2-tlv-fmt")
}

impl Server {
    pub(super) fn to_node(&self) -> Node {
        let node = Node::weighted(&self.name, self.parameters.weight.unwrap_or(1));
        if self.parameters.disabled { node.down() } else { node }
    }

    /// Returns its address, if that is an IPv4 address with a port.
    pub(super) fn socket(&self) -> Option<SocketAddrV4> {
        self.address.trim_start_matches("ipv4@").parse().ok()
    }

    /// Whether it is in use, and HAProxy would not mark it down if it failed.
    pub(super) fn fails_undetected(&self) -> bool {
        let Parameters { has_check, track, disabled, backup, .. } = &self.parameters;
        !(*has_check || track.is_some() || *disabled || *backup)
    }

    /// Returns the library's settings for it, or why its placement cannot be reproduced.
    pub(super) fn to_settings(&self, is_consistent: bool) -> Result<HaproxyServer> {
        let Parameters { id, backup, has_agent, .. } = self.parameters;
        let agent = "`agent-check` sets weights from outside the file; write in the current ones \
                     and remove it, in a copy";
        ensure!(!has_agent, line_error(self.line, agent));
        let hash_key = match (
            self.parameters.hash_key.as_deref().filter(|_| is_consistent),
            self.socket(),
        ) {
            (None | Some("id"), _) => HaproxyHashKey::Id,
            (Some("addr"), Some(socket)) => HaproxyHashKey::Addr(*socket.ip()),
            (Some("addr-port"), Some(socket)) => HaproxyHashKey::AddrPort(socket),
            (Some(key @ ("addr" | "addr-port")), None) => bail!(line_error(
                self.line,
                format!(
                    "`hash-key {key}` is reproduced for an IPv4 address with a port, and {} is not \
                     one; write in the address that it stands for, in a copy",
                    quote_excerpt(&self.address)
                )
            )),
            (Some(key), _) => bail!(line_error(
                self.line,
                format!(
                    "`hash-key` is reproduced as id, addr or addr-port, not {}",
                    quote_excerpt(key)
                )
            )),
        };
        Ok(HaproxyServer { id, hash_key, backup })
    }
}

/// Returns the servers that `directives` define, in order: at most `capacity`.
pub(super) fn parse_servers(
    directives: &Directives,
    capacity: usize,
    options: &ParseOptions,
) -> Result<Vec<Server>> {
    let (mut servers, mut defaults, mut default_lines) =
        (Vec::new(), Parameters::default(), Vec::new());
    for (index, line) in directives.lines.iter().enumerate() {
        let address_index = match line.keyword() {
            "default-server" => {
                line.ensure_unconditional()?;
                defaults.apply_words(line, &line.words[1..], options)?;
                default_lines.extend((index >= directives.inherited_count).then(|| line.written()));
                continue;
            }
            "server" => 2,
            "server-template" => 3,
            _ => continue,
        };
        line.ensure_unconditional()?;
        let Some((head, rest)) = line.words.split_at_checked(address_index + 1) else {
            let forms = "`server NAME ADDRESS` or `server-template PREFIX COUNT ADDRESS`";
            bail!(line_error(line.number, format!("expected {forms}")));
        };
        for word in head {
            line.ensure_literal(word)?;
            reject_template(&word.text, line.number)?;
        }
        let mut parameters = defaults.clone();
        let others =
            [vec![head[address_index].written], parameters.apply_words(line, rest, options)?]
                .concat();
        let (address, other_words): (Arc<str>, Arc<str>) =
            (head[address_index].text.as_str().into(), others.join(" ").into());
        for name in expand_names(line, capacity - servers.len())? {
            servers.push(Server {
                name,
                line: line.number,
                address: address.clone(),
                parameters: parameters.clone(),
                other_words: other_words.clone(),
                default_lines: std::mem::take(&mut default_lines),
            });
        }
    }
    Ok(servers)
}

/// Returns the names that a `server` or `server-template` line defines: at most `capacity`.
fn expand_names(line: &Line, capacity: usize) -> Result<Vec<String>> {
    let (name, range) = (&line.words[1].text, &line.words[2].text);
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
    let rule = "HAProxy's server names are of ASCII letters, digits and `-_.:`";
    ensure!(
        name.chars().all(is_allowed),
        line_error(line.number, format!("{rule}, and {} is not; fix it", quote_excerpt(name)))
    );
    if line.keyword() == "server" {
        ensure!(capacity > 0, line_error(line.number, Error::TooManyNodes));
        return Ok(vec![name.clone()]);
    }
    let (first, last) = range.split_once('-').unwrap_or(("1", range));
    let number = |text: &str| text.parse::<usize>().ok().filter(|_| is_digits(text));
    let Some((first, last)) = number(first).zip(number(last)).filter(|(first, last)| first <= last)
    else {
        let cause =
            format!("expected a count or a range such as 1-5, not {}", quote_excerpt(range));
        bail!(line_error(line.number, cause));
    };
    ensure!(last - first < capacity, line_error(line.number, Error::TooManyNodes));
    let cause = "a template's prefix is at most 200 bytes; shorten it";
    ensure!(name.len() <= 200, line_error(line.number, cause));
    Ok((first..=last).map(|number| format!("{name}{number}")).collect())
}
