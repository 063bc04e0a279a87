//! Tests the nodes' shares of the keys. The keys are a sample, so a test fails only if the whole
//! confidence interval of a load is beyond the limit.

use std::collections::BTreeMap;

use anyhow::Result;
use ringlab_core::fair_shares;
use ringlab_measure::{FALSE_POSITIVE_RATE, NodeMatching};
use statrs::distribution::{Binomial, DiscreteCDF};

use super::{
    property::{Observation, PropertyResult, UntestedReason},
    runs::{Run, Runs},
};

/// There are enough keys if a load of this many times the limit would be detected.
const DETECTABLE_EXCESS: f64 = 1.5;

/// Equalizing the weights must remap a key if the minimum remap is at least this share, which is
/// more than a ring's rounding of weights to vnodes can hide.
const MIN_WEIGHT_EFFECT: f64 = 0.02;

const BISECTION_COUNT: usize = 50;

/// The primary replicas of a node or group of nodes.
#[derive(Clone, Copy, Default)]
struct Bucket {
    key_count: u64,
    expected_share: f64,
    first_key: Option<usize>,
}

/// Exact binomial tests on one sample, with a Bonferroni correction.
#[derive(Clone, Copy)]
struct BinomialTest {
    sample_size: u64,
    significance: f64,
}

impl BinomialTest {
    fn new(runs: &Runs, test_count: usize) -> Self {
        let groups = runs.context.key_groups.as_ref();
        let sample_size = groups.map_or(runs.baseline.placement.key_count(), |it| it.group_count);
        Self {
            sample_size: sample_size as u64,
            significance: FALSE_POSITIVE_RATE / test_count as f64,
        }
    }

    fn estimate_load(self, bucket: Bucket) -> f64 {
        bucket.key_count as f64 / (self.sample_size as f64 * bucket.expected_share)
    }

    fn is_above(self, bucket: Bucket, load: f64) -> bool {
        bucket.key_count > 0
            && self.get_distribution(bucket, load).sf(bucket.key_count - 1) < self.significance
    }

    fn is_below(self, bucket: Bucket, load: f64) -> bool {
        self.get_distribution(bucket, load).cdf(bucket.key_count) < self.significance
    }

    /// Returns the loads that neither test rejects: the Clopper–Pearson interval.
    fn compute_confidence_interval(self, bucket: Bucket) -> [f64; 2] {
        let (estimate, max_load) = (self.estimate_load(bucket), 1.0 / bucket.expected_share);
        [
            bisect(0.0, estimate, |load| self.is_above(bucket, load)),
            bisect(estimate, max_load, |load| !self.is_below(bucket, load)),
        ]
    }

    /// Returns whether a gross excess over `limit` would be detected in one of `bucket_count`.
    fn has_enough_keys(self, bucket_count: usize, limit: f64) -> bool {
        let expected_share = 1.0 / bucket_count as f64;
        let share = (expected_share * limit * DETECTABLE_EXCESS).min(1.0);
        let key_count = (self.sample_size as f64 * share) as u64;
        expected_share * limit >= 1.0
            || self.is_above(Bucket { key_count, expected_share, first_key: None }, limit)
    }

    fn get_distribution(self, bucket: Bucket, load: f64) -> Binomial {
        let probability = (bucket.expected_share * load).min(1.0);
        Binomial::new(probability, self.sample_size).expect("a share is a probability")
    }
}

/// Returns the point between `low` and `high` at which `is_too_low` becomes false.
fn bisect(mut low: f64, mut high: f64, is_too_low: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..BISECTION_COUNT {
        let middle = low.midpoint(high);
        (low, high) = if is_too_low(middle) { (middle, high) } else { (low, middle) };
    }
    low
}

pub(super) fn test_balance(runs: &Runs, limit: f64) -> Result<PropertyResult> {
    let nodes = runs.baseline.placement.nodes().iter().zip(count_primaries(runs));
    let mut nodes: Vec<_> = nodes.filter(|(_, bucket)| bucket.expected_share > 0.0).collect();
    let test = BinomialTest::new(runs, nodes.len());
    nodes.sort_by(|a, b| test.estimate_load(b.1).total_cmp(&test.estimate_load(a.1)));
    let overloaded = nodes.iter().find(|(_, bucket)| test.is_above(*bucket, limit));
    if overloaded.is_none() && !test.has_enough_keys(nodes.len(), limit) {
        return Ok(PropertyResult::untested(UntestedReason::TooFewKeys));
    }
    let &(node, bucket) = overloaded.unwrap_or(&nodes[0]);
    let observation = Observation::NodeLoad {
        node: node.name().into(),
        load: test.estimate_load(bucket),
        confidence_interval: test.compute_confidence_interval(bucket),
    };
    let key = overloaded.and(bucket.first_key);
    Ok(PropertyResult::new(observation, runs.baseline.build_counterexample(None, key)?))
}

/// Tests that the nodes of each weight together are within a factor of `limit` of their expected
/// load. Grouping them averages out the imbalance of single nodes.
pub(super) fn test_weights(runs: &Runs, limit: f64) -> Result<PropertyResult> {
    let baseline = &runs.baseline;
    let mut groups: BTreeMap<u32, Bucket> = BTreeMap::new();
    for (node, bucket) in baseline.placement.nodes().iter().zip(count_primaries(runs)) {
        let group = groups.entry(node.weight()).or_default();
        group.key_count += bucket.key_count;
        group.expected_share += bucket.expected_share;
        group.first_key = group.first_key.or(bucket.first_key);
    }
    let test = BinomialTest::new(runs, 2 * groups.len());
    if let Some(drained) = groups.remove(&0).filter(|group| group.key_count > 0) {
        let share = drained.key_count as f64 / test.sample_size as f64;
        let counterexample = baseline.build_counterexample(None, drained.first_key)?;
        return Ok(PropertyResult::fail(Observation::DrainedNodeLoad { share }, counterexample));
    }

    let is_outside = |group| test.is_above(group, limit) || test.is_below(group, 1.0 / limit);
    let get_deviation = |group| test.estimate_load(group).ln().abs();
    let (&weight, &group) = groups
        .iter()
        .max_by(|&(_, &a), &(_, &b)| {
            is_outside(a).cmp(&is_outside(b)).then(get_deviation(a).total_cmp(&get_deviation(b)))
        })
        .expect("at least one node has weight");
    let equalized = runs.run_with_equal_weights()?;
    let is_ignored = ignores_weights(baseline, &equalized, test.sample_size);
    let observation = Observation::WeightLoad {
        weight,
        load: test.estimate_load(group),
        confidence_interval: test.compute_confidence_interval(group),
        is_ignored,
    };
    Ok(if is_ignored {
        let key = group.first_key.or(Some(0));
        PropertyResult::fail(observation, baseline.build_counterexample(Some(&equalized), key)?)
    } else if is_outside(group) {
        PropertyResult::fail(observation, baseline.build_counterexample(None, group.first_key)?)
    } else if test.has_enough_keys(groups.len(), limit) {
        PropertyResult::pass(observation)
    } else {
        PropertyResult::untested(UntestedReason::TooFewKeys)
    })
}

/// Detects what counts cannot: ignoring weights of 5 and 6 looks like a ring's normal imbalance.
fn ignores_weights(baseline: &Run, equalized: &Run, sample_size: u64) -> bool {
    let (before, after) = (&baseline.placement, &equalized.placement);
    let minimum_remap = NodeMatching::between(&before.cluster, &after.cluster)
        .minimum_remap(&fair_shares(before.nodes()), &fair_shares(after.nodes()));
    let probability_of_no_remap = (1.0 - minimum_remap).powf(sample_size as f64);
    minimum_remap >= MIN_WEIGHT_EFFECT
        && probability_of_no_remap < FALSE_POSITIVE_RATE
        && baseline.find_differences(equalized, 1).first_key.is_none()
}

/// Counts each node's primary replicas. Keys that share a hash tag count once.
fn count_primaries(runs: &Runs) -> Vec<Bucket> {
    let (placement, groups) = (&runs.baseline.placement, runs.context.key_groups.as_ref());
    let create_bucket = |expected_share| Bucket { expected_share, ..Bucket::default() };
    let mut buckets: Vec<_> =
        fair_shares(placement.nodes()).into_iter().map(create_bucket).collect();
    for key in 0..placement.key_count() {
        if let Some(bucket) = buckets.get_mut(placement.replicas_of(key)[0] as usize) {
            bucket.key_count += groups.map_or(1, |groups| groups.representatives[key]);
            bucket.first_key.get_or_insert(key);
        }
    }
    buckets
}
