//! The setting of a candidate that improves its balance as it grows.

use anyhow::{Result, ensure};
use ringlab_catalog::{Setting, Values};
use ringlab_core::{CELLS_PER_NODE, total_weight};
use ringlab_input::{ConfigVariant, TuningParameter};
use ringlab_measure::ArcCount;
use ringlab_vnode::MAX_POINTS;

use crate::candidate::Candidate;

/// A slot table's shares vary like those of a ring with two arcs a slot, but with heavier tails. At
/// this value, under 5% of clusters exceeded the predicted max/mean load, from 2 to 1,000 nodes and
/// from 128 to 40,000 slots a node.
const ARCS_PER_SLOT: f64 = 1.6;

/// Returns the lowest useful value of the tuning parameter of `candidate`, and that parameter.
pub(crate) fn find_parameter(candidate: &Candidate) -> Result<Option<(u32, TuningParameter)>> {
    let Some(config) = candidate.config().cloned() else { return Ok(None) };
    let nodes = candidate.cluster.nodes().to_vec();
    if config.variants(&nodes).is_some() {
        let parameter = config.tuning_parameter(&nodes);
        return Ok(parameter.map(|parameter| (parameter.current, parameter)));
    }
    let Some(&Setting { name, values: Values::Number { round_up, .. } }) =
        config.algo().size_setting()
    else {
        return Ok(None);
    };
    let (node_count, weight) = (candidate.cluster.live_count() as u32, total_weight(&nodes));
    let added_weight = u64::from(candidate.cluster.median_weight());
    let (min, max) = match name {
        // The ring must have room for one more node.
        Setting::VNODES => (1, (MAX_POINTS as u64 / (weight + added_weight)) as u32),
        Setting::TABLE_SIZE => (round_up(node_count * CELLS_PER_NODE), round_up(u32::MAX)),
        _ => (1, round_up(u32::MAX)),
    };
    ensure!(max > 0, "a total weight of {weight} leaves no room in a ring; scale the weights down");
    let arcs_per_unit = match config.algo().name {
        "vnode" => Some(ArcCount::new(weight as f64, 32)),
        "slots" => Some(ArcCount::new(ARCS_PER_SLOT, 64)),
        _ => None,
    };
    let current = config.spec.value(name);
    let create_variant = move |value| {
        let config = config.clone().with_size(value);
        let (title, nodes) = (config.to_string(), nodes.clone());
        Ok(ConfigVariant { title, config, nodes, configuration: String::new() })
    };
    Ok(Some((
        min,
        TuningParameter::new(name, current, max, round_up, arcs_per_unit, create_variant),
    )))
}
