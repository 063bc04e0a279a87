//! Shapes and text in fractional pixels, drawn by plotters once the chart's height is known.

use std::sync::Once;

use anyhow::{Context, Result, anyhow};
use askama::filters::{Html, escape};
use plotters::{
    element::DashedPathElement,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use crate::text::printable;

pub(super) type Point = (f64, f64);

/// `0xRRGGBB`.
pub(super) type Colour = u32;

pub(super) const MARGIN: f64 = 16.0;

/// Every chart has its own white background, so that it reads the same on a dark page.
pub(super) const WHITE: Colour = 0xFFFFFF;
pub(super) const TEXT_COLOUR: Colour = 0x1F2328;
pub(super) const MUTED_COLOUR: Colour = 0x59636E;
pub(super) const GRID_COLOUR: Colour = 0xE4E7EB;

/// plotters draws on whole pixels, so draw larger and let the SVG scale it down.
const OVERSAMPLE: f64 = 8.0;

/// plotters divides a font's size by this on its way into SVG.
const PLOTTERS_FONT_SCALE: f64 = 1.24;

/// The destination of a drawing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// An SVG file, which omits unselected series.
    File,
    /// The HTML page on a wide screen.
    Wide,
    /// The HTML page on a phone, with one panel in each row.
    Narrow,
}

#[derive(Clone, Copy)]
pub(super) struct Font {
    size: f64,
    is_bold: bool,
    colour: Colour,
    anchor: HPos,
}

impl Font {
    pub(super) const TITLE: Self = Self { size: 19.0, ..Self::HEADING };
    pub(super) const HEADING: Self = Self { size: 13.0, is_bold: true, ..Self::LABEL };
    pub(super) const LABEL: Self =
        Self { size: 12.0, is_bold: false, colour: TEXT_COLOUR, anchor: HPos::Left };
    pub(super) const NOTE: Self = Self { size: 12.5, colour: MUTED_COLOUR, ..Self::LABEL };
    pub(super) const SMALL: Self = Self { size: 11.0, ..Self::NOTE };

    pub(super) fn centred(self) -> Self {
        Self { anchor: HPos::Center, ..self }
    }

    pub(super) fn right_aligned(self) -> Self {
        Self { anchor: HPos::Right, ..self }
    }

    pub(super) fn with_size(self, size: f64) -> Self {
        Self { size, ..self }
    }

    pub(super) fn with_colour(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    /// Returns the width in DejaVu Sans, which is wider than the sans-serif that most viewers substitute.
    pub(super) fn measure_text(self, text: &str) -> f64 {
        let (width, _) = self.to_font_desc().box_size(&printable(text)).unwrap_or_default();
        // plotters measures a font by its line height, where SVG sizes it by the em.
        f64::from(width) / OVERSAMPLE * 1.165 / PLOTTERS_FONT_SCALE
    }

    /// Replaces the middle of `text` with an ellipsis if it is wider than `width`.
    pub(super) fn truncate_text(self, text: &str, width: f64) -> String {
        let chars: Vec<char> = text.chars().collect();
        let ends = |kept: usize| {
            chars[..kept].iter().chain(&['…']).chain(&chars[chars.len() - kept..]).collect()
        };
        let mut shorter =
            [text.to_owned()].into_iter().chain((0..(chars.len() / 2).min(40)).rev().map(ends));
        shorter.find(|text| self.measure_text(text) <= width).unwrap_or_default()
    }

    fn to_font_desc(self) -> FontDesc<'static> {
        let style = if self.is_bold { FontStyle::Bold } else { FontStyle::Normal };
        FontDesc::new(FontFamily::SansSerif, self.size * OVERSAMPLE * PLOTTERS_FONT_SCALE, style)
    }
}

enum Shape {
    Line(Vec<(i32, i32)>, ShapeStyle),
    DashedLine(Vec<(i32, i32)>, ShapeStyle),
    Polygon(Vec<(i32, i32)>, ShapeStyle),
    Text((i32, i32), String, Box<TextStyle<'static>>),
    /// Tags that group shapes, which plotters cannot emit.
    Markup(String),
}

pub(super) struct Canvas {
    pub(super) layout: Layout,
    shapes: Vec<Shape>,
}

impl Canvas {
    pub(super) fn new(layout: Layout) -> Self {
        static FONTS: Once = Once::new();
        FONTS.call_once(|| {
            let fonts = [
                (FontStyle::Normal, dejavu::sans::regular()),
                (FontStyle::Bold, dejavu::sans::bold()),
            ];
            for (style, bytes) in fonts {
                let registered = plotters::style::register_font("sans-serif", style, bytes);
                assert!(registered.is_ok(), "the built-in fonts are valid");
            }
        });
        Self { layout, shapes: Vec::new() }
    }

    pub(super) fn width(&self) -> f64 {
        if self.layout == Layout::Narrow { 390.0 } else { 1040.0 }
    }

    /// Splits `panels` into the rows that fit the layout.
    pub(super) fn wrap_row<'a, T>(&self, panels: &'a [T]) -> std::slice::Chunks<'a, T> {
        panels.chunks(if self.layout == Layout::Narrow { 1 } else { panels.len().max(1) })
    }

    /// Returns the left edge and width of `count` equal columns from `left` to the right margin.
    pub(super) fn split_columns(&self, left: f64, count: usize) -> Vec<(f64, f64)> {
        const GAP: f64 = 26.0;
        let step = (self.width() - MARGIN + GAP - left) / count as f64;
        (0..count).map(|column| (left + column as f64 * step, step - GAP)).collect()
    }

    /// Groups the shapes that `draw` adds, with an optional attribute and tooltip.
    pub(super) fn draw_group(
        &mut self,
        attribute: Option<(&str, &str)>,
        tooltip: Option<&str>,
        draw: impl FnOnce(&mut Self),
    ) {
        let escape_text = |text: &str| {
            let Ok(escaped) = escape(printable(text), Html);
            escaped.to_string()
        };
        let attribute = attribute
            .map_or_default(|(name, value)| format!(r#" {name}="{}""#, escape_text(value)));
        let title = tooltip.map_or_default(|text| format!("<title>{}</title>", escape_text(text)));
        self.shapes.push(Shape::Markup(format!("<g{attribute}>{title}")));
        draw(self);
        self.shapes.push(Shape::Markup("</g>".into()));
    }

    pub(super) fn draw_line(&mut self, points: &[Point], colour: Colour, width: f64) {
        self.shapes.push(Shape::Line(to_pixels(points), to_stroke(colour, width)));
    }

    /// The white outline keeps the line visible over a dark one.
    pub(super) fn draw_dashed_line(&mut self, points: &[Point]) {
        self.shapes.extend(
            [(WHITE, 2.8), (TEXT_COLOUR, 1.3)].map(|(colour, width)| {
                Shape::DashedLine(to_pixels(points), to_stroke(colour, width))
            }),
        );
    }

    pub(super) fn draw_polygon(&mut self, points: &[Point], colour: Colour) {
        self.shapes.push(Shape::Polygon(to_pixels(points), to_rgb(colour).filled()));
    }

    pub(super) fn draw_rectangle(
        &mut self,
        (left, top): Point,
        (right, bottom): Point,
        colour: Colour,
    ) {
        self.draw_polygon(&[(left, top), (right, top), (right, bottom), (left, bottom)], colour);
    }

    /// Draws `text` vertically centred on `position`.
    pub(super) fn draw_text(&mut self, position: Point, text: &str, font: Font) {
        self.draw_rotated_text(position, text, font, FontTransform::None);
    }

    pub(super) fn draw_vertical_text(&mut self, position: Point, text: &str, font: Font) {
        self.draw_rotated_text(position, text, font, FontTransform::Rotate270);
    }

    fn draw_rotated_text(
        &mut self,
        position: Point,
        text: &str,
        font: Font,
        rotation: FontTransform,
    ) {
        let style = font.to_font_desc().transform(rotation).color(&to_rgb(font.colour));
        self.shapes.push(Shape::Text(
            to_pixel(position),
            printable(text),
            Box::new(style.pos(Pos::new(font.anchor, VPos::Center))),
        ));
    }

    /// Wraps `text` to `width`, and returns the y coordinate of its bottom.
    pub(super) fn draw_paragraph(
        &mut self,
        (x, mut top): Point,
        width: f64,
        text: &str,
        font: Font,
    ) -> f64 {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            match lines.last_mut() {
                Some(line) if font.measure_text(&format!("{line} {word}")) <= width => {
                    line.extend([" ", word]);
                }
                _ => lines.push(font.truncate_text(word, width)),
            }
        }
        for line in lines {
            self.draw_text((x, top + 0.7 * font.size), &line, font);
            top += 1.4 * font.size;
        }
        top
    }

    pub(super) fn into_svg(mut self, height: f64) -> Result<String> {
        let (width, height) = (self.width(), height.ceil());
        let size = to_pixel((width, height));
        self.draw_rectangle((0.0, 0.0), (width, height), WHITE);
        self.shapes.rotate_right(1);
        let elements = self.shapes.into_iter().map(|shape| shape.into_element(size));
        Ok(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {} {}\" stroke-linejoin=\"round\">\n{}</svg>\n",
            size.0,
            size.1,
            elements.collect::<Result<String>>()?
        ))
    }
}

impl Shape {
    /// Draws the shape as an SVG document of its own, and returns the content of its root.
    fn into_element(self, (width, height): (i32, i32)) -> Result<String> {
        let mut svg = String::new();
        let area =
            SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area();
        let result = match self {
            Self::Markup(tags) => return Ok(tags),
            Self::Line(points, style) => area.draw(&PathElement::new(points, style)),
            Self::DashedLine(points, style) => {
                let (dash, gap) = to_pixel((2.5, 4.5));
                area.draw(&DashedPathElement::new(points, dash, gap, style))
            }
            Self::Polygon(points, style) => area.draw(&Polygon::new(points, style)),
            Self::Text(position, text, style) => area.draw(&Text::new(text, position, *style)),
        };
        result.map_err(|error| anyhow!("cannot draw a chart: {error}"))?;
        drop(area);
        let content = svg.split_once(">\n").and_then(|(_, rest)| rest.strip_suffix("</svg>\n"));
        Ok(content.context("plotters emitted no SVG root element")?.into())
    }
}

/// Blends `colour` with white: `strength` is 0 for white and 1 for no change.
pub(super) fn tint_colour(colour: Colour, strength: f64) -> Colour {
    let fade = |channel: u8| (255.0 - (255.0 - f64::from(channel)) * strength) as u8;
    let [_, red, green, blue] = colour.to_be_bytes().map(fade);
    u32::from_be_bytes([0, red, green, blue])
}

fn to_rgb(colour: Colour) -> RGBColor {
    let [_, red, green, blue] = colour.to_be_bytes();
    RGBColor(red, green, blue)
}

fn to_stroke(colour: Colour, width: f64) -> ShapeStyle {
    to_rgb(colour).stroke_width((width * OVERSAMPLE) as u32)
}

fn to_pixel((x, y): Point) -> (i32, i32) {
    ((x * OVERSAMPLE).round() as i32, (y * OVERSAMPLE).round() as i32)
}

fn to_pixels(points: &[Point]) -> Vec<(i32, i32)> {
    points.iter().copied().map(to_pixel).collect()
}
