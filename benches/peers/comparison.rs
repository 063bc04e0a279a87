//! Interleaved timing of one ringlab implementation and its baselines.

use anyhow::Result;
use ringlab_measure::{
    LookupMode, Quantiles,
    timing::{Trial, interleave_samples},
};
use serde::Serialize;

const ROUND_COUNT: usize = 15;

/// The modes that make one lookup per call.
pub(crate) const SINGLE_LOOKUP_MODES: [LookupMode; 3] =
    [LookupMode::Latency, LookupMode::ColdCache, LookupMode::Throughput];

/// An implementation's name, and the trial that times it.
pub(crate) type Candidate<'a> = (&'static str, Trial<'a>);

/// The kind of baseline in a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Group {
    /// Other implementations of the same algorithm.
    Peers,
    /// The same, with ringlab limited to a SIMD level below the CPU's highest.
    LowerSimdLevels,
    /// A simpler ringlab operation, which shows what a feature costs.
    Overheads,
}

/// Identifies a comparison across node counts.
#[derive(Clone, PartialEq, Serialize)]
pub(crate) struct Case {
    pub(crate) group: Group,
    pub(crate) benchmark: String,
    /// `None` for a build or a membership change.
    pub(crate) mode: Option<LookupMode>,
}

pub(crate) struct Comparison<'a> {
    case: Case,
    ringlab: Candidate<'a>,
    baselines: Vec<Candidate<'a>>,
}

/// The result against one baseline.
#[derive(Serialize)]
pub(crate) struct Measurement {
    #[serde(flatten)]
    pub(crate) case: Case,
    pub(crate) nodes: usize,
    pub(crate) algorithm: &'static str,
    pub(crate) baseline: &'static str,
    pub(crate) is_fastest_baseline: bool,
    /// The baseline's time ÷ ringlab's, taken within each round.
    pub(crate) speedup: Quantiles,
    pub(crate) ringlab_ns: Quantiles,
    pub(crate) baseline_ns: Quantiles,
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(
        group: Group,
        benchmark: impl Into<String>,
        mode: Option<LookupMode>,
        ringlab: Candidate<'a>,
        baselines: impl IntoIterator<Item = Candidate<'a>>,
    ) -> Self {
        let case = Case { group, benchmark: benchmark.into(), mode };
        Self { case, ringlab, baselines: baselines.into_iter().collect() }
    }

    pub(crate) fn run(self, node_count: usize, round_count: usize) -> Result<Vec<Measurement>> {
        let (names, trials): (Vec<_>, Vec<_>) =
            [self.ringlab].into_iter().chain(self.baselines).unzip();
        let samples = interleave_samples(trials, round_count)?;
        let times: Vec<Quantiles> =
            samples.iter().map(|times| Quantiles::from_samples(times.iter().copied())).collect();
        let fastest = (1..names.len()).min_by(|&a, &b| times[a].median.total_cmp(&times[b].median));
        let to_measurement = |index: usize| Measurement {
            case: self.case.clone(),
            nodes: node_count,
            algorithm: names[0],
            baseline: names[index],
            is_fastest_baseline: Some(index) == fastest,
            speedup: Quantiles::from_samples(
                samples[index]
                    .iter()
                    .zip(&samples[0])
                    .map(|(baseline, ringlab)| baseline / ringlab),
            ),
            ringlab_ns: times[0],
            baseline_ns: times[index],
        };
        Ok((1..names.len()).map(to_measurement).collect())
    }
}

pub(crate) fn run_comparisons<'a>(
    node_count: usize,
    comparisons: impl IntoIterator<Item = Comparison<'a>>,
) -> Result<Vec<Measurement>> {
    let mut measurements = Vec::new();
    for comparison in comparisons {
        measurements.extend(comparison.run(node_count, ROUND_COUNT)?);
    }
    Ok(measurements)
}
