//! Predicts the max/mean load of clusters with the same weights and other node names.

use std::collections::BTreeMap;

use ringlab_core::Node;
use statrs::distribution::{Beta, ContinuousCDF, Normal};

/// Nodes of one weight are grouped into at most this many bands by their rank in a collision.
const MAX_BAND_COUNT: usize = 32;

/// With this many arcs on either side, the Beta distribution converges slowly and is approximated.
const LARGE_ARC_COUNT: f64 = 200.0;

/// This many bisections exceed any displayed precision.
const BISECTION_COUNT: usize = 56;

/// The distribution of load over all clusters with given weights.
pub struct BalanceModel {
    /// Sorted by ascending weight.
    bands: Vec<Band>,
}

/// Nodes of equal weight and similar rank.
struct Band {
    nodes: f64,
    /// The expected share of each node.
    share: f64,
    /// The expected share of all nodes in earlier bands.
    earlier_share: f64,
}

/// The number of arcs of random length that a placement divides the key space into.
#[derive(Clone, Copy, Debug)]
pub struct ArcCount {
    /// The number of arcs in the whole cluster, such as a ring's virtual nodes.
    pub count: f64,
    /// The number of possible positions. In a collision the name that sorts first wins, so on a
    /// dense ring the first names gain at the expense of the last.
    positions: f64,
}

impl ArcCount {
    /// Creates `count` arcs with positions of `bits` bits.
    pub fn new(count: f64, bits: i32) -> Self {
        Self { count, positions: 2f64.powi(bits) }
    }

    /// Multiplies the number of arcs by `factor`.
    #[must_use]
    pub fn times(self, factor: u32) -> Self {
        Self { count: self.count * f64::from(factor), ..self }
    }
}

impl BalanceModel {
    /// Creates the model for the weights of the live `nodes`.
    pub fn new(nodes: &[Node]) -> Self {
        let mut by_weight = BTreeMap::new();
        for node in nodes.iter().filter(|node| node.weight() > 0) {
            *by_weight.entry(node.weight()).or_insert(0usize) += 1;
        }
        let total_weight = ringlab_core::total_weight(nodes) as f64;
        let (mut bands, mut earlier_share) = (Vec::new(), 0.0);
        for (weight, count) in by_weight {
            let (share, width) = (f64::from(weight) / total_weight, count.div_ceil(MAX_BAND_COUNT));
            for first in (0..count).step_by(width) {
                let nodes = width.min(count - first) as f64;
                bands.push(Band { nodes, share, earlier_share });
                earlier_share += nodes * share;
            }
        }
        Self { bands }
    }

    /// Returns an upper bound, tight when it is small, on the share of clusters above `max_load`.
    /// It assumes the worst order of names, in which the lightest nodes sort first.
    pub fn share_above(&self, max_load: f64, arcs: ArcCount) -> f64 {
        // The positions occupied by this share of the weight, if it wins every collision.
        let count_occupied =
            |share: f64| -(-share * arcs.count / arcs.positions).exp_m1() * arcs.positions;
        let above = |band: &Band| {
            let own = count_occupied(band.earlier_share + band.share)
                - count_occupied(band.earlier_share);
            band.nodes
                * compute_tail_probability(own, count_occupied(1.0) - own, max_load * band.share)
        };
        self.bands.iter().map(above).sum()
    }

    /// Returns the max/mean load that the share `confidence` of clusters stay under.
    pub fn predict_max_load(&self, confidence: f64, arcs: ArcCount) -> f64 {
        let (mut low, mut high) = (1.0, 1.0 / self.bands.first().map_or(1.0, |band| band.share));
        for _ in 0..BISECTION_COUNT {
            let middle = f64::midpoint(low, high);
            let is_bounded = self.share_above(middle, arcs) <= 1.0 - confidence;
            (low, high) = if is_bounded { (low, middle) } else { (middle, high) };
        }
        high
    }
}

/// Returns the probability that `own` arcs, beside `others`, cover more than `share` of the key
/// space.
fn compute_tail_probability(own: f64, others: f64, share: f64) -> f64 {
    if share >= 1.0 {
        return 0.0;
    }
    if own.min(others) < LARGE_ARC_COUNT {
        return Beta::new(own, others).map_or(0.0, |beta| beta.sf(share));
    }
    // Paulson's approximation: the cube root of each side's mean arc is close to normal.
    let root = (share / own * others / (1.0 - share)).cbrt();
    let [own, others] = [own, others].map(|arcs| 1.0 / (9.0 * arcs));
    Normal::standard()
        .sf((root * (1.0 - others) - (1.0 - own)) / (root * root * others + own).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approximation_matches_distribution_at_threshold() {
        for (others, share) in [(LARGE_ARC_COUNT, 0.56), (2e3, 0.108), (2e6, 1.3e-4)] {
            let exact = Beta::new(LARGE_ARC_COUNT, others).unwrap().sf(share);
            let ratio = compute_tail_probability(LARGE_ARC_COUNT, others, share) / exact;
            assert!(exact < 0.01 && (ratio - 1.0).abs() < 0.02, "{exact} {ratio}");
        }
    }
}
