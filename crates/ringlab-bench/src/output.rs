use std::path::{Path, PathBuf};

use anyhow::Result;
use ringlab_report::{InputFiles, OutputDirectory, Pages, Report, format};

use crate::sweep::{Contradiction, SweepResults};

/// The results of a benchmark.
pub struct BenchmarkOutput {
    /// The full report.
    pub report: Report,
    /// The recommendations and warnings, for a terminal.
    pub summary: String,
    /// Every measurement that contradicts a declared capability.
    pub contradictions: Vec<Contradiction>,
}

impl BenchmarkOutput {
    /// Writes the report into `directory`, and returns the path of its HTML page.
    ///
    /// # Errors
    ///
    /// Returns an error if a file cannot be written, or would replace one that ringlab did not write.
    pub fn save(&self, directory: impl AsRef<Path>) -> Result<PathBuf> {
        OutputDirectory::create(directory.as_ref(), Pages::INDEX, InputFiles::default())?
            .save(&self.report)
    }
}

pub(crate) fn collect_contradictions(sweeps: &[&SweepResults]) -> Vec<Contradiction> {
    sweeps.iter().flat_map(|results| results.contradictions()).cloned().collect()
}

/// Returns what the reader must know before trusting `sweeps`. Each contradicted capability is
/// reported once, at the first node count that shows it.
pub(crate) fn list_warnings(sweeps: &[&SweepResults]) -> Vec<String> {
    let mut contradictions = collect_contradictions(sweeps);
    contradictions.sort_by_key(|found| (found.algorithm.clone(), found.kind as u8));
    contradictions.dedup_by_key(|found| (found.algorithm.clone(), found.kind));
    let mut warnings: Vec<_> =
        contradictions.iter().map(|found| format!("Warning: {found}")).collect();
    for workload in sweeps.iter().filter_map(|results| results.sweep.workload) {
        warnings.extend(workload.warning.iter().map(|warning| format!("Warning: {warning}")));
        warnings.extend(workload.excluded.map(|excluded| {
            let requests = format::counted(excluded.requests, "request");
            format!(
                "Warning: {} rejects the keys of {requests}, so every algorithm omits them: {}",
                excluded.by, excluded.reason
            )
        }));
    }
    if sweeps.iter().any(|results| results.has_unstable_timings()) {
        warnings.push("Warning: the timings varied widely; run again on an idle machine.".into());
    }
    if env!("RINGLAB_PROFILE") != "release" {
        warnings.push(
            "Warning: this build is not optimised, so ignore its timings; use --release.".into(),
        );
    }
    warnings
}
