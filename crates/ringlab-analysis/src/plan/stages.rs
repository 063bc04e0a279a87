//! Determines what runs now and after each `--to`.

use anyhow::{Result, bail};
use ringlab_catalog::{Algorithm, Spec};
use ringlab_input::{Integration, NodeInput, RingConfig};
use ringlab_measure::Cluster;

use crate::candidate::{Candidate, Implementation, Role};

/// One deployment in a schedule.
pub struct Stage<'a> {
    /// The implementation and its nodes.
    pub candidate: Candidate,
    /// The argument of `--to`.
    pub(super) name: Option<String>,
    pub(super) input: &'a NodeInput,
    /// The latest proxy configuration, which still applies when a plain node list follows it.
    pub(super) configuration: &'a NodeInput,
}

/// Returns the current stage, then one for each named input of `targets`, or one with the same
/// nodes if there are none. `next_spec` replaces the algorithm from the first step on, and
/// `apply_settings` adjusts each later ring before it inherits its remaining settings.
pub fn resolve_stages<'a>(
    current: Implementation,
    input: &'a NodeInput,
    targets: &[(String, &'a NodeInput)],
    next_spec: Option<&Spec>,
    apply_settings: impl Fn(&mut RingConfig) -> Result<()>,
) -> Result<Vec<Stage<'a>>> {
    // A user who overrides the current configuration's algorithm wants only the next one's nodes.
    let is_overridden = match (current.config(), input.configured_ring()) {
        (Some(named), Some(configured)) => named.algo() != configured.algo(),
        _ => input.integration().is_some(),
    };
    let candidate = Candidate::new(current, Role::Current, &input.cluster);
    let mut stages = vec![Stage { candidate, name: None, input, configuration: input }];

    for index in 0..targets.len().max(1) {
        let (previous, target) = (&stages[index], targets.get(index));
        let input = target.map_or(input, |&(_, input)| input);
        let uses_own_algorithm = target.is_some() && (!is_overridden || next_spec.is_some());
        if let Some(reason) = input.unsupported_reason()
            && uses_own_algorithm
            && next_spec.is_none()
        {
            bail!("{reason}. To use its nodes with an algorithm that you name, give --to-algo");
        }
        let configuration = input.integration().map_or(previous.configuration, |_| input);
        let configured = input.configured_ring().filter(|_| uses_own_algorithm);
        // A configuration comes first: a setting that it omits is at its default.
        let mut defaults = configured.iter().chain(previous.config());
        let default_spec = defaults.clone().next().map(|config| Spec::new(config.algo()));
        let implementation = match next_spec.cloned().or(default_spec) {
            None => Implementation::External,
            Some(spec) => {
                let mut config = configuration.ring_config(spec);
                apply_settings(&mut config)?;
                if let Some(default) = defaults.find(|default| default.algo() == config.algo()) {
                    config.spec = config.spec.filled_from(&default.spec);
                }
                Implementation::Ring(config)
            }
        };
        let candidate = Candidate::new(implementation, Role::Alternative, &input.cluster);
        let name = target.map(|(name, _)| name.clone());
        stages.push(Stage { candidate, name, input, configuration });
    }

    // Every stage must map names to servers alike, or an unchanged server would count as new.
    let configs: Vec<RingConfig> = stages.iter().filter_map(Stage::config).cloned().collect();
    for stage in &mut stages {
        let cluster = stage.input.cluster_for(stage.config().into_iter().chain(&configs));
        stage.candidate.cluster = match stage.config() {
            Some(config) => cluster.with_nodes(config.serving_nodes(cluster.nodes())),
            None => cluster,
        };
    }
    Ok(stages)
}

impl Stage<'_> {
    /// Returns the configuration of its ring; `None` for an external placement.
    pub fn config(&self) -> Option<&RingConfig> {
        self.candidate.config()
    }

    pub(super) fn cluster(&self) -> &Cluster {
        &self.candidate.cluster
    }

    /// Returns its candidate on another cluster.
    pub(super) fn to_candidate_on(&self, cluster: Cluster) -> Candidate {
        Candidate { cluster, ..self.candidate.clone() }
    }

    /// Returns the proxy or client whose algorithm places the keys.
    pub(super) fn integration(&self) -> Option<&dyn Integration> {
        self.config()?.integration()
    }

    /// Returns whether `other` has the same algorithm and settings.
    pub(super) fn has_same_algorithm(&self, other: &Self) -> bool {
        match (self.config(), other.config()) {
            (Some(config), Some(other)) => config.has_same_spec(other),
            (config, other) => config.is_none() && other.is_none(),
        }
    }

    /// Returns the hashed part of a key here and in `next`, if they differ.
    pub(super) fn find_hash_input_change(&self, next: &Self) -> Option<(String, String)> {
        let [from, to] = [self, next].map(|stage| {
            // The rule that a ringlab algorithm would need does not depend on the proxy's own.
            let integration = stage.configuration.integration().zip(Algorithm::native().next());
            let rule = integration.and_then(|(integration, algo)| integration.key_rule(algo));
            rule.map_or("the whole key".into(), |rule| rule.name().to_owned())
        });
        (from != to).then_some((from, to))
    }
}
