//! Rejects a change whose effect the keys cannot show, since `plan` gates deployments.

use anyhow::{Result, bail, ensure};
use ringlab_input::{Integration, RingConfig};
use ringlab_measure::Workload;

use super::stages::Stage;

/// Rejects a change of the key itself and, with generated keys, a change of its hashed part.
pub(super) fn ensure_comparable_keys(stages: &[Stage], keys_are_generated: bool) -> Result<()> {
    let get_key_source = |stage: &Stage| stage.configuration.integration()?.key_source();
    for [before, after] in stages.array_windows() {
        if let Some((old, new)) = get_key_source(before).zip(get_key_source(after))
            && old != new
        {
            bail!(
                "the key changes from {old} to {new}, so the same request has another key, which no \
                 key file can show; expect nearly every key to be remapped"
            );
        }
        if keys_are_generated && let Some((old, new)) = before.find_hash_input_change(after) {
            bail!(
                "the hashed part of the key changes from {old} to {new}, which generated keys \
                 cannot show; give real ones with --keys"
            );
        }
    }
    Ok(())
}

/// A key that one stage does not hash is excluded from all of them, which hides its remap if
/// another stage does hash it. With a remap limit, any change of what is excluded is rejected.
pub(super) fn ensure_no_hidden_remap(
    stages: &[Stage],
    workload: &Workload,
    has_remap_limit: bool,
) -> Result<()> {
    let Some(excluded) = workload.excluded else { return Ok(()) };
    let get_exclusion_rule = |stage: &Stage| {
        let reason = stage.config().map(RingConfig::no_owner_reason);
        (reason, stage.integration().map(Integration::hash_variant))
    };
    for [before, after] in stages.array_windows() {
        ensure!(
            before.find_hash_input_change(after).is_none()
                && (!has_remap_limit || get_exclusion_rule(before) == get_exclusion_rule(after)),
            "{} requests, the first on line {}, would be excluded: {}. The change may remap them; \
             if that does not matter, remove them from the keys",
            excluded.requests,
            excluded.first_line,
            excluded.reason
        );
    }
    Ok(())
}
