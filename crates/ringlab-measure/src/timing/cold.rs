//! Times single lookups from cold caches, as a service that does other work between them makes them.

use std::{hint::black_box, sync::LazyLock, time::Duration};

use anyhow::Result;

use super::clock::timed;

/// The bytes that are read before each lookup: twice the largest second-level cache of current
/// x86-64 servers, and well within their third-level ones.
pub const EVICTION_BYTES: usize = 4 << 20;

const LINE_BYTES: usize = 64;

/// The number of lookups in a run, and how many of the fastest count. Interrupts affect the rest.
const LOOKUP_COUNT: usize = 40;
pub(super) const COUNTED_LOOKUP_COUNT: usize = 36;

/// Nonzero, since the kernel could back zeros with a single page.
static EVICTION_BUFFER: LazyLock<Vec<u8>> = LazyLock::new(|| vec![1; EVICTION_BYTES]);

/// Returns a function that times `run` on one of `keys` at a time. Its checksum is 0 if `run` agrees
/// with `check`.
pub(super) fn create_run<'a>(
    keys: &'a [&'a [u8]],
    check: impl Fn(&[&[u8]]) -> u64 + 'a,
    run: impl Fn(&[&[u8]]) -> u64 + 'a,
) -> impl FnMut() -> Result<(Duration, u64)> + 'a {
    // Each run takes new keys, so that no branch predictor learns them.
    let mut unused = keys.chunks(1).cycle();
    move || {
        // A busy service keeps its ring in the last-level cache.
        black_box(run(keys));
        let (mut lookups, mut clock, mut mismatch) = (Vec::new(), Vec::new(), 0);
        for key in unused.by_ref().take(LOOKUP_COUNT) {
            evict_all_but(key[0]);
            clock.push(timed(|| ()).0);
            let (time, answer) = timed(|| run(black_box(key)));
            lookups.push(time);
            mismatch |= answer ^ check(key);
        }
        Ok((sum_fastest(lookups).saturating_sub(sum_fastest(clock)), mismatch))
    }
}

/// Fills the L1 and L2 caches with other data, then reloads the key and the clock.
fn evict_all_but(key: &[u8]) {
    black_box(
        black_box(&*EVICTION_BUFFER).iter().step_by(LINE_BYTES).fold(0, |sum, byte| sum ^ byte),
    );
    black_box(key.iter().fold(0, |sum, byte| sum ^ byte));
    black_box(timed(|| ()));
}

/// A clock may tick too coarsely for one lookup, but its errors cancel in a sum.
fn sum_fastest(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[..COUNTED_LOOKUP_COUNT].iter().sum()
}
