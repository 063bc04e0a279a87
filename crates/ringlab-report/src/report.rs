use anyhow::Result;
use serde::Serialize;

use crate::{
    block::{Block, Card},
    chart::{Chart, Layout},
    csv, html,
    interactive_table::InteractiveTable,
    markdown,
    table::Table,
    terminal,
};

/// A document, and the files that it links to.
pub struct Report {
    title: String,
    blocks: Vec<Block>,
    /// The name and content of each linked file; `None` if the report will not be saved.
    attachments: Option<Vec<(String, Vec<u8>)>>,
}

/// The file names of a report's two pages.
#[derive(Clone, Copy, Debug)]
pub struct Pages {
    /// The Markdown page.
    pub markdown: &'static str,
    /// The self-contained HTML page.
    pub html: &'static str,
}

impl Pages {
    /// The index pages of a directory.
    pub const INDEX: Self = Self { markdown: "README.md", html: "index.html" };
}

impl Report {
    /// Creates an empty report.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), blocks: Vec::new(), attachments: Some(Vec::new()) }
    }

    /// Creates an empty report that will only be printed, and so renders no CSV files.
    pub fn for_terminal(title: &str) -> Self {
        Self { attachments: None, ..Self::new(title) }
    }

    /// Starts a section.
    pub fn add_heading(&mut self, heading: impl Into<String>) {
        self.blocks.push(Block::Heading { level: 2, text: heading.into() });
    }

    /// Starts a subsection.
    pub fn add_subheading(&mut self, heading: impl Into<String>) {
        self.blocks.push(Block::Heading { level: 3, text: heading.into() });
    }

    /// Starts a section that is collapsed until the reader expands it. The terminal omits it.
    pub fn add_collapsed_section(&mut self, heading: impl Into<String>) {
        self.blocks.push(Block::CollapsedHeading(heading.into()));
    }

    /// Adds a list of links to every later heading. The terminal omits it.
    pub fn add_contents(&mut self) {
        self.blocks.push(Block::Contents);
    }

    /// Adds a paragraph.
    pub fn add_text(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Text(text.into()));
    }

    /// Inserts `sentence` at the start of the first paragraph.
    pub fn prepend_sentence(&mut self, sentence: &str) {
        match self.blocks.first_mut() {
            Some(Block::Text(text)) => *text = format!("{sentence} {text}"),
            _ => self.blocks.insert(0, Block::Text(sentence.into())),
        }
    }

    /// Adds a bulleted list, unless `items` is empty.
    pub fn add_list(&mut self, items: impl IntoIterator<Item = String>) {
        let items: Vec<String> = items.into_iter().collect();
        self.blocks.extend((!items.is_empty()).then_some(Block::List(items)));
    }

    /// Adds a code block.
    pub fn add_code(&mut self, code: impl Into<String>) {
        self.blocks.push(Block::Code(code.into()));
    }

    /// Adds a grid of cards. The terminal omits it.
    pub fn add_cards(&mut self, cards: impl IntoIterator<Item = Card>) {
        self.blocks.push(Block::Cards(cards.into_iter().collect()));
    }

    /// Adds a table.
    pub fn add_table(&mut self, table: Table) {
        self.blocks.push(Block::Table(table));
    }

    /// Adds a table that the HTML page can sort, filter and copy.
    pub fn add_interactive_table(&mut self, table: InteractiveTable) {
        self.blocks.push(Block::InteractiveTable(table));
    }

    /// Adds a chart and its caption. The terminal omits both.
    pub fn add_chart(&mut self, chart: Chart, caption: impl Into<String>) {
        self.blocks.push(Block::Chart { chart, caption: caption.into() });
    }

    /// Adds `chart` as a linked file, which the pages do not display.
    pub fn add_chart_file(&mut self, chart: &Chart) -> Result<()> {
        self.attach_file(chart.file_name(), || Ok(chart.to_svg(Layout::File)?.into()))
    }

    /// Adds `rows` as the linked file `<name>.csv`, with a column for each field and nested field.
    pub fn add_csv(&mut self, name: &str, rows: impl IntoIterator<Item: Serialize>) -> Result<()> {
        self.attach_file(format!("{name}.csv"), || csv::render(rows))
    }

    /// Appends the blocks and files of `section`, whose title is dropped.
    pub fn append(&mut self, section: Self) {
        self.blocks.extend(section.blocks);
        if let Some(attachments) = &mut self.attachments {
            attachments.extend(section.attachments.unwrap_or_default());
        }
    }

    /// Renders the text and tables for a terminal.
    pub fn to_terminal(&self) -> String {
        terminal::render(&self.blocks)
    }

    /// Returns the name and content of every file.
    pub(crate) fn files(&self, pages: &Pages) -> Result<Vec<(String, Vec<u8>)>> {
        let mut files = self.attachments.clone().unwrap_or_default();
        for block in &self.blocks {
            if let Block::Chart { chart, .. } = block {
                files.push((chart.file_name(), chart.to_svg(Layout::File)?.into()));
            }
        }
        files.push((pages.markdown.into(), markdown::render(&self.title, &self.blocks).into()));
        files.push((pages.html.into(), html::render(&self.title, &self.blocks)?.into()));
        Ok(files)
    }

    fn attach_file(
        &mut self,
        name: String,
        render: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<()> {
        let Some(attachments) = &mut self.attachments else { return Ok(()) };
        attachments.push((name.clone(), render()?));
        match self.blocks.last_mut() {
            Some(Block::Files(names)) => names.push(name),
            _ => self.blocks.push(Block::Files(vec![name])),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        chart::{Axis, Body, Marker, Panel, Series, Style, Unit},
        interactive_table::{Cell, Row},
    };

    fn read_file(report: &Report, name: &str) -> String {
        let files = report.files(&Pages::INDEX).unwrap();
        String::from_utf8(files.into_iter().find(|file| file.0 == name).unwrap().1).unwrap()
    }

    fn build_chart(series: [(&str, bool); 2]) -> Chart {
        let axis = Axis::linear("x", Unit::Number);
        let series = series.map(|(label, is_selected)| {
            Series::new(label, Style::new(0, Marker::Circle), [(1.0, 2.0)])
                .with_selection(is_selected)
        });
        Chart::new("chart", "", "", Body::lines([[Panel::new("", &axis, &axis, series)]]))
    }

    #[test]
    fn collapsed_section_ends_at_next_heading() {
        let mut report = Report::new("title");
        report.add_list(["<i>first</i>".into()]);
        report.add_collapsed_section("</summary> [a](b)");
        report.add_text("inside");
        report.add_heading("following");
        report.add_text("outside");

        for page in ["README.md", "index.html"].map(|name| read_file(&report, name)) {
            let parts = ["first&", "<details>", "</summary>", "inside\n", "</details>", "outside"];
            let page = page.replace("</p>", "\n");
            assert!(parts.map(|text| page.find(text).unwrap()).is_sorted(), "{page}");
            assert_eq!((page.matches("</summary>").count(), page.contains("<i>")), (1, false));
        }
        assert_eq!(report.to_terminal(), "- <i>first</i>\n\nfollowing\n=========\n\noutside\n");
    }

    #[test]
    fn interactive_table_and_chart_escape_user_text() {
        const NAME: &str = "\"><img src=x>";
        let row = Row::new([Cell::from(NAME)]).in_group(NAME).with_series(NAME, true);
        let table = InteractiveTable::new("id", [NAME], [row.with_tags([NAME])]);
        let mut report = Report::new(NAME);
        report.add_interactive_table(table.with_groups("nodes", NAME).with_filters([(NAME, NAME)]));
        report.add_chart(build_chart([(NAME, true), ("other", true)]), NAME);
        for name in ["README.md", "index.html", "chart.svg"] {
            assert!(!read_file(&report, name).contains("<img"), "{name}");
        }
    }

    #[test]
    fn unselected_series_is_drawn_only_on_the_page() {
        let mut report = Report::new("title");
        report.add_chart(build_chart([("selected-one", true), ("unselected-one", false)]), "");
        assert!(read_file(&report, "index.html").contains(r#"data-series="unselected-one""#));
        let svg = read_file(&report, "chart.svg");
        assert!(svg.contains("selected-one") && !svg.contains("unselected-one"));
    }
}
