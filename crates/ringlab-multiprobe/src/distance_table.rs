//! Gives a probe's distance to the next point from one table entry.

use ringlab_vnode::Circle;

/// The minimum. With this many, about one lookup in five has a probe that the table cannot resolve.
const ENTRIES_PER_POINT: usize = 4;

/// A larger table misses the cache so often that searching the circle is as fast.
const MAX_POINTS: usize = 4096;

/// Divides the circle into equal arcs, and stores the first two points from the start of each.
#[derive(Clone, Debug, Default)]
pub(crate) struct DistanceTable {
    entries: Box<[[u32; 2]]>,
    /// The base-2 logarithm of an arc's length.
    arc_bits: u32,
}

impl DistanceTable {
    /// Returns the table of `circle`, which is empty if `circle` is empty or too large.
    pub(crate) fn new(circle: &Circle<u32>) -> Self {
        if !(1..=MAX_POINTS).contains(&circle.len()) {
            return Self::default();
        }
        let positions: Vec<u32> = circle.points_from(0).map(|point| point.0 as u32).collect();
        let entry_count = (ENTRIES_PER_POINT * positions.len()).next_power_of_two();
        let arc_bits = u32::BITS - entry_count.ilog2();
        let wrapped = [&positions[..], &[positions[0], positions[1 % positions.len()]]].concat();
        let mut entries = Vec::with_capacity(entry_count);
        for (pair, &position) in wrapped.array_windows().zip(&positions) {
            entries.resize((position >> arc_bits) as usize + 1, *pair);
        }
        entries.resize(entry_count, [wrapped[0], wrapped[1]]);
        Self { entries: entries.into(), arc_bits }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Returns the clockwise distance from `probe` to the next point, if the table determines it.
    #[inline(always)]
    pub(crate) fn get_distance(&self, probe: u32) -> Option<u32> {
        let [first, second] = *self.entries.get((probe >> self.arc_bits) as usize)?;
        let distance = first.wrapping_sub(probe).min(second.wrapping_sub(probe));
        // A probe that is past both points is within one arc of a full turn from them.
        (distance < u32::MAX << self.arc_bits).then_some(distance)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.entries)
    }
}
