//! Formats numbers for display.

use std::fmt::Display;

/// The placeholder for a missing value.
pub const NONE: &str = "–";

/// `1,234,567`.
pub fn count(value: impl TryInto<i128>) -> String {
    let value = value.try_into().unwrap_or(i128::MAX);
    let digits = value.unsigned_abs().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if value < 0 { "-" } else { "" }, groups.join(","))
}

/// `1 node`, `2 nodes`.
pub fn counted(value: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(value), if value == 1 { "" } else { "s" })
}

/// Three significant digits, or the whole integer part.
pub fn number(value: f64) -> String {
    if value == 0.0 || value.abs() >= 99.95 {
        return count(value.round() as i128);
    }
    let decimals = 2 - (value.abs() * 1.0005).log10().floor() as i32;
    format!("{value:.*}", decimals.clamp(0, 9) as usize)
}

/// A fraction, as `8.25%`.
pub fn percent(fraction: f64) -> String {
    format!("{}%", number(fraction * 100.0))
}

/// A fraction to two significant digits, as `8.3%`, where a third would be noise. Only 1.0 is
/// shown as `100%`.
pub fn rough_percent(fraction: f64) -> String {
    let value = fraction * 100.0;
    if value == 0.0 || (99.5..100.0).contains(&value) {
        return format!("{}%", (value * 10.0).floor() / 10.0);
    }
    let decimals = 1 - (value.abs() * 1.005).log10().floor() as i32;
    format!("{value:.*}%", decimals.clamp(0, 9) as usize)
}

/// A ratio, such as max/mean load, as `1.052`.
pub fn ratio(value: f64) -> String {
    format!("{value:.3}")
}

/// A factor, as `2.50×`.
pub fn times(value: f64) -> String {
    format!("{}×", number(value))
}

/// Nanoseconds, as `12.5 ns` or `1.25 ms`.
pub fn nanoseconds(value: f64) -> String {
    format_with_unit(value, ["ns", "µs", "ms", "s"])
}

/// Bytes, as `131 kB`.
pub fn bytes(value: f64) -> String {
    if value < 100.0 {
        format!("{value:.0} B")
    } else {
        format_with_unit(value, ["B", "kB", "MB", "GB"])
    }
}

fn format_with_unit(value: f64, units: [&str; 4]) -> String {
    let step = (((value * 1.0005).log10() / 3.0) as usize).min(units.len() - 1);
    format!("{} {}", number(value / 1000f64.powi(step as i32)), units[step])
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        None => "none".into(),
        Some(only) if items.is_empty() => only,
        Some(last) => format!("{} and {last}", items.join(", ")),
    }
}

/// Formats `value` with `format`, or returns [`NONE`].
pub fn optional<T>(value: Option<T>, format: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| NONE.into(), format)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_to_three_digits_across_the_boundaries() {
        let numbers = [0.0, 0.012_345, 9.999, 99.99, -1234.5].map(number);
        assert_eq!(numbers, ["0", "0.0123", "10.0", "100", "-1,235"]);
        assert_eq!([0.5, 999.9, 1.5e6].map(nanoseconds), ["0.500 ns", "1.00 µs", "1.50 ms"]);
        let rough = [0.0, 0.001_23, 0.009_99, 0.5, 0.999_99, 1.0].map(rough_percent);
        assert_eq!(rough, ["0%", "0.12%", "1.0%", "50%", "99.9%", "100%"]);
    }
}
