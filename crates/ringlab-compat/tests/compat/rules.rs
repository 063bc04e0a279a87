//! The programs' rules on inputs that the recordings lack.

use std::sync::Arc;

use ringlab_compat::*;

fn generate_keys() -> impl Iterator<Item = Vec<u8>> {
    (0..3000).map(|i| format!("/é/{}/{i}", "x".repeat(i % 300)).into_bytes())
}

fn create_servers(count: usize, is_down: impl Fn(usize) -> bool) -> Vec<Node> {
    let server = |i: usize| Node::weighted(format!("10.0.0.{i}:80"), 1 + i as u32 % 3);
    (0..count).map(|i| if is_down(i) { server(i).down() } else { server(i) }).collect()
}

#[test]
fn keys_that_a_program_does_not_hash_have_no_owner() {
    let names = ["a", "b"];
    assert_eq!(NginxConsistentRing::from_nodes(names).unwrap().get(b""), None);
    assert_eq!(NginxPlainRing::from_nodes(names).unwrap().get(b""), None);
    assert_eq!(GoCrc32Ring::from_nodes(names).unwrap().get(b""), None);
    assert_eq!(KafkaCrc32Ring::from_nodes(names).unwrap().get(b""), None);
    assert!(JavaFnvRing::from_nodes(names).unwrap().get(b"").is_some());

    let memcached = TwemproxyRing::from_nodes(names).unwrap();
    assert!(memcached.get([b'k'; 250]).is_some());
    assert_eq!(memcached.get([b'k'; 251]), None);
    let redis = TwemproxyRing::new(Twemproxy { redis: true, ..Twemproxy::default() });
    assert!(redis.with_nodes(names).unwrap().get([b'k'; 251]).is_some());
}

#[test]
fn nginx_plain_rehashes_past_down_server() {
    let nodes = create_servers(12, |i| i > 1);
    let slots: Vec<&Node> =
        nodes.iter().flat_map(|n| vec![n; n.listed_weight() as usize]).collect();
    let ring = NginxPlainRing::from_nodes(&nodes).unwrap();
    for key in generate_keys() {
        let mut sum = 0;
        let mut tries = (0..21).map(|retry| {
            let prefix = if retry == 0 { String::new() } else { retry.to_string() };
            sum += (crc32fast::hash(&[prefix.as_bytes(), &key].concat()) >> 16) as usize & 0x7FFF;
            slots[sum % slots.len()]
        });
        assert_eq!(ring.get(&key), tries.find(|server| !server.is_down()));
    }
    assert!(generate_keys().any(|key| ring.get(&key).is_none()));
}

#[test]
fn nginx_consistent_skips_down_server() {
    let mut without = NginxConsistentRing::from_nodes(create_servers(5, |_| false)).unwrap();
    without.remove("10.0.0.2:80").unwrap();
    let down = NginxConsistentRing::from_nodes(create_servers(5, |i| i == 2)).unwrap();
    assert!(generate_keys().all(|key| down.get(&key) == without.get(&key)));

    let two_up = NginxConsistentRing::from_nodes(create_servers(30, |i| i > 1)).unwrap();
    assert!(generate_keys().any(|key| two_up.get(&key).is_none()));
    let one_up = NginxConsistentRing::from_nodes(create_servers(30, |i| i > 0)).unwrap();
    assert!(generate_keys().all(|key| one_up.index(&key) == Some(0)));
}

#[test]
fn nginx_drops_colliding_points_even_if_owner_is_down() {
    // These two addresses have the same host and port text, and so the same points.
    let nodes = [Node::new("unix:app").down(), Node::new("UNIX:app"), "b:1".into(), "c:1".into()];
    let ring = NginxConsistentRing::from_nodes(nodes).unwrap();
    assert_eq!(ring.shares().unwrap()[..2], [0.0, 0.0]);
}

#[test]
fn ketama_loses_a_digest_where_single_precision_rounds_down() {
    let loses = |&count: &usize| {
        let ring = LibmemcachedRing::from_nodes((0..count).map(|i| format!("h{i}:11211")));
        ring.unwrap().circle().len() == 156 * count
    };
    assert_eq!((1..=100).filter(loses).collect::<Vec<_>>(), [25, 47, 50, 55, 61, 71, 94, 100]);
}

#[test]
fn weight_zero_is_one_to_libmemcached_and_rejected_by_twemproxy() {
    let shares = |weight| LibmemcachedRing::from_nodes([("a", weight), ("b", 1)]).unwrap().shares();
    assert_eq!(shares(0), shares(1));
    assert!(matches!(TwemproxyRing::from_nodes([("a", 0)]), Err(Error::InvalidNode { .. })));
}

#[test]
fn twemproxy_hashes_the_first_tag_that_is_not_empty() {
    let plain = TwemproxyRing::default();
    let tagged = TwemproxyRing::new(Twemproxy { hash_tag: Some(*b"{}"), ..Twemproxy::default() });
    let cases = [("x{a}{b}", "a"), ("a{}{b}", "a{}{b}"), ("{{a}}", "{a"), ("}a{", "}a{")];
    for (key, hashed) in cases {
        assert_eq!(tagged.hash_key(key.as_bytes()), plain.hash_key(hashed.as_bytes()), "{key}");
    }
    assert_eq!(plain.hash_key("é".as_bytes()), Some(0xB4CC_3001));
}

#[test]
fn an_address_drops_the_default_port_and_an_alias_keeps_it() {
    let shares = |pool, name| TwemproxyRing::new(pool).with_nodes([name, "b"]).unwrap().shares();
    let aliased =
        Twemproxy { aliases: Arc::new(["a:11211".into()].into()), ..Twemproxy::default() };
    assert_eq!(shares(Twemproxy::default(), "a:11211"), shares(Twemproxy::default(), "a"));
    assert_ne!(shares(aliased, "a:11211"), shares(Twemproxy::default(), "a"));
}

#[test]
fn ip_hash_takes_an_address_as_text_or_as_bytes() {
    let ring = NginxIpHashRing::default();
    for same in [&b"192.0.2.200"[..], b"192.0.2.7:5555", &[192, 0, 2, 7]] {
        assert_eq!(ring.hash_key(same), ring.hash_key(b"192.0.2.7"));
    }
    assert_eq!(ring.hash_key(b"[::1]:80"), ring.hash_key(&1u128.to_be_bytes()));
    assert_ne!(ring.hash_key(b"2001:db8::1"), ring.hash_key(b"2001:db8::2"));
}
