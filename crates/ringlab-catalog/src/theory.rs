//! Predicted standard deviations of load ÷ expected load, for equal nodes.

/// On a hash ring, a node's share is distributed as Beta(v, (n - 1)v).
pub(crate) fn hash_ring_std_dev(node_count: f64, vnodes: f64) -> f64 {
    ((node_count - 1.0) / (node_count * vnodes + 1.0)).sqrt()
}

/// In a Maglev table, every node has the floor or the ceiling of its share of the entries.
pub(crate) fn maglev_std_dev(node_count: f64, table_size: f64) -> f64 {
    let ceiling_fraction = (table_size / node_count).fract();
    (ceiling_fraction * (1.0 - ceiling_fraction)).sqrt() * node_count / table_size
}

/// A slot table has half the variance of entries assigned at random.
pub(crate) fn slot_table_std_dev(node_count: f64, table_size: f64) -> f64 {
    ((node_count - 1.0) / (2.0 * table_size)).sqrt()
}
