use std::{fmt, str::FromStr};

use ringlab_compat::{Envoy, Haproxy};
use ringlab_core::{CELLS_PER_NODE, Capabilities, Error, KeyHasher, Ring};

use crate::{
    algorithm::{Algo, Algorithm},
    any_ring::{AnyRing, Wrap},
    key_hash::{DynHasher, KeyHash},
    proxy_settings,
    setting::{Setting, SettingValues},
};

const VALIDATED: &str = "a spec's settings are validated when they are set";

/// An algorithm with its settings: everything that a ring needs except nodes.
///
/// It parses from, and prints as, `vnode` or `vnode:vnodes=500`. Its settings are always valid.
#[derive(Clone, PartialEq, Eq)]
pub struct Spec {
    algo: Algo,
    values: SettingValues,
}

impl Spec {
    /// The `capacity` per node that [`sized_for`](Self::sized_for) provides for growth.
    pub const CAPACITY_PER_NODE: u32 = 4;

    /// Returns `algo` with default settings.
    pub fn new(algo: Algo) -> Self {
        Self { algo, values: SettingValues::new(algo.settings) }
    }

    /// Returns the algorithm.
    pub fn algo(&self) -> Algo {
        self.algo
    }

    /// Sets the setting `name` to `value`, a number or a word.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownSetting`], or the algorithm's error for an invalid `value`.
    pub fn with(mut self, name: &str, value: impl ToString) -> Result<Self, Error> {
        self.set(name, &value.to_string())?;
        self.validate()
    }

    /// Sets `table-size` and `capacity`, unless they are already chosen, to suit `node_count`
    /// nodes: to the default, or to 100 table entries or 4 slots per node if that is more. Another
    /// program's table keeps that program's default.
    #[must_use]
    pub fn sized_for(mut self, node_count: usize) -> Self {
        if self.algo.program.is_some() {
            return self;
        }
        let node_count = u32::try_from(node_count).unwrap_or(u32::MAX);
        self.values.update_each(|setting, chosen| {
            let per_node = match setting.name {
                Setting::TABLE_SIZE => CELLS_PER_NODE,
                Setting::CAPACITY => Self::CAPACITY_PER_NODE,
                _ => return chosen,
            };
            let size = node_count.saturating_mul(per_node).max(setting.default());
            chosen.or(Some(setting.round_up(size)))
        });
        self
    }

    /// Copies each setting that is not chosen from `other`, if that has the same algorithm.
    #[must_use]
    pub fn filled_from(mut self, other: &Self) -> Self {
        if self.algo == other.algo {
            self.values.update_each(|setting, chosen| chosen.or(other.chosen(setting.name)));
        }
        self
    }

    /// Returns the value of the setting `name`, if one was chosen. A word is given as its index.
    pub fn chosen(&self, name: &str) -> Option<u32> {
        self.values.chosen(name)
    }

    /// Returns the effective value of the setting `name`; 0 if there is no such setting.
    pub fn value(&self, name: &str) -> u32 {
        self.values.value(name)
    }

    /// Returns [`value`](Self::value) as text; empty if there is no such setting.
    pub fn word(&self, name: &str) -> String {
        self.values.word(name)
    }

    /// Returns the effective value of the [size setting](Algorithm::size_setting).
    pub fn size(&self) -> Option<u32> {
        self.algo.size_setting().map(|setting| self.value(setting.name))
    }

    /// Returns each setting with its effective value as text.
    pub fn settings(&self) -> impl Iterator<Item = (&'static Setting, String)> {
        self.algo.settings.iter().map(|setting| (setting, self.word(setting.name)))
    }

    /// Returns a copy that omits the settings that equal their defaults.
    #[must_use]
    pub fn shortest(&self) -> Self {
        let mut spec = self.clone();
        spec.values.update_each(|setting, chosen| chosen.filter(|&v| v != setting.default()));
        spec
    }

    /// Returns the effective `hash` setting; `None` for another program's placement.
    pub fn key_hash(&self) -> Option<KeyHash> {
        let index = self.value(Setting::HASH) as usize;
        self.algo.has_setting(Setting::HASH).then(|| KeyHash::ALL[index])
    }

    /// Returns the name of the function that hashes keys, for display. Two programs may apply one
    /// function differently, so equal names do not imply equal [`Ring::hash_key`] results.
    pub fn hash_name(&self) -> String {
        match self.key_hash().map(KeyHash::name).or(self.algo.fixed_hash) {
            Some(name) => name.into(),
            None => proxy_settings::format_haproxy_hash(&self.values),
        }
    }

    /// Returns its ring's capabilities.
    pub fn capabilities(&self) -> Capabilities {
        self.ring().capabilities()
    }

    /// Returns an empty ring.
    pub fn ring(&self) -> AnyRing {
        self.algo.build_ring(&self.values, self.custom_hash().map(DynHasher::new)).expect(VALIDATED)
    }

    /// Returns an empty ring that uses `hasher`, such as a keyed hash, in place of the `hash`
    /// setting. Other programs' placements ignore `hasher`.
    pub fn ring_with_hasher(&self, hasher: impl KeyHasher + 'static) -> AnyRing {
        self.algo.build_ring(&self.values, Some(DynHasher::new(hasher))).expect(VALIDATED)
    }

    /// Passes an empty ring to `W`: in its own type with the default hash, and as an [`AnyRing`]
    /// with any other. Each `W` compiles every ring once more.
    pub fn wrap_ring<W: Wrap>(&self) -> W::Output {
        match self.custom_hash() {
            Some(_) => W::wrap(self.ring()),
            None => self.algo.wrap_ring::<W>(&self.values).expect(VALIDATED),
        }
    }

    fn custom_hash(&self) -> Option<KeyHash> {
        self.key_hash().filter(|&hash| hash != KeyHash::default())
    }

    fn validate(self) -> Result<Self, Error> {
        self.algo.build_ring(&self.values, None).map(|_| self)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let index = self.values.find(name).ok_or_else(|| Error::UnknownSetting {
            algorithm: self.algo.name,
            name: name.into(),
            known: self.algo.settings.iter().map(|setting| setting.name).collect(),
        })?;
        self.values.set(index, value)
    }
}

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut parts = text.split([':', ',']).map(str::trim);
        let mut spec = Self::new(Algorithm::named(parts.next().unwrap_or_default())?);
        for part in parts {
            let Some((name, value)) = part.split_once('=') else {
                return Err(Error::Invalid(format!(
                    "expected `setting=value`, as in vnode:vnodes=500, not {part:?}"
                )));
            };
            let name = name.trim().to_ascii_lowercase().replace('_', "-");
            if spec.chosen(&name).is_some() {
                return Err(Error::DuplicateSetting(name));
            }
            spec.set(&name, value.trim())?;
        }
        spec.validate()
    }
}

impl FromStr for AnyRing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().map(|spec: Spec| spec.ring())
    }
}

/// Converts the settings of `envoy-ring` or `envoy-maglev`. Per-host fields keep their defaults.
impl From<&Spec> for Envoy {
    fn from(spec: &Spec) -> Self {
        proxy_settings::to_envoy(&spec.values)
    }
}

/// Converts the settings of `haproxy-consistent` or `haproxy-map`. Per-server fields keep their
/// defaults.
impl From<&Spec> for Haproxy {
    fn from(spec: &Spec) -> Self {
        proxy_settings::to_haproxy(&spec.values)
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.algo.name.to_owned();
        for (setting, value) in self.settings().filter(|s| self.chosen(s.0.name).is_some()) {
            text += &format!(":{}={value}", setting.name);
        }
        f.pad(&text)
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
