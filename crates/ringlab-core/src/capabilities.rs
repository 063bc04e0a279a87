/// The guarantees of an algorithm. The conformance suite tests each field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Shares are proportional to weights. If false, all live nodes must have the same weight.
    pub weights: bool,
    /// A node of weight 0 owns no keys.
    pub drains: bool,
    /// A key has distinct replicas in order of preference, and the second is the first's successor.
    pub copies: bool,
    /// Placement depends on the member set alone, not on the order of the list.
    pub any_order: bool,
    /// Placement depends on past removals, so a node list does not determine it.
    pub history: bool,
    /// [`sync_nodes`](crate::Ring::sync_nodes) preserves the indices or buckets of retained nodes,
    /// regardless of the new list's order. If false, its placement is that of a new ring.
    pub keeps_places: bool,
    /// Marking a node down also remaps other nodes' keys, since the ring is rebuilt without it.
    pub down_moves_others: bool,
    /// Replicas are spread across zones, and a node without a zone is rejected. The owner's
    /// successor is then one of the later replicas, not always the second.
    pub zones: bool,
    /// How many keys a membership change remaps.
    pub movement: Movement,
    /// How close the shares are to the expected load.
    pub balance: Balance,
}

impl Capabilities {
    /// Returns the baseline that algorithms extend: no weights, no replicas, order-dependent.
    pub const fn new(movement: Movement, balance: Balance) -> Self {
        Self {
            weights: false,
            drains: true,
            copies: false,
            any_order: false,
            history: false,
            keeps_places: false,
            down_moves_others: matches!(movement, Movement::NearMinimal),
            zones: false,
            movement,
            balance,
        }
    }

    /// Returns whether any node can be removed without remapping many other nodes' keys.
    pub const fn any_removal(&self) -> bool {
        matches!(self.movement, Movement::Minimal | Movement::NearMinimal)
    }
}

/// How many keys a membership change remaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    /// Keys move only to or from the node that changed.
    Minimal,
    /// A few keys also move between nodes that did not change.
    NearMinimal,
    /// Minimal when a node is added or the last one is removed, and not otherwise.
    MinimalAtEnd,
    /// Most keys move.
    Most,
}

/// How close the nodes' shares are to the expected load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Balance {
    /// Uniform by construction: loads differ only by sampling noise.
    Even,
    /// With default settings and a dozen nodes, max/mean load is below 4/3.
    Close,
    /// No guarantee.
    Unpromised,
}
