//! Loads YAML or JSON into a tree that keeps each value's line and each scalar's text.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
pub(crate) use saphyr::MarkedYaml as Yaml;
use saphyr::{YamlData, YamlLoader};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, Span, SpannedEventReceiver};

use crate::{json, text::line_error};

/// Limits the tree to a few gigabytes at worst.
const MAX_ENTRIES: usize = 2_000_000;

/// A key, a value and, on average, one bracket.
const EVENTS_PER_ENTRY: usize = 3;

/// The loader copies a value for its anchor, and again for each alias.
const MAX_COPIED_BYTES: usize = 64 << 20;

/// Loads `text`, which must hold exactly one document.
pub(crate) fn load(text: &str) -> Result<Yaml<'_>> {
    into_only_document(load_all(text)?)
}

pub(crate) fn into_only_document(documents: Vec<Yaml<'_>>) -> Result<Yaml<'_>> {
    let mut documents = documents.into_iter();
    match (documents.next(), documents.next()) {
        (Some(document), None) => Ok(document),
        (_, Some(second)) => {
            bail!(line_error(start_line(&second), "a second document starts; keep one"))
        }
        (None, _) => bail!("the file is empty"),
    }
}

/// Loads the non-empty documents of `text`.
pub(crate) fn load_all(text: &str) -> Result<Vec<Yaml<'_>>> {
    // The YAML parser buffers a whole line before its first event, so count commas first.
    check_entry_count(memchr::memchr_iter(b',', text.as_bytes()).count())?;
    let mut loader = YamlLoader::default();
    loader.early_parse(false);
    let mut limits = Limits::default();
    let mut on_event = |event, span: Span| {
        limits.record(&event, span.start.line())?;
        loader.on_event(event, span);
        Ok(())
    };
    if json::is_valid(text) {
        json::parse(text, &mut |event, line| {
            on_event(event, Span::empty(Marker::new(0, line, 0)))
        })?;
    } else {
        for result in Parser::new_from_str(text) {
            let (event, span) = result.map_err(|error| syntax_error(&error))?;
            on_event(event, span)?;
        }
    }
    if let Some(error) = loader.error() {
        return Err(syntax_error(error));
    }
    Ok(loader.into_documents().into_iter().filter(|document| !is_null(document)).collect())
}

fn syntax_error(error: &ScanError) -> anyhow::Error {
    line_error(error.marker().line(), format!("this is not valid YAML or JSON: {}", error.info()))
}

fn check_entry_count(entry_count: usize) -> Result<()> {
    ensure!(
        entry_count <= MAX_ENTRIES,
        "the file exceeds the limit of {MAX_ENTRIES} entries; keep only the cluster's part"
    );
    Ok(())
}

/// Estimates the size of the tree from its events, before the loader allocates it.
#[derive(Default)]
struct Limits {
    event_count: usize,
    tree_bytes: usize,
    copied_bytes: usize,
    /// The anchor ID (0 for none) of each open collection, and `tree_bytes` at its start.
    open_collections: Vec<(usize, usize)>,
    bytes_by_anchor: HashMap<usize, usize>,
}

impl Limits {
    fn record(&mut self, event: &Event, line: usize) -> Result<()> {
        self.event_count += 1;
        check_entry_count(self.event_count / EVENTS_PER_ENTRY)?;
        let start_bytes = self.tree_bytes;
        self.tree_bytes += size_of::<Yaml>();
        if let Event::Scalar(.., Some(tag))
        | Event::SequenceStart(_, Some(tag))
        | Event::MappingStart(_, Some(tag)) = event
        {
            self.tree_bytes += tag.handle.len() + tag.suffix.len();
            // A handle is a copy of its `%TAG` directive.
            self.copied_bytes += tag.handle.len();
        }
        match *event {
            Event::Scalar(ref text, _, anchor, _) => {
                self.tree_bytes += text.len();
                self.end_value(anchor, start_bytes);
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                self.open_collections.push((anchor, start_bytes));
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (anchor, start_bytes) = self.open_collections.pop().unwrap_or_default();
                self.end_value(anchor, start_bytes);
            }
            Event::Alias(anchor) => {
                let bytes = self.bytes_by_anchor.get(&anchor).copied().unwrap_or(0);
                self.tree_bytes += bytes;
                self.copied_bytes += bytes;
            }
            _ => {}
        }
        if self.copied_bytes > MAX_COPIED_BYTES {
            let limit = MAX_COPIED_BYTES >> 20;
            let cause = format!("anchors and aliases expand to over {limit} MiB; use fewer");
            bail!(line_error(line, cause));
        }
        Ok(())
    }

    fn end_value(&mut self, anchor: usize, start_bytes: usize) {
        if anchor != 0 {
            self.bytes_by_anchor.insert(anchor, self.tree_bytes - start_bytes);
            self.copied_bytes += self.tree_bytes - start_bytes;
        }
    }
}

pub(crate) fn start_line(yaml: &Yaml) -> usize {
    yaml.span.start.line()
}

pub(crate) fn is_null(yaml: &Yaml) -> bool {
    matches!(&yaml.data, YamlData::Representation(text, ScalarStyle::Plain, _)
        if ["", "~", "null"].contains(&&**text))
}

/// Returns the text of a scalar.
pub(crate) fn as_text<'a>(yaml: &'a Yaml) -> Result<&'a str> {
    match &yaml.data {
        YamlData::Representation(text, ..) => Ok(text),
        _ => Err(line_error(start_line(yaml), "expected a string or a number here")),
    }
}

/// Returns the keys and values of a mapping.
pub(crate) fn mapping_entries<'a, 'y>(
    yaml: &'a Yaml<'y>,
) -> Result<impl Iterator<Item = (&'a Yaml<'y>, &'a Yaml<'y>)>> {
    let error = || line_error(start_line(yaml), "expected `name: value` entries here");
    Ok(yaml.data.as_mapping().with_context(error)?.iter())
}

/// Returns the non-null value at a `path` of keys through nested mappings.
pub(crate) fn find_value<'a, 'y>(yaml: &'a Yaml<'y>, path: &[&str]) -> Option<&'a Yaml<'y>> {
    let value = path.iter().try_fold(yaml, |parent, name| {
        let mut entries = parent.data.as_mapping()?.iter();
        entries.find(|(key, _)| as_text(key).is_ok_and(|key| key == *name)).map(|entry| entry.1)
    });
    value.filter(|value| !is_null(value))
}

/// Returns the scalar at `path`, unless it is missing or empty.
pub(crate) fn find_text<'a>(yaml: &'a Yaml, path: &[&str]) -> Result<Option<&'a str>> {
    Ok(find_value(yaml, path).map(as_text).transpose()?.filter(|text| !text.is_empty()))
}

/// Returns the items of the sequence under `key`, which are none if it is missing.
pub(crate) fn find_items<'a, 'y>(yaml: &'a Yaml<'y>, key: &str) -> Result<&'a [Yaml<'y>]> {
    let Some(value) = find_value(yaml, &[key]) else { return Ok(&[]) };
    let error = || line_error(start_line(value), format!("`{key}` must be a list"));
    Ok(value.data.as_sequence().with_context(error)?)
}
