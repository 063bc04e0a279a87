use twox_hash::XxHash3_64;

/// Hashes the bytes of a key or a node name to 64 bits.
///
/// The hash decides placement, so it must be the same function in every process that shares a
/// cluster. A hash narrower than 64 bits goes in the low bits.
pub trait KeyHasher: Clone + Send + Sync {
    /// Returns the hash of `bytes`.
    fn hash(&self, bytes: &[u8]) -> u64;

    /// Returns the hash of `key`, or `None` if this hasher rejects it, in which case the key has no
    /// owner. Node names are always hashed with [`hash`](Self::hash).
    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        Some(self.hash(key))
    }
}

/// XXH3-64 with seed 0, the default hash.
///
/// It is not keyed: an attacker who chooses the keys can map them all to one node.
#[derive(Clone, Copy, Debug, Default)]
pub struct Xxh3;

impl KeyHasher for Xxh3 {
    #[inline]
    fn hash(&self, bytes: &[u8]) -> u64 {
        XxHash3_64::oneshot(bytes)
    }
}

/// zlib's CRC-32. It distributes similar names poorly; use it to match another program.
#[cfg(feature = "crc32")]
#[derive(Clone, Debug, Default)]
pub struct Crc32(crc32fast::Hasher);

#[cfg(feature = "crc32")]
impl KeyHasher for Crc32 {
    #[inline]
    fn hash(&self, bytes: &[u8]) -> u64 {
        // A clone skips the CPU detection that a new hasher would repeat.
        let mut hasher = self.0.clone();
        hasher.update(bytes);
        hasher.finalize().into()
    }
}
