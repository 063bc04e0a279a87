//! The default preset: the main sweep, the use cases and the other experiments.

use anyhow::Result;
use ringlab_analysis::{Requirement, Requirements, SelectionCriteria};
use ringlab_catalog::{Algorithm, Setting, Spec};
use ringlab_report::Report;

use crate::{
    config::BenchmarkConfig,
    experiments::{self, Context},
    implementation::{Implementation, PRIMARY_COUNT, assign_distinct_styles},
    output::{BenchmarkOutput, collect_contradictions, list_warnings},
    render::Provenance,
    sections::{algorithms, charts::ChartBuilder, scorecard, table, use_cases},
    selection::UseCase,
    sweep::{DEFAULT_NODE_COUNT, Sweep, SweepResults, run_sweep},
};

/// The latency limit of the very large cluster: a few cache misses.
const MAX_LATENCY_NS: f64 = 250.0;

/// Runs the default benchmark on ringlab's algorithms and on `additions`, and reports each stage to
/// `on_progress`.
///
/// # Errors
///
/// Returns an error if two algorithms have the same name, or if one gives a wrong answer while it
/// is timed.
pub fn run_default_benchmark(
    config: BenchmarkConfig,
    additions: impl IntoIterator<Item = Implementation>,
    on_progress: &dyn Fn(&str),
) -> Result<BenchmarkOutput> {
    let mut implementations = Implementation::list_native();
    let native_count = implementations.len();
    implementations.extend(additions);
    assign_distinct_styles(&mut implementations);
    let run =
        |name: &str, sweep| run_sweep(sweep, &|stage| on_progress(&format!("{name}: {stage}")));

    let main_sweep = Sweep::new(config, implementations.clone(), config.default_node_counts());
    let main = run("main table", Sweep { times_all_lookup_modes: true, ..main_sweep })?;
    let replicated =
        run("weights and replicas", create_replicated_sweep(config, &implementations))?;
    let settings = run("settings", create_settings_sweep(config))?;
    let proxies = run("proxies and clients", experiments::proxies::create_sweep(config))?;
    let sweeps = [&main, &replicated, &settings, &proxies];

    let use_cases = list_use_cases(&main, &replicated);
    let picks = use_cases::list_picks(&use_cases);
    let always_shown =
        implementations[..PRIMARY_COUNT].iter().chain(&implementations[native_count..]);
    let selected_names: Vec<_> = always_shown.map(|it| it.name.clone()).chain(picks).collect();
    let charts = ChartBuilder {
        results: &main,
        selected_names: &selected_names,
        node_count: DEFAULT_NODE_COUNT,
    };

    let mut report = Report::new(config.select_size(
        "Which consistent-hashing algorithm?",
        "Which consistent-hashing algorithm? (quick run)",
    ));
    report.add_list(list_warnings(&sweeps));
    use_cases::add_table(&mut report, &use_cases);
    report.add_text(
        "Algorithms that meet the requirements are ranked by excess remap, then by max/mean load \
         over the whole key space, then by a clear gap in latency or memory. If keys are already \
         placed, run ringlab compare, which also counts the cost of switching.",
    );
    use_cases::add_csv(&mut report, &use_cases)?;

    report.add_heading("Measurements");
    let options = table::TableOptions {
        id: "table",
        default_node_count: DEFAULT_NODE_COUNT,
        selected_names: Some(&selected_names),
    };
    table::add_table(&mut report, &main, &options);
    main.add_csv(&mut report, "measurements")?;
    let default_name = use_cases::list_picks(&use_cases[..1]).pop();
    scorecard::add_files(&mut report, &main, DEFAULT_NODE_COUNT, default_name.as_ref())?;

    report.add_heading("Charts");
    charts.add_scaling_charts(&mut report);
    charts.add_tradeoff_chart(&mut report, Some(&settings));
    settings.add_csv(&mut report, "tradeoff")?;
    algorithms::add_cards(&mut report, &implementations);

    let context = Context {
        config,
        implementations: &implementations,
        charts,
        replicated: &replicated,
        proxies: &proxies,
    };
    experiments::add_experiments(&mut report, &context, on_progress)?;
    let command = format!("ringlab bench{}", config.format_flags());
    Provenance { command, seed: config.seed }.add_to(&mut report);

    let mut summary = Report::for_terminal("");
    use_cases::add_list(&mut summary, &use_cases);
    summary.add_list(list_warnings(&sweeps));
    Ok(BenchmarkOutput {
        report,
        summary: summary.to_terminal(),
        contradictions: collect_contradictions(&sweeps),
    })
}

fn create_replicated_sweep(
    config: BenchmarkConfig,
    implementations: &[Implementation],
) -> Sweep<'static> {
    let is_capable = |it: &&Implementation| it.capabilities().weights && it.capabilities().copies;
    let implementations = implementations.iter().filter(is_capable).cloned().collect();
    Sweep {
        weights: vec![1, 2, 4],
        ..Sweep::new(config, implementations, &[DEFAULT_NODE_COUNT]).with_replicas(3)
    }
}

/// Returns a sweep of each size setting around its default, which the main sweep covers.
fn create_settings_sweep(config: BenchmarkConfig) -> Sweep<'static> {
    let mut implementations = Vec::new();
    for algo in Algorithm::native() {
        let Some(setting) = algo.size_setting() else { continue };
        let default = setting.default();
        let sizes = match setting.name {
            Setting::VNODES => vec![default / 16, default / 4, default * 4, default * 16],
            Setting::PROBES => vec![default / 4, default * 2],
            _ => vec![default / 16, default * 4],
        };
        let specs = sizes
            .into_iter()
            .flat_map(|size| Spec::new(algo).with(setting.name, setting.round_up(size)));
        implementations.extend(specs.map(Implementation::from));
    }
    Sweep {
        trial_count: 3,
        measures_changes: false,
        ..Sweep::new(config, implementations, &[DEFAULT_NODE_COUNT])
    }
}

fn list_use_cases<'a>(main: &'a SweepResults, replicated: &'a SweepResults) -> [UseCase<'a>; 5] {
    use Requirement::{AnyOrder, AnyRemoval};

    let create = |id, title, results: &'a SweepResults, node_count, stated: &[Requirement]| {
        let sweep = &results.sweep;
        let requirements = Requirements::from_stated(stated.iter().copied())
            .with_implied(sweep.is_weighted(), sweep.replica_count);

        let criteria = SelectionCriteria { requirements, ..SelectionCriteria::default() };
        UseCase { id, title, results, node_count, criteria }
    };
    let max_node_count = main.sweep.node_counts[main.sweep.node_counts.len() - 1];
    let mut large = create(
        "large_cluster",
        "A very large cluster",
        main,
        max_node_count,
        &[AnyRemoval, AnyOrder],
    );
    large.criteria.max_latency_ns = Some(MAX_LATENCY_NS);
    [
        create("default", "Cache clients", main, DEFAULT_NODE_COUNT, &[AnyRemoval, AnyOrder]),
        create("growing_shards", "Numbered shards that only grow", main, DEFAULT_NODE_COUNT, &[]),
        create(
            "replicated_store",
            "A weighted, replicated store",
            replicated,
            DEFAULT_NODE_COUNT,
            &[AnyRemoval, AnyOrder],
        ),
        create("load_balancer", "A load balancer with frequent changes", main, 1000, &[AnyRemoval]),
        large,
    ]
}
