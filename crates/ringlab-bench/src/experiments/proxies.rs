//! The placements of nginx, Envoy, HAProxy, twemproxy, libmemcached and Kafka.

use anyhow::Result;
use ringlab_catalog::{Algorithm, Setting, Spec};
use ringlab_report::Report;

use super::context::Context;
use crate::{config::BenchmarkConfig, sections::table, sweep::Sweep};

/// Adding a node to this many changes ketama's number of virtual nodes per node.
const NODE_COUNT: usize = 24;

pub(crate) fn create_sweep(config: BenchmarkConfig) -> Sweep<'static> {
    // The tutorials' rings, which alone have this setting, are in their own experiment.
    let algos = Algorithm::all()
        .filter(|algo| algo.program.is_some() && !algo.has_setting(Setting::VNODES));
    let implementations = algos.map(|algo| Spec::new(algo).into()).collect();
    let (key_count, trial_count) = config.select_size((100_000, 5), (20_000, 3));
    Sweep { key_count, trial_count, ..Sweep::new(config, implementations, &[NODE_COUNT]) }
}

pub(super) fn add_section(report: &mut Report, context: &Context) -> Result<()> {
    report.add_text(
        "Each program is at its default settings, and a removed node is deleted from its list. \
         For the settings that improve your own proxy, give its configuration to ringlab compare.",
    );
    let options =
        table::TableOptions { id: "proxies", default_node_count: NODE_COUNT, selected_names: None };
    table::add_table(report, context.proxies, &options);
    context.proxies.add_csv(report, "proxies")
}
