//! The limits that rings enforce and that errors name.

/// The maximum number of nodes in a ring.
pub const MAX_NODES: usize = 250_000;

/// The minimum number of entries per node in a lookup table of the default size.
pub const CELLS_PER_NODE: u32 = 100;
