use ringlab_core::{Node, Ring, fair_shares};
use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::quantiles::Quantiles;

/// The probability of calling an even algorithm uneven, shared among all tests of one run.
pub const FALSE_POSITIVE_RATE: f64 = 0.001;

/// The distribution of load. Nodes of weight 0 have no expected load, and are excluded.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct LoadStats {
    /// The population standard deviation about each node's expected load, in the unit of the load.
    pub std_dev: f64,
    /// The standard deviation of load ÷ expected load.
    #[serde(rename = "deviation")]
    pub relative_std_dev: f64,
    /// The largest load ÷ expected load.
    #[serde(rename = "peak_to_mean")]
    pub max_to_mean: f64,
    /// The smallest load ÷ expected load.
    pub min_to_mean: f64,
}

impl LoadStats {
    /// Computes the statistics of a key or request count for each node.
    pub fn from_counts(nodes: &[Node], counts: &[u64]) -> Self {
        Self::new(nodes, counts.iter().map(|&count| count as f64))
    }

    /// Computes the statistics of the ring's exact shares, if it has them.
    pub fn from_exact_shares(ring: &dyn Ring) -> Option<Self> {
        Some(Self::new(ring.nodes(), ring.shares()?.into_iter()))
    }

    /// Computes the statistics of a load for each node.
    pub fn new(nodes: &[Node], loads: impl Iterator<Item = f64> + Clone) -> Self {
        let pairs = pair_with_expected(nodes, loads);
        let root_mean = |square: fn(f64, f64) -> f64| {
            let sum: f64 = pairs.iter().map(|&(load, expected)| square(load, expected)).sum();
            (sum / pairs.len().max(1) as f64).sqrt()
        };
        let ratios = pairs.iter().map(|(load, expected)| load / expected);
        Self {
            std_dev: root_mean(|load, expected| (load - expected).powi(2)),
            relative_std_dev: root_mean(|load, expected| (load / expected - 1.0).powi(2)),
            max_to_mean: ratios.clone().reduce(f64::max).unwrap_or(0.0),
            min_to_mean: ratios.reduce(f64::min).unwrap_or(0.0),
        }
    }
}

/// Pairs each load with its expected load, for the nodes that have one.
fn pair_with_expected(nodes: &[Node], loads: impl Iterator<Item = f64> + Clone) -> Vec<(f64, f64)> {
    let total: f64 = loads.clone().sum();
    let expected = fair_shares(nodes).into_iter().map(|share| share * total);
    loads.zip(expected).filter(|&(_, expected)| expected > 0.0).collect()
}

/// Returns the p-value of a chi-squared test of `counts` against the nodes' weights.
pub fn test_uniformity(nodes: &[Node], counts: &[u64]) -> f64 {
    let pairs = pair_with_expected(nodes, counts.iter().map(|&count| count as f64));
    let statistic =
        pairs.iter().map(|(count, expected)| (count - expected).powi(2) / expected).sum();
    // A single node leaves no degree of freedom.
    ChiSquared::new(pairs.len() as f64 - 1.0).map_or(1.0, |chi| chi.sf(statistic))
}

/// [`LoadStats`] over many trials.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct LoadQuantiles {
    /// The standard deviation of load ÷ expected load.
    pub relative_std_dev: Quantiles,
    /// The largest load ÷ expected load.
    pub max_to_mean: Quantiles,
    /// The smallest load ÷ expected load.
    pub min_to_mean: Quantiles,
}

impl LoadQuantiles {
    /// Summarizes `loads`, of which there must be at least one.
    pub fn from_trials(loads: &[LoadStats]) -> Self {
        Self {
            relative_std_dev: Quantiles::from_samples(
                loads.iter().map(|load| load.relative_std_dev),
            ),
            max_to_mean: Quantiles::from_samples(loads.iter().map(|load| load.max_to_mean)),
            min_to_mean: Quantiles::from_samples(loads.iter().map(|load| load.min_to_mean)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics_are_relative_to_expected_load() {
        let nodes = [("a", 1), ("b", 3), ("drained", 0)].map(Node::from);
        let load = LoadStats::from_counts(&nodes, &[40, 60, 0]);
        assert_eq!((load.std_dev, load.max_to_mean, load.min_to_mean), (15.0, 1.6, 0.8));
        // The statistic is 15²/25 + 15²/75 = 12, on one degree of freedom.
        assert!((test_uniformity(&nodes, &[40, 60, 0]) - 0.000_532).abs() < 1e-6);
        assert_eq!(test_uniformity(&nodes[..1], &[7]), 1.0);
    }
}
