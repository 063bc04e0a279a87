//! The membership changes that every algorithm is judged on.

use ringlab_core::{MAX_NODES, Movement};
use ringlab_measure::{Cluster, Event, RemapStats};
use serde::Serialize;

/// A change of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum MembershipChange {
    /// A node of median weight is appended.
    #[serde(rename = "join")]
    Add,
    /// The last node is removed.
    #[serde(rename = "last_leaves")]
    RemoveLast,
    /// An arbitrary node, the middle one, is removed.
    #[serde(rename = "middle_leaves")]
    RemoveArbitrary,
}

impl MembershipChange {
    /// Every change.
    pub const ALL: [Self; 3] = [Self::Add, Self::RemoveLast, Self::RemoveArbitrary];

    /// Returns the event that makes this change to `cluster`, or `None` if no node would be left
    /// or the node limit would be exceeded.
    pub fn to_event(self, cluster: &Cluster) -> Option<Event> {
        let node = match self {
            Self::Add if cluster.nodes().len() >= MAX_NODES => return None,
            Self::Add => return Some(Event::Add(cluster.create_next_node())),
            Self::RemoveLast => cluster.last_node(),
            Self::RemoveArbitrary => cluster.middle_node(),
        };
        node.filter(|_| cluster.live_count() > 1).map(|node| Event::Remove(node.name().into()))
    }

    /// Returns whether `movement` promises no excess remap for this change.
    pub fn is_minimal_under(self, movement: Movement) -> bool {
        match movement {
            Movement::Minimal => true,
            Movement::MinimalAtEnd => self != Self::RemoveArbitrary,
            Movement::NearMinimal | Movement::Most => false,
        }
    }
}

/// The remap of each membership change that could be made.
#[derive(Clone, Debug, Default)]
pub struct Remaps(Vec<(MembershipChange, RemapStats)>);

impl Remaps {
    /// Returns the remap of `change`.
    pub fn get(&self, change: MembershipChange) -> Option<RemapStats> {
        self.iter().find(|&(other, _)| other == change).map(|(_, remap)| remap)
    }

    /// Iterates over the measured changes.
    pub fn iter(&self) -> impl Iterator<Item = (MembershipChange, RemapStats)> {
        self.0.iter().copied()
    }

    /// Returns the change with the largest excess remap, and that share of keys.
    pub fn find_worst(&self, includes_arbitrary: bool) -> Option<(MembershipChange, f64)> {
        self.iter()
            .filter(|&(change, _)| {
                includes_arbitrary || change != MembershipChange::RemoveArbitrary
            })
            .map(|(change, remap)| (change, remap.excess))
            .max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

impl FromIterator<(MembershipChange, RemapStats)> for Remaps {
    fn from_iter<I: IntoIterator<Item = (MembershipChange, RemapStats)>>(remaps: I) -> Self {
        Self(remaps.into_iter().collect())
    }
}

/// Serializes as a field for each change, which is null if it was not measured.
impl Serialize for Remaps {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(MembershipChange::ALL.map(|change| (change, self.get(change))))
    }
}
