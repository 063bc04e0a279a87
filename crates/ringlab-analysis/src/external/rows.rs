//! Rows of `key<TAB>node[<TAB>node…]`, as a program prints them and an owners file stores them.

use std::io::{BufRead, Read};

use ahash::AHashMap;
use anyhow::{Result, bail, ensure};
use ringlab_core::NO_OWNER;
use ringlab_input::text::quote_excerpt;
use ringlab_measure::Cluster;

/// Twice the maximum key length, which leaves as much again for node names.
const MAX_LINE_BYTES: u64 = 2 << 20;

/// Reads lines of at most [`MAX_LINE_BYTES`].
pub(super) struct LineReader<R> {
    source: R,
    buffer: Vec<u8>,
    /// The 1-based number of the line last requested.
    pub(super) line_number: usize,
    pub(super) is_at_eof: bool,
}

impl<R: BufRead> LineReader<R> {
    pub(super) fn new(source: R) -> Self {
        Self { source, buffer: Vec::new(), line_number: 0, is_at_eof: false }
    }

    /// Returns the next line without its LF or CRLF.
    #[inline]
    pub(super) fn read_line(&mut self) -> Result<Option<&[u8]>> {
        self.buffer.clear();
        self.line_number += 1;
        let length = (&mut self.source).take(MAX_LINE_BYTES).read_until(b'\n', &mut self.buffer)?;
        ensure!(
            (length as u64) < MAX_LINE_BYTES,
            "the line exceeds the limit of {} MiB; put each key on its own line",
            MAX_LINE_BYTES >> 20
        );
        self.is_at_eof = !self.buffer.ends_with(b"\n");
        let line = self.buffer.strip_suffix(b"\n").unwrap_or(&self.buffer);
        Ok((length > 0).then(|| line.strip_suffix(b"\r").unwrap_or(line)))
    }
}

/// Splits `row` into its key and its node fields.
#[inline]
pub(super) fn split_row(row: &[u8]) -> Result<(&[u8], &[u8])> {
    match memchr::memchr(b'\t', row) {
        Some(index) => Ok((&row[..index], &row[index + 1..])),
        None => bail!("expected key<TAB>node, but there is no tab in {}", quote_bytes(row)),
    }
}

/// Quotes the start of `bytes` for an error message.
pub(super) fn quote_bytes(bytes: &[u8]) -> String {
    quote_excerpt(&String::from_utf8_lossy(bytes))
}

/// Moves the distinct nodes of one key to the front, in order, and pads with `NO_OWNER`.
#[inline]
pub(super) fn deduplicate_replicas(replicas: &mut [u32]) {
    let mut distinct_count = 0;
    for rank in 0..replicas.len() {
        let node = std::mem::replace(&mut replicas[rank], NO_OWNER);
        if node != NO_OWNER && !replicas[..distinct_count].contains(&node) {
            replicas[distinct_count] = node;
            distinct_count += 1;
        }
    }
}

/// Maps a node's name, or else its server address, to its index in a cluster.
pub(super) struct NodeIndex<'a> {
    cluster: &'a Cluster,
    indices: AHashMap<&'a [u8], u32>,
}

impl<'a> NodeIndex<'a> {
    pub(super) fn new(cluster: &'a Cluster) -> Self {
        let nodes = cluster.nodes().iter().zip(0..);
        let servers = nodes.clone().map(|(node, index)| (cluster.identity(node).as_bytes(), index));
        let names = nodes.map(|(node, index)| (node.name().as_bytes(), index));
        Self { cluster, indices: servers.chain(names).collect() }
    }

    /// Fills `replicas` from the tab-separated `fields`, with `NO_OWNER` for each missing one.
    /// Surplus fields are validated and dropped.
    #[inline]
    pub(super) fn parse_replicas(&self, fields: &[u8], replicas: &mut [u32]) -> Result<()> {
        replicas.fill(NO_OWNER);
        for (rank, name) in fields.split(|&byte| byte == b'\t').enumerate() {
            match (self.indices.get(name), replicas.get_mut(rank)) {
                (Some(&index), Some(replica)) => *replica = index,
                (Some(_), None) => {}
                (None, _) if name.is_empty() => ensure!(rank > 0, "no node follows the key"),
                (None, _) => bail!(
                    "unknown node {}; spell each name as the node list does, such as {}",
                    quote_bytes(name),
                    quote_excerpt(self.cluster.nodes()[0].name())
                ),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deduplicate_replicas_keeps_order_and_pads() {
        let mut replicas = [7, 7, NO_OWNER, 2, 7, 0];
        deduplicate_replicas(&mut replicas);
        assert_eq!(replicas, [7, 2, 0, NO_OWNER, NO_OWNER, NO_OWNER]);
    }
}
