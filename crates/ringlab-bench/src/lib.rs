//! Benchmarks consistent-hashing algorithms and writes a report. `ringlab bench` is a thin command
//! over this crate.
//!
//! To compare your own [`Ring`](ringlab_core::Ring) or [`Buckets`](ringlab_core::Buckets) with
//! ringlab's algorithms, wrap it in an [`Implementation`]. It is measured like any other, and every
//! capability that it declares is tested. `examples/binomial.rs` is a complete program.
//!
//! ```no_run
//! use ringlab_bench::{BenchmarkConfig, Implementation, run_default_benchmark};
//! # type MyRing = ringlab_vnode::VnodeRing;
//!
//! let mine = Implementation::from_ring("mine", MyRing::default());
//! let output = run_default_benchmark(BenchmarkConfig::default(), [mine], &|_stage| {})?;
//! output.save("results/mine")?;
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! [`run_custom_sweep`] measures only the algorithms, node counts and keys that you choose.

mod captions;
mod config;
mod custom_sweep;
mod default_benchmark;
mod experiments;
mod implementation;
mod output;
pub mod render;
mod sections;
mod selection;
mod sweep;

pub use config::BenchmarkConfig;
pub use custom_sweep::{SweepOptions, run_custom_sweep};
pub use default_benchmark::run_default_benchmark;
pub use implementation::Implementation;
pub use output::BenchmarkOutput;
pub use ringlab_analysis::{Requirement, Requirements};
pub use ringlab_catalog::{Description, Paper};
pub use ringlab_core;
pub use sweep::{Contradiction, ContradictionKind};
