use crate::{
    block::{self, Block, Card},
    interactive_table::InteractiveTable,
    table::Table,
    text::printable,
};

pub(crate) fn render(title: &str, blocks: &[Block]) -> String {
    let mut parts = vec![format!("# {}", escape_text(title))];
    for section in block::split_sections(blocks) {
        parts.extend(section.iter().map(|block| render_block(block, blocks)));
        parts.extend(block::is_collapsed(section).then(|| "</details>".into()));
    }
    parts.join("\n\n") + "\n"
}

fn render_block(block: &Block, all_blocks: &[Block]) -> String {
    match block {
        Block::Heading { level, text } => format!("{} {}", "#".repeat(*level), escape_text(text)),
        Block::CollapsedHeading(heading) => open_details(heading),
        Block::Contents => render_list(block::list_contents(all_blocks).iter().map(|heading| {
            format!("[{}](#{})", escape_text(heading), block::to_fragment(heading))
        })),
        Block::Text(text) => escape_text(text),
        Block::List(items) => render_list(items.iter().map(|item| escape_text(item))),
        // HTML rather than a fenced block, which a node name could close.
        Block::Code(code) => {
            let lines: Vec<_> = code.lines().map(escape_in_html).collect();
            format!("<pre>\n{}\n</pre>", lines.join("\n"))
        }
        Block::Cards(cards) => cards.iter().map(render_card).collect::<Vec<_>>().join("\n\n"),
        Block::Table(table) => render_table(table),
        Block::InteractiveTable(table) => render_groups(table),
        Block::Chart { chart, caption } => {
            let (title, caption) = (escape_text(&chart.title), escape_text(caption));
            format!("![{title}]({})\n\n{caption}", chart.file_name())
        }
        Block::Files(names) => {
            let links: Vec<_> = names.iter().map(|name| format!("[{name}]({name})")).collect();
            format!("Files: {}", links.join(", "))
        }
    }
}

fn open_details(summary: &str) -> String {
    format!("<details>\n<summary><b>{}</b></summary>", escape_in_html(summary))
}

fn render_list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn render_card(card: &Card) -> String {
    let link = card.link.as_ref();
    let link =
        link.map_or_default(|link| format!(" ([{}]({}))", escape_text(&link.text), link.url));
    let lines = card.lines.iter().map(|(label, text)| format!("{label}: {}", escape_text(text)));
    format!("**{}**{link}\n\n{}", escape_text(&card.title), render_list(lines))
}

/// Renders the default group first, and every other group collapsed.
fn render_groups(table: &InteractiveTable) -> String {
    let mut groups = table.list_groups();
    groups.sort_by_key(|group| *group != table.default_group);
    let render_group = |group: &str| {
        let rows = render_table(&table.to_table(group));
        match table.format_group(group) {
            None => rows,
            Some(title) if group == table.default_group => {
                format!("**{}**\n\n{rows}", escape_text(&title))
            }
            Some(title) => format!("{}\n\n{rows}\n\n</details>", open_details(&title)),
        }
    };
    groups.into_iter().map(render_group).collect::<Vec<_>>().join("\n\n")
}

fn render_table(table: &Table) -> String {
    let render_cell = |(column, cell): (usize, &String)| match table.is_code(column) {
        true if !cell.contains(['`', '|']) => format!("`{}`", printable(cell)),
        _ => escape_text(cell),
    };
    let header = table.header.iter().map(|title| escape_text(title)).collect();
    let alignments = (0..table.header.len())
        .map(|column| if table.is_numeric(column) { "--:" } else { "---" }.into());
    let rows = table.rows.iter().map(|row| row.iter().enumerate().map(render_cell).collect());
    let lines = [header, alignments.collect()].into_iter().chain(rows);
    let join_cells = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    lines.map(join_cells).collect::<Vec<_>>().join("\n")
}

/// Escapes with entities, since a backslash has no effect inside an HTML block.
fn escape_in_html(line: &str) -> String {
    let to_entity =
        |c: char| if "<>&[]`".contains(c) { format!("&#{};", u32::from(c)) } else { c.into() };
    printable(line).chars().map(to_entity).collect()
}

fn escape_text(text: &str) -> String {
    printable(text).chars().fold(String::new(), |mut escaped, c| {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        escaped
    })
}
