//! `ringlab tune`: the setting that keeps max/mean load under a target.

mod json;
mod render;

use anyhow::Result;
use ringlab_analysis::{
    SelectionCriteria, load_context,
    tune::{select_for_tuning, tune},
};
use ringlab_catalog::Spec;

use crate::{
    arguments::{
        AlgorithmParser, ClusterArgs, CurrentArgs, InputSummary, KeyArgs, OutputArgs,
        RequirementArgs, parse_load_factor,
    },
    console,
};

#[derive(clap::Args)]
#[command(after_help = "The target is for the whole key space. --keys adds what your keys allow.")]
pub(super) struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,

    /// The max/mean load to require [default: aim at 1.05]
    #[arg(long, value_name = "FACTOR", value_parser = parse_load_factor)]
    max_peak: Option<f64>,

    /// The algorithm to tune, with its current setting if it is running, as in vnode:vnodes=500
    /// [default: the current one, or else vnode]
    #[arg(long, value_name = "NAME", value_parser = AlgorithmParser::<Spec>::new(), hide_possible_values = true)]
    algo: Option<Spec>,

    #[command(flatten)]
    current: CurrentArgs,

    #[command(flatten)]
    requirements: RequirementArgs,

    #[command(flatten)]
    keys: KeyArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let input = args.cluster.read()?;
    let (current, has_user_keys) = (args.current.current.as_ref(), args.keys.file().is_some());
    let requirements = args.requirements.to_requirements(input.cluster.is_weighted())?;
    let (mut selection, subject) =
        select_for_tuning(&input, args.algo.as_ref(), current, has_user_keys, &requirements)?;
    let replica_count = args.requirements.get_replica_count(&selection.cluster)?;
    let criteria = SelectionCriteria {
        requirements,
        max_load_target: args.max_peak,
        ..SelectionCriteria::default()
    };
    let output = args.output.prepare(&[args.cluster.file(), args.keys.file()])?;

    let progress = console::progress("reading keys");
    let keys = args.keys.to_request(&progress);
    let context =
        load_context(&input, &selection.cluster, &mut selection.candidates, keys, replica_count)?;
    progress.set_message("building rings");
    let mut tuning =
        tune(&context, &selection.candidates, subject, criteria, args.output.is_saved())?;
    tuning.diagnostics.extend(args.requirements.diagnose(replica_count));
    drop(progress);

    let mut summary = InputSummary::new(&input);
    if has_user_keys {
        summary = summary.with_keys(&context.workload, false);
    }
    let document = json::Document::new(&tuning);
    output.deliver(
        "Which setting keeps the load even?",
        &summary,
        &document,
        |report, input_description| render::render(report, &tuning, &context, input_description),
    )
}
