//! The alternatives to a program's current configuration.

use anyhow::Result;
use ringlab_core::Node;
use ringlab_measure::ArcCount;

use crate::{
    integration::{ConfigChange, TunableSetting},
    proxy::note::Note,
    ring_config::RingConfig,
};

/// Another configuration of a program. Its title and lines are relative to the file that was read.
#[derive(Clone, Debug)]
pub struct ConfigVariant {
    /// The change in the program's terms, such as "`consistent` with 10 times every weight".
    pub title: String,
    /// The resulting placement.
    pub config: RingConfig,
    /// The resulting nodes: the same names, possibly with other weights.
    pub nodes: Vec<Node>,
    /// The lines to put in the file.
    pub configuration: String,
}

impl ConfigVariant {
    /// Returns what to know before applying it.
    pub fn caveats(&self) -> Vec<Note> {
        let integration = self.config.integration();
        integration.map_or_default(|program| program.caveats(&self.config.spec, &self.nodes))
    }
}

/// A number in a configuration that improves balance as it grows.
pub struct TuningParameter {
    /// Its name, such as `minimum_ring_size`.
    pub name: &'static str,
    /// Its current value.
    pub current: u32,
    /// Returns the smallest valid value that is at least its argument.
    pub round_up: fn(u32) -> u32,
    max: u32,
    arcs_per_unit: Option<ArcCount>,
    create_variant: Box<dyn Fn(u32) -> Result<ConfigVariant> + Send + Sync>,
}

impl TuningParameter {
    /// Creates a parameter whose configuration at each valid value is given by `create_variant`.
    pub fn new(
        name: &'static str,
        current: u32,
        max: u32,
        round_up: fn(u32) -> u32,
        arcs_per_unit: Option<ArcCount>,
        create_variant: impl Fn(u32) -> Result<ConfigVariant> + Send + Sync + 'static,
    ) -> Self {
        let create_variant = Box::new(create_variant);
        Self { name, current, max, round_up, arcs_per_unit, create_variant }
    }

    /// Returns the largest value that the program and the user's other settings allow.
    pub fn max(&self) -> u32 {
        self.max
    }

    /// Returns the arcs that each unit adds to the ring, if their positions are uniformly random.
    pub fn arcs_per_unit(&self) -> Option<ArcCount> {
        self.arcs_per_unit
    }

    /// Returns the configuration with the parameter at `value`.
    ///
    /// # Errors
    ///
    /// If the program rejects `value`, or the result cannot be reproduced.
    pub fn variant_at(&self, value: u32) -> Result<ConfigVariant> {
        (self.create_variant)(value)
    }
}

impl RingConfig {
    /// Returns the program's other configurations for `nodes`, cheapest change first. `None` if
    /// placement is in the user's code, so that any algorithm can replace it.
    pub fn variants(&self, nodes: &[Node]) -> Option<Vec<ConfigVariant>> {
        let changes = self.integration()?.list_changes(&self.spec, nodes)?;
        Some(changes.into_iter().map(|change| self.apply_change(change)).collect())
    }

    /// Returns the setting in the program's configuration that improves balance as it grows.
    pub fn tuning_parameter(&self, nodes: &[Node]) -> Option<TuningParameter> {
        let TunableSetting { name, current, max, round_up, arcs_per_unit, create_change } =
            self.integration()?.tunable_setting(&self.spec, nodes)?;
        let config = self.clone();
        let create_variant = move |value| Ok(config.apply_change(create_change(value)?));
        Some(TuningParameter::new(name, current, max, round_up, arcs_per_unit, create_variant))
    }

    fn apply_change(&self, change: ConfigChange) -> ConfigVariant {
        let ConfigChange { title, lines, spec, integration, nodes } = change;
        let config = self.clone().with_spec(spec);
        // Without a rule of its own, the variant keeps the one that the input gave `self`.
        let config = match integration.key_rule(config.algo()) {
            Some(_) => config.in_place_of(&integration),
            None => config.with_integration(integration),
        };
        ConfigVariant { title, config, nodes, configuration: lines.join("\n") }
    }
}
