//! The serialized form of a [`Node`], which every later release must read.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Node;

/// Every field is written, since formats without field names cannot skip any. An unknown field is
/// rejected, since a misspelt weight would otherwise remap keys.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Node", deny_unknown_fields)]
struct SerializedNode<'a> {
    name: Cow<'a, str>,
    #[serde(default = "default_weight")]
    weight: u32,
    #[serde(default)]
    zone: Option<Cow<'a, str>>,
    #[serde(default)]
    down: bool,
}

fn default_weight() -> u32 {
    1
}

/// A struct of `name`, `weight` as listed, `zone` and `down`.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (name, zone) = (self.name().into(), self.zone().map(Cow::from));
        SerializedNode { name, weight: self.listed_weight(), zone, down: self.is_down() }
            .serialize(serializer)
    }
}

/// Only `name` is required; the rest default as in [`Node::new`].
impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let SerializedNode { name, weight, zone, down } =
            SerializedNode::deserialize(deserializer)?;
        let node = Self::weighted(name, weight).in_zone(zone.unwrap_or_default());
        Ok(if down { node.down() } else { node })
    }
}
