//! Reads or generates the keys of a run.

use std::{net::Ipv4Addr, path::Path};

use anyhow::{Result, bail};
use ringlab_core::math::draw;
use ringlab_input::{KeyFile, KeyFormat};
use ringlab_measure::{Cluster, Hashing, Source, SpoolWriter, Workload, WorkloadBuilder, sample};

use crate::external::{Invocation, OwnersFile, Program};

/// The number of keys generated for rings, unless the limit on work is lower.
const GENERATED_KEY_COUNT: u64 = 1_000_000;

/// The limit on generated replicas × nodes, since a rendezvous lookup visits every node.
const MAX_GENERATED_WORK: u64 = 10_000_000_000;

/// A program may be slow, so it gets only enough keys to show each node's load to within 1.6%.
const PROGRAM_KEYS_PER_NODE: u64 = 4000;
const PROGRAM_KEY_COUNTS: (u64, u64) = (40_000, 500_000);

/// Generates the key with an index. The first form that every algorithm hashes is used.
const KEY_FORMS: [fn(u64) -> Vec<u8>; 3] = [
    |index| sample::key(0, index).into(),
    |index| (draw(0, index) >> 1).to_string().into(),
    |index| Ipv4Addr::from(draw(0, index) as u32).to_string().into(),
];

/// Where the keys come from.
#[derive(Clone, Copy)]
pub enum KeySource<'a> {
    /// They are generated.
    Generated,
    /// A file of keys, in a format that is detected unless it is given.
    File(&'a Path, Option<KeyFormat>),
    /// A file of keys with their owners, which is also the external placement.
    Owners(&'a Path),
}

/// What a command needs of its keys.
pub struct KeyRequest<'a> {
    /// Where the keys come from.
    pub source: KeySource<'a>,
    /// The user's program, if it is the external placement.
    pub program: Option<Invocation>,
    /// The number of replicas of each key that will be placed.
    pub replica_count: usize,
    /// Whether to keep the order of the requests.
    pub keeps_order: bool,
    /// Whether to keep the bytes of the keys. They are always kept for an external placement.
    pub keeps_keys: bool,
    /// Receives the number of lines read so far.
    pub on_line: Box<dyn Fn(usize) + 'a>,
}

/// Loads the keys, hashed by each of `hashings`, and the external placement on `cluster` if there
/// is one. A program is not run yet.
pub fn load_keys(
    request: KeyRequest,
    cluster: &Cluster,
    hashings: Vec<Hashing>,
) -> Result<(Workload, Option<Box<dyn Source>>)> {
    let KeyRequest { source, program, replica_count, keeps_order, keeps_keys, on_line } = request;
    let keeps_keys = keeps_keys || program.is_some();
    let workload = match source {
        KeySource::Generated => {
            let node_count = cluster.nodes().len() as u64;
            let (min_count, max_count) = PROGRAM_KEY_COUNTS;
            let key_count = match program {
                Some(_) => (PROGRAM_KEYS_PER_NODE * node_count).clamp(min_count, max_count),
                None => GENERATED_KEY_COUNT
                    .min(MAX_GENERATED_WORK / (node_count * replica_count as u64)),
            };
            generate_keys(key_count, hashings, keeps_keys)?
        }
        KeySource::File(path, format) => {
            let has_sizes = matches!(format, Some(KeyFormat::Sizes));
            let builder = WorkloadBuilder::new(hashings, keeps_order).with_sizes(has_sizes);
            read_keys(KeyFile::open(path, format)?, builder, keeps_keys, &on_line)?
        }
        KeySource::Owners(path) => {
            let builder = WorkloadBuilder::new(hashings, keeps_order);
            let (owners, workload) = OwnersFile::read(path, cluster, builder, on_line)?;
            return Ok((workload, Some(Box::new(owners))));
        }
    };
    Ok((workload, program.map(|invocation| Box::new(Program::new(invocation, cluster)) as _)))
}

fn generate_keys(key_count: u64, hashings: Vec<Hashing>, keeps_keys: bool) -> Result<Workload> {
    let is_hashed = |generate: &fn(u64) -> Vec<u8>| {
        hashings.iter().all(|hashing| hashing.hash(&generate(0)).is_some())
    };
    let Some(generate) = KEY_FORMS.into_iter().find(is_hashed) else {
        bail!("no form of generated key is hashed by all of these algorithms; give --keys");
    };
    let keys = (0..key_count).map(generate);
    match keeps_keys {
        true => Workload::from_keys_spooled(keys, hashings, false),
        false => Workload::from_keys(keys, hashings, false),
    }
}

fn read_keys(
    file: KeyFile,
    mut builder: WorkloadBuilder,
    keeps_keys: bool,
    on_line: &dyn Fn(usize),
) -> Result<Workload> {
    let name = file.name.clone();
    let mut spool = keeps_keys.then(SpoolWriter::new).transpose()?;
    let warning = file.for_each_batch(|batch| {
        let mut new_keys = Vec::new();
        let counts = batch.entries.iter().map(|it| (it.bytes.or(it.requests), it.line as u64));
        builder.add_all(batch.keys, counts, |key| new_keys.push(key))?;
        batch.entries.last().inspect(|entry| on_line(entry.line));
        let Some(spool) = &mut spool else { return Ok(()) };
        new_keys.into_iter().try_for_each(|key| spool.push(key))
    })?;
    let mut workload = builder.finish();
    workload.warning = warning;
    workload.spool = spool.map(SpoolWriter::finish).transpose()?;
    match workload.excluded {
        _ if workload.total_requests > 0 => Ok(workload),
        _ if workload.key_count() > 0 => {
            bail!("{name}: every count or size is 0; give nonzero ones")
        }
        Some(excluded) => bail!("{name}: no key can be placed: {}", excluded.reason),
        None => {
            bail!("{name}: there are no keys; give at least one, or omit --keys to generate some")
        }
    }
}
