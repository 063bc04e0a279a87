use std::cmp::Ordering;

use ringlab_core::{Balance, Capabilities, Crc32, KeyHasher, Movement, Node};
use ringlab_vnode::{Circle, Layout, PointRing, Rank, Totals};

use super::upstream::{MAX_TRIES, find_only_server_up};

/// nginx's `hash $key consistent`.
///
/// A node's name is the address of its `server` line as written, so `10.0.0.1` and `10.0.0.1:80`
/// differ. The node listed first owns a shared position. nginx uses round robin, and the owner is
/// `None`, for the empty key and for one that meets 21 points in a row whose servers are
/// [down](Node::down).
///
/// nginx documents it as agreeing with Perl's `Cache::Memcached::Fast` at 160 `ketama_points`. It
/// is called ketama there, but agrees with neither libmemcached nor twemproxy, which use MD5.
pub type NginxConsistentRing = PointRing<NginxConsistent>;

/// The layout of [`NginxConsistentRing`].
#[derive(Clone, Debug, Default)]
pub struct NginxConsistent(Crc32);

fn split_host_port(address: &str) -> (&str, &str) {
    if let Some((scheme, path)) = address.split_once(':')
        && scheme.eq_ignore_ascii_case("unix")
    {
        return (path, "");
    }
    let is_port = |&(_, port): &(&str, &str)| port.bytes().all(|byte| byte.is_ascii_digit());
    address.rsplit_once(':').filter(is_port).unwrap_or((address, ""))
}

/// nginx keeps one point for each position, so a position that a down server won is skipped.
fn find_next_server_up(circle: &Circle<u32>, rank: Rank, nodes: &[Node]) -> Option<usize> {
    let mut previous = None;
    let is_kept =
        |&rank: &Rank| previous.replace(circle.position(rank)) != Some(circle.position(rank));
    let mut tried =
        circle.ranks_from(rank).filter(is_kept).take(MAX_TRIES).filter_map(|r| circle.owner(r));
    tried.find(|&owner| !nodes[owner].is_down()).or_else(|| find_only_server_up(nodes))
}

impl Layout for NginxConsistent {
    type Position = u32;

    const CAPABILITIES: Capabilities =
        Capabilities { weights: true, ..Capabilities::new(Movement::Minimal, Balance::Close) };

    const KEEPS_HIDDEN_POINTS: bool = false;

    #[inline]
    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        (!key.is_empty()).then(|| self.0.hash(key))
    }

    fn point_count(&self, node: &Node, _: Totals) -> u64 {
        160 * u64::from(node.listed_weight())
    }

    fn points(&self, node: &Node, count: usize, mut emit: impl FnMut(u32)) {
        let (host, port) = split_host_port(node.name());
        let mut address = crc32fast::Hasher::new();
        address.update(&[host.as_bytes(), &[0], port.as_bytes()].concat());
        let mut point = 0u32;
        for _ in 0..count {
            let mut chained = address.clone();
            chained.update(&point.to_le_bytes());
            point = chained.finalize();
            emit(point);
        }
    }

    fn precedence(&self, _: &[Node], a: usize, b: usize) -> Ordering {
        a.cmp(&b)
    }

    #[inline(always)]
    fn owner_while_down(&self, circle: &Circle<u32>, rank: Rank, nodes: &[Node]) -> Option<usize> {
        let owner = circle.owner(rank)?;
        if nodes.get(owner)?.is_down() {
            find_next_server_up(circle, rank, nodes)
        } else {
            Some(owner)
        }
    }
}
