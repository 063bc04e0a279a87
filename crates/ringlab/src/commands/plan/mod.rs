//! `ringlab plan`: what a change, or a schedule of changes, would remap.

mod charts;
mod labels;
mod moves;
mod render;

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, value_parser};
use moves::MoveWriter;
use render::PlanReport;
use ringlab_analysis::{
    Implementation, KeySource,
    plan::{Schedule, Stage, diagnose_plan, resolve_stages},
};
use ringlab_catalog::Spec;
use ringlab_input::{NodeInput, as_count};

use crate::{
    arguments::{
        AlgorithmParser, ClusterArgs, InputSummary, KeyArgs, OutputArgs, OwnersArgs, ProgramArgs,
        SettingArgs, ensure_no_history, ensure_supports_replicas, limit_replica_count,
        parse_percentage,
    },
    commands::rows::describe_key_hashes,
    console,
    render::plan_diagnostic,
};

#[derive(clap::Args)]
#[command(after_help = "Without --keys, keys are generated.")]
#[command(group = ArgGroup::new("change").required(true).multiple(true))]
#[command(group = ArgGroup::new("real_keys").args(["keys", "owners"]))]
pub(super) struct Args {
    /// The current algorithm, as in vnode:vnodes=500 [default: the configuration's]
    #[arg(long, value_name = "NAME", value_parser = AlgorithmParser::<Spec>::new(), hide_possible_values = true)]
    #[arg(conflicts_with_all = ["program", "owners"])]
    algo: Option<Spec>,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    settings: SettingArgs,

    /// The next cluster, in any form that --nodes takes; repeat it for a schedule [default: the same]
    #[arg(long, value_name = "FILE|COUNT", group = "change")]
    to: Vec<PathBuf>,

    /// The next algorithm [default: the same, or the next configuration's]
    #[arg(long, value_name = "NAME", value_parser = AlgorithmParser::<Spec>::new(), hide_possible_values = true)]
    #[arg(group = "change")]
    to_algo: Option<Spec>,

    /// The next number of vnodes [default: the same]
    #[arg(long, value_name = "N", group = "change", value_parser = value_parser!(u32).range(1..))]
    to_vnodes: Option<u32>,

    /// The next table size [default: the same]
    #[arg(long, value_name = "ENTRIES", group = "change")]
    to_table_size: Option<u32>,

    /// Change this many nodes in each step, as a rolling deployment does
    #[arg(long, value_name = "N", requires = "to")]
    rolling: Option<NonZeroUsize>,

    /// The replication factor; every replica is counted
    #[arg(long, visible_alias = "replicas", value_name = "K", default_value = "1")]
    copies: NonZeroUsize,

    #[command(flatten)]
    keys: KeyArgs,

    #[command(flatten)]
    owners: OwnersArgs,

    /// Write each move to this file as `key<TAB>old node<TAB>new node`; `-` is standard output, in
    /// place of the report
    #[arg(long, value_name = "FILE", requires = "real_keys")]
    moves: Option<PathBuf>,

    /// Exit with status 1 if any step would remap more than this percentage
    #[arg(long, value_name = "PERCENT", value_parser = parse_percentage)]
    max_moved: Option<f64>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    program: ProgramArgs,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let (input, targets) = args.cluster.read_all(&args.to)?;
    let stages = args.resolve_stages(&input, &targets)?;
    let clusters = stages.iter().map(|stage| &stage.candidate.cluster);
    let largest = clusters.max_by_key(|cluster| cluster.live_count()).unwrap_or(&input.cluster);
    let replica_count = limit_replica_count(args.copies.get(), largest)?;
    let configs: Vec<_> = stages.iter().filter_map(Stage::config).collect();
    configs.iter().try_for_each(|config| ensure_supports_replicas(config, replica_count))?;
    let hash_notice = describe_key_hashes(&configs);
    let remap_limit = args.max_moved.map(|percent| percent / 100.0);
    let mut schedule = Schedule::new(stages, args.rolling, remap_limit)?;
    let step_count = schedule.step_count;

    let mut output = args.output.prepare(&args.list_input_paths())?;
    let create_writer = |path| MoveWriter::create(path, &mut output, step_count > 1);
    let move_writer = args.moves.as_deref().map(create_writer).transpose()?;
    if move_writer.as_ref().is_some_and(MoveWriter::is_stdout) {
        hash_notice.inspect(|notice| console::warn(notice));
    }

    let progress = console::progress("placing keys");
    let mut keys = args.keys.to_request(&progress);
    keys.source = args.owners.file().map_or(keys.source, KeySource::Owners);
    keys.program = args.program.to_invocation(&progress);
    keys.keeps_keys = move_writer.is_some();
    let context = schedule.load_context(keys, replica_count)?;
    let plan = schedule.measure(&context, |step_number, placements| {
        progress.set_message(format!("step {step_number} of {step_count}"));
        let Some(writer) = &move_writer else { return Ok(()) };
        writer.write_step(step_number, placements, context.workload.spool()?)
    })?;
    drop(progress);

    let diagnostics = diagnose_plan(&plan, &schedule, &context, args.copies.get());
    let summary = InputSummary::new(&input)
        .changing_to(targets.last().unwrap_or(&input))
        .with_keys(&context.workload, context.keys_are_generated);
    let result = PlanReport { plan, diagnostics, keys_are_generated: context.keys_are_generated };
    output.deliver("What will this change remap?", &summary, &result, |report, input_line| {
        result.render(report, input_line)
    })?;
    move_writer.map(MoveWriter::commit).transpose()?;

    let Some(exceeded) = result.find_exceeded_limit() else { return Ok(ExitCode::SUCCESS) };
    console::warn(&plan_diagnostic::describe(exceeded));
    Ok(ExitCode::FAILURE)
}

impl Args {
    fn resolve_stages<'a>(
        &self,
        input: &'a NodeInput,
        targets: &'a [NodeInput],
    ) -> Result<Vec<Stage<'a>>> {
        let current = if self.program.is_given() || self.owners.file().is_some() {
            ensure_no_settings(self.settings, "--")?;
            Implementation::External
        } else {
            Implementation::Ring(self.settings.resolve_current(input, self.algo.as_ref())?.context(
                "give --algo, or a program after `--`: a node list does not say which algorithm is \
                 in use",
            )?)
        };
        let names = self.to.iter().map(|path| path.display().to_string());
        let targets: Vec<_> = names.zip(targets).collect();
        let settings = SettingArgs { vnodes: self.to_vnodes, table_size: self.to_table_size };
        let stages = resolve_stages(current, input, &targets, self.to_algo.as_ref(), |config| {
            settings.apply("--to-", [config])
        })?;

        let has_real_keys = self.keys.file().or(self.owners.file()).is_some();
        for (index, stage) in stages.iter().enumerate() {
            match stage.config() {
                Some(config) => {
                    ensure_no_history(config)?;
                    let is_named = self.algo.is_some() || (index > 0 && self.to_algo.is_some());
                    if has_real_keys && !is_named {
                        config.ensure_key_hash_known()?;
                    }
                }
                None if index > 0 => ensure_no_settings(settings, "--to-")?,
                None => {}
            }
        }
        Ok(stages)
    }

    fn list_input_paths(&self) -> Vec<Option<&Path>> {
        let targets = self.to.iter().map(|to| as_count(to).is_none().then_some(to.as_path()));
        let paths = [self.cluster.file(), self.keys.file(), self.owners.file()];
        paths.into_iter().chain(targets).collect()
    }
}

fn ensure_no_settings(settings: SettingArgs, flag_prefix: &str) -> Result<()> {
    ensure!(
        settings.vnodes.or(settings.table_size).is_none(),
        "{flag_prefix}vnodes and {flag_prefix}table-size do not apply to an external placement; \
         omit them"
    );
    Ok(())
}
