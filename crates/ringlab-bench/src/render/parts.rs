use anyhow::{Context, Result};
use ringlab_catalog::Algo;
use ringlab_measure::Quantiles;
use ringlab_report::chart::{Axis, BarPanel, Bars, Estimate, Series, Unit};

use super::{labels::format_label, style::get_style};

/// Explains the whiskers of [`to_estimate`].
pub const WHISKER_NOTE: &str = "Whiskers span the 10th to the 90th percentile.";

/// Returns the median, with an interval from the 10th to the 90th percentile.
pub fn to_estimate(quantiles: impl Into<Quantiles>) -> Estimate {
    let Quantiles { median, p10, p90 } = quantiles.into();
    Estimate { value: median, low: p10, high: p90 }
}

/// Returns a line in the style of `algo`.
pub fn build_series(
    algo: Algo,
    points: impl IntoIterator<Item = (f64, impl Into<Quantiles>)>,
) -> Series {
    let points = points.into_iter().map(|(x, y)| (x, to_estimate(y)));
    Series::new(format_label(algo), get_style(algo), points)
}

/// Returns the theoretical prediction for the line of `algo`.
pub fn build_theory_series(algo: Algo, points: impl IntoIterator<Item = (f64, f64)>) -> Series {
    Series::theory(algo.name, get_style(algo), points)
}

/// Returns `panels` with a row for each of `algos`.
pub fn build_bars(
    algos: impl IntoIterator<Item = Algo>,
    panels: impl IntoIterator<Item = BarPanel>,
) -> Bars {
    let rows = algos.into_iter().map(|algo| (format_label(algo), get_style(algo)));
    Bars { rows: rows.collect(), panels: panels.into_iter().collect() }
}

/// Returns a linear axis of max/mean load.
pub fn build_max_load_axis() -> Axis {
    Axis::linear("max/mean load", Unit::Ratio)
}

/// Returns a linear axis of the share of keys.
pub fn build_key_share_axis() -> Axis {
    Axis::linear("share of keys", Unit::Percent)
}

/// Returns the items with the minimum and the maximum value, or an error if there are none.
pub fn find_extremes<T: Copy>(
    items: impl IntoIterator<Item = T>,
    get_value: impl Fn(T) -> f64,
) -> Result<(T, T)> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_by(|&a, &b| get_value(a).total_cmp(&get_value(b)));
    items.first().copied().zip(items.last().copied()).context("there are no results to compare")
}
