use std::net::{IpAddr, SocketAddr};

const IPV4_BYTES: usize = 4;

/// Calls `hash` with the bytes of a client's address, whether `key` is those bytes or the address
/// as text, with or without a port.
#[inline]
pub(crate) fn hash_address<T>(key: &[u8], hash: impl FnOnce(&[u8]) -> T) -> T {
    let text = str::from_utf8(key).ok().filter(|_| key.len() != IPV4_BYTES);
    match text.and_then(parse_address) {
        Some(IpAddr::V4(address)) => hash(&address.octets()),
        Some(IpAddr::V6(address)) => hash(&address.octets()),
        None => hash(key),
    }
}

fn parse_address(text: &str) -> Option<IpAddr> {
    text.parse().or_else(|_| text.parse().map(|socket: SocketAddr| socket.ip())).ok()
}
