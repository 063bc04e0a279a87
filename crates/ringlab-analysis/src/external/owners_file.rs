//! The file of `--owners`: a placement saved from a system that ringlab cannot run.

use std::{
    io::{BufRead, BufReader},
    iter,
    path::Path,
};

use anyhow::{Result, bail, ensure};
use ringlab_core::NO_OWNER;
use ringlab_input::{open_stream, text::line_error};
use ringlab_measure::{Cluster, Placement, Source, SpoolWriter, Workload, WorkloadBuilder};

use super::rows::{LineReader, NodeIndex, deduplicate_replicas, quote_bytes, split_row};

const PROGRESS_INTERVAL_LINES: usize = 1 << 16;

/// The maximum of `--copies`. Further nodes on a line are validated but not stored.
const MAX_STORED_REPLICAS: usize = 32;

/// The owners of a fixed set of keys on one cluster.
pub struct OwnersFile {
    name: String,
    /// As written, so a key may repeat a node.
    placement: Placement,
}

impl OwnersFile {
    /// Reads `path`, adding its keys to `keys`; a repeated line is a repeated request. Calls
    /// `on_progress` periodically with the line number.
    pub fn read(
        path: &Path,
        cluster: &Cluster,
        keys: WorkloadBuilder,
        on_progress: impl Fn(usize),
    ) -> Result<(Self, Workload)> {
        let (name, stream) = open_stream(path)?;
        let mut parser = Parser {
            node_index: NodeIndex::new(cluster),
            keys,
            spool: SpoolWriter::new()?,
            replicas: vec![NO_OWNER],
            owners: Vec::new(),
        };
        let mut lines = LineReader::new(BufReader::new(stream));
        if let Err(cause) = parser.parse_lines(&mut lines, on_progress) {
            let hint = match parser.owners.is_empty() {
                true => " (only a header that starts with `key` may precede the rows)",
                false => "",
            };
            return Err(line_error(lines.line_number, format!("{cause:#}{hint}")).context(name));
        }

        let mut workload = parser.keys.finish();
        if workload.key_count() == 0 {
            let cause = workload.excluded.map_or("there are no rows", |excluded| excluded.reason);
            bail!("{name}: no key can be placed: {cause}; expected key<TAB>node on each line");
        }
        workload.spool = Some(parser.spool.finish()?);
        let (copies, owners) = (parser.replicas.len(), parser.owners);
        let placement = Placement { cluster: cluster.clone(), replica_count: copies, owners };
        Ok((Self { name, placement }, workload))
    }
}

impl Source for OwnersFile {
    fn cluster(&self) -> &Cluster {
        &self.placement.cluster
    }

    fn place(&self, workload: &Workload, copies: usize) -> Result<Placement> {
        let Self { name, placement } = self;
        ensure!(
            workload.key_count() == placement.key_count(),
            "{name} has no owners for other keys"
        );
        ensure!(
            copies.min(placement.cluster.live_count()) <= placement.replica_count,
            "{name}: {copies} replicas are required, but no line has more than {}; lower --copies",
            placement.replica_count
        );
        let mut owners = resize_rows(&placement.owners, placement.replica_count, copies);
        owners.chunks_exact_mut(copies).for_each(deduplicate_replicas);
        Ok(Placement { cluster: placement.cluster.clone(), replica_count: copies, owners })
    }

    fn with_cluster(&self, _: &Cluster) -> Result<Box<dyn Source>> {
        bail!(
            "{} holds the owners on one cluster and cannot show a membership change; give a \
             placement program after `--` instead",
            self.name
        )
    }
}

/// Truncates each row of `owners` to `new_width`, or pads it with `NO_OWNER`.
fn resize_rows(owners: &[u32], width: usize, new_width: usize) -> Vec<u32> {
    let rows = owners.chunks_exact(width);
    rows.flat_map(|row| row.iter().copied().chain(iter::repeat(NO_OWNER)).take(new_width)).collect()
}

struct Parser<'a> {
    node_index: NodeIndex<'a>,
    keys: WorkloadBuilder,
    spool: SpoolWriter,
    /// The current line's nodes. Its length is that of the widest line so far.
    replicas: Vec<u32>,
    owners: Vec<u32>,
}

impl Parser<'_> {
    fn parse_lines(
        &mut self,
        lines: &mut LineReader<impl BufRead>,
        on_progress: impl Fn(usize),
    ) -> Result<()> {
        for line_number in 1.. {
            let Some(line) = lines.read_line()? else { break };
            if line_number % PROGRESS_INTERVAL_LINES == 0 {
                on_progress(line_number);
            }
            if !line.trim_ascii().is_empty() {
                self.parse_row(line, line_number)?;
            }
        }
        Ok(())
    }

    fn parse_row(&mut self, row: &[u8], line_number: usize) -> Result<()> {
        let (key, fields) = split_row(row)?;
        let fields = fields.trim_ascii_end();
        ensure!(
            !fields.contains(&b'\r'),
            "lines end with a bare CR; save the file with LF or CRLF"
        );
        let is_header = self.owners.is_empty()
            && key.trim_ascii().eq_ignore_ascii_case(b"key")
            && self.node_index.parse_replicas(fields, &mut []).is_err();
        if is_header {
            return Ok(());
        }
        ensure!(!key.is_empty(), "there is no key before the tab");

        let width = fields.split(|&byte| byte == b'\t').count().min(MAX_STORED_REPLICAS);
        if width > self.replicas.len() {
            self.owners = resize_rows(&self.owners, self.replicas.len(), width);
            self.replicas.resize(width, NO_OWNER);
        }
        self.node_index.parse_replicas(fields, &mut self.replicas)?;

        let Some(key_id) = self.keys.add_request(key, line_number as u64)? else { return Ok(()) };
        if let Some(previous) = self.owners.chunks_exact(self.replicas.len()).nth(key_id) {
            ensure!(
                previous == self.replicas,
                "an earlier line maps {} to different nodes; save one snapshot, with all replicas \
                 of a key on one line",
                quote_bytes(key)
            );
            return Ok(());
        }
        self.owners.extend(&self.replicas);
        self.spool.push(key)
    }
}
