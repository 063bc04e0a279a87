//! The remap between two placements of the same keys.

use ahash::AHashMap;
use rayon::prelude::*;
use ringlab_core::{NO_OWNER, Node};
use serde::Serialize;

use crate::{Cluster, Placement, Quantiles, ideal, placement::CHUNK};

/// The remap of a change, as shares of all replicas of the distinct keys.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RemapStats {
    /// The share that must be created on a server that lacked it.
    #[serde(rename = "moved")]
    pub remapped: f64,
    /// The minimum that keeps load in proportion to weight: half the summed change in shares.
    pub minimum: f64,
    /// The share that is remapped between two unchanged servers.
    #[serde(rename = "needless")]
    pub excess: f64,
}

/// [`RemapStats`] over many trials.
#[derive(Clone, Copy, Debug, Serialize)]
#[expect(missing_docs, reason = "each is as in `Moves`")]
pub struct RemapQuantiles {
    #[serde(rename = "moved")]
    pub remapped: Quantiles,
    pub minimum: f64,
    #[serde(rename = "needless")]
    pub excess: Quantiles,
}

impl RemapQuantiles {
    /// Summarizes `remaps`, or returns `None` if there are none.
    pub fn from_trials(remaps: impl Iterator<Item = RemapStats> + Clone) -> Option<Self> {
        Some(Self {
            minimum: remaps.clone().next()?.minimum,
            remapped: Quantiles::from_samples(remaps.clone().map(|remap| remap.remapped)),
            excess: Quantiles::from_samples(remaps.map(|remap| remap.excess)),
        })
    }
}

/// A replica that must be created on a server that lacked it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// The old index of the node that loses the replica, or `NO_OWNER` if none does.
    pub from: u32,
    /// The new index of the node that gets it, or `NO_OWNER` if the key is left without an owner.
    pub to: u32,
}

/// Identifies the nodes of two clusters that are the same server.
pub struct NodeMatching {
    /// The server id of each node, in the old cluster and in the new one.
    servers: [Vec<u32>; 2],
    /// For each server, whether both clusters have it with the same weight and zone.
    is_unchanged: Vec<bool>,
    /// For each server, whether the two clusters have it in different zones.
    is_rezoned: Vec<bool>,
}

impl NodeMatching {
    /// Matches nodes by identity.
    pub fn between(before: &Cluster, after: &Cluster) -> Self {
        let mut server_ids = AHashMap::with_capacity(before.nodes().len());
        let servers = [before, after].map(|cluster| {
            let assign_id = |node| {
                let next = server_ids.len() as u32;
                *server_ids.entry(cluster.identity(node)).or_insert(next)
            };
            cluster.nodes().iter().map(assign_id).collect::<Vec<_>>()
        });
        let [old, new] = [(before, &servers[0]), (after, &servers[1])]
            .map(|(cluster, servers)| describe_servers(cluster.nodes(), servers, server_ids.len()));
        let is_unchanged = old.iter().zip(&new).map(|(old, new)| old == new).collect();
        let zones = old.iter().zip(&new).map(|(old, new)| old.zip(*new));
        let is_rezoned = zones.map(|both| both.is_some_and(|(old, new)| old.1 != new.1)).collect();
        Self { servers, is_unchanged, is_rezoned }
    }

    /// Passes to `visit` each move of a key whose replicas change from `old` to `new`.
    #[inline]
    pub fn for_each_move(&self, old: &[u32], new: &[u32], mut visit: impl FnMut(Move)) {
        if let (&[from], &[to]) = (old, new) {
            if to == NO_OWNER || self.server(0, from) != self.server(1, to) {
                visit(Move { from, to });
            }
            return;
        }
        let lacks = |side, replicas: &[u32], server| {
            server != NO_OWNER && replicas.iter().all(|&node| self.server(side, node) != server)
        };
        let mut sources = old.iter().filter(|&&from| lacks(1, new, self.server(0, from)));
        for (rank, &to) in new.iter().enumerate() {
            if lacks(0, old, self.server(1, to)) || (rank == 0 && to == NO_OWNER) {
                visit(Move { from: sources.next().copied().unwrap_or(NO_OWNER), to });
            }
        }
    }

    /// Returns whether neither server of the move was added, removed, reweighted or rezoned.
    #[inline]
    pub fn is_excess(&self, Move { from, to }: Move) -> bool {
        !self.has_changed(0, from) && !self.has_changed(1, to)
    }

    /// Returns the number of a key's replicas that move, and how many of those are excess. Each
    /// changed server that loses or gains a replica explains one move, as does each that keeps its
    /// replica in a new zone, where it may displace another.
    #[inline]
    fn count_moves(&self, old: &[u32], new: &[u32]) -> (u64, u64) {
        let (mut moved, mut causes) = (0u64, 0);
        self.for_each_move(old, new, |Move { from, to }| {
            moved += 1;
            causes += u64::from(self.has_changed(0, from)) + u64::from(self.has_changed(1, to));
        });
        if moved > causes {
            let is_rezoned =
                |&&node: &&u32| self.is_rezoned.get(self.server(0, node) as usize) == Some(&true);
            causes += old.iter().filter(is_rezoned).count() as u64;
        }
        (moved, moved.saturating_sub(causes))
    }

    /// Returns the total share that servers gain when the nodes' shares go from `before` to
    /// `after`.
    pub fn minimum_remap(&self, before: &[f64], after: &[f64]) -> f64 {
        let mut changes = vec![0.0; self.is_unchanged.len()];
        for (servers, shares, sign) in
            [(&self.servers[0], before, -1.0), (&self.servers[1], after, 1.0)]
        {
            for (&server, share) in servers.iter().zip(shares) {
                changes[server as usize] += sign * share;
            }
        }
        changes.into_iter().map(|change: f64| change.max(0.0)).sum()
    }

    #[inline]
    fn has_changed(&self, side: usize, index: u32) -> bool {
        self.is_unchanged.get(self.server(side, index) as usize) != Some(&true)
    }

    #[inline]
    fn server(&self, side: usize, index: u32) -> u32 {
        self.servers[side].get(index as usize).copied().unwrap_or(NO_OWNER)
    }
}

/// Returns each server's weight and zone in one cluster, if it is listed there.
fn describe_servers<'a>(
    nodes: &'a [Node],
    servers: &[u32],
    count: usize,
) -> Vec<Option<(u64, Option<&'a str>)>> {
    let mut states = vec![None; count];
    for (node, &server) in nodes.iter().zip(servers) {
        states[server as usize].get_or_insert((0, node.zone())).0 += u64::from(node.weight());
    }
    states
}

impl Placement {
    /// Passes to `visit` each move from this placement to `after`, with the index of its key.
    pub fn for_each_move(&self, after: &Self, mut visit: impl FnMut(usize, Move)) {
        let matching = NodeMatching::between(&self.cluster, &after.cluster);
        for key in 0..self.key_count() {
            matching.for_each_move(self.replicas_of(key), after.replicas_of(key), |step| {
                visit(key, step);
            });
        }
    }

    /// Returns the share of replicas that are remapped from this placement to `after`.
    pub fn measure_remap(&self, after: &Self) -> RemapStats {
        self.measure_sized_remap(after, None)
    }

    /// Like [`measure_remap`](Self::measure_remap), but weighs each key by its entry in `sizes`.
    pub fn measure_sized_remap(&self, after: &Self, sizes: Option<&[u64]>) -> RemapStats {
        let matching = NodeMatching::between(&self.cluster, &after.cluster);
        let add = |a: (f64, f64), b: (f64, f64)| (a.0 + b.0, a.1 + b.1);
        let sum_chunk = |(chunk_index, (old, new)): (usize, (&[u32], &[u32]))| {
            let keys =
                old.chunks_exact(self.replica_count).zip(new.chunks_exact(after.replica_count));
            let (mut moved, mut excess) = (0u128, 0u128);
            for ((old, new), key) in keys.zip(chunk_index * CHUNK..) {
                let (moved_count, excess_count) = matching.count_moves(old, new);
                let size = u128::from(sizes.map_or(1, |sizes| sizes[key]));
                moved += u128::from(moved_count) * size;
                excess += u128::from(excess_count) * size;
            }
            (moved as f64, excess as f64)
        };
        let [old, new] =
            [self, after].map(|side| side.owners.par_chunks(CHUNK * side.replica_count));
        let (moved, excess) = old.zip(new).enumerate().map(sum_chunk).reduce(|| (0.0, 0.0), add);

        let [old, new] =
            [self, after].map(|side| ideal::replica_shares(side.nodes(), side.replica_count));
        let replica_count = after.replica_count.min(after.cluster.live_count()).max(1) as f64;
        let total_size = sizes.map_or(after.key_count() as u64, |sizes| sizes.iter().sum());
        let total = replica_count * total_size.max(1) as f64;
        RemapStats {
            remapped: moved / total,
            minimum: matching.minimum_remap(&old, &new) / replica_count,
            excess: excess / total,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placement(names: &[&str], replica_count: usize, owners: &[u32]) -> Placement {
        let cluster = Cluster::new(names.iter().map(Node::new).collect::<Vec<_>>());
        Placement { cluster, replica_count, owners: owners.into() }
    }

    fn list_moves(before: &Placement, after: &Placement) -> Vec<(usize, u32, u32)> {
        let mut moves = Vec::new();
        before.for_each_move(after, |key, step| moves.push((key, step.from, step.to)));
        moves
    }

    #[test]
    fn remap_follows_names_not_indices() {
        let before = placement(&["a", "b", "c"], 1, &[0, 1, 2, 2, 0]);
        let after = placement(&["a", "c", "d"], 1, &[0, 2, 1, 0, NO_OWNER]);
        assert_eq!(list_moves(&before, &after), [(1, 1, 2), (3, 2, 0), (4, 0, NO_OWNER)]);
        let moves = before.measure_remap(&after);
        assert_eq!((moves.remapped, moves.minimum, moves.excess), (0.6, 1.0 / 3.0, 0.2));
    }

    #[test]
    fn remap_follows_identities_not_names() {
        let create_placement = |addresses: [&'static str; 2]| {
            let mut aliased = placement(&["one", "two"], 1, &[0, 1]);
            let address = |name: &str| Some(addresses[usize::from(name == "two")].to_owned());
            aliased.cluster = aliased.cluster.with_identities(address);
            aliased
        };
        assert_eq!(
            create_placement(["x", "y"]).measure_remap(&create_placement(["y", "x"])).excess,
            1.0
        );
        assert_eq!(
            create_placement(["x", "y"])
                .measure_remap(&placement(&["x", "y"], 1, &[0, 1]))
                .remapped,
            0.0
        );
    }

    #[test]
    fn removal_and_addition_each_explain_one_move() {
        let before = placement(&["leaves", "b", "c"], 2, &[0, 1]);
        let after = placement(&["joins", "b", "c"], 2, &[0, 2]);
        let moves = before.measure_remap(&after);
        assert_eq!((moves.remapped, moves.excess), (1.0, 0.0));
    }

    #[test]
    fn reordered_replicas_are_not_remapped() {
        let before = placement(&["a", "b", "c"], 2, &[0, 1, 1, 2]);
        let after = placement(&["a", "b", "c", "d"], 2, &[1, 0, 3, 1]);
        assert_eq!(list_moves(&before, &after), [(1, 2, 3)]);
        let moves = before.measure_remap(&after);
        assert_eq!((moves.remapped, moves.minimum, moves.excess), (0.25, 0.25, 0.0));
    }
}
