use super::{
    canvas::{Canvas, Layout, Point, tint_colour},
    estimate::Estimate,
    style::Style,
};

/// One line of a panel. A point with an interval gets a whisker.
#[derive(Clone)]
pub struct Series {
    pub(super) label: String,
    pub(super) kind: SeriesKind,
    pub(super) points: Vec<(f64, Estimate)>,
    /// Names the points in tooltips; empty to use `label` for all.
    pub(super) point_labels: Vec<String>,
    /// Whether it is initially selected; `None` if it is always shown.
    selection: Option<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SeriesKind {
    Measured(Style),
    /// Drawn as a pale band.
    Theory(Style),
    /// Drawn as a black dashed line.
    Reference,
}

impl Series {
    /// Creates a series of measurements.
    pub fn new(
        label: impl Into<String>,
        style: Style,
        points: impl IntoIterator<Item = (f64, impl Into<Estimate>)>,
    ) -> Self {
        Self::with_kind(label.into(), SeriesKind::Measured(style), points)
    }

    /// Creates a reference line, such as a lower bound or a target.
    pub fn reference(label: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::with_kind(label.into(), SeriesKind::Reference, points)
    }

    /// Creates the theoretical prediction for the series of this `name` and `style`.
    pub fn theory(name: &str, style: Style, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::with_kind(format!("{name}, theory"), SeriesKind::Theory(style), points)
    }

    /// Replaces the label.
    #[must_use]
    pub fn with_label(self, label: String) -> Self {
        Self { label, ..self }
    }

    /// Names each point in its tooltip.
    #[must_use]
    pub fn with_point_labels(self, labels: impl IntoIterator<Item = String>) -> Self {
        Self { point_labels: labels.into_iter().collect(), ..self }
    }

    /// Lets a [table row](crate::Row::with_series) show and hide the series on the HTML page. The
    /// SVG file includes it only if `is_selected`.
    #[must_use]
    pub fn with_selection(self, is_selected: bool) -> Self {
        Self { selection: Some(is_selected), ..self }
    }

    fn with_kind(
        label: String,
        kind: SeriesKind,
        points: impl IntoIterator<Item = (f64, impl Into<Estimate>)>,
    ) -> Self {
        let points = points.into_iter().map(|(x, y)| (x, y.into())).collect();
        Self { label, kind, points, point_labels: Vec::new(), selection: None }
    }

    pub(super) fn is_drawn(&self, layout: Layout) -> bool {
        layout != Layout::File || self.selection != Some(false)
    }

    /// Returns the SVG attribute by which the page's script finds a selectable series.
    pub(super) fn to_attribute(&self, name: &'static str) -> Option<(&'static str, &str)> {
        self.selection.map(|_| (name, self.label.as_str()))
    }

    pub(super) fn draw_path(&self, canvas: &mut Canvas, path: &[Point], width: f64) {
        match self.kind {
            SeriesKind::Measured(style) => canvas.draw_line(path, style.colour, width),
            SeriesKind::Theory(style) => {
                canvas.draw_line(path, tint_colour(style.colour, 0.22), 7.0);
            }
            SeriesKind::Reference => canvas.draw_dashed_line(path),
        }
    }
}
