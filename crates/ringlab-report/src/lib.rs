//! A report as a list of blocks, rendered for a terminal, as Markdown, as HTML and as CSV. Every
//! renderer escapes its input, so users' text stays text.

mod block;
pub mod chart;
mod csv;
pub mod format;
mod html;
mod interactive_table;
mod markdown;
mod output;
mod report;
mod table;
mod terminal;
pub mod text;

pub use block::{Card, Link};
pub use interactive_table::{Cell, InteractiveTable, Row};
pub use output::*;
pub use report::{Pages, Report};
pub use table::Table;
