//! The parts of a request that more than one proxy hashes.

use std::{borrow::Cow, net::IpAddr};

/// Key sources, spelled the same for every proxy so that they can be compared.
pub(super) const TARGET: &str = "the request's URI";
pub(super) const CLIENT_ADDRESS: &str = "the client's address";

pub(super) fn describe_header(name: &str) -> String {
    format!("the {name} header")
}

/// Returns the 4 or 16 bytes of the IP address `key`, or `key` itself if it is not an address.
pub(super) fn parse_address_bytes(key: &[u8]) -> Cow<'_, [u8]> {
    match str::from_utf8(key).ok().and_then(|text| text.parse().ok()) {
        Some(IpAddr::V4(address)) => address.octets().to_vec().into(),
        Some(IpAddr::V6(address)) => address.octets().to_vec().into(),
        None => key.into(),
    }
}

/// If `key` is a request target, returns the first value of its query parameter `name`, not
/// decoded. Any other key is the value itself.
pub(super) fn find_parameter<'k>(key: &'k [u8], name: &str) -> Option<&'k [u8]> {
    if ![&b"/"[..], b"http://", b"https://"].iter().any(|start| key.starts_with(start)) {
        return Some(key);
    }
    let mut pairs = key[memchr::memchr(b'?', key)? + 1..].split(|&byte| byte == b'&');
    pairs.find_map(|pair| pair.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
}
