use crate::{circle::Position, writer::Owner};

/// Sorts points, reusing its buffers between calls.
pub(crate) struct Sorter<P, O> {
    sorted: Vec<(P, O)>,
    scratch: Vec<(P, O)>,
}

impl<P, O> Default for Sorter<P, O> {
    fn default() -> Self {
        Self { sorted: Vec::new(), scratch: Vec::new() }
    }
}

impl<P: Position, O: Owner> Sorter<P, O> {
    /// Sorts points whose top `shared_bits` are the same. The sort is stable, which
    /// resolves collisions.
    ///
    /// Two radix passes over the top bits leave few hashes out of order, and a comparison sort
    /// finishes those. With a poor hash the worst case is `O(n log n)`.
    pub(crate) fn sort(&mut self, positions: &[P], owners: &[O], shared_bits: u32) -> &[(P, O)] {
        // Enough digits that few points share both, and few enough to clear and sum quickly.
        match positions.len() {
            ..64 => {
                self.sorted.clear();
                self.sorted.extend(positions.iter().copied().zip(owners.iter().copied()));
                self.sorted.sort_by_key(|point| point.0);
            }
            64..4096 => self.radix_sort::<256>(positions, owners, shared_bits),
            4096..32_768 => self.radix_sort::<512>(positions, owners, shared_bits),
            _ => self.radix_sort::<2048>(positions, owners, shared_bits),
        }
        &self.sorted
    }

    fn radix_sort<const DIGITS: usize>(&mut self, positions: &[P], owners: &[O], shared_bits: u32) {
        let shift = P::BITS.saturating_sub(shared_bits + 2 * DIGITS.ilog2());
        let prefix = |position: P| (position.into() >> shift) as usize;
        let (mut lows, mut highs) = ([0; DIGITS], [0; DIGITS]);
        for &position in positions {
            lows[prefix(position) % DIGITS] += 1;
            highs[prefix(position) / DIGITS % DIGITS] += 1;
        }
        for points in [&mut self.sorted, &mut self.scratch] {
            points.resize(positions.len(), (P::from_hash(0), O::default()));
        }
        let points = positions.iter().copied().zip(owners.iter().copied());
        scatter(points, &mut self.scratch, &mut lows, |point| prefix(point.0) % DIGITS);
        let points = self.scratch.iter().copied();
        scatter(points, &mut self.sorted, &mut highs, |point| prefix(point.0) / DIGITS % DIGITS);
        sort_ties(&mut self.sorted, |point| prefix(point.0));
    }
}

/// Finishes the sort of points that are already ordered by `prefix`.
fn sort_ties<P: Position, O>(points: &mut [(P, O)], prefix: impl Fn(&(P, O)) -> usize) {
    let mut cursor = 0;
    while let Some(ordered) = points[cursor..].windows(2).position(|pair| pair[0].0 > pair[1].0) {
        let (before, after) = points.split_at(cursor + ordered);
        let is_tied = |point: &&(P, O)| prefix(point) == prefix(&after[0]);
        let start = before.len() - before.iter().rev().take_while(is_tied).count();
        cursor = before.len() + after.iter().take_while(is_tied).count();
        match &mut points[start..cursor] {
            [first, second] => std::mem::swap(first, second),
            run => run.sort_by_key(|point| point.0),
        }
    }
}

/// Performs one stable radix pass. `counts` has the number of points with each digit.
#[inline(always)]
fn scatter<T>(
    from: impl Iterator<Item = T>,
    to: &mut [T],
    counts: &mut [u32],
    digit: impl Fn(&T) -> usize,
) {
    let mut start = 0;
    for count in counts.iter_mut() {
        start += std::mem::replace(count, start);
    }
    for point in from {
        let next = &mut counts[digit(&point)];
        to[*next as usize] = point;
        *next += 1;
    }
}
