//! The part of a request that Envoy hashes.

use std::fmt;

use crate::proxy::request;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Header(String),
    Cookie(String),
    Parameter(String),
    SourceIp,
    /// A command's key under `redis_proxy`.
    Redis,
    /// The same with `enable_hashtagging`.
    RedisHashTag,
}

impl Key {
    pub(super) fn is_redis(&self) -> bool {
        matches!(self, Self::Redis | Self::RedisHashTag)
    }

    /// Returns the bytes that are hashed; `None` if Envoy finds no key.
    pub(super) fn extract<'k>(&self, key: &'k [u8]) -> Option<&'k [u8]> {
        match self {
            Self::Header(_) => Some(key.trim_ascii()),
            Self::Cookie(_) => Some(key).filter(|value| !value.is_empty()),
            Self::Parameter(name) => request::find_parameter(key, name),
            Self::SourceIp | Self::Redis => Some(key),
            Self::RedisHashTag => find_hash_tag(key).or(Some(key)),
        }
    }
}

/// Returns what lies between the first `{` and the next `}`, unless that is empty.
fn find_hash_tag(key: &[u8]) -> Option<&[u8]> {
    let rest = &key[memchr::memchr(b'{', key)? + 1..];
    Some(&rest[..memchr::memchr(b'}', rest)?]).filter(|tag| !tag.is_empty())
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header(name) => f.write_str(&request::describe_header(name)),
            Self::Cookie(name) => write!(f, "the {name} cookie"),
            Self::Parameter(name) => write!(f, "the query parameter {name}"),
            Self::SourceIp => f.write_str("the client's address as text"),
            Self::Redis => f.write_str("the Redis key"),
            Self::RedisHashTag => f.write_str("the part of a Redis key between { and }"),
        }
    }
}
