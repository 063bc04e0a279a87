//! The `ringlab` command, run as a user runs it. Metrics are recomputed from `locate`.

mod agreement;
mod bench;
mod compare;
mod configurations;
mod fail;
mod fail_replicas;
mod keys;
mod locate;
mod node_lists;
mod output;
mod plan;
mod recommendations;
mod recordings;
mod sandbox;
mod tune;
