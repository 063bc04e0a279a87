//! The score function, its error bounds, and the storage types that the kernels share.

/// The number of nodes that are scored at once.
pub(super) const LANES: usize = 16;

/// The number of distinct draws.
pub(super) const DRAW_COUNT: f64 = (1u64 << 32) as f64;

/// An upper bound on the combined relative rounding error of two approximate scores.
pub(super) const ROUNDING: f32 = 1.0 + 1e-5;

/// One unit of a halved draw, as a fraction of all draws.
pub(super) const UNIT: f32 = (2.0 / DRAW_COUNT) as f32;

/// An upper bound on the error from halving a draw, in units of score × weight.
pub(super) const HALVING_ERROR: f32 = 2.0 * UNIT;

/// Returns a node's score. A uniform draw gives an exponential score with rate `weight`, so each
/// node has the lowest score with a probability proportional to its weight.
#[inline]
pub(super) fn compute_score(draw: u32, weight: u32) -> f64 {
    -libm::log(1.0 - (f64::from(draw) + 0.5) / DRAW_COUNT) / f64::from(weight)
}

/// One value for each node of a block.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Lanes<T>(pub(super) [T; LANES]);

/// A live node.
#[derive(Clone, Copy, Debug)]
pub(super) struct LiveNode {
    /// The node's index in the ring.
    pub(super) index: u32,
    pub(super) weight: u32,
}
