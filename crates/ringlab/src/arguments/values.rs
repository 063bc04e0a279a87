//! Parses and limits the values of several commands' options.

use anyhow::{Result, ensure};
use ringlab_measure::Cluster;

/// The highest replication factor. Each replica costs four bytes a key.
const MAX_REPLICA_COUNT: usize = 32;

/// Parses a multiple of the expected load.
pub(crate) fn parse_load_factor(text: &str) -> Result<f64, &'static str> {
    let factor = text.parse().ok().filter(|factor: &f64| factor.is_finite() && *factor >= 1.0);
    factor.ok_or("expected a multiple of the expected load, from 1 up, such as 1.25")
}

/// Limits `requested` replicas to one for each live node of `cluster`.
pub(crate) fn limit_replica_count(requested: usize, cluster: &Cluster) -> Result<usize> {
    let replica_count = requested.min(cluster.live_count());
    ensure!(
        replica_count <= MAX_REPLICA_COUNT,
        "--copies is at most {MAX_REPLICA_COUNT}; give fewer"
    );
    Ok(replica_count)
}

/// Parses a positive number of nanoseconds, with or without its unit.
pub(crate) fn parse_nanoseconds(text: &str) -> Result<f64, &'static str> {
    let time = text.trim_suffix("ns").trim().parse().ok();
    time.filter(|time: &f64| time.is_finite() && *time > 0.0)
        .ok_or("expected a number of nanoseconds, such as 100")
}

/// Parses a percentage, with or without its sign.
pub(crate) fn parse_percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    let number = number.filter(|percent| (0.0..=100.0).contains(percent));
    number.ok_or("expected a percentage from 0 to 100, such as 5")
}
