use std::sync::Arc;

use anyhow::Result;
use ringlab_catalog::{Algo, Algorithm, Description, Setting, Spec};
use ringlab_core::{Capabilities, Node, Ring};
use ringlab_input::{RingConfig, proxy};
use ringlab_measure::{Cluster, Hashing, LiveRing, Quantiles, TimedRing};
use ringlab_report::chart::{BarPanel, Bars, Series, Style};

use crate::render;

/// Vnode, jump, rendezvous and modulo open the catalogue, and come first on every page.
pub(crate) const PRIMARY_COUNT: usize = 4;

/// An algorithm to measure: one from the catalogue with its settings, or any other [`Ring`].
#[derive(Clone)]
pub struct Implementation {
    pub(crate) name: String,
    pub(crate) style: Style,
    pub(crate) description: Option<Description>,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    Catalogue(RingConfig),
    /// An empty ring from another crate.
    Registered(Arc<dyn TimedRing>),
}

impl Implementation {
    /// Registers your own algorithm, given a ring with no nodes. For a
    /// [`Buckets`](ringlab_core::Buckets) type `B`, pass `BucketRing::<B>::default()`.
    pub fn from_ring(name: impl Into<String>, ring: impl Ring + Clone + 'static) -> Self {
        let origin = Origin::Registered(Arc::new(ring));
        Self { name: name.into(), style: render::EXTERNAL_STYLE, description: None, origin }
    }

    /// Selects an algorithm of the catalogue by a string such as `vnode:vnodes=400`, which is also
    /// its name in the report.
    ///
    /// # Errors
    ///
    /// Returns an error if the algorithm or one of its settings is unknown or invalid.
    pub fn from_spec(spec: &str) -> Result<Self> {
        Ok(Self { name: spec.into(), ..Self::from(spec.parse::<Spec>()?) })
    }

    /// Sets the three lines that describe the algorithm in the report.
    #[must_use]
    pub fn with_description(self, description: Description) -> Self {
        Self { description: Some(description), ..self }
    }

    /// Returns how it hashes keys. A workload must be built with the hashing of each implementation.
    pub fn hashing(&self) -> Hashing {
        match &self.origin {
            Origin::Catalogue(config) => config.hashing(),
            Origin::Registered(ring) => {
                Hashing::new(format!("registered {}", self.name), ring.clone())
            }
        }
    }

    /// Returns ringlab's own algorithms at their default settings.
    pub fn list_native() -> Vec<Self> {
        Algorithm::native().map(|algo| Spec::new(algo).into()).collect()
    }

    /// Returns the catalogue spec, or `None` for a registered ring.
    pub(crate) fn spec(&self) -> Option<&Spec> {
        match &self.origin {
            Origin::Catalogue(config) => Some(&config.spec),
            Origin::Registered(_) => None,
        }
    }

    pub(crate) fn algo(&self) -> Option<Algo> {
        self.spec().map(Spec::algo)
    }

    pub(crate) fn label(&self) -> String {
        self.algo().map_or(self.name.clone(), |algo| render::mark_own_design(algo, &self.name))
    }

    pub(crate) fn capabilities(&self) -> Capabilities {
        match &self.origin {
            Origin::Catalogue(config) => config.capabilities(),
            Origin::Registered(ring) => ring.capabilities(),
        }
    }

    /// Returns the configuration for `node_count` nodes, or `None` for a registered ring. It sizes
    /// the table and the capacity, unless the spec has chosen them.
    pub(crate) fn config_for(&self, node_count: usize) -> Option<RingConfig> {
        let Origin::Catalogue(config) = &self.origin else { return None };
        let mut spec = config.spec.clone();
        if spec.chosen(Setting::CAPACITY).is_none() {
            let capacity = node_count * Spec::CAPACITY_PER_NODE as usize;
            spec = spec.clone().with(Setting::CAPACITY, capacity).unwrap_or(spec);
        }
        Some(config.clone().with_spec(spec.sized_for(node_count)))
    }

    /// Returns a ring with no nodes, sized for `node_count`.
    pub(crate) fn create_empty_ring(&self, node_count: usize) -> Box<dyn TimedRing> {
        match (&self.origin, self.config_for(node_count)) {
            (Origin::Registered(ring), _) => ring.clone_boxed(),
            (Origin::Catalogue(config), sized) => sized.as_ref().unwrap_or(config).empty(),
        }
    }

    pub(crate) fn build_ring(&self, nodes: &[Node]) -> Result<LiveRing> {
        let cluster = Cluster::new(nodes);
        match self.config_for(nodes.len()) {
            Some(config) => config.deploy(&cluster),
            None => {
                let empty = self.create_empty_ring(nodes.len());
                Ok(LiveRing::new(empty, self.hashing(), false, &cluster)?)
            }
        }
    }

    pub(crate) fn build_series(
        &self,
        points: impl IntoIterator<Item = (f64, impl Into<Quantiles>)>,
    ) -> Series {
        let points = points.into_iter().map(|(x, y)| (x, render::to_estimate(y)));
        Series::new(self.label(), self.style, points)
    }
}

impl From<Spec> for Implementation {
    fn from(spec: Spec) -> Self {
        let algo = spec.algo();
        Self {
            name: spec.to_string(),
            style: render::get_style(algo),
            description: algo.description,
            origin: Origin::Catalogue(proxy::ring_config(spec)),
        }
    }
}

/// Restyles each implementation whose style an earlier one has, such as a second setting of the
/// same algorithm.
pub(crate) fn assign_distinct_styles(implementations: &mut [Implementation]) {
    let mut styles: Vec<Style> = implementations.iter().map(|entry| entry.style).collect();
    for (index, implementation) in implementations.iter_mut().enumerate() {
        if styles[..index].contains(&implementation.style) {
            implementation.style = render::find_unused_style(&styles);
            styles[index] = implementation.style;
        }
    }
}

/// Returns `panels` with a row for each of `implementations`.
pub(crate) fn build_bars(
    implementations: &[Implementation],
    panels: impl IntoIterator<Item = BarPanel>,
) -> Bars {
    let rows = implementations.iter().map(|entry| (entry.label(), entry.style));
    Bars { rows: rows.collect(), panels: panels.into_iter().collect() }
}
