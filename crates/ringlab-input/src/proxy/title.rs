//! The title of a configuration change.

/// Joins the parts of a change as "A with B and C".
pub(super) fn join_title(parts: impl IntoIterator<Item = Option<String>>) -> String {
    match &parts.into_iter().flatten().collect::<Vec<_>>()[..] {
        [] => "the current settings".into(),
        [only] => only.clone(),
        [first, rest @ ..] => format!("{first} with {}", rest.join(" and ")),
    }
}
