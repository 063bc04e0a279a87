//! Reads node lists, keys and proxy configurations.

mod config_variant;
mod format;
mod format_detection;
mod integration;
mod json;
mod keys;
mod node_input;
pub mod node_list;
mod node_list_builder;
pub mod proxy;
mod ring_config;
mod source;
pub mod text;
mod yaml;

pub use config_variant::{ConfigVariant, TuningParameter};
pub use format::Format;
pub use integration::{FailureResponse, Integration};
pub use keys::{KeyBatch, KeyEntry, KeyFile, KeyFormat};
pub use node_input::{Form, NodeInput};
pub use proxy::{Note, ParseOptions};
pub use ring_config::{RingConfig, identifier};
pub use source::{as_count, open_stream};
