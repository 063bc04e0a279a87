//! Selects, measures and ranks consistent-hashing candidates for a cluster. It returns plain data,
//! and neither prints nor draws.

pub mod advice;
mod candidate;
pub mod check;
mod context;
mod count_statistics;
mod criteria;
mod diagnostic;
pub mod external;
mod input_diagnostics;
mod key_groups;
mod keys;
mod load_floor;
mod max_load;
mod membership;
mod metrics;
pub mod plan;
mod ranking;
mod recommendation;
mod replicas;
mod requirement;
pub mod thresholds;

pub use candidate::{Candidate, Exclusion, Implementation, Role};
pub use context::{Deployment, RunContext, load_context};
pub use count_statistics::contradicts_shares;
pub use criteria::{ExclusionReason, Gain, SelectionCriteria};
pub use diagnostic::{Diagnostic, NoReplayReason};
pub use input_diagnostics::diagnose_input;
pub use key_groups::KeyGroups;
pub use keys::{KeyRequest, KeySource, load_keys};
pub use load_floor::{Limit, LimitCause, LoadFloor};
pub use max_load::{Basis, MaxLoad, get_declared_shares};
pub use membership::{MembershipChange, Remaps};
pub use metrics::Metrics;
pub use ranking::Criterion;
pub use recommendation::{Action, Recommendation, recommend};
pub use replicas::ReplicaFaults;
pub use requirement::{Requirement, Requirements};
