//! One `server` line.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Result, bail};
use ringlab_core::Node;

use super::syntax::quote_word;
use crate::{
    proxy::{parse_options::ParseOptions, template::reject_template},
    text::{is_digits, line_error, quote_excerpt},
};

/// The parameters that do not affect placement.
const IGNORED_PARAMETERS: [&str; 5] =
    ["fail_timeout", "max_conns", "max_fails", "route", "slow_start"];

/// The parameters with which the servers in use differ from those listed.
const UNSUPPORTED_PARAMETERS: [&str; 2] = ["drain", "service"];

const DEFAULT_PORT: u16 = 80;

pub(super) struct Server<'a> {
    pub(super) node: Node,
    pub(super) is_backup: bool,
    pub(super) has_resolve: bool,
    pub(super) unsupported_parameter: Option<&'a str>,
}

pub(super) fn parse<'a>(
    address: &str,
    parameters: &[&'a str],
    line: usize,
    options: &ParseOptions,
) -> Result<Server<'a>> {
    reject_template(address, line)?;
    if !is_socket(address) && split_host_port(address).is_none() {
        let cause = "write `host:port`, `[IPv6]:port` or `unix:PATH`";
        bail!(line_error(
            line,
            format!("nginx rejects the address {}; {cause}", quote_excerpt(address))
        ));
    }
    let mut server = Server {
        node: Node::new(address),
        is_backup: false,
        has_resolve: false,
        unsupported_parameter: None,
    };
    for &parameter in parameters {
        reject_template(parameter, line)?;
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        match (name, value.parse()) {
            ("weight", Ok(weight @ 1..)) if is_digits(value) => {
                server.node = server.node.with_weight(weight);
            }
            ("weight", _) => bail!(line_error(
                line,
                format!("nginx rejects `{parameter}`; give a whole number from 1, or use `down`")
            )),
            _ if parameter == "down" => server.node = server.node.down(),
            _ if parameter == "resolve" => server.has_resolve = true,
            _ if parameter == "backup" => server.is_backup = true,
            _ if IGNORED_PARAMETERS.contains(&name) && !value.is_empty() => {}
            _ if UNSUPPORTED_PARAMETERS.contains(&name) => {
                server.unsupported_parameter = Some(name);
            }
            _ => options.ensure_ignored(name, line)?,
        }
    }
    Ok(server)
}

pub(super) fn format_line(address: &str, parameters: &[impl AsRef<str>]) -> String {
    let words = parameters.iter().map(|parameter| format!(" {}", quote_word(parameter.as_ref())));
    format!("server {}{};", quote_word(address), words.collect::<String>())
}

/// Returns the host and port that nginx connects to for `address`, in a canonical spelling.
pub(super) fn normalize_address(address: &str) -> Option<String> {
    let (host, port) = split_host_port(address)?;
    Some(match parse_ip(host) {
        Some(ip) => SocketAddr::new(ip, port).to_string(),
        None => format!("{}:{port}", host.to_ascii_lowercase()),
    })
}

/// Whether `address` is a socket or an IP address. A host name may resolve to several.
pub(super) fn is_one_address(address: &str) -> bool {
    is_socket(address) || split_host_port(address).is_some_and(|(host, _)| parse_ip(host).is_some())
}

fn is_socket(address: &str) -> bool {
    address.get(.."unix:".len()).is_some_and(|start| start.eq_ignore_ascii_case("unix:"))
}

fn parse_ip(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn split_host_port(address: &str) -> Option<(&str, u16)> {
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) if is_digits(port) => (host, port.parse().ok()?),
        _ => (address, DEFAULT_PORT),
    };
    let is_name = host.chars().all(|c| !c.is_ascii() || c.is_alphanumeric() || "-._".contains(c));
    let is_ipv6 = host.starts_with('[') && host.ends_with(']') && parse_ip(host).is_some();
    (port > 0 && !host.is_empty() && (is_name || is_ipv6)).then_some((host, port))
}
