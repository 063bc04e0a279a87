//! Orders candidates by excess remap, then max/mean load, then capabilities.

use serde::Serialize;

use crate::{
    metrics::Metrics,
    thresholds::{EXCESS_REMAP_TIE, MAX_LOAD_TIE},
};

/// What ranks one candidate above another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    /// A lower excess remap.
    #[serde(rename = "movement")]
    ExcessRemap,
    /// A lower max/mean load.
    #[serde(rename = "peak_load")]
    MaxLoad,
    /// More capabilities, whether or not the user requires them.
    #[serde(rename = "abilities")]
    Capabilities,
    /// The max/mean loads tie, but this one is lower or even by construction.
    Evenness,
    /// The smaller change to a program's configuration.
    Simplicity,
}

/// A ranking, as indices into a list of candidates.
pub(crate) struct Ranking {
    pub(crate) winner: usize,
    /// The other candidates that tie with the winner on excess remap and max/mean load.
    pub(crate) ties: Vec<usize>,
    /// The best of the other candidates, and the criterion that it lost on.
    pub(crate) runner_up: Option<(usize, Criterion)>,
}

const ORDER: [Criterion; 4] =
    [Criterion::ExcessRemap, Criterion::MaxLoad, Criterion::Capabilities, Criterion::Evenness];

/// Ranks the candidates at `indices`.
pub(crate) fn rank(candidates: &[&Metrics], indices: &[usize]) -> Option<Ranking> {
    let filter = |indices: &[usize], criteria: &[Criterion]| {
        criteria.iter().fold(indices.to_vec(), |left, it| it.retain_best(candidates, left))
    };
    let winner = *filter(indices, &ORDER).first()?;
    let without_winner = |indices: &[usize]| -> Vec<usize> {
        indices.iter().copied().filter(|&index| index != winner).collect()
    };
    let runner_up = filter(&without_winner(indices), &ORDER).first().map(|&second| {
        let is_eliminated = |&step: &usize| !filter(indices, &ORDER[..=step]).contains(&second);
        (second, ORDER[(0..ORDER.len()).find(is_eliminated).unwrap_or(ORDER.len() - 1)])
    });
    Some(Ranking { winner, ties: without_winner(&filter(indices, &ORDER[..2])), runner_up })
}

/// Selects the smallest ring or table among a program's options, and then the earliest.
pub(crate) fn rank_by_size(candidates: &[&Metrics], indices: &[usize]) -> Option<Ranking> {
    let winner = *Criterion::Simplicity.retain_best(candidates, indices.to_vec()).first()?;
    let runner_up = indices.iter().find(|&&index| index != winner);
    let runner_up = runner_up.map(|&index| (index, Criterion::Simplicity));
    Some(Ranking { winner, ties: Vec::new(), runner_up })
}

impl Criterion {
    /// Returns the `indices` of the candidates that are best by this criterion or tie with the best.
    fn retain_best(self, candidates: &[&Metrics], mut indices: Vec<usize>) -> Vec<usize> {
        let cost = |index: usize| {
            let metrics = candidates[index];
            match self {
                Self::ExcessRemap => metrics.excess_remap.unwrap_or(0.0),
                Self::Capabilities => metrics.lacks.len() as f64,
                // Another candidate may match it on this cluster, but not on the next.
                Self::Evenness if metrics.is_even() => 0.0,
                Self::MaxLoad | Self::Evenness => metrics.max_load.value,
                Self::Simplicity => metrics.placement_bytes as f64,
            }
        };
        let best = indices.iter().map(|&index| cost(index)).fold(f64::INFINITY, f64::min);
        let limit = match self {
            Self::ExcessRemap if best > 0.0 => best + EXCESS_REMAP_TIE,
            Self::MaxLoad => best * MAX_LOAD_TIE,
            _ => best,
        };
        indices.retain(|&index| cost(index) <= limit);
        indices
    }
}
