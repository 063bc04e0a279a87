//! Reads DNS SRV records (RFC 2782) as `dig`, `dig +short`, `host` and `nslookup` print them.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::endpoint::{DiscoveryOutput, Endpoint, EndpointSet};
use crate::{
    node_list::list::Layout,
    text::{content_lines, is_digits, line_error},
};

struct SrvRecord<'a> {
    line: usize,
    /// The queried name, which `dig +short` omits.
    service: &'a str,
    priority: u16,
    weight: u16,
    port: u16,
    target: &'a str,
}

/// Returns `None` if `text` has no SRV record.
pub(super) fn parse(text: &str) -> Result<Option<DiscoveryOutput>> {
    let lines = || {
        let uncommented = content_lines(text).map(|(line, row)| (line, remove_comment(row)));
        uncommented.filter(|(_, row)| !row.is_empty())
    };
    // `dig +short` prints only record data, after the names of any CNAME chain.
    let data_lines = || lines().skip_while(|(_, row)| row.ends_with('.') && !row.contains(' '));
    let is_short =
        data_lines().next().is_some_and(|(line, row)| parse_data(line, "", row).is_some());
    let candidates: Vec<_> = match is_short {
        true => data_lines().map(|(line, row)| (line, ("", row))).collect(),
        false => lines().filter_map(|(line, row)| Some((line, split_record(row)?))).collect(),
    };
    let records: Vec<_> =
        candidates.iter().map(|&(line, (service, data))| parse_data(line, service, data)).collect();
    if records.iter().all(Option::is_none) {
        return Ok(None);
    }
    if let Some(index) = records.iter().position(Option::is_none) {
        let cause = "expected an SRV record's priority, weight, port and target, such as `0 10 \
                     11211 cache-a.example.com.`";
        bail!(line_error(candidates[index].0, cause));
    }
    let sets = to_endpoint_sets(&Vec::from_iter(records.into_iter().flatten()))?;
    Ok(Some(DiscoveryOutput::new(Layout::Srv, sets)))
}

fn remove_comment(row: &str) -> &str {
    row.split([';', '#']).next().unwrap_or_default().trim()
}

/// Splits a line of `dig`, `host` or `nslookup` into the queried name and the record data.
fn split_record(row: &str) -> Option<(&str, &str)> {
    let markers = ["has SRV record", "service =", "SRV"];
    let (before, data) = markers.iter().find_map(|marker| row.split_once(marker))?;
    let service = before.split_whitespace().next()?;
    let is_data = data.starts_with(char::is_whitespace)
        && data.split_whitespace().next().is_some_and(is_digits);
    // A DNSSEC signature names the record type that it covers.
    let is_record = is_data && before.ends_with(char::is_whitespace) && !before.contains("RRSIG");
    is_record.then_some((service.trim_suffix('.'), data))
}

fn parse_data<'a>(line: usize, service: &'a str, data: &'a str) -> Option<SrvRecord<'a>> {
    let mut fields = data.split_whitespace();
    let mut parse_number = || fields.next()?.parse().ok();
    let (priority, weight, port) = (parse_number()?, parse_number()?, parse_number()?);
    let target = fields.next().filter(|target| !is_digits(target))?.trim_suffix('.');
    fields.next().is_none().then_some(SrvRecord { line, service, priority, weight, port, target })
}

/// Clients use only the lowest priority, so the other targets are down. If all weights of a priority
/// are 0, its targets are equal.
fn to_endpoint_sets(records: &[SrvRecord]) -> Result<Vec<EndpointSet>> {
    let (mut min_priorities, mut max_weights) = (HashMap::new(), HashMap::new());
    for &SrvRecord { service, priority, weight, .. } in records {
        let min_priority = min_priorities.entry(service).or_insert(priority);
        *min_priority = priority.min(*min_priority);
        let max_weight = max_weights.entry((service, priority)).or_insert(weight);
        *max_weight = weight.max(*max_weight);
    }
    let to_set = |&SrvRecord { line, service, priority, weight, port, target }| {
        let cause = "the target `.` means that the service is not available; query another name";
        ensure!(!target.is_empty(), line_error(line, cause));
        let weight = if max_weights[&(service, priority)] == 0 { 1 } else { weight };
        let endpoint = Endpoint {
            line,
            host: target.into(),
            weight: weight.to_string(),
            is_down: priority > min_priorities[service],
            labels: Vec::new(),
        };
        Ok(EndpointSet { ports: vec![(service.into(), Some(port))], endpoints: vec![endpoint] })
    };
    records.iter().map(to_set).collect()
}
