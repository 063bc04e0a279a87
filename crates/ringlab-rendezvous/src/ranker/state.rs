use std::array;

use fearless_simd::{Level, Simd, dispatch, prelude::*, u32x16};
use ringlab_core::{Members, NO_OWNER, Node, Tier};

use super::{
    draw::Draw,
    prefilter::Prefilter,
    score::{LANES, Lanes, LiveNode},
};

/// Up to this many nodes of equal weight, scalar code is faster than a SIMD reduction.
pub(super) const MAX_SCALAR_NODES: usize = 5;

/// One SIMD pass finds three replicas, so above this many the exact ranking is faster.
const MAX_SIMD_REPLICAS: usize = 48;

/// The live nodes of a cluster, laid out to be scored sixteen at a time.
#[derive(Clone, Debug)]
pub struct Ranker<D, const N: usize> {
    pub(super) draw: D,
    /// The live nodes, in order of name.
    pub(super) live_nodes: Box<[LiveNode]>,
    /// The words from which each node draws.
    pub(super) blocks: Box<[[Lanes<u32>; N]]>,
    /// The reciprocal of each weight; empty if the weights are equal.
    pub(super) inverse_weights: Box<[Lanes<f32>]>,
    pub(super) prefilter: Option<Prefilter>,
    /// The mask of the low bits that can hold any offset.
    pub(super) offset_mask: u32,
    /// All ones in the last block's unused lanes.
    pub(super) padding: [u32; LANES],
    /// The first block's indices, with all ones in its unused lanes.
    pub(super) first_indices: [u32; LANES],
    /// The mask of the low bits that can hold any ring index.
    pub(super) index_mask: u32,
    pub(super) level: Level,
}

impl<D: Draw<N>, const N: usize> Ranker<D, N> {
    /// Creates a ranker with no nodes.
    pub fn new(draw: D) -> Self {
        Self {
            draw,
            live_nodes: Box::default(),
            blocks: Box::default(),
            inverse_weights: Box::default(),
            prefilter: None,
            offset_mask: 0,
            padding: [0; LANES],
            first_indices: [0; LANES],
            index_mask: 0,
            level: Level::new(),
        }
    }

    /// Replaces the nodes with `members`, each described by its `words`.
    pub fn rebuild(&mut self, members: &Members, words: &dyn Fn(&Node) -> [u32; N]) {
        let live_node = |index: u32| LiveNode { index, weight: members[index as usize].weight() };
        let live_nodes = members.live_by_name().into_iter().map(live_node).collect();
        self.set_live_nodes(live_nodes, members.len(), &|_, index| words(&members[index as usize]));
    }

    /// Stores `live_nodes`, which are in order of name. `words` takes an offset and a ring index.
    pub(super) fn set_live_nodes(
        &mut self,
        live_nodes: Box<[LiveNode]>,
        node_count: usize,
        words: &dyn Fn(usize, u32) -> [u32; N],
    ) {
        self.live_nodes = live_nodes;
        let block = |(block_index, live_nodes): (usize, &[LiveNode])| {
            let mut block = [Lanes([0; LANES]); N];
            for (lane, live_node) in live_nodes.iter().enumerate() {
                for (lanes, word) in
                    block.iter_mut().zip(words(block_index * LANES + lane, live_node.index))
                {
                    lanes.0[lane] = word;
                }
            }
            block
        };
        self.blocks = self.live_nodes.chunks(LANES).enumerate().map(block).collect();

        let inverses = |live_nodes: &[LiveNode]| {
            Lanes(array::from_fn(|lane| {
                live_nodes.get(lane).map_or(1.0, |e| 1.0 / e.weight as f32)
            }))
        };
        let weighted = self.live_nodes.windows(2).any(|pair| pair[0].weight != pair[1].weight);
        self.inverse_weights =
            self.live_nodes.chunks(LANES).filter(|_| weighted).map(inverses).collect();
        self.prefilter = Prefilter::new(&self.live_nodes, weighted);
        self.offset_mask = self.live_nodes.len().next_power_of_two() as u32 - 1;

        self.first_indices = array::from_fn(|lane| {
            self.live_nodes.get(lane).map_or(u32::MAX, |live_node| live_node.index)
        });
        self.index_mask = node_count.next_power_of_two() as u32 - 1;
        let used = self.live_nodes.chunks(LANES).last().map_or(0, <[_]>::len);
        self.padding = array::from_fn(|lane| if lane < used { 0 } else { u32::MAX });
    }

    /// Returns whether the weights differ. If not, draws order the nodes as scores do.
    #[inline]
    pub fn is_weighted(&self) -> bool {
        !self.inverse_weights.is_empty()
    }

    /// Returns the index of the node with the lowest score.
    #[inline]
    pub fn find_owner(&self, hash: u64) -> Option<usize> {
        match (self.is_weighted(), self.live_nodes.len()) {
            (true, _) => Some(self.find_weighted_owner(hash)),
            (false, ..=MAX_SCALAR_NODES) => self.scan_scalar(hash),
            (false, ..=LANES) => Some(dispatch!(self.level, simd => self.scan_block(simd, hash))),
            (false, _) => Some(dispatch!(self.level, simd => self.scan(simd, hash))),
        }
    }

    /// Writes each hash's owner, or [`NO_OWNER`], up to the length of the shorter slice.
    pub fn find_owners(&self, hashes: &[u64], indices: &mut [u32]) {
        let count = if self.is_weighted() { 0 } else { hashes.len().min(indices.len()) };
        let (groups, _) = hashes[..count].as_chunks::<LANES>();
        dispatch!(self.level, simd => {
            for (hashes, indices) in groups.iter().zip(indices.as_chunks_mut().0) {
                self.scan_keys(simd, hashes).store_array(indices);
            }
        });
        for (index, &hash) in indices.iter_mut().zip(hashes).skip(groups.len() * LANES) {
            *index = self.find_owner(hash).map_or(NO_OWNER, |index| index as u32);
        }
    }

    /// Fills `indices` with the lowest-scoring nodes in order, and returns how many it wrote.
    pub fn find_top_k(&self, hash: u64, indices: &mut [u32]) -> usize {
        let count = indices.len().min(self.live_nodes.len());
        let offsets = &mut indices[..count];
        match (count, self.is_weighted()) {
            (0, _) => {}
            (..=MAX_SIMD_REPLICAS, true) => self.rank::<true, 4>(hash, offsets),
            (..=MAX_SIMD_REPLICAS, false) => self.rank::<false, 4>(hash, offsets),
            _ => self.rank_exactly(hash, offsets),
        }
        for offset in offsets {
            *offset = self.live_nodes[*offset as usize].index;
        }
        count
    }

    /// Limits the SIMD level to `tier` or lower.
    pub fn set_tier(&mut self, tier: Tier) {
        self.level = tier.level();
    }

    /// Returns the heap memory in bytes.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.live_nodes)
            + size_of_val(&*self.blocks)
            + size_of_val(&*self.inverse_weights)
            + self.prefilter.as_ref().map_or(0, Prefilter::heap_bytes)
    }

    /// Not inlined, so that equal weights do not pay for this stack frame.
    #[inline(never)]
    fn find_weighted_owner(&self, hash: u64) -> usize {
        let mut offset = [0];
        self.rank::<true, 2>(hash, &mut offset);
        self.live_nodes[offset[0] as usize].index as usize
    }

    /// Returns the draw of the node at `offset`.
    #[inline(always)]
    pub(super) fn draw_at(&self, hash: u64, offset: usize) -> u32 {
        self.draw.draw([hash as u32, (hash >> 32) as u32], self.get_words(offset))
    }

    #[inline(always)]
    pub(super) fn get_words(&self, offset: usize) -> [u32; N] {
        self.blocks[offset / LANES].each_ref().map(|lanes| lanes.0[offset % LANES])
    }

    /// Returns the draws of one block of nodes.
    #[inline(always)]
    pub(super) fn draw_block<S: Simd>(
        &self,
        simd: S,
        hash: u64,
        block: &[Lanes<u32>; N],
    ) -> u32x16<S> {
        let key = [u32x16::splat(simd, hash as u32), u32x16::splat(simd, (hash >> 32) as u32)];
        let mut words = [key[0]; N];
        for (word, lanes) in words.iter_mut().zip(block) {
            *word = u32x16::load_array_ref(simd, &lanes.0);
        }
        self.draw.draw(key, words)
    }
}
