use crate::{chart::Chart, interactive_table::InteractiveTable, table::Table};

pub(crate) enum Block {
    /// `level` is 2 for a section and 3 for a subsection.
    Heading {
        level: usize,
        text: String,
    },
    /// The heading of a section that is collapsed until the reader expands it.
    CollapsedHeading(String),
    /// Links to every later heading.
    Contents,
    Text(String),
    List(Vec<String>),
    Code(String),
    Cards(Vec<Card>),
    Table(Table),
    InteractiveTable(InteractiveTable),
    Chart {
        chart: Chart,
        caption: String,
    },
    /// Links to files of the report.
    Files(Vec<String>),
}

/// A title over a few labelled lines.
pub struct Card {
    /// The title.
    pub title: String,
    /// The label and text of each line.
    pub lines: Vec<(&'static str, String)>,
    /// A reference, shown last.
    pub link: Option<Link>,
}

/// A hyperlink. The URL is static, so that it cannot come from users' input.
pub struct Link {
    /// The visible text.
    pub text: String,
    /// The target.
    pub url: &'static str,
}

/// Splits `blocks` before each heading.
pub(crate) fn split_sections(blocks: &[Block]) -> impl Iterator<Item = &[Block]> {
    blocks.chunk_by(|_, next| !matches!(next, Block::Heading { .. } | Block::CollapsedHeading(_)))
}

pub(crate) fn is_collapsed(section: &[Block]) -> bool {
    matches!(section, [Block::CollapsedHeading(_), ..])
}

/// Returns the headings that follow [`Block::Contents`].
pub(crate) fn list_contents(blocks: &[Block]) -> Vec<&str> {
    let later_blocks = blocks.iter().skip_while(|block| !matches!(block, Block::Contents));
    later_blocks
        .filter_map(|block| match block {
            Block::Heading { text, .. } => Some(text.as_str()),
            _ => None,
        })
        .collect()
}

/// Returns the URL fragment of `heading`, as code hosts derive it.
pub(crate) fn to_fragment(heading: &str) -> String {
    let hyphenated = heading.to_lowercase().replace(' ', "-");
    hyphenated.chars().filter(|&c| c.is_alphanumeric() || c == '-').collect()
}
