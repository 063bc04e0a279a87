//! The effect of the hash function on balance, for keys and node names with patterns.

use std::hash::{BuildHasher, Hasher};

use anyhow::Result;
use rayon::prelude::*;
use ringlab_catalog::{KeyHash, Spec};
use ringlab_core::{KeyHasher, Node, Ring, math::draw};
use ringlab_measure::{Placement, Quantiles, sample, sample::Keys};
use ringlab_report::{
    Report,
    chart::{Body, Chart, Grid, GridCell},
    format::{self, count},
};
use serde::Serialize;

use super::context::Context;
use crate::{captions::format_load, config::BenchmarkConfig};

const NODE_COUNT: usize = 32;
const TRIAL_COUNT: usize = 3;

/// The first four, and multiprobe, which also takes its positions straight from the hash.
const ALGORITHMS: [&str; 5] = ["vnode", "jump", "rendezvous", "modulo", "multiprobe"];

/// A standard deviation of this many times the one under XXH3 is far beyond noise.
const DEGRADATION_THRESHOLD: f64 = 1.75;

struct Pattern {
    name: &'static str,
    /// Takes the seed and the key's index.
    generate_key: fn(u64, u64) -> String,
    /// Takes the seed and the node count.
    generate_nodes: fn(u64, usize) -> Vec<Node>,
}

const PATTERNS: [Pattern; 5] = [
    Pattern {
        name: "numbers",
        generate_key: |_, i| i.to_string(),
        generate_nodes: sample::cluster,
    },
    Pattern {
        name: "shared prefix",
        generate_key: |_, i| format!("tenant-0042:session:profile:{i:08}"),
        generate_nodes: sample::cluster,
    },
    Pattern { name: "UUIDs", generate_key: generate_uuid, generate_nodes: sample::cluster },
    Pattern {
        name: "URL paths",
        generate_key: |_, i| format!("/shop/{}/item/{}/photo-{}.jpg", i / 4000, i / 8 % 500, i % 8),
        generate_nodes: sample::cluster,
    },
    Pattern {
        name: "serial node names",
        generate_key: generate_uuid,
        generate_nodes: generate_serial_nodes,
    },
];

fn generate_uuid(seed: u64, index: u64) -> String {
    let (high, low) = (draw(seed, 2 * index), draw(seed, 2 * index + 1));
    let (time_low, time_mid, time_high) = (high >> 32, (high >> 16) % (1 << 16), high % (1 << 12));
    let (clock, node) = (0x8000 | low >> 50, low % (1 << 48));
    format!("{time_low:08x}-{time_mid:04x}-4{time_high:03x}-{clock:04x}-{node:012x}")
}

/// Returns names that differ only in their last digits, as a StatefulSet's pods do.
fn generate_serial_nodes(seed: u64, node_count: usize) -> Vec<Node> {
    (0..node_count)
        .map(|index| Node::new(format!("cache-{:04x}-{index:02}", seed as u16)))
        .collect()
}

#[derive(Clone)]
enum HashFunction {
    Portable(KeyHash),
    /// Its output differs between builds even with fixed seeds, so it must never place real keys.
    AHash(ahash::RandomState),
}

impl HashFunction {
    /// Returns the functions to compare, the baseline first.
    fn list_all() -> [Self; 4] {
        let [xxh3, crc32, fnv] =
            [KeyHash::Xxh3, KeyHash::Crc32, KeyHash::Fnv1a].map(Self::Portable);
        [xxh3, Self::AHash(ahash::RandomState::with_seeds(1, 2, 3, 4)), crc32, fnv]
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Portable(hash) => hash.name(),
            Self::AHash(_) => "ahash (non-portable)",
        }
    }
}

impl KeyHasher for HashFunction {
    fn hash(&self, bytes: &[u8]) -> u64 {
        match self {
            Self::Portable(hash) => hash.hash(bytes),
            Self::AHash(state) => {
                let mut hasher = state.build_hasher();
                hasher.write(bytes);
                hasher.finish()
            }
        }
    }
}

#[derive(Serialize)]
struct Row {
    hash: &'static str,
    pattern: &'static str,
    algorithm: &'static str,
    std_dev: Quantiles,
    max_to_mean: Quantiles,
    is_degraded: bool,
}

fn measure_hashes(config: BenchmarkConfig, key_count: usize) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for pattern in PATTERNS {
        let keys: Keys =
            (0..key_count as u64).map(|index| (pattern.generate_key)(config.seed, index)).collect();
        let keys = keys.slices();
        for hash in HashFunction::list_all() {
            let hashes: Vec<u64> = keys.par_iter().map(|key| hash.hash(key)).collect();
            for algorithm in ALGORITHMS {
                let empty = algorithm.parse::<Spec>()?.ring_with_hasher(hash.clone());
                let loads = config.run_trials(TRIAL_COUNT, |seed| {
                    let ring =
                        empty.clone().with_nodes((pattern.generate_nodes)(seed, NODE_COUNT))?;
                    Ok(Placement::from_hashes(&ring, &hashes).key_load())
                })?;
                rows.push(Row {
                    hash: hash.name(),
                    pattern: pattern.name,
                    algorithm,
                    std_dev: Quantiles::from_samples(
                        loads.iter().map(|load| load.relative_std_dev),
                    ),
                    max_to_mean: Quantiles::from_samples(loads.iter().map(|load| load.max_to_mean)),
                    is_degraded: false,
                });
            }
        }
    }
    for algorithm in ALGORITHMS {
        let baseline_rows = rows
            .iter()
            .filter(|row| (row.hash, row.algorithm) == (KeyHash::Xxh3.name(), algorithm));
        let baseline = Quantiles::from_samples(baseline_rows.map(|row| row.std_dev.median)).median;
        for row in rows.iter_mut().filter(|row| row.algorithm == algorithm) {
            row.is_degraded = row.std_dev.median > DEGRADATION_THRESHOLD * baseline;
        }
    }
    Ok(rows)
}

fn build_cell(row: &Row) -> GridCell {
    let (max_load, text) = (row.max_to_mean.median, format_load(row.max_to_mean.median));
    match row.is_degraded {
        // The shade is darkest from a max/mean load of 4.
        true => {
            GridCell { text: format!("{text}*"), shade: 0.25 + 0.75 * max_load.log(4.0).min(1.0) }
        }
        false => GridCell { text, shade: 0.0 },
    }
}

pub(super) fn add_section(report: &mut Report, context: &Context) -> Result<()> {
    let key_count = context.config.select_size(100_000, 10_000);
    let rows = measure_hashes(context.config, key_count)?;
    let hash_names = HashFunction::list_all().map(|hash| hash.name());
    let select_rows = |hash, algorithm| {
        rows.iter().filter(move |row| (row.hash, row.algorithm) == (hash, algorithm))
    };
    let grids = hash_names.map(|hash| Grid {
        title: hash.into(),
        columns: PATTERNS.map(|pattern| pattern.name).into(),
        rows: ALGORITHMS
            .map(|algorithm| {
                (algorithm.into(), select_rows(hash, algorithm).map(build_cell).collect())
            })
            .into(),
    });
    let sentences = hash_names[1..].iter().map(|&hash| {
        let degraded = ALGORITHMS
            .into_iter()
            .filter(|&algorithm| select_rows(hash, algorithm).any(|row| row.is_degraded));
        format!("{hash} degrades {}.", format::list(degraded))
    });
    report.add_chart(
        Chart::new(
            "hashes",
            "Does the hash function change the balance?",
            format!(
                "Max/mean load of {} keys on {NODE_COUNT} nodes: medians of {TRIAL_COUNT} trials. An \
                 asterisk marks a standard deviation over {DEGRADATION_THRESHOLD} times that under XXH3. \
                 The last column has UUIDs on nodes whose names end in 00, 01, 02 and so on.",
                count(key_count)
            ),
            Body::grids(grids.into()),
        ),
        format!("The function hashes both keys and node names. {}", sentences.collect::<Vec<_>>().join(" ")),
    );
    report.add_csv("hashes", &rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fnv_degrades_vnode_and_multiprobe_and_xxh3_degrades_nothing() {
        let rows = measure_hashes(BenchmarkConfig::default(), 20_000).unwrap();
        let degraded = Vec::from_iter(
            rows.iter()
                .filter(|row| row.is_degraded)
                .map(|row| (row.hash, row.algorithm, row.pattern)),
        );
        assert!(degraded.iter().all(|row| row.0 != KeyHash::Xxh3.name()), "{degraded:?}");
        assert!(degraded.contains(&(KeyHash::Fnv1a.name(), "vnode", "UUIDs")));
        assert!(degraded.contains(&(KeyHash::Fnv1a.name(), "multiprobe", "serial node names")));
    }
}
