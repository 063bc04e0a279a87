//! Looks up keys in batches, and prints a row for each.

use std::io::{self, StdoutLock};

use anyhow::Result;
use rayon::prelude::*;
use ringlab_core::{NO_OWNER, Node};
use ringlab_measure::LiveRing;

use crate::commands::rows::RowWriter;

/// A smaller batch does not repay waking another thread.
const KEYS_PER_TASK: usize = 512;

pub(super) struct OwnerPrinter<'a> {
    ring: &'a LiveRing,
    replica_count: usize,
    writer: RowWriter<StdoutLock<'static>>,
    /// The replicas of each key in the current batch.
    owners: Vec<u32>,
    /// The location in the input of the first key with no owner, and the number of such keys.
    pub(super) unplaced_keys: Option<(String, u64)>,
}

impl<'a> OwnerPrinter<'a> {
    pub(super) fn new(ring: &'a LiveRing, replica_count: usize) -> Self {
        let writer = RowWriter::new(io::stdout().lock());
        Self { ring, replica_count, writer, owners: Vec::new(), unplaced_keys: None }
    }

    /// `format_location` describes where the key at an index of `keys` is in the input.
    pub(super) fn print_batch(
        &mut self,
        keys: &[&[u8]],
        format_location: impl Fn(usize) -> String,
    ) -> Result<()> {
        let (ring, replica_count) = (self.ring, self.replica_count);
        self.owners.resize(keys.len() * replica_count, NO_OWNER);
        match keys.len() {
            ..=KEYS_PER_TASK => ring.locate(keys, replica_count, &mut self.owners)?,
            _ => keys
                .par_chunks(KEYS_PER_TASK)
                .zip(self.owners.par_chunks_mut(KEYS_PER_TASK * replica_count))
                .try_for_each(|(keys, owners)| ring.locate(keys, replica_count, owners))?,
        }
        let nodes = ring.ring().nodes();
        let get_name = |&index: &u32| nodes.get(index as usize).map_or("", Node::name);
        for (index, replicas) in self.owners.chunks(replica_count).enumerate() {
            self.writer.write_row(keys[index], replicas.iter().map(get_name))?;
            if replicas[0] == NO_OWNER {
                self.unplaced_keys.get_or_insert_with(|| (format_location(index), 0)).1 += 1;
            }
        }
        Ok(self.writer.flush()?)
    }
}
