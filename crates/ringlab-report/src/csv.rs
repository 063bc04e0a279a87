use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::text::printable;

/// Renders `rows` with the union of their fields as columns. A missing field is an empty cell.
pub(crate) fn render(rows: impl IntoIterator<Item: Serialize>) -> Result<Vec<u8>> {
    let mut columns: Vec<String> = Vec::new();
    let mut records: Vec<csv::StringRecord> = Vec::new();
    for row in rows {
        let mut cells = Map::new();
        flatten_value(String::new(), serde_json::to_value(row)?, &mut cells);
        let new_columns: Vec<String> =
            cells.keys().filter(|column| !columns.contains(column)).cloned().collect();
        columns.extend(new_columns);
        let cell = |column| match cells.get(column) {
            Some(Value::String(text)) => escape_formula(text),
            value => value.map(Value::to_string).unwrap_or_default(),
        };
        records.push(columns.iter().map(cell).collect());
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns.iter().map(|column| escape_formula(column)))?;
    for record in &records {
        writer.write_record(record.iter().chain(std::iter::repeat("")).take(columns.len()))?;
    }
    Ok(writer.into_inner()?)
}

fn flatten_value(column: String, value: Value, cells: &mut Map<String, Value>) {
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            for (field, value) in fields {
                flatten_value(
                    if column.is_empty() { field } else { format!("{column}_{field}") },
                    value,
                    cells,
                );
            }
        }
        Value::Array(items) => {
            let words: Vec<_> = items
                .iter()
                .map(|item| item.as_str().map_or(item.to_string(), String::from))
                .collect();
            cells.insert(column, words.join(" ").into());
        }
        // The last digits of a float depend on the platform's math library.
        Value::Number(number) if number.is_f64() => {
            let rounded =
                number.as_f64().and_then(|float| format!("{float:.7e}").parse::<f64>().ok());
            cells.insert(column, rounded.into());
        }
        value => drop(cells.insert(column, value)),
    }
}

/// A leading apostrophe keeps a spreadsheet from running the cell as a formula.
fn escape_formula(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
