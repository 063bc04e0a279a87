//! Reads the responses of Consul's `/v1/catalog/service/NAME` and `/v1/health/service/NAME`.

use anyhow::{Context, Result};

use super::endpoint::{DiscoveryOutput, Endpoint, EndpointSet, parse_port_field};
use crate::{
    node_list::list::Layout,
    text::line_error,
    yaml::{Yaml, as_text, find_items, find_text, find_value, mapping_entries, start_line},
};

type Path = &'static [&'static str];

/// The path of each field in one API's records.
struct Schema {
    service_name: Path,
    service_address: Path,
    port: Path,
    weights: Path,
    node_name: Path,
    node_address: Path,
    metadata: [Path; 2],
}

const CATALOG: Schema = Schema {
    service_name: &["ServiceName"],
    service_address: &["ServiceAddress"],
    port: &["ServicePort"],
    weights: &["ServiceWeights"],
    node_name: &["Node"],
    node_address: &["Address"],
    metadata: [&["NodeMeta"], &["ServiceMeta"]],
};

const HEALTH: Schema = Schema {
    service_name: &["Service", "Service"],
    service_address: &["Service", "Address"],
    port: &["Service", "Port"],
    weights: &["Service", "Weights"],
    node_name: &["Node", "Node"],
    node_address: &["Node", "Address"],
    metadata: [&["Node", "Meta"], &["Service", "Meta"]],
};

/// Returns `None` if `documents` are not a response of either API.
pub(super) fn parse(documents: &[Yaml]) -> Result<Option<DiscoveryOutput>> {
    let [document] = documents else { return Ok(None) };
    let Some(records) = document.data.as_sequence() else { return Ok(None) };
    let matches_schema = |schema: &Schema| {
        let has_field = |path| records.iter().any(|record| find_value(record, path).is_some());
        has_field(schema.service_address) || has_field(schema.port)
    };
    let Some(schema) = [CATALOG, HEALTH].into_iter().find(matches_schema) else { return Ok(None) };
    let sets = records.iter().map(|record| read_instance(record, &schema));
    Ok(Some(DiscoveryOutput::new(Layout::Consul, sets.collect::<Result<_>>()?)))
}

fn read_instance(record: &Yaml, schema: &Schema) -> Result<EndpointSet> {
    let line = start_line(record);
    // An instance that was registered without an address has its node's.
    let host =
        find_text(record, schema.service_address)?.or(find_text(record, schema.node_address)?);
    let host = host.with_context(|| line_error(line, "the instance has no address; add one"))?;
    let port = find_text(record, schema.port)?.map(|port| parse_port_field(port, line));
    let port = port.transpose()?.filter(|&port| port != 0);

    let statuses = find_items(record, "Checks")?.iter().map(|check| find_text(check, &["Status"]));
    let statuses = statuses.collect::<Result<Vec<_>>>()?;
    let is_down = statuses.iter().any(|status| matches!(status, Some("critical" | "maintenance")));
    let weight_key = match statuses.contains(&Some("warning")) && !is_down {
        true => "Warning",
        false => "Passing",
    };
    let weight = find_text(record, &[schema.weights, &[weight_key]].concat())?.unwrap_or_default();

    let labels = read_labels(record, schema)?;
    let endpoint = Endpoint { line, host: host.into(), weight: weight.into(), is_down, labels };
    let service = find_text(record, schema.service_name)?.unwrap_or_default();
    Ok(EndpointSet { ports: vec![(service.into(), port)], endpoints: vec![endpoint] })
}

/// Returns the node's name and the non-empty metadata of the node and the service.
fn read_labels(record: &Yaml, schema: &Schema) -> Result<Vec<(String, String)>> {
    let node_name = find_text(record, schema.node_name)?;
    let mut labels = Vec::from_iter(node_name.map(|name| ("Node".into(), name.into())));
    for metadata in schema.metadata.iter().filter_map(|path| find_value(record, path)) {
        for (key, value) in mapping_entries(metadata)? {
            labels.push((as_text(key)?.to_owned(), as_text(value)?.to_owned()));
        }
    }
    labels.retain(|(_, value)| !value.is_empty());
    Ok(labels)
}
