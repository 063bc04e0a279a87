//! Reads a twemproxy pool.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use ringlab_core::Node;

use super::pool::{DEFAULT_HASH, Pool, find_spec};
use crate::{
    node_list_builder::NodeListBuilder,
    proxy::{
        config::ProxyConfig,
        parse_options::ParseOptions,
        pools::{PoolEntry, select_pool},
        template::{prefer_template_error, reject_template},
    },
    text::{content_lines, is_digits, line_error, quote_excerpt},
    yaml::{self, Yaml, as_text, mapping_entries, start_line},
};

/// The settings that do not affect placement.
const IGNORED_SETTINGS: [&str; 12] = [
    "backlog",
    "client_connections",
    "listen",
    "preconnect",
    "redis_auth",
    "redis_db",
    "reuseport",
    "server_connections",
    "server_failure_limit",
    "server_retry_timeout",
    "tcpkeepalive",
    "timeout",
];

const PLACEMENT_SETTINGS: [&str; 5] =
    ["auto_eject_hosts", "distribution", "hash", "hash_tag", "redis"];

/// Whether `text` has an indented `servers:`, beside another of a pool's settings or above an entry
/// of the form `host:port:weight`.
pub(crate) fn matches_format(text: &str) -> bool {
    let indented = || content_lines(text).filter_map(|(_, line)| line.strip_prefix([' ', '\t']));
    let keys = || indented().filter_map(|line| Some(line.trim_start().split_once(':')?.0));
    let is_setting = |key: &str| PLACEMENT_SETTINGS.contains(&key) || key == "listen";
    let is_server = |word: &str| parse_server(word).is_ok();
    let mut words = indented().flat_map(|line| line.split([' ', '[', ']', ',', '"', '\'']));
    keys().any(|key| key == "servers") && (keys().any(is_setting) || words.any(is_server))
}

pub(crate) fn parse(text: &str, options: &ParseOptions) -> Result<ProxyConfig> {
    let document = yaml::load(text).map_err(|error| prefer_template_error(text, error))?;
    let pool = select_pool("pool", list_pools(&document)?, options.pool.as_deref())?;
    parse_pool(pool.content, pool.line).map_err(|error| prefer_template_error(text, error))
}

fn list_pools<'a, 'y>(document: &'a Yaml<'y>) -> Result<Vec<PoolEntry<&'a Yaml<'y>>>> {
    let create_entry = |(key, content)| {
        let name = as_text(key)?.to_owned();
        Ok(PoolEntry { name, line: start_line(key), is_hashed: true, content })
    };
    let pools: Vec<_> = mapping_entries(document)?.map(create_entry).collect::<Result<_>>()?;
    ensure!(
        pools.iter().any(|pool| find_setting(pool.content, "servers").is_some()),
        "no twemproxy pool in this file has `servers`; if it is another program's file, list its \
         nodes one per line"
    );
    Ok(pools)
}

fn find_setting<'a, 'y>(pool: &'a Yaml<'y>, name: &str) -> Option<&'a Yaml<'y>> {
    let is_named = |key: &Yaml| as_text(key).is_ok_and(|key| key == name);
    mapping_entries(pool).ok()?.find(|(key, _)| is_named(key)).map(|(_, value)| value)
}

fn parse_pool(settings: &Yaml, pool_line: usize) -> Result<ProxyConfig> {
    let mut pool = Pool::default();
    let (mut hash, mut distribution) = (DEFAULT_HASH, "ketama");
    let mut spec = find_spec(distribution, hash).context("the catalogue lacks twemproxy");
    for (key, value) in mapping_entries(settings)? {
        let (name, line) = (as_text(key)?, start_line(key));
        match name {
            "hash" | "distribution" => {
                let value = as_text(value)?;
                reject_template(value, line)?;
                if name == "hash" {
                    hash = value;
                } else {
                    distribution = value;
                }
                let known = "ketama and modula, with fnv1a_64 or md5";
                let cause = format!("`{name}: {value}` is not reproduced, only {known}");
                let found = find_spec(distribution, hash).ok_or_else(|| line_error(line, cause));
                spec = spec.and(found);
            }
            "hash_tag" => match as_text(value).map(str::as_bytes) {
                Ok(&[open, close]) => pool.settings.hash_tag = Some([open, close]),
                _ => bail!(line_error(
                    line,
                    "`hash_tag` must be two characters in quotes, such as \"{}\""
                )),
            },
            "redis" => pool.settings.redis = parse_boolean(name, value)?,
            "auto_eject_hosts" => pool.auto_eject_hosts = parse_boolean(name, value)?,
            _ if name == "servers" || IGNORED_SETTINGS.contains(&name) => {}
            _ => bail!(line_error(
                line,
                format!(
                    "{} is not a setting of twemproxy 0.5; correct it, or if this is another \
                     program's file, list its nodes one per line",
                    quote_excerpt(name)
                )
            )),
        }
    }

    let servers = find_setting(settings, "servers").and_then(|servers| servers.data.as_vec());
    let servers =
        servers.with_context(|| line_error(pool_line, "this pool has no list of `servers`"))?;
    let (nodes, addresses) = parse_servers(servers)?;
    pool.settings.aliases = Arc::new(addresses.keys().cloned().collect());
    pool.addresses = Arc::new(addresses);
    Ok(ProxyConfig::new(nodes, pool, spec, Vec::new()))
}

fn parse_boolean(name: &str, value: &Yaml) -> Result<bool> {
    let parsed = as_text(value)?.parse().ok();
    parsed.with_context(|| line_error(start_line(value), format!("`{name}` must be true or false")))
}

/// The nodes, and the address of each that is named by an alias.
fn parse_servers(servers: &[Yaml]) -> Result<(Vec<Node>, HashMap<String, String>)> {
    let (mut builder, mut addresses) = (NodeListBuilder::default(), HashMap::new());
    for entry in servers {
        let (entry, line) = (as_text(entry)?, start_line(entry));
        entry.split(' ').try_for_each(|word| reject_template(word, line))?;
        let (node, address) = parse_server(entry).map_err(|cause| line_error(line, cause))?;
        addresses.extend(address.map(|address| (node.name().to_owned(), address.to_owned())));
        builder.add(node, line)?;
    }
    Ok((builder.nodes, addresses))
}

/// Reads `host:port:weight [alias]`, and gives the address too if the name is an alias.
fn parse_server(entry: &str) -> Result<(Node, Option<&str>)> {
    let (server, alias) =
        entry.rsplit_once(' ').map_or((entry, None), |(server, alias)| (server, Some(alias)));
    let entry = quote_excerpt(entry);
    let malformed =
        || format!("{entry} is not `host:port:weight`, with one space before any alias");
    let (address, weight) =
        server.rsplit_once(':').filter(|(_, weight)| is_digits(weight)).with_context(malformed)?;
    if address.starts_with('/') {
        ensure!(alias.is_some(), "a Unix socket with no alias is not reproduced");
    } else {
        let is_port =
            |port: &str| is_digits(port) && !port.starts_with('0') && port.parse::<u16>().is_ok();
        let has_port = address.rsplit_once(':').is_some_and(|(_, port)| is_port(port));
        // A missing line break or dash joins two entries.
        ensure!(has_port && !address.contains(' '), malformed());
    }
    let weight = weight.parse().ok().filter(|&weight| weight > 0);
    let weight = weight
        .with_context(|| format!("twemproxy rejects the weight in {entry}; give 1 or more"))?;
    Ok((Node::weighted(alias.unwrap_or(address), weight), alias.map(|_| address)))
}
