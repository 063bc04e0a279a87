//! The common model of service discovery output, and its conversion to a node list.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail, ensure};

use crate::{
    node_list::{
        address::{join_port, parse_port_number},
        columns::{ColumnSelection, Record, read_records},
        list::{Layout, NodeList},
        rows::Cell,
    },
    proxy::Note,
    text::line_error,
};

const ADDRESS_COLUMN: &str = "address";
const WEIGHT_COLUMN: &str = "weight";
pub(super) const ZONE_COLUMN: &str = "zone";

/// The number of pool names that an error message lists.
const MAX_LISTED_POOLS: usize = 20;

/// One instance of a service.
#[derive(Default)]
pub(super) struct Endpoint {
    pub(super) line: usize,
    pub(super) host: String,
    /// Empty if the source has no weights.
    pub(super) weight: String,
    pub(super) is_down: bool,
    /// Further columns, for `--zones` and `--name-column`.
    pub(super) labels: Vec<(String, String)>,
}

/// Endpoints that listen on the same ports.
pub(super) struct EndpointSet {
    /// The pool name and number of each port. A name has the form `[namespace/]service[:port]`.
    pub(super) ports: Vec<(String, Option<u16>)>,
    pub(super) endpoints: Vec<Endpoint>,
}

pub(in crate::node_list) struct DiscoveryOutput {
    layout: Layout,
    sets: Vec<EndpointSet>,
    pub(super) notes: Vec<Note>,
}

impl DiscoveryOutput {
    pub(super) fn new(layout: Layout, sets: Vec<EndpointSet>) -> Self {
        Self { layout, sets, notes: Vec::new() }
    }

    /// Returns the nodes of `pool`, which is optional if there is only one.
    pub(in crate::node_list) fn into_node_list(
        self,
        pool: Option<&str>,
        selection: ColumnSelection,
    ) -> Result<NodeList> {
        let endpoints = self.collect_endpoints(self.select_pool(pool)?);
        ensure!(!endpoints.is_empty(), "the service has no endpoints; give at least one");
        let has_zone = |endpoint: &Endpoint| endpoint.labels.iter().any(|it| it.0 == ZONE_COLUMN);
        let has_zones = self.layout == Layout::Kubernetes
            && endpoints.iter().all(|(_, endpoint)| has_zone(endpoint));
        let selection = ColumnSelection {
            name: selection.name.or(Some(ADDRESS_COLUMN)),
            zone: selection.zone.or(has_zones.then_some(ZONE_COLUMN)),
        };
        let records = endpoints.iter().map(|(address, endpoint)| to_record(address, endpoint));
        let mut list = read_records(records.collect(), selection)?;
        for (entry, (_, endpoint)) in list.entries.iter_mut().zip(&endpoints) {
            entry.is_down = endpoint.is_down;
        }
        Ok(NodeList { notes: self.notes, ..list.into_node_list(self.layout)? })
    }

    /// Returns the full name of the pool that `requested` identifies. It may omit the namespace and
    /// the port.
    fn select_pool(&self, requested: Option<&str>) -> Result<&str> {
        let sets = self.sets.iter().filter(|set| !set.endpoints.is_empty());
        let names: BTreeSet<&str> = sets.flat_map(|set| &set.ports).map(|port| &*port.0).collect();
        let find_matches = |is_match: &dyn Fn(&str, &str) -> bool| -> Vec<&str> {
            let matches_name = |name: &&str| {
                let unqualified = name.split_once('/').map_or(*name, |(_, rest)| rest);
                requested.is_none_or(|it| is_match(name, it) || is_match(unqualified, it))
            };
            names.iter().copied().filter(matches_name).collect()
        };
        let mut matches = find_matches(&|name, requested| name == requested);
        if matches.is_empty() {
            matches = find_matches(&|name, requested| {
                name.strip_prefix(requested).is_some_and(|rest| rest.starts_with(':'))
            });
        }
        match (&matches[..], requested) {
            ([name], _) => Ok(name),
            ([], Some(requested)) if !names.is_empty() => bail!(
                "no service with endpoints is named {requested:?}; --pool takes one of: {}",
                join_pool_names(&Vec::from_iter(names))
            ),
            ([], _) => bail!("no service has any endpoints; give at least one"),
            _ => bail!(
                "the file has several services or ports; select one with --pool: {}",
                join_pool_names(&matches)
            ),
        }
    }

    /// Returns each address of `pool` once, in file order. Kubernetes may list an address in two
    /// slices, in which case it is up if either says so.
    fn collect_endpoints(&self, pool: &str) -> Vec<(String, &Endpoint)> {
        let mut endpoints: Vec<(String, &Endpoint)> = Vec::new();
        let mut index_by_address = HashMap::new();
        for set in &self.sets {
            let Some(&(_, port)) = set.ports.iter().find(|(name, _)| name == pool) else {
                continue;
            };
            for endpoint in &set.endpoints {
                let host = &endpoint.host;
                let address = port.map_or_else(|| host.clone(), |port| join_port(host, port));
                let index = *index_by_address.entry(address.clone()).or_insert(endpoints.len());
                match endpoints.get_mut(index) {
                    None => endpoints.push((address, endpoint)),
                    Some((_, earlier)) if earlier.is_down => *earlier = endpoint,
                    Some(_) => {}
                }
            }
        }
        endpoints
    }
}

fn to_record<'a>(address: &str, endpoint: &'a Endpoint) -> Record<'a> {
    let is_reserved = |title: &str| {
        [ADDRESS_COLUMN, WEIGHT_COLUMN, "port"].iter().any(|it| it.eq_ignore_ascii_case(title))
    };
    let labels = endpoint.labels.iter().filter(|(title, _)| !is_reserved(title));
    let mut fields = vec![
        (ADDRESS_COLUMN, Cell::unquoted(address)),
        (WEIGHT_COLUMN, Cell::unquoted(&endpoint.weight)),
    ];
    fields.extend(labels.map(|(title, value)| (title.as_str(), Cell::unquoted(value))));
    (endpoint.line, fields)
}

fn join_pool_names(names: &[&str]) -> String {
    match names.split_at_checked(MAX_LISTED_POOLS) {
        Some((listed, [_, ..])) => format!("{}, …", listed.join(", ")),
        _ => names.join(", "),
    }
}

pub(super) fn parse_port_field(text: &str, line: usize) -> Result<u16> {
    parse_port_number(text).map_err(|cause| line_error(line, cause))
}
