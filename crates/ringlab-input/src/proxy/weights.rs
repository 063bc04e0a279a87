//! Scaling every weight, which is how nginx and HAProxy are given more vnodes.
//!
//! A *weight factor* is the weights' greatest common divisor. It is absolute, so a scaled file has
//! the same options as the original.

use ringlab_core::Node;

pub(super) const WEIGHT_FACTOR: &str = "weight factor";

pub(super) fn compute_weight_factor(nodes: &[Node]) -> u32 {
    nodes.iter().map(Node::listed_weight).fold(0, num_integer::gcd).max(1)
}

/// Returns `nodes` with the same relative weights and the weight factor `factor`.
pub(super) fn scale_weights(nodes: &[Node], factor: u32) -> Vec<Node> {
    let current = compute_weight_factor(nodes);
    let scale = |node: &Node| (node.listed_weight() / current).saturating_mul(factor);
    nodes.iter().map(|node| node.clone().with_weight(scale(node))).collect()
}

/// Describes a change of the weight factor, if `from` and `to` differ.
pub(super) fn describe_scaling(from: u32, to: u32) -> Option<String> {
    (from != to).then(|| match to.is_multiple_of(from) {
        true => format!("{} times every weight", to / from),
        false => format!("{to}/{from} times every weight"),
    })
}
