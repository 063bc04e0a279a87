//! Envoy's and HAProxy's rules on inputs that the recordings lack, some against reference implementations.

use std::sync::Arc;

use ringlab_compat::*;
use ringlab_core::math::draw;
use twox_hash::XxHash64;

fn create_nodes(weights: impl IntoIterator<Item = u32>) -> Vec<Node> {
    let node = |(weight, i)| Node::weighted(format!("127.0.1.{i}:24100"), weight);
    weights.into_iter().zip(1..).map(node).collect()
}

fn generate_nodes(seed: u64, max_weight: u64) -> Vec<Node> {
    create_nodes((0..=seed % 12).map(|i| 1 + (draw(seed, i) % max_weight) as u32))
}

fn read_table(ring: &impl Ring, slots: u64) -> Vec<usize> {
    (0..slots).map(|slot| ring.index_hashed(slot).unwrap()).collect()
}

fn owns_keys(ring: &impl Ring) -> Vec<bool> {
    ring.shares().unwrap().iter().map(|&share| share > 0.0).collect()
}

fn create_backend(servers: &[(usize, HaproxyServer)]) -> Haproxy {
    let named = servers.iter().map(|&(i, server)| (format!("127.0.1.{i}:24100"), server));
    Haproxy { servers: Arc::new(named.collect()), ..Haproxy::default() }
}

fn fill_reference_maglev(nodes: &[Node], size: u64) -> Vec<usize> {
    let total: f64 = nodes.iter().map(|node| f64::from(node.weight())).sum();
    let shares: Vec<f64> = nodes.iter().map(|node| f64::from(node.weight()) / total).collect();
    let largest = shares.iter().copied().fold(0.0, f64::max);
    let hash = |host: usize, seed| XxHash64::oneshot(seed, nodes[host].name().as_bytes());
    let mut order: Vec<usize> = (0..nodes.len()).collect();
    order.sort_by_key(|&host| nodes[host].name());
    let (mut slots, mut thresholds) = (vec![None; size as usize], vec![0.0; nodes.len()]);
    let mut round = 0.0;
    while slots.contains(&None) {
        round += 1.0;
        for &host in &order {
            let choice = |i| (hash(host, 0) % size + i * (hash(host, 1) % (size - 1) + 1)) % size;
            if round * shares[host] >= thresholds[host]
                && let Some(free) =
                    (0..size).map(choice).find(|&slot| slots[slot as usize].is_none())
            {
                slots[free as usize] = Some(host);
                thresholds[host] += largest;
            }
        }
    }
    slots.into_iter().flatten().collect()
}

#[test]
fn envoy_maglev_matches_reference() {
    for seed in 0..120 {
        let nodes = generate_nodes(seed, [1, 3, 20, 1 << 28][seed as usize / 30]);
        for table_size in [7, 251] {
            let ring = EnvoyMaglevRing::new(Envoy { table_size, ..Envoy::default() });
            let found = read_table(&ring.with_nodes(&nodes).unwrap(), table_size.into());
            assert_eq!(found, fill_reference_maglev(&nodes, table_size.into()), "seed {seed}");
        }
    }
}

#[test]
fn envoy_panics_below_healthy_threshold() {
    let hosts_used = |cluster: &Envoy, down: usize| {
        let mut nodes = create_nodes([1; 10]);
        nodes[..down].iter_mut().for_each(|node| *node = node.clone().down());
        let ring = EnvoyRing::new(cluster.clone()).with_nodes(nodes).unwrap();
        owns_keys(&ring).into_iter().filter(|&owns| owns).count()
    };
    let threshold = |panic_threshold| Envoy { panic_threshold, ..Envoy::default() };
    assert_eq!([5, 6, 10].map(|down| hosts_used(&threshold(50), down)), [5, 10, 10]);
    assert_eq!([6, 10].map(|down| hosts_used(&threshold(0), down)), [4, 0]);
    // Eight hosts at 140% still cover the load.
    assert_eq!([2, 3].map(|down| hosts_used(&threshold(100), down)), [8, 10]);

    let first_two = Arc::new(create_nodes([1; 2]).iter().map(Node::to_string).collect());
    let draining = Envoy { draining: Arc::clone(&first_two), ..Envoy::default() };
    assert_eq!([6, 7].map(|down| hosts_used(&draining, down)), [4, 10]);
    let degraded = Envoy { degraded: first_two, ..Envoy::default() };
    assert_eq!([7, 8].map(|down| hosts_used(&degraded, down)), [3, 10]);
}

fn create_group(priority: u32, zone: &str, weight: u32, nodes: &[Node]) -> EnvoyGroup {
    let locality = Some(EnvoyLocality { zone: zone.into(), ..EnvoyLocality::default() });
    let hosts = nodes.iter().map(Node::to_string).collect();
    EnvoyGroup { priority, locality, weight: Some(weight), hosts }
}

#[test]
fn envoy_priority_health_counts_hosts_or_weights() {
    let mut nodes = create_nodes([9, 1, 1]);
    nodes[0] = nodes[0].clone().down();
    let groups = [create_group(0, "a", 1, &nodes[..2]), create_group(2, "b", 1, &nodes[2..])];
    let cluster = Envoy { groups: groups.into(), ..Envoy::default() };
    assert_eq!(cluster.priority_loads(&nodes), [70, 70, 30]);
    let weighted = Envoy { weighted_priority_health: true, ..cluster };
    assert_eq!(weighted.priority_loads(&nodes), [14, 14, 86]);
    let shares = EnvoyMaglevRing::new(weighted).with_nodes(&nodes).unwrap().shares().unwrap();
    assert_eq!(shares, [0.0, 0.14, 0.86]);
}

#[test]
fn envoy_added_host_joins_locality_of_its_zone() {
    let nodes = create_nodes([1, 1, 1]);
    let groups = [create_group(0, "a", 1, &nodes[..1]), create_group(0, "b", 1, &nodes[1..2])];
    let nodes = [nodes[0].clone(), nodes[1].clone(), nodes[2].clone().in_zone("b")];
    for (sums_locality_weights, expected) in [(false, 0.25), (true, 1.0 / 3.0)] {
        let (groups, default) = (groups.clone().into(), Envoy::default());
        let cluster = Envoy { groups, locality_weighted: true, sums_locality_weights, ..default };
        let shares = EnvoyMaglevRing::new(cluster).with_nodes(&nodes).unwrap().shares().unwrap();
        assert!((shares[2] - expected).abs() < 0.001, "{shares:?}");
    }
}

fn fill_reference_map(nodes: &[Node]) -> Vec<usize> {
    let total: i64 = nodes.iter().map(|node| i64::from(node.weight())).sum();
    let mut credits = vec![0; nodes.len()];
    let mut slots = Vec::new();
    for _ in 0..total {
        credits.iter_mut().zip(nodes).for_each(|(sum, node)| *sum += i64::from(node.weight()));
        let first_highest =
            (0..nodes.len()).min_by_key(|&i| -credits[i].div_euclid(total)).unwrap();
        credits[first_highest] -= total;
        slots.push(first_highest);
    }
    slots
}

#[test]
fn haproxy_map_matches_reference() {
    assert_eq!(fill_reference_map(&create_nodes([5, 1, 1])), [0, 0, 0, 1, 0, 0, 2]);
    for seed in 0..150 {
        let nodes = generate_nodes(seed, [2, 6, 256][seed as usize / 50]);
        let expected = fill_reference_map(&nodes);
        let ring = HaproxyMapRing::from_nodes(&nodes).unwrap();
        assert_eq!(read_table(&ring, expected.len() as u64), expected, "seed {seed}");
    }
}

#[test]
fn haproxy_numbers_servers_around_explicit_ids() {
    let id = |id| HaproxyServer { id: Some(id), ..HaproxyServer::default() };
    let numbers = create_backend(&[(2, id(20)), (7, id(3))]).numbers(&create_nodes([1; 9]));
    assert_eq!(numbers.unwrap(), [1, 20, 4, 5, 6, 7, 3, 9, 10]);
    assert!(create_backend(&[(1, id(4)), (2, id(4))]).numbers(&create_nodes([1; 2])).is_err());
}

#[test]
fn haproxy_uses_backups_only_without_active_servers() {
    let backup = HaproxyServer { backup: true, ..HaproxyServer::default() };
    let owners = |all_backups, weights: [u32; 3]| {
        let backend = Haproxy { all_backups, ..create_backend(&[(1, backup), (3, backup)]) };
        owns_keys(&HaproxyConsistentRing::new(backend).with_nodes(create_nodes(weights)).unwrap())
    };
    assert_eq!(owners(true, [1, 1, 1]), [false, true, false]);
    assert_eq!(owners(true, [1, 0, 1]), [true, false, true]);
    assert_eq!(owners(false, [1, 0, 1]), [true, false, false]);
    assert_eq!(owners(false, [0, 0, 1]), [false, false, true]);
}

#[test]
fn invalid_settings_are_rejected() {
    let ring = |cluster| EnvoyRing::new(cluster).with_nodes(["a", "b"]).map(drop);
    let maglev = |table_size| {
        EnvoyMaglevRing::new(Envoy { table_size, ..Envoy::default() }).with_nodes(["a"]).map(drop)
    };
    let hash_keys = Arc::new([("a".into(), "b".into())].into());
    let results = [
        (ring(Envoy { minimum_ring_size: 0, ..Envoy::default() }), "minimum_ring_size \"0\""),
        (ring(Envoy { maximum_ring_size: 100, ..Envoy::default() }), "which is 100"),
        (ring(Envoy { hash_keys, ..Envoy::default() }), "both hashed as \"b\""),
        (maglev(1000), "such as 1009"),
        (maglev(5_000_077), "such as 5000011"),
        (EnvoyRing::from_nodes([("a", 0)]).map(drop), "weight of 0"),
        (EnvoyRing::from_nodes(create_nodes([u32::MAX, 1])).map(drop), "add up to"),
        (HaproxyMapRing::from_nodes([("a", 257)]).map(drop), "0 to 256"),
    ];
    for (result, cause) in results {
        assert!(result.unwrap_err().to_string().contains(cause), "{cause}");
    }
}
