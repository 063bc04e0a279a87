//! Reads the tables of `kubectl get endpoints` and `kubectl get endpointslices`.

use std::net::SocketAddr;

use anyhow::{Result, bail, ensure};

use super::{
    endpoint::{DiscoveryOutput, Endpoint, EndpointSet, parse_port_field},
    kubernetes::{EXPORT_COMMAND, format_pool_name, qualify_service_name, remove_slice_suffix},
};
use crate::{
    node_list::{address::is_ip, list::Layout},
    proxy::Note,
    text::{content_lines, line_error, quote_excerpt},
};

/// Allows for a shell prompt and kubectl's warnings above the header.
const MAX_SEARCHED_LINES: usize = 4;

/// Returns `None` if `text` is neither table.
pub(super) fn parse(text: &str) -> Result<Option<DiscoveryOutput>> {
    let mut lines = content_lines(text);
    let is_header = |line: &str| {
        ["NAME", "ENDPOINTS"].iter().all(|title| line.split_whitespace().any(|word| word == *title))
    };
    let header = lines.by_ref().take(MAX_SEARCHED_LINES).find(|(_, line)| is_header(line));
    let Some((_, header)) = header else { return Ok(None) };
    let titles: Vec<&str> = header.split_whitespace().collect();
    let mut sets = Vec::new();
    for (line, row) in lines {
        sets.extend(read_row(&titles, row, line)?);
    }
    let mut output = DiscoveryOutput::new(Layout::Kubernetes, sets);
    // The Endpoints table omits unready addresses, but the EndpointSlice table does not.
    output.notes.extend(titles.contains(&"ADDRESSTYPE").then_some(Note::ReadinessUnknown));
    Ok(Some(output))
}

fn read_row(titles: &[&str], row: &str, line: usize) -> Result<Vec<EndpointSet>> {
    let error =
        |cause: &str| line_error(line, format!("{cause}; save the output of {EXPORT_COMMAND}"));
    let mut cells: Vec<&str> = row.split_whitespace().collect();
    ensure!(!cells.contains(&"+"), error("kubectl truncated this list with `+ N more...`"));
    // A service with only unready addresses has an empty cell.
    if let Some(index) = titles.iter().position(|&title| title == "ENDPOINTS")
        && cells.len() + 1 == titles.len()
        && !cells.get(index).is_some_and(|cell| cell.contains(['.', ':', '<']))
    {
        cells.insert(index, "<none>");
    }
    ensure!(cells.len() == titles.len(), error("the row does not match the header"));
    let find_cell = |title: &str| {
        let cell = cells[titles.iter().position(|&other| other == title)?];
        (!["<none>", "<unset>"].contains(&cell)).then_some(cell)
    };
    let split_cell = |title| find_cell(title).into_iter().flat_map(|cell| cell.split(','));
    let to_endpoint = |host: &str| Endpoint { line, host: host.into(), ..Endpoint::default() };
    let name = find_cell("NAME").unwrap_or_default();
    let name = name.rsplit_once('/').map_or(name, |(_kind, name)| name);

    if let Some(address_type) = find_cell("ADDRESSTYPE") {
        let service =
            qualify_service_name(find_cell("NAMESPACE"), remove_slice_suffix(name), line)?;
        let read_port = |port: Option<&str>| {
            let number = port.map(|port| parse_port_field(port, line)).transpose()?;
            Ok((format_pool_name(&service, port, address_type), number))
        };
        let no_port = find_cell("PORTS").is_none().then_some(None);
        let ports = split_cell("PORTS").map(Some).chain(no_port).map(read_port);
        let endpoints = split_cell("ENDPOINTS").map(to_endpoint).collect();
        return Ok(vec![EndpointSet { ports: ports.collect::<Result<_>>()?, endpoints }]);
    }

    let service = qualify_service_name(find_cell("NAMESPACE"), name, line)?;
    let read_address = |address: &str| {
        let port = match address.parse::<SocketAddr>() {
            Ok(address) => Some(address.port().to_string()),
            Err(_) if is_ip(address) => None,
            Err(_) => bail!(error(&format!("{} is not an address", quote_excerpt(address)))),
        };
        // The address includes its port already.
        let ports = vec![(format_pool_name(&service, port.as_deref(), ""), None)];
        Ok(EndpointSet { ports, endpoints: vec![to_endpoint(address)] })
    };
    split_cell("ENDPOINTS").map(read_address).collect()
}
