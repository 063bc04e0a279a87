//! Axes, and scales that end on round numbers.

use plotters::coord::{ranged1d::Ranged, types::RangedCoordf64};

use crate::format;

/// The unit of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A plain number.
    Number,
    /// A fraction, shown as a percentage.
    Percent,
    /// A ratio near 1, such as max/mean load.
    Ratio,
    /// A factor.
    Times,
    /// Time.
    Nanoseconds,
    /// Memory.
    Bytes,
}

impl Unit {
    /// Formats a measured value.
    pub fn format(self, value: f64) -> String {
        match self {
            Self::Number => format::number(value),
            Self::Percent => format::percent(value),
            Self::Ratio => format::ratio(value),
            Self::Times => format::times(value),
            Self::Nanoseconds => format::nanoseconds(value),
            Self::Bytes => format::bytes(value),
        }
    }

    /// Formats a round value without trailing zeros.
    pub(super) fn format_tick(self, value: f64) -> String {
        let text = if self == Self::Ratio { format!("{value:.6}") } else { self.format(value) };
        let (number, unit) = text.split_at(text.find(['%', '×', ' ']).unwrap_or(text.len()));
        let number = if number.contains('.') {
            number.trim_end_matches('0').trim_end_matches('.')
        } else {
            number
        };
        format!("{number}{unit}")
    }
}

/// What an axis measures.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub(super) label: String,
    /// The unit of its values.
    pub unit: Unit,
    pub(super) is_log: bool,
}

impl Axis {
    /// A linear axis.
    pub fn linear(label: impl Into<String>, unit: Unit) -> Self {
        Self { label: label.into(), unit, is_log: false }
    }

    /// A logarithmic axis, which cannot show a value of 0.
    pub fn log(label: impl Into<String>, unit: Unit) -> Self {
        Self { is_log: true, ..Self::linear(label, unit) }
    }

    pub(super) fn format_title(&self) -> String {
        format!("{}{}", self.label, if self.is_log { " (log)" } else { "" })
    }

    pub(super) fn can_show(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.is_log)
    }

    /// Returns a scale that covers `values`, with at most about `max_ticks` ticks.
    pub(super) fn fit_scale(&self, values: impl Iterator<Item = f64>, max_ticks: usize) -> Scale {
        let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let range = values.filter(|&value| self.can_show(value)).fold((f64::MAX, f64::MIN), widen);
        let (low, high) = match range {
            (low, high) if low < high => (low, high),
            (only, same) if only == same && only > 0.0 => (only * 0.9, only * 1.1),
            _ => (if self.is_log { 0.1 } else { 0.0 }, 1.0),
        };
        if self.is_log {
            Scale::log(low, high, max_ticks)
        } else {
            Scale::linear(low, high, max_ticks)
        }
    }
}

pub(super) struct Scale {
    low: f64,
    high: f64,
    is_log: bool,
    pub(super) ticks: Vec<f64>,
}

/// Keeps a rounding error from extending the scale to the next tick.
const TOLERANCE: f64 = 1e-6;

impl Scale {
    fn linear(low: f64, high: f64, max_ticks: usize) -> Self {
        let step = |ticks: usize| match RangedCoordf64::from(low..high).key_points(ticks)[..] {
            [first, second, ..] => Some(second - first),
            _ => None,
        };
        let step = (max_ticks.max(3) - 1..20).find_map(step).unwrap_or(high - low);
        let steps =
            (low / step + TOLERANCE).floor() as i64..=(high / step - TOLERANCE).ceil() as i64;
        let ticks: Vec<f64> = steps.map(|count| count as f64 * step).collect();
        Self { low: ticks[0], high: ticks[ticks.len() - 1], is_log: false, ticks }
    }

    fn log(low: f64, high: f64, max_ticks: usize) -> Self {
        let decades = low.log10().floor() as i32 - 1..=high.log10().ceil() as i32 + 1;
        let round = |digits: &[f64]| -> Vec<f64> {
            decades
                .clone()
                .flat_map(|decade| digits.iter().map(move |digit| digit * 10f64.powi(decade)))
                .collect()
        };
        let mut ticks = round(&[1.0, 2.0, 5.0]);
        let low =
            ticks.iter().copied().rfind(|&tick| tick <= low * (1.0 + TOLERANCE)).unwrap_or(low);
        let high = ticks
            .iter()
            .copied()
            .find(|&tick| tick >= high * (1.0 - TOLERANCE) && tick > low)
            .unwrap_or(high);
        let within = |tick: &f64| (low..=high).contains(tick);
        ticks.retain(within);
        let powers: Vec<f64> = round(&[1.0]).into_iter().filter(within).collect();
        if ticks.len() > max_ticks && powers.len() >= 2 {
            ticks = powers;
        }
        let stride = ticks.len().div_ceil(max_ticks.max(2));
        Self { low, high, is_log: true, ticks: ticks.into_iter().step_by(stride).collect() }
    }

    /// Maps `value` to a coordinate between `from` and `to`.
    pub(super) fn to_pixel(&self, value: f64, from: f64, to: f64) -> f64 {
        let transform = |value: f64| if self.is_log { value.ln() } else { value };
        let value = value.clamp(self.low, self.high);
        from + (to - from) * (transform(value) - transform(self.low))
            / (transform(self.high) - transform(self.low))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_ticks(axis: Axis, values: &[f64]) -> Vec<String> {
        axis.fit_scale(values.iter().copied(), 6)
            .ticks
            .into_iter()
            .map(|tick| axis.unit.format_tick(tick))
            .collect()
    }

    #[test]
    fn ticks_are_round_even_for_awkward_ranges() {
        let log = |unit| Axis::log("", unit);
        assert_eq!(format_ticks(log(Unit::Number), &[2.0, 8.0]), ["2", "5", "10"]);
        assert_eq!(
            format_ticks(log(Unit::Nanoseconds), &[3.0, 4000.0]),
            ["10 ns", "100 ns", "1 µs"]
        );
        assert_eq!(
            format_ticks(log(Unit::Number), &[0.0, f64::INFINITY]),
            ["0.1", "0.2", "0.5", "1"]
        );
        assert_eq!(
            format_ticks(Axis::linear("", Unit::Percent), &[0.0, 0.27]),
            ["0%", "10%", "20%", "30%"]
        );
    }
}
