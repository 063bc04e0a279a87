use anyhow::{Result, bail};

use super::haproxy::version::Version;
use crate::{
    format::Format,
    text::{line_error, quote_excerpt},
};

/// Options for reading a node list or proxy configuration.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct ParseOptions {
    /// The upstream, cluster, backend, pool or service to read, if the file has several
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub pool: Option<String>,

    /// The column of the node list that holds each node's zone, such as its rack
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub zones: Option<String>,

    /// The column of the node list that holds the names [default: `name`, `host` or similar]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub name_column: Option<String>,

    /// The format of the node file [default: detected from its content]
    #[cfg_attr(feature = "clap", arg(long, value_name = "FORMAT", ignore_case = true))]
    pub format: Option<Format>,

    /// State that each host name in an nginx file resolves to one address
    #[cfg_attr(feature = "clap", arg(long))]
    pub one_address_each: bool,

    /// The HAProxy version that runs the file, since versions build different rings
    #[cfg_attr(feature = "clap", arg(long, value_name = "X.Y.Z"))]
    pub haproxy_version: Option<Version>,

    /// State that this unknown keyword of an HAProxy or nginx file does not affect placement
    #[cfg_attr(feature = "clap", arg(long, value_name = "WORD"))]
    pub ignore_keyword: Vec<String>,
}

impl ParseOptions {
    /// Fails unless `--ignore-keyword` names `keyword`, which a reader did not recognize on `line`.
    pub(super) fn ensure_ignored(&self, keyword: &str, line: usize) -> Result<()> {
        if self.is_ignored(keyword) {
            return Ok(());
        }
        let keyword = quote_excerpt(keyword);
        let cause = format!(
            "the keyword {keyword} is unknown to ringlab and may affect placement; check its \
             spelling, or give --ignore-keyword {keyword} if it does not"
        );
        bail!(line_error(line, cause))
    }

    pub(super) fn is_ignored(&self, keyword: &str) -> bool {
        self.ignore_keyword.iter().any(|ignored| ignored == keyword)
    }
}
