//! Builds a [`Circle`] from unsorted points.

use ringlab_core::{Node, OwnerTable};

use crate::{
    circle::{Circle, Position, compute_home, count_homes},
    layout::Layout,
    sort::Sorter,
    writer::{CircleWriter, Owner, STORE_WIDTH},
};

/// The minimum number of points in a partition, which is sorted within the L1 cache.
const PARTITION_POINTS: usize = 1 << 9;

/// With fewer partitions than this, partitioning costs more than it saves.
const MIN_PARTITIONS: usize = 4;

/// With more partitions than this, partitioning itself misses the cache.
const MAX_PARTITIONS: usize = 1 << 8;

/// The slots by which a partition may overflow. A good hash exceeds this once in 10¹⁸ partitions.
const OVERFLOW_SLOTS: usize = 64;

/// A cluster, with the number of points of each node.
pub(crate) struct CircleBuilder<'a, L> {
    pub(crate) layout: &'a L,
    pub(crate) nodes: &'a [Node],
    /// The node indices, in order of precedence.
    pub(crate) order: &'a [usize],
    pub(crate) point_counts: &'a [usize],
}

impl<P: Position, L: Layout<Position = P>> CircleBuilder<'_, L> {
    pub(crate) fn build(&self) -> Circle<P> {
        match self.order.len() <= OwnerTable::NARROW_NODES {
            true => self.write_points::<u16>().finish(),
            false => self.write_points::<u32>().finish(),
        }
    }

    fn write_points<O: Owner>(&self) -> CircleWriter<P, O> {
        let len: usize = self.point_counts.iter().sum();
        let partition_count = (len / PARTITION_POINTS).min(MAX_PARTITIONS);
        if partition_count >= MIN_PARTITIONS
            && let Some(writer) = self.write_partitioned(len, partition_count.ilog2())
        {
            return writer;
        }
        self.write_unpartitioned(len)
    }

    fn write_unpartitioned<O: Owner>(&self, len: usize) -> CircleWriter<P, O> {
        let mut writer = CircleWriter::new(len, 0);
        let mut start = 0;
        for &index in self.order {
            let slots = start..start + self.point_counts[index];
            start = slots.end;
            writer.owners[slots.clone()].fill(O::new(index as u32));
            let mut slots = writer.positions[slots].iter_mut();
            self.layout.points(&self.nodes[index], self.point_counts[index], |position| {
                if let Some(slot) = slots.next() {
                    *slot = position;
                }
            });
        }
        let mut sorter = Sorter::default();
        writer.extend(sorter.sort(&writer.positions[..len], &writer.owners[..len], 0));
        writer
    }

    /// Partitions the points by their top `bits` into the circle's own slots, so that the build
    /// touches little other memory. Returns `None` if a partition overflows.
    fn write_partitioned<O: Owner>(&self, len: usize, bits: u32) -> Option<CircleWriter<P, O>> {
        let capacity = count_homes(len).div_ceil(1 << bits);
        let start_of = |partition: usize| partition * capacity + OVERFLOW_SLOTS;
        let mut writer = CircleWriter::new(len, OVERFLOW_SLOTS + (1 << bits));
        let mut ends: Vec<usize> = (0..1 << bits).map(start_of).collect();
        for &index in self.order {
            self.partition_points(index, &mut ends, &mut writer.positions, &mut writer.owners);
        }
        if ends.iter().enumerate().any(|(partition, &end)| end > start_of(partition + 1)) {
            return None;
        }

        let mut sorter = Sorter::default();
        for (partition, end) in ends.into_iter().enumerate() {
            if writer.end + STORE_WIDTH > start_of(partition) {
                return None;
            }
            let slots = start_of(partition)..end;
            writer.extend(sorter.sort(
                &writer.positions[slots.clone()],
                &writer.owners[slots],
                bits,
            ));
        }
        Some(writer)
    }

    /// Appends each point of the node at `index` to its partition, dropping any that would pass the
    /// last slot. Hashing in this loop overlaps with its stores.
    #[inline(never)]
    fn partition_points<O: Owner>(
        &self,
        index: usize,
        ends: &mut [usize],
        positions: &mut [P],
        owners: &mut [O],
    ) {
        let owners = &mut owners[..positions.len()];
        self.layout.points(&self.nodes[index], self.point_counts[index], move |position| {
            let end = &mut ends[compute_home(position, ends.len())];
            if *end < positions.len() {
                (positions[*end], owners[*end]) = (position, O::new(index as u32));
            }
            *end += 1;
        });
    }
}

impl<P: Position> Circle<P> {
    /// Creates a circle of `points`, each a position and an owner below `node_count`. Among points
    /// with the same position, the first given takes precedence.
    ///
    /// It serves rings that no [`Layout`] describes, because a node's points depend
    /// on its index.
    pub fn from_points(points: Vec<(P, u32)>, node_count: usize) -> Self {
        match node_count <= OwnerTable::NARROW_NODES {
            true => Self::sort_points::<u16>(points),
            false => Self::sort_points::<u32>(points),
        }
    }

    fn sort_points<O: Owner>(points: Vec<(P, u32)>) -> Self {
        let (positions, owners): (Vec<P>, Vec<O>) =
            points.into_iter().map(|(position, owner)| (position, O::new(owner))).unzip();
        let mut writer = CircleWriter::new(positions.len(), 0);
        writer.extend(Sorter::default().sort(&positions, &owners, 0));
        writer.finish()
    }
}
