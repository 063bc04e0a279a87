//! Reads the groups and hosts of a `load_assignment`.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Context, Result, bail, ensure};
use ringlab_compat::{Envoy, EnvoyGroup, EnvoyLocality};
use ringlab_core::Node;

use super::field::Field;
use crate::{text::line_error, text::quote_excerpt};

const HEALTH_STATUSES: [&str; 6] =
    ["UNKNOWN", "HEALTHY", "UNHEALTHY", "DRAINING", "TIMEOUT", "DEGRADED"];

const MAX_LOCALITY_BYTES: usize = 256;

const GROUP_FIELDS: &str =
    "locality metadata lb_endpoints load_balancing_weight priority proximity";
const HOST_FIELDS: &str = "endpoint health_status metadata load_balancing_weight";
const ENDPOINT_FIELDS: &str =
    "address additional_addresses health_check_config hostname observability_name";

/// Whether a host is in service, and if not, how panic counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Health {
    Healthy,
    Unhealthy,
    Draining,
    Degraded,
}

pub(super) struct Host<'a> {
    /// Its address and port, as Envoy writes them.
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) group_index: usize,
    weight: u32,
    pub(super) health: Health,
    pub(super) hash_key: Option<&'a str>,
    pub(super) hostname: Option<&'a str>,
    /// The address, if it is a name for DNS to resolve.
    pub(super) dns_name: Option<&'a str>,
}

impl Host<'_> {
    pub(super) fn to_node(&self) -> Node {
        let node = Node::weighted(&self.name, self.weight);
        if self.health == Health::Healthy { node } else { node.down() }
    }
}

/// The hosts of every group, in listed order.
pub(super) fn parse_hosts(assignment: Field<'_>, is_json: bool) -> Result<Vec<Host<'_>>> {
    assignment.ensure_known_fields("@type cluster_name endpoints named_endpoints policy")?;
    let mut hosts = Vec::new();
    for (group_index, group) in assignment.list("endpoints").enumerate() {
        group.ensure_known_fields(GROUP_FIELDS)?;
        for entry in group.list("lb_endpoints") {
            hosts.push(parse_host(entry, group_index, is_json)?);
        }
    }
    Ok(hosts)
}

fn parse_host(entry: Field<'_>, group_index: usize, is_json: bool) -> Result<Host<'_>> {
    entry.ensure_known_fields(HOST_FIELDS)?;
    let endpoint = entry
        .get("endpoint")
        .with_context(|| line_error(entry.line, "this host has no `endpoint`"))?;
    endpoint.ensure_known_fields(ENDPOINT_FIELDS)?;
    let (name, dns_name) = parse_address(endpoint)?;
    let status = entry.get("health_status").map(|status| status.parse_enum(&HEALTH_STATUSES));
    let hash_key = entry.find(&["metadata", "filter_metadata", "envoy.lb", "hash_key"]);
    let hash_key = hash_key.filter(|&key| is_string(key, is_json)).and_then(|key| key.text().ok());
    let hostname = endpoint.get("hostname").map(Field::text).transpose()?;
    Ok(Host {
        name,
        line: entry.line,
        group_index,
        weight: entry
            .get("load_balancing_weight")
            .map_or(Ok(1), |weight| weight.parse_number(1, u32::MAX))?,
        health: match status.transpose()? {
            Some("UNHEALTHY" | "TIMEOUT") => Health::Unhealthy,
            Some("DRAINING") => Health::Draining,
            Some("DEGRADED") => Health::Degraded,
            _ => Health::Healthy,
        },
        hash_key: hash_key.filter(|key| !key.is_empty()),
        hostname: hostname.filter(|name| !name.is_empty()).or(dns_name),
        dns_name,
    })
}

/// Envoy ignores a `hash_key` that is not a string. In YAML it reads as a string any plain scalar
/// but a boolean or a 32-bit integer.
fn is_string(value: Field, is_json: bool) -> bool {
    let is_boolean = |word: &str| {
        ["true", "false", "yes", "no", "on", "off", "y", "n"].contains(&&*word.to_ascii_lowercase())
    };
    value
        .plain_scalar()
        .is_none_or(|word| !is_json && !is_boolean(word) && word.parse::<i32>().is_err())
}

/// The `address` of `parent` as Envoy writes it, and its host part if that is a name.
pub(super) fn parse_address(parent: Field<'_>) -> Result<(String, Option<&str>)> {
    if let Some(path) = parent.find(&["address", "pipe", "path"]) {
        return Ok((path.text()?.into(), None));
    }
    if let Some(internal) = parent.find(&["address", "envoy_internal_address"]) {
        let parse_part = |name| internal.get(name).map_or(Ok(""), Field::text);
        let (listener, id) = (parse_part("server_listener_name")?, parse_part("endpoint_id")?);
        return Ok((format!("envoy://{listener}/{id}"), None));
    }
    let socket = parent.find(&["address", "socket_address"]);
    let parts = socket.and_then(|socket| socket.get("address").zip(socket.get("port_value")));
    let Some((host, port)) = parts else {
        bail!(line_error(
            parent.line,
            "expected an `address` whose `socket_address` has `address` and `port_value`"
        ));
    };
    let (text, port) = (host.text()?, port.parse_number(0, u16::MAX.into())? as u16);
    if let Ok(ip) = text.parse::<IpAddr>() {
        return Ok((SocketAddr::new(ip, port).to_string(), None));
    }
    let is_name =
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let cause = format!(
        "is {}, which is neither an IP address nor a host name; fix it",
        quote_excerpt(text)
    );
    ensure!(is_name, host.error(&cause));
    Ok((format!("{text}:{port}"), Some(text)))
}

/// Returns the groups of `assignment`, in listed order. `hosts` are its hosts.
pub(super) fn parse_groups(assignment: Field, hosts: &[Host]) -> Result<Vec<EnvoyGroup>> {
    let parse_group = |group: Field| {
        let parse_number =
            |name, max| group.get(name).map(|it| it.parse_number(0, max)).transpose();
        Ok(EnvoyGroup {
            priority: parse_number("priority", Envoy::MAX_PRIORITY)?.unwrap_or(0),
            locality: group.get("locality").map(parse_locality).transpose()?,
            // A dump shows an absent weight as 0.
            weight: parse_number("load_balancing_weight", u32::MAX)?.filter(|&weight| weight > 0),
            hosts: Vec::new(),
        })
    };
    let mut groups = assignment.list("endpoints").map(parse_group).collect::<Result<Vec<_>>>()?;
    for host in hosts {
        groups[host.group_index].hosts.push(host.name.clone());
    }
    Ok(groups)
}

pub(super) fn parse_locality(locality: Field) -> Result<EnvoyLocality> {
    locality.ensure_known_fields("region zone sub_zone")?;
    let parse_part = |name| {
        let text = locality.get(name).map_or(Ok(""), Field::text)?;
        let cause = format!("has a `{name}` of over {MAX_LOCALITY_BYTES} bytes; shorten it");
        ensure!(text.len() <= MAX_LOCALITY_BYTES, locality.error(&cause));
        Ok(text.to_owned())
    };
    Ok(EnvoyLocality {
        region: parse_part("region")?,
        zone: parse_part("zone")?,
        sub_zone: parse_part("sub_zone")?,
    })
}
