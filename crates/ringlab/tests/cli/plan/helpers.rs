use std::fs;

use serde_json::Value;

use crate::recordings::get_recording_path;

/// Returns a configuration of ten servers, whose ids are their list indices.
pub(super) fn read_haproxy_config() -> String {
    fs::read_to_string(get_recording_path("haproxy-consistent/equal-hdr.cfg")).unwrap()
}

/// Returns a configuration of ten hosts on the default ring.
pub(super) fn read_envoy_config() -> String {
    fs::read_to_string(get_recording_path("envoy-ring/equal-default.yaml")).unwrap()
}

/// Returns the diagnostic with `code`, or null.
pub(super) fn find_diagnostic<'a>(plan: &'a Value, code: &str) -> &'a Value {
    let mut diagnostics = plan["diagnostics"].as_array().unwrap().iter();
    diagnostics.find(|diagnostic| diagnostic["code"] == code).unwrap_or(&Value::Null)
}
