//! Timing. Trials are interleaved on one thread, so that drift in the machine's speed affects all
//! alike, and every timed run is checked by a checksum.

mod clock;
mod cold;

use std::{hint::black_box, time::Duration};

use anyhow::{Result, ensure};
pub use clock::timed;
pub use cold::EVICTION_BYTES;
use ringlab_core::{KeyHasher, NO_OWNER, Xxh3};

use crate::{Cluster, LookupMode, Quantiles, TimedRing};

/// The longest that one run of lookups should take; a slow ring gets fewer keys.
const MAX_RUN_TIME: Duration = Duration::from_millis(2);

/// A run longer than this is unaffected by what the previous one left in the caches.
const MIN_WARM_RUN_TIME: Duration = Duration::from_millis(20);

/// An operation to time.
pub struct Trial<'a> {
    name: String,
    operations: usize,
    expected: u64,
    /// Whether a short run is repeated, so that the first warms the caches for the second.
    needs_warming: bool,
    run: Box<dyn FnMut() -> Result<(Duration, u64)> + 'a>,
}

impl<'a> Trial<'a> {
    /// Creates a trial whose `run` performs `operations` operations, and returns their duration and
    /// a checksum that must equal `expected`.
    pub fn new(
        name: impl ToString,
        operations: usize,
        expected: u64,
        run: impl FnMut() -> Result<(Duration, u64)> + 'a,
    ) -> Self {
        Self {
            name: name.to_string(),
            operations,
            expected,
            needs_warming: true,
            run: Box::new(run),
        }
    }

    /// Creates a trial of `run` on as many of `keys` as fit in a run. `check` computes the same
    /// checksum by another method.
    pub fn over_keys(
        name: impl ToString,
        mode: LookupMode,
        keys: &'a [&'a [u8]],
        check: impl Fn(&[&[u8]]) -> u64 + 'a,
        run: impl Fn(&[&[u8]]) -> u64 + 'a,
    ) -> Self {
        let probe = &keys[..keys.len().min(64)];
        let time = |_| timed(|| run(probe)).0.as_secs_f64();
        let seconds_per_key = (0..3).map(time).fold(f64::INFINITY, f64::min) / probe.len() as f64;
        let keys = &keys[..((MAX_RUN_TIME.as_secs_f64() / seconds_per_key) as usize)
            .clamp(probe.len(), keys.len())];
        if mode == LookupMode::ColdCache {
            let run = cold::create_run(keys, check, run);
            let trial = Self::new(name, cold::COUNTED_LOOKUP_COUNT, 0, run);
            return Self { needs_warming: false, ..trial };
        }
        Self::new(name, keys.len(), check(keys), move || Ok(timed(|| run(black_box(keys)))))
    }

    /// Creates a trial of lookups in `ring`, checked against batch lookups or, for a batch, single
    /// ones.
    pub fn lookups(
        name: impl ToString,
        ring: &'a dyn TimedRing,
        mode: LookupMode,
        keys: &'a [&'a [u8]],
    ) -> Self {
        let other =
            if mode == LookupMode::Batch { LookupMode::Throughput } else { LookupMode::Batch };
        Self::over_keys(
            name,
            mode,
            keys,
            move |keys| ring.sum_lookups(other, keys),
            move |keys| ring.sum_lookups(mode, keys),
        )
    }

    /// Creates a trial of the default hash alone, the lower bound for every lookup.
    pub fn hash_only(mode: LookupMode, keys: &'a [&'a [u8]]) -> Self {
        let check =
            |keys: &[&[u8]]| keys.iter().map(|key| Xxh3.hash(key)).fold(0, u64::wrapping_add);
        Self::over_keys("the hash", mode, keys, check, move |keys| {
            mode.sum(keys, |key| Xxh3.hash(key))
        })
    }

    /// Creates a trial of `finish`, which makes a ring from the untimed result of `prepare`. Each
    /// ring must place a few hashes as `expected` does.
    fn from_construction<T>(
        name: impl ToString,
        expected: &dyn TimedRing,
        prepare: impl Fn() -> T + 'a,
        finish: impl Fn(T) -> Result<Box<dyn TimedRing>> + 'a,
    ) -> Self {
        let checksum = |ring: &dyn TimedRing| {
            let owner = |i| ring.index_hashed(ringlab_core::math::draw(0, i));
            (0..16).map(|i| owner(i).map_or(NO_OWNER.into(), |index| index as u64)).sum()
        };
        Self::new(name, 1, checksum(expected), move || {
            let prepared = prepare();
            let (time, ring) = timed(|| finish(prepared));
            Ok((time, checksum(&*ring?)))
        })
    }

    /// Creates a trial of filling `empty` with the nodes of `ring`, which has the same settings.
    pub fn build(name: impl ToString, empty: Box<dyn TimedRing>, ring: &'a dyn TimedRing) -> Self {
        let fill = |mut built: Box<dyn TimedRing>| {
            built.set_nodes(ring.nodes().to_vec())?;
            Ok(built)
        };
        Self::from_construction(name, ring, move || empty.clone_boxed(), fill)
    }

    /// Creates trials of adding one node to `ring`, and of removing the middle one.
    pub fn changes(name: &str, ring: &'a dyn TimedRing) -> Option<[Self; 2]> {
        let cluster = Cluster::new(ring.nodes());
        let (added, removed) = (cluster.create_next_node(), cluster.middle_node()?.clone());
        let add = move |mut ring: Box<dyn TimedRing>| {
            ring.add(added.clone())?;
            Ok(ring)
        };
        let remove = move |mut ring: Box<dyn TimedRing>| {
            ring.remove(removed.name())?;
            Ok(ring)
        };
        let (grown, shrunk) = (add(ring.clone_boxed()).ok()?, remove(ring.clone_boxed()).ok()?);
        Some([
            Self::from_construction(name, &*grown, || ring.clone_boxed(), add),
            Self::from_construction(name, &*shrunk, || ring.clone_boxed(), remove),
        ])
    }

    fn measure_ns(&mut self) -> Result<f64> {
        let (mut time, mut checksum) = (self.run)()?;
        if self.needs_warming && time < MIN_WARM_RUN_TIME {
            (time, checksum) = (self.run)()?;
        }
        ensure!(checksum == self.expected, "{} gave a wrong answer while it was timed", self.name);
        // A coarse clock can read 0 for one quick operation.
        Ok(time.as_nanos().max(1) as f64 / self.operations as f64)
    }
}

/// Returns each trial's nanoseconds per operation in each of `rounds` rounds.
pub fn interleave_samples(mut trials: Vec<Trial>, rounds: usize) -> Result<Vec<Vec<f64>>> {
    let mut samples = vec![Vec::new(); trials.len()];
    for _ in 0..rounds {
        for (trial, samples) in trials.iter_mut().zip(&mut samples) {
            samples.push(trial.measure_ns()?);
        }
    }
    Ok(samples)
}

/// Returns the quantiles of each trial's nanoseconds per operation.
pub fn interleave(trials: Vec<Trial>, rounds: usize) -> Result<Vec<Quantiles>> {
    Ok(interleave_samples(trials, rounds)?.into_iter().map(Quantiles::from_samples).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrong_checksum_is_an_error() {
        let trial =
            |answer| Trial::new("test", 10, 7, move || Ok((Duration::from_micros(1), answer)));
        assert_eq!(interleave(vec![trial(7)], 3).unwrap(), [Quantiles::from(100.0)]);
        assert!(interleave(vec![trial(7), trial(8)], 3).is_err());

        let keys: [&[u8]; 2] = [b"a", b"b"];
        let cold =
            |answer| Trial::over_keys("test", LookupMode::ColdCache, &keys, |_| 7, move |_| answer);
        assert!(interleave(vec![cold(7)], 1).is_ok() && interleave(vec![cold(8)], 1).is_err());
    }
}
