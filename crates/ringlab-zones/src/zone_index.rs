use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use ringlab_core::{Node, OwnerTable, Ring, SubsetSearch, ZoneSearch};

use crate::table;

/// Each subset has at most this fraction of the weight of the one before it. That bounds both the
/// subsets' total memory and the number of nodes that a search skips.
const SUBSET_DIVISOR: u64 = 4;

/// The live nodes of a cluster, grouped by zone. Zone IDs are in descending order of total weight.
#[derive(Clone, Debug)]
pub(crate) struct ZoneIndex {
    /// The zone ID of each node; 0 for a node that is not live.
    pub(crate) zone_ids: Box<[u32]>,
    /// The number of live nodes in each zone.
    pub(crate) zone_sizes: Box<[u32]>,
    /// For each round, the number of replicas in it and all earlier rounds.
    pub(crate) round_ends: Box<[u32]>,
    /// Searches over the zones from an ID on, in ascending order of that ID. Once the heavy zones
    /// have their replicas, one of these finds a light zone's without skipping the heavy ones'
    /// nodes.
    subsets: Box<[(usize, Arc<dyn SubsetSearch>)]>,
    fast_path: FastPath,
}

/// A direct way to compute a key's first replicas.
#[derive(Clone, Debug)]
enum FastPath {
    None,
    Table(OwnerTable),
    Search(Arc<dyn ZoneSearch>),
}

#[derive(Default)]
struct Zone {
    weight: u64,
    node_indices: Vec<usize>,
}

impl ZoneIndex {
    pub(crate) fn new(ring: &dyn Ring) -> Self {
        let zones = group_by_zone(ring.nodes());
        let mut zone_ids = vec![0; ring.nodes().len()];
        let mut round_ends: Vec<u32> = Vec::new();
        for (zone, id) in zones.iter().zip(0..) {
            round_ends.resize(round_ends.len().max(zone.node_indices.len()), 0);
            for (round, &index) in zone.node_indices.iter().enumerate() {
                zone_ids[index] = id;
                round_ends[round] += 1;
            }
        }
        let mut live_count = 0;
        for end in &mut round_ends {
            live_count += *end;
            *end = live_count;
        }
        let fast_path = match ring.circle_owners() {
            _ if zones.len() < 2 || (live_count as usize) < table::REPLICA_COUNT => FastPath::None,
            Some(owners) => FastPath::Table(table::build_table(owners, &zone_ids)),
            None => ring.zone_search(&zone_ids).map_or(FastPath::None, FastPath::Search),
        };
        Self {
            zone_sizes: zones.iter().map(|zone| zone.node_indices.len() as u32).collect(),
            round_ends: round_ends.into(),
            subsets: build_subsets(ring, &zones, &zone_ids).into(),
            zone_ids: zone_ids.into(),
            fast_path,
        }
    }

    #[inline]
    pub(crate) fn live_count(&self) -> usize {
        self.round_ends.last().map_or(0, |&end| end as usize)
    }

    /// Fills as much of `indices` as the fast path can, and returns how many it wrote.
    #[inline]
    pub(crate) fn fill_prefix(&self, ring: &impl Ring, hash: u64, indices: &mut [u32]) -> usize {
        match &self.fast_path {
            FastPath::None => 0,
            FastPath::Table(replicas) => {
                let Some(slot) = ring.find_circle_slot(hash) else { return 0 };
                let start = slot * table::REPLICA_COUNT;
                for (index, entry) in indices.iter_mut().zip(start..start + table::REPLICA_COUNT) {
                    *index = replicas.get(entry).unwrap_or_default() as u32;
                }
                indices.len().min(table::REPLICA_COUNT)
            }
            FastPath::Search(search) => search.fill_replicas(hash, indices),
        }
    }

    /// Returns the smallest subset that contains every zone from `zone_id` on.
    #[inline]
    pub(crate) fn find_subset(&self, zone_id: usize) -> Option<&dyn SubsetSearch> {
        self.subsets.iter().rfind(|(first_id, _)| *first_id <= zone_id).map(|(_, search)| &**search)
    }

    /// Returns the first zone of the next smaller subset than `zone_id`'s, or `usize::MAX`.
    #[inline]
    pub(crate) fn find_next_subset_zone(&self, zone_id: usize) -> usize {
        let mut first_ids = self.subsets.iter().map(|&(first_id, _)| first_id);
        first_ids.find(|&first_id| first_id > zone_id).unwrap_or(usize::MAX)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let fast_path = match &self.fast_path {
            FastPath::None => 0,
            FastPath::Table(replicas) => replicas.heap_bytes(),
            FastPath::Search(search) => search.memory_bytes(),
        };
        let subsets: usize = self.subsets.iter().map(|(_, search)| search.memory_bytes()).sum();
        let words = self.zone_ids.len() + self.zone_sizes.len() + self.round_ends.len();
        words * size_of::<u32>() + size_of_val(&*self.subsets) + subsets + fast_path
    }
}

/// Returns the zones of the live nodes, in descending order of weight.
fn group_by_zone(nodes: &[Node]) -> Vec<Zone> {
    let mut ids_by_name = HashMap::new();
    let mut zones: Vec<Zone> = Vec::new();
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.weight() > 0) {
        let id = *ids_by_name.entry(node.zone()).or_insert(zones.len());
        zones.resize_with(ids_by_name.len(), Zone::default);
        zones[id].weight += u64::from(node.weight());
        zones[id].node_indices.push(index);
    }
    zones.sort_by_key(|zone| Reverse(zone.weight));
    zones
}

fn build_subsets(
    ring: &dyn Ring,
    zones: &[Zone],
    zone_ids: &[u32],
) -> Vec<(usize, Arc<dyn SubsetSearch>)> {
    let mut subsets = Vec::new();
    let mut remaining_weight: u64 = zones.iter().map(|zone| zone.weight).sum();
    let mut superset_weight = remaining_weight;
    for (first_id, zone) in zones.iter().enumerate() {
        if remaining_weight * SUBSET_DIVISOR <= superset_weight {
            let is_included: Vec<_> = zone_ids.iter().map(|&id| id as usize >= first_id).collect();
            subsets.extend(ring.subset_search(&is_included).map(|search| (first_id, search)));
            superset_weight = remaining_weight;
        }
        remaining_weight -= zone.weight;
    }
    subsets
}
