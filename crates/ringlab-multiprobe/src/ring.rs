use std::hint::select_unpredictable;

use ringlab_core::{
    Capabilities, Error, KeyHasher, Node, Ring, Xxh3,
    fallback::{Accept, sort_prefix},
    math::draw,
};
use ringlab_vnode::PointRing;

use crate::{distance_table::DistanceTable, layout::OnePoint, shares::compute_shares};

/// The default number of probes per key. `K` probes give a max/mean load near `K / (K - 1)`.
pub const DEFAULT_PROBES: u32 = 21;

/// The maximum number of probes per key.
pub const MAX_PROBES: u32 = 1024;

/// Multi-probe hashing. See the [crate docs](crate).
#[derive(Clone, Debug)]
pub struct MultiProbeRing<H: KeyHasher = Xxh3> {
    points: PointRing<OnePoint<H>>,
    distances: DistanceTable,
    probe_count: u32,
}

impl MultiProbeRing {
    /// Returns an empty ring that makes `probes` probes per key.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidSetting`] if `probes` is 0 or exceeds [`MAX_PROBES`].
    pub fn with_probes(probes: u32) -> Result<Self, Error> {
        Self::with_probes_and_hasher(probes, Xxh3)
    }
}

impl<H: KeyHasher> MultiProbeRing<H> {
    /// Returns an empty ring that hashes node names and keys with `hasher`.
    pub fn with_hasher(hasher: H) -> Self {
        let points = PointRing::new(OnePoint(hasher));
        Self { points, distances: DistanceTable::default(), probe_count: DEFAULT_PROBES }
    }

    /// Returns an empty ring that makes `probes` probes per key and hashes with `hasher`.
    ///
    /// # Errors
    ///
    /// As for [`with_probes`](MultiProbeRing::with_probes).
    pub fn with_probes_and_hasher(probes: u32, hasher: H) -> Result<Self, Error> {
        if !(1..=MAX_PROBES).contains(&probes) {
            return Err(Error::invalid_setting("probes", probes, format!("1 to {MAX_PROBES}")));
        }
        Ok(Self { probe_count: probes, ..Self::with_hasher(hasher) })
    }

    ringlab_core::impl_key_lookups!();

    fn rebuild_distances(&mut self) {
        self.distances = DistanceTable::new(self.points.circle());
    }

    /// Calls `visit` with each probe of `hash` in order.
    #[inline(always)]
    fn for_each_probe(&self, hash: u64, mut visit: impl FnMut(u32)) {
        let pair_count = u64::from(self.probe_count / 2);
        for pair in (0..pair_count).map(|i| draw(hash, i)) {
            visit(pair as u32);
            visit((pair >> 32) as u32);
        }
        if self.probe_count % 2 == 1 {
            visit(draw(hash, pair_count) as u32);
        }
    }

    /// Returns the earliest of the probes of `hash` with the least `measure_distance`.
    #[inline(always)]
    fn find_nearest_probe(&self, hash: u64, measure_distance: impl Fn(u32) -> u32) -> u32 {
        // No probe is nearer than this only if all points coincide, and then any probe will do.
        let (mut least_distance, mut nearest) = (u32::MAX, 0);
        self.for_each_probe(
            hash,
            #[inline(always)]
            |probe| {
                let distance = measure_distance(probe);
                nearest = select_unpredictable(distance < least_distance, probe, nearest);
                least_distance = least_distance.min(distance);
            },
        );
        nearest
    }

    /// Keeps the search out of the table's loop, which would otherwise run out of registers.
    #[cold]
    #[inline(never)]
    fn search_distance_cold(&self, probe: u32) -> u32 {
        self.search_distance(probe)
    }

    #[inline(always)]
    fn search_distance(&self, probe: u32) -> u32 {
        let circle = self.points.circle();
        let position = circle.search(probe).and_then(|rank| circle.position(rank));
        position.map_or(u32::MAX, |position| position.wrapping_sub(probe))
    }
}

impl Default for MultiProbeRing {
    fn default() -> Self {
        Self::with_hasher(Xxh3)
    }
}

impl<H: KeyHasher> Ring for MultiProbeRing<H> {
    fn capabilities(&self) -> Capabilities {
        self.points.capabilities()
    }

    #[inline]
    fn nodes(&self) -> &[Node] {
        self.points.nodes()
    }

    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.points.set_nodes(nodes).inspect(|()| self.rebuild_distances())
    }

    fn sync_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.points.sync_nodes(nodes).inspect(|()| self.rebuild_distances())
    }

    fn add(&mut self, node: Node) -> Result<(), Error> {
        self.points.add(node).inspect(|()| self.rebuild_distances())
    }

    fn remove(&mut self, name: &str) -> Result<Node, Error> {
        self.points.remove(name).inspect(|_| self.rebuild_distances())
    }

    fn update_node(&mut self, node: Node) -> Result<(), Error> {
        self.points.update_node(node).inspect(|()| self.rebuild_distances())
    }

    fn find_node(&self, name: &str) -> Option<usize> {
        self.points.find_node(name)
    }

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.points.hash_key(key)
    }

    fn index_hashed(&self, hash: u64) -> Option<usize> {
        let probe = if self.distances.is_empty() {
            self.find_nearest_probe(hash, |probe| self.search_distance(probe))
        } else {
            self.find_nearest_probe(hash, |probe| {
                let distance = self.distances.get_distance(probe);
                distance.unwrap_or_else(|| self.search_distance_cold(probe))
            })
        };
        self.points.index_hashed(probe.into())
    }

    fn index_where_hashed(&self, hash: u64, accept: Accept) -> Option<usize> {
        // Without an accepted node, every probe would walk the whole circle.
        let nodes = self.nodes();
        (0..nodes.len()).find(|&index| nodes[index].weight() > 0 && accept(index))?;
        let (mut least_distance, mut nearest) = (u64::MAX, None);
        self.for_each_probe(hash, |probe| {
            let points = self.points.circle().points_from(probe);
            let mut nearer = points.take_while(|&(distance, _)| distance < least_distance);
            if let Some((distance, index)) = nearer.find(|&(_, index)| accept(index)) {
                (least_distance, nearest) = (distance, Some(index));
            }
        });
        nearest
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        let mut probes = Vec::new();
        self.for_each_probe(hash, |probe| probes.push(probe));
        // Ties go to the earlier probe, and then to the earlier of the points at one position.
        let to_sort_key = |(rank, (position, index)): (usize, (u64, usize))| {
            let distances = probes.iter().map(|&probe| (position as u32).wrapping_sub(probe));
            (distances.zip(0u32..).min(), rank, index as u32)
        };
        let points = self.points.circle().points_from(0);
        let mut order: Vec<_> = points.enumerate().map(to_sort_key).collect();
        sort_prefix(&mut order, limit);
        order.into_iter().map(|(_, _, index)| index).collect()
    }

    fn shares(&self) -> Option<Vec<f64>> {
        Some(compute_shares(self.points.circle(), self.nodes().len(), self.probe_count))
    }

    fn memory_bytes(&self) -> usize {
        let points_heap_bytes = self.points.memory_bytes() - size_of_val(&self.points);
        size_of::<Self>() + points_heap_bytes + self.distances.heap_bytes()
    }
}
