use crate::{format, table::Table};

/// A table that the HTML page can sort, filter and copy. Markdown and the terminal show it plain.
pub struct InteractiveTable {
    pub(crate) id: &'static str,
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Row>,
    /// The tag and label of each filter.
    pub(crate) filters: Vec<(String, String)>,
    /// What the groups count, such as `nodes`.
    pub(crate) group_label: &'static str,
    pub(crate) default_group: String,
}

/// A row of an [`InteractiveTable`].
pub struct Row {
    pub(crate) cells: Vec<Cell>,
    pub(crate) tags: Vec<String>,
    pub(crate) group: String,
    /// The label of its chart series, and whether that is initially selected.
    pub(crate) series: Option<(String, bool)>,
    pub(crate) is_reference: bool,
}

/// A cell of a [`Row`].
pub struct Cell {
    pub(crate) text: String,
    pub(crate) value: Option<f64>,
}

impl InteractiveTable {
    /// Creates a table. `id` must be unique on the page, since it prefixes the URL parameters.
    pub fn new(
        id: &'static str,
        header: impl IntoIterator<Item: ToString>,
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|row| row.is_reference);
        Self {
            id,
            header: header.into_iter().map(|title| title.to_string()).collect(),
            rows,
            filters: Vec::new(),
            group_label: "",
            default_group: String::new(),
        }
    }

    /// Adds a checkbox for each `(tag, label)`, which hides the rows that lack the tag.
    #[must_use]
    pub fn with_filters(
        self,
        filters: impl IntoIterator<Item = (impl ToString, impl ToString)>,
    ) -> Self {
        let filters = filters.into_iter().map(|(tag, label)| (tag.to_string(), label.to_string()));
        Self { filters: filters.collect(), ..self }
    }

    /// Adds a selector named `label`, which shows one group of rows, initially `default_group`.
    #[must_use]
    pub fn with_groups(self, label: &'static str, default_group: impl ToString) -> Self {
        Self { group_label: label, default_group: default_group.to_string(), ..self }
    }

    /// Returns the group names in order of first appearance.
    pub(crate) fn list_groups(&self) -> Vec<&str> {
        let mut groups = Vec::new();
        for row in &self.rows {
            if !groups.contains(&row.group.as_str()) {
                groups.push(&row.group);
            }
        }
        groups
    }

    pub(crate) fn rows_in<'a>(&'a self, group: &'a str) -> impl Iterator<Item = &'a Row> {
        self.rows.iter().filter(move |row| row.group == group)
    }

    /// Returns a title such as `100 nodes`, or `None` if the table has no groups.
    pub(crate) fn format_group(&self, group: &str) -> Option<String> {
        (!self.group_label.is_empty()).then(|| format!("{group} {}", self.group_label))
    }

    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row.cells[column].value.is_some())
    }

    pub(crate) fn to_table(&self, group: &str) -> Table {
        let rows = self.rows_in(group).map(|row| row.cells.iter().map(|cell| cell.text.clone()));
        Table::new(&self.header, rows)
    }
}

impl Row {
    /// Creates a row. It must be as long as the table's header.
    pub fn new(cells: impl IntoIterator<Item = Cell>) -> Self {
        Self {
            cells: cells.into_iter().collect(),
            tags: Vec::new(),
            group: String::new(),
            series: None,
            is_reference: false,
        }
    }

    /// Sets the tags that filters match. A tag must contain no space.
    #[must_use]
    pub fn with_tags(self, tags: impl IntoIterator<Item: ToString>) -> Self {
        Self { tags: tags.into_iter().map(|tag| tag.to_string()).collect(), ..self }
    }

    /// Assigns the row to `group`.
    #[must_use]
    pub fn in_group(self, group: impl ToString) -> Self {
        Self { group: group.to_string(), ..self }
    }

    /// Adds a checkbox that shows or hides every
    /// [selectable series](crate::chart::Series::with_selection) named `label`.
    #[must_use]
    pub fn with_series(self, label: impl ToString, is_selected: bool) -> Self {
        Self { series: Some((label.to_string(), is_selected)), ..self }
    }

    /// Pins the row to the bottom, exempt from sorting and filtering.
    #[must_use]
    pub fn as_reference(self) -> Self {
        Self { is_reference: true, ..self }
    }
}

impl Cell {
    /// Creates a cell that sorts by `value`. A missing value sorts last.
    pub fn number(value: impl Into<Option<f64>>, format: impl FnOnce(f64) -> String) -> Self {
        let value = value.into();
        Self { text: format::optional(value, format), value }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), value: None }
    }
}
