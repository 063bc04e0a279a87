//! Building and changing the vnode ring.

use std::{env, process::Command, time::Duration};

use anyhow::{Context, Result};
use ringlab_compat::NginxConsistentRing;
use ringlab_core::Ring;
use ringlab_measure::{
    LookupMode,
    timing::{Trial, timed},
};
use ringlab_vnode::VnodeRing;

use crate::{
    comparison::{Candidate, Comparison, Group, Measurement, run_comparisons},
    fixture::{Fixture, to_lookup_fn},
    rings::{PINGORA_VERSIONS, build_continuum, find_pingora_owner},
};

/// The argument that makes this program build one ring and print the time taken.
pub(crate) const FIRST_BUILD_COMMAND: &str = "first-build";

/// Every timed build must give these keys the correct owners.
const CHECKED_KEYS: [&[u8]; 8] = [b"a", b"b", b"c", b"d", b"e", b"f", b"g", b"h"];

/// Returns the time that the named implementation takes to build its ring, and the ring's checksum.
type TimeBuild = fn(&str, &Fixture) -> Result<(Duration, u64)>;

fn compute_checksum(lookup: impl Fn(&[u8]) -> u64) -> u64 {
    LookupMode::Throughput.sum(&CHECKED_KEYS, lookup)
}

fn time_build(name: &str, fixture: &Fixture) -> Result<(Duration, u64)> {
    if let Some(&(_, version)) = PINGORA_VERSIONS.iter().find(|(peer, _)| *peer == name) {
        let (time, ring) = timed(|| build_continuum(fixture, version));
        return Ok((time, compute_checksum(|key| find_pingora_owner(&ring, key))));
    }
    let (time, ring) = timed(|| VnodeRing::from_nodes(&fixture.nodes));
    Ok((time, compute_checksum(to_lookup_fn(&ring?))))
}

pub(crate) fn print_first_build(name: &str, node_count: usize) -> Result<()> {
    let (time, checksum) = time_build(name, &Fixture::new(node_count, &[]))?;
    println!("{} {checksum}", time.as_nanos());
    Ok(())
}

/// Runs [`time_build`] in a new process, which must fault in every page that it touches.
fn time_first_build(name: &str, fixture: &Fixture) -> Result<(Duration, u64)> {
    let arguments = [FIRST_BUILD_COMMAND, name, &fixture.node_count.to_string()];
    let stdout = Command::new(env::current_exe()?).args(arguments).output()?.stdout;
    let (time, checksum) = str::from_utf8(&stdout)?
        .trim()
        .split_once(' ')
        .with_context(|| format!("the process that builds {name} printed no time"))?;
    Ok((Duration::from_nanos(time.parse()?), checksum.parse()?))
}

pub(crate) fn bench_vnode_builds(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let ring = VnodeRing::from_nodes(&fixture.nodes)?;
    let vnode_checksum = compute_checksum(to_lookup_fn(&ring));
    let nginx_checksum =
        compute_checksum(to_lookup_fn(&NginxConsistentRing::from_nodes(&fixture.nodes)?));
    let compare_builds = |benchmark, time: TimeBuild| {
        let to_candidate = |name, expected| -> Candidate {
            (name, Trial::new(name, 1, expected, move || time(name, fixture)))
        };
        let peers = PINGORA_VERSIONS.map(|(name, _)| to_candidate(name, nginx_checksum));
        Comparison::new(Group::Peers, benchmark, None, to_candidate("vnode", vnode_checksum), peers)
    };
    let [add, remove] = Trial::changes("vnode", &ring).context("the ring rejected a change")?;
    let compare_change = |benchmark, trial| {
        let rebuild = Trial::build("vnode", Box::new(VnodeRing::default()), &ring);
        Comparison::new(Group::Overheads, benchmark, None, ("vnode", trial), [("rebuild", rebuild)])
    };
    let comparisons = [
        compare_builds("vnode", time_build),
        compare_builds("vnode, in a new process", time_first_build),
        compare_change("vnode, add a node", add),
        compare_change("vnode, remove a node", remove),
    ];
    run_comparisons(fixture.node_count, comparisons)
}
