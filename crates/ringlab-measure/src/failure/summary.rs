//! The failure of each node in turn, so that no result depends on the choice of one node.

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::Serialize;

use super::{
    avalanche::Replay, reassignments::LOOKUP_BUDGET, simulator::FailureSimulator,
    state::FailureMetrics,
};

/// The busiest node and a typical one are tried at any cost.
const MIN_TRIAL_COUNT: usize = 2;

/// Under an even algorithm, failures differ only by weight and zone, so this many are enough.
const EVEN_TRIAL_COUNT: usize = 128;

/// The approximate number of lookups that replays may cost, and the fewest that give a mean.
const REPLAY_BUDGET: usize = 1 << 25;
const MIN_REPLAY_COUNT: usize = 4;

/// The cost of the failure of any one node.
#[derive(Clone, Debug, Serialize)]
pub struct FailureSummary {
    /// The number of failures that were tried.
    pub trial_count: usize,
    /// False if only a sample was tried, so that each worst value is a lower bound.
    #[serde(skip)]
    pub is_exhaustive: bool,
    /// The node whose failure needs the most capacity.
    #[serde(skip)]
    pub worst_node: String,
    /// The summary of [`FailureMetrics::remapped`].
    #[serde(rename = "moved")]
    pub remapped: MeanAndWorst,
    /// The summary of [`FailureMetrics::requests_lost`].
    pub requests_lost: MeanAndWorst,
    /// The summary of [`FailureMetrics::failed_requests`].
    pub failed_requests: MeanAndWorst,
    /// The summary of [`FailureMetrics::survivor_max_load`]. Its worst survives any one failure.
    pub capacity: MeanAndWorst,
    /// The summary of [`FailureMetrics::survivor_max_key_load`].
    pub key_capacity: MeanAndWorst,
    /// The number of failures that were replayed through caches.
    pub replay_count: usize,
    /// The summary of [`Avalanche::extra_misses`](super::Avalanche::extra_misses).
    pub extra_misses: Option<MeanAndWorst>,
    /// The summary of [`Avalanche::remap_misses`](super::Avalanche::remap_misses).
    pub remap_misses: Option<MeanAndWorst>,
}

/// A metric over single-node failures.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct MeanAndWorst {
    /// The mean.
    pub mean: f64,
    /// The maximum.
    pub worst: f64,
}

/// A node to fail.
#[derive(Clone, Copy)]
struct Sample {
    node: u32,
    /// Whether it counts toward means. The others are selected only for their high load.
    is_typical: bool,
}

struct Trial {
    sample: Sample,
    metrics: FailureMetrics,
    /// If it was replayed, how it was selected for that, and its extra and remap misses.
    replay: Option<(Sample, [f64; 2])>,
}

impl FailureSimulator<'_> {
    /// Fails each node, or a sample of them on a large input, and runs as many of those failures
    /// through `replay` as the budget allows. Needs two live nodes.
    pub fn summarize_failures(&self, replay: Option<&Replay>) -> Result<FailureSummary> {
        let ratios = self.compute_initial_ratios();
        let load = |node: u32| ratios[node as usize] * self.expected_shares[node as usize];
        let nodes = (0..ratios.len() as u32).filter(|&node| self.is_serving[node as usize]);
        let mut all: Vec<_> = nodes.map(|node| Sample { node, is_typical: true }).collect();
        all.sort_by(|a, b| load(b.node).total_cmp(&load(a.node)));

        let mut trial_count =
            (LOOKUP_BUDGET / self.reassigner.estimate_cost(1)).max(MIN_TRIAL_COUNT);
        if self.key_space.as_ref().is_some_and(|key_space| key_space.is_even) {
            trial_count = trial_count.min(EVEN_TRIAL_COUNT);
        }
        let tried = select_samples(&all, trial_count);
        let replay_count = replay.map_or(0, |replay| REPLAY_BUDGET / replay.cost());
        let gives_mean = replay_count.min(tried.len()) >= MIN_REPLAY_COUNT.min(all.len());
        let replayed = if gives_mean { select_samples(&tried, replay_count) } else { Vec::new() };

        let run_trial = |&sample: &Sample| {
            let replay_sample = replayed.iter().find(|other| other.node == sample.node);
            let Some((replay, &replay_sample)) = replay.zip(replay_sample) else {
                return Ok(Trial {
                    sample,
                    metrics: self.simulate_failure(&[sample.node])?.metrics,
                    replay: None,
                });
            };
            let (state, after) = self.simulate_failure_with_placement(&[sample.node])?;
            let avalanche = replay.avalanche(&after);
            let misses = [avalanche.extra_misses as f64, avalanche.remap_misses as f64];
            Ok(Trial { sample, metrics: state.metrics, replay: Some((replay_sample, misses)) })
        };
        let trials: Vec<Trial> = tried.par_iter().map(run_trial).collect::<Result<_>>()?;
        self.summarize_trials(&trials, all.len()).context("there is no node to fail")
    }

    fn summarize_trials(&self, trials: &[Trial], node_count: usize) -> Option<FailureSummary> {
        let summarize = |metric: fn(&FailureMetrics) -> f64| {
            MeanAndWorst::from_samples(
                trials.iter().map(|trial| (trial.sample, metric(&trial.metrics))),
            )
        };
        let replays = || trials.iter().filter_map(|trial| trial.replay);
        let summarize_misses = |index: usize| {
            MeanAndWorst::from_samples(replays().map(|(sample, misses)| (sample, misses[index])))
        };
        let capacity = summarize(|metrics| metrics.survivor_max_load)?;
        let worst =
            trials.iter().find(|trial| trial.metrics.survivor_max_load == capacity.worst)?;
        let mut moved = summarize(|metrics| metrics.remapped)?;
        if trials.len() < node_count && moved.mean > 0.0 {
            // The mean share of a node is known, so the sample need only give the excess.
            let mean_excess = summarize(|metrics| metrics.remapped - metrics.held)?.mean;
            moved.mean = (1.0 / node_count as f64 + mean_excess).clamp(0.0, moved.worst);
        }
        let is_lower_bound = self.key_space.as_ref().is_some_and(|it| it.is_lower_bound());
        Some(FailureSummary {
            trial_count: trials.len(),
            is_exhaustive: trials.len() == node_count && !is_lower_bound,
            worst_node: self.placement().nodes()[worst.sample.node as usize].name().into(),
            remapped: moved,
            requests_lost: summarize(|metrics| metrics.requests_lost)?,
            failed_requests: summarize(|metrics| metrics.failed_requests)?,
            capacity,
            key_capacity: summarize(|metrics| metrics.survivor_max_key_load)?,
            replay_count: replays().count(),
            extra_misses: summarize_misses(0),
            remap_misses: summarize_misses(1),
        })
    }
}

impl MeanAndWorst {
    fn from_samples(values: impl Iterator<Item = (Sample, f64)>) -> Option<Self> {
        let (mut sum, mut typical_count, mut worst) = (0.0, 0, f64::MIN);
        for (sample, value) in values {
            worst = worst.max(value);
            if sample.is_typical {
                sum += value;
                typical_count += 1;
            }
        }
        (typical_count > 0).then(|| Self { mean: sum / f64::from(typical_count), worst })
    }
}

/// The summary of a single value.
impl From<f64> for MeanAndWorst {
    fn from(value: f64) -> Self {
        Self { mean: value, worst: value }
    }
}

/// Selects at most `count` of `samples`, which are sorted by descending load: the first few for the
/// worst case, and evenly spaced typical ones for the mean.
fn select_samples(samples: &[Sample], count: usize) -> Vec<Sample> {
    if count >= samples.len() {
        return samples.to_vec();
    }
    let busy_count = count.div_ceil(4);
    let typical: Vec<usize> =
        (0..samples.len()).filter(|&index| samples[index].is_typical).collect();
    let step_count = (count - busy_count).min(typical.len());
    let mut is_typical = vec![false; samples.len()];
    for step in 0..step_count {
        is_typical[typical[(2 * step + 1) * typical.len() / (2 * step_count)]] = true;
    }
    let selected = (0..samples.len()).filter(|&index| index < busy_count || is_typical[index]);
    selected
        .map(|index| Sample { node: samples[index].node, is_typical: is_typical[index] })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_include_busiest_nodes_but_exclude_them_from_mean() {
        let all: Vec<_> = (0..60).map(|node| Sample { node, is_typical: true }).collect();
        let samples = select_samples(&all, 8);
        let nodes: Vec<_> = samples.iter().map(|sample| sample.node).collect();
        assert_eq!(nodes, [0, 1, 5, 15, 25, 35, 45, 55]);
        let loads = samples.iter().map(|&sample| (sample, f64::from(60 - sample.node)));
        let MeanAndWorst { mean, worst } = MeanAndWorst::from_samples(loads).unwrap();
        assert_eq!((mean, worst), (30.0, 60.0));
    }
}
