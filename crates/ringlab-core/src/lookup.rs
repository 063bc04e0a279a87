//! The buffers behind batch lookups and the `fallbacks` iterator.

/// The index that a batch lookup writes for a key with no owner. It is out of bounds for every
/// node list, so `ring.nodes().get(index as usize)` is `None`.
pub const NO_OWNER: u32 = u32::MAX;

/// Keys per batch block: enough to fill the SIMD kernels and overlap cache misses.
pub(crate) const BLOCK_SIZE: usize = 64;

/// The number of fallbacks or replicas that need no allocation.
pub(crate) const INLINE_COUNT: usize = 16;

/// Hashes at most [`BLOCK_SIZE`] keys, and then looks them all up with `index_hashes`.
#[inline]
pub(crate) fn index_block(
    keys: &[impl AsRef<[u8]>],
    indices: &mut [u32],
    hash_key: impl Fn(&[u8]) -> Option<u64>,
    index_hashes: impl Fn(&[u64], &mut [u32]),
) {
    let mut hashes = [0; BLOCK_SIZE];
    let mut unhashed_mask = 0u64;
    for (i, (hash, key)) in hashes.iter_mut().zip(keys).enumerate() {
        match hash_key(key.as_ref()) {
            Some(key_hash) => *hash = key_hash,
            None => unhashed_mask |= 1 << i,
        }
    }
    index_hashes(&hashes[..keys.len()], indices);
    if unhashed_mask != 0 {
        clear_owners(indices, unhashed_mask);
    }
}

#[cold]
fn clear_owners(indices: &mut [u32], mask: u64) {
    for (_, index) in indices.iter_mut().enumerate().filter(|(i, _)| mask >> i & 1 == 1) {
        *index = NO_OWNER;
    }
}

/// Iterates lazily over an order of node indices that is computed one prefix at a time.
///
/// `extend_inline` takes a buffer and the length of the known prefix in it, and returns the new
/// length. Past that buffer, `compute_prefix` is called at most twice, with a length limit.
pub(crate) fn iterate_order(
    extend_inline: impl Fn(&mut [u32; INLINE_COUNT], usize) -> Option<usize>,
    compute_prefix: impl Fn(usize) -> Vec<u32>,
) -> impl Iterator<Item = usize> {
    let (mut inline, mut heap) = ([0; INLINE_COUNT], Vec::new());
    let (mut yielded_count, mut known_count) = (0, 0);
    let next = move || {
        if yielded_count == known_count {
            known_count = if known_count < INLINE_COUNT {
                extend_inline(&mut inline, known_count)?
            } else if heap.is_empty() || heap.len() == 4 * INLINE_COUNT {
                heap = compute_prefix(if heap.is_empty() { 4 * INLINE_COUNT } else { usize::MAX });
                heap.len()
            } else {
                return None;
            };
        }
        let order = if heap.is_empty() { &inline[..known_count] } else { &heap };
        let index = *order.get(yielded_count)?;
        yielded_count += 1;
        Some(index as usize)
    };
    std::iter::from_fn(next).fuse()
}
