//! The rehashing rule of `docs/placement/fallbacks.md`.

use ringlab_catalog::AnyRing;
use ringlab_core::{
    KeyHasher, Ring, Xxh3,
    math::{draw, mix},
};

#[test]
fn rings_without_replicas_or_points_fall_back_by_rehashing() {
    let names: Vec<String> = (0..37).map(|i| format!("caché-{i}:11211")).collect();
    for algorithm in
        ["jump", "jumpback", "memento", "flip", "anchor", "dx", "modulo", "maglev", "kafka-murmur2"]
    {
        let ring = algorithm.parse::<AnyRing>().unwrap().with_nodes(&names).unwrap();
        for key in (0..20).map(|i| format!("user:{i}")) {
            let hash = ring.hash_key(key.as_bytes()).unwrap();
            let hashes = [hash].into_iter().chain((0..64).map(|i| draw(hash, i)));
            let rehashed = hashes.map(|hash| ring.get_hashed(hash).unwrap().name());
            let mut by_name_hash: Vec<&str> = names.iter().map(String::as_str).collect();
            by_name_hash.sort_by_key(|name| mix(hash ^ Xxh3.hash(name.as_bytes())));
            let mut expected = Vec::new();
            for name in rehashed.chain(by_name_hash) {
                if !expected.contains(&name) {
                    expected.push(name);
                }
            }
            let actual: Vec<&str> = ring.fallbacks(&key).map(|node| node.name()).collect();
            assert_eq!(actual, expected, "{algorithm}");
        }
    }
}
