use ringlab_vnode::Circle;

/// Returns each node's exact probability of owning the nearest point.
///
/// One probe is farther than `x` from its point with probability `Σ max(arc - x, 0)`, and all
/// probes with that to the power `probe_count`. A least distance between two consecutive arc lengths is
/// equally likely to belong to any node whose arc is at least that long.
pub(crate) fn compute_shares(
    circle: &Circle<u32>,
    node_count: usize,
    probe_count: u32,
) -> Vec<f64> {
    let mut arcs: Vec<_> = circle.arcs().collect();
    arcs.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
    let mut shares = vec![0.0; node_count];
    let (mut share, mut tail, mut shorter_arc) = (0.0, 1.0f64, 0.0);
    for (shorter_count, &(rank, arc)) in arcs.iter().enumerate() {
        let candidate_count = (arcs.len() - shorter_count) as f64;
        let next_tail = (tail - (arc - shorter_arc) * candidate_count).max(0.0);
        share +=
            (tail.powi(probe_count as i32) - next_tail.powi(probe_count as i32)) / candidate_count;
        (tail, shorter_arc) = (next_tail, arc);
        if let Some(owner) = circle.owner(rank) {
            shares[owner] = share;
        }
    }
    shares
}
