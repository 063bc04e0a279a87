//! The bullet for each diagnostic of `plan`.

use ringlab_analysis::plan::PlanDiagnostic;
use ringlab_report::format::{counted, percent, ratio};

pub(crate) fn describe(diagnostic: &PlanDiagnostic) -> String {
    use PlanDiagnostic as D;
    match diagnostic {
        D::RemapLimitExceeded { limit, step, remap, step_count } => {
            let (remap, limit) = (percent(*remap), percent(*limit));
            let others = match step_count - 1 {
                0 => String::new(),
                1 => ", as does a later step".into(),
                other_count => format!(", as do {}", counted(other_count as u64, "later step")),
            };
            format!("Step {step} remaps {remap}, which exceeds --max-moved {limit}{others}.")
        }
        D::DirectRemap { remap } => {
            format!("A single step to the last cluster would remap {}.", percent(*remap))
        }
        D::ExcessRemap { share } => {
            format!("The excess remap, between nodes that do not change, is {}.", percent(*share))
        }
        D::NodesRenamed { node_count, advice } => format!(
            "The change only renames {}. {}",
            counted(*node_count as u64, "node"),
            advice.unwrap_or("With stable names, no key would change owner.")
        ),
        D::NodesReaddressed { node_count, node, from, to } => format!(
            "The server changes for {}, starting with `{node}`: from {from} to {to}.",
            counted(*node_count as u64, "name")
        ),
        D::NodesRezoned { node_count } => format!(
            "The zone changes for {}, which also moves replicas.",
            counted(*node_count as u64, "node")
        ),
        D::HashInputChanged { from, to } => format!(
            "The hashed part of the key changes from {from} to {to}, so the result holds only for \
             keys like these."
        ),
        D::HashTagsSplit { candidate } => format!(
            "Your placement keeps keys with the same {{tag}} on one node; {candidate} hashes the \
             whole key here, and separates them."
        ),
        D::NodesRenumbered { advice } => (*advice).into(),
        D::MarkDownInstead { remap } => {
            format!("Marking the removed nodes down instead would remap {}.", percent(*remap))
        }
        D::BetterOrder { remap, to } => format!(
            "List order matters: the nodes of {} in the order below would remap {}.",
            to.as_deref().unwrap_or("the next cluster"),
            percent(*remap)
        ),
        D::MaxLoadChanged { before, after } => {
            format!("Max/mean load goes from {} to {}.", ratio(*before), ratio(*after))
        }
    }
}
