use std::{env, path::PathBuf, process::ExitCode};

use anyhow::Result;
use indicatif::ProgressBar;
use ringlab_analysis::load_keys;
use ringlab_bench::{
    BenchmarkConfig, BenchmarkOutput, Implementation, SweepOptions, render::Provenance,
    run_custom_sweep, run_default_benchmark,
};
use ringlab_measure::Cluster;
use ringlab_report::{InputFiles, OutputDirectory, Pages, text::printable};

use crate::{
    arguments::{AlgorithmParser, KeyArgs, RequirementArgs, SpecList, parse_nanoseconds},
    console,
};

#[derive(clap::Args)]
#[command(after_help = "Any sweep option runs only that sweep. For example:\n  \
    ringlab bench --algo vnode:vnodes=400 --algo jump --nodes 16,64,256 --keys keys.txt\n  \
    ringlab bench --nodes 3000 --weights 1,2,4 --copies 3")]
pub(super) struct Args {
    /// Use smaller samples and clusters
    #[arg(long)]
    quick: bool,

    /// The seed of every cluster and key; the same seed gives the same results, except timings
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// The output directory [default: results; results/quick with --quick; results/custom for a sweep]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    sweep: SweepArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sweep")]
struct SweepArgs {
    /// An algorithm with any settings, such as vnode:vnodes=400; repeatable [default: all of ringlab's]
    #[arg(long, value_name = "NAME", value_parser = AlgorithmParser::<SpecList>::new(), hide_possible_values = true)]
    algo: Vec<SpecList>,

    /// The node counts [default: 10,100,1000,10000]
    #[arg(long, value_name = "N,…", value_delimiter = ',', value_parser = parse_node_count)]
    nodes: Vec<usize>,

    /// The weights, assigned to the nodes cyclically [default: 1]
    #[arg(long, value_name = "W,…", value_delimiter = ',')]
    weights: Vec<u32>,

    #[command(flatten)]
    requirements: RequirementArgs,

    /// Do not recommend an algorithm whose lookup takes longer than this
    #[arg(long, value_name = "NS", value_parser = parse_nanoseconds)]
    max_latency: Option<f64>,

    #[command(flatten)]
    keys: KeyArgs,
}

fn parse_node_count(text: &str) -> Result<usize, &'static str> {
    text.trim().parse().or(Err(
        "expected node counts, such as 16,64,256; for a file of nodes, use `ringlab compare`",
    ))
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let is_sweep = args.sweep.is_given();
    let inputs = InputFiles::new(args.sweep.keys.file());
    let directory = match &args.out {
        Some(path) => OutputDirectory::create(path, Pages::INDEX, inputs),
        None if is_sweep => {
            OutputDirectory::create("results/custom".as_ref(), Pages::INDEX, inputs)
        }
        None => {
            let path = if args.quick { "results/quick" } else { "results" };
            OutputDirectory::create_replacing_edits(path.as_ref(), Pages::INDEX)
        }
    }?;

    let config = BenchmarkConfig { seed: args.seed, is_quick: args.quick };
    let progress = console::progress("starting");
    let output = match is_sweep {
        true => args.sweep.run(config, &progress)?,
        false => {
            run_default_benchmark(config, [], &|stage| progress.set_message(stage.to_owned()))?
        }
    };
    let page = directory.save(&output.report)?;
    drop(progress);

    let page = printable(&page.to_string_lossy());
    console::print(|out| {
        writeln!(out, "{}\nThe report is {page}, with README.md beside it.", output.summary)
    })?;
    let has_defect = output.contradictions.iter().any(|found| found.is_built_in_defect);
    Ok(if has_defect { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl SweepArgs {
    fn is_given(&self) -> bool {
        !(self.algo.is_empty() && self.nodes.is_empty() && self.weights.is_empty())
            || self.requirements.is_given()
            || self.max_latency.is_some()
            || self.keys.file().is_some()
    }

    fn run(&self, config: BenchmarkConfig, progress: &ProgressBar) -> Result<BenchmarkOutput> {
        let mut options = SweepOptions {
            node_counts: self.nodes.clone(),
            weights: self.weights.clone(),
            replica_count: self.requirements.get_requested_replica_count(),
            // The sweep adds the requirement that its weights imply.
            requirements: self.requirements.to_requirements(false)?,
            max_latency_ns: self.max_latency,
            ..SweepOptions::default()
        };
        if !self.algo.is_empty() {
            let names = self.algo.iter().flat_map(|list| &list.0).map(|(name, _)| name);
            options.implementations =
                names.map(|name| Implementation::from_spec(name)).collect::<Result<_, _>>()?;
        }
        if self.keys.file().is_some() {
            let hashings = options.implementations.iter().map(Implementation::hashing).collect();
            options.workload =
                Some(load_keys(self.keys.to_request(progress), &Cluster::default(), hashings)?.0);
        }
        let mut output =
            run_custom_sweep(config, &options, &|stage| progress.set_message(stage.to_owned()))?;
        let arguments =
            env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
        Provenance {
            command: format!("ringlab {}", shell_words::join(arguments)),
            seed: config.seed,
        }
        .add_to(&mut output.report);
        Ok(output)
    }
}
