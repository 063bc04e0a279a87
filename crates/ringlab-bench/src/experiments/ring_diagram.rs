//! The arcs of a small hash ring, before and after a membership change.

use anyhow::Result;
use ringlab_core::Ring;
use ringlab_measure::{Placement, sample};
use ringlab_report::{
    Report,
    chart::{Arc, Body, Chart, Circle},
    format,
};
use ringlab_vnode::VnodeRing;

use super::context::Context;
use crate::captions::format_load;

const KEY_COUNT: usize = 30_000;
const NODE_NAMES: [&str; 4] = ["node-a", "node-b", "node-c", "node-d"];

/// The title of each stage, and its nodes as indices into [`NODE_NAMES`].
const STAGES: [(&str, &[usize]); 3] = [
    ("three nodes", &[0, 1, 2]),
    ("node-d is added", &[0, 1, 2, 3]),
    ("node-b is removed", &[0, 2]),
];

/// Returns the arcs of `ring`, whose nodes are `node_indices`, split where `initial` differs.
fn list_arcs(
    ring: &VnodeRing,
    node_indices: &[usize],
    initial: &VnodeRing,
    full: &VnodeRing,
) -> Vec<Arc> {
    // No owner changes between two adjacent points of the ring that has every node.
    let circle = full.circle();
    let mut arcs: Vec<Arc> = Vec::new();
    for end in circle.ranks().filter_map(|rank| circle.position(rank)).chain([u32::MAX]) {
        let Some(owner) = ring.index_hashed(end.into()) else { continue };
        let (node, to) = (node_indices[owner], f64::from(end) / f64::from(u32::MAX));
        let is_remapped = ring.get_hashed(end.into()) != initial.get_hashed(end.into());
        match arcs.last_mut() {
            Some(last) if (last.node, last.is_remapped) == (node, is_remapped) => last.to = to,
            last => {
                let from = last.map_or(0.0, |last| last.to);
                arcs.push(Arc { from, to, node, is_remapped });
            }
        }
    }
    arcs
}

fn build_circles(vnode_count: u32, hashes: &[u64]) -> Result<Vec<Circle>> {
    let build_ring = |indices: &[usize]| {
        VnodeRing::with_vnodes(vnode_count)?
            .with_nodes(indices.iter().map(|&index| NODE_NAMES[index]))
    };
    let (initial, full) = (build_ring(STAGES[0].1)?, build_ring(STAGES[1].1)?);
    let before = Placement::from_hashes(&initial, hashes);
    let build_circle = |(title, node_indices): (&str, &[usize])| {
        let ring = build_ring(node_indices)?;
        let after = Placement::from_hashes(&ring, hashes);
        let loads = node_indices.iter().zip(after.key_counts());
        Ok(Circle {
            title: format!("{}: {title}", format::counted(vnode_count.into(), "vnode")),
            caption: format!(
                "max/mean {} remap {}",
                format_load(after.key_load().max_to_mean),
                format::rough_percent(before.measure_remap(&after).remapped)
            ),
            arcs: list_arcs(&ring, node_indices, &initial, &full),
            loads: loads.map(|(&index, count)| (index, NODE_NAMES[index].into(), count)).collect(),
        })
    };
    STAGES.into_iter().map(build_circle).collect()
}

pub(super) fn add_section(report: &mut Report, context: &Context) -> Result<()> {
    let hashes = sample::hashes(context.config.seed, KEY_COUNT);
    report.add_chart(
        Chart::new(
            "ring",
            "What changes on a hash ring when a node is added or removed?",
            format!(
                "Each arc has its owner's colour, and the bars count {} keys. Black marks the arcs \
                 whose owner differs from that with three nodes.",
                format::count(KEY_COUNT)
            ),
            Body::circles(vec![build_circles(1, &hashes)?, build_circles(160, &hashes)?]),
        ),
        "A change reassigns whole arcs. Virtual nodes (vnodes) give each node many short arcs, which \
         evens out the load. This is one cluster, drawn to illustrate the idea.",
    );
    Ok(())
}
