//! Validates `--copies` against an algorithm.

use anyhow::{Result, ensure};
use ringlab_input::RingConfig;

pub(crate) fn ensure_supports_replicas(config: &RingConfig, replica_count: usize) -> Result<()> {
    ensure!(
        replica_count == 1 || config.capabilities().copies,
        "--copies does not apply to {}, which gives each key one owner",
        config.algo()
    );
    Ok(())
}
