//! Finds what is hashed for a cluster: its `hash_policy`, or a Redis proxy's keys.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use super::{balancer::Balancer, field::Field, key::Key, source::ClusterSource};
use crate::{proxy::note::Note, text::line_error};

/// Returns the keys of the routes to a cluster. The set is empty if the file does not show them.
pub(super) fn find_keys(
    source: &ClusterSource,
    balancer: Option<Balancer>,
    notes: &mut Vec<Note>,
) -> Result<BTreeSet<Key>> {
    let own_key = parse_policies(&find_own_policies(source.cluster, balancer))?;
    let (mut keys, mut unhashed_line, mut redis_line) = (BTreeSet::new(), None, None);
    let mut unvisited = vec![source.root];
    while let Some(field) = unvisited.pop() {
        if field.has_type(".RedisProxy") {
            if let Some(key) = parse_redis_proxy(field, &source.name)? {
                keys.insert(key);
                redis_line = Some(field.line);
            }
        } else if routes_to_cluster(field, &source.name) {
            let policies: Vec<_> = field.list("hash_policy").collect();
            let key = if own_key.is_some() { own_key.clone() } else { parse_policies(&policies)? };
            unhashed_line = unhashed_line.or(key.is_none().then_some(field.line));
            keys.extend(key);
        }
        unvisited.extend(field.fields().chain(field.items()));
    }

    if let Some(line) = redis_line {
        let cause = "this `redis_proxy` hashes keys differently from another listener of the same \
                     cluster; keep one, in a copy";
        ensure!(keys.len() == 1, line_error(line, cause));
    }
    if let Some(line) = unhashed_line.filter(|_| balancer.is_some()) {
        let cause =
            "no route to this cluster has a `hash_policy`, so Envoy picks hosts at random; add one";
        ensure!(!keys.is_empty(), line_error(line, cause));
        notes.push(Note::RouteWithoutHashPolicy { line });
    }
    Ok(if keys.is_empty() { own_key.into_iter().collect() } else { keys })
}

/// Returns the cluster's own `hash_policy` list, which overrides those of its routes.
fn find_own_policies<'a>(cluster: Field<'a>, balancer: Option<Balancer<'a>>) -> Vec<Field<'a>> {
    if let Some(policies) = balancer.and_then(|it| it.find_hashing_field("hash_policy")) {
        return policies.items().collect();
    }
    let protocols = cluster.get("typed_extension_protocol_options");
    let protocols = protocols.into_iter().flat_map(Field::fields);
    protocols.flat_map(|options| options.list("hash_policy")).collect()
}

/// Whether `field` is a route action or a TCP proxy that leads to the cluster `name`.
fn routes_to_cluster(field: Field, name: &str) -> bool {
    if !field.is_named("route") && !field.has_type(".TcpProxy") {
        return false;
    }
    let weighted = field.get("weighted_clusters").into_iter().flat_map(|it| it.list("clusters"));
    let mut targets = weighted.filter_map(|target| target.get("name")).chain(field.get("cluster"));
    targets.any(|target| target.has_text(name))
}

/// Returns what `proxy` hashes, if it has a route to the cluster `name`.
fn parse_redis_proxy(proxy: Field, name: &str) -> Result<Option<Key>> {
    let Some(table) = proxy.get("prefix_routes") else { return Ok(None) };
    let routes = table.list("routes").chain(table.get("catch_all_route"));
    let leads_here = |route: &Field| route.get("cluster").is_some_and(|it| it.has_text(name));
    let routes: Vec<_> = routes.filter(leads_here).collect();
    for route in &routes {
        let remove_prefix = route.get("remove_prefix");
        let remove_prefix = remove_prefix.filter(|flag| !matches!(flag.parse_bool(), Ok(false)));
        if let Some(rewrite) = route.get("key_formatter").or(remove_prefix) {
            bail!(rewrite.error(REWRITE_NOT_APPLIED));
        }
    }
    let uses_tags = proxy.parse_flag(&["settings", "enable_hashtagging"])?;
    Ok((!routes.is_empty()).then_some(if uses_tags { Key::RedisHashTag } else { Key::Redis }))
}

const REWRITE_NOT_APPLIED: &str =
    "modifies the key, and ringlab does not apply it; remove it in a copy, and give modified keys";

/// Returns what a `hash_policy` list hashes; `None` if it is empty.
fn parse_policies(policies: &[Field]) -> Result<Option<Key>> {
    let Some(&first) = policies.first() else { return Ok(None) };
    let cause = "combines several hashes, which is not reproduced; keep one, in a copy";
    ensure!(policies.len() == 1 || first.parse_flag(&["terminal"])?, first.error(cause));
    if let Some(rewrite) = first.find(&["header", "regex_rewrite"]) {
        bail!(rewrite.error(REWRITE_NOT_APPLIED));
    }
    let find_text = |path| first.find(path).map(Field::text).transpose();
    Ok(Some(if let Some(name) = find_text(&["header", "header_name"])? {
        Key::Header(name.to_ascii_lowercase())
    } else if let Some(name) = find_text(&["cookie", "name"])? {
        Key::Cookie(name.into())
    } else if let Some(name) = find_text(&["query_parameter", "name"])? {
        Key::Parameter(name.into())
    } else if first.parse_flag(&["connection_properties", "source_ip"])?
        || first.get("source_ip").is_some()
    {
        Key::SourceIp
    } else {
        bail!(first.error(
            "is reproduced for a header, a cookie, a query parameter or the source address, and \
             this is none of them"
        ))
    }))
}
