//! Selects the candidates that `compare`, `tune` and `fail` measure.

use anyhow::{Result, bail, ensure};
use ringlab_catalog::{Algorithm, Spec};
use ringlab_input::{NodeInput, RingConfig};
use ringlab_measure::Cluster;

use crate::candidate::{Candidate, Implementation, Role};

/// The arguments that select candidates.
pub struct SelectionRequest<'a> {
    /// The algorithms of `--algo`. If there are none, ringlab's own are selected.
    pub named: &'a [Spec],
    /// The algorithm of `--current`.
    pub current: Option<&'a Spec>,
    /// Whether a program or a file of owners is the current placement.
    pub has_external: bool,
    /// Whether the user's own keys will be placed.
    pub has_user_keys: bool,
    /// Applies options such as `--vnodes` to the selected algorithms.
    pub apply_settings: &'a dyn Fn(Vec<&mut RingConfig>) -> Result<()>,
}

/// The candidates of a run.
pub struct Selection {
    /// The nodes that get keys.
    pub cluster: Cluster,
    /// The algorithms, then the current placement if it is not one of them, then its options.
    pub candidates: Vec<Candidate>,
}

/// Selects the current placement, its program's options and the algorithms to compare with them.
pub fn select_candidates(input: &NodeInput, request: &SelectionRequest) -> Result<Selection> {
    let mut current = resolve_current(input, request)?;
    let configured = input.configured_ring();
    let specs = match request.named {
        [] => Algorithm::native().map(Spec::new).collect(),
        named => named.to_vec(),
    };
    // The name of the configured algorithm stands for it with its configured settings.
    let to_config = |spec: Spec| match &configured {
        Some(configured) => input.ring_config(spec.filled_from(&configured.spec)),
        None => input.ring_config(spec),
    };
    let mut configs: Vec<RingConfig> = specs.into_iter().map(to_config).collect();
    (request.apply_settings)(configs.iter_mut().chain(&mut current).collect())?;
    for config in configs.iter_mut().chain(&mut current) {
        config.spec = config.spec.clone().sized_for(input.cluster.live_count());
    }
    for (index, config) in configs.iter().enumerate() {
        let is_repeated = configs[..index].iter().any(|other| other.has_same_spec(config));
        ensure!(!is_repeated, "--algo {config} is given twice; give it once");
    }

    let mut cluster = input.cluster_for(configs.iter().chain(&current));
    let mut variants = None;
    if let Some(current) = &current {
        cluster = cluster.with_nodes(current.serving_nodes(cluster.nodes()));
        variants = current.variants(cluster.nodes());
    }
    let other_role = if variants.is_some() { Role::Reference } else { Role::Alternative };
    let to_candidate = |config: RingConfig| {
        let (config, role) = match current.take_if(|current| current.has_same_spec(&config)) {
            Some(current) => (current, Role::Current),
            None => (config, other_role),
        };
        let is_named = !request.named.is_empty();
        Candidate { is_named, ..Candidate::new(Implementation::Ring(config), role, &cluster) }
    };
    let mut candidates: Vec<Candidate> = configs.into_iter().map(to_candidate).collect();
    let external = request.has_external.then_some(Implementation::External);
    let unlisted = current.map(Implementation::Ring).or(external);
    candidates.extend(unlisted.map(|current| Candidate::new(current, Role::Current, &cluster)));
    let variants = variants.into_iter().flatten();
    candidates.extend(variants.map(|it| Candidate::from_variant(it, Role::Option, &cluster)));
    Ok(Selection { cluster, candidates })
}

fn resolve_current(input: &NodeInput, request: &SelectionRequest) -> Result<Option<RingConfig>> {
    match (request.current, input.configured_ring()) {
        (Some(_), _) if request.has_external => {
            bail!("--current and an external placement both give the current algorithm; omit one")
        }
        (None, _) if request.has_external => Ok(None),
        (Some(named), Some(configured)) if named.algo() != configured.algo() => {
            bail!("--current is {named}, but the configuration uses {configured}; omit --current")
        }
        (None, Some(configured)) if request.has_user_keys && request.named.is_empty() => {
            configured.ensure_key_hash_known()?;
            Ok(Some(configured))
        }
        (None, None) if !request.named.is_empty() => Ok(None),
        (named, _) => input.current_config(named),
    }
}
