//! The error for a file in none of the accepted forms.

use std::fmt::Display;

use anyhow::anyhow;

use crate::text::line_error;

const ACCEPTED_FORMS: &str = "Accepted forms: a name and an optional weight on each line, such as \
    `cache-a:11211 2`; a table with a header, such as `name,weight`; a JSON or YAML array of names \
    or objects; Kubernetes Endpoints or EndpointSlices; a Consul service; SRV records; an Envoy, \
    HAProxy, nginx or twemproxy configuration";

pub(super) fn append_accepted_forms(error: anyhow::Error) -> anyhow::Error {
    anyhow!("{error:#}. If the file is another program's, list its nodes. {ACCEPTED_FORMS}")
}

pub(super) fn form_error(line: usize, cause: impl Display) -> anyhow::Error {
    append_accepted_forms(line_error(line, cause))
}
