//! Reads the settings of a cluster that apply to either algorithm.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::{Result, bail, ensure};
use ringlab_compat::{Envoy, EnvoyGroup, EnvoyMaglevRing};
use ringlab_core::{Node, Ring};

use super::{
    admin::{self, HOW_TO_ADD_CLUSTERS, HOW_TO_DUMP},
    balancer::Balancer,
    cluster::FailureDetection,
    field::Field,
    hosts::{self, Health},
    source::ClusterSource,
};
use crate::{proxy::note::Note, text::line_error};

const CLUSTER_TYPES: [&str; 5] = ["STATIC", "STRICT_DNS", "LOGICAL_DNS", "EDS", "ORIGINAL_DST"];

const DEFAULT_MAX_EJECTION_PERCENT: u32 = 10;

pub(super) fn parse_settings(
    source: &ClusterSource,
    groups: Vec<EnvoyGroup>,
    nodes: &[Node],
    notes: &mut Vec<Note>,
) -> Result<Envoy> {
    let &ClusterSource { root, cluster, assignment, .. } = source;
    parse_cluster_type(cluster)?;
    let balancer = Balancer::parse(cluster).ok();
    let uses_hostnames = balancer.map_or(Ok(false), Balancer::uses_hostnames)?;
    let locality_weighting = balancer.and_then(Balancer::find_locality_weighting);
    if let Some(weighting) = locality_weighting {
        let cause = "gives keys only to groups with a `locality` and a `load_balancing_weight`, and \
                     none has both; add them";
        let is_weighted = |group: &EnvoyGroup| group.locality.is_some() && group.weight.is_some();
        ensure!(groups.iter().any(is_weighted), weighting.error(cause));
    }
    let threshold = cluster.find(&["common_lb_config", "healthy_panic_threshold"]);
    let factor = assignment.find(&["policy", "overprovisioning_factor"]);
    let local_locality = admin::find_bootstrap(root).find(&["node", "locality"]);
    let default = Envoy::default();
    let settings = Envoy {
        hash_keys: Arc::new(find_hashed_names(source, uses_hostnames, notes)?),
        panic_threshold: threshold.map_or(Ok(default.panic_threshold), Field::parse_percent)?,
        draining: Arc::new(list_hosts(source, Health::Draining).collect()),
        degraded: Arc::new(list_hosts(source, Health::Degraded).collect()),
        overprovisioning_factor: factor
            .map_or(Ok(default.overprovisioning_factor), |it| it.parse_number(1, u32::MAX))?,
        weighted_priority_health: assignment.parse_flag(&["policy", "weighted_priority_health"])?,
        locality_weighted: locality_weighting.is_some(),
        sums_locality_weights: is_istio(source) && has_summed_weights(&groups, nodes),
        local_locality: local_locality.map(hosts::parse_locality).transpose()?,
        groups: groups.into(),
        ..default
    };
    // The smallest table is enough to find what Envoy rejects in the hosts themselves.
    EnvoyMaglevRing::new(Envoy { table_size: 2, ..settings.clone() }).with_nodes(nodes)?;
    check_health(source, &settings, nodes, notes)?;
    Ok(settings)
}

/// Istio names a cluster `direction|port|subset|host`.
pub(super) fn is_istio(source: &ClusterSource) -> bool {
    source.name.matches('|').count() == 3
}

/// Whether each group has its own locality, whose weight is the sum of its hosts' weights.
fn has_summed_weights(groups: &[EnvoyGroup], nodes: &[Node]) -> bool {
    let weights: BTreeMap<&str, u64> =
        nodes.iter().map(|node| (node.name(), node.listed_weight().into())).collect();
    let mut localities = BTreeSet::new();
    groups.iter().all(|group| {
        let sum = group.hosts.iter().filter_map(|name| weights.get(name.as_str())).sum();
        let is_first = localities.insert((group.priority, &group.locality));
        is_first && group.weight.map(u64::from) == Some(sum)
    })
}

fn list_hosts(source: &ClusterSource, health: Health) -> impl Iterator<Item = String> {
    source.hosts.iter().filter(move |host| host.health == health).map(|host| host.name.clone())
}

pub(super) fn parse_failure_detection(cluster: Field) -> Result<FailureDetection> {
    if cluster.list("health_checks").next().is_some() {
        return Ok(FailureDetection::HealthChecks);
    }
    let Some(outlier_detection) = cluster.get("outlier_detection") else {
        let has_control_plane = matches!(parse_cluster_type(cluster), Ok("EDS"));
        return Ok(if has_control_plane {
            FailureDetection::Unknown
        } else {
            FailureDetection::Disabled
        });
    };
    let percent = outlier_detection.get("max_ejection_percent");
    Ok(FailureDetection::OutlierDetection {
        max_ejection_percent: percent
            .map_or(Ok(DEFAULT_MAX_EJECTION_PERCENT), |percent| percent.parse_number(0, 100))?,
        always_eject_one_host: outlier_detection.parse_flag(&["always_eject_one_host"])?,
    })
}

fn parse_cluster_type(cluster: Field) -> Result<&'static str> {
    const NOT_REPRODUCED: &str =
        "discovers its hosts in a way that is not reproduced; list them as STATIC, in a copy";
    if let Some(custom) = cluster.get("cluster_type") {
        bail!(custom.error(NOT_REPRODUCED));
    }
    let Some(field) = cluster.get("type") else { return Ok("STATIC") };
    match field.parse_enum(&CLUSTER_TYPES)? {
        name @ ("LOGICAL_DNS" | "ORIGINAL_DST") => {
            bail!(field.error(&format!("{name} {NOT_REPRODUCED}")))
        }
        name => Ok(name),
    }
}

/// Returns, by node name, the text that is hashed for each host whose address is not.
fn find_hashed_names(
    source: &ClusterSource,
    uses_hostnames: bool,
    notes: &mut Vec<Note>,
) -> Result<BTreeMap<String, String>> {
    let mut hashed_names = BTreeMap::new();
    for host in &source.hosts {
        match (host.hash_key.or(host.hostname.filter(|_| uses_hostnames)), host.dns_name) {
            (Some(hashed), _) => drop(hashed_names.insert(host.name.clone(), hashed.to_owned())),
            (None, Some(name)) => {
                let cause =
                    format!("Envoy hashes the addresses behind {name}, which are not in the file");
                bail!(line_error(host.line, format!("{cause}; {HOW_TO_DUMP}")));
            }
            (None, None) if uses_hostnames => bail!(line_error(
                host.line,
                "`use_hostname_for_hashing` is on, but this host has no `hostname`; give it one"
            )),
            (None, None) => {}
        }
    }
    let host_name = source.hosts.iter().find_map(|host| host.dns_name);
    notes.extend(host_name.map(|name| Note::OneAddressAssumed { host_name: name.into() }));
    Ok(hashed_names)
}

/// Fails if the file does not determine whether Envoy is in panic mode, or what it then does.
fn check_health(
    source: &ClusterSource,
    settings: &Envoy,
    nodes: &[Node],
    notes: &mut Vec<Note>,
) -> Result<()> {
    let panics = settings.panics(nodes);
    let path = ["common_lb_config", "zone_aware_lb_config", "fail_traffic_on_panic"];
    if let Some(flag) = source.cluster.find(&path).filter(|_| panics) {
        let cause = "is not reproduced, and Envoy is in panic mode; remove it in a copy";
        ensure!(!flag.parse_bool()?, flag.error(cause));
    }
    if source.is_draining_unknown {
        let draining = Arc::new(list_hosts(source, Health::Unhealthy).collect());
        let if_draining = Envoy { draining, ..settings.clone() };
        ensure!(
            panics == if_draining.panics(nodes),
            "whether Envoy is in panic mode depends on which hosts are draining, and a dump shows \
             them as unhealthy; {HOW_TO_ADD_CLUSTERS}"
        );
        let changes_loads = settings.priority_loads(nodes) != if_draining.priority_loads(nodes);
        notes.extend(changes_loads.then_some(Note::DrainingUnknown));
    }
    Ok(())
}
