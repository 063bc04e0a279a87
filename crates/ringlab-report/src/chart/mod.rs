//! Charts as plain descriptions, and their drawing as SVG.

mod axis;
mod bars;
mod canvas;
mod circles;
mod estimate;
mod grid;
mod lines;
mod scorecard;
mod series;
mod style;

use anyhow::Result;
pub use axis::{Axis, Unit};
pub use bars::{Bar, BarPanel, Bars};
pub(crate) use canvas::Layout;
use canvas::{Canvas, Font, MARGIN};
pub use circles::{Arc, Circle};
pub use estimate::Estimate;
pub use grid::{Grid, GridCell};
pub use lines::Panel;
pub use scorecard::{Score, ScoreColumn, Scorecard};
pub use series::Series;
pub use style::{Marker, Style};

/// One chart.
pub struct Chart {
    /// The file's name, without `.svg`.
    pub name: String,
    /// The question that it answers.
    pub title: String,
    /// What was measured, and how to read it.
    pub subtitle: String,
    /// What is drawn.
    pub body: Body,
}

/// The kinds of chart.
pub struct Body(Kind);

enum Kind {
    Lines(Vec<Vec<Panel>>),
    Bars(Vec<Bars>),
    Grids(Vec<Grid>),
    Circles(Vec<Vec<Circle>>),
    Scorecard(Scorecard),
}

impl Body {
    /// Rows of line panels. Panels in a row that measure the same thing share their scale.
    pub fn lines(rows: impl IntoIterator<Item: IntoIterator<Item = Panel>>) -> Self {
        Self(Kind::Lines(rows.into_iter().map(|row| row.into_iter().collect()).collect()))
    }

    /// Rows of bar panels.
    pub fn bars(rows: impl IntoIterator<Item = Bars>) -> Self {
        Self(Kind::Bars(rows.into_iter().collect()))
    }

    /// Grids of shaded cells.
    pub fn grids(grids: Vec<Grid>) -> Self {
        Self(Kind::Grids(grids))
    }

    /// Rows of ring diagrams.
    pub fn circles(rows: Vec<Vec<Circle>>) -> Self {
        Self(Kind::Circles(rows))
    }

    /// A few metrics side by side, for reading at a glance.
    pub fn scorecard(scorecard: Scorecard) -> Self {
        Self(Kind::Scorecard(scorecard))
    }
}

impl Chart {
    /// A chart.
    pub fn new(
        name: impl Into<String>,
        title: impl Into<String>,
        subtitle: impl Into<String>,
        body: Body,
    ) -> Self {
        Self { name: name.into(), title: title.into(), subtitle: subtitle.into(), body }
    }

    pub(crate) fn file_name(&self) -> String {
        format!("{}.svg", self.name)
    }

    pub(crate) fn to_svg(&self, layout: Layout) -> Result<String> {
        let mut canvas = Canvas::new(layout);
        let width = canvas.width() - 2.0 * MARGIN;
        let top = canvas.draw_paragraph((MARGIN, MARGIN), width, &self.title, Font::TITLE);
        let top =
            canvas.draw_paragraph((MARGIN, top + 2.0), width, &self.subtitle, Font::NOTE) + 16.0;
        let bottom = match &self.body.0 {
            Kind::Lines(rows) => lines::draw_lines(&mut canvas, top, rows),
            Kind::Bars(rows) => bars::draw_bars(&mut canvas, top, rows),
            Kind::Grids(grids) => grid::draw_grids(&mut canvas, top, grids),
            Kind::Circles(rows) => circles::draw_circles(&mut canvas, top, rows),
            Kind::Scorecard(card) => scorecard::draw_scorecard(&mut canvas, top, card),
        };
        canvas.into_svg(bottom)
    }
}
