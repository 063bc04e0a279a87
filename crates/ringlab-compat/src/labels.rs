use std::fmt::Write;

/// Calls `visit` with the label `<prefix><i><suffix>` for each `i` below `count`.
pub(crate) fn numbered_labels(
    prefix: &str,
    count: usize,
    suffix: &str,
    mut visit: impl FnMut(&[u8]),
) {
    let mut label = String::from(prefix);
    for i in 0..count {
        label.truncate(prefix.len());
        write!(label, "{i}{suffix}").expect("writing to a String cannot fail");
        visit(label.as_bytes());
    }
}
