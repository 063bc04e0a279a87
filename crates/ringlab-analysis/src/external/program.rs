//! An external program with the interface of `ringlab locate`, run once for each placement.

use std::{
    fmt,
    io::{BufRead, BufReader},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result, bail, ensure};
use ringlab_core::NO_OWNER;
use ringlab_measure::{Cluster, Event, Placement, Source, Spool, SpoolWriter, Workload};

use super::{
    invocation::{COPIES_PLACEHOLDER, Invocation, NODES_PLACEHOLDER, Progress},
    process::Process,
    rows::{LineReader, NodeIndex, deduplicate_replicas, quote_bytes, split_row},
};

/// Enough keys to detect a hash that is seeded per process.
const DETERMINISM_SAMPLE_SIZE: usize = 256;

const PROGRESS_INTERVAL_KEYS: usize = 1 << 10;

/// A program failed, timed out or printed invalid output.
#[derive(Debug)]
pub struct ProgramError {
    message: String,
    /// The last lines of its standard error.
    pub stderr_tail: Vec<String>,
}

impl fmt::Display for ProgramError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ProgramError {}

/// An external program on one cluster.
pub struct Program {
    invocation: Arc<Invocation>,
    /// Shared with the same program on other clusters, so that it is verified once.
    needs_determinism_check: Arc<AtomicBool>,
    /// Includes the nodes that are down, which an event can bring up again.
    full_cluster: Cluster,
    /// The nodes passed to the program: those that are not down.
    cluster: Cluster,
}

impl Program {
    /// Creates the source. The program does not run until [`Source::place`] is called.
    pub fn new(invocation: Invocation, cluster: &Cluster) -> Self {
        Self {
            needs_determinism_check: Arc::new(invocation.verify_determinism.into()),
            invocation: Arc::new(invocation),
            full_cluster: cluster.clone(),
            cluster: remove_down_nodes(cluster),
        }
    }

    /// Runs the program on the `key_count` keys of `keys`. A key's replicas are as it printed them.
    fn run(&self, keys: &Spool, key_count: usize, copies: usize) -> Result<Placement> {
        // Many implementations loop forever if asked for more replicas than there are nodes.
        let replica_count = copies.min(self.cluster.live_count());
        let (command, files) =
            self.invocation.build_command(self.cluster.nodes(), replica_count)?;
        let mut process = Process::spawn(command, keys.lines(), &files, self.invocation.timeout)?;

        let mut placement = self.create_empty_placement(key_count, copies);
        let mut lines = LineReader::new(BufReader::new(&mut process));
        let mut result = self.read_rows(&mut lines, keys, &mut placement);
        let line_number = lines.line_number;
        // A crash also truncates the output, and is then the error to report.
        if lines.is_at_eof {
            result = ensure_success(&mut process).and(result);
        }
        result.map(|()| placement).map_err(|cause| {
            let message = format!("output line {line_number}: {cause:#}");
            ProgramError { message, stderr_tail: process.into_stderr_tail() }.into()
        })
    }

    /// Fills `placement` from one row per key, then expects EOF.
    fn read_rows(
        &self,
        lines: &mut LineReader<impl BufRead>,
        keys: &Spool,
        placement: &mut Placement,
    ) -> Result<()> {
        let node_index = NodeIndex::new(&self.cluster);
        let (node_count, key_count) = (self.cluster.nodes().len(), placement.key_count());
        let mut keys = keys.reader();
        let rows = placement.owners.chunks_exact_mut(placement.replica_count);
        for (answered_key_count, replicas) in rows.enumerate() {
            if answered_key_count % PROGRESS_INTERVAL_KEYS == 0 {
                (self.invocation.on_progress)(Progress {
                    node_count,
                    answered_key_count,
                    key_count,
                });
            }
            let key = keys.next_key()?.expect("the spool holds every key of the workload");
            let Some(row) = lines.read_line()? else {
                bail!(
                    "the output ends after {answered_key_count} of {key_count} keys, with no line \
                     for {}; print one line per key",
                    quote_bytes(key)
                );
            };
            let (printed_key, fields) = split_row(row)?;
            ensure!(
                printed_key == key,
                "expected the key {}, found {}; print each key unchanged and in order",
                quote_bytes(key),
                quote_bytes(printed_key)
            );
            node_index.parse_replicas(fields, replicas)?;
        }
        // One empty line is allowed: `print` appends a newline to text that already ends in one.
        let surplus_line = match lines.read_line()? {
            Some([]) => lines.read_line()?,
            line => line,
        };
        if let Some(line) = surplus_line {
            bail!(
                "there are more lines than keys: {}; write other output to standard error",
                quote_bytes(line)
            );
        }
        Ok(())
    }

    /// Rejects a per-process seed, whose effect would be measured as a remap.
    fn ensure_deterministic(&self, keys: &Spool, first_run: &Placement) -> Result<()> {
        let key_count = first_run.key_count().min(DETERMINISM_SAMPLE_SIZE);
        let (mut keys, mut sample) = (keys.reader(), SpoolWriter::new()?);
        for _ in 0..key_count {
            sample.push(keys.next_key()?.expect("the spool holds every key of the workload"))?;
        }
        // A failed run is no evidence of a seed, and no metric depends on it.
        if let Ok(second_run) = self.run(&sample.finish()?, key_count, first_run.replica_count) {
            ensure!(
                first_run.owners.starts_with(&second_run.owners),
                "`{}` is not deterministic: two runs give different owners; use a fixed hash seed, \
                 and confirm with `ringlab check`",
                self.invocation
            );
        }
        Ok(())
    }

    fn create_empty_placement(&self, key_count: usize, copies: usize) -> Placement {
        let owners = vec![NO_OWNER; key_count * copies];
        Placement { cluster: self.cluster.clone(), replica_count: copies, owners }
    }
}

impl Source for Program {
    fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    fn place(&self, workload: &Workload, copies: usize) -> Result<Placement> {
        let (invocation, key_count) = (&self.invocation, workload.key_count());
        let replica_count = copies.min(self.cluster.live_count());
        if replica_count == 0 {
            return Ok(self.create_empty_placement(key_count, copies));
        }
        let mut placement = self
            .run(workload.spool()?, key_count, copies)
            .with_context(|| format!("`{invocation}` on {} nodes", self.cluster.nodes().len()))?;
        ensure!(
            (0..key_count).any(|key| placement.replicas_of(key)[replica_count - 1] != NO_OWNER),
            "`{invocation}` prints fewer than {replica_count} nodes for every key; pass it \
             {COPIES_PLACEHOLDER}, and print that many tab-separated nodes"
        );
        if self.needs_determinism_check.swap(false, Relaxed) {
            self.ensure_deterministic(workload.spool()?, &placement)?;
        }
        placement.owners.chunks_exact_mut(copies).for_each(deduplicate_replicas);
        Ok(placement)
    }

    fn with_cluster(&self, cluster: &Cluster) -> Result<Box<dyn Source>> {
        let program = Self {
            invocation: self.invocation.clone(),
            needs_determinism_check: self.needs_determinism_check.clone(),
            full_cluster: cluster.clone(),
            cluster: remove_down_nodes(cluster),
        };
        ensure!(
            self.invocation.receives_nodes() || program.cluster.nodes() == self.cluster.nodes(),
            "`{}` cannot run on another cluster; add the argument {NODES_PLACEHOLDER}, which \
             becomes the path of a file of name<TAB>weight lines",
            self.invocation
        );
        Ok(Box::new(program))
    }

    fn after_events(&self, events: &[Event]) -> Result<Box<dyn Source>> {
        self.with_cluster(&self.full_cluster.apply_events(events)?)
    }
}

fn remove_down_nodes(cluster: &Cluster) -> Cluster {
    let nodes = cluster.nodes().iter().filter(|node| !node.is_down());
    cluster.with_nodes(nodes.cloned().collect::<Vec<_>>())
}

fn ensure_success(process: &mut Process) -> Result<()> {
    let status = process.wait()?;
    ensure!(status.success(), "the program failed with {status}");
    Ok(())
}
