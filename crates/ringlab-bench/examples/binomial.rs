//! Compares an algorithm that ringlab does not ship with those that it does:
//!
//! ```sh
//! cargo run --release --package ringlab-bench --example binomial
//! ```
//!
//! The algorithm is BinomialHash (Coluzzi et al., arXiv:2406.19836).

use ringlab_bench::{
    BenchmarkConfig, Implementation,
    ringlab_core::{Balance, BucketRing, Buckets, Capabilities, Movement, Tier, math},
    run_default_benchmark,
};

fn main() -> anyhow::Result<()> {
    let binomial = Implementation::from_ring("binomial", BucketRing::<BinomialHash>::default());
    let print_progress = |stage: &str| eprintln!("{stage}");
    let output = run_default_benchmark(BenchmarkConfig::default(), [binomial], &print_progress)?;
    println!("{}\nSee {}", output.summary, output.save("results/binomial")?.display());
    Ok(())
}

#[derive(Clone)]
struct BinomialHash {
    bucket_count: u64,
}

impl Buckets for BinomialHash {
    // The bounded retries leave the highest buckets slightly short. Declare `Balance::Even`
    // instead, and the report says at which node counts the measurements contradict it.
    const CAPABILITIES: Capabilities = Capabilities::new(Movement::MinimalAtEnd, Balance::Close);

    fn new(count: u32, _: Tier) -> Self {
        Self { bucket_count: count.max(1).into() }
    }

    fn bucket(&self, hash: u64) -> u32 {
        const MAX_RETRY_COUNT: usize = 4;
        let mask = self.bucket_count.next_power_of_two() - 1;
        let first_choice = relocate_in_level(hash & mask, hash);
        if first_choice < self.bucket_count {
            return first_choice as u32;
        }
        let mut retry_hash = hash;
        for _ in 0..MAX_RETRY_COUNT {
            retry_hash = derive_hash(retry_hash, mask);
            match relocate_in_level(retry_hash & mask, retry_hash) {
                bucket if bucket <= mask / 2 => break,
                bucket if bucket < self.bucket_count => return bucket as u32,
                _ => {}
            }
        }
        relocate_in_level(hash & (mask >> 1), hash) as u32
    }
}

/// Returns a pseudorandom bucket with the same highest set bit as `bucket`.
fn relocate_in_level(bucket: u64, hash: u64) -> u64 {
    if bucket < 2 {
        return bucket;
    }
    let level_start = 1 << bucket.ilog2();
    level_start + (derive_hash(hash, level_start) & (level_start - 1))
}

fn derive_hash(hash: u64, index: u64) -> u64 {
    math::mix(hash ^ math::draw(0, index))
}

#[test]
fn growth_remaps_keys_only_to_the_new_bucket() {
    for count in 1..40 {
        let [before, after] = [count, count + 1].map(BinomialHash::with_count);
        let hashes = (0..2000).map(|index| math::draw(1, index));
        let remapped = hashes.filter(|&hash| before.bucket(hash) != after.bucket(hash));
        let targets: Vec<u32> = remapped.map(|hash| after.bucket(hash)).collect();
        assert!(!targets.is_empty() && targets.iter().all(|&bucket| bucket == count), "{count}");
    }
}
