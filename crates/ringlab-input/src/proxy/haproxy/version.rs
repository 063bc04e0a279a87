//! Which of its two rings a version of HAProxy builds, and which features it has.

use std::{fmt, str::FromStr};

use anyhow::{Context, Result, bail};

/// For 3.0, 3.1 and 3.2, the last patch that came out before servers' numbers were scaled again,
/// late in October 2025.
const LAST_MIXED_PATCH: [u32; 3] = [12, 9, 6];

/// A version of HAProxy, as `haproxy -v` prints it.
#[derive(Clone, Copy, Debug)]
pub struct Version {
    major: u32,
    minor: u32,
    patch: u32,
}

impl Version {
    /// The catalogue's `id-scheme` for it.
    pub(super) fn id_scheme(self) -> &'static str {
        let is_mixed =
            find_last_mixed_patch(self.major, self.minor).is_some_and(|last| self.patch <= last);
        if is_mixed { "mixed" } else { "scaled" }
    }

    pub(super) fn has_hash_key(self) -> bool {
        self.major >= 3
    }

    /// Whether a `bind` with `ssl` and no `alpn` offers HTTP/2.
    pub(super) fn offers_http2_by_default(self) -> bool {
        (self.major, self.minor) >= (2, 8)
    }

    /// Whether it is assumed to have the backported `scaled` scheme, which no recording confirms.
    pub(super) fn is_unconfirmed(self) -> bool {
        self.major == 3 && self.minor < 2 && self.id_scheme() == "scaled"
    }
}

fn find_last_mixed_patch(major: u32, minor: u32) -> Option<u32> {
    LAST_MIXED_PATCH.get(minor as usize).copied().filter(|_| major == 3)
}

impl FromStr for Version {
    type Err = anyhow::Error;

    /// A distribution's suffix, as in `2.6.12-1+deb12u1`, is ignored.
    fn from_str(text: &str) -> Result<Self> {
        const EXPECTED: &str = "give it as `haproxy -v` prints it, such as 2.8.5";
        let version = text.trim_start_matches('v').split(['-', '+', '~']).next().unwrap_or(text);
        let numbers: Result<Vec<u32>, _> = version.split('.').map(str::parse).collect();
        match numbers.ok().context(EXPECTED)?[..] {
            [major, minor, patch] => Ok(Self { major, minor, patch }),
            [major, minor] if find_last_mixed_patch(major, minor).is_some() => {
                bail!("versions of {major}.{minor} differ in their rings; give all three numbers")
            }
            [major, minor] => Ok(Self { major, minor, patch: 0 }),
            _ => bail!(EXPECTED),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}
