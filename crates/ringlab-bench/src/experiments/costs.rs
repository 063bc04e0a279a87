//! Sections that only render cells of the sweeps.

use anyhow::Result;
use ringlab_report::{
    Report,
    chart::{Axis, Body, Chart, Unit},
    format::{self, count},
};

use super::context::Context;
use crate::{
    sections::{charts::build_latency_axis, table},
    sweep::{DEFAULT_NODE_COUNT, Metric},
};

const SELECTION_NOTE: &str = "The main table selects the algorithms.";

pub(super) fn add_replica_section(report: &mut Report, context: &Context) -> Result<()> {
    let sweep = &context.replicated.sweep;
    report.add_text(format!(
        "The weights cycle through {}, and each key has {} replicas. Loads and remap count every \
         replica, and latency is the time to find them all.",
        format::list(&sweep.weights),
        sweep.replica_count
    ));
    let options = table::TableOptions {
        id: "replicas",
        default_node_count: DEFAULT_NODE_COUNT,
        selected_names: None,
    };
    table::add_table(report, context.replicated, &options);
    context.replicated.add_csv(report, "replicas")
}

pub(super) fn add_lookup_section(report: &mut Report, context: &Context) -> Result<()> {
    let (charts, axis) = (&context.charts, build_latency_axis());
    let panels = [
        charts.build_panel("In batches of 256 keys", &axis, Metric::BatchNs, None),
        charts.build_panel("Alone, with cold L1 and L2 caches", &axis, Metric::ColdLatencyNs, None),
    ];
    let node_count = charts.max_node_count();
    report.add_chart(
        Chart::new(
            "latency-modes",
            "How long does a lookup take in a batch, or with a cold cache?",
            SELECTION_NOTE,
            Body::lines([panels]),
        ),
        format!(
            "On {} nodes a cold lookup takes {}.",
            count(node_count),
            charts.format_medians(node_count, Metric::ColdLatencyNs, 1.5, format::nanoseconds)
        ),
    );
    Ok(())
}

pub(super) fn add_build_section(report: &mut Report, context: &Context) -> Result<()> {
    let (charts, time_axis) = (&context.charts, Axis::log("time", Unit::Nanoseconds));
    let panels = [
        charts.build_panel("Building the ring", &time_axis, Metric::BuildNs, None),
        charts.build_panel("Removing a node", &time_axis, Metric::RemoveNs, None),
        charts.build_panel(
            "Memory",
            &Axis::log("excluding the node list", Unit::Bytes),
            Metric::MemoryBytes,
            None,
        ),
    ];
    let node_count = charts.max_node_count();
    report.add_chart(
        Chart::new(
            "build",
            "What does a ring cost to build, to change and to store?",
            SELECTION_NOTE,
            Body::lines([panels]),
        ),
        format!(
            "Removing one of {} nodes takes {}.",
            count(node_count),
            charts.format_medians(node_count, Metric::RemoveNs, 4.0, format::nanoseconds)
        ),
    );
    Ok(())
}
