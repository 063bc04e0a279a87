//! The result of parsing a node list.

use ringlab_core::Node;
use serde::Serialize;

use super::titles::is_zone_title;
use crate::proxy::Note;

#[derive(Debug)]
pub(crate) struct NodeList {
    pub(crate) nodes: Vec<Node>,
    pub(crate) layout: Layout,
    /// `None` if the list has no titled columns.
    pub(crate) unused_columns: Option<Vec<Column>>,
    pub(crate) notes: Vec<Note>,
}

/// The detected layout of a node list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// One node per line.
    List,
    /// All names on one line.
    OneLine,
    /// Rows below a header.
    Table,
    /// A JSON array or object.
    Json,
    /// A YAML sequence or mapping.
    Yaml,
    /// Kubernetes Endpoints or EndpointSlices.
    Kubernetes,
    /// A service from Consul's catalog or health API.
    Consul,
    /// DNS SRV records.
    Srv,
}

impl Layout {
    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::List => "a list",
            Self::OneLine => "a list on one line",
            Self::Table => "a table with a header",
            Self::Json => "a JSON list",
            Self::Yaml => "a YAML list",
            Self::Kubernetes => "Kubernetes endpoints",
            Self::Consul => "a Consul service",
            Self::Srv => "SRV records",
        }
    }

    pub(crate) fn is_service_discovery(self) -> bool {
        matches!(self, Self::Kubernetes | Self::Consul | Self::Srv)
    }
}

/// A column of a node list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// The title, as written.
    pub title: String,
    /// Each node's value, in node order.
    pub values: Vec<String>,
}

impl Column {
    /// Returns whether the title suggests a failure domain, such as a rack.
    pub fn looks_like_zone(&self) -> bool {
        is_zone_title(&self.title)
    }
}
