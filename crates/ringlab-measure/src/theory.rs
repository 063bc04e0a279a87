//! Theoretical predictions of sampling noise.

use ringlab_core::{Node, fair_shares};
use statrs::distribution::{ContinuousCDF, Normal};

/// Returns, for each live node, the standard deviation of load ÷ expected load that is due to
/// sampling `key_count` keys with `replica_count` replicas each.
fn sampling_noise(
    nodes: &[Node],
    key_count: usize,
    replica_count: usize,
) -> impl Iterator<Item = f64> + Clone {
    let probabilities =
        fair_shares(nodes).into_iter().map(move |share| share * replica_count as f64);
    probabilities
        .filter(|&p| p > 0.0)
        .map(move |p| ((1.0 - p).max(0.0) / (p * key_count as f64)).sqrt())
}

/// Returns the relative standard deviation that an ideal algorithm shows on `key_count` keys.
pub fn sampling_std_dev(nodes: &[Node], key_count: usize, replica_count: usize) -> f64 {
    let noise = sampling_noise(nodes, key_count, replica_count);
    (noise.clone().map(|noise| noise * noise).sum::<f64>() / noise.count() as f64).sqrt()
}

/// Returns the difference in max/mean load that sampling noise can explain: three standard
/// deviations of the noisiest node.
pub fn max_load_tolerance(nodes: &[Node], key_count: usize) -> f64 {
    3.0 * sampling_noise(nodes, key_count, 1).fold(0.0, f64::max)
}

/// Returns the median minimum and maximum of `nodes` loads with a relative standard `deviation`
/// that comes from counting: keys for `skew` 1, or a ring's arcs for `skew` 2.
pub fn predict_extremes(nodes: usize, deviation: f64, skew: f64) -> (f64, f64) {
    let z = Normal::standard().inverse_cdf(0.5f64.powf(1.0 / nodes as f64));
    // Wilson and Hilferty's cube, which holds far into the tails of such skewed sums.
    let step = skew * deviation / 6.0;
    let to_load =
        |z: f64| 1.0 + 2.0 / skew * ((1.0 - step * step + z * step).max(0.0).powi(3) - 1.0);
    (to_load(-z).max(0.0), to_load(z))
}
