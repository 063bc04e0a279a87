//! Charts of a node failure.

use anyhow::Result;
use ringlab_catalog::Algo;
use ringlab_measure::failure::{Avalanche, Window};
use ringlab_report::{
    Report,
    chart::{Axis, Body, Chart, Panel, Series, Style, Unit},
    format,
};
use serde::Serialize;

use super::{labels::mark_own_design, style::get_style};

/// The name and style of a series.
pub struct SeriesIdentity {
    /// The name.
    pub name: String,
    /// `None` for an external program.
    pub algo: Option<Algo>,
    /// The style.
    pub style: Style,
}

impl From<Algo> for SeriesIdentity {
    fn from(algo: Algo) -> Self {
        Self { name: algo.name.into(), algo: Some(algo), style: get_style(algo) }
    }
}

impl SeriesIdentity {
    /// Returns the name, marked if the algorithm is ringlab's own design.
    pub fn label(&self) -> String {
        self.algo.map_or(self.name.clone(), |algo| mark_own_design(algo, &self.name))
    }
}

#[derive(Serialize)]
struct TimelineRow<'a> {
    algorithm: &'a str,
    extra_misses: i64,
    recovery_requests: Option<usize>,
    #[serde(flatten)]
    window: Window,
}

/// Returns a chart of the hit rate and back-end load around a failure, which occurs before the
/// request at `failure_index`. `description` opens the subtitle.
pub fn build_cache_miss_chart(
    replays: &[(SeriesIdentity, &Avalanche)],
    failure_index: usize,
    cache_size: usize,
    description: &str,
) -> Chart {
    // Excludes the caches' warm-up, whose misses would dominate the scale.
    let visible_range = failure_index * 4 / 5..=failure_index * 8 / 5 + 2;
    let x = Axis::linear("requests since the failure", Unit::Number);
    let build_panel = |title: &str, y: Axis, get_value: fn(&Window) -> f64| {
        let series = replays.iter().map(|(identity, avalanche)| {
            let windows = avalanche.timeline.iter();
            let points = windows
                .filter(|window| visible_range.contains(&window.requests))
                .map(|window| (window.requests as f64 - failure_index as f64, get_value(window)));
            Series::new(identity.label(), identity.style, points)
        });
        Panel::new(title, &x, &y, series)
    };
    let hit_rate = Axis::linear("share of requests", Unit::Percent);
    let backend_load = Axis::linear("misses ÷ baseline misses", Unit::Ratio);
    Chart::new(
        "avalanche",
        "What happens to the caches when a node fails?",
        format!(
            "{description} Each node has an LRU cache of {} keys. The baseline is the same run \
             without the failure. A line that others overlap is drawn wider.",
            format::count(cache_size)
        ),
        Body::lines([[
            build_panel("Hit rate", hit_rate, |window| window.hit_rate),
            build_panel("Back-end load", backend_load, |window| window.backend_load),
        ]]),
    )
}

/// Adds the data of [`build_cache_miss_chart`].
pub fn add_timeline_csv(
    report: &mut Report,
    replays: &[(SeriesIdentity, &Avalanche)],
) -> Result<()> {
    let rows = replays.iter().flat_map(|(identity, avalanche)| {
        avalanche.timeline.iter().map(|&window| TimelineRow {
            algorithm: &identity.name,
            extra_misses: avalanche.extra_misses,
            recovery_requests: avalanche.recovery_requests,
            window,
        })
    });
    report.add_csv("avalanche", rows)
}
