use ringlab_core::Error;

/// The capacity of an [`AnchorRing`](crate::AnchorRing) or [`DxRing`](crate::DxRing) by default.
pub const DEFAULT_CAPACITY: u32 = 1024;

/// The maximum capacity.
pub const MAX_CAPACITY: u32 = 1 << 20;

/// The maximum number of slots, which is fixed for the life of a ring.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity(u32);

impl Capacity {
    pub(crate) fn new(capacity: u32) -> Result<Self, Error> {
        if !(1..=MAX_CAPACITY).contains(&capacity) {
            return Err(Error::InvalidCapacity { capacity, max: MAX_CAPACITY });
        }
        Ok(Self(capacity))
    }

    #[inline(always)]
    pub(crate) fn get(self) -> u32 {
        self.0
    }

    pub(crate) fn check(self, node_count: usize) -> Result<(), Error> {
        if node_count > self.0 as usize {
            return Err(Error::CapacityExceeded { capacity: self.0, node_count });
        }
        Ok(())
    }
}

impl Default for Capacity {
    fn default() -> Self {
        Self(DEFAULT_CAPACITY)
    }
}
