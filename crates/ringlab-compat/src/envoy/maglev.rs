use ringlab_core::{Balance, Capabilities, Error, Members, Movement, Node};
use ringlab_maglev::{
    fill::{NodeCursor, fill_by_rounds},
    round_up_table_size,
};

use super::{cluster::Envoy, levels::Levels, priorities::Host};
use crate::rebuilt::{Method, RebuiltRing, Slots};

/// Envoy's `MAGLEV`, with the settings of an [`Envoy`] cluster. The order of the list has no effect.
///
/// It agrees with Envoy since mid-2023, when it began to sort its hosts, and so with Istio's
/// `maglev`, on the same conditions as [`EnvoyRing`](crate::EnvoyRing). The `ringlab-maglev` crate hashes
/// keys differently, and weighs hosts in exact arithmetic where Envoy rounds.
pub type EnvoyMaglevRing = RebuiltRing<Maglev>;

/// The method of [`EnvoyMaglevRing`].
#[derive(Clone, Debug)]
pub struct Maglev;

/// The rounds after the first in which a host claims an entry: those where round × share reaches
/// its threshold.
struct Rounds {
    share: f64,
    largest_share: f64,
    /// Built by repeated addition, since a product would round differently.
    threshold: f64,
    round: u64,
}

impl Iterator for Rounds {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        self.threshold += self.largest_share;
        // However the quotient rounds, this does not exceed the next round.
        let lower_bound = ((self.threshold / self.share) as u64).saturating_sub(1);
        self.round = lower_bound.max(self.round.saturating_add(1));
        while self.round < u64::MAX && self.round as f64 * self.share < self.threshold {
            self.round += 1;
        }
        Some(self.round)
    }
}

impl Method for Maglev {
    type Settings = Envoy;
    type Lookup = Levels<Slots>;

    fn capabilities(_: &Envoy, _: &[Node]) -> Capabilities {
        Capabilities {
            weights: true,
            drains: false,
            any_order: true,
            ..Capabilities::new(Movement::NearMinimal, Balance::Close)
        }
    }

    #[inline]
    fn hash_key(cluster: &Envoy, key: &[u8]) -> Option<u64> {
        Some(cluster.key_hash.hash(key))
    }

    fn build(cluster: &Envoy, nodes: &Members) -> Result<Levels<Slots>, Error> {
        let size = cluster.table_size;
        let valid = round_up_table_size(size.min(Envoy::MAX_TABLE_SIZE));
        if valid != size {
            let expected = format!("a prime up to {}, such as {valid}", Envoy::MAX_TABLE_SIZE);
            return Err(Error::invalid_setting("table_size", size, expected));
        }
        Levels::build(cluster, nodes, |hosts| (fill_table(hosts, size, nodes.len()), size as usize))
    }
}

fn fill_table(mut hosts: Vec<Host>, size: u32, node_count: usize) -> Slots {
    hosts.sort_unstable_by_key(|host| host.hashed_name);
    let mut shares: Vec<f64> = hosts.iter().map(|host| host.share).collect();
    shares.sort_unstable_by(f64::total_cmp);
    shares.dedup();
    // The fill groups hosts by an integer weight, so a share's rank stands in for it.
    let rank = |host: &Host| shares.partition_point(|&share| share <= host.share) as u32;
    let cursors =
        hosts.iter().map(|host| NodeCursor::new(host.hashed_name, rank(host), host.index, size));
    let rounds = |rank: u32| Rounds {
        share: shares[rank as usize - 1],
        largest_share: shares[shares.len() - 1],
        threshold: 0.0,
        round: 1,
    };
    Slots::new(fill_by_rounds(cursors.collect(), size, node_count, rounds))
}
