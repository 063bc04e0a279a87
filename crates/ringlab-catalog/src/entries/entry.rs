use ringlab_core::Error;

use crate::{algorithm::Algorithm, setting::SettingValues};

/// An algorithm, and a constructor of its empty ring from settings and a hasher.
pub(crate) struct Entry<Output, Hasher = ()> {
    pub(crate) algorithm: Algorithm,
    pub(crate) build: fn(&SettingValues, Hasher) -> Result<Output, Error>,
}
