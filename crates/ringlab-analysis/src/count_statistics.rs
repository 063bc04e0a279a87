//! What per-node key counts prove about the shares behind them.

use ahash::AHashMap;
use ringlab_core::{Node, fair_shares};
use ringlab_measure::ideal;
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// The probability of rejecting correct shares.
const REJECTION_ERROR_RATE: f64 = 1e-6;

/// The probability of mistaking sampling noise for imbalance in an estimate.
const ESTIMATE_ERROR_RATE: f64 = 1e-3;

/// The chi-squared approximation needs an expected count of at least this.
const MIN_EXPECTED_COUNT: f64 = 20.0;

const BISECTION_COUNT: usize = 40;

/// Returns whether `counts` of independent keys are too improbable under `shares`, which sum to 1.
pub fn contradicts_shares(shares: &[f64], counts: &[u64]) -> bool {
    let total = counts.iter().sum::<u64>() as f64;
    let pairs = || counts.iter().zip(shares).map(|(&count, share)| (count as f64, share * total));
    let threshold = (2.0 * counts.len() as f64 / REJECTION_ERROR_RATE).ln();
    let has_outlier =
        pairs().any(|(count, expected)| binomial_divergence(count, expected, total) > threshold);
    let terms = pairs().filter(|&(_, expected)| expected >= MIN_EXPECTED_COUNT);
    let terms: Vec<f64> = terms.map(|(count, expected)| chi_squared(count, expected)).collect();
    has_outlier || p_value(terms.iter().sum(), terms.len() as f64) < REJECTION_ERROR_RATE
}

/// Returns each node's replica count with sampling noise removed.
///
/// Variances add, so only the part of each deviation that noise cannot explain is kept: first of
/// each class of equal weight and zone from its ideal count, then of each node from its class.
pub(crate) fn remove_noise(nodes: &[Node], counts: &[u64], replica_count: usize) -> Vec<f64> {
    #[derive(Default)]
    struct Class {
        size: f64,
        count: f64,
        ideal_count: f64,
    }
    let ideal_shares = ideal::replica_shares(nodes, replica_count);
    let key_count = counts.iter().sum::<u64>() as f64 / ideal_shares.iter().sum::<f64>();
    let mut classes: AHashMap<_, Class> = AHashMap::new();
    for ((node, &count), share) in nodes.iter().zip(counts).zip(&ideal_shares) {
        let class = classes.entry((node.weight(), node.zone())).or_default();
        class.size += 1.0;
        class.count += count as f64;
        class.ideal_count += share * key_count;
    }
    let members = || {
        let classes = nodes.iter().map(|node| &classes[&(node.weight(), node.zone())]);
        classes.zip(counts.iter().map(|&count| count as f64))
    };

    let class_terms =
        members().map(|(class, _)| chi_squared(class.count, class.ideal_count) / class.size);
    let class_factor = compute_shrinkage(class_terms.sum(), classes.len());
    let node_terms = members().map(|(class, count)| chi_squared(count, class.count / class.size));
    let node_factor = compute_shrinkage(node_terms.sum(), nodes.len() - classes.len());
    let estimate = |(class, count): (&Class, f64)| {
        let class_count = class.ideal_count + class_factor * (class.count - class.ideal_count);
        class_count / class.size + node_factor * (count - class.count / class.size)
    };
    members().map(estimate).collect()
}

/// Returns the highest load ÷ expected load that `counts` prove, with probability `error_rate` of
/// overstating it. Chernoff's bound holds for small counts too, unlike a normal approximation.
pub(crate) fn prove_max_load(nodes: &[Node], counts: &[u64], error_rate: f64) -> f64 {
    let total = counts.iter().sum::<u64>() as f64;
    let threshold = (nodes.len() as f64 / error_rate).ln();
    let mut max_load = 0.0f64;
    for (&count, share) in counts.iter().zip(fair_shares(nodes)) {
        let (count, expected) = (count as f64, share * total);
        if share > 0.0 && count > max_load * expected {
            let (mut low, mut high) = (0.0, count);
            for _ in 0..BISECTION_COUNT {
                let mean = f64::midpoint(low, high);
                let is_too_low = binomial_divergence(count, mean, total) > threshold;
                (low, high) = if is_too_low { (mean, high) } else { (low, mean) };
            }
            max_load = max_load.max(low / expected);
        }
    }
    max_load
}

/// Returns the share of a deviation that is not sampling noise.
fn compute_shrinkage(statistic: f64, degrees_of_freedom: usize) -> f64 {
    let noise = degrees_of_freedom as f64;
    if p_value(statistic, noise) < ESTIMATE_ERROR_RATE {
        (1.0 - noise / statistic).sqrt()
    } else {
        0.0
    }
}

fn chi_squared(count: f64, expected: f64) -> f64 {
    if expected > 0.0 { (count - expected).powi(2) / expected } else { 0.0 }
}

fn p_value(statistic: f64, degrees_of_freedom: f64) -> f64 {
    ChiSquared::new(degrees_of_freedom).map_or(1.0, |distribution| distribution.sf(statistic))
}

/// Returns the exponent of Chernoff's bound on `count` of `total` when the mean is `expected`.
fn binomial_divergence(count: f64, expected: f64, total: f64) -> f64 {
    let term = |count: f64, mean: f64| if count > 0.0 { count * (count / mean).ln() } else { 0.0 };
    term(count, expected) + term(total - count, total - expected)
}
