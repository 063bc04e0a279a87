//! In a large cluster the lowest scores come from small draws. Comparing each draw with a limit is
//! cheaper than scoring it, and leaves only a few blocks to score.

use std::array;

use super::score::{DRAW_COUNT, HALVING_ERROR, LANES, Lanes, LiveNode, ROUNDING};

/// The expected number of nodes that pass. Fewer than three do for one key in 70.
const EXPECTED_PASS_COUNT: usize = 8;

/// With more replicas than this, too few nodes pass too often.
pub(super) const MAX_PREFILTERED_REPLICAS: usize = 6;

/// With fewer blocks than this, scoring them all is faster.
const MIN_BLOCKS: usize = 24;

/// The number of blocks that are filtered at once, one per bit of a word.
pub(super) const GROUP_SIZE: usize = u64::BITS as usize;

/// Limits on draws that every node passes if its score is below a common threshold.
#[derive(Clone, Debug)]
pub(super) struct Prefilter {
    /// The highest draw with which each node passes. Equal weights need only the first block.
    pub(super) limits: Box<[Lanes<u32>]>,
    /// An approximate score that no rejected node is below.
    pub(super) threshold: u32,
    /// An upper bound on the error of an approximate score below the threshold, rounding aside.
    max_error: f32,
}

impl Prefilter {
    /// Returns `None` for a small cluster.
    pub(super) fn new(live_nodes: &[LiveNode], is_weighted: bool) -> Option<Self> {
        if live_nodes.len() < MIN_BLOCKS * LANES {
            return None;
        }
        // The heaviest nodes are excluded, or one huge weight would let too few others pass.
        let mut weights: Vec<u64> =
            live_nodes.iter().map(|live_node| live_node.weight.into()).collect();
        let (rest, _, _) = weights.select_nth_unstable(live_nodes.len() - EXPECTED_PASS_COUNT);
        let cutoff = EXPECTED_PASS_COUNT as f64 / rest.iter().sum::<u64>() as f64;
        // -ln(1 - x) exceeds x, so a draw above this limit scores above `cutoff`.
        let limit = |live_node: &LiveNode| {
            (cutoff * f64::from(live_node.weight) * DRAW_COUNT).ceil() as u32
        };
        let limits =
            |block: &[LiveNode]| Lanes(array::from_fn(|lane| block.get(lane).map_or(0, limit)));
        let (min_weight, max_weight) =
            (*weights.iter().min()? as f64, *weights.iter().max()? as f64);
        // The relative error of the series is below (weight × score)⁴. If that exceeds 1,
        // `is_clearly_lower` is always false, so the bound need not hold.
        let max_error =
            (f64::from(HALVING_ERROR) / min_weight + cutoff * (max_weight * cutoff).powi(4)) as f32;
        let (covered, threshold) = match is_weighted {
            true => (live_nodes, cutoff as f32 / ROUNDING),
            false => (&live_nodes[..LANES], (limit(&live_nodes[0]) / 2) as f32),
        };
        Some(Self {
            limits: covered.chunks(LANES).map(limits).collect(),
            threshold: threshold.to_bits(),
            max_error,
        })
    }

    /// Returns whether the weighted approximate score `score` is certainly below `next_score`,
    /// which is at most the threshold, for any weight. This spares most nodes a tighter check.
    #[inline(always)]
    pub(super) fn is_clearly_lower(&self, score: u32, next_score: u32) -> bool {
        f32::from_bits(score) * ROUNDING + self.max_error < f32::from_bits(next_score)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.limits)
    }
}
