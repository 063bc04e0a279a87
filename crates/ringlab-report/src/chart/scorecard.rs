//! A table of bars with no axes, large enough to read at a glance.

use super::{
    canvas::{Canvas, Colour, Font, GRID_COLOUR, MARGIN, MUTED_COLOUR, TEXT_COLOUR, tint_colour},
    style::Style,
};

const LABEL_WIDTH: f64 = 122.0;
const NOTE_WIDTH: f64 = 190.0;
const GAP: f64 = 20.0;

/// The width reserved for the value at the end of the longest bar.
const VALUE_WIDTH: f64 = 62.0;

const HIGHLIGHT: Colour = 0xFFF6D6;

/// A few metrics for each of a few algorithms.
pub struct Scorecard {
    /// The metrics, from the left.
    pub columns: Vec<ScoreColumn>,
    /// The title of the last column, which holds each row's note.
    pub notes_title: String,
    /// The rows that are drawn large.
    pub leading: Vec<Score>,
    /// The rows beneath those.
    pub others: Vec<Score>,
}

/// One metric.
pub struct ScoreColumn {
    /// Its name.
    pub title: String,
    /// What it measures.
    pub explanation: String,
    /// Formats its values.
    pub format: fn(f64) -> String,
}

/// One algorithm's row.
pub struct Score {
    /// Its name.
    pub label: String,
    /// Its colour.
    pub style: Style,
    /// A non-negative value for each column.
    pub values: Vec<f64>,
    /// A short remark.
    pub note: String,
    /// Whether the row has a coloured background.
    pub is_highlighted: bool,
}

/// How large and strong a row is drawn.
struct Emphasis {
    height: f64,
    label: Font,
    value: Font,
    strength: f64,
}

pub(super) fn draw_scorecard(canvas: &mut Canvas, top: f64, card: &Scorecard) -> f64 {
    let heading = Font::HEADING.with_size(14.0);
    let mut y = canvas.draw_paragraph(
        (get_notes_left(canvas.width()), top),
        NOTE_WIDTH,
        &card.notes_title,
        heading,
    );
    for (index, column) in card.columns.iter().enumerate() {
        let (left, width) = card.locate_column(index, canvas.width());
        let below = canvas.draw_paragraph((left, top), width, &column.title, heading);
        y = y.max(canvas.draw_paragraph((left, below), width, &column.explanation, Font::SMALL));
    }
    let large = Emphasis {
        height: 40.0,
        label: heading,
        value: Font::LABEL.with_size(14.0),
        strength: 1.0,
    };
    let small = Emphasis { height: 25.0, label: Font::LABEL, value: Font::LABEL, strength: 0.5 };
    for (rows, emphasis, colour) in
        [(&card.leading, large, MUTED_COLOUR), (&card.others, small, GRID_COLOUR)]
    {
        canvas.draw_line(&[(MARGIN, y + 6.0), (canvas.width() - MARGIN, y + 6.0)], colour, 1.0);
        y += 12.0;
        for row in rows {
            draw_row(canvas, card, row, y + emphasis.height / 2.0, &emphasis);
            y += emphasis.height;
        }
    }
    y + MARGIN
}

fn draw_row(canvas: &mut Canvas, card: &Scorecard, row: &Score, y: f64, emphasis: &Emphasis) {
    let half = emphasis.height / 2.0;
    if row.is_highlighted {
        canvas.draw_rectangle(
            (MARGIN - 8.0, y - half),
            (canvas.width() - MARGIN + 8.0, y + half),
            HIGHLIGHT,
        );
    }
    canvas.draw_text(
        (MARGIN, y),
        &emphasis.label.truncate_text(&row.label, LABEL_WIDTH),
        emphasis.label,
    );
    for (index, (column, &value)) in card.columns.iter().zip(&row.values).enumerate() {
        let (left, width) = card.locate_column(index, canvas.width());
        let all = card.leading.iter().chain(&card.others).map(|row| row.values[index]);
        let largest = all.fold(f64::MIN_POSITIVE, f64::max);
        let end = left + (width - VALUE_WIDTH) * value / largest;
        let colour = tint_colour(row.style.colour, emphasis.strength);
        canvas.draw_rectangle((left, y - 0.55 * half), (end, y + 0.55 * half), colour);
        canvas.draw_text((end + 7.0, y), &(column.format)(value), emphasis.value);
    }
    let font = Font::LABEL.with_colour(if row.is_highlighted { TEXT_COLOUR } else { MUTED_COLOUR });
    canvas.draw_text(
        (get_notes_left(canvas.width()), y),
        &font.truncate_text(&row.note, NOTE_WIDTH),
        font,
    );
}

fn get_notes_left(chart_width: f64) -> f64 {
    chart_width - MARGIN - NOTE_WIDTH
}

impl Scorecard {
    /// Returns the left edge and the width of the column at `index`.
    fn locate_column(&self, index: usize, chart_width: f64) -> (f64, f64) {
        let left = MARGIN + LABEL_WIDTH;
        let step = (get_notes_left(chart_width) - left) / self.columns.len() as f64;
        (left + index as f64 * step, step - GAP)
    }
}
