//! Envoy's files as it reads them: protocol buffers, written in YAML or JSON.

use anyhow::{Result, bail, ensure};
use saphyr::{ScalarStyle, YamlData};

use crate::{text::line_error, text::quote_excerpt, yaml, yaml::Yaml};

/// A value, and the name of the field that holds it.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub(super) name: &'a str,
    value: &'a Yaml<'a>,
    /// The line of the name.
    pub(super) line: usize,
}

/// Whether two names are equal, in either snake_case or lowerCamelCase.
fn is_same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

impl<'a> Field<'a> {
    pub(super) fn root(value: &'a Yaml<'a>) -> Self {
        Self { name: "the file", value, line: yaml::start_line(value) }
    }

    pub(super) fn is_named(self, name: &str) -> bool {
        is_same_name(self.name, name)
    }

    /// The fields of this message that are not null.
    pub(super) fn fields(self) -> impl Iterator<Item = Self> {
        let entries = self.value.data.as_mapping().into_iter().flatten();
        let field = |(key, value): (&'a Yaml<'a>, _)| {
            Some(Self { name: yaml::as_text(key).ok()?, value, line: yaml::start_line(key) })
        };
        entries
            .filter_map(field)
            .filter(|field| !matches!(field.plain_scalar(), Some("" | "~" | "null")))
    }

    pub(super) fn get(self, name: &str) -> Option<Self> {
        self.fields().find(|field| field.is_named(name))
    }

    /// The field at the end of a path of names.
    pub(super) fn find(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |field, name| field.get(name))
    }

    /// The items of this list; none if it is anything else.
    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        let items = self.value.data.as_sequence().into_iter().flatten();
        items.map(move |value| Self { value, line: yaml::start_line(value), ..self })
    }

    /// The items of the repeated field `name`. Envoy reads a single message as a list of one.
    pub(super) fn list(self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        let field = self.get(name);
        let single = field.filter(|field| !field.value.data.is_sequence());
        field.into_iter().flat_map(Self::items).chain(single)
    }

    /// Whether this message's `@type` ends in `suffix`.
    pub(super) fn has_type(self, suffix: &str) -> bool {
        self.get("@type").and_then(|url| url.text().ok()).is_some_and(|url| url.ends_with(suffix))
    }

    /// Rejects a message with a field that is not one of the words of `known`, as Envoy would.
    pub(super) fn ensure_known_fields(self, known: &str) -> Result<()> {
        ensure!(self.value.data.is_mapping(), self.error("needs `name: value` entries under it"));
        match self.fields().find(|field| !known.split(' ').any(|name| field.is_named(name))) {
            Some(field) => bail!(line_error(
                field.line,
                format!(
                    "{} is not a field that ringlab knows in `{}`; check its spelling and indent",
                    quote_excerpt(field.name),
                    self.name
                )
            )),
            None => Ok(()),
        }
    }

    pub(super) fn text(self) -> Result<&'a str> {
        yaml::as_text(self.value)
    }

    pub(super) fn has_text(self, expected: &str) -> bool {
        self.text().is_ok_and(|text| text == expected)
    }

    /// Formats its value as YAML on one line.
    fn format_value(self) -> String {
        let is_word = |text: &&str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let join = |parts: Vec<String>| parts.join(", ");
        match (self.plain_scalar().filter(is_word), self.text()) {
            (Some(word), _) => word.into(),
            (None, Ok(text)) => serde_json::Value::from(text).to_string(),
            _ if self.value.data.is_sequence() => {
                format!("[{}]", join(self.items().map(Self::format_value).collect()))
            }
            _ => format!("{{{}}}", join(self.fields().map(Self::format_entry).collect())),
        }
    }

    /// Formats its name and value as YAML on one line.
    pub(super) fn format_entry(self) -> String {
        format!("{}: {}", self.name, self.format_value())
    }

    /// Its text, if it is a scalar without quotes.
    pub(super) fn plain_scalar(self) -> Option<&'a str> {
        match &self.value.data {
            YamlData::Representation(text, ScalarStyle::Plain, _) => Some(text),
            _ => None,
        }
    }

    /// A scalar, which may be wrapped as `{value: 100}`. A wrapper leaves out a zero.
    fn unwrap_scalar(self) -> Result<&'a str> {
        if !self.value.data.is_mapping() {
            return self.text();
        }
        self.ensure_known_fields("value")?;
        self.get("value").map_or(Ok("0"), Self::text)
    }

    pub(super) fn parse_number(self, min: u32, max: u32) -> Result<u32> {
        let text = self.unwrap_scalar()?;
        let is_valid = |&n: &f64| n.fract() == 0.0 && (min.into()..=max.into()).contains(&n);
        let number = text.parse().ok().filter(is_valid).map(|number| number as u32);
        let expected =
            format!("is a whole number from {min} to {max}, not {}", quote_excerpt(text));
        number.ok_or_else(|| self.error(&expected))
    }

    /// A percentage, rounded down as Envoy rounds it.
    pub(super) fn parse_percent(self) -> Result<u32> {
        let percent =
            self.unwrap_scalar()?.parse().ok().filter(|p: &f64| (0.0..=100.0).contains(p));
        percent.map(|percent| percent as u32).ok_or_else(|| self.error("is from 0 to 100"))
    }

    /// Parses the boolean at `path`, which is false if absent.
    pub(super) fn parse_flag(self, path: &[&str]) -> Result<bool> {
        self.find(path).map_or(Ok(false), Self::parse_bool)
    }

    pub(super) fn parse_bool(self) -> Result<bool> {
        match &*self.unwrap_scalar()?.to_ascii_lowercase() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err(self.error("is true or false")),
        }
    }

    /// One of an enum's `names`, which are in the order of their numbers.
    pub(super) fn parse_enum(self, names: &[&'static str]) -> Result<&'static str> {
        let text = self.text()?;
        let by_number = text.parse().ok().and_then(|number: usize| names.get(number));
        let name = by_number.or_else(|| names.iter().find(|name| name.eq_ignore_ascii_case(text)));
        let expected = format!("is one of {}, not {}", names.join(", "), quote_excerpt(text));
        name.copied().ok_or_else(|| self.error(&expected))
    }

    /// An error that names this field and its line, followed by `predicate`.
    pub(super) fn error(self, predicate: &str) -> anyhow::Error {
        line_error(self.line, format!("`{}` {predicate}", self.name))
    }
}
