//! Tests what the conformance suite omits: errors, large skewed zones, and rings with no fast path.

use ringlab_core::{Capabilities, Tier};
use ringlab_rendezvous::RendezvousRing;
use ringlab_slots::SlotRing;
use ringlab_vnode::VnodeRing;
use ringlab_zones::{Error, Node, Ring, Zoned};

fn make_cluster(zone_sizes: &[usize], weights: u32) -> Vec<Node> {
    let zones = zone_sizes.iter().enumerate().flat_map(|(zone, &size)| vec![zone; size]);
    let node = |(zone, i)| {
        Node::weighted(format!("db-{i}"), 1 + i % weights).in_zone(format!("rack-{zone}"))
    };
    zones.zip(0..).map(node).collect()
}

fn list_replicas(ring: &impl Ring, key: &[u8], count: usize) -> Vec<u32> {
    let mut indices = vec![0; count];
    let written_count = ring.copies(key, &mut indices).unwrap();
    indices[..written_count].to_vec()
}

/// Implements the placement rule literally.
fn compute_expected(plain: &impl Ring, key: &[u8]) -> Vec<u32> {
    let order = list_replicas(plain, key, plain.nodes().len());
    let zone = |index: u32| plain.nodes()[index as usize].zone();
    let round =
        |rank: usize| order[..rank].iter().filter(|&&i| zone(i) == zone(order[rank])).count();
    let mut ranks: Vec<usize> = (0..order.len()).collect();
    ranks.sort_by_cached_key(|&rank| round(rank));
    ranks.into_iter().map(|rank| order[rank]).collect()
}

/// A third-party ring that has replicas and implements only the required methods.
#[derive(Default)]
struct MinimalRing(RendezvousRing);

impl Ring for MinimalRing {
    fn capabilities(&self) -> Capabilities {
        self.0.capabilities()
    }

    fn nodes(&self) -> &[Node] {
        self.0.nodes()
    }

    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        self.0.set_nodes(nodes)
    }

    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        self.0.hash_key(key)
    }

    fn index_hashed(&self, hash: u64) -> Option<usize> {
        self.0.index_hashed(hash)
    }

    fn copies_hashed(&self, hash: u64, indices: &mut [u32]) -> Result<usize, Error> {
        self.0.copies_hashed(hash, indices)
    }

    fn memory_bytes(&self) -> usize {
        self.0.memory_bytes()
    }
}

#[test]
fn replicas_follow_the_rule_on_any_boxed_ring() {
    let rings: [Box<dyn Ring>; 4] = [
        Box::new(VnodeRing::default()),
        Box::new(RendezvousRing::default()),
        Box::new(SlotRing::with_table_size(1024).unwrap()),
        Box::new(MinimalRing::default()),
    ];
    let shapes: [&[usize]; 7] =
        [&[5], &[1, 1], &[30, 1], &[20, 20, 1], &[4; 6], &[3; 11], &[2; 20]];
    for ring in rings {
        let mut ring = Zoned::new(ring).unwrap();
        for nodes in
            shapes.iter().flat_map(|sizes| [make_cluster(sizes, 1), make_cluster(sizes, 3)])
        {
            ring.set_nodes(nodes).unwrap();
            for key in (0..50u64).map(u64::to_le_bytes) {
                let all = compute_expected(ring.inner(), &key);
                for count in [0, 1, 2, 3, 4, 8, 9, 16, 17, 50] {
                    assert_eq!(list_replicas(&ring, &key, count), all[..count.min(all.len())]);
                }
            }
        }
    }
}

#[test]
fn simd_search_follows_the_rule_at_every_level_with_skewed_weights() {
    for sizes in [&[2, 2, 2][..], &[40, 2], &[20, 3, 1, 1]] {
        for skew in [0, 1, 5] {
            let skewed = |(node, i): (Node, u32)| node.with_weight(1 << (i % 6 * skew));
            let nodes = make_cluster(sizes, 1).into_iter().zip(0..).map(skewed);
            let mut ring = Zoned::<RendezvousRing>::from_nodes(nodes).unwrap();
            for (tier, first_key) in Tier::ALL.into_iter().zip((0u64..).step_by(200)) {
                ring.set_tier(tier);
                for key in (first_key..first_key + 200).map(u64::to_le_bytes) {
                    let expected = compute_expected(ring.inner(), &key);
                    assert_eq!(list_replicas(&ring, &key, 14), expected[..expected.len().min(14)]);
                }
            }
        }
    }
}

#[test]
fn replicas_follow_the_rule_in_large_skewed_zones() {
    let shapes = [
        vec![1, 1, 1, 397],
        vec![300, 70, 16, 3, 1],
        [vec![200], vec![1; 70]].concat(),
        [vec![900], vec![1; 260]].concat(),
    ];
    let rings: [Box<dyn Ring>; 2] =
        [Box::new(VnodeRing::with_vnodes(20).unwrap()), Box::new(RendezvousRing::default())];
    for ring in rings {
        let mut ring = Zoned::new(ring).unwrap();
        for nodes in
            shapes.iter().flat_map(|sizes| [make_cluster(sizes, 1), make_cluster(sizes, 3)])
        {
            ring.set_nodes(nodes).unwrap();
            for key in (0..20u64).map(u64::to_le_bytes) {
                let all = compute_expected(ring.inner(), &key);
                assert!(ring.fallbacks(key).eq(all.iter().map(|&i| &ring.nodes()[i as usize])));
                for count in [4, 5, 8, 12, 16, 80] {
                    assert_eq!(list_replicas(&ring, &key, count), all[..count]);
                }
            }
        }
    }
}

#[test]
fn node_without_zone_is_rejected_by_name() {
    let mut ring = Zoned::<VnodeRing>::from_nodes(make_cluster(&[2, 2], 1)).unwrap();
    let results = [
        ring.add(Node::new("zoneless")),
        ring.set_nodes(vec![Node::new("zoneless")]),
        ring.sync_nodes(vec![Node::new("zoneless").in_zone("")]),
        Zoned::new(VnodeRing::from_nodes(["zoneless"]).unwrap()).map(drop),
    ];
    for result in results {
        assert!(result.unwrap_err().to_string().contains("\"zoneless\" has no zone"));
    }
    assert_eq!(ring.nodes(), make_cluster(&[2, 2], 1));
}
