use std::{borrow::Cow, collections::HashSet};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use ringlab_catalog::KeyHash;
use ringlab_measure::Hashing;

use super::{
    keys::generate_hashes,
    parameters::Sweep,
    placement::{Trial, TrialResult},
    results::{Cell, SweepResults},
    timing, verification,
    verification::Contradiction,
};

/// Measures every cell of `sweep`: placements on all cores, and then times on one. No other thread
/// of the process may be busy meanwhile.
pub(crate) fn run_sweep<'a>(
    sweep: Sweep<'a>,
    on_progress: &dyn Fn(String),
) -> Result<SweepResults<'a>> {
    let mut names = HashSet::new();
    for implementation in &sweep.implementations {
        ensure!(names.insert(&implementation.name), "{} is given twice", implementation.name);
    }
    let mut cells = Vec::new();
    for &node_count in &sweep.node_counts {
        cells.extend(sweep.implementations.iter().map(|entry| Cell::new(entry, node_count)));
    }
    let mut trials_by_cell: Vec<Vec<TrialResult>> = cells.iter().map(|_| Vec::new()).collect();
    for trial_index in 0..sweep.trial_count {
        on_progress(format!("trial {} of {}", trial_index + 1, sweep.trial_count));
        run_trial(&sweep, trial_index, &mut cells, &mut trials_by_cell);
    }
    for (cell, trials) in cells.iter_mut().zip(trials_by_cell) {
        if cell.error.is_none() {
            cell.contradictions = verify_cell(&sweep, cell, &trials);
            cell.add_samples(trials.into_iter().flat_map(|trial| trial.samples).collect());
        }
    }
    time_cells(&sweep, &mut cells, on_progress)?;
    Ok(SweepResults { sweep, cells })
}

/// Runs one trial of every cell. All cells get the same keys, and those of one node count get the
/// same nodes.
fn run_trial(sweep: &Sweep, index: usize, cells: &mut [Cell], trials: &mut [Vec<TrialResult>]) {
    let seed = sweep.config.trial_seed(index);
    let mut hashes_by_hashing: Vec<(Hashing, Cow<[u64]>)> = Vec::new();
    for hashing in sweep.implementations.iter().map(|entry| entry.hashing()) {
        if hashes_by_hashing.iter().all(|(other, _)| *other != hashing) {
            let hashes = match sweep.workload {
                Some(workload) => workload.hashes(&hashing).into(),
                None => generate_hashes(&hashing, seed, sweep.key_count).into(),
            };
            hashes_by_hashing.push((hashing, hashes));
        }
    }
    // The largest clusters start first, so that no core is left with a long task at the end.
    cells.par_iter_mut().zip(trials).rev().with_max_len(1).for_each(|(cell, trials)| {
        if cell.error.is_some() {
            return;
        }
        let implementation = &cell.implementation;
        let hashing = implementation.hashing();
        let entry = hashes_by_hashing.iter().find(|(other, _)| *other == hashing);
        let hashes = &entry.expect("the keys are hashed for every implementation").1;
        let nodes = &sweep.generate_nodes(seed, cell.node_count);
        match (Trial { sweep, implementation, nodes, hashes, index }).run() {
            Ok(result) => trials.push(result),
            Err(error) => cell.error = Some(error.root_cause().to_string()),
        }
    });
}

fn verify_cell(sweep: &Sweep, cell: &Cell, trials: &[TrialResult]) -> Vec<Contradiction> {
    let Cell { implementation, node_count, .. } = cell;
    let has_generated_keys = sweep.workload.is_none();
    let has_default_hash = implementation
        .config_for(*node_count)
        .is_some_and(|config| config.spec.key_hash().is_none_or(|hash| hash == KeyHash::default()));
    let found = verification::find_contradictions(implementation.capabilities(), trials);
    let to_contradiction = |(kind, value)| Contradiction {
        algorithm: implementation.name.clone(),
        node_count: *node_count,
        kind,
        value,
        is_built_in_defect: has_default_hash && has_generated_keys,
    };
    found.into_iter().map(to_contradiction).collect()
}

fn time_cells(sweep: &Sweep, cells: &mut [Cell], on_progress: &dyn Fn(String)) -> Result<()> {
    for group in cells.chunk_by_mut(|a, b| a.node_count == b.node_count) {
        let node_count = group[0].node_count;
        on_progress(format!("timing {node_count} nodes"));
        let measured: Vec<_> = group.iter_mut().filter(|cell| cell.error.is_none()).collect();
        let implementations: Vec<_> = measured.iter().map(|cell| &cell.implementation).collect();
        let samples = timing::measure_costs(sweep, &implementations, node_count)?;
        measured.into_iter().zip(samples).for_each(|(cell, samples)| cell.add_samples(samples));
    }
    Ok(())
}
