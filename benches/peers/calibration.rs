//! Shows that the cold-cache timing measures cache misses, by timing work whose misses are known.

use std::hint::black_box;

use anyhow::Result;
use ringlab_core::math::{draw, mix};
use ringlab_measure::{
    LookupMode, Quantiles,
    timing::{EVICTION_BYTES, Trial, interleave},
};
use serde::Serialize;

use crate::adapters::xxh3;

/// A table that fits in any L1 cache, and one that fits in no L2 cache.
pub(crate) const SMALL_TABLE_BYTES: usize = 16 << 10;
pub(crate) const LARGE_TABLE_BYTES: usize = 2 * EVICTION_BYTES;

/// Each chain is timed with one step, and with this many more.
const EXTRA_STEPS: usize = 16;

const ROUND_COUNT: usize = 21;

/// The time that one more step adds to a dependency chain.
#[derive(Serialize)]
pub(crate) struct Calibration {
    /// Arithmetic, which touches no memory.
    pub(crate) arithmetic_warm_ns: f64,
    pub(crate) arithmetic_cold_ns: f64,
    /// The same and a read of the small table.
    pub(crate) small_read_warm_ns: f64,
    pub(crate) small_read_cold_ns: f64,
    /// The same with the large table, which misses L1 and L2 without eviction.
    pub(crate) large_read_warm_ns: f64,
}

pub(crate) fn measure(keys: &[&[u8]]) -> Result<Calibration> {
    let create_table =
        |bytes: usize| -> Vec<u64> { (0..bytes as u64 / 8).map(|i| draw(0, i)).collect() };
    let (small, large) = (create_table(SMALL_TABLE_BYTES), create_table(LARGE_TABLE_BYTES));
    let read = |table: &[u64], state: u64| mix(state) ^ table[state as usize & (table.len() - 1)];
    Ok(Calibration {
        arithmetic_warm_ns: measure_step_ns(keys, LookupMode::Latency, mix)?,
        arithmetic_cold_ns: measure_step_ns(keys, LookupMode::ColdCache, mix)?,
        small_read_warm_ns: measure_step_ns(keys, LookupMode::Latency, |state| {
            read(&small, state)
        })?,
        small_read_cold_ns: measure_step_ns(keys, LookupMode::ColdCache, |state| {
            read(&small, state)
        })?,
        large_read_warm_ns: measure_step_ns(keys, LookupMode::Latency, |state| {
            read(&large, state)
        })?,
    })
}

fn measure_step_ns(
    keys: &[&[u8]],
    mode: LookupMode,
    step: impl Fn(u64) -> u64 + Copy,
) -> Result<f64> {
    let create_trial = |steps: usize| {
        let steps = black_box(steps);
        let chain = move |key: &[u8]| (0..steps).fold(xxh3(key), |state, _| step(state));
        let check = move |keys: &[&[u8]]| LookupMode::Throughput.sum(keys, chain);
        Trial::over_keys("chain", mode, keys, check, move |keys| mode.sum(keys, chain))
    };
    let times: Vec<Quantiles> =
        interleave(vec![create_trial(1), create_trial(1 + EXTRA_STEPS)], ROUND_COUNT)?;
    Ok((times[1].median - times[0].median) / EXTRA_STEPS as f64)
}
