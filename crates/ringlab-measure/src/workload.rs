//! Distinct keys and their request counts. Only hashes are stored, so memory does not depend on key
//! length.

use anyhow::{Context, Result, ensure};
use ringlab_core::{KeyHasher, Xxh3};
use serde::Serialize;

use crate::{
    hashing::Hashing,
    hot_keys::{HotKey, HotKeyTracker},
    key_ids::KeyIds,
    sample::Keys,
    spool::{Spool, SpoolWriter},
};

const MAX_KEY_COUNT: usize = 500_000_000;
const MAX_ORDERED_REQUEST_COUNT: usize = 2_000_000_000;
const BATCH_SIZE: usize = 2048;
const TIMING_KEY_COUNT: usize = 1 << 16;
const TIMING_KEY_BYTES: usize = 1 << 24;

/// Distinct keys, indexed in order of first appearance, and their request counts.
#[derive(Default)]
pub struct Workload {
    /// The default hash of each key.
    hashes: Vec<u64>,
    /// The hash of each key under each other hashing.
    other_hashes: Vec<(Hashing, Vec<u64>)>,
    /// The request count of each key, or its size in bytes if `has_sizes`.
    pub requests: Vec<u64>,
    /// The sum of `requests`.
    pub total_requests: u64,
    /// Whether `requests` holds object sizes.
    pub has_sizes: bool,
    /// The key index of each request, if the order was kept.
    pub order: Option<Vec<u32>>,
    /// Up to a few thousand of the keys that are requested more than once, most requested first.
    pub hottest: Vec<HotKey>,
    timing_keys: Keys,
    /// The requests that no metric counts.
    pub excluded: Option<ExcludedRequests>,
    /// The bytes of the distinct keys in index order, if they were kept.
    pub spool: Option<Spool>,
    /// Why the input may be incomplete.
    pub warning: Option<String>,
}

/// Requests for keys that some algorithm does not hash. They are excluded for every algorithm, so
/// that all are measured on the same keys.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ExcludedRequests {
    /// The number of excluded requests.
    pub requests: u64,
    /// The line of the first one.
    pub first_line: u64,
    /// The algorithm that does not hash its key.
    pub by: &'static str,
    /// Why that algorithm does not hash it.
    pub reason: &'static str,
}

impl Workload {
    /// Collects `keys`, counting each as one request.
    pub fn from_keys(
        keys: impl Iterator<Item: AsRef<[u8]>>,
        hashings: impl IntoIterator<Item = Hashing>,
        keeps_order: bool,
    ) -> Result<Self> {
        let mut builder = WorkloadBuilder::new(hashings, keeps_order);
        let mut keys = keys.peekable();
        for first_line in (1..).step_by(BATCH_SIZE) {
            if keys.peek().is_none() {
                break;
            }
            let batch: Vec<_> = keys.by_ref().take(BATCH_SIZE).collect();
            let batch: Vec<&[u8]> = batch.iter().map(AsRef::as_ref).collect();
            builder.add_all(&batch, (first_line..).map(|line| (Some(1), line)), drop)?;
        }
        Ok(builder.finish())
    }

    /// Collects `keys` as [`from_keys`](Self::from_keys) does, and keeps their bytes.
    pub fn from_keys_spooled(
        keys: impl Iterator<Item: AsRef<[u8]>>,
        hashings: impl IntoIterator<Item = Hashing>,
        keeps_order: bool,
    ) -> Result<Self> {
        let mut builder = WorkloadBuilder::new(hashings, keeps_order);
        let mut spool = SpoolWriter::new()?;
        for (key, line) in keys.zip(1..) {
            let next_id = builder.workload.key_count();
            if builder.add_request(key.as_ref(), line)? == Some(next_id) {
                spool.push(key.as_ref())?;
            }
        }
        Ok(Self { spool: Some(spool.finish()?), ..builder.finish() })
    }

    /// Returns the bytes of the keys, or an error if they were not kept.
    pub fn spool(&self) -> Result<&Spool> {
        self.spool.as_ref().context("only the hashes of these keys were kept")
    }

    /// Returns the number of distinct keys.
    pub fn key_count(&self) -> usize {
        self.hashes.len()
    }

    /// Returns the size in bytes of each key's object, if the input gave sizes.
    pub fn sizes(&self) -> Option<&[u64]> {
        self.has_sizes.then_some(&self.requests)
    }

    /// Returns the hash of each key under `hashing`.
    ///
    /// # Panics
    ///
    /// If `hashing` is neither the default nor one that the keys were hashed with.
    pub fn hashes(&self, hashing: &Hashing) -> &[u64] {
        self.find_hashes(hashing).expect("the keys were hashed with this hashing")
    }

    /// Hashes the spooled keys with `hashing` as well.
    pub fn add_hashing(&mut self, hashing: Hashing) -> Result<()> {
        if self.find_hashes(&hashing).is_none() {
            let (mut keys, mut hashes) = (self.spool()?.reader(), Vec::new());
            while let Some(key) = keys.next_key()? {
                hashes.push(hashing.hash(key).context(hashing.rejection.1)?);
            }
            self.other_hashes.push((hashing, hashes));
        }
        Ok(())
    }

    /// Returns keys for timing, repeated until a run takes much longer than a clock read.
    pub fn timing_keys(&self) -> Vec<&[u8]> {
        let keys = self.timing_keys.slices();
        keys.repeat(4096usize.div_ceil(keys.len().max(1)))
    }

    /// Returns the hash of each key under `hashing`, if the keys were hashed with it.
    pub fn find_hashes(&self, hashing: &Hashing) -> Option<&[u64]> {
        if *hashing == Hashing::default() {
            return Some(&self.hashes);
        }
        self.other_hashes.iter().find(|(other, _)| other == hashing).map(|(_, hashes)| &hashes[..])
    }
}

/// Builds a [`Workload`] from a stream of keys.
pub struct WorkloadBuilder {
    workload: Workload,
    /// The hash of the current key under each non-default hashing.
    pending_hashes: Vec<u64>,
    ids: KeyIds,
    hot_keys: HotKeyTracker,
    /// A second, 32-bit hash of each key, so that keys are distinguished by 96 bits.
    checksums: Vec<u32>,
    checksum_hasher: ahash::RandomState,
}

impl WorkloadBuilder {
    /// Creates a builder that hashes each key with the default hashing and each of `hashings`.
    pub fn new(hashings: impl IntoIterator<Item = Hashing>, keeps_order: bool) -> Self {
        let mut workload = Workload { order: keeps_order.then(Vec::new), ..Workload::default() };
        for hashing in hashings {
            if workload.find_hashes(&hashing).is_none() {
                workload.other_hashes.push((hashing, Vec::new()));
            }
        }
        Self {
            workload,
            pending_hashes: Vec::new(),
            ids: KeyIds::new(),
            hot_keys: HotKeyTracker::new(),
            checksums: Vec::new(),
            checksum_hasher: ahash::RandomState::new(),
        }
    }

    /// Treats each count as an object size. A repeated key keeps its largest size.
    #[must_use]
    pub fn with_sizes(mut self, has_sizes: bool) -> Self {
        self.workload.has_sizes = has_sizes;
        self
    }

    /// Adds `keys`, each with its count and line number, and passes new keys to `on_new`. A count of
    /// `None` only states that the key exists.
    pub fn add_all<'a>(
        &mut self,
        keys: &[&'a [u8]],
        counts_and_lines: impl Iterator<Item = (Option<u64>, u64)>,
        mut on_new: impl FnMut(&'a [u8]),
    ) -> Result<()> {
        let hashes: Vec<u64> = keys.iter().map(|key| Xxh3.hash(key)).collect();
        self.ids.prefetch(hashes.iter().copied());
        for ((&key, hash), (count, line)) in keys.iter().zip(hashes).zip(counts_and_lines) {
            let next_id = self.workload.key_count();
            if self.add(key, hash, count, line)? == Some(next_id) {
                on_new(key);
            }
        }
        Ok(())
    }

    /// Adds one request, and returns the index of its key unless the key is excluded.
    pub fn add_request(&mut self, key: &[u8], line: u64) -> Result<Option<usize>> {
        self.add(key, Xxh3.hash(key), Some(1), line)
    }

    /// Returns the workload.
    pub fn finish(mut self) -> Workload {
        Workload { hottest: self.hot_keys.take_sorted(&self.workload.requests), ..self.workload }
    }

    #[inline]
    fn add(
        &mut self,
        key: &[u8],
        hash: u64,
        count: Option<u64>,
        line: u64,
    ) -> Result<Option<usize>> {
        let checksum = self.checksum_hasher.hash_one(key) as u32;
        let is_same =
            |id: usize| self.workload.hashes[id] == hash && self.checksums[id] == checksum;
        let known_id = self.ids.find(hash, is_same);
        let count = count.unwrap_or(known_id.is_none().into());
        if known_id.is_none()
            && let Err((by, reason)) = self.compute_other_hashes(key)
        {
            let first = ExcludedRequests { requests: 0, first_line: line, by, reason };
            let excluded = self.workload.excluded.get_or_insert(first);
            let request_count = if self.workload.has_sizes { 1 } else { count };
            excluded.requests = excluded.requests.saturating_add(request_count);
            return Ok(None);
        }
        let id = known_id.map_or_else(|| self.insert(key, hash, checksum), Ok)?;
        self.add_count(id, key, count)?;
        Ok(Some(id))
    }

    /// Fills `pending_hashes`, or returns an algorithm that does not hash `key` and its reason.
    fn compute_other_hashes(&mut self, key: &[u8]) -> Result<(), (&'static str, &'static str)> {
        self.pending_hashes.clear();
        for (hashing, _) in &self.workload.other_hashes {
            self.pending_hashes.push(hashing.hash(key).ok_or(hashing.rejection)?);
        }
        Ok(())
    }

    fn insert(&mut self, key: &[u8], hash: u64, checksum: u32) -> Result<usize> {
        let Workload { hashes, other_hashes, requests, timing_keys, .. } = &mut self.workload;
        ensure!(
            hashes.len() < MAX_KEY_COUNT,
            "there are over {MAX_KEY_COUNT} distinct keys; use a sample"
        );
        hashes.push(hash);
        requests.push(0);
        self.checksums.push(checksum);
        for ((_, hashes), hash) in other_hashes.iter_mut().zip(&self.pending_hashes) {
            hashes.push(*hash);
        }
        if timing_keys.len() < TIMING_KEY_COUNT && timing_keys.total_bytes() < TIMING_KEY_BYTES {
            timing_keys.push(key);
        }
        Ok(self.ids.insert(hash))
    }

    #[inline]
    fn add_count(&mut self, id: usize, key: &[u8], count: u64) -> Result<()> {
        let Workload { requests, total_requests, has_sizes, order, .. } = &mut self.workload;
        let previous_count = requests[id];
        let increase = if *has_sizes { count.saturating_sub(previous_count) } else { count };
        *total_requests = total_requests
            .checked_add(increase)
            .context("the counts sum past 2^64; scale them down")?;
        requests[id] += increase;
        if let Some(order) = order {
            ensure!(
                order.len() < MAX_ORDERED_REQUEST_COUNT,
                "there are over {MAX_ORDERED_REQUEST_COUNT} requests; replay a shorter trace"
            );
            order.push(id as u32);
        }
        self.hot_keys.update(id, key, previous_count, requests);
        Ok(())
    }
}
