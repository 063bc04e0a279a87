//! Panels of lines.

use super::{
    axis::{Axis, Scale},
    canvas::{Canvas, Font, GRID_COLOUR, Layout, MARGIN, MUTED_COLOUR, Point},
    estimate::Estimate,
    series::{Series, SeriesKind},
};

/// One plot.
#[derive(Clone)]
pub struct Panel {
    /// The title.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The lines.
    pub series: Vec<Series>,
    /// A label for the lower left corner.
    pub corner: Option<&'static str>,
    /// The plot's height in pixels.
    pub height: f64,
}

/// A series, with the pixel coordinates and the index of each visible point.
type Projection<'a> = (&'a Series, Vec<(f64, Estimate, usize)>);

impl Panel {
    /// Creates a panel of the non-empty `series`.
    pub fn new(
        title: impl Into<String>,
        x: &Axis,
        y: &Axis,
        series: impl IntoIterator<Item = Series>,
    ) -> Self {
        Self {
            title: title.into(),
            x: x.clone(),
            y: y.clone(),
            series: series.into_iter().filter(|series| !series.points.is_empty()).collect(),
            corner: None,
            height: 230.0,
        }
    }

    fn points(&self) -> impl Iterator<Item = &(f64, Estimate)> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }

    fn has_all_series_of(&self, other: &Self) -> bool {
        other.series.iter().all(|a| self.series.iter().any(|b| a.label == b.label))
    }

    fn format_tooltip(&self, series: &Series, index: usize) -> String {
        let (x, Estimate { value, low, high }) = series.points[index];
        let label = series.point_labels.get(index).unwrap_or(&series.label);
        let [value, low, high] = [value, low, high].map(|y| self.y.unit.format(y));
        let interval = if low == high { String::new() } else { format!(" ({low} to {high})") };
        format!("{label}: {value}{interval}; {}: {}", self.x.label, self.x.unit.format_tick(x))
    }
}

pub(super) fn draw_lines(canvas: &mut Canvas, mut top: f64, rows: &[Vec<Panel>]) -> f64 {
    for mut row in rows.iter().cloned() {
        for panel in &mut row {
            panel.series.retain(|series| series.is_drawn(canvas.layout));
        }
        // If one panel has every series of the row, its legend serves the whole row.
        let shared =
            row.iter().find(|panel| row.iter().all(|other| panel.has_all_series_of(other)));
        if let Some(panel) = shared {
            top = draw_legend(canvas, panel, (MARGIN, top), canvas.width() - 2.0 * MARGIN) + 4.0;
        }
        for panels in canvas.wrap_row(&row) {
            let columns = canvas.split_columns(MARGIN, panels.len());
            let mut plot_top = top;
            for (panel, &(left, width)) in panels.iter().zip(&columns) {
                let mut bottom =
                    canvas.draw_paragraph((left, top), width, &panel.title, Font::HEADING);
                if shared.is_none() {
                    bottom = draw_legend(canvas, panel, (left, bottom), width);
                }
                plot_top = plot_top.max(bottom);
            }
            for (panel, (left, width)) in panels.iter().zip(columns) {
                let y_scale = fit_shared_scale(&panel.y, &row);
                draw_panel(canvas, panel, &y_scale, (left, plot_top + 12.0), left + width);
            }
            top = plot_top + panels.iter().map(|panel| panel.height).fold(0.0, f64::max) + 72.0;
        }
    }
    top
}

/// Returns a scale that covers every panel of `row` that has this vertical `axis`.
fn fit_shared_scale(axis: &Axis, row: &[Panel]) -> Scale {
    let points = row.iter().filter(|panel| panel.y == *axis).flat_map(Panel::points);
    let min_value = points.clone().map(|(_, y)| y.value).fold(f64::INFINITY, f64::min);
    // A whisker that approaches 0 would compress a log scale, so it is clipped.
    let is_in_range = |&y: &f64| !axis.is_log || y >= min_value / 10.0;
    axis.fit_scale(points.flat_map(|(_, y)| [y.low, y.value, y.high]).filter(is_in_range), 8)
}

/// Returns the y coordinate of the legend's bottom.
fn draw_legend(canvas: &mut Canvas, panel: &Panel, (left, top): Point, width: f64) -> f64 {
    let (mut x, mut y) = (left, top + 11.0);
    for series in &panel.series {
        let label = Font::LABEL.truncate_text(&series.label, width - 30.0);
        let entry_width = 30.0 + Font::LABEL.measure_text(&label);
        if x > left && x + entry_width > left + width {
            (x, y) = (left, y + 19.0);
        }
        canvas.draw_group(series.to_attribute("data-legend"), None, |canvas| {
            series.draw_path(canvas, &[(x, y), (x + 24.0, y)], 1.8);
            if let SeriesKind::Measured(style) = series.kind {
                style.draw_marker(canvas, (x + 12.0, y));
            }
            canvas.draw_text((x + 30.0, y), &label, Font::LABEL);
        });
        x += entry_width + 14.0;
    }
    y + 10.0
}

fn draw_panel(canvas: &mut Canvas, panel: &Panel, y_scale: &Scale, (edge, top): Point, right: f64) {
    let bottom = top + panel.height;
    let measure_tick = |&tick: &f64| Font::SMALL.measure_text(&panel.y.unit.format_tick(tick));
    let left = edge + 26.0 + y_scale.ticks.iter().map(measure_tick).fold(0.0, f64::max);
    let max_ticks = ((right - left) / 58.0) as usize;
    let x_scale = panel.x.fit_scale(panel.points().map(|point| point.0), max_ticks);
    let to_x = |value| x_scale.to_pixel(value, left + 16.0, right - 22.0);
    let to_y = |value| y_scale.to_pixel(value, bottom - 7.0, top);

    for &tick in &y_scale.ticks {
        let (y, label) = (to_y(tick), panel.y.unit.format_tick(tick));
        canvas.draw_line(&[(left, y), (right, y)], GRID_COLOUR, 1.0);
        canvas.draw_text((left - 6.0, y), &label, Font::SMALL.right_aligned());
    }
    for &tick in &x_scale.ticks {
        let (x, label) = (to_x(tick), panel.x.unit.format_tick(tick));
        canvas.draw_line(&[(x, top), (x, bottom)], GRID_COLOUR, 1.0);
        canvas.draw_text((x, bottom + 12.0), &label, Font::SMALL.centred());
    }
    canvas.draw_line(&[(left, top), (left, bottom), (right, bottom)], MUTED_COLOUR, 1.0);
    let font = Font::LABEL.centred();
    canvas.draw_text((left.midpoint(right), bottom + 31.0), &panel.x.format_title(), font);
    canvas.draw_vertical_text((edge + 6.0, top.midpoint(bottom)), &panel.y.format_title(), font);
    if let Some(corner) = panel.corner {
        canvas.draw_text((edge, bottom + 31.0), corner, Font::HEADING);
    }

    let project = |series: &Series| {
        let points = series.points.iter().enumerate();
        let visible =
            points.filter(|(_, (x, y))| panel.x.can_show(*x) && panel.y.can_show(y.value));
        visible.map(|(index, &(x, y))| (to_x(x), y.map(to_y), index)).collect()
    };
    let mut projections: Vec<Projection> =
        panel.series.iter().map(|series| (series, project(series))).collect();
    projections.sort_by_key(|(series, _)| !matches!(series.kind, SeriesKind::Theory(_)));
    draw_paths(canvas, &projections);
    draw_markers(canvas, panel, &projections);
}

/// Widens a line for each later line that coincides with it, so that all are visible.
fn draw_paths(canvas: &mut Canvas, projections: &[Projection]) {
    for (index, (series, points)) in projections.iter().enumerate() {
        let coincides = |(other, other_points): &&Projection| {
            let pairs = points.iter().zip(other_points);
            let near = pairs.filter(|(a, b)| (a.0 - b.0).hypot(a.1.value - b.1.value) < 1.5);
            matches!(other.kind, SeriesKind::Measured(_))
                && other.is_drawn(Layout::File)
                && 5 * near.count() > 4 * points.len()
        };
        let overlap_count = projections[index + 1..].iter().filter(coincides).count().min(3);
        let path: Vec<Point> = points.iter().map(|(x, y, _)| (*x, y.value)).collect();
        canvas.draw_group(series.to_attribute("data-series"), None, |canvas| {
            series.draw_path(canvas, &path, 1.7 + 1.5 * overlap_count as f64);
        });
    }
}

/// Rotates the stacking order from point to point, so that coinciding series each show somewhere.
fn draw_markers(canvas: &mut Canvas, panel: &Panel, projections: &[Projection]) {
    let mut markers = Vec::new();
    for (series_index, (series, points)) in projections.iter().enumerate() {
        let SeriesKind::Measured(style) = series.kind else { continue };
        // A long series marks only some points, staggered against the other series.
        let stride = if points.len() > 24 { points.len() / 8 } else { 1 };
        let marked = points.iter().skip(2 * series_index % stride).step_by(stride);
        for (step, &point) in marked.enumerate() {
            markers.push(((series_index + step) % projections.len(), *series, style, point));
        }
    }
    markers.sort_by_key(|&(layer, ..)| layer);
    for (_, series, style, (x, y, index)) in markers {
        let tooltip = panel.format_tooltip(series, index);
        canvas.draw_group(series.to_attribute("data-series"), Some(&tooltip), |canvas| {
            if y.low != y.high {
                canvas.draw_line(&[(x, y.low), (x, y.high)], style.colour, 1.2);
            }
            style.draw_marker(canvas, (x, y.value));
        });
    }
}
