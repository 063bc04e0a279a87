//! Detects records that describe a group of nodes, such as a service or a pool.
//!
//! A group has a `name` too, so a record is a node only if none of its fields contradicts that.

use saphyr::YamlData;

use super::{
    accepted_forms::form_error,
    address::{is_address, is_address_list},
};
use crate::{
    text::quote_excerpt,
    yaml::{self, Yaml},
};

/// Fields that hold, count or select a group's members. Like the lists below, these are lowercase
/// and without punctuation.
const MEMBER_FIELDS: &str = "backends endpoints hosts machines members nodes servers targets \
    clusterip desired edsclusterconfig selector";

const POLICY_FIELDS: &str = "balance lbalgorithm lbmethod lbpolicy loadbalancingpolicy";

const POLICIES: &str =
    "consistenthash iphash ketama leastconn leastrequest maglev ringhash roundrobin";

/// Keys whose list holds groups.
const GROUP_LISTS: &str = "clusters groups pools services";

/// Suffixes of the fields in which a node may have a list.
const LABEL_SUFFIXES: [&str; 5] = ["aliases", "groups", "labels", "roles", "tags"];

/// Returns the error for a record on `line` whose field `title` shows that it is a group.
pub(super) fn group_error(line: usize, title: &str, evidence: &str) -> anyhow::Error {
    let cause = format!(
        "this record is a group of nodes, not a node: {} {evidence}. List its members, or give \
         --name-column if each record is one node",
        quote_excerpt(title)
    );
    form_error(line, cause)
}

pub(super) fn is_group_list(key: &str) -> bool {
    is_listed(GROUP_LISTS, key)
}

/// Returns why a record with a field `title`, other than its name, is a group.
pub(super) fn check_title(title: &str) -> Option<&'static str> {
    if is_listed(MEMBER_FIELDS, title) {
        Some("describes its members")
    } else {
        is_listed(POLICY_FIELDS, title).then_some("is a load-balancing policy")
    }
}

/// Returns why a record with the scalar `value`, in a field other than its name, is a group.
pub(super) fn check_scalar(value: &str) -> Option<&'static str> {
    if is_address_list(value) {
        Some("is a list of addresses")
    } else {
        is_listed(POLICIES, value).then_some("is a load-balancing policy")
    }
}

/// Returns why a record with a list or mapping `value` under `key` is a group.
pub(super) fn check_collection(key: &str, value: &Yaml) -> Option<&'static str> {
    let lowercase_key = key.to_lowercase();
    match &value.data {
        _ if LABEL_SUFFIXES.iter().any(|suffix| lowercase_key.ends_with(suffix)) => None,
        YamlData::Sequence(_) => Some("contains a nested list"),
        YamlData::Mapping(entries) => entries.iter().find_map(|(key, value)| {
            let key = yaml::as_text(key).unwrap_or_default();
            let nested = match yaml::as_text(value) {
                _ if is_address(key) => Some("contains a list of addresses"),
                Ok(scalar) => check_scalar(scalar),
                Err(_) => check_collection(key, value),
            };
            nested.or_else(|| check_title(key))
        }),
        _ => None,
    }
}

/// Returns whether `text` is one of the words of `list`, ignoring letter case, `_`, `-` and spaces.
fn is_listed(list: &str, text: &str) -> bool {
    let letters = text.bytes().filter(|byte| !b"_- ".contains(byte));
    let letters = letters.map(|byte| byte.to_ascii_lowercase());
    list.split(' ').any(|word| word.bytes().eq(letters.clone()))
}
