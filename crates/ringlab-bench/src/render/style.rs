use ringlab_catalog::{Algo, Algorithm};
use ringlab_report::chart::{Marker, Style};

/// Mostly from Okabe and Ito's and Paul Tol's colour-blind-safe palettes.
const PALETTE: [Style; 13] = [
    Style::new(0x0072B2, Marker::Circle),
    Style::new(0xD55E00, Marker::Triangle),
    Style::new(0x009E73, Marker::Square),
    Style::new(0x444444, Marker::Cross),
    Style::new(0xE69F00, Marker::TriangleDown),
    Style::new(0xCC79A7, Marker::Diamond),
    Style::new(0x56B4E9, Marker::Plus),
    Style::new(0x882255, Marker::Hexagon),
    Style::new(0x332288, Marker::Star),
    Style::new(0x999933, Marker::TriangleLeft),
    Style::new(0x8C510A, Marker::TriangleRight),
    Style::new(0xEE3377, Marker::Pentagon),
    Style::new(0x9933DD, Marker::Sparkle),
];

/// The style of an external program.
pub const EXTERNAL_STYLE: Style = Style::new(0x000000, Marker::Diamond);

/// Returns the style of `algo` in every chart, which follows from its index in the catalogue.
/// Presets and other programs' algorithms have hollow markers.
pub fn get_style(algo: Algo) -> Style {
    match Algorithm::native().position(|native| native.ring_type == algo.ring_type) {
        Some(index) if algo.is_preset => PALETTE[index % PALETTE.len()].hollow(),
        Some(index) => PALETTE[index % PALETTE.len()],
        None => PALETTE[algo.position() % PALETTE.len()].hollow(),
    }
}

/// Returns a style that is not in `used_styles`, if one remains.
pub(crate) fn find_unused_style(used_styles: &[Style]) -> Style {
    let solid = PALETTE.into_iter().rev().chain([EXTERNAL_STYLE]);
    let mut styles = solid.clone().chain(solid.map(Style::hollow));
    styles.find(|style| !used_styles.contains(style)).unwrap_or(EXTERNAL_STYLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn native_algorithms_have_distinct_styles() {
        let styles: Vec<Style> = Algorithm::native().map(get_style).collect();
        assert!((0..styles.len()).all(|index| !styles[..index].contains(&styles[index])));
    }
}
