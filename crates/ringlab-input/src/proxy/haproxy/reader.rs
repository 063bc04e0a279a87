//! Reads an HAProxy `backend` or `listen` section, with what it inherits.

use std::collections::HashMap;

use anyhow::{Result, bail};
use ringlab_catalog::{Setting, Spec};
use ringlab_core::{MAX_NODES, Node};

use super::{
    algorithm::is_consistent,
    backend::Backend,
    balance::{self, Balance},
    directives::Directives,
    frontends,
    keywords::{DIRECTIVES, is_listed},
    sample,
    server::{Server, parse_servers},
    syntax::{Section, SectionKind, parse_sections},
    tracking::inherit_disabled,
};
use crate::{
    node_list_builder::NodeListBuilder,
    proxy::{
        config::ProxyConfig,
        note::Note,
        parse_options::ParseOptions,
        pools::{PoolEntry, select_pool},
        template::prefer_template_error,
    },
    text::line_error,
};

/// Whether `text` has one of HAProxy's section headings, followed by a backend's directive.
pub(crate) fn matches_format(text: &str) -> bool {
    let statements = text.lines().map(|line| line.split('#').next().unwrap_or(line).trim());
    let not_nginx = statements.filter(|line| !line.ends_with([';', '{']));
    let keywords = not_nginx.filter_map(|line| line.split_ascii_whitespace().next());
    let mut after_heading = keywords.skip_while(|word| SectionKind::from_keyword(word).is_none());
    after_heading.any(|keyword| is_listed("server server-template balance bind timeout", keyword))
}

pub(crate) fn parse(text: &str, options: &ParseOptions) -> Result<ProxyConfig> {
    let sections = parse_sections(text)?;
    let section = select_backend(&sections, options.pool.as_deref())?;
    let directives = Directives::new(&sections, section)?;
    for line in directives.lines.iter().filter(|line| !is_listed(DIRECTIVES, line.keyword())) {
        let ignored = options.ensure_ignored(line.keyword(), line.number);
        ignored.map_err(|error| prefer_template_error(text, error))?;
    }
    let mut servers = parse_servers(&directives, MAX_NODES, options)?;
    inherit_disabled(&mut servers, &section.name, &sections, options)?;
    let nodes = create_nodes(&servers)?;

    let mut backend = Backend::new(servers);
    backend.version = options.haproxy_version;
    backend.all_backups = directives.uses_all_backups()?;
    backend.redispatches = directives.redispatches()?;
    let mut notes = Vec::new();
    let spec = read_balance(&mut backend, &sections, section, &directives, &mut notes)
        .and_then(|balance| read_hash_type(&mut backend, &balance, &directives, &mut notes));
    Ok(ProxyConfig::new(nodes, backend, spec, notes))
}

fn select_backend<'s, 'a>(
    sections: &'s [Section<'a>],
    requested: Option<&str>,
) -> Result<&'s Section<'a>> {
    // A `defaults` section precedes those that inherit its `balance`.
    let mut has_hash: Vec<bool> = Vec::new();
    let mut backends = Vec::new();
    for section in sections {
        let own = section.lines.iter().rfind(|line| line.keyword() == "balance");
        let inherited = section.parent.is_some_and(|parent| has_hash[parent]);
        let hashes = own.map_or(inherited, |line| balance::is_hashing(&line.texts()[1..]));
        has_hash.push(hashes);
        let has_servers = section.lines.iter().any(|line| line.keyword().starts_with("server"));
        if section.kind == SectionKind::Backend {
            let (name, line) = (section.name.clone(), section.heading.number);
            backends.push(PoolEntry {
                name,
                line,
                is_hashed: hashes && has_servers,
                content: section,
            });
        }
    }
    Ok(select_pool("backend", backends, requested)?.content)
}

/// While any other server is up, the backups get no keys and so count as down.
fn create_nodes(servers: &[Server]) -> Result<Vec<Node>> {
    let is_active = |server: &Server| !server.parameters.backup && server.to_node().weight() > 0;
    let has_active = servers.iter().any(is_active);
    let (mut builder, mut id_lines) = (NodeListBuilder::default(), HashMap::new());
    for server in servers {
        let (node, is_standby) = (server.to_node(), has_active && server.parameters.backup);
        builder.add(if is_standby { node.down() } else { node }, server.line)?;
        if let Some(id) = server.parameters.id
            && let Some(first) = id_lines.insert(id, server.line)
        {
            let cause = format!("id {id} is also on line {first}; give each server its own");
            bail!(line_error(server.line, cause));
        }
    }
    Ok(builder.nodes)
}

/// Sets and returns what `backend` hashes.
fn read_balance(
    backend: &mut Backend,
    sections: &[Section],
    section: &Section,
    directives: &Directives,
    notes: &mut Vec<Note>,
) -> Result<Balance> {
    let mut balance = directives.parse_balance(section.heading.number)?;
    let path = frontends::find_request_path(sections, section);
    let mut lines = directives.lines.clone();
    lines.extend(path.iter().flat_map(|section| &section.lines));
    if let Balance::Sample(expression) = &balance
        && let Some(line) = sample::find_non_string_assignment(expression, lines.iter().copied())
    {
        let cause = "the hashed variable may be an integer or an address, whose binary form is not \
                     reproduced; assign it with `set-var-fmt`";
        bail!(line_error(line.number, cause));
    }
    backend.rewrites = frontends::find_rewrites(lines, &balance);
    // `set-uri` replaces the scheme and host too.
    let replaces_uri = backend.rewrites.iter().any(|rule| rule.contains(" set-uri "));
    if let Balance::Uri(options) = &mut balance
        && !options.path_only
        && !replaces_uri
        && let Some(line) = frontends::find_http2_bind(sections, &path, backend.version)
    {
        options.accepts_http2 = true;
        notes.push(Note::Http2AbsoluteUri { line });
    }
    Ok(backend.balance.insert(balance).clone())
}

/// Sets how `backend` hashes, and returns its algorithm.
fn read_hash_type(
    backend: &mut Backend,
    balance: &Balance,
    directives: &Directives,
    notes: &mut Vec<Note>,
) -> Result<Spec> {
    let spec = directives.parse_hash_type(balance)?;
    backend.is_map = !is_consistent(&spec);
    backend.balance_factor_line = directives.find_enabled("hash-balance-factor", "0")?;
    directives.ensure_hash_decides()?;
    backend.ensure_reproducible(&spec)?;

    let affinity_line = directives.find_enabled("hash-preserve-affinity", "always")?;
    let bounding_line = backend.balance_factor_line.filter(|_| !backend.is_map).or(affinity_line);
    notes.extend(bounding_line.map(|line| Note::BoundedLoad { line }));
    let Some(version) = backend.version.filter(|_| !backend.is_map) else { return Ok(spec) };
    if version.is_unconfirmed() {
        notes.push(Note::HaproxyVersionUnconfirmed { version: version.to_string() });
    }
    Ok(spec.with(Setting::ID_SCHEME, version.id_scheme())?.shortest())
}
