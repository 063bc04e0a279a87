//! `ringlab locate`: prints the owners of each key.

mod render;

use std::{ffi::OsString, num::NonZeroUsize, path::Path};

use anyhow::{Context, Result, bail};
use render::OwnerPrinter;
use ringlab_catalog::Spec;
use ringlab_report::{InputFiles, format::counted, text::printable};

use crate::{
    arguments::{
        AlgorithmParser, ClusterArgs, KeyArgs, SettingArgs, ensure_no_history,
        ensure_supports_replicas,
    },
    commands::rows::describe_key_hashes,
    console,
};

#[derive(clap::Args)]
#[command(
    after_help = "Prints `key<TAB>node` for each key, and names the hash on standard error. \
                        With no KEY and no --keys, reads keys from standard input."
)]
pub(super) struct Args {
    /// The algorithm, as in vnode:vnodes=500 [default: the configuration's]
    #[arg(long, value_name = "NAME", value_parser = AlgorithmParser::<Spec>::new(), hide_possible_values = true)]
    algo: Option<Spec>,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    settings: SettingArgs,

    /// Print up to this many replicas of each key, in order of preference; --zones spreads them
    /// across zones
    #[arg(long, visible_alias = "replicas", value_name = "K", default_value = "1")]
    copies: NonZeroUsize,

    #[command(flatten)]
    keys: KeyArgs,

    /// The keys to look up
    #[arg(value_name = "KEY", conflicts_with_all = ["keys", "key_format"])]
    literal_keys: Vec<OsString>,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let input = args.cluster.read()?;
    let config = args.settings.resolve_current(&input, args.algo.as_ref())?;
    let config = config.context("give --algo: a node list does not say which algorithm to use")?;
    ensure_no_history(&config)?;
    ensure_supports_replicas(&config, args.copies.get())?;
    if args.algo.is_none() {
        config.ensure_key_hash_known()?;
    }
    let ring = config.deploy(&input.cluster)?;
    describe_key_hashes(&[&config]).inspect(|notice| console::warn(notice));
    if config.integration().is_some() {
        input.notes.iter().for_each(|note| console::warn(&printable(&note.to_string())));
    }

    let mut printer = OwnerPrinter::new(&ring, args.copies.get().min(input.cluster.live_count()));
    match args.literal_keys.as_slice() {
        [] => print_key_file(&args.keys, &mut printer)?,
        keys => print_literal_keys(keys, &mut printer)?,
    }
    if let Some((location, key_count)) = printer.unplaced_keys {
        let keys = counted(key_count, "key");
        bail!("no owner for {keys}, starting at {location}: {}", config.no_owner_reason());
    }
    Ok(())
}

fn print_key_file(keys: &KeyArgs, printer: &mut OwnerPrinter) -> Result<()> {
    InputFiles::new([keys.file().unwrap_or(Path::new("-"))]).ensure_excludes_stdout()?;
    let file = keys.open()?;
    let name = file.name.clone();
    let warning = file.for_each_batch(|batch| {
        let format_location =
            |index: usize| format!("line {} of {name}", batch.entries[index].line);
        printer.print_batch(batch.keys, format_location)
    })?;
    warning.inspect(|warning| console::warn(&printable(warning)));
    Ok(())
}

fn print_literal_keys(keys: &[OsString], printer: &mut OwnerPrinter) -> Result<()> {
    let keys: Vec<&[u8]> = keys.iter().map(|key| key.as_encoded_bytes()).collect();
    if let Some(index) = keys.iter().position(|key| key.contains(&b'\t') || key.contains(&b'\n')) {
        bail!("key {} contains a tab or newline; pass each key as its own argument", index + 1);
    }
    printer.print_batch(&keys, |index| format!("key {}", index + 1))
}
