//! `--nodes`, and the options that size a ring or table.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ringlab_catalog::{Setting, Spec};
use ringlab_input::{NodeInput, ParseOptions, RingConfig, as_count};
use ringlab_report::format;

#[derive(clap::Args)]
pub(crate) struct ClusterArgs {
    /// A node count; a file with `name [weight]` on each line, a table or a JSON array; service
    /// discovery output; or a proxy's configuration
    #[arg(long, value_name = "FILE|COUNT")]
    nodes: PathBuf,

    #[command(flatten)]
    options: ParseOptions,
}

impl ClusterArgs {
    pub(crate) fn read(&self) -> Result<NodeInput> {
        Ok(self.read_all(&[])?.0)
    }

    /// Reads `--nodes`, and `other_sources` with the same options.
    pub(crate) fn read_all(
        &self,
        other_sources: &[PathBuf],
    ) -> Result<(NodeInput, Vec<NodeInput>)> {
        let sources = [&self.nodes].into_iter().chain(other_sources);
        let inputs = sources.map(|source| NodeInput::read(source, &self.options));
        let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
        ensure!(
            self.options.pool.is_none() || inputs.iter().any(NodeInput::has_pools),
            "--pool applies only to a proxy's configuration or service discovery output; omit it"
        );
        if let Some(title) = &self.options.name_column {
            ensure!(
                inputs.iter().any(|input| input.has_columns),
                "--name-column finds no column titled {title:?}; give a table with that header"
            );
        }
        for index in 1..inputs.len() {
            let [before, after] = inputs.get_disjoint_mut([index - 1, index])?;
            before.copy_identities_from(after);
            after.copy_identities_from(before);
        }
        Ok((inputs.remove(0), inputs))
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        Some(self.nodes.as_path()).filter(|source| as_count(source).is_none())
    }
}

#[derive(clap::Args, Clone, Copy)]
pub(crate) struct SettingArgs {
    /// Virtual nodes for each unit of weight [default: 160 for vnode]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) vnodes: Option<u32>,

    /// Table entries: a prime for maglev [default: 65537], a power of two for slots [default: 65536]
    #[arg(long, value_name = "N")]
    pub(crate) table_size: Option<u32>,
}

impl SettingArgs {
    /// Like [`NodeInput::current_config`], with these settings overriding the configuration's.
    pub(crate) fn resolve_current(
        self,
        input: &NodeInput,
        named: Option<&Spec>,
    ) -> Result<Option<RingConfig>> {
        let Some(current) = input.current_config(named)? else { return Ok(None) };
        let mut config = input.ring_config(named.cloned().unwrap_or(Spec::new(current.algo())));
        self.apply("--", [&mut config])?;
        config.spec = config.spec.filled_from(&current.spec);
        Ok(Some(config))
    }

    /// Applies each setting to the `configs` that have it, and rejects one that none has. The
    /// options' names start with `prefix`.
    pub(crate) fn apply<'a>(
        self,
        prefix: &str,
        configs: impl IntoIterator<Item = &'a mut RingConfig>,
    ) -> Result<()> {
        let mut configs: Vec<_> = configs.into_iter().collect();
        for (name, value) in
            [(Setting::VNODES, self.vnodes), (Setting::TABLE_SIZE, self.table_size)]
        {
            let Some(value) = value else { continue };
            ensure!(
                configs.iter().any(|config| config.algo().has_setting(name)),
                "{prefix}{name} does not apply to {}; omit it",
                format::list(configs.iter().map(|config| config.algo()))
            );
            // A setting that follows the algorithm's name takes precedence.
            let is_unset =
                |spec: &Spec| spec.algo().has_setting(name) && spec.chosen(name).is_none();
            for config in configs.iter_mut().filter(|config| is_unset(&config.spec)) {
                let algo = config.algo();
                config.spec = config.spec.clone().with(name, value).with_context(|| {
                    format!("{prefix}{name} for {algo} (to set it separately, write --algo {algo}:{name}=N)")
                })?;
            }
        }
        Ok(())
    }
}

/// Rejects an algorithm whose owners a node list does not determine.
pub(crate) fn ensure_no_history(config: &RingConfig) -> Result<()> {
    ensure!(
        !config.algo().capabilities().history,
        "{}'s placement depends on the order of past removals, which a node list does not record; \
         replay its history with the library, or choose another algorithm",
        config.algo()
    );
    Ok(())
}
