//! Selects an algorithm for a use case from a sweep's cells.

use ringlab_analysis::{Criterion, Metrics, SelectionCriteria, recommend};

use crate::sweep::{Cell, Metric, SweepResults};

/// Among algorithms that tie on balance and remap, one that costs this many times the least loses.
const COST_GAPS: [(Metric, f64); 2] = [(Metric::LatencyNs, 1.5), (Metric::MemoryBytes, 4.0)];

/// A situation that needs an algorithm.
pub(crate) struct UseCase<'a> {
    /// The `case` in `overview-picks.csv`.
    pub(crate) id: &'static str,
    /// Empty in a custom sweep.
    pub(crate) title: &'static str,
    pub(crate) results: &'a SweepResults<'a>,
    pub(crate) node_count: usize,
    pub(crate) criteria: SelectionCriteria,
}

/// The best algorithm for a use case.
pub(crate) struct Selection<'a> {
    pub(crate) best: &'a Cell,
    pub(crate) runner_up: Option<(&'a Cell, Advantage)>,
}

/// What ranks the best algorithm above the runner-up.
#[derive(Clone, Copy)]
pub(crate) enum Advantage {
    ExcessRemap,
    MaxLoad,
    Cost(Metric),
    Capabilities,
    Tie,
}

type Entry<'a> = (&'a Cell, Metrics);

impl<'a> UseCase<'a> {
    /// Returns `None` if no algorithm meets the criteria.
    pub(crate) fn select_algorithm(&self) -> Option<Selection<'a>> {
        let to_entry = |cell: &'a Cell| Some((cell, cell.to_metrics(&self.criteria.requirements)?));
        let mut entries: Vec<Entry> =
            self.results.cells_at(self.node_count).filter_map(to_entry).collect();
        let best = entries.remove(self.find_best(&entries)?);
        let runner_up = self.find_best(&entries).map(|index| &entries[index]);
        let runner_up = runner_up.map(|entry| (entry.0, self.find_advantage(&best, entry)));
        Some(Selection { best: best.0, runner_up })
    }

    /// Ranks as `compare` does, except that a clear gap in cost breaks a tie on balance and remap.
    fn find_best(&self, entries: &[Entry]) -> Option<usize> {
        let recommend_among = |indices: &[usize]| {
            let metrics: Vec<_> = indices.iter().map(|&index| &entries[index].1).collect();
            recommend(&self.criteria, None, &metrics)
        };
        let recommendation = recommend_among(&Vec::from_iter(0..entries.len()))?;
        let mut tied: Vec<usize> =
            recommendation.best.into_iter().chain(recommendation.ties).collect();
        tied.sort_unstable();
        for cost_gap in COST_GAPS {
            let cells: Vec<&Cell> = tied.iter().map(|&index| entries[index].0).collect();
            tied.retain(|&index| {
                !cells.iter().any(|cell| is_cheaper(cell, entries[index].0, cost_gap))
            });
        }
        Some(tied[recommend_among(&tied)?.best?])
    }

    fn find_advantage(&self, best: &Entry, runner_up: &Entry) -> Advantage {
        let ranking = recommend(&self.criteria, None, &[&best.1, &runner_up.1]);
        let ranking = ranking.filter(|ranking| ranking.best == Some(0));
        let criterion =
            ranking.and_then(|ranking| ranking.runner_up).map(|(_, criterion)| criterion);
        let cost_gap = COST_GAPS.into_iter().find(|&gap| is_cheaper(best.0, runner_up.0, gap));
        match (criterion, cost_gap) {
            (Some(Criterion::ExcessRemap), _) => Advantage::ExcessRemap,
            (Some(Criterion::MaxLoad), _) => Advantage::MaxLoad,
            (_, Some((metric, _))) => Advantage::Cost(metric),
            (Some(Criterion::Capabilities), _) => Advantage::Capabilities,
            _ => Advantage::Tie,
        }
    }
}

/// Returns whether `metric` is over `gap` times as high for `costly` as for `cheap`. It compares the
/// 10th percentiles, since interference only ever adds time.
fn is_cheaper(cheap: &Cell, costly: &Cell, (metric, gap): (Metric, f64)) -> bool {
    let costs = cheap.quantiles(metric).zip(costly.quantiles(metric));
    costs.is_some_and(|(cheap, costly)| costly.p10 > gap * cheap.p10)
}
