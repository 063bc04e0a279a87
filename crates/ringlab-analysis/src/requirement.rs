//! What the user requires of an algorithm.

use std::fmt;

use ringlab_core::Capabilities;
use serde::Serialize;

/// A capability that the user may require.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Requirement {
    /// Nodes have different weights.
    Weights,
    /// Each key is stored on several nodes.
    #[serde(rename = "copies")]
    Replicas,
    /// Any node may be removed, not only the last.
    AnyRemoval,
    /// Clients may list the nodes in any order.
    AnyOrder,
}

impl Requirement {
    /// Every requirement.
    pub const ALL: [Self; 4] = [Self::Weights, Self::Replicas, Self::AnyRemoval, Self::AnyOrder];

    /// Returns the name that `--need` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Weights => "weights",
            Self::Replicas => "copies",
            Self::AnyRemoval => "any-removal",
            Self::AnyOrder => "any-order",
        }
    }

    /// Returns whether a ring with `capabilities` meets this requirement.
    pub fn is_met_by(self, capabilities: Capabilities) -> bool {
        match self {
            Self::Weights => capabilities.weights,
            Self::Replicas => capabilities.copies,
            Self::AnyRemoval => capabilities.any_removal(),
            // If a node's keys follow from its name, order only resolves virtual node collisions.
            Self::AnyOrder => {
                capabilities.any_order || (capabilities.any_removal() && !capabilities.history)
            }
        }
    }
}

/// Displays the field's term for the capability.
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Weights => "weights",
            Self::Replicas => "replicas",
            Self::AnyRemoval => "arbitrary removal",
            Self::AnyOrder => "order independence",
        })
    }
}

/// The requirements for a new algorithm. Only stated ones are a reason to leave the current one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirements {
    stated: Vec<Requirement>,
    assumed: Vec<Requirement>,
}

/// Assumes that any node may fail and that clients do not coordinate.
impl Default for Requirements {
    fn default() -> Self {
        Self { stated: Vec::new(), assumed: vec![Requirement::AnyRemoval, Requirement::AnyOrder] }
    }
}

impl Requirements {
    /// Creates exactly the `stated` requirements.
    pub fn from_stated(stated: impl IntoIterator<Item = Requirement>) -> Self {
        Self { stated: stated.into_iter().collect(), assumed: Vec::new() }
    }

    /// Adds the requirements that unequal weights and `replica_count` imply.
    #[must_use]
    pub fn with_implied(mut self, is_weighted: bool, replica_count: usize) -> Self {
        self.assumed.extend(is_weighted.then_some(Requirement::Weights));
        self.stated.extend((replica_count > 1).then_some(Requirement::Replicas));
        self
    }

    /// Returns whether the user stated `requirement`.
    pub fn is_stated(&self, requirement: Requirement) -> bool {
        self.stated.contains(&requirement)
    }

    /// Returns whether `requirement` is stated or assumed.
    pub fn contains(&self, requirement: Requirement) -> bool {
        self.is_stated(requirement) || self.assumed.contains(&requirement)
    }

    /// Returns whether a ring with `capabilities` meets every requirement.
    pub fn are_met_by(&self, capabilities: Capabilities) -> bool {
        self.iter().all(|requirement| requirement.is_met_by(capabilities))
    }

    /// Iterates over the stated and assumed requirements.
    pub fn iter(&self) -> impl Iterator<Item = Requirement> {
        Requirement::ALL.into_iter().filter(|&requirement| self.contains(requirement))
    }
}
