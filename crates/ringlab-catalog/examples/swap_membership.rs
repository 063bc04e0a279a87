//! A service updates its membership while other threads look up keys, and no lookup waits.
//!
//! Run it with `cargo run --release --example swap_membership`. It works with any ring that does
//! not depend on list order; on the others, `sync` rejects the second list.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use arc_swap::ArcSwap;
use ringlab_vnode::{Error, IntKey, RingMap, VnodeRing};

/// A stand-in for a connection to a node.
#[derive(Default)]
struct Connection {
    is_broken: AtomicBool,
    request_count: AtomicU64,
}

/// Each connection is in an `Arc`, so that a clone of the pool shares it.
type Pool = RingMap<VnodeRing, Arc<Connection>>;

fn send_request(pool: &Pool, user: u64) {
    let is_healthy = |connection: &Arc<Connection>| !connection.is_broken.load(Relaxed);
    if let Some(connection) = pool.get_where(IntKey::from(user), is_healthy) {
        connection.request_count.fetch_add(1, Relaxed);
    }
}

/// The single writer changes a clone and publishes it atomically; readers finish on the old one.
fn update_members(pool: &ArcSwap<Pool>, discovered: &[&str]) -> Result<(), Error> {
    let mut next = Pool::clone(&pool.load());
    let synced = next.sync(discovered, |_node| Arc::default())?;
    pool.store(Arc::new(next));
    for (node, connection) in synced.left {
        println!("{node} was removed after {} requests", connection.request_count.load(Relaxed));
    }
    Ok(())
}

/// Simulates the events from service discovery and a health check.
fn simulate_events(pool: &ArcSwap<Pool>) -> Result<(), Error> {
    let pause = || thread::sleep(Duration::from_millis(20));
    update_members(pool, &["cache-a", "cache-b", "cache-c"])?;
    pause();
    if let Some(connection) = pool.load().value("cache-b") {
        connection.is_broken.store(true, Relaxed);
    }
    pause();
    update_members(pool, &["cache-d", "cache-c", "cache-a"])?;
    pause();
    Ok(())
}

fn main() -> Result<(), Error> {
    let pool = ArcSwap::from_pointee(Pool::default());
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for user in (0..).take_while(|_| !is_done.load(Relaxed)) {
                    send_request(&pool.load(), user);
                }
            });
        }
        let result = simulate_events(&pool);
        is_done.store(true, Relaxed);
        result
    })?;

    for (node, connection) in pool.load().iter() {
        println!("{node} served {} requests", connection.request_count.load(Relaxed));
    }
    Ok(())
}
