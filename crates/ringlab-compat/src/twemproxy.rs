//! twemproxy's two hashing distributions.

use std::{cmp::Ordering, collections::BTreeSet, iter::repeat_n, sync::Arc};

use ringlab_core::{
    Balance, Capabilities, Error, Members, Movement, Node, OwnerTable, total_weight,
};
use ringlab_vnode::{Layout, PointRing, Totals};

use crate::{
    ketama::{CAPABILITIES, count_points, generate_points, md5_words, without_default_port},
    rebuilt::{Method, RebuiltRing, Slots},
};

/// The longest key that the memcached protocol carries.
const MAX_MEMCACHED_KEY: usize = 250;

/// A twemproxy pool with `distribution: ketama`.
///
/// A node's name is its alias, or else `host:port`. Weight 0 is rejected, as it is there; a node
/// that is [down](Node::down) is ejected.
///
/// It agrees with twemproxy 0.5.0, `hash_tag` included. With `hash: md5` and no aliases it also
/// agrees with [`LibmemcachedRing`](crate::LibmemcachedRing), except where points collide.
///
/// ```
/// use ringlab_compat::{Ring, Twemproxy, TwemproxyRing};
///
/// let pool = Twemproxy { hash_tag: Some(*b"{}"), ..Twemproxy::default() };
/// let ring = TwemproxyRing::new(pool).with_nodes([("shard-a", 1), ("shard-b", 2)])?;
/// assert_eq!(ring.get("cart:{77}:items"), ring.get("77"));
/// # Ok::<(), ringlab_compat::Error>(())
/// ```
pub type TwemproxyRing = PointRing<Twemproxy>;

/// A twemproxy pool with `distribution: modula`: the key's hash, modulo the total weight.
///
/// Names, weights and nodes that are down are as for [`TwemproxyRing`]. twemproxy sorts the servers
/// by name, shorter before longer, so the order of the list is irrelevant. For that reason it need
/// not agree with a memcached client's modula, which takes them as listed.
pub type TwemproxyModulaRing = RebuiltRing<Modula>;

/// The settings of a twemproxy pool that decide placement. The defaults are twemproxy's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Twemproxy {
    /// `hash:`, which applies to keys only; points always come from MD5.
    pub hash: TwemproxyHash,
    /// `hash_tag:`. If a key has any bytes between these two, only those are hashed.
    pub hash_tag: Option<[u8; 2]>,
    /// `redis:`. Without it, a key that is empty or over 250 bytes has no owner.
    pub redis: bool,
    /// The names that are aliases. It matters only for one that ends in `:11211`, which an address
    /// drops before it is hashed and an alias keeps.
    pub aliases: Arc<BTreeSet<String>>,
}

/// The values of twemproxy's `hash:` that are reproduced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TwemproxyHash {
    /// `fnv1a_64` as built for x86-64: 32 bits wide, over sign-extended bytes.
    #[default]
    Fnv1a64,
    /// `md5`.
    Md5,
}

impl Twemproxy {
    /// Returns the defaults with `hash: md5`.
    pub fn md5() -> Self {
        Self { hash: TwemproxyHash::Md5, ..Self::default() }
    }

    fn label_prefix<'a>(&self, node: &'a Node) -> &'a str {
        let name = node.name();
        if self.aliases.contains(name) { name } else { without_default_port(name) }
    }

    /// Returns the key by which twemproxy sorts its servers.
    fn sort_key<'a>(&self, node: &'a Node) -> (usize, &'a str, &'a str) {
        (self.label_prefix(node).len(), self.label_prefix(node), node.name())
    }

    /// Returns the non-empty part of `key` between the two bytes of the hash tag, if there is one.
    pub fn tagged<'a>(&self, key: &'a [u8]) -> Option<&'a [u8]> {
        let [open, close] = self.hash_tag?;
        let rest = &key[key.iter().position(|&byte| byte == open)? + 1..];
        Some(&rest[..rest.iter().position(|&byte| byte == close)?]).filter(|tag| !tag.is_empty())
    }
}

impl Layout for Twemproxy {
    type Position = u32;

    const CAPABILITIES: Capabilities = Capabilities { any_order: true, ..CAPABILITIES };

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        if !self.redis && !(1..=MAX_MEMCACHED_KEY).contains(&key.len()) {
            return None;
        }
        let hashed = self.tagged(key).unwrap_or(key);
        let absorb = |h: u32, &byte: &u8| (h ^ byte as i8 as u32).wrapping_mul(0x1B3);
        Some(u64::from(match self.hash {
            _ if hashed.is_empty() => 0,
            TwemproxyHash::Fnv1a64 => hashed.iter().fold(0x8422_2325, absorb),
            TwemproxyHash::Md5 => md5_words(hashed)[0],
        }))
    }

    fn weight(&self, node: &Node) -> Result<u32, Error> {
        if node.listed_weight() == 0 {
            return Err(Error::invalid_node(
                node,
                "twemproxy rejects a weight of 0; remove the node",
            ));
        }
        Ok(node.weight())
    }

    fn point_count(&self, node: &Node, totals: Totals) -> u64 {
        count_points(node.weight(), totals)
    }

    fn points(&self, node: &Node, count: usize, emit: impl FnMut(u32)) {
        generate_points(self.label_prefix(node), count, emit);
    }

    fn precedence(&self, nodes: &[Node], a: usize, b: usize) -> Ordering {
        self.sort_key(&nodes[a]).cmp(&self.sort_key(&nodes[b]))
    }
}

/// The method of [`TwemproxyModulaRing`].
#[derive(Clone, Debug)]
pub struct Modula;

impl Method for Modula {
    type Settings = Twemproxy;
    type Lookup = Slots;

    fn capabilities(_: &Twemproxy, _: &[Node]) -> Capabilities {
        Capabilities {
            down_moves_others: true,
            movement: Movement::Most,
            balance: Balance::Even,
            ..Twemproxy::CAPABILITIES
        }
    }

    #[inline]
    fn hash_key(pool: &Twemproxy, key: &[u8]) -> Option<u64> {
        pool.hash_key(key)
    }

    fn build(pool: &Twemproxy, nodes: &Members) -> Result<Slots, Error> {
        nodes.iter().try_for_each(|node| pool.weight(node).map(drop))?;
        Slots::check_count(total_weight(nodes))?;
        let mut sorted: Vec<(&Node, u32)> = nodes.iter().zip(0..).collect();
        sorted.sort_by_cached_key(|&(node, _)| pool.sort_key(node));
        let owners =
            sorted.iter().flat_map(|&(node, index)| repeat_n(index, node.weight() as usize));
        Ok(Slots::new(OwnerTable::new(nodes.len(), owners)))
    }
}
