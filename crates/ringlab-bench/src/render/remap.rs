//! Charts of the remap ratio.

use ringlab_measure::RemapQuantiles;
use ringlab_report::chart::{Axis, Bar, BarPanel, Unit};

use super::parts::{build_key_share_axis, to_estimate};

/// Explains the excess remap in [`build_remap_panel`].
pub const EXCESS_REMAP_NOTE: &str = "The value in parentheses, and the dark part of a bar, is \
                                     excess remap: keys that move between two unchanged nodes.";

/// Below this minimum remap, a linear axis that also shows modulo would hide the other bars.
const LOG_AXIS_THRESHOLD: f64 = 0.03;

/// Returns a bar for each of `remaps`, with the minimum remap as the reference.
pub fn build_remap_panel(
    title: &str,
    remaps: impl Iterator<Item = Option<RemapQuantiles>> + Clone,
) -> BarPanel {
    let bars = remaps.clone().map(|remap| {
        remap.map(|remap| Bar::with_excess(to_estimate(remap.remapped), remap.excess.median))
    });
    let axis = match remaps.clone().flatten().any(|remap| remap.minimum < LOG_AXIS_THRESHOLD) {
        true => Axis::log("share of keys", Unit::Percent),
        false => build_key_share_axis(),
    };
    let panel = BarPanel::new(title, axis, bars);
    match remaps.flatten().next() {
        Some(remap) => panel.with_reference("minimum", remap.minimum),
        None => panel,
    }
}
