//! `ringlab fail`: what node failures do to caches, data and survivors.

mod charts;
mod json;
mod render;

use std::num::{NonZeroU64, NonZeroUsize};

use anyhow::{Result, bail, ensure};
use ringlab_analysis::{
    KeyRequest, NoReplayReason, SelectionCriteria, SelectionRequest,
    fail::{FailureRequest, add_plain_ring, analyze_failures},
    load_context, select_candidates,
};

use crate::{
    arguments::{
        AlgorithmParser, ClusterArgs, CurrentArgs, InputSummary, KeyArgs, OutputArgs, ProgramArgs,
        RequirementArgs, SettingArgs, SpecList, parse_load_factor,
    },
    console,
    render::describe_no_replay,
};

#[derive(clap::Args)]
#[command(
    after_help = "Without --keys, capacity is for the whole key space, and the caches get a generated trace."
)]
pub(super) struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    keys: KeyArgs,

    /// An algorithm to try; repeatable [default: all of ringlab's]
    #[arg(long, value_name = "NAME", value_parser = AlgorithmParser::<SpecList>::new(), hide_possible_values = true)]
    algo: Vec<SpecList>,

    /// A node that fails; repeatable [default: the middle one]
    #[arg(long, value_name = "NAME")]
    node: Vec<String>,

    /// A zone that fails; repeatable
    #[arg(long, value_name = "NAME")]
    zone: Vec<String>,

    #[command(flatten)]
    requirements: RequirementArgs,

    #[command(flatten)]
    current: CurrentArgs,

    /// The stored keys, for the probability of data loss [default: those of --keys, or one billion]
    #[arg(long, value_name = "N")]
    key_count: Option<NonZeroU64>,

    /// The keys in each node's cache [default: half of all keys between them]
    #[arg(long, value_name = "KEYS")]
    cache_size: Option<NonZeroUsize>,

    /// Each node's capacity, as a multiple of its expected load [default: 1.25]
    #[arg(long, value_name = "FACTOR", value_parser = parse_load_factor)]
    headroom: Option<f64>,

    #[command(flatten)]
    settings: SettingArgs,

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
        has_external: args.program.is_given(),
        has_user_keys: args.keys.file().is_some(),
        apply_settings: &|configs| args.settings.apply("--", configs),
    };
    let mut selection = select_candidates(&input, &request)?;
    add_plain_ring(&mut selection, &input)?;
    let replica_count = args.requirements.get_replica_count(&selection.cluster)?;
    let criteria = SelectionCriteria {
        requirements: args.requirements.to_requirements(input.cluster.is_weighted())?,
        ..SelectionCriteria::default()
    };
    let failure = args.to_failure_request(replica_count)?;
    // Rejects a misspelled name before any key is read.
    failure.resolve_nodes(&input)?;
    let output = args.output.prepare(&[args.cluster.file(), args.keys.file()])?;

    let progress = console::progress("reading keys");
    let keys = KeyRequest {
        program: args.program.to_invocation(&progress),
        keeps_order: failure.no_replay_reason.is_none(),
        ..args.keys.to_request(&progress)
    };
    let context =
        load_context(&input, &selection.cluster, &mut selection.candidates, keys, replica_count)?;
    progress.set_message("simulating failures");
    let mut result = analyze_failures(&context, &selection.candidates, criteria, &failure)?;
    result.diagnostics.extend(args.requirements.diagnose(replica_count));
    drop(progress);

    let summary =
        InputSummary::new(&input).with_keys(&context.workload, context.keys_are_generated);
    let document = json::Document::new(&result, &context);
    output.deliver("What if a node fails?", &summary, &document, |report, input_description| {
        render::render(report, &result, &context, input_description)
    })
}

impl Args {
    fn to_failure_request(&self, replica_count: usize) -> Result<FailureRequest<'_>> {
        let no_replay_reason = match (self.keys.has_request_order(), replica_count) {
            (false, _) => Some(NoReplayReason::NoRequestOrder),
            (true, 1) => None,
            (true, _) => Some(NoReplayReason::Replicas),
        };
        if let Some(reason) = no_replay_reason.filter(|_| self.cache_size.is_some()) {
            bail!("--cache-size does not apply: {}", describe_no_replay(reason));
        }
        ensure!(
            self.key_count.is_none() || replica_count > 1,
            "--key-count needs --copies of 2 or more"
        );
        Ok(FailureRequest {
            nodes: &self.node,
            zones: &self.zone,
            cache_size: self.cache_size.map(NonZeroUsize::get),
            headroom: self.headroom,
            stored_key_count: self.key_count.map(NonZeroU64::get),
            no_replay_reason,
        })
    }
}
