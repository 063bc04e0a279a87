//! A way of placing keys that is measured and may be recommended.

use ringlab_input::{ConfigVariant, Note, RingConfig};
use ringlab_measure::Cluster;
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{criteria::ExclusionReason, external::EXTERNAL_NAME};

/// What places a candidate's keys.
#[derive(Clone, Debug)]
pub enum Implementation {
    /// A ring from the catalogue: one of ringlab's own, or a reproduction of another program's.
    Ring(RingConfig),
    /// The user's program, or a file of its answers.
    External,
}

impl Implementation {
    /// Returns the configuration of a ring.
    pub fn config(&self) -> Option<&RingConfig> {
        match self {
            Self::Ring(config) => Some(config),
            Self::External => None,
        }
    }
}

/// Serializes as `name`, `spec` and each setting.
impl Serialize for Implementation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Ring(config) => config.serialize(serializer),
            Self::External => {
                serializer.collect_map(["name", "spec"].map(|it| (it, EXTERNAL_NAME)))
            }
        }
    }
}

/// How a candidate relates to what the user runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The user runs it now.
    #[serde(rename = "today")]
    Current,
    /// The user's program can be configured to run it.
    Option,
    /// The user can run it by changing code.
    #[serde(rename = "candidate")]
    Alternative,
    /// It is measured for comparison, and never recommended.
    Reference,
}

/// An implementation on a cluster.
#[derive(Clone, Debug, Serialize)]
pub struct Candidate {
    /// What places the keys.
    #[serde(flatten)]
    pub implementation: Implementation,
    /// The name that distinguishes it from the other candidates.
    pub title: String,
    /// How it relates to what the user runs.
    pub role: Role,
    /// The configuration lines that select it, for a program's option.
    pub configuration: Option<String>,
    /// The nodes, whose weights an option may have scaled.
    #[serde(skip)]
    pub cluster: Cluster,
    /// The caveats of a program's option.
    #[serde(skip)]
    pub caveats: Vec<Note>,
    /// Whether the user named it with `--algo`.
    #[serde(skip)]
    pub is_named: bool,
}

impl Candidate {
    /// Creates a candidate that is titled as `--algo` would name it.
    pub fn new(implementation: Implementation, role: Role, cluster: &Cluster) -> Self {
        let title = implementation.config().map_or(EXTERNAL_NAME.into(), RingConfig::to_string);
        let cluster = cluster.clone();
        Self {
            implementation,
            title,
            role,
            configuration: None,
            cluster,
            caveats: Vec::new(),
            is_named: false,
        }
    }

    /// Creates a candidate from a variant of the configuration that lists `cluster`.
    pub fn from_variant(variant: ConfigVariant, role: Role, cluster: &Cluster) -> Self {
        Self {
            caveats: variant.caveats(),
            implementation: Implementation::Ring(variant.config),
            title: variant.title,
            role,
            configuration: Some(variant.configuration).filter(|lines| !lines.is_empty()),
            cluster: cluster.with_nodes(variant.nodes),
            is_named: false,
        }
    }

    /// Returns the configuration of a ring.
    pub fn config(&self) -> Option<&RingConfig> {
        self.implementation.config()
    }

    /// Returns whether it may be recommended in place of the current placement.
    pub fn is_selectable(&self) -> bool {
        matches!(self.role, Role::Option | Role::Alternative)
    }
}

/// A candidate that cannot be recommended.
#[derive(Clone, Debug)]
pub struct Exclusion {
    /// The candidate.
    pub candidate: Candidate,
    /// Why it is excluded.
    pub reason: ExclusionReason,
}

impl Serialize for Exclusion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = self.candidate.config().map_or(EXTERNAL_NAME, |config| config.algo().name);
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", name)?;
        map.serialize_entry("title", &self.candidate.title)?;
        map.serialize_entry("code", self.reason.code())?;
        map.serialize_entry("reason", &self.reason.to_string())?;
        map.end()
    }
}
