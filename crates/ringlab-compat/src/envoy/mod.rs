//! Envoy's two hashing load balancers.

mod cluster;
mod levels;
mod maglev;
mod priorities;
mod ring;

pub use cluster::{Envoy, EnvoyGroup, EnvoyHash, EnvoyLocality};
pub use maglev::EnvoyMaglevRing;
pub use ring::EnvoyRing;
