use std::{array, sync::OnceLock};

use crc32fast::Hasher;
use ringlab_core::{
    Balance, Buckets, Capabilities, Crc32, Error, KeyHasher, Members, Movement, Node, OwnerTable,
    Ring, Tier,
    fallback::{find_by_name_hash, order_by_preference, rehash},
};
use ringlab_modulo::Modulo;

use super::upstream::{MAX_TRIES, expand_weights, find_only_server_up};

/// The hash of one try is 15 bits wide.
const HASH_COUNT: usize = 1 << 15;

/// nginx's `hash $key`: 15 bits of the key's CRC-32, modulo the total weight.
///
/// Names have no effect, and later nodes shift down when one is removed. A key whose server is
/// [down](Node::down) is hashed again. nginx uses round robin, and the owner is `None`, for the
/// empty key and for one that meets 21 such servers.
///
/// nginx documents it as agreeing with Perl's `Cache::Memcached`. It does not agree with `ip_hash`.
#[derive(Clone, Debug)]
pub struct NginxPlainRing {
    members: Members,
    /// Each node once for each unit of its weight, as far as the sum of every try's hash can reach.
    slots: OwnerTable,
    total_weight: Modulo,
    crc: Crc32,
}

fn fifteen_bits(crc: u32) -> u64 {
    u64::from(crc >> 16) % HASH_COUNT as u64
}

/// What writing `retry` before a key of this length xors into the key's CRC.
fn prefix_effect(retry: usize, length: u64) -> u32 {
    let digits = [retry / 10, retry % 10].map(|digit| b'0' + digit as u8);
    let mut prefix = Hasher::new();
    prefix.update(&digits[usize::from(retry < 10)..]);
    prefix.combine(&Hasher::new_with_initial_len(0, length));
    prefix.finalize()
}

impl NginxPlainRing {
    #[inline]
    fn server_at(&self, hash: u64) -> Option<usize> {
        self.slots.get(self.total_weight.bucket(hash) as usize)
    }

    #[inline]
    fn first_try(&self, hash: u64) -> Option<usize> {
        self.server_at(fifteen_bits(hash as u32))
    }

    /// Yields the servers that nginx retries and that are up. Retry `r` adds the hash of
    /// `<r><key>`, which the key's CRC and length determine.
    fn retries(&self, hash: u64) -> impl Iterator<Item = usize> {
        let (crc, length) = (hash as u32, hash >> 32);
        // Computing these is slow, and most keys are short.
        static BY_LENGTH: [OnceLock<[u32; MAX_TRIES]>; 256] = [const { OnceLock::new() }; 256];
        let cached = BY_LENGTH.get(length as usize).map(|effects| {
            effects.get_or_init(|| array::from_fn(|retry| prefix_effect(retry, length)))
        });
        let mut sum = fifteen_bits(crc);
        let tried = (1..MAX_TRIES).filter_map(move |retry| {
            let effect = cached.map_or_else(|| prefix_effect(retry, length), |all| all[retry]);
            sum += fifteen_bits(crc ^ effect);
            self.server_at(sum)
        });
        tried.filter(|&server| !self.members[server].is_down())
    }

    /// Yields the servers that are up: those that nginx tries, then those of rehashes.
    fn preferred_servers(&self, hash: u64) -> impl Iterator<Item = usize> {
        let first = self.first_try(hash).filter(|&server| !self.members[server].is_down());
        let rehashes = rehash(&self.members, hash, |hash| self.first_try(hash));
        first.into_iter().chain(self.retries(hash)).chain(rehashes)
    }

    ringlab_core::impl_key_lookups!();
}

impl Default for NginxPlainRing {
    fn default() -> Self {
        Self {
            members: Members::default(),
            slots: OwnerTable::default(),
            total_weight: Modulo::new(0, Tier::Baseline),
            crc: Crc32::default(),
        }
    }
}

impl Ring for NginxPlainRing {
    fn capabilities(&self) -> Capabilities {
        Capabilities { weights: true, ..Capabilities::new(Movement::Most, Balance::Close) }
    }

    #[inline]
    fn nodes(&self) -> &[Node] {
        &self.members
    }

    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.members = Members::new(nodes)?;
        let slots = expand_weights(&self.members);
        // No sum of hashes gets past these slots, so a larger total would change no remainder.
        self.slots = OwnerTable::new(self.members.len(), slots.take(MAX_TRIES * HASH_COUNT));
        self.total_weight = Modulo::new(self.slots.iter().count() as u32, Tier::Baseline);
        Ok(())
    }

    /// The key's CRC-32 in the low half, and its length in the high half.
    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        (!key.is_empty()).then(|| (key.len() as u64) << 32 | self.crc.hash(key))
    }

    #[inline]
    fn index_hashed(&self, hash: u64) -> Option<usize> {
        let server = self.first_try(hash)?;
        if self.members[server].is_down() {
            self.retries(hash).next().or_else(|| find_only_server_up(&self.members))
        } else {
            Some(server)
        }
    }

    fn index_where_hashed(
        &self,
        hash: u64,
        accept: &mut dyn FnMut(usize) -> bool,
    ) -> Option<usize> {
        self.index_hashed(hash)?;
        let found = self.preferred_servers(hash).find(|&server| accept(server));
        found.or_else(|| find_by_name_hash(&self.members, hash, accept))
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        if self.index_hashed(hash).is_none() {
            return Vec::new();
        }
        order_by_preference(&self.members, hash, &mut self.preferred_servers(hash), limit)
    }

    fn find_node(&self, name: &str) -> Option<usize> {
        self.members.find(name)
    }

    /// `None` while a server is down, since where its keys go then depends on their lengths.
    fn shares(&self) -> Option<Vec<f64>> {
        let owners = (0..HASH_COUNT as u64).filter_map(|hash| self.server_at(hash));
        let table = OwnerTable::new(self.members.len(), owners.map(|owner| owner as u32));
        (!self.members.iter().any(Node::is_down)).then(|| table.shares(self.members.len()))
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.members.heap_bytes() + self.slots.heap_bytes()
    }
}
