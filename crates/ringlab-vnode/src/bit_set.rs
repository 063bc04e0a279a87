const WORD_BITS: usize = u64::BITS as usize;

/// A set of slot indices, one bit each, so that a walk skips gaps without a branch.
#[derive(Clone, Debug)]
pub(crate) struct BitSet(Box<[u64]>);

impl BitSet {
    /// Creates the set of the indices of `items` for which `predicate(index, item)` holds.
    pub(crate) fn from_predicate<T: Copy>(items: &[T], predicate: impl Fn(u32, T) -> bool) -> Self {
        /// Multiplying by this gathers the lowest bits of eight bytes in the top byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let compute_word = |(word_index, items): (usize, &[T])| {
            // One byte per item first, so that the compiler can vectorize the predicate.
            let mut flags = [0; WORD_BITS];
            for (i, (flag, &item)) in flags.iter_mut().zip(items).enumerate() {
                *flag = predicate((word_index * WORD_BITS + i) as u32, item).into();
            }
            let pack_byte = |i: usize| {
                (u64::from_le_bytes(flags.as_chunks().0[i]).wrapping_mul(GATHER) >> 56) as u8
            };
            u64::from_le_bytes(std::array::from_fn(pack_byte))
        };
        Self(items.chunks(WORD_BITS).enumerate().map(compute_word).collect())
    }

    #[inline]
    pub(crate) fn contains(&self, index: usize) -> bool {
        self.0[index / WORD_BITS] >> (index % WORD_BITS) & 1 == 1
    }

    #[inline]
    pub(crate) fn insert(&mut self, index: usize) {
        self.0[index / WORD_BITS] |= 1 << (index % WORD_BITS);
    }

    #[inline]
    pub(crate) fn remove(&mut self, index: usize) {
        self.0[index / WORD_BITS] &= !(1 << (index % WORD_BITS));
    }

    /// Makes the set able to hold the indices `0..len`.
    pub(crate) fn resize(&mut self, len: usize) {
        let mut words = std::mem::take(&mut self.0).into_vec();
        words.resize(len.div_ceil(WORD_BITS), 0);
        self.0 = words.into();
    }

    /// Iterates over the first `count` members from `start`, wrapping around. The set must not be
    /// empty unless `count` is 0.
    #[inline]
    pub(crate) fn cycle_from(&self, start: usize, count: usize) -> impl Iterator<Item = usize> {
        let mut word_index = start / WORD_BITS;
        let mut word = self.0.get(word_index).map_or(0, |w| w & u64::MAX << (start % WORD_BITS));
        (0..count).map(move |_| {
            while word == 0 {
                word_index = if word_index + 1 < self.0.len() { word_index + 1 } else { 0 };
                word = self.0[word_index];
            }
            let member = word_index * WORD_BITS + word.trailing_zeros() as usize;
            word &= word - 1;
            member
        })
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}
