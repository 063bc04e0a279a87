//! The hash functions that the `hash` setting selects.

use std::{fmt, hash::Hasher, sync::Arc};

use md5::{Digest, Md5};
use ringlab_core::{KeyHasher, Xxh3};

/// A value of the `hash` setting, which every ringlab algorithm has. Choose one other than the
/// default to reproduce a placement that is already deployed.
///
/// The function replaces XXH3-64 wherever an algorithm's specification names it as the default: for
/// keys, and for node names where those are hashed. A 32-bit result is zero-extended; every
/// algorithm either reads the low bits or mixes the hash first, so it still reaches every node.
///
/// ```
/// use ringlab_catalog::{AnyRing, Ring};
///
/// let ring: AnyRing = "modulo:hash=identity".parse()?;
/// let ring = ring.with_nodes((0..8).map(|shard| format!("db-{shard}")))?;
/// assert_eq!(ring.index(b"1005"), Some(1005 % 8));
/// assert_eq!(ring.index(b"user:1005"), None);
/// # Ok::<(), ringlab_catalog::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyHash {
    /// XXH3-64 with seed 0.
    #[default]
    Xxh3,
    /// A key of ASCII digits whose value is below 2⁶⁴ is its own hash. Leading zeros are ignored.
    /// Any other key, including one with a sign or a space, **has no owner**. Node names are hashed
    /// with XXH3-64.
    ///
    /// The vnode ring takes a hash as a position, so it gives all small integers to one node.
    Identity,
    /// CRC-32/ISO-HDLC, as in zlib, unsigned.
    Crc32,
    /// 64-bit FNV-1a.
    Fnv1a,
    /// The first eight bytes of the MD5 digest, little-endian.
    Md5,
    /// `MurmurHash3_x86_32` with seed 0, unsigned.
    Murmur3,
}

impl KeyHash {
    /// Every value, the default first.
    pub const ALL: [Self; 6] =
        [Self::Xxh3, Self::Identity, Self::Crc32, Self::Fnv1a, Self::Md5, Self::Murmur3];

    /// The setting's words, in the order of [`ALL`](Self::ALL).
    pub(crate) const WORDS: [&str; 6] = ["xxh3", "identity", "crc32", "fnv1a", "md5", "murmur3"];

    /// Returns the word that selects this function, as in `modulo:hash=crc32`.
    pub const fn word(self) -> &'static str {
        Self::WORDS[self as usize]
    }

    /// Returns the name for display, which says which variant of the function this is.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Xxh3 => "XXH3-64",
            Self::Identity => "identity",
            Self::Crc32 => "CRC-32",
            Self::Fnv1a => "FNV-1a (64-bit)",
            Self::Md5 => "MD5 (first 8 bytes, little-endian)",
            Self::Murmur3 => "MurmurHash3 (x86, 32-bit)",
        }
    }

    /// Returns why a key can have no hash, or `None` if every key has one.
    pub const fn rejection_reason(self) -> Option<&'static str> {
        match self {
            Self::Identity => Some("hash=identity needs keys that are decimal integers below 2^64"),
            _ => None,
        }
    }
}

impl KeyHasher for KeyHash {
    fn hash(&self, bytes: &[u8]) -> u64 {
        match self {
            Self::Xxh3 | Self::Identity => Xxh3.hash(bytes),
            Self::Crc32 => crc32fast::hash(bytes).into(),
            Self::Fnv1a => {
                let mut hasher = fnv::FnvHasher::default();
                hasher.write(bytes);
                hasher.finish()
            }
            Self::Md5 => u128::from_le_bytes(Md5::digest(bytes).into()) as u64,
            Self::Murmur3 => murmur3::murmur3_32_of_slice(bytes, 0).into(),
        }
    }

    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        match self {
            Self::Identity => parse_decimal(key),
            _ => Some(self.hash(key)),
        }
    }
}

fn parse_decimal(key: &[u8]) -> Option<u64> {
    // `str::parse` also accepts a leading `+`.
    key.first().filter(|byte| byte.is_ascii_digit())?;
    str::from_utf8(key).ok()?.parse().ok()
}

/// Any hasher behind a pointer, so that each ring is compiled once for all of them.
#[derive(Clone)]
pub(crate) struct DynHasher(Arc<dyn ErasedHasher>);

trait ErasedHasher: Send + Sync {
    fn erased_hash(&self, bytes: &[u8]) -> u64;
    fn erased_hash_key(&self, key: &[u8]) -> Option<u64>;
}

impl<H: KeyHasher> ErasedHasher for H {
    fn erased_hash(&self, bytes: &[u8]) -> u64 {
        self.hash(bytes)
    }

    fn erased_hash_key(&self, key: &[u8]) -> Option<u64> {
        self.hash_key(key)
    }
}

impl DynHasher {
    pub(crate) fn new(hasher: impl KeyHasher + 'static) -> Self {
        Self(Arc::new(hasher))
    }
}

impl KeyHasher for DynHasher {
    fn hash(&self, bytes: &[u8]) -> u64 {
        self.0.erased_hash(bytes)
    }

    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.0.erased_hash_key(key)
    }
}

impl fmt::Debug for DynHasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DynHasher")
    }
}
