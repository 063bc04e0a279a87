//! Tests the bound on seeded traffic with one hot key.

use std::{
    collections::VecDeque,
    future,
    sync::Arc,
    task::{Context, Waker},
    thread,
};

use ringlab_bounded::*;
use ringlab_core::math::draw;
use ringlab_jump::JumpRing;
use ringlab_vnode::VnodeRing;

fn make_ring(weights: &[u32]) -> Arc<VnodeRing> {
    let nodes = weights.iter().enumerate().map(|(i, &weight)| (format!("n{i}"), weight));
    Arc::new(VnodeRing::from_nodes(nodes).unwrap())
}

fn generate_hashes() -> impl Iterator<Item = u64> {
    (0..3000).map(|i| draw(1, if i % 3 == 0 { 0 } else { i }))
}

#[test]
fn request_goes_to_first_replica_with_capacity() {
    let weights = [1, 2, 0, 1, 5, 1, 1, 1, 3];
    for percent in [100, 110, 125, 200] {
        let mut loads = BoundedLoads::new(make_ring(&weights), percent).unwrap();
        let mut tickets = VecDeque::new();
        for hash in generate_hashes() {
            let before: Vec<u64> = loads.in_flight().collect();
            let budget = ((tickets.len() as u64 + 1) * u64::from(percent)).div_ceil(100);
            let has_capacity = |&i: &u32| {
                before[i as usize] < (budget * u64::from(weights[i as usize])).div_ceil(15)
            };
            let mut replicas = [0; 8];
            loads.ring().copies_hashed(hash, &mut replicas).unwrap();
            let rank = replicas.iter().position(has_capacity).unwrap();

            let ticket = loads.admit_hashed(hash).unwrap();
            assert_eq!((ticket.passed_over(), ticket.index()), (rank, replicas[rank] as usize));
            tickets.push_back(ticket);
            if tickets.len() > 100 {
                loads.release(tickets.pop_front().unwrap());
            }
        }
    }
}

#[test]
fn huge_bound_never_displaces_a_request() {
    let mut loads = BoundedLoads::new(make_ring(&[1; 9]), u32::MAX).unwrap();
    assert!(generate_hashes().all(|hash| loads.admit_hashed(hash).unwrap().passed_over() == 0));
}

#[test]
fn a_capacity_never_rounds_to_zero() {
    let mut loads = BoundedLoads::new(make_ring(&[1; 9]), 110).unwrap();
    assert_eq!(generate_hashes().take(5).filter_map(|hash| loads.admit_hashed(hash)).count(), 5);
}

#[test]
fn tickets_outlive_a_change_of_membership() {
    let mut loads = BoundedLoads::new(make_ring(&[1; 3]), 100).unwrap();
    let tickets: Vec<_> =
        generate_hashes().take(30).filter_map(|hash| loads.admit_hashed(hash)).collect();
    loads.set_ring(Arc::new(VnodeRing::from_nodes(["n2", "n1"]).unwrap())).unwrap();
    loads.set_ring(Arc::new(VnodeRing::from_nodes(["n0", "n2", "n1"]).unwrap())).unwrap();
    assert!(loads.in_flight().eq([0, 10, 10]));
    tickets.into_iter().for_each(|ticket| loads.release(ticket));
    assert!(loads.in_flight().eq([0, 0, 0]));
}

#[test]
fn rejects_invalid_percent_and_ring_without_replicas() {
    assert!(BoundedLoads::new(make_ring(&[1]), 99).is_err());
    let no_replicas = Arc::new(JumpRing::from_nodes(["a"]).unwrap());
    assert_eq!(BoundedLoads::new(no_replicas, 125).err(), Some(Error::NoCopies));
    assert!(BoundedLoads::new(make_ring(&[]), 125).unwrap().admit(b"key").is_none());
}

fn make_map(names: &[&str]) -> RingMap<VnodeRing, String> {
    RingMap::from_ring(VnodeRing::from_nodes(names).unwrap(), Node::to_string)
}

fn count_in_flight(pool: &BoundedMap<VnodeRing, String>) -> u64 {
    pool.in_flight().iter().map(|(_, count)| count).sum()
}

#[test]
fn permits_and_tickets_choose_the_same_nodes() {
    let pool = BoundedMap::new(make_map(&["n0", "n1", "n2", "n3"]), 110).unwrap();
    let mut loads = BoundedLoads::new(make_ring(&[1; 4]), 110).unwrap();
    let mut requests = VecDeque::new();
    for key in generate_hashes().map(IntKey::from) {
        let (permit, ticket) = (pool.acquire(key).unwrap(), loads.admit(&key).unwrap());
        assert_eq!(permit.node(), &loads.ring().nodes()[ticket.index()]);
        assert_eq!(
            (&**permit, permit.skipped_count()),
            (permit.node().name(), ticket.passed_over())
        );
        requests.push_back((permit, ticket));
        if requests.len() > 50 {
            loads.release(requests.pop_front().unwrap().1);
        }
    }
}

#[test]
fn cancelled_task_and_panicking_thread_release_their_permits() {
    let pool = BoundedMap::new(make_map(&["a", "b"]), 125).unwrap();
    let mut task = Box::pin(async {
        let _permit = pool.acquire("key");
        future::pending::<()>().await;
    });
    assert!(task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    assert_eq!(count_in_flight(&pool), 1);
    drop(task);
    assert_eq!(count_in_flight(&pool), 0);

    let permit = pool.acquire("key").unwrap();
    assert!(thread::spawn(move || panic!("request to {} failed", *permit)).join().is_err());
    assert_eq!(count_in_flight(&pool), 0);
}

#[test]
fn bound_holds_across_threads() {
    let pool = BoundedMap::new(make_map(&["a", "b", "c", "d"]), 100).unwrap();
    let acquire_many = || (0..500).map(|_| pool.acquire("hot").unwrap()).collect::<Vec<_>>();
    let permits = thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(acquire_many)).map(|worker| worker.join().unwrap())
    });
    assert!(pool.in_flight().iter().all(|&(_, count)| count == 500));
    drop(permits);
    assert_eq!(count_in_flight(&pool), 0);
}

#[test]
fn permits_keep_their_values_while_the_map_is_replaced() {
    let pool = BoundedMap::new(make_map(&["a", "b", "c"]), 100).unwrap();
    let permits: Vec<_> = (0..30).filter_map(|_| pool.acquire("hot")).collect();
    pool.set_map(make_map(&["d", "c", "a"])).unwrap();
    assert_eq!(pool.in_flight(), [("d".into(), 0), ("c".into(), 10), ("a".into(), 10)]);
    assert_eq!(permits.iter().filter(|permit| ***permit == "b").count(), 10);
    drop(permits);
    assert_eq!(count_in_flight(&pool), 0);

    let without_values = RingMap::new(VnodeRing::from_nodes(["a"]).unwrap());
    assert_eq!(pool.set_map(without_values), Err(Error::MissingValues(1)));
}
