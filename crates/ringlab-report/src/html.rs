use anyhow::Result;
use askama::Template;

use crate::{
    block::{self, Block},
    chart::Layout,
    interactive_table::InteractiveTable,
    text,
};

const STYLE_SHEET: &str = include_str!("../page/report.css");
const SCRIPT: &str = include_str!("../page/report.js");

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    title: &'a str,
    blocks: &'a [Block],
}

#[derive(Template)]
#[template(path = "interactive_table.html")]
struct TableSection<'a> {
    table: &'a InteractiveTable,
}

impl<'a> TableSection<'a> {
    fn new(table: &'a InteractiveTable) -> Self {
        Self { table }
    }
}

pub(crate) fn render(title: &str, blocks: &[Block]) -> Result<String> {
    Ok(Page { title, blocks }.render()?)
}
