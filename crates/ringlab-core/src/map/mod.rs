mod edit;
mod ring_map;
mod sync;

pub use ring_map::RingMap;
pub use sync::Synced;
