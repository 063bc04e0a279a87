//! The `ringlab` command: measures consistent-hashing algorithms on your own nodes and keys.
//!
//! To place keys, depend on an algorithm's crate instead; `ringlab-catalog` selects one by name.

mod arguments;
pub mod commands;
mod console;
mod render;

/// Compiles and runs the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
