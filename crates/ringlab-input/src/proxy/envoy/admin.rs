//! Envoy's admin output: the `config_dump`, and the `/clusters` that may follow it in one file.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use serde::de::IgnoredAny;

use super::{
    field::Field,
    hosts::{self, Health, Host},
};
use crate::{text::quote_excerpt, yaml};

pub(super) const HOW_TO_DUMP: &str = "save the admin port's `/config_dump?include_eds`; under \
    Istio, `kubectl exec POD -c istio-proxy -- pilot-agent request GET 'config_dump?include_eds'`";

pub(super) const HOW_TO_ADD_CLUSTERS: &str = "append the admin port's `/clusters` output to this file, as `curl ADMIN/clusters >> FILE` does";

/// The JSON object that `text` starts with, and whatever follows it; `None` if it is not JSON.
pub(super) fn split_json(text: &str) -> Option<(&str, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let is_json = text.trim_start().starts_with('{') && values.next()?.is_ok();
    is_json.then(|| text.split_at(values.byte_offset()))
}

/// The `inner` message of each entry of the two `lists` in the dump's section of this type.
fn list_entries<'a>(
    root: Field<'a>,
    section: &str,
    lists: [&str; 2],
    inner: &str,
) -> Vec<Field<'a>> {
    let sections = root.list("configs").filter(|config| config.has_type(section));
    let entries = sections.flat_map(|section| lists.map(|list| section.list(list))).flatten();
    entries.filter_map(|entry| entry.get(inner)).collect()
}

pub(super) fn list_clusters(root: Field<'_>) -> Vec<Field<'_>> {
    list_entries(
        root,
        ".ClustersConfigDump",
        ["static_clusters", "dynamic_active_clusters"],
        "cluster",
    )
}

/// Returns the dump's bootstrap, or else `root`, which may be one.
pub(super) fn find_bootstrap(root: Field<'_>) -> Field<'_> {
    root.list("configs").find_map(|config| config.get("bootstrap")).unwrap_or(root)
}

/// The hosts that the dump gives `cluster`, with their current health.
pub(super) fn find_assignment<'a>(root: Field<'a>, cluster: Field<'a>) -> Option<Field<'a>> {
    let name = cluster.find(&["eds_cluster_config", "service_name"]).or(cluster.get("name"));
    let name = name?.text().ok()?;
    let lists = ["static_endpoint_configs", "dynamic_endpoint_configs"];
    let mut assignments =
        list_entries(root, ".EndpointsConfigDump", lists, "endpoint_config").into_iter();
    assignments.find(|it| it.get("cluster_name").is_some_and(|other| other.has_text(name)))
}

/// Puts `hosts` in the order that `/clusters` lists them for `cluster`, and takes from it which of
/// the unhealthy ones are draining.
pub(super) fn apply_clusters_output(output: &str, cluster: &str, hosts: &mut [Host]) -> Result<()> {
    let listed = match output.trim_start().starts_with('{') {
        true => parse_json_statuses(output, cluster)?,
        false => parse_text_statuses(output, cluster),
    };
    if listed.is_empty() {
        bail!(
            "what follows the dump is not `/clusters` output with the hosts of {}",
            quote_excerpt(cluster)
        );
    }
    let draining: HashSet<_> = listed.iter().filter(|host| host.1).map(|host| &host.0).collect();
    for host in hosts.iter_mut().filter(|host| draining.contains(&host.name)) {
        host.health = Health::Draining;
    }
    let order: Vec<&str> = listed.iter().map(|host| host.0.as_str()).collect();
    let cause =
        "the dump and `/clusters` list different hosts; save both again, one after the other";
    ensure!(reorder_hosts(hosts, &order), cause);
    Ok(())
}

/// Sorts `hosts` by `order` and returns true, if `order` names exactly these hosts.
pub(super) fn reorder_hosts(hosts: &mut [Host], order: &[&str]) -> bool {
    let indices: HashMap<&str, usize> = order.iter().copied().zip(0..).collect();
    let is_same =
        indices.len() == hosts.len() && hosts.iter().all(|host| indices.contains_key(&*host.name));
    if is_same {
        hosts.sort_by_key(|host| indices[&*host.name]);
    }
    is_same
}

/// Each host's address, and whether it is draining.
fn parse_text_statuses(output: &str, cluster: &str) -> Vec<(String, bool)> {
    let host = |line: &str| {
        let host_field = line.trim().strip_prefix(cluster)?.strip_prefix("::")?;
        let (address, flags) = host_field.split_once("::health_flags::")?;
        Some((address.to_owned(), flags.contains("/eds_status_draining")))
    };
    output.lines().filter_map(host).collect()
}

fn parse_json_statuses(output: &str, cluster: &str) -> Result<Vec<(String, bool)>> {
    let document = yaml::load(output)?;
    let has_text = |field: Option<Field>, text| field.is_some_and(|field| field.has_text(text));
    let statuses = Field::root(&document).list("cluster_statuses");
    let statuses = statuses.filter(|status| has_text(status.get("name"), cluster));
    let host = |host: Field| {
        let is_draining = has_text(host.find(&["health_status", "eds_health_status"]), "DRAINING");
        Ok((hosts::parse_address(host)?.0, is_draining))
    };
    statuses.flat_map(|status| status.list("host_statuses")).map(host).collect()
}
