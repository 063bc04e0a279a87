//! Reads the clock around a piece of work.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

/// Runs `work`, and returns its duration and result.
pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed(), result)
}
