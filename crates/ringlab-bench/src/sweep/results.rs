use std::collections::BTreeMap;

use anyhow::Result;
use ringlab_analysis::{Basis, MaxLoad, Metrics, Requirement, Requirements};
use ringlab_measure::{Quantiles, RemapStats};
use ringlab_report::Report;
use serde::Serialize;

use super::{
    metric::{Metric, Sample},
    parameters::Sweep,
    verification::{Contradiction, ContradictionKind},
};
use crate::implementation::Implementation;

/// The summary of one metric's samples.
#[derive(Clone, Copy)]
struct Measurement {
    quantiles: Quantiles,
    trial_count: usize,
    key_count: Option<usize>,
}

/// The measurements of one algorithm on one node count.
pub(crate) struct Cell {
    pub(crate) implementation: Implementation,
    pub(crate) node_count: usize,
    /// Why it cannot be measured, if it cannot.
    pub(crate) error: Option<String>,
    pub(crate) contradictions: Vec<Contradiction>,
    measurements: BTreeMap<Metric, Measurement>,
}

/// A sweep and its cells, ordered by node count and then by algorithm.
pub(crate) struct SweepResults<'a> {
    pub(crate) sweep: Sweep<'a>,
    pub(crate) cells: Vec<Cell>,
}

#[derive(Serialize)]
struct CsvRow<'a> {
    algorithm: &'a str,
    node_count: usize,
    metric: Metric,
    median: Option<f64>,
    p10: Option<f64>,
    p90: Option<f64>,
    trial_count: usize,
    // Empty strings rather than nulls, so that the columns always exist.
    key_count: String,
    /// The algorithm with the settings in effect.
    spec: String,
    note: &'a str,
}

impl Cell {
    pub(super) fn new(implementation: &Implementation, node_count: usize) -> Self {
        Self {
            implementation: implementation.clone(),
            node_count,
            error: None,
            contradictions: Vec::new(),
            measurements: BTreeMap::new(),
        }
    }

    /// Summarises `samples`, which must hold every sample of each of their metrics.
    pub(super) fn add_samples(&mut self, mut samples: Vec<Sample>) {
        samples.sort_by_key(|sample| sample.metric);
        for group in samples.chunk_by(|a, b| a.metric == b.metric) {
            let measurement = Measurement {
                quantiles: Quantiles::from_samples(group.iter().map(|sample| sample.value)),
                trial_count: group.len(),
                key_count: group[0].key_count,
            };
            self.measurements.insert(group[0].metric, measurement);
        }
    }

    pub(crate) fn quantiles(&self, metric: Metric) -> Option<Quantiles> {
        self.measurements.get(&metric).map(|measurement| measurement.quantiles)
    }

    pub(crate) fn median(&self, metric: Metric) -> Option<f64> {
        self.quantiles(metric).map(|quantiles| quantiles.median)
    }

    pub(crate) fn key_count(&self, metric: Metric) -> Option<usize> {
        self.measurements.get(&metric)?.key_count
    }

    /// Returns the medians as input for [`recommend`](ringlab_analysis::recommend), or `None` if the
    /// cell could not be measured.
    pub(crate) fn to_metrics(&self, requirements: &Requirements) -> Option<Metrics> {
        let is_contradicted = |kind| self.contradictions.iter().any(|found| found.kind == kind);
        let load = self.quantiles(Metric::KeySpaceMaxToMean)?;
        let max_load = MaxLoad {
            value: load.median,
            lower_bound: load.p10,
            basis: Basis::Sampled,
            contradicts_declaration: is_contradicted(ContradictionKind::Balance),
            by_node: Vec::new(),
        };
        let remaps = Metric::REMAPS.into_iter().filter_map(|(change, metrics)| {
            let [moved, needless, minimum] = metrics.map(|metric| self.median(metric));
            Some((change, RemapStats { remapped: moved?, excess: needless?, minimum: minimum? }))
        });
        let mut capabilities = self.implementation.capabilities();
        capabilities.copies &= !is_contradicted(ContradictionKind::Replicas);
        let mut metrics =
            Metrics::for_ring(capabilities, max_load, &remaps.collect(), requirements);
        if is_contradicted(ContradictionKind::OrderIndependence) {
            metrics.lacks.push(Requirement::AnyOrder);
        }
        metrics.latency_ns = self.median(Metric::LatencyNs);
        Some(metrics)
    }

    /// Returns the declared capabilities that no measurement contradicts.
    pub(crate) fn list_capabilities(&self) -> Vec<Requirement> {
        self.to_metrics(&Requirements::default()).map_or_default(|metrics| {
            Requirement::ALL.into_iter().filter(|it| !metrics.lacks.contains(it)).collect()
        })
    }

    fn to_csv_rows(&self) -> impl Iterator<Item = CsvRow<'_>> {
        let config = self.implementation.config_for(self.node_count);
        let spec = config.map_or_default(|config| config.spec.to_string());
        let error_row = self.error.as_ref().map(|_| (Metric::Error, None));
        let rows = self.measurements.iter().map(|(&metric, value)| (metric, Some(value)));
        rows.chain(error_row).map(move |(metric, value)| CsvRow {
            algorithm: &self.implementation.name,
            node_count: self.node_count,
            metric,
            median: value.map(|value| value.quantiles.median),
            p10: value.map(|value| value.quantiles.p10),
            p90: value.map(|value| value.quantiles.p90),
            trial_count: value.map_or(0, |value| value.trial_count),
            key_count: value.and_then(|value| value.key_count).map_or_default(|n| n.to_string()),
            spec: spec.clone(),
            note: self.error.as_deref().unwrap_or_default(),
        })
    }
}

impl SweepResults<'_> {
    pub(crate) fn cells_at(&self, node_count: usize) -> impl Iterator<Item = &Cell> + Clone {
        self.cells.iter().filter(move |cell| cell.node_count == node_count)
    }

    /// Returns the points of `metric` against node count for the implementation called `name`.
    pub(crate) fn list_points(&self, name: &str, metric: Metric) -> Vec<(f64, Quantiles)> {
        let cells = self.cells.iter().filter(|cell| cell.implementation.name == name);
        cells.filter_map(|cell| Some((cell.node_count as f64, cell.quantiles(metric)?))).collect()
    }

    /// Returns a `metric` that is the same for every algorithm, such as the sampling noise.
    pub(crate) fn find_reference(&self, node_count: usize, metric: Metric) -> Option<f64> {
        self.cells_at(node_count).find_map(|cell| cell.median(metric))
    }

    pub(crate) fn contradictions(&self) -> impl Iterator<Item = &Contradiction> {
        self.cells.iter().flat_map(|cell| &cell.contradictions)
    }

    /// Returns whether latency varied so much between rounds that other processes must have
    /// competed for the CPU.
    pub(crate) fn has_unstable_timings(&self) -> bool {
        let latencies = self.cells.iter().filter_map(|cell| cell.quantiles(Metric::LatencyNs));
        let unstable = latencies.clone().filter(|latency| latency.p90 > 2.0 * latency.p10);
        5 * unstable.count() > latencies.count()
    }

    /// Adds `<name>.csv`, with a row for each cell and metric.
    pub(crate) fn add_csv(&self, report: &mut Report, name: &str) -> Result<()> {
        report.add_csv(name, self.cells.iter().flat_map(Cell::to_csv_rows))
    }
}
