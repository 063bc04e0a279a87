//! The batch loop shared by the algorithms that use rejection sampling.

/// Writes the bucket of each hash. `attempt` must be branch-free, so that the compiler vectorises
/// it, and returns `count` or more for the few hashes that need the slower `resolve`.
#[inline(always)]
pub(crate) fn fill_buckets(
    hashes: &[u64],
    buckets: &mut [u32],
    count: u32,
    attempt: impl Fn(u64) -> u32,
    resolve: impl Fn(u64) -> u32,
) {
    const CHUNK: usize = u64::BITS as usize;
    for (hashes, buckets) in hashes.chunks(CHUNK).zip(buckets.chunks_mut(CHUNK)) {
        for (bucket, &hash) in buckets.iter_mut().zip(hashes) {
            *bucket = attempt(hash);
        }
        let mut unresolved = 0u64;
        for (index, &bucket) in buckets.iter().take(hashes.len()).enumerate() {
            unresolved |= u64::from(bucket >= count) << index;
        }
        while unresolved != 0 {
            let index = unresolved.trailing_zeros() as usize;
            buckets[index] = resolve(hashes[index]);
            unresolved &= unresolved - 1;
        }
    }
}
