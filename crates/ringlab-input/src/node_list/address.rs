//! Recognizes network addresses in names.

use std::net::{IpAddr, Ipv6Addr};

use anyhow::{Context, Result};

use super::weight::parse_integer;
use crate::text::{is_digits, is_numeric, quote_excerpt};

/// The lowest port that servers use in practice. Below it, `shard:1:2` is only a name.
const MIN_PORT: u16 = 80;

/// Allows a scope, as in `fe80::1%eth0`.
pub(super) fn is_ipv6(text: &str) -> bool {
    text.split('%').next().is_some_and(|address| address.parse::<Ipv6Addr>().is_ok())
}

pub(super) fn is_ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok() || is_ipv6(text.strip_circumfix('[', ']').unwrap_or(text))
}

/// Returns the port of `host:port` or `[::1]:port`.
pub(super) fn parse_port(name: &str) -> Option<u16> {
    let (host, port) = name.rsplit_once(':')?;
    let host = host.rsplit_once("://").map_or(host, |(_, host)| host);
    let is_host = !host.is_empty() && (!host.contains(':') || host.ends_with(']'));
    port.parse().ok().filter(|_| is_host && is_digits(port))
}

/// Parses a port that has its own column or field.
pub(super) fn parse_port_number(text: &str) -> Result<u16> {
    let port = parse_integer(text).ok().and_then(|number| number.try_into().ok());
    port.with_context(|| {
        format!("{} is not a port; write a number up to 65535", quote_excerpt(text))
    })
}

/// Returns `host:port`, with brackets around an IPv6 address.
pub(super) fn join_port(host: &str, port: u16) -> String {
    if is_ipv6(host) { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

/// Returns whether `name` is an IP address, or a host with a port.
pub(super) fn is_address(name: &str) -> bool {
    is_ip(name)
        || parse_port(name).is_some_and(|port| port >= MIN_PORT)
        || split_weight(name).is_some()
}

/// Returns whether `text` is two or more addresses and nothing else.
pub(super) fn is_address_list(text: &str) -> bool {
    let mut words = text.split([',', ';', ' ']).filter(|word| !word.is_empty());
    words.clone().nth(1).is_some() && words.all(is_address)
}

/// Splits `host:port:weight` into its address and weight. A Unix socket has port 0.
pub(super) fn split_weight(name: &str) -> Option<(&str, &str)> {
    let (address, weight) = name.rsplit_once(':')?;
    let has_port = parse_port(address)? >= MIN_PORT
        || address.starts_with('/')
        || address.rsplit_once(':').is_some_and(|(host, _)| is_ip(host));
    (has_port && is_numeric(weight)).then_some((address, weight))
}
