//! Other programs' placements, against recordings and reference implementations.

mod proxies;
mod recordings;
mod rules;
