use crate::format;

/// Rows of text under a header.
pub struct Table {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<String>>,
    code_column: Option<usize>,
}

impl Table {
    /// Creates a table. Each row must be as long as `header`.
    pub fn new(
        header: impl IntoIterator<Item: ToString>,
        rows: impl IntoIterator<Item: IntoIterator<Item = String>>,
    ) -> Self {
        Self {
            header: header.into_iter().map(|title| title.to_string()).collect(),
            rows: rows.into_iter().map(|row| row.into_iter().collect()).collect(),
            code_column: None,
        }
    }

    /// Renders the column at index `column` as code.
    #[must_use]
    pub fn with_code_column(self, column: usize) -> Self {
        Self { code_column: Some(column), ..self }
    }

    pub(crate) fn is_code(&self, column: usize) -> bool {
        self.code_column == Some(column)
    }

    /// Returns whether `column` holds only numbers, and so is right-aligned.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        let is_number = |cell: &str| {
            let is_list = cell.contains(", ");
            cell == format::NONE || (cell.starts_with(|c: char| c.is_ascii_digit()) && !is_list)
        };
        column > 0 && self.rows.iter().all(|row| is_number(&row[column]))
    }

    /// Returns whether the cells are sentences, which a narrow screen stacks vertically.
    pub(crate) fn is_prose(&self) -> bool {
        const MAX_SHORT_CELL_BYTES: usize = 60;
        self.rows.iter().flatten().any(|cell| cell.len() > MAX_SHORT_CELL_BYTES)
    }
}
