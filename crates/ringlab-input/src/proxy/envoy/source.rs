//! Finds one cluster and its hosts in a bootstrap, a CDS file or a `config_dump`.

use anyhow::{Context, Result, bail, ensure};

use super::{
    admin::{self, HOW_TO_DUMP},
    balancer::Balancer,
    field::Field,
    hosts::{self, Host},
};
use crate::{
    proxy::pools::{PoolEntry, select_pool},
    text::{line_error, quote_excerpt},
};

/// The fields that list hosts in `/clusters` and in `istioctl proxy-config endpoint`.
const STATUS_FIELDS: &str = "cluster_statuses clusterStatuses host_statuses hostStatuses";

const CONFIG_FIELDS: &str = "static_resources staticResources dynamic_resources dynamicResources \
    lb_endpoints lbEndpoints lb_policy lbPolicy eds_cluster_config edsClusterConfig";

/// Whether `text` has a YAML or JSON key that is one of the space-separated `names`.
fn has_any_field(text: &str, names: &str) -> bool {
    names.split(' ').any(|name| {
        let mut rests = text.match_indices(name).map(|(offset, _)| &text[offset + name.len()..]);
        rests.any(|rest| rest.trim_start_matches(['"', '\'', ' ']).starts_with(':'))
    })
}

/// Whether `text` lists hosts' statuses, as the admin port's `/clusters` does.
pub(super) fn is_status_output(text: &str) -> bool {
    text.contains("::health_flags::") || has_any_field(text, STATUS_FIELDS)
}

/// Whether `text` is Envoy's configuration, or any of its admin outputs that list hosts.
pub(crate) fn matches_format(text: &str) -> bool {
    has_any_field(text, CONFIG_FIELDS) || text.contains("envoy.admin.v3.") || is_status_output(text)
}

/// One cluster, and the parts of the file that describe it.
pub(super) struct ClusterSource<'a> {
    pub(super) root: Field<'a>,
    pub(super) name: String,
    pub(super) cluster: Field<'a>,
    pub(super) assignment: Field<'a>,
    pub(super) hosts: Vec<Host<'a>>,
    /// Whether the hosts are sorted by locality, as in a dump, rather than in the ring's order.
    pub(super) is_order_unknown: bool,
    /// Whether draining hosts are shown as unhealthy, as in a dump.
    pub(super) is_draining_unknown: bool,
}

impl<'a> ClusterSource<'a> {
    /// Finds the cluster called `requested`, or else the only one that hashes.
    pub(super) fn find(root: Field<'a>, requested: Option<&str>, is_json: bool) -> Result<Self> {
        let clusters = list_clusters(root);
        ensure!(!clusters.is_empty(), "it defines no Envoy cluster; {HOW_TO_DUMP}");
        let create_entry = |content: Field<'a>| {
            let line = content.line;
            let name = content.get("name");
            let name = name.with_context(|| line_error(line, "this cluster has no `name`"))?;
            let is_hashed = Balancer::parse(content).is_ok();
            Ok(PoolEntry { name: name.text()?.into(), line, is_hashed, content })
        };
        let entries = clusters.into_iter().map(create_entry).collect::<Result<_>>()?;
        let PoolEntry { name, line, content: cluster, .. } =
            select_pool("cluster", entries, requested)?;

        let misplaced =
            ["<<", "minimum_ring_size", "maximum_ring_size", "table_size", "hash_function"];
        if let Some(field) = misplaced.into_iter().find_map(|name| cluster.get(name)) {
            bail!(field.error("is not a field of a cluster; write each setting in its own block"));
        }

        let (written, dumped) =
            (cluster.get("load_assignment"), admin::find_assignment(root, cluster));
        let Some(assignment) = dumped.or(written) else {
            let name = quote_excerpt(&name);
            bail!(line_error(
                line,
                format!("the hosts of {name} are not in this file; {HOW_TO_DUMP}")
            ));
        };
        let mut hosts = hosts::parse_hosts(assignment, is_json)?;
        let mut is_order_unknown = dumped.is_some();
        if let (Some(written), Some(_)) = (written, dumped) {
            let listed = hosts::parse_hosts(written, is_json)?;
            let order: Vec<&str> = listed.iter().map(|host| host.name.as_str()).collect();
            is_order_unknown = !admin::reorder_hosts(&mut hosts, &order);
        }
        let is_draining_unknown = dumped.is_some();
        Ok(Self { root, name, cluster, assignment, hosts, is_order_unknown, is_draining_unknown })
    }
}

fn list_clusters(root: Field<'_>) -> Vec<Field<'_>> {
    let resources = root.list("resources").filter(|resource| resource.has_type(".Cluster"));
    let mut clusters: Vec<_> =
        root.get("static_resources").unwrap_or(root).list("clusters").collect();
    clusters.extend(resources.chain(root.items()).chain(admin::list_clusters(root)));
    clusters.extend(root.get("load_assignment").map(|_| root));
    clusters
}
