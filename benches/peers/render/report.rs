use std::{fs, path::Path};

use anyhow::{Context, Result};
use ringlab_bench::render::Provenance;
use ringlab_report::{
    Report, Table,
    format::{NONE, bytes, nanoseconds},
};

use super::{quality::add_quality, speedups::add_speedups};
use crate::{
    calibration::{Calibration, LARGE_TABLE_BYTES, SMALL_TABLE_BYTES},
    comparison::Measurement,
    fixture::SEED,
    quality::Metrics,
};

pub(crate) fn build_report(
    measurements: &[Measurement],
    quality: Option<&[Metrics]>,
    calibration: Option<&Calibration>,
) -> Result<Report> {
    let mut report = Report::new("ringlab against peer crates");
    add_speedups(&mut report, measurements)?;
    if let Some(rows) = quality {
        add_quality(&mut report, rows)?;
    }
    if let Some(calibration) = calibration {
        add_calibration(&mut report, calibration)?;
    }
    if let Some(rows) = quality {
        let peers: Vec<_> = rows.iter().filter(|row| !row.is_ringlab).map(|row| row.name).collect();
        report.add_collapsed_section("Versions");
        report.add_table(Table::new(["crate", "version"], read_versions(&peers)?));
    }
    Provenance { command: "just peers".into(), seed: SEED }.add_to(&mut report);
    Ok(report)
}

fn add_calibration(report: &mut Report, steps: &Calibration) -> Result<()> {
    report.add_heading("Does the cold-cache timing measure cache misses?");
    let is_valid = steps.arithmetic_cold_ns < 2.0 * steps.arithmetic_warm_ns
        && steps.small_read_cold_ns > 2.0 * steps.small_read_warm_ns;
    let conclusion = match is_valid {
        true => "It does on this machine.",
        false => "Not on this machine, so ignore the cold-cache figures.",
    };
    report.add_text(format!(
        "{conclusion} The table gives the cost of one more step in a dependency chain, timed as \
         lookups are. A cold cache should not affect arithmetic, and should make reading a small \
         table about as slow as reading a large one."
    ));
    let format_read = |size: usize| format!("read from a table of {}", bytes(size as f64));
    let rows = [
        ("arithmetic".into(), steps.arithmetic_warm_ns, Some(steps.arithmetic_cold_ns)),
        (format_read(SMALL_TABLE_BYTES), steps.small_read_warm_ns, Some(steps.small_read_cold_ns)),
        (format_read(LARGE_TABLE_BYTES), steps.large_read_warm_ns, None),
    ];
    let rows = rows
        .map(|(step, warm, cold)| [step, nanoseconds(warm), cold.map_or(NONE.into(), nanoseconds)]);
    report.add_table(Table::new(["step", "warm cache", "cold cache"], rows));
    report.add_csv("peers-calibration", [steps])
}

/// Returns the name and locked version of each of `crates`.
fn read_versions(crates: &[&str]) -> Result<Vec<[String; 2]>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("Cargo.lock");
    let lock_file = fs::read_to_string(path).context("cannot read Cargo.lock")?;
    let lines: Vec<&str> = lock_file.lines().collect();
    let parse_package = |[name, version]: &[&str; 2]| {
        let name = name.strip_circumfix("name = \"", '"')?;
        let version = version.strip_circumfix("version = \"", '"')?;
        crates.contains(&name).then(|| [name.into(), version.into()])
    };
    Ok(lines.array_windows().filter_map(parse_package).collect())
}
