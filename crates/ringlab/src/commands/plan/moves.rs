//! Writes the rows of `--moves`.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
};

use anyhow::{Context, Result};
use ringlab_core::Node;
use ringlab_measure::{Move, NodeMatching, Placement, Spool};
use ringlab_report::AtomicFile;

use crate::{arguments::Output, commands::rows::RowWriter, console};

pub(super) struct MoveWriter {
    /// `None` for standard output.
    file: Option<AtomicFile>,
    has_step_column: bool,
}

impl MoveWriter {
    pub(super) fn create(path: &Path, output: &mut Output, has_step_column: bool) -> Result<Self> {
        let file = match path == Path::new("-") {
            true => output.reserve_stdout().map(|()| None)?,
            false => Some(output.create_file(path)?),
        };
        Ok(Self { file, has_step_column })
    }

    pub(super) fn is_stdout(&self) -> bool {
        self.file.is_none()
    }

    /// Writes the moves of one step, in the order in which their keys first appear.
    pub(super) fn write_step(
        &self,
        step_number: usize,
        placements: [&Placement; 2],
        keys: &Spool,
    ) -> Result<()> {
        let step = self.has_step_column.then(|| step_number.to_string());
        match &self.file {
            Some(file) => write_moves(file.as_file().try_clone()?, placements, keys, step),
            None => write_moves(io::stdout().lock(), placements, keys, step),
        }
    }

    pub(super) fn commit(self) -> Result<()> {
        self.file.map_or(Ok(()), AtomicFile::commit)
    }
}

fn write_moves(
    output: impl Write + IsTerminal,
    [before, after]: [&Placement; 2],
    keys: &Spool,
    step: Option<String>,
) -> Result<()> {
    let matching = NodeMatching::between(&before.cluster, &after.cluster);
    let (mut writer, mut keys, mut result) = (RowWriter::new(output), keys.reader(), Ok(()));
    for key_index in 0..before.key_count() {
        let key = keys.next_key()?.expect("the spool holds every key of the workload");
        let [old, new] = [before, after].map(|placement| placement.replicas_of(key_index));
        matching.for_each_move(old, new, |Move { from, to }| {
            let nodes = [before.nodes().get(from as usize), after.nodes().get(to as usize)];
            let names = nodes.map(|node| node.map_or("", Node::name));
            if result.is_ok() {
                result = writer.write_row(key, names.into_iter().chain(step.as_deref()));
            }
        });
    }
    // `--max-moved` must set the exit status even if the reader has closed the pipe.
    console::unless_closed(result.and_then(|()| writer.flush())).context("cannot write the moves")
}
