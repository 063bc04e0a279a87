//! `ringlab compare`: which algorithm to use, or whether to keep the current one.

mod charts;
mod json;
mod render;

use anyhow::Result;
use ringlab_analysis::{
    KeyRequest, KeySource, SelectionCriteria, SelectionRequest, compare::compare, load_context,
    select_candidates,
};

use crate::{
    arguments::{
        AlgorithmParser, ClusterArgs, CurrentArgs, InputSummary, KeyArgs, OutputArgs, OwnersArgs,
        ProgramArgs, RequirementArgs, SettingArgs, SpecList, parse_nanoseconds,
    },
    console,
};

#[derive(clap::Args)]
#[command(after_help = "Without --keys, keys are generated.")]
pub(super) struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    keys: KeyArgs,

    /// An algorithm to compare, such as vnode:vnodes=500; repeatable [default: all of ringlab's]
    #[arg(long, value_name = "NAME", value_parser = AlgorithmParser::<SpecList>::new(), hide_possible_values = true)]
    algo: Vec<SpecList>,

    #[command(flatten)]
    requirements: RequirementArgs,

    /// Exclude an algorithm whose lookup takes longer than this on this machine
    #[arg(long, value_name = "NS", value_parser = parse_nanoseconds)]
    max_latency: Option<f64>,

    #[command(flatten)]
    current: CurrentArgs,

    #[command(flatten)]
    settings: SettingArgs,

    #[command(flatten)]
    owners: OwnersArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    program: ProgramArgs,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let input = args.cluster.read()?;
    let request = SelectionRequest {
        named: &SpecList::flatten(&args.algo),
        current: args.current.current.as_ref(),
        has_external: args.program.is_given() || args.owners.file().is_some(),
        has_user_keys: args.keys.file().is_some(),
        apply_settings: &|configs| args.settings.apply("--", configs),
    };
    let mut selection = select_candidates(&input, &request)?;
    let replica_count = args.requirements.get_replica_count(&selection.cluster)?;
    let criteria = SelectionCriteria {
        requirements: args.requirements.to_requirements(input.cluster.is_weighted())?,
        max_latency_ns: args.max_latency,
        ..SelectionCriteria::default()
    };
    let output =
        args.output.prepare(&[args.cluster.file(), args.keys.file(), args.owners.file()])?;

    let progress = console::progress("reading keys");
    let keys = args.keys.to_request(&progress);
    let keys = KeyRequest {
        source: args.owners.file().map_or(keys.source, KeySource::Owners),
        program: args.program.to_invocation(&progress),
        ..keys
    };
    let context =
        load_context(&input, &selection.cluster, &mut selection.candidates, keys, replica_count)?;
    progress.set_message("measuring");
    let mut comparison = compare(&context, &selection.candidates, criteria)?;
    comparison.diagnostics.extend(args.requirements.diagnose(replica_count));
    drop(progress);

    let summary =
        InputSummary::new(&input).with_keys(&context.workload, context.keys_are_generated);
    let document = json::Document::new(&comparison, &context);
    output.deliver("Which algorithm?", &summary, &document, |report, input_description| {
        render::render(report, &comparison, &context, input_description)
    })
}
