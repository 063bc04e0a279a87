//! Panels of horizontal bars that share their row labels.

use super::{
    axis::{Axis, Unit},
    canvas::{Canvas, Font, GRID_COLOUR, MARGIN, TEXT_COLOUR, tint_colour},
    estimate::Estimate,
    style::Style,
};
use crate::format;

const ROW_HEIGHT: f64 = 21.0;
const BAR_HEIGHT: f64 = 13.0;
/// The most of the chart's width that the row labels take.
const MAX_LABEL_FRACTION: f64 = 0.35;

/// One row of panels. Those that measure the same thing share their scale.
pub struct Bars {
    /// The label and style of each bar, from the top.
    pub rows: Vec<(String, Style)>,
    /// The panels, from the left.
    pub panels: Vec<BarPanel>,
}

/// One plot. Bars rise from 0; a log or ratio axis, which has no natural 0, gets markers instead.
pub struct BarPanel {
    title: String,
    axis: Axis,
    bars: Vec<Option<Bar>>,
    reference: Option<(String, f64)>,
}

impl BarPanel {
    /// A panel with an entry for each row; `None` where there is no value.
    pub fn new(
        title: impl Into<String>,
        axis: Axis,
        bars: impl IntoIterator<Item: Into<Option<Bar>>>,
    ) -> Self {
        Self {
            title: title.into(),
            axis,
            bars: bars.into_iter().map(Into::into).collect(),
            reference: None,
        }
    }

    /// Adds a dotted line at `value`.
    #[must_use]
    pub fn with_reference(self, label: &str, value: f64) -> Self {
        Self {
            reference: Some((format!("{label}: {}", self.axis.unit.format(value)), value)),
            ..self
        }
    }

    /// Returns the values that its scale must cover.
    fn list_extremes(&self) -> impl Iterator<Item = f64> {
        let ends = self.bars.iter().flatten().flat_map(|bar| [bar.value.low, bar.value.high]);
        let reference = self.reference.iter().map(|reference| reference.1);
        ends.chain(reference).chain(self.has_bars().then_some(0.0))
    }

    fn has_bars(&self) -> bool {
        !self.axis.is_log
            && self.axis.unit != Unit::Ratio
            && self.bars.iter().flatten().all(|bar| bar.dots.is_empty())
    }
}

/// One value, with a whisker if it has an interval.
pub struct Bar {
    value: Estimate,
    /// The part of it that is drawn dark.
    excess: Option<f64>,
    /// Individual values, drawn instead of the bar.
    dots: Vec<f64>,
}

impl Bar {
    /// A plain bar.
    pub fn new(value: impl Into<Estimate>) -> Self {
        Self { value: value.into(), excess: None, dots: Vec::new() }
    }

    /// A bar of which `excess` is drawn dark.
    pub fn with_excess(value: impl Into<Estimate>, excess: f64) -> Self {
        Self { excess: Some(excess), ..Self::new(value) }
    }

    /// Individual values, drawn as markers.
    pub fn dots(dots: impl IntoIterator<Item = f64>) -> Self {
        let dots: Vec<f64> = dots.into_iter().collect();
        let (low, high) = dots
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), &dot| (low.min(dot), high.max(dot)));
        Self { dots, ..Self::new(Estimate { value: high, low, high }) }
    }

    fn draw_bar(&self, canvas: &mut Canvas, style: Style, y: f64, to_x: impl Fn(f64) -> f64) {
        let Estimate { value, low, high } = self.value.map(&to_x);
        let (top, bottom) = (y - BAR_HEIGHT / 2.0, y + BAR_HEIGHT / 2.0);
        let strength = if self.excess.is_some() { 0.45 } else { 0.85 };
        canvas.draw_rectangle(
            (to_x(0.0), top),
            (value, bottom),
            tint_colour(style.colour, strength),
        );
        if let Some(excess) = self.excess.filter(|&excess| excess > 0.0) {
            canvas.draw_rectangle(
                (to_x(self.value.value - excess), top),
                (value, bottom),
                style.colour,
            );
        }
        if high - low > 1.0 {
            canvas.draw_line(&[(low, y), (high, y)], TEXT_COLOUR, 1.2);
        }
    }

    fn draw_markers(&self, canvas: &mut Canvas, style: Style, y: f64, to_x: impl Fn(f64) -> f64) {
        let Estimate { value, low, high } = self.value;
        canvas.draw_line(&[(to_x(low), y), (to_x(high), y)], tint_colour(style.colour, 0.6), 2.0);
        for dot in self.dots.iter().copied().chain(self.dots.is_empty().then_some(value)) {
            style.draw_marker(canvas, (to_x(dot), y));
        }
    }

    fn format_value(&self, unit: Unit) -> String {
        let value = unit.format(self.value.value);
        match self.excess {
            Some(excess) if excess > 0.0 => format!("{value} ({})", unit.format(excess)),
            _ if self.dots.is_empty() => value,
            _ => format!("{} to {value}", unit.format(self.value.low)),
        }
    }
}

pub(super) fn draw_bars(canvas: &mut Canvas, mut top: f64, groups: &[Bars]) -> f64 {
    let labels = groups.iter().flat_map(|group| &group.rows);
    let label_width = labels
        .map(|row| Font::LABEL.measure_text(&row.0))
        .fold(0.0, f64::max)
        .min(MAX_LABEL_FRACTION * canvas.width());
    let rows = groups
        .iter()
        .flat_map(|group| canvas.wrap_row(&group.panels).map(move |panels| (group, panels)));
    for (group, panels) in rows.collect::<Vec<_>>() {
        let columns = canvas.split_columns(MARGIN + label_width + 16.0, panels.len());
        let columns: Vec<_> = panels.iter().zip(columns).collect();
        let mut plot_top = top;
        for &(panel, (left, width)) in &columns {
            let mut below = canvas.draw_paragraph((left, top), width, &panel.title, Font::HEADING);
            if let Some((label, _)) = &panel.reference {
                canvas.draw_dashed_line(&[(left, below + 9.0), (left + 20.0, below + 9.0)]);
                below = canvas.draw_paragraph(
                    (left + 25.0, below + 1.0),
                    width - 25.0,
                    label,
                    Font::SMALL,
                );
            }
            plot_top = plot_top.max(below + 6.0);
        }
        for (row, (label, _)) in group.rows.iter().enumerate() {
            let y = plot_top + (row as f64 + 0.5) * ROW_HEIGHT;
            let label = Font::LABEL.truncate_text(label, label_width);
            canvas.draw_text((MARGIN + label_width, y), &label, Font::LABEL.right_aligned());
        }
        for (panel, (left, width)) in columns {
            draw_panel(canvas, group, panel, (left, plot_top), width);
        }
        top = plot_top + group.rows.len() as f64 * ROW_HEIGHT + 58.0;
    }
    top
}

fn draw_panel(
    canvas: &mut Canvas,
    group: &Bars,
    panel: &BarPanel,
    (left, top): (f64, f64),
    width: f64,
) {
    let unit = panel.axis.unit;
    let bottom = top + group.rows.len() as f64 * ROW_HEIGHT;
    let label_width = |bar: &Bar| Font::SMALL.measure_text(&bar.format_value(unit));
    // The values have a column of their own, clear of every bar and line.
    let right =
        left + width - 14.0 - panel.bars.iter().flatten().map(label_width).fold(0.0, f64::max);
    let comparable_panels = group.panels.iter().filter(|other| other.axis == panel.axis);
    let scale = panel.axis.fit_scale(
        comparable_panels.flat_map(BarPanel::list_extremes),
        ((right - left) / 48.0) as usize,
    );
    let to_x = |value| scale.to_pixel(value, left, right);

    let mut next_label_left = f64::MIN;
    for &tick in &scale.ticks {
        canvas.draw_line(&[(to_x(tick), top), (to_x(tick), bottom)], GRID_COLOUR, 1.0);
        let half = Font::SMALL.measure_text(&unit.format_tick(tick)) / 2.0;
        if to_x(tick) - half >= next_label_left {
            canvas.draw_text(
                (to_x(tick), bottom + 11.0),
                &unit.format_tick(tick),
                Font::SMALL.centred(),
            );
            next_label_left = to_x(tick) + half + 5.0;
        }
    }
    canvas.draw_text((left, bottom + 29.0), &panel.axis.format_title(), Font::LABEL);

    let reference = panel.reference.iter().map(|reference| reference.1);
    let reference = reference.filter(|&value| panel.axis.can_show(value)).map(to_x).next();
    let draw_reference = |canvas: &mut Canvas| {
        reference.into_iter().for_each(|x| canvas.draw_dashed_line(&[(x, top), (x, bottom)]));
    };
    // A bar would hide the line, and the line would hide a marker.
    if !panel.has_bars() {
        draw_reference(canvas);
    }
    for (row, (bar, &(_, style))) in panel.bars.iter().zip(&group.rows).enumerate() {
        let y = top + (row as f64 + 0.5) * ROW_HEIGHT;
        let label = format::optional(bar.as_ref(), |bar| bar.format_value(unit));
        canvas.draw_text(
            (left + width, y),
            &label,
            Font::SMALL.right_aligned().with_colour(TEXT_COLOUR),
        );
        match bar.as_ref().filter(|bar| panel.axis.can_show(bar.value.value)) {
            Some(bar) if panel.has_bars() => bar.draw_bar(canvas, style, y, to_x),
            Some(bar) => {
                canvas.draw_line(&[(left, y), (right, y)], GRID_COLOUR, 0.6);
                bar.draw_markers(canvas, style, y, to_x);
            }
            None => {}
        }
    }
    if panel.has_bars() {
        draw_reference(canvas);
    }
}
