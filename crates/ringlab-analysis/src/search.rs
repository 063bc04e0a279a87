//! Searches for the lowest value of a tuning parameter that meets a max/mean load target.
//!
//! The value must also suit 95% of clusters with the same weights and other node names, which rules
//! out a value that meets the target by chance.

use anyhow::Result;
use rayon::prelude::*;
use ringlab_core::Node;
use ringlab_input::TuningParameter;
use ringlab_measure::{ArcCount, BalanceModel, LiveRing, Source, ideal, sample};

use crate::{
    candidate::Candidate,
    key_space::measure_max_load,
    max_load::{MaxLoad, get_declared_shares},
    parameter::find_parameter,
};

/// The share of clusters with other names that must meet the target.
const CONFIDENCE: f64 = 0.95;

/// Without a model, this many clusters are built, and all but one must meet the target. If only
/// 95% did, that would happen less than one time in 25.
const TRIAL_COUNT: u64 = 100;

/// Trials run in batches of this size, so that a failing value fails early.
const TRIAL_BATCH_SIZE: u64 = 10;

/// A search step adds 1% for each million arcs, so that its cost does not depend on the ring's size.
const ARCS_TO_DOUBLE: f64 = 1e8;

/// The result of a search.
#[derive(Clone, Debug)]
pub(crate) struct TunedValue {
    pub(crate) value: u32,
    pub(crate) candidate: Candidate,
    pub(crate) max_load: f64,
    /// The max/mean load that 95% of clusters with other names stay under.
    pub(crate) other_names_load: Option<f64>,
    /// If false, `value` is the best within the parameter's limits.
    pub(crate) meets_target: bool,
}

pub(crate) struct Search<'a> {
    base: &'a Candidate,
    pub(crate) parameter: TuningParameter,
    min_value: u32,
    target: f64,
    replica_count: usize,
    /// The lowest max/mean load that the weights and zones allow.
    floor: f64,
    model: Option<(BalanceModel, ArcCount)>,
}

impl<'a> Search<'a> {
    /// Returns `None` if `base` has no tuning parameter.
    pub(crate) fn new(
        base: &'a Candidate,
        target: f64,
        replica_count: usize,
    ) -> Result<Option<Self>> {
        let Some((min_value, parameter)) = find_parameter(base)? else { return Ok(None) };
        let nodes = base.cluster.nodes();
        let has_replicas = base.config().is_some_and(|config| config.capabilities().copies);
        let replica_count = if has_replicas { replica_count } else { 1 };
        // A node holds one arc for each replica that its zone takes.
        let arcs_per_position = (replica_count / ideal::zones(nodes).len()).max(1) as u32;
        let model = parameter
            .arcs_per_unit()
            .map(|arcs| (BalanceModel::new(nodes), arcs.times(arcs_per_position)));
        let floor = ideal::lowest_max_load(nodes, replica_count).0;
        Ok(Some(Self { base, parameter, min_value, target, replica_count, floor, model }))
    }

    /// Searches from the current value if `is_running`, among round numbers, and otherwise from the
    /// lowest useful value.
    pub(crate) fn find_value(&self, is_running: bool) -> Result<TunedValue> {
        self.find_value_from(
            if is_running { self.parameter.current } else { self.min_value },
            is_running,
        )
    }

    pub(crate) fn find_value_from(&self, min_value: u32, rounds: bool) -> Result<TunedValue> {
        match &self.model {
            Some((_, arcs)) => self.search_by_model(min_value, *arcs, rounds),
            None => self.search_by_trials(min_value),
        }
    }

    /// Returns the max/mean load that the model predicts for 95% of clusters at `value`.
    pub(crate) fn predict(&self, value: u32) -> Option<f64> {
        let (model, arcs) = self.model.as_ref()?;
        Some(self.floor * model.predict_max_load(CONFIDENCE, arcs.times(value)))
    }

    /// Builds the ring at `value`, and measures its max/mean load.
    pub(crate) fn evaluate(&self, value: u32) -> Result<(TunedValue, LiveRing)> {
        let variant = self.parameter.variant_at(value)?;
        let live =
            variant.config.deploy(&self.base.cluster.with_nodes(variant.nodes.as_slice()))?;
        let max_load = self.measure_load(&live, &variant.nodes)?;
        let candidate = Candidate::from_variant(variant, self.base.role, &self.base.cluster);
        let other_names_load = self.predict(value);
        let meets_target = max_load.max(other_names_load.unwrap_or(0.0)) <= self.target;
        Ok((TunedValue { value, candidate, max_load, other_names_load, meets_target }, live))
    }

    /// Returns the max/mean load that 95% of clusters stay under at `value`. Trials stop early once
    /// it is certain to exceed `limit`.
    pub(crate) fn estimate_other_names_load(&self, value: u32, limit: f64) -> Result<f64> {
        if let Some(max_load) = self.predict(value) {
            return Ok(max_load);
        }
        let variant = self.parameter.variant_at(value)?;
        let run_trial = |seed| {
            let renamed =
                sample::weighted_cluster(seed, variant.nodes.iter().map(Node::listed_weight));
            let copy_state =
                |(new, old): (Node, &Node)| if old.is_down() { new.down() } else { new };
            let nodes: Vec<Node> =
                renamed.into_iter().zip(&variant.nodes).map(copy_state).collect();
            self.measure_load(
                &variant.config.deploy(&self.base.cluster.with_nodes(nodes.as_slice()))?,
                &nodes,
            )
        };
        let mut loads: Vec<f64> = Vec::new();
        for first_seed in (0..TRIAL_COUNT).step_by(TRIAL_BATCH_SIZE as usize) {
            let seeds = (first_seed..first_seed + TRIAL_BATCH_SIZE).into_par_iter();
            loads.extend(seeds.map(run_trial).collect::<Result<Vec<_>>>()?);
            loads.sort_by(|a, b| b.total_cmp(a));
            let is_independent_of_names = loads.first() == loads.last();
            if loads[1] > limit || is_independent_of_names {
                break;
            }
        }
        Ok(loads[1])
    }

    /// Trusts declared shares, since the pipeline verifies the value that is finally chosen.
    fn measure_load(&self, live: &LiveRing, nodes: &[Node]) -> Result<f64> {
        let max_load = match get_declared_shares(live.ring()).filter(|_| self.replica_count == 1) {
            Some((shares, basis)) => {
                MaxLoad::from_loads(nodes, &live.cluster().reindex_for(nodes, &shares), basis)
            }
            None => measure_max_load(live, nodes, self.replica_count)?,
        };
        Ok(max_load.value)
    }

    /// Starts where the model first meets the target, and continues until this cluster does too.
    fn search_by_model(&self, min_value: u32, arcs: ArcCount, rounds: bool) -> Result<TunedValue> {
        // If the floor rules the target out, the search stops as close to the floor as was asked of 1.
        let goal = if self.floor < self.target { self.target } else { self.target * self.floor };
        let meets_goal = |value| self.predict(value).is_some_and(|max_load| max_load <= goal);
        let to_valid =
            |value| self.to_valid(if rounds { round_to_two_digits(value) } else { value });
        let best_value = self.find_model_optimum(min_value);
        let mut value = to_valid(find_first(min_value, best_value, meets_goal));
        while meets_goal(value) {
            let (tuned, _) = self.evaluate(value)?;
            // An excess far above the prediction is systematic, as with weighted replicas.
            let predicted_excess = tuned.other_names_load.map_or(0.0, |load| load - self.floor);
            let is_systematic = tuned.max_load - self.floor > 4.0 * predicted_excess;
            let growth =
                if self.replica_count > 1 { 0.5 } else { arcs.times(value).count / ARCS_TO_DOUBLE };
            let next = to_valid(value + ((f64::from(value) * growth) as u32).max(1));
            if tuned.max_load <= goal || is_systematic || next <= value {
                return Ok(tuned);
            }
            value = next;
        }
        Ok(self.evaluate(best_value)?.0)
    }

    /// A larger value helps only until position collisions outweigh the lower variance.
    fn find_model_optimum(&self, min_value: u32) -> u32 {
        let mut best = self.parameter.max().max(min_value);
        loop {
            let lower = self.to_valid(round_to_two_digits(best - best / 5));
            if lower < min_value || self.predict(lower) >= self.predict(best) {
                return best;
            }
            best = lower;
        }
    }

    /// Tries values about 25% apart, and runs trials at each one that suits this cluster.
    fn search_by_trials(&self, min_value: u32) -> Result<TunedValue> {
        let mut value = min_value;
        loop {
            let (mut tuned, _) = self.evaluate(value)?;
            if tuned.meets_target {
                let max_load = self.estimate_other_names_load(value, self.target)?;
                tuned.meets_target = max_load <= self.target;
                tuned.other_names_load = tuned.meets_target.then_some(max_load);
            }
            // Doubling at best halves the excess, so it cannot overshoot from four times the target's.
            let is_far = tuned.max_load - 1.0 > 4.0 * (self.target - 1.0);
            let next = self.to_valid(round_to_two_digits(
                value + if is_far { value } else { value.div_ceil(4) },
            ));
            if tuned.meets_target || next <= value {
                return Ok(tuned);
            }
            value = next;
        }
    }

    fn to_valid(&self, value: u32) -> u32 {
        (self.parameter.round_up)(value).min(self.parameter.max())
    }
}

/// Returns the first value in `low..high` that satisfies the monotonic `predicate`, or else `high`.
fn find_first(mut low: u32, mut high: u32, predicate: impl Fn(u32) -> bool) -> u32 {
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if predicate(middle) { (low, middle) } else { (middle + 1, high) };
    }
    high
}

/// Rounds `value` up to two significant digits.
fn round_to_two_digits(value: u32) -> u32 {
    value.next_multiple_of(10u32.pow(value.max(1).ilog10().saturating_sub(1)))
}
