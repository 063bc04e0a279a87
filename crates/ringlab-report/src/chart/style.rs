use std::f64::consts::TAU;

use super::canvas::{Canvas, Colour, Point, WHITE, tint_colour};

/// The shape of a series' points, so that colour is never the only cue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are self-explanatory")]
pub enum Marker {
    Circle,
    Square,
    Triangle,
    TriangleDown,
    Diamond,
    Hexagon,
    Star,
    Plus,
    Cross,
    TriangleLeft,
    TriangleRight,
    Pentagon,
    Sparkle,
}

/// The colour and marker of a series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub(super) colour: Colour,
    marker: Marker,
    is_hollow: bool,
}

impl Style {
    /// A colour, as `0xRRGGBB`, and a marker.
    pub const fn new(colour: u32, marker: Marker) -> Self {
        Self { colour, marker, is_hollow: false }
    }

    /// Draws the marker in outline.
    #[must_use]
    pub const fn hollow(self) -> Self {
        Self { is_hollow: true, ..self }
    }

    /// Blends the colour with white: `strength` is 0 for white and 1 for no change.
    #[must_use]
    pub fn with_tint(self, strength: f64) -> Self {
        Self { colour: tint_colour(self.colour, strength), ..self }
    }

    pub(super) fn draw_marker(self, canvas: &mut Canvas, (x, y): Point) {
        let corners = |count: usize, turn: f64, radii: &[f64]| -> Vec<Point> {
            let corner = |i: usize| {
                let (sin, cos) = (TAU * (turn + i as f64 / count as f64)).sin_cos();
                (x + radii[i % radii.len()] * sin, y - radii[i % radii.len()] * cos)
            };
            (0..count).map(corner).collect()
        };
        let arms = [5.4, 2.6, 5.4];
        let outline = match self.marker {
            Marker::Circle => corners(16, 0.0, &[4.2]),
            Marker::Square => corners(4, 0.125, &[5.2]),
            Marker::Triangle => corners(3, 0.0, &[5.8]),
            Marker::TriangleDown => corners(3, 0.5, &[5.8]),
            Marker::TriangleLeft => corners(3, 0.75, &[5.8]),
            Marker::TriangleRight => corners(3, 0.25, &[5.8]),
            Marker::Pentagon => corners(5, 0.0, &[5.0]),
            Marker::Sparkle => corners(8, 0.0, &[6.8, 2.6]),
            Marker::Diamond => corners(4, 0.0, &[5.5]),
            Marker::Hexagon => corners(6, 0.25, &[4.7]),
            Marker::Star => corners(10, 0.0, &[6.4, 2.8]),
            Marker::Plus => corners(12, 1.0 / 24.0, &arms),
            Marker::Cross => corners(12, 1.0 / 6.0, &arms),
        };
        let edge = [&outline, &outline[..2]].concat();
        if self.is_hollow {
            canvas.draw_polygon(&outline, WHITE);
            canvas.draw_line(&edge, self.colour, 1.5);
        } else {
            // A white outline separates overlapping markers.
            canvas.draw_line(&edge, WHITE, 1.4);
            canvas.draw_polygon(&outline, self.colour);
        }
    }
}
