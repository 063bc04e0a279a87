//! `--need` and `--copies`: what the recommended algorithm must support.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ringlab_analysis::{Diagnostic, Requirement, Requirements};
use ringlab_measure::Cluster;

use super::values::limit_replica_count;

/// The replication factor that `--need copies` implies.
const DEFAULT_REPLICA_COUNT: usize = 3;

#[derive(clap::Args)]
pub(crate) struct RequirementArgs {
    /// What the algorithm must support: weights, copies, any-removal, any-order or none [default:
    /// any-removal,any-order]
    #[arg(long, value_name = "NEED,…", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = create_need_parser(), hide_possible_values = true)]
    need: Vec<Need>,

    /// The replication factor [default: 1, or 3 with --need copies]
    #[arg(long, visible_alias = "replicas", value_name = "K")]
    copies: Option<NonZeroUsize>,
}

/// A value of `--need`; `None` stands for `none`.
#[derive(Clone, Copy)]
struct Need(Option<Requirement>);

fn create_need_parser() -> impl TypedValueParser<Value = Need> {
    let names = Requirement::ALL.map(Requirement::name).into_iter().chain(["replicas", "none"]);
    PossibleValuesParser::new(names).map(|name| {
        let name = name.to_ascii_lowercase().replace("replicas", Requirement::Replicas.name());
        Need(Requirement::ALL.into_iter().find(|requirement| requirement.name() == name))
    })
}

impl RequirementArgs {
    pub(crate) fn is_given(&self) -> bool {
        !self.need.is_empty() || self.copies.is_some()
    }

    /// Returns the replication factor that was asked for.
    pub(crate) fn get_requested_replica_count(&self) -> usize {
        let needs_replicas = self.need.iter().any(|need| need.0 == Some(Requirement::Replicas));
        self.copies
            .map_or(if needs_replicas { DEFAULT_REPLICA_COUNT } else { 1 }, NonZeroUsize::get)
    }

    /// Returns the replication factor that `cluster` has enough nodes for.
    pub(crate) fn get_replica_count(&self, cluster: &Cluster) -> Result<usize> {
        limit_replica_count(self.get_requested_replica_count(), cluster)
    }

    /// Returns the requirements, including those that unequal weights and `--copies` imply.
    pub(crate) fn to_requirements(&self, is_weighted: bool) -> Result<Requirements> {
        let stated: Vec<Requirement> = self.need.iter().filter_map(|need| need.0).collect();
        ensure!(
            stated.is_empty() || stated.len() == self.need.len(),
            "--need has both `none` and a requirement; give one or the other"
        );
        let requirements = match self.need.is_empty() {
            true => Requirements::default(),
            false => Requirements::from_stated(stated),
        };
        Ok(requirements.with_implied(is_weighted, self.get_requested_replica_count()))
    }

    /// Reports a `replica_count` below the requested one.
    pub(crate) fn diagnose(&self, replica_count: usize) -> Option<Diagnostic> {
        let requested = self.get_requested_replica_count();
        (requested > replica_count).then_some(Diagnostic::TooFewNodes { requested, replica_count })
    }
}
