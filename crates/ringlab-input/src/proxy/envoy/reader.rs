//! Reads one cluster of an Envoy file.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail, ensure};
use ringlab_catalog::Spec;
use ringlab_compat::{EnvoyGroup, EnvoyHash};
use ringlab_core::Node;

use super::{
    admin::{self, HOW_TO_ADD_CLUSTERS, HOW_TO_DUMP},
    balancer::Balancer,
    cluster::{EnvoyCluster, RING},
    field::Field,
    hosts::{self, Host},
    key::Key,
    routes, settings,
    source::{ClusterSource, is_status_output},
};
use crate::{
    node_list_builder::NodeListBuilder,
    proxy::{
        config::ProxyConfig, note::Note, parse_options::ParseOptions,
        template::prefer_template_error,
    },
    yaml,
};

pub(crate) fn parse(text: &str, options: &ParseOptions) -> Result<ProxyConfig> {
    let json = admin::split_json(text);
    let (body, clusters_output) = json.unwrap_or((text, ""));
    ensure!(
        !is_status_output(body),
        "this output lists Envoy's hosts, but neither the algorithm nor any hash_key; {HOW_TO_DUMP}"
    );
    let document = yaml::load(body).map_err(|error| prefer_template_error(body, error))?;
    let root = Field::root(&document);
    let mut source = ClusterSource::find(root, options.pool.as_deref(), json.is_some())?;
    if !clusters_output.trim().is_empty() {
        admin::apply_clusters_output(clusters_output, &source.name, &mut source.hosts)?;
        (source.is_order_unknown, source.is_draining_unknown) = (false, false);
    }
    let groups = hosts::parse_groups(source.assignment, &source.hosts)?;
    let mut nodes = create_nodes(&source.hosts, &groups)?;
    let priorities = groups.iter().filter(|group| !group.hosts.is_empty()).map(|it| it.priority);
    let level_count = priorities.collect::<BTreeSet<_>>().len();

    let mut notes = Vec::new();
    let mut cluster = EnvoyCluster {
        is_istio: settings::is_istio(&source),
        failure_detection: settings::parse_failure_detection(source.cluster)?,
        ..EnvoyCluster::default()
    };
    match settings::parse_settings(&source, groups, &nodes, &mut notes) {
        Ok(settings) => cluster.settings = settings,
        Err(cause) => cluster.unsupported_reason = Some(format!("{cause:#}")),
    }
    let spec = read_method(&source, &nodes, &mut cluster, &mut notes);
    notes.extend((level_count > 1).then_some(Note::OwnerPerClientZone { level_count }));
    if spec.is_ok() && !nodes.is_empty() && cluster.settings.panics(&nodes) {
        notes.push(Note::PanicMode);
        // With several levels, health still determines their loads.
        if level_count == 1 {
            nodes = nodes.into_iter().map(Node::up).collect();
        }
    }
    Ok(ProxyConfig::new(nodes, cluster, spec, notes))
}

/// If the hosts are in several localities, each is a zone. It is named by its `zone` field if those
/// are distinct, and otherwise as `region/zone/sub_zone`.
fn create_nodes(hosts: &[Host], groups: &[EnvoyGroup]) -> Result<Vec<Node>> {
    let find_locality = |host: &Host| groups[host.group_index].locality.clone().unwrap_or_default();
    let localities: BTreeSet<_> = hosts.iter().map(find_locality).collect();
    let short_names: BTreeSet<&str> = localities.iter().map(|it| it.zone.as_str()).collect();
    let uses_short_names = short_names.len() == localities.len() && !short_names.contains("");
    let has_zones = localities.len() > 1 && !localities.contains(&Default::default());
    let zones: HashMap<usize, String> = (groups.iter().enumerate())
        .filter_map(|(index, group)| Some((index, group.locality.as_ref().filter(|_| has_zones)?)))
        .map(|(index, it)| (index, if uses_short_names { it.zone.clone() } else { it.to_string() }))
        .collect();

    let mut builder = NodeListBuilder::default();
    for host in hosts {
        let node = match zones.get(&host.group_index) {
            Some(zone) => host.to_node().in_zone(zone),
            None => host.to_node(),
        };
        builder.add(node, host.line)?;
    }
    Ok(builder.nodes)
}

/// Sets how `cluster` hashes, and returns its algorithm.
fn read_method(
    source: &ClusterSource,
    nodes: &[Node],
    cluster: &mut EnvoyCluster,
    notes: &mut Vec<Note>,
) -> Result<Spec> {
    // These apply under --algo too, so they are read even if the cluster does not hash.
    let balancer = Balancer::parse(source.cluster);
    let keys = routes::find_keys(source, balancer.as_ref().ok().copied(), notes);
    cluster.keys = keys.as_ref().cloned().unwrap_or_default();
    if cluster.keys.iter().any(Key::is_redis) {
        cluster.settings.key_hash = EnvoyHash::MurmurHash2;
    }
    cluster.typed_policy_lines = source
        .cluster
        .get("load_balancing_policy")
        .map(|_| balancer.as_ref().map_or_default(|balancer| balancer.format_shared_fields()));

    let balancer = balancer?;
    cluster.lacks_route = keys?.is_empty();
    let spec = balancer.parse_spec()?;
    balancer.ensure_no_subsets()?;
    if let Some(factor) = balancer.find_hashing_field("hash_balance_factor") {
        factor.parse_number(100, u32::MAX)?;
        cluster.has_balance_factor = true;
        notes.push(Note::BoundedLoad { line: factor.line });
    }
    if let Some(reason) = &cluster.unsupported_reason {
        bail!("{reason}");
    }
    let needs_order = spec.algo().name == RING
        && cluster.to_settings(&spec).ring_depends_on_locality_order(nodes);
    ensure!(
        !(needs_order && source.is_order_unknown),
        "this ring depends on the order of its hosts, which a dump loses; {HOW_TO_ADD_CLUSTERS}"
    );
    Ok(spec)
}
