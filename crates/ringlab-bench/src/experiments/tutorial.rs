//! The exercise that tutorials set: a million numbered keys on ten addresses.

use anyhow::Result;
use rayon::prelude::*;
use ringlab_catalog::Setting;
use ringlab_core::Node;
use ringlab_measure::{LoadStats, Workload, theory};
use ringlab_report::{
    Report,
    chart::{Axis, Bar, BarPanel, Body, Chart, Panel, Series, Unit},
    format::{self, number},
};
use serde::Serialize;

use super::context::Context;
use crate::implementation::{Implementation, build_bars};

const KEY_COUNT: usize = 1_000_000;
const NODE_COUNT: usize = 10;
const TUTORIAL_RINGS: [&str; 2] = ["java-fnv-ring", "go-crc32-ring"];
const VNODE_COUNTS: [u32; 6] = [1, 10, 64, 1000, 10_000, 102_400];

/// Four standard errors above the sampling noise, for the standard deviation of ten counts.
const NOISE_TOLERANCE: f64 = 1.94;

#[derive(Serialize)]
struct Row {
    algorithm: String,
    /// In keys, as tutorials report it.
    std_dev: f64,
    key_counts: Vec<u64>,
}

fn create_nodes() -> Vec<Node> {
    (101..101 + NODE_COUNT).map(|host| Node::new(format!("192.168.100.{host}"))).collect()
}

fn measure_loads(implementations: &[Implementation]) -> Result<Vec<Row>> {
    let nodes = create_nodes();
    let keys = (1..=KEY_COUNT).map(|key| key.to_string());
    let workload =
        Workload::from_keys(keys, implementations.iter().map(Implementation::hashing), false)?;
    let measure = |implementation: &Implementation| {
        let hashes = workload.hashes(&implementation.hashing());
        let key_counts = implementation.build_ring(&nodes)?.place_hashes(hashes).key_counts();
        let std_dev = LoadStats::from_counts(&nodes, &key_counts).std_dev;
        Ok(Row { algorithm: implementation.name.clone(), std_dev, key_counts })
    };
    implementations.par_iter().map(measure).collect()
}

fn with_vnodes(name: &str, vnode_count: u32) -> Result<Implementation> {
    Implementation::from_spec(&format!("{name}:{}={vnode_count}", Setting::VNODES))
}

pub(super) fn add_section(report: &mut Report, context: &Context) -> Result<()> {
    let mut defaults = context.implementations.to_vec();
    for name in TUTORIAL_RINGS {
        defaults.push(Implementation::from_spec(name)?);
    }
    let rings: Vec<_> = defaults
        .iter()
        .filter(|it| it.algo().is_some_and(|algo| algo.has_setting(Setting::VNODES)))
        .collect();
    let vnode_counts = &VNODE_COUNTS[..context.config.select_size(6, 4)];
    let mut all = defaults.clone();
    for ring in &rings {
        for &vnode_count in vnode_counts {
            all.push(with_vnodes(&ring.name, vnode_count)?);
        }
    }
    let rows = measure_loads(&all)?;
    let (default_rows, ring_rows) = rows.split_at(defaults.len());
    let expected_load = (KEY_COUNT / NODE_COUNT) as f64;
    let noise = theory::sampling_std_dev(&create_nodes(), KEY_COUNT, 1) * expected_load;

    report.add_text(
        "Tutorials place the keys 1 to 1000000 on the nodes 192.168.100.101 to .110, and report the \
         standard deviation of the key counts. Two widely copied hash rings are reproduced here. \
         java-fnv-ring is a TreeMap that puts virtual node i at an FNV-like hash of \"name#i\". \
         go-crc32-ring, in the style of groupcache, puts it at the CRC-32 of i followed by the \
         name; CRC-32 is linear, so similar names give correlated positions.",
    );
    let loads =
        default_rows.iter().map(|row| Bar::dots(row.key_counts.iter().map(|&count| count as f64)));
    let std_devs = default_rows.iter().map(|row| Bar::new(row.std_dev));
    let panels = [
        BarPanel::new("Keys on each node", Axis::linear("keys", Unit::Number), loads)
            .with_reference("expected", expected_load),
        BarPanel::new("Standard deviation", Axis::log("keys", Unit::Number), std_devs)
            .with_reference("sampling noise", noise),
    ];
    let uneven = default_rows.iter().filter(|row| row.std_dev > NOISE_TOLERANCE * noise);
    report.add_chart(
        Chart::new("classic", "How evenly do a million keys fall on ten nodes?", "Default settings, on one cluster.", Body::bars([build_bars(&defaults, panels)])),
        format!(
            "A perfect algorithm gives a standard deviation of about {} keys, so the order of those \
             near that is noise. Sampling noise does not explain {}, though one cluster cannot rank them.",
            number(noise),
            format::list(uneven.map(|row| format!("{} ({})", row.algorithm, number(row.std_dev))))
        ),
    );

    let rows_by_ring = rings.iter().zip(ring_rows.chunks(vnode_counts.len()));
    let x_values = || vnode_counts.iter().map(|&count| f64::from(count));
    let series = rows_by_ring
        .clone()
        .map(|(ring, rows)| ring.build_series(x_values().zip(rows.iter().map(|row| row.std_dev))));
    let predict = rings[0].algo().and_then(|algo| algo.theory);
    let prediction = x_values()
        .filter_map(|x| Some((x, (predict?(NODE_COUNT as f64, x) * expected_load).hypot(noise))));
    let references = [
        Series::theory("an ideal ring", rings[0].style, prediction),
        Series::reference("sampling noise", x_values().map(|x| (x, noise))),
    ];
    let (x, y) = (
        Axis::log("virtual nodes per node", Unit::Number),
        Axis::log("std dev of key counts", Unit::Number),
    );
    let finals = rows_by_ring.map(|(ring, rows)| {
        format!("{} under {}", number(rows[rows.len() - 1].std_dev), ring.name)
    });
    report.add_chart(
        Chart::new("classic-vnodes", "What do more virtual nodes gain?", "The same keys and nodes.", Body::lines([[Panel::new("", &x, &y, series.chain(references))]])),
        format!(
            "In theory, four times the virtual nodes halve the standard deviation. With {} of them it is {}.",
            format::count(vnode_counts[vnode_counts.len() - 1]),
            format::list(finals)
        ),
    );
    report.add_csv("classic", &rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tutorial_rings_match_their_recorded_standard_deviations() {
        let rings = TUTORIAL_RINGS
            .map(|name| [1, 64, 102_400].map(|count| with_vnodes(name, count).unwrap()));
        let rows = measure_loads(rings.as_flattened()).unwrap();
        let std_devs: Vec<_> = rows.iter().map(|row| format!("{:.2}", row.std_dev)).collect();
        assert_eq!(
            std_devs,
            ["73305.37", "28700.99", "465.43", "110107.63", "23311.68", "8657.76"]
        );
    }
}
