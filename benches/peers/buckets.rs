//! Jump hash, JumpBackHash and FlipHash, whose peers must give the same owners.

use std::hint::black_box;

use anyhow::Result;
use jumphash::CustomJumpHasher;
use ringlab_core::Ring;
use ringlab_jump::{FlipRing, JumpBackRing, JumpRing};

use crate::{
    adapters::{PassThrough, SplitMix, xxh3},
    comparison::Measurement,
    fixture::{Fixture, to_lookup_fn},
};

pub(crate) fn bench_jump(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let ring = JumpRing::from_nodes(&fixture.nodes)?;
    let (count, oracle) = (black_box(fixture.node_count as u32), to_lookup_fn(&ring));
    fixture.compare_at_each_simd_level(("jump", "jump"), &ring, |mode| {
        let hasher = CustomJumpHasher::new(PassThrough::default());
        vec![
            fixture.time_lookups("jump-consistent-hash", mode, oracle, move |key| {
                jump_consistent_hash::hash(xxh3(key), count as usize).into()
            }),
            fixture.time_lookups("jumpch", mode, oracle, move |key| {
                jumpch::hash(xxh3(key), count).into()
            }),
            fixture.time_lookups("jumphash", mode, oracle, move |key| {
                hasher.slot(&xxh3(key), count).into()
            }),
        ]
    })
}

pub(crate) fn bench_jumpback(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let ring = JumpBackRing::from_nodes(&fixture.nodes)?;
    let count = black_box(fixture.node_count as u32);
    fixture.compare_at_each_simd_level(("jumpback", "jumpback"), &ring, |mode| {
        vec![fixture.time_lookups("jump-back-hash", mode, to_lookup_fn(&ring), move |key| {
            jump_back_hash::bucket(&mut SplitMix::new(xxh3(key)), count).into()
        })]
    })
}

pub(crate) fn bench_flip(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let ring = FlipRing::from_nodes(&fixture.nodes)?;
    let last_bucket = black_box(fixture.node_count as u64 - 1);
    fixture.compare_at_each_simd_level(("flip", "flip"), &ring, |mode| {
        vec![fixture.time_lookups("fliphash", mode, to_lookup_fn(&ring), move |key| {
            fliphash::fliphash_64(xxh3(key), ..=last_bucket)
        })]
    })
}
