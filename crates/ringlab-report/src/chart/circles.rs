//! Rings drawn as circles, with each node's load beside them.

use std::f64::consts::TAU;

use super::canvas::{Canvas, Colour, Font, MARGIN, Point, TEXT_COLOUR};
use crate::format;

/// Distinct from the algorithms' colours.
const NODE_COLOURS: [Colour; 4] = [0x004488, 0xDDAA33, 0xBB5566, 0x88CCEE];
const RADIUS: f64 = 82.0;

/// A diagram of a hash ring.
pub struct Circle {
    /// The title.
    pub title: String,
    /// The text at the centre.
    pub caption: String,
    /// Its arcs, in order.
    pub arcs: Vec<Arc>,
    /// Each node's index, name and key count.
    pub loads: Vec<(usize, String, u64)>,
}

/// Part of a circle, in turns clockwise from the top.
pub struct Arc {
    /// Where it starts.
    pub from: f64,
    /// Where it ends.
    pub to: f64,
    /// The index of its node, which determines its colour.
    pub node: usize,
    /// Whether its owner changed.
    pub is_remapped: bool,
}

pub(super) fn draw_circles(canvas: &mut Canvas, mut top: f64, rows: &[Vec<Circle>]) -> f64 {
    let max_key_count = rows
        .iter()
        .flatten()
        .flat_map(|circle| &circle.loads)
        .map(|load| load.2)
        .max()
        .unwrap_or(1);
    for row in rows.iter().flat_map(|row| canvas.wrap_row(row)).collect::<Vec<_>>() {
        for (circle, (left, width)) in row.iter().zip(canvas.split_columns(MARGIN, row.len())) {
            canvas.draw_paragraph((left, top), width, &circle.title, Font::HEADING);
            let centre = (left + RADIUS + 9.0, top + RADIUS + 40.0);
            for arc in &circle.arcs {
                draw_arc(canvas, centre, arc, [RADIUS - 24.0, RADIUS], NODE_COLOURS[arc.node]);
                if arc.is_remapped {
                    draw_arc(canvas, centre, arc, [RADIUS + 3.0, RADIUS + 9.0], TEXT_COLOUR);
                }
            }
            canvas.draw_paragraph(
                (centre.0, centre.1 - 17.0),
                96.0,
                &circle.caption,
                Font::LABEL.centred(),
            );

            let x = centre.0 + RADIUS + 22.0;
            for (index, (node, name, keys)) in circle.loads.iter().enumerate() {
                let y = centre.1 + (index as f64 - circle.loads.len() as f64 / 2.0) * 36.0 + 10.0;
                let length = (left + width - x) * *keys as f64 / max_key_count as f64;
                canvas.draw_text(
                    (x, y),
                    &format!("{name}: {}", format::count(*keys)),
                    Font::SMALL.with_colour(TEXT_COLOUR),
                );
                canvas.draw_rectangle((x, y + 8.0), (x + length, y + 19.0), NODE_COLOURS[*node]);
            }
        }
        top += 2.0 * RADIUS + 72.0;
    }
    top
}

fn draw_arc(
    canvas: &mut Canvas,
    (x, y): Point,
    arc: &Arc,
    [inner, outer]: [f64; 2],
    colour: Colour,
) {
    let steps = ((arc.to - arc.from) * 120.0).ceil().max(1.0) as usize;
    let edge = |radius: f64| {
        (0..=steps).map(move |step| {
            let (sin, cos) =
                (TAU * (arc.from + (arc.to - arc.from) * step as f64 / steps as f64)).sin_cos();
            (x + radius * sin, y - radius * cos)
        })
    };
    canvas.draw_polygon(&edge(outer).chain(edge(inner).rev()).collect::<Vec<_>>(), colour);
}
