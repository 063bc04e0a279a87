//! The table of balance and remap ratios.

use anyhow::Result;
use ringlab_measure::RemapQuantiles;
use ringlab_report::{
    Report, Table,
    format::{count, list, optional, percent, ratio},
};

use crate::quality::{KEY_COUNT, Metrics, NODE_COUNT, TRIAL_COUNT};

/// `rows` starts with the vnode ring, which is the reference for balance.
pub(super) fn add_quality(report: &mut Report, rows: &[Metrics]) -> Result<()> {
    report.add_heading("How well do the peers place keys at their defaults?");
    let vnode = &rows[0];
    let format_finding = |finding: &str, applies: &dyn Fn(&Metrics) -> bool| {
        let peers: Vec<_> = rows.iter().filter(|row| !row.is_ringlab && applies(row)).collect();
        (!peers.is_empty()).then(|| format!("{finding}: {}.", list(peers.iter().map(|p| p.name))))
    };
    let findings = [
        format_finding("Over twice the std-dev of ringlab's vnode ring", &|row| {
            row.load.relative_std_dev.median > 2.0 * vnode.load.relative_std_dev.median
        }),
        format_finding("Adding one node remaps most keys", &|row| {
            row.addition.is_some_and(|remap| remap.remapped.median > 0.5)
        }),
        format_finding("Seeded at random, so two clients disagree", &|row| !row.is_deterministic),
    ];
    report.add_list(findings.into_iter().flatten());

    let format_remap =
        |remap: Option<RemapQuantiles>| optional(remap, |r| percent(r.remapped.median));
    let format_row = |row: &Metrics| {
        [
            if row.is_ringlab { format!("ringlab {}", row.name) } else { row.name.into() },
            percent(row.load.relative_std_dev.median),
            format_remap(row.addition),
            format_remap(row.arbitrary_removal),
            ratio(row.load.max_to_mean.median),
        ]
    };
    let header = ["crate", "std-dev", "remap on addition", "remap on removal", "max/mean load"];
    report.add_table(Table::new(header, rows.iter().map(format_row)));
    report.add_text(format!(
        "Medians of {TRIAL_COUNT} trials with {NODE_COUNT} nodes and {} keys. Sampling noise alone \
         gives a std-dev of about {}, so figures near that are equally even. The minimum remap \
         ratio is {} for an addition, and {} for the removal of an arbitrary node.",
        count(KEY_COUNT),
        percent(vnode.sampling_noise),
        optional(vnode.addition, |remap| percent(remap.minimum)),
        optional(vnode.arbitrary_removal, |remap| percent(remap.minimum)),
    ));
    report.add_csv("peers-placement", rows)
}
