//! Parses JSON into YAML parser events, so that one document tree serves both formats. A YAML
//! parser does not accept all JSON: it rejects surrogate pairs, for example.

use std::{cell::Cell, fmt, io};

use anyhow::Result;
use saphyr_parser::{Event, ScalarStyle};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::text::line_error;

/// Receives an event and its line number.
type EventHandler<'a> = dyn FnMut(Event<'static>, usize) -> Result<()> + 'a;

pub(crate) fn is_valid(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Passes the events of the JSON document `text` to `on_event`.
pub(crate) fn parse(text: &str, on_event: &mut EventHandler) -> Result<()> {
    let line = &Cell::new(1);
    let reader = LineCountingReader { bytes: text.as_bytes(), line, follows_newline: false };
    let mut emitter = EventEmitter { line, on_event };
    (emitter.on_event)(Event::DocumentStart(false), 1)?;
    let result = emitter.deserialize(&mut serde_json::Deserializer::from_reader(reader));
    result.map_err(|error| line_error(line.get(), format!("cannot read this JSON: {error}")))?;
    (emitter.on_event)(Event::DocumentEnd, line.get())
}

/// Reads one byte at a time, so that `line` is the line of the last byte that the parser has seen.
struct LineCountingReader<'a> {
    bytes: &'a [u8],
    line: &'a Cell<usize>,
    follows_newline: bool,
}

impl io::Read for LineCountingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(target) = buffer.first_mut() else { return Ok(0) };
        let Some(&byte) = self.bytes.split_off_first() else { return Ok(0) };
        self.line.update(|line| line + usize::from(self.follows_newline));
        self.follows_newline = byte == b'\n';
        *target = byte;
        Ok(1)
    }
}

struct EventEmitter<'a, 'h> {
    line: &'a Cell<usize>,
    on_event: &'a mut EventHandler<'h>,
}

impl EventEmitter<'_, '_> {
    fn emit<E: de::Error>(&mut self, event: Event<'static>) -> Result<(), E> {
        (self.on_event)(event, self.line.get()).map_err(E::custom)
    }

    fn emit_plain<E: de::Error>(&mut self, value: impl ToString) -> Result<(), E> {
        self.emit(Event::Scalar(value.to_string().into(), ScalarStyle::Plain, 0, None))
    }
}

impl<'de> DeserializeSeed<'de> for &mut EventEmitter<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut EventEmitter<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.emit_plain("null")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.emit_plain(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.emit_plain(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.emit_plain(value)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.emit_plain(format_args!("{value:?}"))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.emit(Event::Scalar(value.to_owned().into(), ScalarStyle::DoubleQuoted, 0, None))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.emit(Event::SequenceStart(0, None))?;
        while items.next_element_seed(&mut *self)?.is_some() {}
        self.emit(Event::SequenceEnd)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.emit(Event::MappingStart(0, None))?;
        while entries.next_key_seed(&mut *self)?.is_some() {
            entries.next_value_seed(&mut *self)?;
        }
        self.emit(Event::MappingEnd)
    }
}
