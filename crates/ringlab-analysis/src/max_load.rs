//! The load of each node over the whole key space, relative to its expected load.

use ringlab_core::{Balance, Node, Ring, fair_shares};
use ringlab_measure::LoadStats;
use serde::Serialize;

use crate::count_statistics::{contradicts_shares, prove_max_load, remove_noise};

/// The probability of overstating the lower bound of an estimate.
const ESTIMATE_ERROR_RATE: f64 = 1e-2;

/// The probability that well-hashed keys override a known max/mean load.
const OVERRIDE_ERROR_RATE: f64 = 1e-4;

/// The source of a max/mean load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The algorithm declares even shares, and a sample agrees.
    Even,
    /// The ring's arcs or the table's entries give the shares, and a sample agrees.
    Exact,
    /// An estimate from a sample, with sampling noise removed.
    Sampled,
    /// The user's keys, which the hash distributes worse than sampling noise explains.
    Keys,
}

/// The largest ratio of load to expected load.
#[derive(Clone, Debug, Serialize)]
pub struct MaxLoad {
    /// The ratio.
    #[serde(rename = "peak_to_mean")]
    pub value: f64,
    /// The lower confidence bound of the ratio.
    #[serde(rename = "peak_at_least")]
    pub lower_bound: f64,
    /// The source of the ratio.
    #[serde(rename = "peak_basis")]
    pub basis: Basis,
    /// Whether the sample contradicts the shares that the ring declares.
    #[serde(skip)]
    pub contradicts_declaration: bool,
    /// The ratio for each node; 0 for a node with no expected load.
    #[serde(skip)]
    pub by_node: Vec<f64>,
}

/// Returns the share of each of its nodes that `ring` declares, if it declares any.
pub fn get_declared_shares(ring: &dyn Ring) -> Option<(Vec<f64>, Basis)> {
    let is_even = ring.capabilities().balance == Balance::Even;
    let exact = ring.shares().map(|shares| (shares, Basis::Exact));
    exact.or_else(|| is_even.then(|| (fair_shares(ring.nodes()), Basis::Even)))
}

impl MaxLoad {
    /// Creates it from a known load for each of `nodes`, in any unit.
    pub fn from_loads(nodes: &[Node], loads: &[f64], basis: Basis) -> Self {
        let total: f64 = loads.iter().sum();
        let ratio = |(load, share): (&f64, f64)| {
            if share * total > 0.0 { load / (share * total) } else { 0.0 }
        };
        let by_node: Vec<f64> = loads.iter().zip(fair_shares(nodes)).map(ratio).collect();
        // Rounding could otherwise give a maximum below the mean.
        let value = by_node.iter().copied().fold(1.0, f64::max);
        Self { value, lower_bound: value, basis, contradicts_declaration: false, by_node }
    }

    /// Estimates it from each node's count of the replicas of independent keys.
    pub fn estimate(nodes: &[Node], counts: &[u64], replica_count: usize) -> Self {
        let loads = remove_noise(nodes, counts, replica_count);
        let estimate = Self::from_loads(nodes, &loads, Basis::Sampled);
        let lower_bound = prove_max_load(nodes, counts, ESTIMATE_ERROR_RATE).max(1.0);
        Self { value: estimate.value.max(lower_bound), lower_bound, ..estimate }
    }

    /// Uses the `declared` shares unless `counts` of independent keys contradict them, and otherwise
    /// estimates from the counts.
    pub fn verify(nodes: &[Node], declared: Option<(Vec<f64>, Basis)>, counts: &[u64]) -> Self {
        match declared {
            Some((shares, basis)) if !contradicts_shares(&shares, counts) => {
                Self::from_loads(nodes, &shares, basis)
            }
            _ => Self {
                contradicts_declaration: declared.is_some(),
                ..Self::estimate(nodes, counts, 1)
            },
        }
    }

    /// Replaces the ratios with those of the user's `counts` if they prove a higher maximum, as
    /// they do under a weak hash.
    pub fn update_from_counts(&mut self, nodes: &[Node], counts: &[u64]) {
        let lower_bound = prove_max_load(nodes, counts, OVERRIDE_ERROR_RATE);
        if lower_bound > self.value {
            let loads: Vec<f64> = counts.iter().map(|&count| count as f64).collect();
            let counted = Self::from_loads(nodes, &loads, Basis::Keys);
            *self = Self {
                lower_bound,
                contradicts_declaration: self.contradicts_declaration,
                ..counted
            };
        }
    }

    /// Returns the standard deviation of the ratios of those `nodes` that have an expected load.
    pub fn compute_std_dev(&self, nodes: &[Node]) -> f64 {
        let loads = self.by_node.iter().zip(fair_shares(nodes)).map(|(ratio, share)| ratio * share);
        LoadStats::new(nodes, loads.collect::<Vec<_>>().into_iter()).relative_std_dev
    }
}

#[cfg(test)]
mod tests {
    use ringlab_input::RingConfig;
    use ringlab_measure::{Placement, sample};

    use super::*;

    fn count_replicas(spec: &str, nodes: &[Node], replica_count: usize) -> Vec<u64> {
        let ring = RingConfig::named(spec).unwrap().build(nodes).unwrap();
        let hashes = sample::hashes(7, 20_000);
        Placement::from_hashes_replicated(&*ring, &hashes, replica_count).unwrap().key_counts()
    }

    #[test]
    fn estimate_removes_sampling_noise_but_keeps_imbalance() {
        let nodes = sample::cluster(1, 100);
        let counts = count_replicas("rendezvous", &nodes, 1);
        assert!(*counts.iter().max().unwrap() > 225, "noise alone gives over 1.125");
        assert!(MaxLoad::estimate(&nodes, &counts, 1).value < 1.0001);

        let ring = RingConfig::named("vnode:vnodes=16").unwrap().build(&nodes).unwrap();
        let exact = MaxLoad::from_loads(&nodes, &ring.shares().unwrap(), Basis::Exact).value;
        let estimate = MaxLoad::estimate(&nodes, &count_replicas("vnode:vnodes=16", &nodes, 1), 1);
        assert!((1.2..exact).contains(&estimate.lower_bound), "{estimate:?} for {exact}");
        assert!((estimate.value - exact).abs() < 0.15, "{estimate:?} for {exact}");
    }

    #[test]
    fn estimate_removes_noise_when_every_weight_is_distinct() {
        let nodes = sample::weighted_cluster(1, 1001..1200);
        let estimate = MaxLoad::estimate(&nodes, &count_replicas("rendezvous", &nodes, 3), 3);
        assert!(estimate.value < 1.0001, "{}", estimate.value);
    }

    #[test]
    fn verify_detects_a_small_bias_toward_one_node() {
        let nodes = sample::cluster(1, 100);
        let verify = |bias: u64| {
            let mut counts = vec![10_000; 100];
            counts[0] += bias;
            MaxLoad::verify(&nodes, Some((fair_shares(&nodes), Basis::Even)), &counts)
        };
        assert_eq!(verify(300).basis, Basis::Even);
        let biased = verify(1000);
        assert!(biased.contradicts_declaration && biased.value > 1.05, "{biased:?}");
    }

    #[test]
    fn counts_override_known_load_only_beyond_noise() {
        let nodes = sample::cluster(1, 4);
        let update = |counts: [u64; 4]| {
            let mut max_load = MaxLoad::from_loads(&nodes, &[0.25; 4], Basis::Even);
            max_load.update_from_counts(&nodes, &counts);
            (max_load.basis, max_load.value)
        };
        assert_eq!(update([15, 10, 10, 5]), (Basis::Even, 1.0));
        assert_eq!(update([1500, 1000, 1000, 500]), (Basis::Keys, 1.5));
    }
}
