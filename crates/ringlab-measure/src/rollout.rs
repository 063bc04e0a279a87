//! The clusters that a rolling deployment passes through.

use std::num::NonZeroUsize;

use ahash::AHashMap;
use ringlab_core::Node;

use crate::Cluster;

/// The steps from one cluster to the next, a few nodes at a time.
///
/// Each removed node is replaced by an added one, in list order. Further nodes are then added in
/// order, or removed last first. Nodes that stay but change come last.
pub struct Rollout<'a> {
    from: &'a Cluster,
    to: &'a Cluster,
    /// The nodes of both lists, in an order that agrees with each.
    positions: Vec<Position>,
    /// The number of replacements, additions, removals and changes.
    change_count: usize,
}

/// A position in the merged list, with the index of its node in each cluster.
struct Position {
    old: Option<usize>,
    new: Option<usize>,
    /// The index of the change at which the new node replaces the old one.
    change_index: usize,
}

impl<'a> Rollout<'a> {
    /// Matches nodes by name and otherwise by server.
    pub fn between(from: &'a Cluster, to: &'a Cluster) -> Self {
        let mut positions = merge_lists(&match_nodes(from, to), to.nodes().len());
        let removal_count = positions.iter().filter(|position| position.new.is_none()).count();
        let addition_count = positions.iter().filter(|position| position.old.is_none()).count();
        let (mut removed, mut added, mut change_count) = (0, 0, removal_count.max(addition_count));
        for position in &mut positions {
            match (position.old, position.new) {
                (Some(old), Some(new)) if get_entry(from, old) == get_entry(to, new) => {}
                (Some(_), Some(_)) => {
                    (position.change_index, change_count) = (change_count, change_count + 1);
                }
                (None, _) => (position.change_index, added) = (added, added + 1),
                (_, None) if removed < addition_count => {
                    (position.change_index, removed) = (removed, removed + 1);
                }
                (_, None) => {
                    (position.change_index, removed) =
                        (removal_count - 1 - (removed - addition_count), removed + 1);
                }
            }
        }
        Self { from, to, positions, change_count }
    }

    /// Returns the cluster after each step, which changes `batch` nodes; a replacement counts as
    /// one. There is at least one step, and the last gives exactly the next cluster.
    pub fn steps(&self, batch: NonZeroUsize) -> impl ExactSizeIterator<Item = Cluster> {
        let steps = self.change_count.div_ceil(batch.get()).max(1);
        (1..steps + 1).map(move |step| match step == steps {
            true => self.to.clone(),
            false => self.after(step * batch.get()),
        })
    }

    fn after(&self, change_count: usize) -> Cluster {
        let listed = |position: &Position| match position.change_index < change_count {
            true => position.new.map(|new| get_entry(self.to, new)),
            false => position.old.map(|old| get_entry(self.from, old)),
        };
        let entries: Vec<_> = self.positions.iter().filter_map(listed).collect();
        let servers: AHashMap<_, _> =
            entries.iter().map(|&(node, server)| (node.name(), server)).collect();
        Cluster::new(entries.iter().map(|&(node, _)| node.clone()).collect::<Vec<_>>())
            .with_identities(|name| (servers[name] != name).then(|| servers[name].to_owned()))
    }
}

/// Returns a node and its server.
fn get_entry(cluster: &Cluster, index: usize) -> (&Node, &str) {
    let node = &cluster.nodes()[index];
    (node, cluster.identity(node))
}

/// Returns, for each node of `from` that stays, its index in `to`.
fn match_nodes(from: &Cluster, to: &Cluster) -> Vec<Option<usize>> {
    let mut by_name: AHashMap<_, _> = to.nodes().iter().map(Node::name).zip(0..).collect();
    let same_names: Vec<_> = from.nodes().iter().map(|node| by_name.remove(node.name())).collect();
    let unmatched =
        to.nodes().iter().zip(0..).filter(|(node, _)| by_name.contains_key(node.name()));
    let mut by_server: AHashMap<_, _> =
        unmatched.map(|(node, index)| (to.identity(node), index)).collect();
    let nodes = from.nodes().iter().zip(same_names);
    nodes.map(|(node, index)| index.or_else(|| by_server.remove(from.identity(node)))).collect()
}

/// Merges both lists. An added node that is listed where another is removed takes its position.
fn merge_lists(successors: &[Option<usize>], new_count: usize) -> Vec<Position> {
    let mut stays = vec![false; new_count];
    successors.iter().flatten().for_each(|&new| stays[new] = true);
    let create_addition = |new| Position { old: None, new: Some(new), change_index: 0 };
    let mut unlisted = (0..new_count).peekable();
    let mut positions = Vec::new();
    for (old, &new) in successors.iter().enumerate() {
        if new.is_some() {
            positions.extend(unlisted.by_ref().take_while(|&new| !stays[new]).map(create_addition));
        }
        positions.push(Position { old: Some(old), new, change_index: 0 });
        if new.is_none() {
            positions.extend(unlisted.next_if(|&new| !stays[new]).map(create_addition));
        }
    }
    positions.extend(unlisted.map(create_addition));
    positions
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Creates a node for each letter; a capital is the same node at weight 2.
    fn cluster(letters: &str) -> Cluster {
        let node =
            |c: char| Node::weighted(c.to_lowercase().to_string(), 1 + c.is_uppercase() as u32);
        Cluster::new(letters.chars().map(node).collect::<Vec<_>>())
    }

    fn steps(from: &Cluster, to: &Cluster, batch: usize) -> Vec<Cluster> {
        Rollout::between(from, to).steps(batch.try_into().unwrap()).collect()
    }

    #[test]
    fn replaces_then_adds_or_removes_then_changes() {
        let cases = [
            ("abc", "xyz", 1, "xbc xyc xyz"),
            ("abc", "xyz", 2, "xyc xyz"),
            ("abc", "cxy", 1, "bcx cxy"),
            ("ab", "axbyz", 1, "axb axby axbyz"),
            ("abcd", "x", 1, "xbcd xbc xb x"),
            ("abc", "ABx", 1, "abx Abx ABx"),
            ("abc", "cba", 1, "cba"),
        ];
        for (from, to, batch, expected) in cases {
            let actual = steps(&cluster(from), &cluster(to), batch);
            let expected: Vec<_> = expected.split(' ').map(cluster).collect();
            assert!(
                actual.iter().map(Cluster::nodes).eq(expected.iter().map(Cluster::nodes)),
                "{actual:?}"
            );
        }
    }

    #[test]
    fn name_reaches_new_server_at_its_step() {
        let create_cluster =
            |site: &str| cluster("ab").with_identities(|name| Some(format!("{name}.{site}")));
        let halfway = &steps(&create_cluster("old"), &create_cluster("new"), 1)[0];
        assert_eq!([0, 1].map(|index| get_entry(halfway, index).1), ["a.new", "b.old"]);
    }

    #[test]
    fn renamed_server_is_never_listed_twice() {
        let renamed =
            cluster("yx").with_identities(|name| Some(if name == "x" { "a" } else { "b" }.into()));
        assert_eq!(steps(&cluster("ab"), &renamed, 1)[0].nodes(), cluster("xb").nodes());
    }
}
