//! Parses weights.

use std::ops::RangeInclusive;

use anyhow::{Result, bail};

use crate::text::{is_digits, line_error, quote_excerpt};

/// The default ports of common web servers, caches, proxies and databases.
const WELL_KNOWN_PORTS: &[u32] = &[
    80, 443, 2181, 2379, 3128, 3306, 3888, 5432, 6081, 6379, 6380, 6381, 7000, 7001, 8001, 8080,
    8081, 8443, 9001, 9042, 9092, 9200, 11211, 11212, 11213, 16379, 22121, 22122, 26379, 27017,
];

const UNPRIVILEGED_PORTS: RangeInclusive<u32> = 1024..=65535;

/// The number of scaled weights that an error message lists.
const MAX_LISTED_WEIGHTS: usize = 12;

/// Parses each `(line, weight)`; a missing weight is 1.
///
/// Fractions are rejected rather than scaled, because a ring's vnode count, and so its placement,
/// depends on the scale.
pub(super) fn parse_weights(weights: &[(usize, Option<&str>)]) -> Result<Vec<u32>> {
    let texts: Vec<&str> = weights.iter().map(|(_, text)| text.unwrap_or("1")).collect();
    if let Some(index) = texts.iter().position(|text| is_fraction(text)) {
        let advice = describe_scaling(&texts).unwrap_or_else(|| {
            "multiply every weight by one factor and round it, as 1.5 and 1 become 3 and 2".into()
        });
        let cause =
            format!("the weight {} is not an integer; {advice}", quote_excerpt(texts[index]));
        bail!(line_error(weights[index].0, cause));
    }
    let parse = |(&(line, _), text)| parse_integer(text).map_err(|cause| line_error(line, cause));
    weights.iter().zip(texts).map(parse).collect()
}

/// Parses an integer, which a spreadsheet may write as `2.0` or `2,0`.
pub(super) fn parse_integer(text: &str) -> Result<u32> {
    let problem = match split_decimal(text) {
        Some((whole, fraction)) if may_have_thousands_separator(whole, fraction) => format!(
            "could have a decimal point or a thousands separator; write it without either, such \
             as {whole}{fraction}"
        ),
        Some((whole, _)) if !is_fraction(text) => match whole.parse() {
            Ok(integer) => return Ok(integer),
            Err(_) => {
                format!("exceeds the limit of {}; divide every weight by one factor", u32::MAX)
            }
        },
        _ => "is not an integer of 0 or more; write one, such as 2".into(),
    };
    bail!("the weight {} {problem}", quote_excerpt(text))
}

/// Returns the index and value of the first well-known port, if every weight could be a port.
pub(super) fn find_misplaced_port(weights: &[Option<&str>]) -> Option<(usize, u32)> {
    let numbers = || {
        let indexed = weights.iter().enumerate();
        indexed.filter_map(|(index, text)| Some((index, parse_integer((*text)?).ok()?)))
    };
    let is_port =
        |number| WELL_KNOWN_PORTS.contains(&number) || UNPRIVILEGED_PORTS.contains(&number);
    let well_known = numbers().find(|(_, number)| WELL_KNOWN_PORTS.contains(number));
    well_known.filter(|_| numbers().all(|(_, number)| is_port(number)))
}

/// Splits a number into its digits before and after a decimal point or comma.
fn split_decimal(text: &str) -> Option<(&str, &str)> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    (is_digits(whole) && is_digits(fraction)).then_some((whole, fraction))
}

fn may_have_thousands_separator(whole: &str, fraction: &str) -> bool {
    fraction.len() == 3 && whole.len() <= 3 && !whole.starts_with('0')
}

fn is_fraction(text: &str) -> bool {
    split_decimal(text).is_some_and(|(whole, fraction)| {
        !may_have_thousands_separator(whole, fraction)
            && fraction.bytes().any(|digit| digit != b'0')
    })
}

/// Describes the smallest factor that makes every weight an integer, unless a weight would overflow.
fn describe_scaling(texts: &[&str]) -> Option<String> {
    let decimals: Vec<_> = texts.iter().map(|text| split_decimal(text)).collect::<Option<_>>()?;
    let precision = decimals.iter().map(|(_, fraction)| fraction.len()).max()?;
    let denominator = 10u64.checked_pow(precision.try_into().ok()?)?;
    let to_numerator = |(whole, fraction)| format!("{whole}{fraction:0<precision$}").parse().ok();
    let numerators: Vec<u64> = decimals.into_iter().map(to_numerator).collect::<Option<_>>()?;
    let divisor = numerators.iter().copied().fold(denominator, gcd);
    let scaled = numerators.iter().map(|numerator| u32::try_from(numerator / divisor).ok());
    let scaled: Vec<u32> = scaled.collect::<Option<_>>()?;
    let listed: Vec<_> = scaled.iter().take(MAX_LISTED_WEIGHTS).map(u32::to_string).collect();
    Some(format!(
        "multiply every weight by {}, which gives {}{}. The scale changes a ring's placement, so \
         use your system's own integers if it has any",
        denominator / divisor,
        listed.join(", "),
        if scaled.len() > listed.len() { ", …" } else { "" }
    ))
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
