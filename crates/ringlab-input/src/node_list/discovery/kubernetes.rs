//! Reads Kubernetes Endpoints and EndpointSlice objects, alone or in a list.

use anyhow::{Context, Result, bail, ensure};

use super::endpoint::{DiscoveryOutput, Endpoint, EndpointSet, ZONE_COLUMN, parse_port_field};
use crate::{
    node_list::{accepted_forms::form_error, list::Layout},
    text::line_error,
    yaml::{Yaml, as_text, find_items, find_text, find_value, start_line},
};

pub(super) const EXPORT_COMMAND: &str =
    "`kubectl get endpointslices -l kubernetes.io/service-name=SERVICE -o yaml`";

/// Kubernetes allows 63 bytes for a namespace and 253 for a name.
const MAX_SERVICE_BYTES: usize = 63 + "/".len() + 253;

/// Each label's column title, and its path in an endpoint.
const LABELS: [(&str, &[&str]); 5] = [
    (ZONE_COLUMN, &["topology", "topology.kubernetes.io/zone"]),
    (ZONE_COLUMN, &["zone"]),
    ("nodeName", &["nodeName"]),
    ("hostname", &["hostname"]),
    ("pod", &["targetRef", "name"]),
];

/// Returns `None` if `documents` are not Kubernetes objects.
pub(super) fn parse(documents: &[Yaml]) -> Result<Option<DiscoveryOutput>> {
    let objects: Vec<&Yaml> = documents.iter().flat_map(list_objects).collect();
    let has_field = |object: &Yaml, key| find_value(object, &[key]).is_some();
    let mut sets = Vec::new();
    for &object in &objects {
        // The items of an API response have no `kind`.
        if has_field(object, "addressType") && has_field(object, "endpoints") {
            sets.push(read_slice(object)?);
        } else if has_field(object, "subsets") && has_field(object, "metadata") {
            sets.extend(read_subsets(object)?);
        }
    }
    if !sets.is_empty() {
        return Ok(Some(DiscoveryOutput::new(Layout::Kubernetes, sets)));
    }
    let is_kubernetes =
        |object: &&Yaml| has_field(object, "apiVersion") && has_field(object, "kind");
    match objects.into_iter().chain(documents).find(is_kubernetes) {
        Some(object) => {
            let cause = format!(
                "this Kubernetes object lists no endpoints; save the output of {EXPORT_COMMAND}"
            );
            bail!(form_error(start_line(object), cause))
        }
        None => Ok(None),
    }
}

/// Returns the items of a list, or else `document` itself.
fn list_objects<'a, 'y>(document: &'a Yaml<'y>) -> &'a [Yaml<'y>] {
    let list = find_value(document, &["items"]).unwrap_or(document);
    list.data.as_sequence().map_or(std::slice::from_ref(document), Vec::as_slice)
}

fn read_slice(slice: &Yaml) -> Result<EndpointSet> {
    let label = find_text(slice, &["metadata", "labels", "kubernetes.io/service-name"])?;
    let name = find_text(slice, &["metadata", "name"])?.unwrap_or_default();
    let service = read_service_name(slice, label.unwrap_or_else(|| remove_slice_suffix(name)))?;
    let address_type = find_text(slice, &["addressType"])?.unwrap_or_default();
    let mut endpoints = Vec::new();
    for endpoint in find_items(slice, "endpoints")? {
        // Kubernetes defines no meaning for addresses after the first, and unknown readiness as ready.
        let address = find_items(endpoint, "addresses")?.first().map(as_text).transpose()?;
        let is_down = match find_text(endpoint, &["conditions", "ready"])? {
            None => false,
            Some(ready) => !ready.to_lowercase().parse::<bool>().ok().with_context(|| {
                line_error(start_line(endpoint), "`ready` must be true or false")
            })?,
        };
        endpoints.push(read_endpoint(endpoint, address, is_down)?);
    }
    Ok(EndpointSet { ports: read_ports(slice, &service, address_type)?, endpoints })
}

fn read_subsets(object: &Yaml) -> Result<Vec<EndpointSet>> {
    let name = find_text(object, &["metadata", "name"])?.unwrap_or_default();
    let service = read_service_name(object, name)?;
    let read_subset = |subset| {
        let mut endpoints = Vec::new();
        for (key, is_down) in [("addresses", false), ("notReadyAddresses", true)] {
            for address in find_items(subset, key)? {
                endpoints.push(read_endpoint(address, find_text(address, &["ip"])?, is_down)?);
            }
        }
        Ok(EndpointSet { ports: read_ports(subset, &service, "")?, endpoints })
    };
    find_items(object, "subsets")?.iter().map(read_subset).collect()
}

fn read_service_name(object: &Yaml, name: &str) -> Result<String> {
    let namespace = find_text(object, &["metadata", "namespace"])?;
    qualify_service_name(namespace, name, start_line(object))
}

fn read_endpoint(object: &Yaml, host: Option<&str>, is_down: bool) -> Result<Endpoint> {
    let line = start_line(object);
    let host = host.with_context(|| line_error(line, "the endpoint has no address; add one"))?;
    let mut labels = Vec::new();
    for (title, path) in LABELS {
        labels.extend(find_text(object, path)?.map(|value| (title.into(), value.into())));
    }
    Ok(Endpoint { line, host: host.into(), is_down, labels, ..Endpoint::default() })
}

/// Identifies a port by its name if it has one, because its number may differ between pods.
fn read_ports(
    object: &Yaml,
    service: &str,
    address_type: &str,
) -> Result<Vec<(String, Option<u16>)>> {
    let mut ports = Vec::new();
    for port in find_items(object, "ports")? {
        let number = find_text(port, &["port"])?;
        let name = format_pool_name(service, find_text(port, &["name"])?.or(number), address_type);
        ports.push((name, number.map(|it| parse_port_field(it, start_line(port))).transpose()?));
    }
    if ports.is_empty() {
        ports.push((format_pool_name(service, None, address_type), None));
    }
    Ok(ports)
}

pub(super) fn qualify_service_name(
    namespace: Option<&str>,
    name: &str,
    line: usize,
) -> Result<String> {
    let service = namespace.map_or_else(|| name.into(), |namespace| format!("{namespace}/{name}"));
    let cause = "the namespace or name is longer than Kubernetes allows; shorten it";
    ensure!(service.len() <= MAX_SERVICE_BYTES, line_error(line, cause));
    Ok(service)
}

/// A dual-stack service lists each pod twice, so its IPv6 addresses form a separate pool.
pub(super) fn format_pool_name(service: &str, port: Option<&str>, address_type: &str) -> String {
    let parts = [Some(service), port, Some(address_type).filter(|&it| it == "IPv6")];
    parts.into_iter().flatten().collect::<Vec<_>>().join(":")
}

/// The controller names each slice after its service, with a random suffix of five characters.
pub(super) fn remove_slice_suffix(name: &str) -> &str {
    name.rsplit_once('-').filter(|(_, suffix)| suffix.len() == 5).map_or(name, |parts| parts.0)
}
