//! The list of properties, and the functions that run it.

use super::{
    balance, fallbacks,
    fixture::{Fixture, TestHasher, TestRing},
    lookups, map, membership, movement, replicas,
    report::{Finding, Outcome, Verdict, Violation},
    sync, zones,
};
use crate::Ring;

type Property = fn(&Fixture) -> Outcome;

const PROPERTIES: &[(&str, Property)] = &[
    ("an empty ring has no owners", lookups::check_empty_ring),
    ("every lookup method agrees at every SIMD level", lookups::check_methods_agree),
    ("generic lookups agree with indices", lookups::check_generic_methods),
    ("a 32-bit hash reaches every node", lookups::check_narrow_hash),
    ("a rejected change leaves the ring unchanged", membership::check_rejected_changes),
    ("incremental changes equal a new build", membership::check_incremental_changes),
    ("placement is independent of list order", membership::check_order_independence),
    ("point labels are distinct", membership::check_distinct_labels),
    ("loads follow the shares", balance::check_loads),
    ("weights are followed or rejected", balance::check_weights),
    ("weight 0 owns nothing", balance::check_zero_weights),
    ("changes remap what is declared", movement::check_movement),
    ("replicas are distinct and consistent", replicas::check_replicas),
    ("a node that is down owns nothing until it is up", fallbacks::check_down_and_up),
    ("the first accepted fallback gets the key", fallbacks::check_order),
    ("a rejected node's keys spread over the rest", fallbacks::check_successor_balance),
    ("rejecting a node equals marking it down", fallbacks::check_rejected_equals_down),
    ("sync_nodes remaps as few keys as it can", sync::check_minimal_remapping),
    ("returning nodes regain their keys", sync::check_returning_nodes),
    ("clients with the same list agree", map::check_clients_agree),
    ("a key reaches its owner's value", map::check_values_follow_owners),
    ("zones change no owner and no plain replica", zones::check_zones_are_ignored),
    ("replicas alternate between zones", zones::check_rounds),
    ("a removal changes only that node's replicas", zones::check_removal),
];

/// Checks every property on the empty rings that `make` returns. A panic counts as a failure.
pub fn check<R: Ring + Clone + 'static>(make: impl Fn(TestHasher) -> R) -> Vec<Finding> {
    check_properties(None, &|hasher| TestRing::new(make(hasher)))
}

/// Checks only the property named `name`, or returns `None` if there is no such property.
pub fn check_law<R: Ring + Clone + 'static>(
    name: &str,
    make: impl Fn(TestHasher) -> R,
) -> Option<Verdict> {
    let mut findings = check_properties(Some(name), &|hasher| TestRing::new(make(hasher)));
    findings.pop().map(|finding| finding.verdict)
}

/// Returns the properties that fail in [`check`].
pub fn violations<R: Ring + Clone + 'static>(make: impl Fn(TestHasher) -> R) -> Vec<Violation> {
    check(make).iter().filter_map(Finding::violation).collect()
}

fn check_properties(only: Option<&str>, make: &dyn Fn(TestHasher) -> TestRing) -> Vec<Finding> {
    let fixture = Fixture::new(make);
    let selected = PROPERTIES.iter().filter(|(name, _)| only.is_none_or(|only| only == *name));
    selected.map(|(name, property)| Finding::run(name, || property(&fixture))).collect()
}
