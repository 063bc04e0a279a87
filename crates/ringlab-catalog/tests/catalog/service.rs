//! Tests `RingMap` as a service uses it, on every algorithm.

use std::{
    sync::{Arc, mpsc},
    thread,
};

use arc_swap::ArcSwap;
use ringlab_catalog::{Algorithm, AnyRing, Spec};
use ringlab_core::{Error, IntKey, Node, Ring, RingMap, math::draw};
use ringlab_jump::{JumpRing, MementoRing};
use ringlab_vnode::VnodeRing;

/// Each value is the name of the node that it was made for.
type Pool = RingMap<AnyRing, Arc<String>>;

fn connect(node: &Node) -> Arc<String> {
    Arc::new(node.to_string())
}

fn list_owners(pool: &RingMap<impl Ring, Arc<String>>) -> Vec<Option<Arc<String>>> {
    (0..200).map(|user| pool.get(format!("user:{user}")).cloned()).collect()
}

fn assert_keys_reach_their_owners(pool: &Pool, algorithm: &str) {
    for key in (0..300).map(|user| format!("user:{user}")) {
        let owner = pool.ring().get(&key).map(Node::name);
        assert_eq!(owner.is_some(), !pool.is_empty(), "{algorithm}");
        assert_eq!(pool.get(&key).map(|name| name.as_str()), owner, "{algorithm}");

        let expected = pool.ring().get_where(&key, |node| node.name() != "c").map(Node::name);
        let reached = pool.get_where(&key, |name| **name != "c");
        assert_eq!(reached.map(|name| name.as_str()), expected, "{algorithm}");
    }
}

#[test]
fn keys_reach_their_owners_while_the_pool_is_swapped() {
    let lists: [&[&str]; 6] = [
        &["a", "b", "c", "d", "e"],
        &["a", "c", "d", "e"],
        &["f", "e", "d", "c", "a"],
        &["e", "b"],
        &[],
        &["c", "a"],
    ];
    for algorithm in Algorithm::all() {
        let pool = &ArcSwap::from_pointee(Pool::new(Spec::new(algorithm).ring()));
        // The reader checks each pool while the writer builds the next.
        let (sender, receiver) = mpsc::sync_channel(0);
        thread::scope(|scope| {
            scope.spawn(move || {
                for () in receiver {
                    assert_keys_reach_their_owners(&pool.load(), algorithm.name);
                }
            });
            for names in lists {
                let mut next = Pool::clone(&pool.load());
                next.sync_incremental(names, connect).unwrap();
                assert_keys_reach_their_owners(&next, algorithm.name);
                pool.store(Arc::new(next));
                sender.send(()).unwrap();
            }
            drop(sender);
        });
    }
}

/// Applies one random change to the list that service discovery reports.
fn change_list(nodes: &mut Vec<Node>, step: u64) {
    let index = (draw(1, step) % nodes.len() as u64) as usize;
    let new_node = Node::new(format!("new-{step}"));
    match draw(2, step) % 8 {
        0 if nodes.len() > 4 => drop(nodes.remove(index)),
        1 if nodes.len() > 4 => drop(nodes.pop()),
        2 => nodes[index] = new_node,
        3 => nodes[index] = nodes[index].clone().down(),
        4 => nodes[index] = nodes[index].clone().up(),
        5 => nodes.rotate_left(index),
        6 => nodes.insert(index, new_node),
        _ => nodes.push(new_node),
    }
}

#[test]
fn two_clients_never_disagree_without_an_error() {
    for algorithm in Algorithm::all() {
        let empty = Pool::new(Spec::new(algorithm).ring());
        let mut clients = [empty.clone(), empty.clone()];
        let mut nodes: Vec<_> = (0..10).map(|i| Node::new(format!("node-{i}"))).collect();
        let (mut agreement_count, mut error_count) = (0, 0);
        for step in 0..80 {
            change_list(&mut nodes, step);
            let mut is_synced = [false; 2];
            for ((client, is_synced), seed) in clients.iter_mut().zip(&mut is_synced).zip(3..) {
                match draw(seed, step) % 10 {
                    0 | 1 => *client = empty.clone(),
                    // This client misses the update.
                    2 => continue,
                    // This client follows it explicitly, which may leave a history.
                    3 => drop(client.sync_incremental(&nodes, connect).unwrap()),
                    _ => {}
                }
                match client.sync(&nodes, connect) {
                    Ok(_) => *is_synced = true,
                    Err(Error::OrderChanged { .. } | Error::HistoryDependent) => error_count += 1,
                    Err(error) => panic!("{algorithm}, step {step}: {error}"),
                }
            }
            if is_synced == [true; 2] {
                let [first, second] = clients.each_ref().map(list_owners);
                assert_eq!(first, second, "{algorithm}, step {step}");
                agreement_count += 1;
            }
        }
        assert!(agreement_count >= 5, "{algorithm} was compared {agreement_count} times");
        assert_eq!(error_count > 0, empty.ring().capabilities().keeps_places, "{algorithm}");
    }
}

#[test]
fn sync_error_names_the_nodes_and_the_explicit_calls() {
    let mut pool = RingMap::from_ring(JumpRing::from_nodes(["a", "b", "c"]).unwrap(), connect);
    let error = pool.sync(["b", "c"], connect).unwrap_err();
    let replaces = Some("a".into());
    assert_eq!(error, Error::OrderChanged { name: "b".into(), from: 1, to: 0, replaces });
    for part in ["\"a\"", "\"b\"", "sync_as_listed", "sync_incremental"] {
        assert!(error.to_string().contains(part), "{error}");
    }

    let mut as_listed = pool.clone();
    as_listed.sync_as_listed(["b", "c"], connect).unwrap();
    assert_eq!(as_listed.nodes(), ["b", "c"].map(Node::new));
    pool.sync_incremental(["b", "c"], connect).unwrap();
    assert_eq!(pool.nodes(), ["c", "b"].map(Node::new));
}

#[test]
fn sync_accepts_a_list_that_undoes_the_history() {
    let names = ["a", "b", "c", "d"];
    let mut pool = RingMap::from_ring(MementoRing::from_nodes(names).unwrap(), connect);
    let original = list_owners(&pool);
    pool.remove("b").unwrap();
    assert_eq!(pool.sync(pool.nodes().to_vec(), connect).err(), Some(Error::HistoryDependent));
    pool.sync(names, connect).unwrap();
    assert_eq!(list_owners(&pool), original);
}

#[test]
fn restored_history_survives_in_a_map() {
    let mut leader = MementoRing::from_nodes(["a", "b", "c", "d"]).unwrap();
    leader.remove("b").unwrap();
    let mut started = RingMap::new(leader.clone());
    started.sync_incremental(["d", "c", "a"], connect).unwrap();

    let mut running = RingMap::new(MementoRing::default());
    running.sync(["a", "z"], connect).unwrap();
    let synced = running.set_ring(leader.clone(), connect);
    assert_eq!(synced.left, [(Node::new("z"), Arc::new("z".to_owned()))]);

    let expected = list_owners(&RingMap::from_ring(leader, connect));
    assert_eq!(list_owners(&started), expected);
    assert_eq!(list_owners(&running), expected);
}

#[test]
fn nodes_without_values_are_never_dropped_silently() {
    let mut pool = RingMap::new(VnodeRing::from_nodes(["a", "b"]).unwrap());
    assert_eq!(pool.add("c", 0), Err(Error::MissingValues(2)));
    assert_eq!(pool.mark_down("a"), Err(Error::MissingValues(2)));
    let synced = pool.sync(["b", "c"], |_| 0).unwrap();
    assert_eq!(synced.joined, ["b", "c"].map(Node::new));
    assert_eq!(synced.left_without_value, [Node::new("a")]);
}

#[test]
fn map_has_collection_methods_and_takes_any_key_type() {
    let ring = VnodeRing::from_nodes(["a", "b", "c"]).unwrap();
    assert_eq!(ring.get("key"), Ring::get(&ring, b"key"));
    assert_eq!(ring.index(IntKey::from(7)), Ring::index(&ring, &7u64.to_le_bytes()));

    let mut pool = RingMap::from_ring(ring, |node| node.to_string());
    assert_eq!((pool.len(), pool.contains("b"), pool.contains("z")), (3, true, false));
    assert!(pool.get_replicas("key", 2).unwrap().eq(pool.get_copies::<2>("key").unwrap()));
    pool.iter_mut().for_each(|(_, value)| value.push('!'));
    let entries: Vec<_> = pool.into_iter().map(|(node, value)| format!("{node}={value}")).collect();
    assert_eq!(entries, ["a=a!", "b=b!", "c=c!"]);
}
