//! One interface to implementations whose membership APIs differ.

use std::net::SocketAddr;

use crate::adapters::xxh3;

pub(super) trait Implementation {
    fn find_owner(&self, key: &[u8]) -> SocketAddr;
    fn add(&mut self, node: SocketAddr);
    fn remove(&mut self, node: SocketAddr);
}

/// Creates an implementation with the given members.
pub(super) type Factory = Box<dyn Fn(&[SocketAddr]) -> Box<dyn Implementation>>;

type FindOwner<T> = fn(&T, &[u8]) -> Option<SocketAddr>;

struct Adapter<T> {
    state: T,
    find_owner: FindOwner<T>,
    add: fn(&mut T, SocketAddr),
    remove: fn(&mut T, SocketAddr),
}

impl<T> Implementation for Adapter<T> {
    fn find_owner(&self, key: &[u8]) -> SocketAddr {
        (self.find_owner)(&self.state, key).expect("there are nodes")
    }

    fn add(&mut self, node: SocketAddr) {
        (self.add)(&mut self.state, node);
    }

    fn remove(&mut self, node: SocketAddr) {
        (self.remove)(&mut self.state, node);
    }
}

struct RebuildingAdapter<T> {
    members: Vec<SocketAddr>,
    state: T,
    build: fn(&[SocketAddr]) -> T,
    find_owner: FindOwner<T>,
}

impl<T> Implementation for RebuildingAdapter<T> {
    fn find_owner(&self, key: &[u8]) -> SocketAddr {
        (self.find_owner)(&self.state, key).expect("there are nodes")
    }

    fn add(&mut self, node: SocketAddr) {
        self.members.push(node);
        self.state = (self.build)(&self.members);
    }

    fn remove(&mut self, node: SocketAddr) {
        swap_remove_node(&mut self.members, node);
        self.state = (self.build)(&self.members);
    }
}

pub(super) fn find_index(members: &[SocketAddr], node: SocketAddr) -> usize {
    members.iter().position(|&member| member == node).expect("the node is a member")
}

/// Moves the last member to the index of `node`, which is the best case for the algorithms that
/// number their nodes.
pub(super) fn swap_remove_node(members: &mut Vec<SocketAddr>, node: SocketAddr) {
    members.swap_remove(find_index(members, node));
}

/// Adapts an implementation that adds and removes single nodes.
pub(super) fn adapt_incremental<T: 'static>(
    create: impl Fn() -> T + 'static,
    find_owner: FindOwner<T>,
    add: fn(&mut T, SocketAddr),
    remove: fn(&mut T, SocketAddr),
) -> Factory {
    Box::new(move |members| {
        let mut adapter = Adapter { state: create(), find_owner, add, remove };
        members.iter().for_each(|&member| adapter.add(member));
        Box::new(adapter)
    })
}

/// Adapts an implementation that must be rebuilt from the member list.
pub(super) fn adapt_rebuilt<T: 'static>(
    build: fn(&[SocketAddr]) -> T,
    find_owner: FindOwner<T>,
) -> Factory {
    Box::new(move |members| {
        let state = build(members);
        Box::new(RebuildingAdapter { members: members.to_vec(), state, build, find_owner })
    })
}

/// Adapts a function from a hash and a bucket count to a bucket.
pub(super) fn adapt_buckets(find_bucket: fn(u64, u32) -> u32) -> Factory {
    adapt_incremental(
        move || (Vec::new(), find_bucket),
        |(members, find_bucket), key| {
            members.get(find_bucket(xxh3(key), members.len() as u32) as usize).copied()
        },
        |(members, _), node| members.push(node),
        |(members, _), node| swap_remove_node(members, node),
    )
}
