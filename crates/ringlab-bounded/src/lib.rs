//! Consistent hashing with bounded loads (Mirrokni, Thorup and Zadimoghaddam, arXiv:1608.01350): a
//! request goes to the first of its key's replicas that is below its capacity.
//!
//! **Choose it** when a few hot keys overload their owners, which no placement can prevent, and any
//! node can serve any key, as in a cache or behind a load balancer.
//!
//! **It is weak** wherever a key's data is on one node only: a displaced request goes elsewhere,
//! and is a miss. It is a stateful policy, not a [`Ring`].
//!
//! A service uses [`BoundedMap`], which threads share, and whose [`Permit`] ends the request when
//! it is dropped. [`BoundedLoads`] is the same policy without a lock or values, for a simulation or
//! a single event loop.
//!
//! ```
//! use ringlab_bounded::{BoundedMap, RingMap};
//! use ringlab_rendezvous::RendezvousRing;
//!
//! let mut map = RingMap::new(RendezvousRing::default());
//! map.sync(["cache-a", "cache-b", "cache-c"], |node| format!("tcp://{node}"))?;
//! let pool = BoundedMap::new(map, 125)?;
//!
//! let permits: Vec<_> = (0..30).filter_map(|_| pool.acquire("one hot key")).collect();
//! assert!(permits[0].starts_with("tcp://"));
//! assert!(pool.in_flight().iter().all(|(_, requests)| *requests <= 13));
//!
//! drop(permits);
//! assert!(pool.in_flight().iter().all(|(_, requests)| *requests == 0));
//! # Ok::<(), ringlab_bounded::Error>(())
//! ```
//!
//! # The bound
//!
//! With `T` requests in flight, a node with the fraction `f` of the weight admits another while it
//! has fewer than `⌈⌈(T + 1) × percent / 100⌉ × f⌉`. Those capacities sum to more than `T`, so some
//! node always has spare capacity.

mod loads;
mod map;
mod tracker;

pub use loads::BoundedLoads;
pub use map::{BoundedMap, Permit};
pub use ringlab_core::{Error, IntKey, Node, Ring, RingMap, Synced};
pub use tracker::Ticket;
