use crate::{CELLS_PER_NODE, Error};

/// A table of node indices, stored in two bytes each if the node count allows it.
#[derive(Clone, Debug, Default)]
pub struct OwnerTable {
    // At most one is in use. Unlike an enum, the bounds check then also picks the width.
    narrow: Box<[u16]>,
    wide: Box<[u32]>,
}

impl OwnerTable {
    /// The largest node count whose indices fit in two bytes.
    pub const NARROW_NODES: usize = 1 << u16::BITS;

    /// Stores `owners`, each of them below `node_count`.
    pub fn new(node_count: usize, owners: impl Iterator<Item = u32>) -> Self {
        if node_count <= Self::NARROW_NODES {
            Self { narrow: owners.map(|owner| owner as u16).collect(), ..Self::default() }
        } else {
            Self { wide: owners.collect(), ..Self::default() }
        }
    }

    /// Creates `len` entries for `node_count` nodes, to be filled with [`set`](Self::set).
    pub fn zeroed(node_count: usize, len: usize) -> Self {
        let (narrow, wide) = if node_count <= Self::NARROW_NODES { (len, 0) } else { (0, len) };
        Self { narrow: vec![0; narrow].into(), wide: vec![0; wide].into() }
    }

    /// Sets the owner at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    pub fn set(&mut self, index: usize, owner: u32) {
        match self.narrow.get_mut(index) {
            Some(narrow) => *narrow = owner as u16,
            None => self.wide[index] = owner,
        }
    }

    /// Returns the owner at `index`, or `None` if it is out of bounds.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<usize> {
        match self.narrow.get(index) {
            Some(&owner) => Some(owner.into()),
            None => self.wide.get(index).map(|&owner| owner as usize),
        }
    }

    /// Replaces each owner `i` with `new_indices[i]`, which must fit the table's width. An owner
    /// that is out of bounds becomes 0.
    pub fn renumber(&mut self, new_indices: &[u32]) {
        let lookup = |owner: usize| new_indices.get(owner).copied().unwrap_or_default();
        self.narrow.iter_mut().for_each(|owner| *owner = lookup((*owner).into()) as u16);
        self.wide.iter_mut().for_each(|owner| *owner = lookup(*owner as usize));
    }

    /// Changes the number of entries to `len`, padding with zeros. An empty table becomes wide.
    pub fn resize(&mut self, len: usize) {
        fn resize<T: Copy + Default>(entries: &[T], len: usize) -> Box<[T]> {
            (0..len).map(|index| entries.get(index).copied().unwrap_or_default()).collect()
        }
        match self.narrow.is_empty() {
            true => self.wide = resize(&self.wide, len),
            false => self.narrow = resize(&self.narrow, len),
        }
    }

    /// Iterates over the owners in order.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.narrow.iter().map(|&owner| owner.into()).chain(self.wide.iter().copied())
    }

    /// Returns the fraction of the entries that each of `node_count` nodes owns.
    pub fn shares(&self, node_count: usize) -> Vec<f64> {
        let mut counts = vec![0u32; node_count];
        self.iter().for_each(|owner| counts[owner as usize] += 1);
        let total = (self.narrow.len() + self.wide.len()).max(1) as f64;
        counts.into_iter().map(|count| f64::from(count) / total).collect()
    }

    /// Returns the heap memory in bytes.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.narrow) + size_of_val(&*self.wide)
    }
}

impl From<Vec<u16>> for OwnerTable {
    fn from(owners: Vec<u16>) -> Self {
        Self { narrow: owners.into(), ..Self::default() }
    }
}

impl From<Vec<u32>> for OwnerTable {
    fn from(owners: Vec<u32>) -> Self {
        Self { wide: owners.into(), ..Self::default() }
    }
}

/// The size of a lookup table, which is fixed across membership changes.
#[derive(Clone, Copy, Debug)]
pub enum TableSize {
    /// The algorithm's default, which requires [`CELLS_PER_NODE`] entries per node.
    Default(u32),
    /// A size that the user chose, which requires only one entry per node.
    Chosen(u32),
}

impl TableSize {
    /// Returns the number of entries.
    #[inline]
    pub fn entry_count(self) -> u32 {
        let (Self::Default(count) | Self::Chosen(count)) = self;
        count
    }

    /// Checks that the table is large enough for `nodes` nodes. `round_up` returns the algorithm's
    /// smallest valid size that is at least its argument.
    ///
    /// # Errors
    ///
    /// [`Error::TableTooSmall`].
    pub fn check(self, nodes: usize, round_up: fn(u32) -> u32) -> Result<(), Error> {
        let recommended = (nodes as u32).saturating_mul(CELLS_PER_NODE);
        let required = match self {
            Self::Default(_) => recommended,
            Self::Chosen(_) => nodes as u32,
        };
        if self.entry_count() < required {
            let suggested = round_up(recommended);
            return Err(Error::TableTooSmall { cells: self.entry_count(), nodes, suggested });
        }
        Ok(())
    }
}
