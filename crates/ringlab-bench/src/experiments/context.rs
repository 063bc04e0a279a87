use anyhow::Result;
use rayon::prelude::*;

use crate::{
    config::BenchmarkConfig,
    implementation::Implementation,
    sections::charts::ChartBuilder,
    sweep::{SweepResults, generate_hashes},
};

/// The configuration of a run, and the sweeps that experiments reuse.
pub(crate) struct Context<'a> {
    pub(crate) config: BenchmarkConfig,
    /// ringlab's algorithms, and then any registered ones.
    pub(crate) implementations: &'a [Implementation],
    /// Holds the main sweep.
    pub(crate) charts: ChartBuilder<'a>,
    pub(crate) replicated: &'a SweepResults<'a>,
    pub(crate) proxies: &'a SweepResults<'a>,
}

impl Context<'_> {
    /// Returns the catalogue's algorithms that support replicas.
    pub(super) fn list_replicating(&self) -> Vec<Implementation> {
        let all = self.implementations.iter().cloned();
        all.filter(|it| it.spec().is_some() && it.capabilities().copies).collect()
    }

    /// Calls `measure` in parallel with each of `implementations` and its hashes of `key_count`
    /// generated keys, and returns the results in order.
    pub(super) fn measure_each<T: Send>(
        &self,
        implementations: &[Implementation],
        key_count: usize,
        measure: impl Fn(&Implementation, &[u64]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let measure_one = |implementation: &Implementation| {
            let hashes = generate_hashes(&implementation.hashing(), self.config.seed, key_count);
            measure(implementation, &hashes)
        };
        implementations.par_iter().map(measure_one).collect()
    }
}
