//! A sweep of the user's choice.

use anyhow::{Result, ensure};
use ringlab_analysis::{Requirements, SelectionCriteria};
use ringlab_core::MAX_NODES;
use ringlab_measure::Workload;
use ringlab_report::{Report, format};

use crate::{
    config::BenchmarkConfig,
    implementation::{Implementation, PRIMARY_COUNT, assign_distinct_styles},
    output::{BenchmarkOutput, collect_contradictions, list_warnings},
    sections::{algorithms, charts::ChartBuilder, table, use_cases},
    selection::UseCase,
    sweep::{DEFAULT_NODE_COUNT, MAX_REPLICA_COUNT, Sweep, run_sweep},
};

/// With more algorithms than this, the charts initially show only the first four and the picks.
const MAX_SELECTED_COUNT: usize = 8;

/// The algorithms, clusters and keys of a sweep, and the requirements of its recommendation.
pub struct SweepOptions {
    /// The algorithms.
    pub implementations: Vec<Implementation>,
    /// The cluster sizes; empty for those of the default benchmark.
    pub node_counts: Vec<usize>,
    /// The weights, assigned to the nodes cyclically; empty for equal nodes.
    pub weights: Vec<u32>,
    /// The replication factor.
    pub replica_count: usize,
    /// The keys; `None` to generate them.
    pub workload: Option<Workload>,
    /// What the recommended algorithm must support, besides any weights and replicas.
    pub requirements: Requirements,
    /// The highest acceptable lookup latency.
    pub max_latency_ns: Option<f64>,
}

impl Default for SweepOptions {
    fn default() -> Self {
        Self {
            implementations: Implementation::list_native(),
            node_counts: Vec::new(),
            weights: Vec::new(),
            replica_count: 1,
            workload: None,
            requirements: Requirements::default(),
            max_latency_ns: None,
        }
    }
}

/// Runs only the sweep that `options` describe, and reports each stage to `on_progress`.
///
/// # Errors
///
/// Returns an error if a count or weight is out of range, two algorithms have the same name, or no
/// cell can be measured.
///
/// # Panics
///
/// Panics if the workload lacks the [hashing](Implementation::hashing) of an implementation.
pub fn run_custom_sweep(
    config: BenchmarkConfig,
    options: &SweepOptions,
    on_progress: &dyn Fn(&str),
) -> Result<BenchmarkOutput> {
    let results = run_sweep(create_sweep(config, options)?, &|stage| on_progress(&stage))?;
    let sweep = &results.sweep;
    if let Some(cell) =
        results.cells.first().filter(|_| results.cells.iter().all(|it| it.error.is_some()))
    {
        anyhow::bail!(
            "no algorithm can be measured; {}: {}",
            cell.implementation.name,
            cell.error.as_deref().unwrap_or_default()
        );
    }

    let criteria = SelectionCriteria {
        requirements: options
            .requirements
            .clone()
            .with_implied(sweep.is_weighted(), sweep.replica_count),
        max_latency_ns: options.max_latency_ns,
        ..SelectionCriteria::default()
    };
    let use_cases = Vec::from_iter(sweep.node_counts.iter().map(|&node_count| UseCase {
        id: "custom",
        title: "",
        results: &results,
        node_count,
        criteria: criteria.clone(),
    }));
    let shown_count = match sweep.implementations.len() {
        count @ ..=MAX_SELECTED_COUNT => count,
        _ => PRIMARY_COUNT,
    };
    let measurable = sweep.implementations.iter().filter(|it| {
        results.cells.iter().any(|cell| cell.implementation.name == it.name && cell.error.is_none())
    });
    let names = measurable.take(shown_count).map(|it| it.name.clone());
    let selected_names: Vec<_> = names.chain(use_cases::list_picks(&use_cases)).collect();
    let distance_from_default = |&count: &usize| count.abs_diff(DEFAULT_NODE_COUNT);
    let node_count =
        sweep.node_counts.iter().copied().min_by_key(distance_from_default).unwrap_or_default();

    let mut report = Report::new("Which consistent-hashing algorithm? (custom sweep)");
    let mut summary = Report::for_terminal("");
    for output in [&mut report, &mut summary] {
        use_cases::add_list(output, &use_cases);
        output.add_text(describe_criteria(sweep, &criteria));
        output.add_list(list_warnings(&[&results]));
    }
    table::add_compact_table(&mut summary, &results);

    report.add_heading("Measurements");
    let table_options = table::TableOptions {
        id: "table",
        default_node_count: node_count,
        selected_names: Some(&selected_names),
    };
    table::add_table(&mut report, &results, &table_options);
    results.add_csv(&mut report, "measurements")?;
    report.add_heading("Charts");
    let charts = ChartBuilder { results: &results, selected_names: &selected_names, node_count };
    if sweep.node_counts.len() > 1 {
        charts.add_scaling_charts(&mut report);
    }
    charts.add_tradeoff_chart(&mut report, None);
    algorithms::add_cards(&mut report, &sweep.implementations);
    Ok(BenchmarkOutput {
        report,
        summary: summary.to_terminal(),
        contradictions: collect_contradictions(&[&results]),
    })
}

fn create_sweep(config: BenchmarkConfig, options: &SweepOptions) -> Result<Sweep<'_>> {
    let mut node_counts = options.node_counts.clone();
    if node_counts.is_empty() {
        node_counts.extend(config.default_node_counts());
    }
    node_counts.sort_unstable();
    node_counts.dedup();
    let replica_count = options.replica_count;
    ensure!(
        node_counts.iter().all(|count| (1..=MAX_NODES).contains(count)),
        "a node count must be from 1 to {}",
        format::count(MAX_NODES)
    );
    ensure!(!options.weights.contains(&0), "a weight must be at least 1");
    ensure!(
        (1..=MAX_REPLICA_COUNT).contains(&replica_count),
        "the replication factor is {replica_count}; it must be from 1 to {MAX_REPLICA_COUNT}"
    );
    ensure!(
        replica_count <= node_counts[0],
        "{replica_count} replicas need at least {replica_count} nodes, but one node count is {}",
        node_counts[0]
    );

    let mut implementations = options.implementations.clone();
    assign_distinct_styles(&mut implementations);
    let mut sweep = Sweep::new(config, implementations, &node_counts).with_replicas(replica_count);
    if !options.weights.is_empty() {
        sweep.weights = options.weights.clone();
    }
    if let Some(workload) = &options.workload {
        (sweep.workload, sweep.key_count) = (Some(workload), workload.key_count());
    }
    Ok(sweep)
}

fn describe_criteria(sweep: &Sweep, criteria: &SelectionCriteria) -> String {
    let weights = sweep
        .is_weighted()
        .then(|| format!(" The weights cycle through {}.", format::list(&sweep.weights)));
    let replicas = (sweep.replica_count > 1)
        .then(|| format!(" Each key has {} replicas.", sweep.replica_count));
    format!(
        "Requirements (--need): {}.{}{} A pick's max/mean load is over the whole key space; the \
         table counts keys, so it includes sampling noise.",
        format::list(criteria.requirements.iter()),
        weights.unwrap_or_default(),
        replicas.unwrap_or_default()
    )
}
