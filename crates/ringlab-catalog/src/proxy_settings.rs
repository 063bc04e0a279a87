//! The settings of Envoy's and HAProxy's placements, under those programs' own names.

use ringlab_compat::{Envoy, EnvoyHash, Haproxy, HaproxyHash, HaproxyIdScheme};
use ringlab_core::Error;
use ringlab_maglev::round_up_table_size;

use crate::setting::{Setting, SettingValues};

impl Setting {
    /// The minimum number of virtual nodes on Envoy's ring, for all hosts together.
    pub const MINIMUM_RING_SIZE: &str = "minimum-ring-size";
    /// The maximum number of virtual nodes on Envoy's ring.
    pub const MAXIMUM_RING_SIZE: &str = "maximum-ring-size";
    /// The hash function of Envoy's virtual nodes, or of HAProxy's keys.
    pub const FUNCTION: &str = "function";
    /// HAProxy's `avalanche` modifier.
    pub const AVALANCHE: &str = "avalanche";
    /// How a HAProxy release derives virtual nodes from a server's id.
    pub const ID_SCHEME: &str = "id-scheme";
}

pub(crate) const ENVOY_RING: &[Setting] = &[
    ring_size(Setting::MINIMUM_RING_SIZE, Envoy::DEFAULT_RING_SIZE),
    ring_size(Setting::MAXIMUM_RING_SIZE, Envoy::MAX_RING_SIZE),
    Setting::words(Setting::FUNCTION, &["xx_hash", "murmur_hash_2"]),
];

pub(crate) const ENVOY_MAGLEV: &[Setting] =
    &[Setting::table_size(Envoy::DEFAULT_TABLE_SIZE, |size| {
        round_up_table_size(size.min(Envoy::MAX_TABLE_SIZE))
    })];

const HAPROXY_FUNCTION: Setting =
    Setting::words(Setting::FUNCTION, &["sdbm", "djb2", "wt6", "crc32", "source"]);

pub(crate) const HAPROXY_CONSISTENT: &[Setting] = &[
    HAPROXY_FUNCTION,
    Setting::words(Setting::AVALANCHE, &["on", "off"]),
    Setting::words(Setting::ID_SCHEME, &["scaled", "mixed"]),
];

pub(crate) const HAPROXY_MAP: &[Setting] =
    &[HAPROXY_FUNCTION, Setting::words(Setting::AVALANCHE, &["off", "on"])];

const fn ring_size(name: &'static str, default: u32) -> Setting {
    Setting::number(name, "vnode", default, |size| size.clamp(1, Envoy::MAX_RING_SIZE))
}

/// Returns the settings of `envoy-ring` or `envoy-maglev`, or an error if Envoy rejects a size.
pub(crate) fn to_checked_envoy(values: &SettingValues) -> Result<Envoy, Error> {
    for setting in ENVOY_RING.iter().chain(ENVOY_MAGLEV) {
        let Some(value) = values.chosen(setting.name) else { continue };
        let (name, valid) = (setting.name, setting.round_up(value));
        if valid != value {
            let expected = format!("a size that Envoy accepts; try {valid}");
            return Err(Error::invalid_setting(name, value, expected));
        }
    }
    Ok(to_envoy(values))
}

pub(crate) fn to_envoy(values: &SettingValues) -> Envoy {
    let default = Envoy::default();
    let size = |name, default| values.chosen(name).unwrap_or(default);
    Envoy {
        minimum_ring_size: size(Setting::MINIMUM_RING_SIZE, default.minimum_ring_size),
        maximum_ring_size: size(Setting::MAXIMUM_RING_SIZE, default.maximum_ring_size),
        table_size: size(Setting::TABLE_SIZE, default.table_size),
        hash_function: match &*values.word(Setting::FUNCTION) {
            "murmur_hash_2" => EnvoyHash::MurmurHash2,
            _ => EnvoyHash::XxHash,
        },
        ..default
    }
}

pub(crate) fn to_haproxy(values: &SettingValues) -> Haproxy {
    Haproxy {
        function: match &*values.word(Setting::FUNCTION) {
            "djb2" => HaproxyHash::Djb2,
            "wt6" => HaproxyHash::Wt6,
            "crc32" => HaproxyHash::Crc32,
            "source" => HaproxyHash::Source,
            _ => HaproxyHash::Sdbm,
        },
        avalanche: Some(values.word(Setting::AVALANCHE) == "on"),
        id_scheme: match &*values.word(Setting::ID_SCHEME) {
            "mixed" => HaproxyIdScheme::Mixed,
            _ => HaproxyIdScheme::Scaled,
        },
        ..Haproxy::default()
    }
}

pub(crate) fn format_haproxy_hash(values: &SettingValues) -> String {
    let modifier = if values.word(Setting::AVALANCHE) == "on" { " with avalanche" } else { "" };
    format!("HAProxy's {}{modifier}", values.word(Setting::FUNCTION))
}
