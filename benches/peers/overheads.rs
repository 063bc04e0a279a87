//! What a table lookup adds to the hash, and what weights, replicas, zones and `RingMap` add to a
//! lookup.

use anyhow::Result;
use ringlab_core::{Node, Ring, RingMap};
use ringlab_input::RingConfig;
use ringlab_measure::{
    LookupMode::{self, Latency, ThreeReplicas, Throughput},
    timing::Trial,
};
use ringlab_rendezvous::RendezvousRing;
use ringlab_slots::{DEFAULT_TABLE_SIZE, SlotRing, round_up_table_size};
use ringlab_vnode::VnodeRing;
use ringlab_zones::Zoned;

use crate::{
    adapters::xxh3,
    comparison::{Candidate, Comparison, Group, Measurement, run_comparisons},
    fixture::{Fixture, to_lookup_fn},
};

pub(crate) fn bench_overheads(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let table_size = round_up_table_size(DEFAULT_TABLE_SIZE.max(100 * fixture.node_count as u32));
    let mut measurements = bench_against_hash(fixture)?;
    measurements.extend(bench_weights_and_replicas(fixture)?);
    measurements.extend(bench_wrappers(fixture, "vnode", VnodeRing::default())?);
    measurements.extend(bench_wrappers(fixture, "rendezvous", RendezvousRing::default())?);
    measurements.extend(bench_wrappers(fixture, "slots", SlotRing::with_table_size(table_size)?)?);
    Ok(measurements)
}

fn compare<'a>(
    benchmark: String,
    mode: LookupMode,
    with_feature: Candidate<'a>,
    baseline: Candidate<'a>,
) -> Comparison<'a> {
    Comparison::new(Group::Overheads, benchmark, Some(mode), with_feature, [baseline])
}

fn bench_against_hash(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let mut measurements = Vec::new();
    for name in ["modulo", "maglev", "slots"] {
        let ring = RingConfig::named(name)?.sized_for(fixture.node_count).build(&fixture.nodes)?;
        let comparisons = [Latency, Throughput].map(|mode| {
            let lookup = (name, Trial::lookups(name, &*ring, mode, fixture.keys));
            compare(name.into(), mode, lookup, ("hash only", Trial::hash_only(mode, fixture.keys)))
        });
        measurements.extend(run_comparisons(fixture.node_count, comparisons)?);
    }
    Ok(measurements)
}

fn bench_weights_and_replicas(fixture: &Fixture) -> Result<Vec<Measurement>> {
    let equal = RendezvousRing::from_nodes(&fixture.nodes)?;
    let weighted = RendezvousRing::from_nodes(
        fixture.nodes.iter().zip(1..).map(|(node, weight)| node.clone().with_weight(weight)),
    )?;
    let cases = [
        ("distinct weights", &weighted, Throughput),
        ("three replicas", &equal, ThreeReplicas),
        ("distinct weights and three replicas", &weighted, ThreeReplicas),
    ];
    let comparisons = cases.map(|(case, ring, mode)| {
        let with_feature = fixture.time_ring("rendezvous", ring, mode);
        let baseline = fixture.time_ring("one equal-weight lookup", &equal, Throughput);
        compare(format!("rendezvous, {case}"), Throughput, with_feature, baseline)
    });
    run_comparisons(fixture.node_count, comparisons)
}

/// Compares `Zoned` and `RingMap` with the ring that they wrap.
fn bench_wrappers<R: Ring + Clone + 'static>(
    fixture: &Fixture,
    name: &'static str,
    empty: R,
) -> Result<Vec<Measurement>> {
    let ring = empty.clone().with_nodes(&fixture.nodes)?;
    let build_zoned = |get_zone: fn(usize) -> usize| {
        let in_zone = |(i, node): (usize, &Node)| node.clone().in_zone(get_zone(i).to_string());
        Zoned::new(empty.clone().with_nodes(fixture.nodes.iter().enumerate().map(in_zone))?)
    };
    let equal = build_zoned(|index| index % 3)?;
    let unequal = build_zoned(|index| if index == 0 { 2 } else { index % 2 })?;
    let map = RingMap::from_ring(ring.clone(), |node| xxh3(node.name().as_bytes()));

    let mut comparisons = Vec::new();
    for (case, zoned) in [("three equal zones", &equal), ("a zone of one node", &unequal)] {
        let with_zones = fixture.time_ring(name, zoned, ThreeReplicas);
        let baseline = fixture.time_ring("three replicas without zones", &ring, ThreeReplicas);
        comparisons.push(compare(format!("{name}, {case}"), Throughput, with_zones, baseline));
    }

    // Both sides read one field of the owner: its value in the map, or its weight.
    let expected_value = |key: &[u8]| {
        ring.get(key).and_then(|node| map.value(node.name())).map_or(0, |&value| value)
    };
    let expected_weight =
        |key: &[u8]| fixture.nodes[to_lookup_fn(&ring)(key) as usize].weight().into();
    let get = fixture
        .time_lookups(name, Latency, expected_value, |key| map.get(key).map_or(0, |&value| value));
    let get_where = fixture.time_lookups(name, Latency, expected_value, |key| {
        map.get_where(key, |&value| value != 0).map_or(0, |&value| value)
    });
    for (method, candidate) in [("get", get), ("get_where", get_where)] {
        let baseline = fixture.time_lookups("Ring::get", Latency, expected_weight, |key| {
            ring.get(key).map_or(0, |node| node.weight().into())
        });
        comparisons.push(compare(
            format!("{name}, RingMap::{method}"),
            Latency,
            candidate,
            baseline,
        ));
    }
    run_comparisons(fixture.node_count, comparisons)
}
