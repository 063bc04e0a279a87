use std::{borrow::Cow, fmt, sync::Arc};

use ringlab_core::{KeyHasher, Xxh3};

use crate::TimedRing;

type Extract = dyn for<'k> Fn(&'k [u8]) -> Option<Cow<'k, [u8]>> + Send + Sync;

/// Selects what a program hashes in place of the whole key, such as a hash tag.
#[derive(Clone)]
pub struct KeyRule {
    name: String,
    extract: Arc<Extract>,
}

impl KeyRule {
    /// Creates a rule. Rules with equal `name`s must be equivalent. `extract` returns `None` for a
    /// key that is not hashed.
    pub fn new(
        name: impl Into<String>,
        extract: impl for<'k> Fn(&'k [u8]) -> Option<Cow<'k, [u8]>> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), extract: Arc::new(extract) }
    }

    /// Returns a description of what is hashed.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the bytes that are hashed for `key`.
    #[inline]
    pub fn apply<'k>(&self, key: &'k [u8]) -> Option<Cow<'k, [u8]>> {
        (self.extract)(key)
    }
}

impl fmt::Debug for KeyRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A function from a key to the hash that a ring places. A workload hashes each key once for each
/// distinct hashing, however many rings share it. The default is XXH3 of the whole key.
#[derive(Clone, Default)]
pub struct Hashing {
    /// A name that only rings with this hash share, and one such ring.
    hash: Option<(String, Arc<dyn TimedRing>)>,
    rule: Option<KeyRule>,
    /// The algorithm that does not hash some keys, and its reason.
    pub(crate) rejection: (&'static str, &'static str),
}

impl Hashing {
    /// Creates the hashing of `ring`, and of every other ring with this `name`.
    pub fn new(name: impl Into<String>, ring: Arc<dyn TimedRing>) -> Self {
        Self { hash: Some((name.into(), ring)), ..Self::default() }
    }

    /// Applies `rule` to each key before it is hashed.
    #[must_use]
    pub fn with_rule(self, rule: Option<KeyRule>) -> Self {
        Self { rule, ..self }
    }

    /// Records the algorithm that does not hash some keys, and its reason.
    #[must_use]
    pub fn with_rejection(self, by: &'static str, reason: &'static str) -> Self {
        Self { rejection: (by, reason), ..self }
    }

    /// Returns the rule that is applied before hashing.
    pub fn rule(&self) -> Option<&KeyRule> {
        self.rule.as_ref()
    }

    /// Returns the hash of `key`, if it has one.
    #[inline]
    pub fn hash(&self, key: &[u8]) -> Option<u64> {
        let hash = |bytes: &[u8]| match &self.hash {
            Some((_, ring)) => ring.hash_key(bytes),
            None => Some(Xxh3.hash(bytes)),
        };
        match &self.rule {
            Some(rule) => hash(&rule.apply(key)?),
            None => hash(key),
        }
    }

    fn names(&self) -> (Option<&str>, Option<&str>) {
        (self.hash.as_ref().map(|hash| hash.0.as_str()), self.rule.as_ref().map(KeyRule::name))
    }
}

/// Two hashings are equal if they give every key the same hash.
impl PartialEq for Hashing {
    fn eq(&self, other: &Self) -> bool {
        self.names() == other.names()
    }
}
