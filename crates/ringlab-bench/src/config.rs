use anyhow::Result;
use rayon::prelude::*;
use ringlab_core::math::draw;

/// The seed and sample sizes of a run.
#[derive(Clone, Copy, Debug)]
pub struct BenchmarkConfig {
    /// The seed of every cluster and generated key.
    pub seed: u64,
    /// Whether to use smaller samples and clusters.
    pub is_quick: bool,
}

impl Default for BenchmarkConfig {
    fn default() -> Self {
        Self { seed: 1, is_quick: false }
    }
}

impl BenchmarkConfig {
    /// Returns the seed of the cluster and the keys of the trial at `trial_index`.
    pub fn trial_seed(self, trial_index: usize) -> u64 {
        draw(self.seed, trial_index as u64)
    }

    pub(crate) fn default_node_counts(self) -> &'static [usize] {
        self.select_size(&[10, 100, 1000, 10_000], &[10, 100, 1000])
    }

    /// Returns the flags of `ringlab bench` that select this configuration, each after a space.
    pub(crate) fn format_flags(self) -> String {
        let seed = (self.seed != Self::default().seed).then(|| format!(" --seed {}", self.seed));
        format!("{}{}", self.select_size("", " --quick"), seed.unwrap_or_default())
    }

    pub(crate) fn select_size<T>(self, full: T, quick: T) -> T {
        if self.is_quick { quick } else { full }
    }

    /// Calls `run_trial` with each trial's seed in parallel, and returns the results in order.
    pub(crate) fn run_trials<T: Send>(
        self,
        trial_count: usize,
        run_trial: impl Fn(u64) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        (0..trial_count).into_par_iter().map(|index| run_trial(self.trial_seed(index))).collect()
    }
}
