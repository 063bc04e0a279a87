//! The Rust code that builds a recommended ring.

use ringlab_catalog::{KeyHash, Spec};
use ringlab_core::Node;
use ringlab_input::{RingConfig, identifier};

/// The most nodes that are written out.
const MAX_LITERAL_NODE_COUNT: usize = 16;

pub(super) fn create_rust_snippet(
    config: &RingConfig,
    nodes: &[Node],
    replica_count: usize,
) -> String {
    let algo = config.algo();
    let is_direct = config.spec.key_hash() == Some(KeyHash::default()) && !algo.is_preset;
    let (package, ring_type) =
        if is_direct { (algo.package, algo.ring_type) } else { ("ringlab-catalog", "AnyRing") };
    // A default table rejects a cluster that a table of the same explicit size accepts.
    let default_sized = Spec::new(algo).sized_for(nodes.len());
    let is_explicit = |name, value: &str| {
        [&Spec::new(algo), &default_sized].iter().any(|default| default.word(name) != value)
    };
    let setting = config.spec.settings().find(|(setting, value)| is_explicit(setting.name, value));
    let constructor = match setting {
        _ if !is_direct => format!("{:?}.parse::<AnyRing>()?.with_nodes", config.to_string()),
        Some((setting, value)) => {
            format!("{ring_type}::with_{}({value})?.with_nodes", identifier(setting))
        }
        None => format!("{ring_type}::from_nodes"),
    };

    let is_zoned = replica_count > 1 && nodes.iter().any(|node| node.zone().is_some());
    let dependency = |package| format!("{package} = {{ path = \"../ringlab/crates/{package}\" }}");
    let mut lines = vec![dependency(package) + "  # your checkout"];
    lines.extend(is_zoned.then(|| dependency("ringlab-zones")));
    lines.push(format!("\nuse {}::{{Ring, {ring_type}}};", package.replace('-', "_")));
    if is_zoned {
        lines.push("use ringlab_zones::{Node, Zoned};".into());
        lines.push("let nodes = cluster.map(|(name, weight, zone)| Node::weighted(name, weight).in_zone(zone));".into());
        lines.push(format!("let ring = Zoned::new({constructor}(nodes)?)?;"));
    } else {
        lines.push(format!("let ring = {constructor}({})?;", format_nodes(nodes)));
    }
    lines.extend(
        (replica_count > 1)
            .then(|| format!("let replicas = ring.get_copies::<{replica_count}>(key)?;")),
    );
    lines.join("\n")
}

fn format_nodes(nodes: &[Node]) -> String {
    let nodes: Vec<&Node> = nodes.iter().filter(|node| !node.is_down()).collect();
    let has_weights = nodes.iter().any(|node| node.weight() != 1);
    if !has_weights
        && nodes.iter().enumerate().all(|(index, node)| node.name() == index.to_string())
    {
        return format!("(0..{}).map(|index| index.to_string())", nodes.len());
    }
    if nodes.len() > MAX_LITERAL_NODE_COUNT {
        return if has_weights { "names_and_weights" } else { "names" }.into();
    }
    let format_node = |node: &&Node| match has_weights {
        true => format!("({:?}, {}),", node.name(), node.weight()),
        false => format!("{:?},", node.name()),
    };
    let format_line = |nodes: &[&Node]| nodes.iter().map(format_node).collect::<Vec<_>>().join(" ");
    format!("[\n    {}\n]", nodes.chunks(3).map(format_line).collect::<Vec<_>>().join("\n    "))
}
