//! The effect of node failures on caches, data and survivors.
//!
//! A [`FailureSimulator`] gives the [`FailureState`] after one failure, or the [`FailureSummary`] of
//! each node failing in turn. Loads are multiples of a node's expected load before the failure.

mod avalanche;
mod cascade;
mod loads;
mod lru;
mod reassignments;
mod repairs;
mod simulator;
mod state;
mod summary;

pub use avalanche::{Avalanche, Replay, Window};
pub use cascade::{Cascade, Outcome};
pub use lru::Trace;
pub use repairs::Survivor;
pub use simulator::{FailureSimulator, SelectRerouted};
pub use state::{FailureMetrics, FailureState};
pub use summary::{FailureSummary, MeanAndWorst};
