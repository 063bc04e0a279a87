use std::{
    net::{IpAddr, SocketAddr},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use ringlab_catalog::Spec;
use ringlab_core::{Error, MAX_NODES, Node};
use ringlab_measure::Cluster;
use serde::{Serialize, Serializer};

use crate::{
    format_detection::find_proxy_reader,
    integration::Integration,
    node_list::{self, Column, Layout, NodeList, exact},
    proxy::{self, Note, ParseOptions, config::ProxyConfig},
    ring_config::RingConfig,
    source::{as_count, read_text},
    text::quote_excerpt,
};

/// The content of `--nodes` or `--to`: a node count, a node list or a proxy configuration.
#[derive(Debug, Default)]
pub struct NodeInput {
    /// The nodes, in input order.
    pub cluster: Cluster,
    /// The proxy, if the input is its configuration.
    integration: Option<Arc<dyn Integration>>,
    /// The algorithm that the configuration selects, or why it is not reproduced.
    spec: Option<Result<Spec, String>>,
    /// The detected input form.
    pub form: Form,
    /// Whether the input has columns for `--name-column` and `--zones` to select.
    pub has_columns: bool,
    /// Whether `--name-column` selected the names.
    has_selected_names: bool,
    /// The columns that are not a name, port, weight or zone.
    pub unused_columns: Vec<Column>,
    /// Assumptions made while reading the input.
    pub notes: Vec<Note>,
}

/// The detected form of a [`NodeInput`].
#[derive(Clone, Copy, Debug, Default)]
pub enum Form {
    /// A node count.
    #[default]
    Count,
    /// A node list.
    List(Layout),
    /// A configuration of the named proxy.
    Configuration(&'static str),
}

impl Form {
    /// Returns a noun phrase such as "a JSON list", or `None` for a count.
    pub fn describe(self) -> Option<String> {
        match self {
            Self::Count => None,
            Self::List(layout) => Some(layout.description().into()),
            Self::Configuration(program) => Some(format!("a configuration of {program}")),
        }
    }
}

impl Serialize for Form {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Count => serializer.serialize_str("count"),
            Self::List(layout) => layout.serialize(serializer),
            Self::Configuration(program) => serializer.serialize_str(&program.to_lowercase()),
        }
    }
}

impl NodeInput {
    /// Reads `source`, which is a node count, a path, or `-` for standard input.
    pub fn read(source: &Path, options: &ParseOptions) -> Result<Self> {
        if let Some(digits) = as_count(source) {
            return Self::from_count(digits)?.validate(options);
        }
        let file_name = source.display();
        let input = read_text(source).and_then(|text| match exact::has_suffix(source) {
            true => Self::from_list(exact::parse(&text)?, options).validate(options),
            false => Self::parse(&text, options),
        });
        let mut input = input.with_context(|| file_name.to_string())?;
        if let Some(Err(reason)) = &mut input.spec {
            *reason = format!("{file_name}: {reason}");
            input.notes.push(Note::NodesOnly { reason: reason.clone() });
        }
        Ok(input)
    }

    /// Parses the `text` of a node list or proxy configuration.
    pub(crate) fn parse(text: &str, options: &ParseOptions) -> Result<Self> {
        let input = match find_proxy_reader(text, options.format) {
            Some(reader) => Self::from_proxy_config((reader.parse)(text, options)?),
            None => Self::from_list(node_list::parse(text, options)?, options),
        };
        input.validate(options)
    }

    /// Returns the proxy, if the input is its configuration.
    pub fn integration(&self) -> Option<&dyn Integration> {
        self.integration.as_deref()
    }

    /// Returns whether `--pool` applies to this form of input.
    pub fn has_pools(&self) -> bool {
        match self.form {
            Form::Count => false,
            Form::List(layout) => layout.is_service_discovery(),
            Form::Configuration(_) => true,
        }
    }

    /// Returns `spec` with the key rule of this input's proxy, and with that proxy's other settings
    /// if `spec` is one of its algorithms.
    pub fn ring_config(&self, spec: Spec) -> RingConfig {
        let config = proxy::ring_config(spec);
        match &self.integration {
            Some(integration) => config.in_place_of(integration),
            None => config,
        }
    }

    /// Returns the current algorithm: `named` if given, or else the configured one. If `named` is
    /// the configured algorithm, it inherits the configured settings.
    ///
    /// # Errors
    ///
    /// If that algorithm's placement cannot be reproduced from this input.
    pub fn current_config(&self, named: Option<&Spec>) -> Result<Option<RingConfig>> {
        match (named, &self.spec) {
            (Some(spec), Some(Ok(configured))) => {
                Ok(Some(self.ring_config(spec.clone().filled_from(configured))))
            }
            (Some(spec), _) => {
                self.check_envoy_names(spec)?;
                Ok(Some(self.ring_config(spec.clone())))
            }
            (None, Some(Err(reason))) => {
                bail!("{reason}. To use its nodes with an algorithm that you name, give --algo")
            }
            (None, _) => Ok(self.configured_ring()),
        }
    }

    /// Returns the configured algorithm, if it is reproduced.
    pub fn configured_ring(&self) -> Option<RingConfig> {
        Some(self.ring_config(self.spec.clone()?.ok()?))
    }

    /// Returns why the configured algorithm is not reproduced, if it is not.
    pub fn unsupported_reason(&self) -> Option<&str> {
        self.spec.as_ref()?.as_ref().err().map(String::as_str)
    }

    /// Returns the cluster with the server identity that the programs of `configs` give each name.
    /// Both sides of a membership change must use the same `configs`.
    pub fn cluster_for<'a>(&self, configs: impl IntoIterator<Item = &'a RingConfig>) -> Cluster {
        let others: Vec<_> = configs.into_iter().filter_map(RingConfig::integration).collect();
        self.cluster.clone().with_identities(|name| {
            let mut integrations = self.integration().into_iter().chain(others.iter().copied());
            integrations.find_map(|integration| integration.identity(name))
        })
    }

    /// Gives the names of a node list the server identities that they have in `other`.
    pub fn copy_identities_from(&mut self, other: &Self) {
        if let (None, Some(integration)) = (self.integration(), other.integration()) {
            self.cluster = self.cluster.clone().with_identities(|name| integration.identity(name));
        }
    }

    /// Returns an unused column whose title suggests zones.
    pub fn unused_zone_column(&self) -> Option<&Column> {
        self.unused_columns.iter().find(|column| column.looks_like_zone())
    }

    fn from_count(digits: &str) -> Result<Self> {
        let node_count = digits.parse().ok().filter(|&count| count <= MAX_NODES);
        let node_count: usize = node_count.ok_or(Error::TooManyNodes)?;
        ensure!(node_count > 0, "a cluster needs at least 1 node");
        let nodes: Vec<_> = (0..node_count).map(|index| Node::new(index.to_string())).collect();
        Ok(Self { cluster: Cluster::new(nodes), ..Self::default() })
    }

    fn from_list(list: NodeList, options: &ParseOptions) -> Self {
        let has_columns = list.unused_columns.is_some();
        Self {
            cluster: Cluster::new(list.nodes),
            form: Form::List(list.layout),
            has_columns,
            has_selected_names: has_columns && options.name_column.is_some(),
            unused_columns: list.unused_columns.unwrap_or_default(),
            notes: list.notes,
            ..Self::default()
        }
    }

    fn from_proxy_config(config: ProxyConfig) -> Self {
        let ProxyConfig { nodes, integration, spec, notes } = config;
        let cluster = Cluster::new(nodes).with_identities(|name| integration.identity(name));
        let form = Form::Configuration(integration.program());
        Self {
            cluster,
            integration: Some(integration),
            spec: Some(spec),
            form,
            notes,
            ..Self::default()
        }
    }

    fn validate(self, options: &ParseOptions) -> Result<Self> {
        if let (Some(title), false) = (&options.zones, self.has_columns) {
            bail!("--zones finds no column titled {title:?}; give a table with that in its header");
        }
        ensure!(!self.cluster.nodes().is_empty(), "no nodes are listed; give at least one");
        let has_weight = self.cluster.live_count() > 0;
        ensure!(has_weight, "every node is down or has weight 0, so none can own a key");
        Ok(self)
    }

    /// Envoy hashes a host's `ip:port` or its `hash_key`, so any other name gives wrong owners.
    fn check_envoy_names(&self, spec: &Spec) -> Result<()> {
        if spec.algo().program != Some("Envoy") || !matches!(self.form, Form::List(_)) {
            return Ok(());
        }
        let is_hashed = |name: &str| {
            let is_hash_key = self.has_selected_names && name.parse::<IpAddr>().is_err();
            is_hash_key || name.parse::<SocketAddr>().is_ok()
        };
        match self.cluster.nodes().iter().find(|node| !is_hashed(node.name())) {
            Some(node) => bail!(
                "{} hashes each host's `ip:port`, which node {} is not. List each IP address with \
                 its port, as `kubectl get endpointslices -o yaml` does, or add a `port` column and \
                 select the IP addresses with --name-column; if the hosts have a `hash_key`, select \
                 a column of those",
                spec.algo(),
                quote_excerpt(node.name())
            ),
            None => Ok(()),
        }
    }
}
