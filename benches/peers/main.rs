//! Benchmarks ringlab against the crates that a user would pick instead, measures how well those
//! place keys, and writes both to `results/`. Given names as arguments, it runs only those
//! benchmarks, prints every measurement and writes nothing.

mod adapters;
mod buckets;
mod builds;
mod calibration;
mod comparison;
mod fixture;
mod history_rings;
mod maglev;
mod overheads;
mod quality;
mod render;
mod rendezvous;
mod rings;

use std::{env, path::Path};

use anyhow::{Result, ensure};
use comparison::Measurement;
use fixture::{Fixture, NODE_COUNTS, SEED};
use ringlab_measure::sample::{KEY_BYTES, Keys};
use ringlab_report::{OutputDirectory, Pages};

const KEY_COUNT: usize = 1 << 16;

type Benchmark = fn(&Fixture) -> Result<Vec<Measurement>>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("vnode", rings::bench_vnode),
    ("jump", buckets::bench_jump),
    ("rendezvous", rendezvous::bench_lookups),
    ("jumpback", buckets::bench_jumpback),
    ("flip", buckets::bench_flip),
    ("anchor", history_rings::bench_anchor),
    ("choose-k", history_rings::bench_choose_k),
    ("multiprobe", rings::bench_multiprobe),
    ("maglev", maglev::bench_builds),
    ("vnode-builds", builds::bench_vnode_builds),
    ("overheads", overheads::bench_overheads),
];

fn main() -> Result<()> {
    let selected: Vec<String> = env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    if let [command, name, node_count] = &selected[..]
        && command == builds::FIRST_BUILD_COMMAND
    {
        return builds::print_first_build(name, node_count.parse()?);
    }
    let names: Vec<_> =
        BENCHMARKS.iter().map(|&(name, _)| name).chain(["calibration", "quality"]).collect();
    for name in &selected {
        ensure!(
            names.contains(&&**name),
            "no benchmark {name:?}; choose from {}",
            names.join(", ")
        );
    }
    let is_full_run = selected.is_empty();
    let should_run = |name: &str| {
        let is_selected = is_full_run || selected.iter().any(|selected| selected == name);
        if is_selected {
            eprintln!("running {name}");
        }
        is_selected
    };

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("results");
    let pages = Pages { markdown: "peers.md", html: "peers.html" };
    let output_directory =
        is_full_run.then(|| OutputDirectory::create_replacing_edits(&path, pages)).transpose()?;

    let keys = Keys::random(SEED, KEY_COUNT, KEY_BYTES);
    let keys = keys.slices();
    let mut measurements = Vec::new();
    for (_, benchmark) in BENCHMARKS.iter().filter(|(name, _)| should_run(name)) {
        for node_count in NODE_COUNTS {
            measurements.extend(benchmark(&Fixture::new(node_count, &keys))?);
        }
    }
    let calibration = should_run("calibration").then(|| calibration::measure(&keys)).transpose()?;
    let quality = should_run("quality").then(quality::measure_all);

    let mut report = render::build_report(&measurements, quality.as_deref(), calibration.as_ref())?;
    if !is_full_run {
        render::add_all_speedups(&mut report, &measurements);
    }
    print!("{}", report.to_terminal());
    if let Some(directory) = output_directory {
        println!("\nThe report is in {}", directory.save(&report)?.display());
    }
    Ok(())
}
