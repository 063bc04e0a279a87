//! Computed parts of the charts' captions. Algorithms are named in groups and in the catalogue's
//! order, since their order within a group is noise.

use std::fmt::Display;

use ringlab_report::format;

/// Formats a max/mean load without the third decimal, which varies between runs.
pub(crate) fn format_load(value: f64) -> String {
    format!("{value:.2}")
}

/// Returns `min to max`, or one value if both are formatted alike.
pub(crate) fn format_range(
    values: impl IntoIterator<Item = f64>,
    format_value: fn(f64) -> String,
) -> String {
    let extend = |(min, max): (f64, f64), value: f64| (min.min(value), max.max(value));
    let (min, max) = values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), extend);
    let (min, max) = (format_value(min), format_value(max));
    if min == max { min } else { format!("{min} to {max}") }
}

/// Returns text such as `1 to 2 under a and b; 9 under c`. A new group starts only where a value
/// exceeds `gap` times the one below it, so that close values are never ranked.
pub(crate) fn format_groups(
    values: impl IntoIterator<Item = (impl Display, f64)>,
    gap: f64,
    format_value: fn(f64) -> String,
) -> String {
    let mut entries: Vec<_> = values.into_iter().enumerate().collect();
    entries.sort_by(|(_, a), (_, b)| a.1.total_cmp(&b.1));
    let clauses = entries.chunk_by_mut(|(_, low), (_, high)| high.1 <= gap * low.1).map(|group| {
        group.sort_by_key(|&(index, _)| index);
        let range = format_range(group.iter().map(|(_, entry)| entry.1), format_value);
        format!("{range} under {}", format::list(group.iter().map(|(_, entry)| &entry.0)))
    });
    clauses.collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn close_values_share_a_group_in_their_original_order() {
        let values = [("a", 12.0), ("b", 90.0), ("c", 9.0), ("d", 17.0)];
        assert_eq!(
            format_groups(values, 1.5, format::number),
            "9.00 to 17.0 under a, c and d; 90.0 under b"
        );
    }
}
