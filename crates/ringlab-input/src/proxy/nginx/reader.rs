//! Reads an nginx `upstream`, or a file of its `server` lines.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use ringlab_catalog::Spec;

use super::{
    blocks::{Blocks, scan_blocks},
    expression,
    includes::Dump,
    server::{self, Server},
    syntax::{Statement, Terminator},
    upstream::{CONSISTENT, IP_HASH, PLAIN, Upstream, create_spec},
};
use crate::{
    node_list_builder::NodeListBuilder,
    proxy::{
        config::ProxyConfig,
        note::Note,
        parse_options::ParseOptions,
        pools::select_pool,
        template::{prefer_template_error, reject_template},
    },
    text::{line_error, quote_excerpt},
};

/// The directives that do not affect placement, each with its maximum number of arguments.
const IGNORED_DIRECTIVES: [(&str, usize); 9] = [
    ("keepalive", 2),
    ("keepalive_requests", 1),
    ("keepalive_time", 1),
    ("keepalive_timeout", 1),
    ("ntlm", 0),
    ("queue", 2),
    ("resolver", usize::MAX),
    ("resolver_timeout", 1),
    ("zone", 2),
];

/// The directives that select servers by something other than a hash.
const OTHER_METHODS: [&str; 4] = ["least_conn", "least_time", "random", "sticky"];

pub(crate) fn parse(text: &str, options: &ParseOptions) -> Result<ProxyConfig> {
    let Blocks { upstreams, top_level } =
        scan_blocks(text).map_err(|error| prefer_template_error(text, error))?;
    let upstream = select_pool("upstream", upstreams, options.pool.as_deref())?;
    let mut reader = UpstreamReader::new(options);
    for statement in Dump::new(text, top_level).expand_includes(upstream.content)? {
        reader.read_statement(&statement).map_err(|error| prefer_template_error(text, error))?;
    }
    Ok(reader.finish(upstream.line))
}

/// Accumulates an upstream's statements.
struct UpstreamReader<'a> {
    options: &'a ParseOptions,
    builder: NodeListBuilder,
    upstream: Upstream,
    /// The algorithm that hashes, and its line.
    method: Option<(&'static str, usize)>,
    /// The first reason that its placement cannot be reproduced.
    unsupported: Option<anyhow::Error>,
}

impl<'a> UpstreamReader<'a> {
    fn new(options: &'a ParseOptions) -> Self {
        let (builder, upstream) = Default::default();
        Self { options, builder, upstream, method: None, unsupported: None }
    }

    fn read_statement(&mut self, statement: &Statement) -> Result<()> {
        let line = statement.line;
        let words: Vec<&str> = statement.words.iter().map(String::as_str).collect();
        let [directive, arguments @ ..] = &words[..] else { return Ok(()) };
        reject_template(directive, line)?;
        ensure!(
            !directive.starts_with("balancer_by_lua"),
            line_error(
                line,
                "Lua selects this upstream's servers, as in ingress-nginx, so they are not in this \
                 file and its ring is not nginx's; to compare algorithms for them, give the output \
                 of `kubectl get endpointslices -o yaml`"
            )
        );
        let ignored = IGNORED_DIRECTIVES.iter().find(|entry| entry.0 == *directive);
        // A zone may have any name. Elsewhere these words can only be the next directive.
        let mut free_words = arguments.iter().skip(usize::from(*directive == "zone"));
        let has_extra_words = free_words.any(|word| ["server", "hash", "ip_hash"].contains(word))
            || ignored.is_some_and(|&(_, max_count)| arguments.len() > max_count);
        if (has_extra_words && words != ["server", "server"])
            || statement.terminator != Terminator::Semicolon
        {
            let directive = quote_excerpt(directive);
            bail!(line_error(line, format!("{directive} is not terminated; add the missing `;`")));
        }
        match (*directive, arguments) {
            ("server", [address, parameters @ ..]) => self.add_server(address, parameters, line)?,
            ("hash", [key]) => self.set_method(PLAIN, key, line),
            ("hash", [key, "consistent"]) => self.set_method(CONSISTENT, key, line),
            ("ip_hash", []) => self.set_method(IP_HASH, expression::ADDRESS, line),
            ("server" | "hash" | "ip_hash" | "include", _) => bail!(line_error(
                line,
                "expected `server ADDRESS`, `hash KEY`, `hash KEY consistent`, `ip_hash` or \
                 `include FILE`; check for a missing `;`"
            )),
            ("state", _) => bail!(line_error(
                line,
                "`state` keeps the servers in another file; paste its lines here, in a copy"
            )),
            ("zone", _) => self.upstream.has_zone = true,
            _ if ignored.is_some() => {}
            _ => self.read_other_directive(directive, line)?,
        }
        Ok(())
    }

    fn read_other_directive(&mut self, directive: &str, line: usize) -> Result<()> {
        ensure!(
            directive.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_'),
            line_error(line, format!("{} is not a directive; remove it", quote_excerpt(directive)))
        );
        if OTHER_METHODS.contains(&directive) {
            let cause = format!("`{directive}` is not reproduced, only `hash` and `ip_hash`");
            self.mark_unsupported(line, &cause);
        } else if let Err(error) = self.options.ensure_ignored(directive, line) {
            self.unsupported.get_or_insert(error);
        }
        Ok(())
    }

    fn add_server(&mut self, address: &str, parameters: &[&str], line: usize) -> Result<()> {
        let Server { node, is_backup, has_resolve, unsupported_parameter } =
            server::parse(address, parameters, line, self.options)?;
        if is_backup {
            let cause = "nginx rejects `backup` below `hash` or `ip_hash`; move this line above it";
            ensure!(self.method.is_none(), line_error(line, cause));
            self.upstream.backup_lines.push(server::format_line(address, parameters));
            return Ok(());
        }
        if let Some(name) = unsupported_parameter {
            self.mark_unsupported(line, &format!("`{name}` on a hashed server is not reproduced"));
        }
        self.upstream.has_resolve |= has_resolve;
        let others = parameters.iter().filter(|word| !word.starts_with("weight="));
        let others = others.map(ToString::to_string).collect();
        Arc::make_mut(&mut self.upstream.parameters).insert(address.into(), others);
        self.builder.add(node, line)
    }

    fn set_method(&mut self, algorithm: &'static str, key: &str, line: usize) {
        if let Some((_, first)) = self.method.replace((algorithm, line)) {
            let cause = format!("the method is given twice, first on line {first}");
            self.mark_unsupported(line, &cause);
        }
        if expression::mixes_bytes_with_text(key) {
            let cause = "`$binary_remote_addr` within a longer key is not reproduced";
            self.mark_unsupported(line, cause);
        }
        self.upstream.expression = Some(key.to_owned());
    }

    fn mark_unsupported(&mut self, line: usize, cause: &str) {
        self.unsupported.get_or_insert_with(|| line_error(line, cause));
    }

    fn finish(mut self, upstream_line: usize) -> ProxyConfig {
        let mut names = self.builder.nodes.iter().map(|node| node.name());
        let host_name = names.find(|name| !server::is_one_address(name)).map(String::from);
        self.upstream.unresolved_name = host_name.filter(|_| !self.options.one_address_each);
        let spec = self.unsupported.take().map_or_else(|| self.select_spec(upstream_line), Err);
        let has_backups = !self.upstream.backup_lines.is_empty();
        let notes = Vec::from_iter(has_backups.then_some(Note::BackupServersIgnored));
        ProxyConfig::new(self.builder.nodes, self.upstream, spec, notes)
    }

    fn select_spec(&self, upstream_line: usize) -> Result<Spec> {
        let Some((algorithm, line)) = self.method else {
            let cause = "these servers have no `hash`, so nginx uses round robin and no key has an \
                         owner";
            bail!(line_error(upstream_line, cause));
        };
        if let (Some(name), 1) = (&self.upstream.unresolved_name, self.builder.nodes.len()) {
            let cause = format!(
                "every key goes to the one name {name}, whose addresses nginx takes in turn, so \
                 this is round robin in practice; list the addresses as servers"
            );
            bail!(line_error(line, cause));
        }
        match self.upstream.find_unsupported_reason(algorithm) {
            Some(cause) => Err(line_error(line, cause)),
            None => Ok(create_spec(algorithm)),
        }
    }
}
