//! The one rule that decides whether to adopt, switch or keep.

use serde::Serialize;

use crate::{
    criteria::{Gain, SelectionCriteria, count_break_even_changes},
    metrics::Metrics,
    ranking::{Criterion, Ranking, rank, rank_by_size},
    thresholds::SWITCH_REMAP_TIE,
};

/// What the user should do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Keep the current placement.
    Keep,
    /// Replace the current placement.
    Switch,
    /// Nothing is running yet, so start with the best candidate.
    Adopt,
}

/// The result of [`recommend`], with candidates given as indices.
#[derive(Clone, Debug)]
pub struct Recommendation {
    /// What to do.
    pub action: Action,
    /// The candidate to take or, under [`Action::Keep`], the best alternative, if there is one.
    pub best: Option<usize>,
    /// The reasons to switch.
    pub gains: Vec<Gain>,
    /// The other candidates that tie with `best` on excess remap and max/mean load.
    pub ties: Vec<usize>,
    /// The next best candidate, and the criterion that it lost on.
    pub runner_up: Option<(usize, Criterion)>,
    /// The number of membership changes after which a switch to `best` has repaid its remap.
    pub break_even_changes: Option<f64>,
}

/// Chooses among `candidates`, which exclude `current`. Returns `None` if neither they nor `current`
/// meet the stated requirements.
///
/// A switch takes the cheapest candidate that has a worthwhile gain, and a costlier one only if its
/// extra gain is worthwhile too. So applying a recommendation and asking again gives
/// [`Action::Keep`].
pub fn recommend(
    criteria: &SelectionCriteria,
    current: Option<&Metrics>,
    candidates: &[&Metrics],
) -> Option<Recommendation> {
    recommend_strictly(criteria, current, candidates).or_else(|| {
        let without_target = SelectionCriteria { max_load_target: None, ..criteria.clone() };
        recommend_strictly(&without_target, current, candidates)
    })
}

fn recommend_strictly(
    criteria: &SelectionCriteria,
    current: Option<&Metrics>,
    candidates: &[&Metrics],
) -> Option<Recommendation> {
    let is_eligible = |&index: &usize| criteria.find_exclusion(candidates[index]).is_none();
    let eligible: Vec<usize> = (0..candidates.len()).filter(is_eligible).collect();
    let Some(current) = current else {
        return rank(candidates, &eligible)
            .map(|best| Recommendation::new(Action::Adopt, Some(best)));
    };

    let unmet = criteria.find_unmet(current);
    let (mut selected, mut first_gains): (Option<Ranking>, _) = (None, Vec::new());
    // Each step lowers the weighted sum of max/mean load and excess remap, so the loop ends.
    loop {
        let previous = selected.as_ref().map_or(current, |ranking| candidates[ranking.winner]);
        let must_switch = selected.is_none() && !unmet.is_empty();
        let find_gains = |index: usize| criteria.find_gains(previous, candidates[index]);
        let is_better = |&index: &usize| must_switch || !find_gains(index).is_empty();
        let better: Vec<usize> = eligible.iter().copied().filter(is_better).collect();
        let Some(cheapest) = rank_cheapest(criteria, candidates, better) else { break };
        if selected.is_none() {
            first_gains = find_gains(cheapest.winner);
        }
        selected = Some(cheapest);
    }

    let recommendation = match selected {
        Some(ranking) => {
            let overall = criteria.find_gains(current, candidates[ranking.winner]);
            let mut gains = if overall.is_empty() { first_gains } else { overall };
            gains.retain(|gain| !unmet.contains(gain));
            let gains = [unmet, gains].concat();
            Recommendation { gains, ..Recommendation::new(Action::Switch, Some(ranking)) }
        }
        None if unmet.is_empty() => Recommendation::new(Action::Keep, rank(candidates, &eligible)),
        None => return None,
    };
    let best = recommendation.best.map(|index| candidates[index]);
    let break_even_changes = best.and_then(|best| count_break_even_changes(current, best));
    Some(Recommendation { break_even_changes, ..recommendation })
}

/// Ranks those of the candidates at `indices` whose switch remaps the fewest keys.
fn rank_cheapest(
    criteria: &SelectionCriteria,
    candidates: &[&Metrics],
    mut indices: Vec<usize>,
) -> Option<Ranking> {
    let cost = |index: usize| candidates[index].switch_remap.unwrap_or(0.0);
    let lowest = indices.iter().map(|&index| cost(index)).reduce(f64::min)?;
    // A switch that remaps no key has no sampling noise.
    let tie = if lowest > 0.0 { SWITCH_REMAP_TIE.max(criteria.switch_remap_noise) } else { 0.0 };
    indices.retain(|&index| cost(index) <= lowest + tie);
    if criteria.selects_option {
        rank_by_size(candidates, &indices)
    } else {
        rank(candidates, &indices)
    }
}

impl Recommendation {
    fn new(action: Action, ranking: Option<Ranking>) -> Self {
        let (best, ties, runner_up) = ranking
            .map_or_default(|ranking| (Some(ranking.winner), ranking.ties, ranking.runner_up));
        Self { action, best, gains: Vec::new(), ties, runner_up, break_even_changes: None }
    }
}

#[cfg(test)]
mod tests {
    use ringlab_core::Node;
    use ringlab_input::RingConfig;

    use super::*;
    use crate::{
        max_load::{Basis, MaxLoad},
        membership::Remaps,
        requirement::{Requirement, Requirements},
    };

    fn create_metrics(spec: &str, excess_remap: f64, max_load: f64, switch_remap: f64) -> Metrics {
        let capabilities = RingConfig::named(spec).unwrap().capabilities();
        let nodes = ["a", "b"].map(Node::new);
        let max_load = MaxLoad::from_loads(&nodes, &[max_load, 2.0 - max_load], Basis::Exact);
        Metrics {
            excess_remap: Some(excess_remap),
            switch_remap: Some(switch_remap),
            latency_ns: Some(100.0),
            ..Metrics::for_ring(
                capabilities,
                max_load,
                &Remaps::default(),
                &Requirements::default(),
            )
        }
    }

    fn find_gains(criteria: &SelectionCriteria, current: &Metrics, next: &Metrics) -> Vec<Gain> {
        let recommendation = recommend(criteria, Some(current), &[next]).unwrap();
        assert_eq!(recommendation.action == Action::Keep, recommendation.gains.is_empty());
        recommendation.gains
    }

    #[test]
    fn ranks_by_excess_remap_then_max_load_then_capabilities_then_evenness() {
        let cases = [
            (("maglev", 0.006, 1.0), ("vnode", 0.0, 1.2), Criterion::ExcessRemap),
            (("vnode", 0.0, 1.08), ("multiprobe", 0.0, 1.05), Criterion::MaxLoad),
            (("multiprobe", 0.0, 1.05), ("vnode", 0.0, 1.07), Criterion::Capabilities),
            (("slots", 0.0, 1.01), ("vnode", 0.0, 1.005), Criterion::Evenness),
        ];
        for (loser, winner, criterion) in cases {
            let [loser, winner] = [loser, winner].map(|it| create_metrics(it.0, it.1, it.2, 0.0));
            let actual =
                recommend(&SelectionCriteria::default(), None, &[&loser, &winner]).unwrap();
            assert_eq!((actual.best, actual.runner_up), (Some(1), Some((0, criterion))));
        }
    }

    #[test]
    fn switch_needs_a_gain_above_its_threshold() {
        let (default, even) =
            (SelectionCriteria::default(), create_metrics("rendezvous", 0.0, 1.0, 0.9));
        let ring = |max_load| create_metrics("vnode", 0.0, max_load, 0.0);
        assert_eq!(find_gains(&default, &ring(1.05), &even), []);
        assert_eq!(find_gains(&default, &ring(1.06), &even), [Gain::MaxLoad]);

        let hot = SelectionCriteria { hot_key_load: Some(2.0), ..default.clone() };
        assert_eq!(find_gains(&hot, &ring(1.2), &even), []);
        assert_eq!(find_gains(&hot, &ring(1.9), &even), [Gain::MaxLoad]);

        let limited = SelectionCriteria { max_latency_ns: Some(50.0), ..default };
        let fast = Metrics { latency_ns: Some(10.0), ..create_metrics("vnode", 0.0, 1.2, 0.9) };
        assert_eq!(find_gains(&limited, &ring(1.0), &fast), [Gain::Latency]);
    }

    #[test]
    fn excess_remap_alone_must_break_even_within_ten_changes_unless_required() {
        let (default, even) =
            (SelectionCriteria::default(), create_metrics("rendezvous", 0.0, 1.0, 0.9));
        let table = |excess_remap| create_metrics("maglev", excess_remap, 1.0, 0.0);
        assert_eq!(find_gains(&default, &table(0.1), &even), [Gain::ExcessRemap]);
        let kept = recommend(&default, Some(&table(0.025)), &[&even]).unwrap();
        assert_eq!((kept.action, kept.break_even_changes), (Action::Keep, Some(36.0)));

        let requirements = Requirements::from_stated([Requirement::AnyRemoval]);
        let stated = SelectionCriteria { requirements, ..default };
        assert_eq!(find_gains(&stated, &table(0.025), &even), [Gain::ExcessRemap]);
        // A lower excess remap does not justify a much higher load.
        assert_eq!(find_gains(&stated, &table(0.011), &create_metrics("vnode", 0.0, 1.3, 0.9)), []);
    }

    #[test]
    fn costlier_change_needs_its_own_gain() {
        let criteria = SelectionCriteria { selects_option: true, ..SelectionCriteria::default() };
        let select = |max_load| {
            let current = create_metrics("maglev", 0.08, max_load, 0.0);
            let free = create_metrics("vnode", 0.0, max_load, 0.0);
            let costly = create_metrics("vnode", 0.0, 1.0, 0.66);
            recommend(&criteria, Some(&current), &[&costly, &free]).unwrap().best
        };
        assert_eq!([select(1.04), select(1.2)], [Some(1), Some(0)]);
    }

    #[test]
    fn unreachable_target_is_ignored_but_unmet_requirement_is_not() {
        let (current, next) =
            (create_metrics("maglev", 0.0, 1.03, 0.0), create_metrics("maglev", 0.0, 1.02, 0.9));
        let with_target =
            |target| SelectionCriteria { max_load_target: Some(target), ..Default::default() };
        assert_eq!(find_gains(&with_target(1.025), &current, &next), [Gain::MaxLoad]);
        assert_eq!(find_gains(&with_target(1.01), &current, &next), []);

        let requirements = Requirements::from_stated([Requirement::Replicas]);
        let criteria = SelectionCriteria { requirements, ..SelectionCriteria::default() };
        assert!(recommend(&criteria, Some(&current), &[&next]).is_none());
    }
}
