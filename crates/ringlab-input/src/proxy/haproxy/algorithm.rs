//! The catalogue's names for the two hash types.

use ringlab_catalog::Spec;

pub(super) const CONSISTENT: &str = "haproxy-consistent";
pub(super) const MAP: &str = "haproxy-map";

pub(super) fn is_consistent(spec: &Spec) -> bool {
    spec.algo().name == CONSISTENT
}
