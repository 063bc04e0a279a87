//! The `hash` setting. Its values decide placement, so these answers must never change.

use ringlab_catalog::{
    Algorithm, AnyRing, KeyHash, KeyHasher, NO_OWNER, Ring, Setting, Spec, Wrap,
};

const PANGRAM: &str = "The quick brown fox jumps over the lazy dog";

fn build_ring(spec: &Spec) -> AnyRing {
    spec.ring().with_nodes((0..8).map(|shard| format!("db-{shard}"))).unwrap()
}

fn list_specs(hash: KeyHash) -> impl Iterator<Item = Spec> {
    let algos = Algorithm::all().filter(|algo| algo.program.is_none());
    algos.map(move |algo| Spec::new(algo).with(Setting::HASH, hash.word()).unwrap())
}

#[test]
fn each_hash_matches_its_published_check_values() {
    let cases = [
        ("xxh3", "", 0x2D06_8005_38D3_94C2),
        ("crc32", "123456789", 0xCBF4_3926),
        ("crc32", PANGRAM, 0x414F_A339),
        ("fnv1a", "", 0xCBF2_9CE4_8422_2325),
        ("fnv1a", "foobar", 0x8594_4171_F739_67E8),
        ("md5", "", 0xD41D_8CD9_8F00_B204_u64.swap_bytes()),
        ("md5", PANGRAM, 0x9E10_7D9D_372B_B682_u64.swap_bytes()),
        ("murmur3", "test", 0xBA6B_D213),
        ("murmur3", PANGRAM, 0x2E4F_F723),
        ("identity", "0", 0),
        ("identity", "007", 7),
        ("identity", "18446744073709551615", u64::MAX),
    ];
    for (word, key, expected) in cases {
        let ring: AnyRing = format!("modulo:hash={word}").parse().unwrap();
        assert_eq!(ring.hash_key(key.as_bytes()), Some(expected), "{word} of {key:?}");
    }
}

#[test]
fn modulo_with_identity_is_the_remainder_of_the_id() {
    let ring = build_ring(&"modulo:hash=identity".parse().unwrap());
    for id in (0..100).chain([u64::MAX]) {
        assert_eq!(ring.index(id.to_string().as_bytes()), Some((id % 8) as usize));
    }
}

#[test]
fn identity_gives_no_owner_to_a_key_that_is_not_a_decimal_integer() {
    let keys = ["", "-1", "+1", " 1", "1\r", "1.0", "0x10", "user:1", "18446744073709551616", "١"];
    for spec in list_specs(KeyHash::Identity) {
        let ring = build_ring(&spec);
        for key in keys.map(str::as_bytes) {
            let mut indices = [0; 2];
            ring.index_batch(&[key, b"1"], &mut indices);
            assert_eq!(indices, [NO_OWNER, ring.index(b"1").unwrap() as u32], "{spec}");
            assert_eq!((ring.get(key), ring.fallbacks(key).count()), (None, 0), "{spec}");
            assert_eq!(ring.copies(key, &mut indices).unwrap_or(0), 0, "{spec}");
        }
    }
}

#[test]
fn every_algorithm_uses_every_hash_and_reaches_every_node() {
    let keys = (0..2000).map(|i| ringlab_core::math::draw(1, i).to_string());
    for hash in KeyHash::ALL {
        // With one point per node, an arc can be too short for any key.
        for spec in list_specs(hash).filter(|spec| !spec.algo().is_preset) {
            let ring = build_ring(&spec);
            assert_eq!((spec.key_hash(), spec.hash_name()), (Some(hash), hash.name().into()));
            assert_eq!(ring.hash_key(b"42"), hash.hash_key(b"42"), "{spec}");
            let mut key_counts = [0; 8];
            keys.clone().for_each(|key| key_counts[ring.index(key.as_bytes()).unwrap()] += 1);
            // FNV-1a clusters similar names, which starves multi-probe's nodes.
            let minimum = u32::from(!spec.algo().has_setting(Setting::PROBES));
            assert!(key_counts.iter().all(|&count| count >= minimum), "{spec}: {key_counts:?}");
        }
    }
}

#[test]
fn node_names_use_the_hash_except_under_identity() {
    let compute_shares = |text: &str| build_ring(&text.parse().unwrap()).shares();
    assert_eq!(compute_shares("vnode:hash=identity"), compute_shares("vnode"));
    assert_ne!(compute_shares("vnode:hash=crc32"), compute_shares("vnode"));
}

#[test]
fn wrapped_rings_and_custom_hashers_are_honoured() {
    struct HashOfSeven;
    impl Wrap for HashOfSeven {
        type Output = Option<u64>;

        fn wrap<R: Ring>(ring: R) -> Option<u64> {
            ring.hash_key(b"7")
        }
    }
    for text in ["jump", "jump:hash=identity", "kafka-murmur2"] {
        let spec: Spec = text.parse().unwrap();
        assert_eq!(spec.wrap_ring::<HashOfSeven>(), spec.ring().hash_key(b"7"), "{text}");
    }
    let spec: Spec = "jump:hash=md5".parse().unwrap();
    assert_eq!(spec.ring_with_hasher(KeyHash::Identity).hash_key(b"7"), Some(7));
}

#[test]
fn other_programs_name_their_own_hash() {
    let cases = [
        ("nginx-consistent", "CRC-32"),
        ("envoy-ring:function=murmur_hash_2", "XXH64"),
        ("haproxy-consistent", "HAProxy's sdbm with avalanche"),
        ("haproxy-map:function=djb2", "HAProxy's djb2"),
    ];
    for (text, expected) in cases {
        let spec: Spec = text.parse().unwrap();
        assert_eq!((spec.key_hash(), spec.hash_name()), (None, expected.into()));
    }
    for algo in Algorithm::all().filter(|algo| algo.program != Some("HAProxy")) {
        assert!(!Spec::new(algo).hash_name().contains("HAProxy"), "{algo} has no hash name");
    }
}
