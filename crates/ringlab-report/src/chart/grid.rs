//! Tables whose cells are shaded by their value, two to a row.

use super::canvas::{Canvas, Font, MARGIN, TEXT_COLOUR, WHITE, tint_colour};

const ROW_HEIGHT: f64 = 23.0;
const SHADE: u32 = 0x8C2D04;

/// A table of shaded cells.
pub struct Grid {
    /// The title.
    pub title: String,
    /// The title of each column.
    pub columns: Vec<&'static str>,
    /// Each row's label and cells.
    pub rows: Vec<(String, Vec<GridCell>)>,
}

/// One cell of a grid.
pub struct GridCell {
    /// The text.
    pub text: String,
    /// From 0 for white to 1.
    pub shade: f64,
}

pub(super) fn draw_grids(canvas: &mut Canvas, mut top: f64, grids: &[Grid]) -> f64 {
    for row in grids.chunks(2).flat_map(|pair| canvas.wrap_row(pair)).collect::<Vec<_>>() {
        let columns = canvas.split_columns(MARGIN, row.len());
        let draw = |(grid, (left, width))| draw_grid(canvas, grid, (left, top), width);
        top = row.iter().zip(columns).map(draw).fold(top, f64::max) + 22.0;
    }
    top
}

fn draw_grid(canvas: &mut Canvas, grid: &Grid, (left, top): (f64, f64), width: f64) -> f64 {
    let top = canvas.draw_paragraph((left, top), width, &grid.title, Font::HEADING) + 2.0;
    let labels_end =
        left + grid.rows.iter().map(|row| Font::LABEL.measure_text(&row.0)).fold(0.0, f64::max);
    let step = (left + width - labels_end - 8.0) / grid.columns.len() as f64;
    let middle = |column: usize| labels_end + 8.0 + (column as f64 + 0.5) * step;
    let titles = grid.columns.iter().enumerate().map(|(column, title)| {
        canvas.draw_paragraph((middle(column), top), step, title, Font::SMALL.centred())
    });
    let mut y = titles.fold(top, f64::max) - 8.0;
    for (label, cells) in &grid.rows {
        y += ROW_HEIGHT;
        canvas.draw_text((labels_end, y), label, Font::LABEL.right_aligned());
        for (column, cell) in cells.iter().enumerate() {
            let (x, half_width, half_height) =
                (middle(column), step / 2.0 - 1.0, ROW_HEIGHT / 2.0 - 1.0);
            let shade = tint_colour(SHADE, 0.04 + 0.96 * cell.shade);
            canvas.draw_rectangle(
                (x - half_width, y - half_height),
                (x + half_width, y + half_height),
                shade,
            );
            let colour = if cell.shade > 0.6 { WHITE } else { TEXT_COLOUR };
            canvas.draw_text((x, y), &cell.text, Font::LABEL.centred().with_colour(colour));
        }
    }
    y + ROW_HEIGHT / 2.0
}
