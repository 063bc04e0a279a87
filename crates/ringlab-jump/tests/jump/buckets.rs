//! Jump, JumpBackHash and FlipHash against other implementations and the references.

use ringlab_core::math::draw;
use ringlab_jump::*;
use serde_json::{Value, from_value};

use crate::references::{self, JUMP_MULTIPLIER as MULTIPLIER};

fn read_vectors(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("tests/vectors/{name}.json")).unwrap()).unwrap()
}

/// Checks one key at a time and a batch, at every SIMD level of this CPU.
fn assert_buckets<B: Buckets>(count: u32, hashes: &[u64], expected: &[u32]) {
    for tier in Tier::available() {
        let buckets = B::new(count, tier);
        let mut batch = vec![0; hashes.len()];
        buckets.bucket_batch(hashes, &mut batch);
        assert_eq!(batch, expected, "{count} buckets, {tier:?}");
        assert!(hashes.iter().map(|&hash| buckets.bucket(hash)).eq(batch), "{count}, {tier:?}");
    }
}

fn assert_matches_reference<B: Buckets>(reference: fn(u64, u32) -> u32) {
    let around_powers = (2..31).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
    for count in (1..20).chain(around_powers).chain([1000, 10_000, i32::MAX as u32, u32::MAX]) {
        let hashes: Vec<u64> = (0..2000).map(|i| draw(count.into(), i)).collect();
        let expected: Vec<u32> = hashes.iter().map(|&hash| reference(hash, count)).collect();
        assert_buckets::<B>(count, &hashes, &expected);
    }
}

#[test]
fn jump_matches_the_recordings() {
    for count in [2, 10, 1000] {
        let placements = read_vectors(&format!("{count}-buckets"))["placements"].take();
        let ring = JumpRing::from_nodes((0..count).map(|i| i.to_string())).unwrap();
        for (key, node) in from_value::<Vec<(String, String)>>(placements).unwrap() {
            assert_eq!(ring.get_hashed(key.parse().unwrap()).unwrap().name(), node);
        }
    }
    let rows: Vec<(String, u32, u32, u32)> =
        from_value(read_vectors("jump.buckets")["rows"].take()).unwrap();
    for (key, count, paper, _guava) in rows {
        assert_buckets::<Jump>(count, &[key.parse().unwrap(); 40], &[paper; 40]);
    }
}

#[test]
fn jump_matches_the_reference() {
    assert_matches_reference::<Jump>(references::jump);
}

#[test]
fn jump_rounds_like_the_reference_at_and_near_integers() {
    // Newton's method, modulo 2⁶⁴.
    let inverse = (0..5)
        .fold(MULTIPLIER, |x, _| x.wrapping_mul(2u64.wrapping_sub(MULTIPLIER.wrapping_mul(x))));
    let step_back = |state: u64| state.wrapping_sub(1).wrapping_mul(inverse);
    // These divide the second step. From bucket 48, floating point makes 49 × (64 / 49) below 64.
    let divisors = [1, 1 << 12, 1 << 30, 3 << 29, 5 << 28, 49 << 25];
    for divisor in divisors.into_iter().flat_map(|exact: u64| [exact, exact + 1]) {
        let second_state = |i| (divisor - 1) << 33 | draw(divisor, i) >> 31;
        let hashes: Vec<u64> = (0..20_000).map(|i| step_back(step_back(second_state(i)))).collect();
        for count in [4, 64, 1 << 20] {
            let expected: Vec<u32> =
                hashes.iter().map(|&hash| references::jump(hash, count)).collect();
            assert_buckets::<Jump>(count, &hashes, &expected);
        }
    }
}

#[test]
fn jumpback_matches_the_published_outputs() {
    // From the jump-back-hash crate, version 0.1.0.
    let hashes = [0, 1, 256, 0x0123_4567_89AB_CDEF, u64::MAX];
    assert_buckets::<JumpBack>(2, &hashes, &[0, 1, 0, 0, 1]);
    assert_buckets::<JumpBack>(10, &hashes, &[7, 5, 9, 3, 7]);
    assert_buckets::<JumpBack>(100, &hashes, &[25, 33, 33, 23, 73]);
    assert_buckets::<JumpBack>(1024, &hashes, &[313, 492, 513, 519, 288]);
    assert_buckets::<JumpBack>(1025, &hashes, &[313, 492, 513, 519, 288]);
    assert_buckets::<JumpBack>(1_000_000, &hashes, &[567_353, 667_116, 446_977, 407_559, 863_264]);
    // From hash4j's README.
    let hashes = [0x7F74_87EE_708C_8A96, 0x6265_648F_BC79_7F25, 0x85EF_23A0_B545_D53B];
    assert_buckets::<JumpBack>(2, &hashes, &[1, 0, 0]);
    assert_buckets::<JumpBack>(3, &hashes, &[1, 0, 2]);
}

#[test]
fn jumpback_matches_the_reference() {
    assert_matches_reference::<JumpBack>(references::jumpback);
}

#[test]
fn flip_matches_the_reference() {
    assert_matches_reference::<Flip>(references::flip);
}

#[test]
fn flip_matches_the_fliphash_crate() {
    assert_matches_reference::<Flip>(|hash, count| {
        fliphash::fliphash_64(hash, ..=u64::from(count) - 1) as u32
    });
}

#[test]
fn last_node_takes_the_index_of_a_removed_node() {
    let mut ring = JumpRing::from_nodes(["a", "b", "c", "d"]).unwrap();
    ring.remove("b").unwrap();
    assert_eq!(ring.nodes(), ["a", "d", "c"].map(Node::new));
}
