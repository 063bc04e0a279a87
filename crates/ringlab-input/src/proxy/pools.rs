//! Selects the upstream, backend, pool or cluster that `--pool` names.

use anyhow::{Result, bail, ensure};

use crate::text::line_error;

/// One of the pools that a file defines.
pub(super) struct PoolEntry<T> {
    pub(super) name: String,
    pub(super) line: usize,
    /// Most pools of an Envoy or HAProxy file do not hash. Those are neither selected by default nor
    /// listed in an error, unless none hashes.
    pub(super) is_hashed: bool,
    pub(super) content: T,
}

/// Returns the pool called `requested`, or else the only one. `kind` is the program's term for it.
pub(super) fn select_pool<T>(
    kind: &str,
    mut pools: Vec<PoolEntry<T>>,
    requested: Option<&str>,
) -> Result<PoolEntry<T>> {
    ensure!(!pools.is_empty(), "it defines no {kind}; give the file that does");
    let is_requested = |pool: &PoolEntry<T>| requested == Some(&pool.name);
    if pools.iter().any(|pool| pool.is_hashed) {
        pools.retain(|pool| pool.is_hashed || is_requested(pool));
    } else if pools.len() > 1 && !pools.iter().any(is_requested) {
        bail!(
            "none of its {} {kind}s hashes, so no key has an owner; to try one's nodes with \
             --algo, name it with --pool",
            pools.len()
        );
    }
    let names = pools.iter().map(|pool| pool.name.as_str()).collect::<Vec<_>>().join(", ");
    let mut matching = pools.into_iter().filter(|pool| requested.is_none() || is_requested(pool));
    match (matching.next(), matching.next(), requested) {
        (Some(pool), None, _) => Ok(pool),
        (_, _, None) => bail!("it defines several {kind}s; select one with --pool: {names}"),
        (None, _, Some(name)) => bail!("no {kind} is named {name:?}; --pool takes one of: {names}"),
        (Some(first), Some(second), Some(name)) => Err(line_error(
            second.line,
            format!("{kind} {name:?} is also on line {}; keep one in a copy", first.line),
        )),
    }
}
