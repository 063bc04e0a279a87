//! Which candidates are eligible, and what justifies a switch from one to another.

use std::fmt;

use serde::Serialize;

use crate::{
    metrics::Metrics,
    requirement::{Requirement, Requirements},
    thresholds::{MAX_BREAK_EVEN_CHANGES, MIN_EXCESS_REMAP_IMPROVEMENT, MIN_MAX_LOAD_IMPROVEMENT},
};

/// The user's requirements and limits, and the facts about the input that affect a choice.
#[derive(Clone, Debug, Default)]
pub struct SelectionCriteria {
    /// The required capabilities.
    pub requirements: Requirements,
    /// The highest acceptable lookup latency.
    pub max_latency_ns: Option<f64>,
    /// The highest acceptable max/mean load. It is ignored if no candidate meets it.
    pub max_load_target: Option<f64>,
    /// The max/mean load that hot keys cause under an ideal placement, if they dominate.
    pub hot_key_load: Option<f64>,
    /// The sampling noise in the difference between two switch costs.
    pub switch_remap_noise: f64,
    /// Whether the candidates are one program's options.
    pub selects_option: bool,
    /// Whether the current configuration has a fault that every option fixes.
    pub has_configuration_fault: bool,
}

/// A reason to leave the current placement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gain {
    /// A lower max/mean load.
    #[serde(rename = "peak_load")]
    MaxLoad,
    /// A lower excess remap.
    #[serde(rename = "movement")]
    ExcessRemap,
    /// A lookup within the latency limit.
    Latency,
    /// Replicas in distinct zones.
    Zones,
    /// The fix of a fault in the configuration.
    Configuration,
    /// A stated requirement.
    #[serde(untagged)]
    Requirement(Requirement),
}

/// Why a candidate cannot be recommended.
#[derive(Clone, Debug, PartialEq)]
pub enum ExclusionReason {
    /// Adding a node remaps most keys.
    RemapsMostKeys,
    /// It lacks a required capability.
    Lacks(Requirement),
    /// Its latency is over the limit.
    TooSlow,
    /// Its max/mean load is over the target.
    MissesTarget,
    /// It cannot be built, changed or simulated, for this reason.
    Unsupported(String),
}

impl ExclusionReason {
    /// Returns the stable code of the reason.
    pub fn code(&self) -> &'static str {
        match self {
            Self::RemapsMostKeys => "remaps_most_keys",
            Self::Lacks(requirement) => requirement.name(),
            Self::TooSlow => "too_slow",
            Self::MissesTarget => "misses_target",
            Self::Unsupported(_) => "unsupported",
        }
    }
}

impl fmt::Display for ExclusionReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RemapsMostKeys => f.write_str("remaps most keys when a node is added"),
            Self::Lacks(requirement) => write!(f, "no {requirement}"),
            Self::TooSlow => f.write_str("exceeds --max-latency"),
            Self::MissesTarget => f.write_str("exceeds --max-peak"),
            Self::Unsupported(error) => f.write_str(error),
        }
    }
}

impl SelectionCriteria {
    /// Returns why `candidate` cannot be recommended, if it cannot.
    pub fn find_exclusion(&self, candidate: &Metrics) -> Option<ExclusionReason> {
        let lacking = candidate.lacks.iter().find(|&&it| self.requirements.contains(it));
        (candidate.remaps_most_keys().then_some(ExclusionReason::RemapsMostKeys))
            .or(lacking.copied().map(ExclusionReason::Lacks))
            .or(self.is_too_slow(candidate).then_some(ExclusionReason::TooSlow))
            .or(self.misses_target(candidate).then_some(ExclusionReason::MissesTarget))
    }

    /// Returns the stated requirements and limits that `current` fails.
    pub fn find_unmet(&self, current: &Metrics) -> Vec<Gain> {
        let faults = current.replica_faults;
        let lacking = current.lacks.iter().filter(|&&it| self.requirements.is_stated(it));
        let others = [
            (faults.too_few_replicas.is_some(), Gain::Requirement(Requirement::Replicas)),
            (faults.in_too_few_zones.is_some(), Gain::Zones),
            (self.has_configuration_fault, Gain::Configuration),
            (self.is_too_slow(current), Gain::Latency),
            (self.misses_target(current), Gain::MaxLoad),
        ];
        let others = others.into_iter().filter_map(|(is_unmet, gain)| is_unmet.then_some(gain));
        lacking.copied().map(Gain::Requirement).chain(others).collect()
    }

    /// Returns the measured gains that justify taking `next` instead of `previous`.
    pub(crate) fn find_gains(&self, previous: &Metrics, next: &Metrics) -> Vec<Gain> {
        // Each gain is a multiple of its threshold, so that one can offset a loss in the other.
        let load_ratio = self.add_hot_keys(next.max_load.value)
            / self.add_hot_keys(previous.max_load.lower_bound);
        let load_gain = load_ratio.log(1.0 - MIN_MAX_LOAD_IMPROVEMENT);
        let remap_gain = compute_remap_saving(previous, next) / MIN_EXCESS_REMAP_IMPROVEMENT;
        let breaks_even = load_gain >= 1.0
            || self.requirements.is_stated(Requirement::AnyRemoval)
            || count_break_even_changes(previous, next)
                .is_some_and(|it| it <= MAX_BREAK_EVEN_CHANGES);
        let is_worthwhile = breaks_even && load_gain + remap_gain > 0.0;
        let gains = [(Gain::MaxLoad, load_gain), (Gain::ExcessRemap, remap_gain)].into_iter();
        gains.filter(|&(_, size)| is_worthwhile && size >= 1.0).map(|(gain, _)| gain).collect()
    }

    fn is_too_slow(&self, metrics: &Metrics) -> bool {
        metrics.latency_ns.zip(self.max_latency_ns).is_some_and(|(latency, limit)| latency > limit)
    }

    fn misses_target(&self, metrics: &Metrics) -> bool {
        self.max_load_target.is_some_and(|target| metrics.max_load.value > target)
    }

    /// Combines `max_load` with that of the hot keys. The two are independent, so their excesses add
    /// as standard deviations do.
    fn add_hot_keys(&self, max_load: f64) -> f64 {
        self.hot_key_load.map_or(max_load, |hot_load| 1.0 + (max_load - 1.0).hypot(hot_load - 1.0))
    }
}

/// Returns the number of membership changes after which `next` has repaid its extra one-off remap,
/// or `None` if it saves no excess remap.
pub(crate) fn count_break_even_changes(previous: &Metrics, next: &Metrics) -> Option<f64> {
    let cost = next.switch_remap.unwrap_or(0.0) - previous.switch_remap.unwrap_or(0.0);
    let saving = compute_remap_saving(previous, next);
    (saving > 0.0).then(|| (cost.max(0.0) / saving).ceil())
}

fn compute_remap_saving(previous: &Metrics, next: &Metrics) -> f64 {
    let proven = previous.excess_remap.map(|share| (share - previous.excess_remap_noise).max(0.0));
    proven.zip(next.excess_remap).map_or(0.0, |(previous, next)| previous - next)
}
