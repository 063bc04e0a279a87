use ringlab_core::Error;

use crate::key_hash::KeyHash;

/// One of an algorithm's settings.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Its name, as in `maglev:table-size=4099`.
    pub name: &'static str,
    /// The values that it accepts.
    pub values: Values,
}

/// The values that a setting accepts.
#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// A count.
    Number {
        /// What is counted, in the singular.
        unit: &'static str,
        /// The default count.
        default: u32,
        /// Returns the smallest valid count that is at least its argument, or else the maximum.
        round_up: fn(u32) -> u32,
    },
    /// One of these words; the first is the default.
    Words(&'static [&'static str]),
}

impl Setting {
    /// The number of virtual nodes per unit of weight.
    pub const VNODES: &str = "vnodes";
    /// The number of table entries.
    pub const TABLE_SIZE: &str = "table-size";
    /// The number of probes per key.
    pub const PROBES: &str = "probes";
    /// The maximum number of nodes, for an algorithm that fixes it when the ring is created.
    pub const CAPACITY: &str = "capacity";
    /// The [`KeyHash`] of a ringlab algorithm.
    pub const HASH: &str = "hash";

    pub(crate) const KEY_HASH: Self = Self::words(Self::HASH, &KeyHash::WORDS);

    pub(crate) const fn number(
        name: &'static str,
        unit: &'static str,
        default: u32,
        round_up: fn(u32) -> u32,
    ) -> Self {
        Self { name, values: Values::Number { unit, default, round_up } }
    }

    pub(crate) const fn vnodes(default: u32) -> Self {
        Self::number(Self::VNODES, "vnode", default, |vnodes| vnodes.max(1))
    }

    pub(crate) const fn table_size(default: u32, round_up: fn(u32) -> u32) -> Self {
        Self::number(Self::TABLE_SIZE, "table slot", default, round_up)
    }

    pub(crate) const fn words(name: &'static str, words: &'static [&'static str]) -> Self {
        Self { name, values: Values::Words(words) }
    }

    /// Returns whether it takes a number rather than a word.
    pub fn is_number(&self) -> bool {
        matches!(self.values, Values::Number { .. })
    }

    /// Returns what a number counts, in the singular; for words, the setting's name.
    pub fn unit(&self) -> &'static str {
        match self.values {
            Values::Number { unit, .. } => unit,
            Values::Words(_) => self.name,
        }
    }

    /// Returns the default number, or the index of the default word.
    pub fn default(&self) -> u32 {
        match self.values {
            Values::Number { default, .. } => default,
            Values::Words(_) => 0,
        }
    }

    /// Returns the smallest valid value that is at least `value`, or else the maximum.
    pub fn round_up(&self, value: u32) -> u32 {
        match self.values {
            Values::Number { round_up, .. } => round_up(value),
            Values::Words(words) => value.min(words.len() as u32 - 1),
        }
    }

    fn parse(&self, text: &str) -> Result<u32, Error> {
        let (value, expected) = match self.values {
            Values::Number { default, .. } => {
                (text.parse().ok(), format!("a whole number, such as {default}"))
            }
            Values::Words(words) => (
                words.iter().position(|word| word.eq_ignore_ascii_case(text)).map(|i| i as u32),
                format!("one of {}", words.join(", ")),
            ),
        };
        value.ok_or_else(|| Error::invalid_setting(self.name, text, expected))
    }

    fn format(&self, value: u32) -> String {
        match self.values {
            Values::Number { .. } => value.to_string(),
            Values::Words(words) => words[value as usize].to_owned(),
        }
    }
}

/// The values chosen for one algorithm's settings. A word is stored as its index.
#[derive(Clone)]
pub(crate) struct SettingValues {
    settings: &'static [Setting],
    chosen: Vec<Option<u32>>,
}

impl SettingValues {
    pub(crate) fn new(settings: &'static [Setting]) -> Self {
        Self { settings, chosen: vec![None; settings.len()] }
    }

    pub(crate) fn chosen(&self, name: &str) -> Option<u32> {
        self.chosen[self.find(name)?]
    }

    /// Returns the chosen value or else the default; 0 if there is no setting called `name`.
    pub(crate) fn value(&self, name: &str) -> u32 {
        self.find(name).map_or(0, |i| self.chosen[i].unwrap_or(self.settings[i].default()))
    }

    /// Returns [`value`](Self::value) as text; empty if there is no setting called `name`.
    pub(crate) fn word(&self, name: &str) -> String {
        self.find(name).map_or_default(|index| self.settings[index].format(self.value(name)))
    }

    /// Parses `text` as the value of the setting at `index`.
    pub(crate) fn set(&mut self, index: usize, text: &str) -> Result<(), Error> {
        self.chosen[index] = Some(self.settings[index].parse(text)?);
        Ok(())
    }

    /// Replaces each chosen value with the result of `update`.
    pub(crate) fn update_each(&mut self, update: impl Fn(&Setting, Option<u32>) -> Option<u32>) {
        for (chosen, setting) in self.chosen.iter_mut().zip(self.settings) {
            *chosen = update(setting, *chosen);
        }
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.settings.iter().position(|setting| setting.name == name)
    }
}

impl PartialEq for SettingValues {
    fn eq(&self, other: &Self) -> bool {
        self.chosen == other.chosen
    }
}

impl Eq for SettingValues {}
