use std::fmt;

use crate::setting::Setting;

/// A reference to an entry of the catalogue.
pub type Algo = &'static Algorithm;

/// An algorithm's metadata. Its ring declares its capabilities.
#[non_exhaustive]
pub struct Algorithm {
    /// The name that selects it, such as `vnode`.
    pub name: &'static str,
    /// The name for display, such as "hash ring with virtual nodes", as it is written mid-sentence.
    pub title: &'static str,
    /// The crate that implements it.
    pub package: &'static str,
    /// The ring's type in that crate.
    pub ring_type: &'static str,
    /// Its settings.
    pub settings: &'static [Setting],
    /// The program whose placement it reproduces.
    pub program: Option<&'static str>,
    /// Whether it is an alias for another algorithm with one setting fixed.
    pub is_preset: bool,
    /// Whether ringlab designed it, so that no paper or other implementation validates it.
    pub is_own_design: bool,
    /// Its summary. Every one of the [`native`](Self::native) algorithms has one.
    pub description: Option<Description>,
    /// An operational constraint that no measurement shows.
    pub caveat: Option<&'static str>,
    /// Returns the predicted standard deviation of load ÷ expected load, given the number of
    /// equal nodes and the value of the [size setting](Self::size_setting).
    pub theory: Option<fn(f64, f64) -> f64>,
    /// The name of the key hash, unless a setting selects it.
    pub(crate) fixed_hash: Option<&'static str>,
}

/// A summary of an algorithm for reports. Each text is one sentence.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Description {
    /// How it works.
    pub mechanism: &'static str,
    /// When to choose it.
    pub use_case: &'static str,
    /// Where it is weak.
    pub weakness: &'static str,
    /// The publication that introduced it, if there is one.
    pub paper: Option<Paper>,
}

/// A citation.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Paper {
    /// The title.
    pub title: &'static str,
    /// The authors' surnames.
    pub authors: &'static str,
    /// The year of first publication.
    pub year: u16,
    /// Where to read it.
    pub url: &'static str,
}

impl Algorithm {
    /// Returns an algorithm with no settings and no optional metadata.
    pub(crate) const fn new(
        name: &'static str,
        title: &'static str,
        package: &'static str,
        ring_type: &'static str,
    ) -> Self {
        Self {
            name,
            title,
            package,
            ring_type,
            settings: &[],
            program: None,
            is_preset: false,
            is_own_design: false,
            description: None,
            caveat: None,
            theory: None,
            fixed_hash: None,
        }
    }

    /// Returns the setting that trades memory or time for balance: vnodes, table size or probes.
    /// `capacity` does not affect balance, so it is not one.
    pub fn size_setting(&self) -> Option<&'static Setting> {
        self.settings.first().filter(|first| first.is_number() && first.name != Setting::CAPACITY)
    }

    /// Returns whether it has a setting called `name`.
    pub fn has_setting(&self, name: &str) -> bool {
        self.settings.iter().any(|setting| setting.name == name)
    }
}

impl PartialEq for Algorithm {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Algorithm {}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Serializes as its name.
#[cfg(feature = "serde")]
impl serde::Serialize for Algorithm {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}
