//! The findings of `check`.

use serde::Serialize;

use super::property::Property;

/// A finding of `check`.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "code", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's documentation describes its fields")]
pub enum CheckDiagnostic {
    /// The placement fails `property`.
    PropertyFailed { property: Property },
    /// `any-removal` fails, but removing the last node has no excess remap.
    LastRemovalIsMinimal,
    /// `balance` passes with `max_load` above `limit`, as its confidence interval includes `limit`.
    MaxLoadWithinNoise { max_load: f64, confidence_interval: [f64; 2], limit: f64 },
    /// The user allows an excess remap of up to `limit`.
    ExcessRemapAllowed { limit: f64 },
}
