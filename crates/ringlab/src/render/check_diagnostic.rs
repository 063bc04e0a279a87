//! The bullet for each diagnostic of `check`.

use ringlab_analysis::check::{CheckDiagnostic, Property};
use ringlab_report::format::{percent, ratio};

pub(crate) fn describe(diagnostic: &CheckDiagnostic) -> String {
    match *diagnostic {
        CheckDiagnostic::PropertyFailed { property } => {
            format!("{}: {}", property.name(), describe_consequence(property))
        }
        CheckDiagnostic::LastRemovalIsMinimal => {
            "Removing the last node of the list has no excess remap.".into()
        }
        CheckDiagnostic::MaxLoadWithinNoise { max_load, confidence_interval, limit } => {
            let [low, high] = confidence_interval.map(ratio);
            format!(
                "Max/mean load is {}, but its confidence interval, {low} to {high}, includes the \
                 limit of {limit}; more --keys would narrow it.",
                ratio(max_load)
            )
        }
        CheckDiagnostic::ExcessRemapAllowed { limit } => {
            format!("An excess remap of up to {} is allowed (--max-needless).", percent(limit))
        }
    }
}

fn describe_consequence(property: Property) -> &'static str {
    match property {
        Property::Repeatable => {
            "two processes send a key to different nodes. Look for a per-process hash seed, as in \
             Python's hash() or Go's maphash."
        }
        Property::AnyOrder => "clients agree only while they list the nodes in the same order.",
        Property::Join => {
            "adding a node also moves keys between the old nodes; --max-needless allows some."
        }
        Property::AnyRemoval => {
            "removing a node also moves keys that it did not own; --max-needless allows some."
        }
        Property::Balance => "one node fills before the others. On a ring, add virtual nodes.",
        Property::Weights => "load is not proportional to weight.",
        Property::Copies => {
            "after a node fails, a key's remaining nodes may hold no replica of it."
        }
        Property::SameAs => "clients that run the two look for a key on different nodes.",
        Property::Zones => {
            "one zone's failure can destroy several replicas of a key. Pass the program {zones}."
        }
    }
}
