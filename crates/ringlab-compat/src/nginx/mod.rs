//! nginx's hashing methods. Each keeps a down server in its ring or table, and retries past it.

mod consistent;
mod ip_hash;
mod plain;
mod upstream;

pub use consistent::{NginxConsistent, NginxConsistentRing};
pub use ip_hash::NginxIpHashRing;
pub use plain::NginxPlainRing;
