use comfy_table::{CellAlignment, presets};

use crate::{
    block::{self, Block},
    interactive_table::InteractiveTable,
    table::Table,
    text::{indent_lines, printable},
};

const LINE_WIDTH: usize = 100;

pub(crate) fn render(blocks: &[Block]) -> String {
    let sections = block::split_sections(blocks).filter(|section| !block::is_collapsed(section));
    sections.flatten().filter_map(render_block).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn render_block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Heading { text, .. } => {
            let heading = printable(text);
            format!("{heading}\n{}", "=".repeat(heading.chars().count()))
        }
        Block::Text(text) => wrap_text(text, "", ""),
        Block::List(items) => {
            items.iter().map(|item| wrap_text(item, "- ", "  ")).collect::<Vec<_>>().join("\n")
        }
        Block::Code(code) => indent_lines(code),
        Block::Table(table) => render_table(table),
        Block::InteractiveTable(table) => render_groups(table),
        Block::CollapsedHeading(_)
        | Block::Contents
        | Block::Cards(_)
        | Block::Chart { .. }
        | Block::Files(_) => return None,
    })
}

fn wrap_text(text: &str, initial_indent: &str, subsequent_indent: &str) -> String {
    let options = textwrap::Options::new(LINE_WIDTH)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false)
        .initial_indent(initial_indent)
        .subsequent_indent(subsequent_indent);
    textwrap::fill(&printable(text), options)
}

fn render_groups(table: &InteractiveTable) -> String {
    let render_group = |group| {
        let title = table.format_group(group).map_or_default(|title| printable(&title) + ":\n");
        title + &render_table(&table.to_table(group))
    };
    table.list_groups().into_iter().map(render_group).collect::<Vec<_>>().join("\n\n")
}

fn render_table(table: &Table) -> String {
    let mut output = comfy_table::Table::new();
    output
        .load_style(presets::ASCII_MARKDOWN)
        .set_header(table.header.iter().map(|title| printable(title)))
        .add_rows(table.rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
    for (index, column) in output.column_iter_mut().enumerate() {
        if table.is_numeric(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    output.to_string()
}
