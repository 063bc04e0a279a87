//! A service caps the load that a hot key puts on any node, from several threads, while the
//! membership changes. Some requests are cancelled, and leak nothing.
//!
//! Run it with `cargo run --release --example bounded_loads`.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use ringlab_bounded::{BoundedMap, Error, IntKey, RingMap};
use ringlab_vnode::VnodeRing;

const THREAD_COUNT: u64 = 16;
const REQUESTS_PER_THREAD: u64 = 200;

/// A stand-in for a connection to a node.
#[derive(Default)]
struct Connection {
    request_count: AtomicU64,
}

/// Each connection is in an `Arc`, so that a clone of the map shares it.
type Pool = BoundedMap<VnodeRing, Arc<Connection>>;

/// Returns `None` if the request is cancelled. The permit is released on every path.
fn send_request(pool: &Pool, user_id: u64, is_cancelled: bool) -> Option<()> {
    let connection = pool.acquire(IntKey::from(user_id))?;
    thread::sleep(Duration::from_micros(200));
    if is_cancelled {
        return None;
    }
    connection.request_count.fetch_add(1, Relaxed);
    Some(())
}

/// Sends half of the requests for one hot key, and cancels one in ten.
fn run_worker(pool: &Pool, worker_id: u64) {
    for i in 0..REQUESTS_PER_THREAD {
        let user_id = if i % 2 == 0 { 0 } else { worker_id * REQUESTS_PER_THREAD + i };
        send_request(pool, user_id, i % 10 == 9);
    }
}

/// Changes a clone of the map and publishes it. Requests in flight keep their connections.
fn update_members(pool: &Pool, discovered: &[&str]) -> Result<(), Error> {
    let mut map = RingMap::clone(&pool.map());
    map.sync(discovered, |_node| Arc::default())?;
    pool.set_map(map)
}

fn main() -> Result<(), Error> {
    let pool = &Pool::new(RingMap::default(), 125)?;
    update_members(pool, &["cache-a", "cache-b", "cache-c"])?;
    thread::scope(|scope| {
        for worker_id in 0..THREAD_COUNT {
            scope.spawn(move || run_worker(pool, worker_id));
        }
        thread::sleep(Duration::from_millis(5));
        update_members(pool, &["cache-a", "cache-b", "cache-c", "cache-d"])
    })?;

    for (node, connection) in pool.map().iter() {
        println!("{node} served {} requests", connection.request_count.load(Relaxed));
    }
    let leaked_count: u64 = pool.in_flight().iter().map(|(_, count)| count).sum();
    assert_eq!(leaked_count, 0, "every permit is released");
    Ok(())
}
