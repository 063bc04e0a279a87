//! Selects the reader for a node file.

use anyhow::Result;

use crate::{
    format::Format,
    proxy::{ParseOptions, config::ProxyConfig, envoy, haproxy, nginx, twemproxy},
};

/// Detects and parses one proxy's configuration.
pub(crate) struct ProxyReader {
    format: Format,
    matches_format: fn(&str) -> bool,
    pub(crate) parse: fn(&str, &ParseOptions) -> Result<ProxyConfig>,
}

/// In detection order.
const PROXY_READERS: [ProxyReader; 4] = [
    ProxyReader {
        format: Format::Envoy,
        matches_format: envoy::matches_format,
        parse: envoy::parse,
    },
    ProxyReader {
        format: Format::Haproxy,
        matches_format: haproxy::matches_format,
        parse: haproxy::parse,
    },
    ProxyReader {
        format: Format::Nginx,
        matches_format: nginx::matches_format,
        parse: nginx::parse,
    },
    ProxyReader {
        format: Format::Twemproxy,
        matches_format: twemproxy::matches_format,
        parse: twemproxy::parse,
    },
];

/// Returns the reader for `format`, or else the first that detects `text`. `None` means a node list.
pub(crate) fn find_proxy_reader(text: &str, format: Option<Format>) -> Option<ProxyReader> {
    PROXY_READERS.into_iter().find(|reader| match format {
        Some(format) => reader.format == format,
        None => (reader.matches_format)(text),
    })
}
