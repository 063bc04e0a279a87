//! Diagnostics about the input, which every command reports.

use crate::{context::RunContext, diagnostic::Diagnostic};

/// Returns what was assumed about the input, what was excluded from it, and which known algorithm
/// an external placement equals.
pub fn diagnose_input(context: &RunContext) -> Vec<Diagnostic> {
    let workload = &context.workload;
    let incomplete = workload.warning.clone().map(|reason| Diagnostic::IncompleteKeys { reason });
    incomplete
        .into_iter()
        .chain(workload.excluded.map(Diagnostic::ExcludedRequests))
        .chain(context.input.notes.iter().cloned().map(Diagnostic::Configuration))
        .chain(context.external_match.clone().map(Diagnostic::KnownAlgorithm))
        .collect()
}
