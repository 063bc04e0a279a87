//! The catalogue's tests, in one binary so that each ring is compiled once.

mod broken_rings;
mod conformance;
mod fallback_order;
mod key_hashes;
mod known_answers;
mod service;
mod specs;
