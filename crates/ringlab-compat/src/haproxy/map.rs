use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
};

use ringlab_core::{Balance, Capabilities, Error, Members, Movement, Node, OwnerTable};

use super::backend::Haproxy;
use crate::rebuilt::{Method, RebuiltRing, Slots};

/// HAProxy's `hash-type map-based`, its default, with the settings of a [`Haproxy`] backend.
///
/// The key's hash, modulo the total weight, selects an entry of a table that interleaves the servers.
/// Names and `id`s have no effect. Any change remaps most keys, even a server going down.
///
/// It agrees with every HAProxy since January 2020. Smooth weighted round robin, as in nginx, lays
/// out another table.
pub type HaproxyMapRing = RebuiltRing<MapBased>;

/// The method of [`HaproxyMapRing`].
#[derive(Clone, Debug)]
pub struct MapBased;

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// For each table entry, the index in `weights` of its server.
///
/// By entry `e`, counting from 1, a server has `e × weight / total` credits, rounded down. Each
/// entry costs one credit and goes to the first server that has most. A heap of the servers' next
/// credits avoids visiting every server at every entry.
fn interleave_servers(weights: &[u64]) -> Vec<usize> {
    let total: u64 = weights.iter().sum();
    let schedule_credit =
        |server: usize, nth: u64| Reverse(((nth * total).div_ceil(weights[server]), server, nth));
    let mut schedule: BinaryHeap<_> =
        (0..weights.len()).map(|server| schedule_credit(server, 1)).collect();
    let mut credits = Credits::new(weights.len());
    let mut table = Vec::with_capacity(total as usize);
    for entry in 1..=total {
        while let Some(mut next) = schedule.peek_mut().filter(|next| next.0.0 == entry) {
            let Reverse((_, server, nth)) = *next;
            credits.add(server, 1);
            *next = schedule_credit(server, nth + 1);
        }
        let server = credits.find_highest();
        credits.add(server, -1);
        table.push(server);
    }
    table
}

/// Each server's unspent credits.
struct Credits {
    by_server: Vec<i64>,
    ranking: BTreeSet<(Reverse<i64>, usize)>,
}

impl Credits {
    fn new(server_count: usize) -> Self {
        let ranking = (0..server_count).map(|server| (Reverse(0), server)).collect();
        Self { by_server: vec![0; server_count], ranking }
    }

    fn add(&mut self, server: usize, amount: i64) {
        self.ranking.remove(&(Reverse(self.by_server[server]), server));
        self.by_server[server] += amount;
        self.ranking.insert((Reverse(self.by_server[server]), server));
    }

    fn find_highest(&self) -> usize {
        self.ranking.first().expect("a non-empty table has a server").1
    }
}

impl Method for MapBased {
    type Settings = Haproxy;
    type Lookup = Slots;

    fn capabilities(_: &Haproxy, _: &[Node]) -> Capabilities {
        Capabilities {
            weights: true,
            down_moves_others: true,
            ..Capabilities::new(Movement::Most, Balance::Close)
        }
    }

    #[inline]
    fn hash_key(backend: &Haproxy, key: &[u8]) -> Option<u64> {
        Some(backend.hash(key, false))
    }

    fn build(backend: &Haproxy, nodes: &Members) -> Result<Slots, Error> {
        let in_use = backend.select_servers(nodes)?;
        let weights = in_use.iter().map(|&index| u64::from(nodes[index].listed_weight()));
        // A common factor only repeats the table.
        let factor = weights.clone().fold(0, greatest_common_divisor);
        let weights: Vec<u64> = weights.map(|weight| weight / factor).collect();
        Slots::check_count(weights.iter().sum())?;
        let owners = interleave_servers(&weights).into_iter().map(|server| in_use[server] as u32);
        Ok(Slots::new(OwnerTable::new(nodes.len(), owners)))
    }
}
