//! Finds an algorithm's entry and builds its ring.

use ringlab_core::{Capabilities, Error, Ring, Xxh3};

use crate::{
    algorithm::{Algo, Algorithm},
    any_ring::{AnyRing, Wrap},
    entries::{entry::Entry, native, programs},
    key_hash::DynHasher,
    setting::SettingValues,
};

// These are statics so that the rings are compiled in this crate, not again in each dependent one.
static NATIVE: &[Entry<AnyRing, Xxh3>] = native::list_entries::<AnyRing, _>();
static NATIVE_WITH_HASHER: &[Entry<AnyRing, DynHasher>] = native::list_entries::<AnyRing, _>();
static PROGRAMS: &[Entry<AnyRing>] = programs::list_entries::<AnyRing>();

impl Algorithm {
    /// Returns every algorithm: vnode, jump, rendezvous and modulo, then ringlab's others, then
    /// other programs' placements.
    pub fn all() -> impl Iterator<Item = Algo> + Clone {
        let native = NATIVE.iter().map(|entry| &entry.algorithm);
        native.chain(PROGRAMS.iter().map(|entry| &entry.algorithm))
    }

    /// Returns ringlab's own algorithms, without presets.
    pub fn native() -> impl Iterator<Item = Algo> + Clone {
        Self::all().filter(|algo| algo.program.is_none() && !algo.is_preset)
    }

    /// Returns the algorithm called `name`, in any letter case.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownAlgorithm`].
    pub fn named(name: &str) -> Result<Algo, Error> {
        Self::all().find(|algo| algo.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            Error::UnknownAlgorithm {
                name: name.into(),
                known: Self::all().map(|algo| algo.name).collect(),
            }
        })
    }

    /// Returns its ring's capabilities at the default settings.
    pub fn capabilities(&self) -> Capabilities {
        let ring = self.build_ring(&SettingValues::new(self.settings), None);
        ring.expect("the default settings are valid").capabilities()
    }

    /// Returns its index in [`all`](Self::all).
    pub fn position(&self) -> usize {
        Self::all().position(|algo| algo == self).expect("only the catalogue makes algorithms")
    }

    /// Builds an empty ring. Without `hasher`, a ringlab algorithm uses XXH3-64.
    pub(crate) fn build_ring(
        &self,
        values: &SettingValues,
        hasher: Option<DynHasher>,
    ) -> Result<AnyRing, Error> {
        let index = self.position();
        match (index.checked_sub(NATIVE.len()), hasher) {
            (Some(index), _) => (PROGRAMS[index].build)(values, ()),
            (None, Some(hasher)) => (NATIVE_WITH_HASHER[index].build)(values, hasher),
            (None, None) => (NATIVE[index].build)(values, Xxh3),
        }
    }

    /// Builds an empty ring with the default hash, and passes it to `W` in its own type.
    pub(crate) fn wrap_ring<W: Wrap>(&self, values: &SettingValues) -> Result<W::Output, Error> {
        let index = self.position();
        match index.checked_sub(NATIVE.len()) {
            Some(index) => (programs::list_entries::<W>()[index].build)(values, ()),
            None => (native::list_entries::<W, _>()[index].build)(values, Xxh3),
        }
    }
}
