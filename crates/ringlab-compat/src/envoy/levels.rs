//! The lookup across priority levels, each of which has its own ring or table.

use ringlab_core::{Error, Node, fallback::Accept};

use super::{cluster::Envoy, priorities::Host};
use crate::rebuilt::Lookup;

/// The most vnodes or table entries in all levels together: eight of the largest ring.
const MAX_TOTAL_SIZE: usize = 8 * Envoy::MAX_RING_SIZE as usize;

/// A ring or table for each priority level that gets keys.
#[derive(Clone, Debug)]
pub struct Levels<L> {
    lookups: Box<[L]>,
    /// The index in `lookups` for each hash modulo 100.
    by_remainder: [u8; 100],
}

impl<L> Levels<L> {
    /// Calls `build_level` for each level that gets keys. It returns a lookup and that one's size.
    pub(super) fn build(
        cluster: &Envoy,
        nodes: &[Node],
        build_level: impl Fn(Vec<Host>) -> (L, usize),
    ) -> Result<Self, Error> {
        cluster.validate_hosts(nodes)?;
        let (levels, loads) = cluster.assign_loads(nodes);
        let mut priorities: Vec<usize> = loads.iter().map(|&(priority, _)| priority).collect();
        priorities.sort_unstable();
        priorities.dedup();

        let (mut lookups, mut total_size) = (Vec::new(), 0);
        for &priority in &priorities {
            let (lookup, size) = build_level(cluster.select_hosts(&levels[priority]));
            total_size += size;
            if total_size > MAX_TOTAL_SIZE {
                let points = total_size as u128;
                return Err(Error::TooManyPoints { points, limit: MAX_TOTAL_SIZE });
            }
            lookups.push(lookup);
        }
        let (mut by_remainder, mut start) = ([0; 100], 0);
        for (priority, load) in loads {
            let index = priorities.partition_point(|&other| other < priority);
            by_remainder[start..][..load as usize].fill(index as u8);
            start += load as usize;
        }
        Ok(Self { lookups: lookups.into(), by_remainder })
    }

    #[inline]
    fn select_level(&self, hash: u64) -> &L {
        match &*self.lookups {
            [only] => only,
            lookups => &lookups[usize::from(self.by_remainder[(hash % 100) as usize])],
        }
    }
}

impl<L: Lookup> Lookup for Levels<L> {
    #[inline]
    fn index(&self, hash: u64) -> Option<usize> {
        self.select_level(hash).index(hash)
    }

    fn fallback(&self, hash: u64, nodes: &[Node], accept: Accept) -> Option<usize> {
        self.select_level(hash).fallback(hash, nodes, accept)
    }

    fn fallback_order(&self, hash: u64, nodes: &[Node], limit: usize) -> Vec<u32> {
        self.select_level(hash).fallback_order(hash, nodes, limit)
    }

    fn shares(&self, node_count: usize) -> Vec<f64> {
        let mut shares = vec![0.0; node_count];
        for (lookup, index) in self.lookups.iter().zip(0..) {
            let load = self.by_remainder.iter().filter(|&&other| other == index).count();
            for (share, in_level) in shares.iter_mut().zip(lookup.shares(node_count)) {
                *share += in_level * (load as f64 / 100.0);
            }
        }
        shares
    }

    fn heap_bytes(&self) -> usize {
        size_of_val(&*self.lookups) + self.lookups.iter().map(L::heap_bytes).sum::<usize>()
    }
}
