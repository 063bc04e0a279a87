//! `ringlab check`: tests a program or an algorithm for the properties of consistent hashing.

mod labels;
mod render;

use std::{num::NonZeroUsize, process::ExitCode};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use render::CheckReport;
use ringlab_analysis::{
    Implementation, KeyRequest,
    check::{CheckCriteria, Property, Status, check_properties},
    external::Invocation,
};
use ringlab_catalog::Spec;
use ringlab_input::{NodeInput, RingConfig};

use crate::{
    arguments::{
        AlgorithmParser, ClusterArgs, InputSummary, KeyArgs, OutputArgs, ProgramArgs, SettingArgs,
        ensure_no_history, ensure_supports_replicas, limit_replica_count, parse_load_factor,
        parse_percentage,
    },
    console,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ringlab check --nodes nodes.txt -- python3 ring.py {nodes}
  ringlab check --nodes 12 --same-as rendezvous -- ./go-port {nodes}
  ringlab check --nodes 12 --algo maglev --max-needless 1

Without --keys, keys are generated. The exit status is 1 if a property fails, and 2 if the program
fails or prints invalid output.")]
pub(super) struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    keys: KeyArgs,

    /// An algorithm to check in place of a program [default: the configuration's]
    #[arg(long, value_name = "NAME", value_parser = AlgorithmParser::<Spec>::new())]
    #[arg(hide_possible_values = true, conflicts_with = "program")]
    algo: Option<Spec>,

    /// A reference algorithm that every answer must match
    #[arg(long, value_name = "NAME", value_parser = AlgorithmParser::<Spec>::new(), hide_possible_values = true)]
    same_as: Option<Spec>,

    /// The number of replicas of each key to request and check
    #[arg(long, visible_alias = "replicas", value_name = "K", default_value = "1")]
    copies: NonZeroUsize,

    /// The limit on max/mean load
    #[arg(long, value_name = "FACTOR", default_value = "1.33", value_parser = parse_load_factor)]
    max_peak: f64,

    /// The limit on excess remap: the percentage of keys that move between unchanged nodes
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = parse_percentage)]
    max_needless: f64,

    /// A property not to test; may be repeated
    #[arg(long, value_name = "PROPERTY", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = create_property_parser())]
    skip: Vec<Property>,

    #[command(flatten)]
    settings: SettingArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    program: ProgramArgs,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let input = args.cluster.read()?;
    let (config, reference) = args.resolve_configs(&input)?;
    let criteria = CheckCriteria {
        reference,
        replica_count: limit_replica_count(args.copies.get(), &input.cluster)?,
        max_load: args.max_peak,
        max_excess_remap: args.max_needless / 100.0,
        skipped: args.skip.clone(),
    };
    let output = args.output.prepare(&[args.cluster.file(), args.keys.file()])?;

    let progress = console::progress("checking");
    // Nondeterminism is a result here, not an error.
    let program = args.program.to_invocation(&progress);
    let program = program.map(|program| Invocation { verify_determinism: false, ..program });
    let keys = KeyRequest { program, ..args.keys.to_request(&progress) };
    let implementation = config.clone().map_or(Implementation::External, Implementation::Ring);
    let (result, context) = check_properties(&input, implementation, keys, &criteria)?;
    drop(progress);

    let summary =
        InputSummary::new(&input).with_keys(&context.workload, context.keys_are_generated);
    let check_report = CheckReport::new(&result, config.as_ref(), &criteria);
    output.deliver("Is this placement sound?", &summary, &check_report, |report, input_line| {
        check_report.render(report, input_line)
    })?;
    let has_passed = result.list_properties(Status::Failed).is_empty();
    Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Args {
    /// Returns the algorithm to check, unless a program is given, and the reference algorithm.
    fn resolve_configs(
        &self,
        input: &NodeInput,
    ) -> Result<(Option<RingConfig>, Option<RingConfig>)> {
        let mut config = match self.program.is_given() {
            true => None,
            false => Some(input.current_config(self.algo.as_ref())?.context(
                "give a program after `--`, as in `-- python3 ring.py {nodes}`, or else --algo",
            )?),
        };
        if let (Some(config), None, Some(_)) = (&config, &self.algo, self.keys.file()) {
            config.ensure_key_hash_known()?;
        }
        let mut reference = self.same_as.clone().map(|spec| input.ring_config(spec));
        reference.iter().try_for_each(ensure_no_history)?;
        let SettingArgs { vnodes, table_size } = self.settings;
        ensure!(
            config.is_some() || reference.is_some() || vnodes.or(table_size).is_none(),
            "--vnodes and --table-size are not passed to a program; put its own options after it"
        );
        self.settings.apply("--", config.iter_mut().chain(&mut reference))?;
        for config in config.iter().chain(&reference) {
            ensure_supports_replicas(config, self.copies.get())?;
        }
        Ok((config, reference))
    }
}

fn create_property_parser() -> impl TypedValueParser<Value = Property> {
    PossibleValuesParser::new(Property::ALL.map(Property::name)).try_map(|name| {
        let property = Property::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(&name));
        property.ok_or("unknown property")
    })
}
