use ringlab_catalog::Algo;

/// Returns the name of `algo`, marked if it is ringlab's own design.
pub fn format_label(algo: Algo) -> String {
    mark_own_design(algo, algo.name)
}

/// Returns `text`, marked if `algo` is ringlab's own design.
pub fn mark_own_design(algo: Algo, text: &str) -> String {
    if algo.is_own_design { format!("{text} (ours)") } else { text.into() }
}
