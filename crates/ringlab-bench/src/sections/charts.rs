//! The main charts, whose series the table selects.

use ringlab_report::{
    Report,
    chart::{Axis, Body, Chart, Panel, Series, Unit},
    format::{self, count},
};

use crate::{
    captions::format_groups,
    render::WHISKER_NOTE,
    sweep::{Cell, Metric, SweepResults},
};

/// Builds charts of a sweep's metrics against node count.
pub(crate) struct ChartBuilder<'a> {
    pub(crate) results: &'a SweepResults<'a>,
    /// The algorithms that the SVG files show, and that the page initially selects.
    pub(crate) selected_names: &'a [String],
    /// The node count that captions quote.
    pub(crate) node_count: usize,
}

impl ChartBuilder<'_> {
    /// Returns a panel of `metric`, with an optional labelled `reference` metric.
    pub(crate) fn build_panel(
        &self,
        title: &str,
        axis: &Axis,
        metric: Metric,
        reference: Option<(&str, Metric)>,
    ) -> Panel {
        let sweep = &self.results.sweep;
        let series = sweep.implementations.iter().map(|implementation| {
            let points = self.results.list_points(&implementation.name, metric);
            implementation
                .build_series(points)
                .with_selection(self.selected_names.contains(&implementation.name))
        });
        let reference = reference.map(|(label, metric)| {
            let find_point = |&node_count: &usize| {
                Some((node_count as f64, self.results.find_reference(node_count, metric)?))
            };
            Series::reference(label, sweep.node_counts.iter().filter_map(find_point))
        });
        let panel =
            Panel::new(title, &Axis::log("nodes", Unit::Number), axis, series.chain(reference));
        Panel { height: 280.0, ..panel }
    }

    /// Returns the medians of `metric` on `node_count` nodes, in groups that differ by `gap`.
    pub(crate) fn format_medians(
        &self,
        node_count: usize,
        metric: Metric,
        gap: f64,
        format_value: fn(f64) -> String,
    ) -> String {
        let cells = self.results.cells_at(node_count);
        let values =
            cells.filter_map(|cell| Some((&cell.implementation.name, cell.median(metric)?)));
        format_groups(values, gap, format_value)
    }

    pub(crate) fn max_node_count(&self) -> usize {
        self.results.sweep.node_counts.iter().copied().max().unwrap_or(self.node_count)
    }

    /// Adds standard deviation, remap ratio and latency against node count.
    pub(crate) fn add_scaling_charts(&self, report: &mut Report) {
        let (sweep, nodes) = (&self.results.sweep, count(self.node_count));
        let method = format!("Medians of {} trials. {WHISKER_NOTE}", sweep.trial_count);

        let noise = Some(("sampling noise", Metric::SamplingStdDev));
        let panels = [
            self.build_panel("Standard deviation", &build_std_dev_axis(), Metric::StdDev, noise),
            self.build_panel(
                "Max/mean load over the whole key space",
                &Axis::linear("max/mean load", Unit::Ratio),
                Metric::KeySpaceMaxToMean,
                None,
            ),
        ];
        let subtitle = format!(
            "The first panel counts {} keys, so it includes sampling noise; the second does not. {method}",
            count(sweep.key_count)
        );
        report.add_chart(
            Chart::new(
                "balance",
                "How uneven is the load as the cluster grows?",
                subtitle,
                Body::lines([panels]),
            ),
            format!(
                "On {nodes} nodes the standard deviation is {}.",
                self.format_medians(self.node_count, Metric::StdDev, 1.5, format::rough_percent)
            ),
        );

        let axis = Axis::log("share of keys remapped", Unit::Percent);
        let minimum = |metric| Some(("minimum remap", metric));
        let panels = [
            self.build_panel(
                "A node is added",
                &axis,
                Metric::RemapOnAdd,
                minimum(Metric::MinRemapOnAdd),
            ),
            self.build_panel(
                "An arbitrary node is removed",
                &axis,
                Metric::RemapOnRemove,
                minimum(Metric::MinRemapOnRemove),
            ),
        ];
        report.add_chart(
            Chart::new("remap", "What share of keys does a membership change remap?", &method, Body::lines([panels])),
            format!(
                "On {nodes} nodes, the excess remap of a removal, between nodes that did not change, is {}.",
                self.format_medians(self.node_count, Metric::ExcessRemapOnRemove, 1.3, format::rough_percent)
            ),
        );

        let panel = self.build_panel("", &build_latency_axis(), Metric::LatencyNs, None);
        let subtitle =
            format!("Each lookup waits for the previous one, with warm CPU caches. {WHISKER_NOTE}");
        report.add_chart(
            Chart::new(
                "latency",
                "How long does one lookup take?",
                subtitle,
                Body::lines([[panel]]),
            ),
            format!(
                "On {} nodes a lookup takes {}.",
                count(self.max_node_count()),
                self.format_medians(
                    self.max_node_count(),
                    Metric::LatencyNs,
                    1.5,
                    format::nanoseconds
                )
            ),
        );
    }

    /// Adds standard deviation against latency. An algorithm that `settings` has cells for gets a
    /// line through those instead of a single point.
    pub(crate) fn add_tradeoff_chart(&self, report: &mut Report, settings: Option<&SweepResults>) {
        let get_point =
            |cell: &Cell| Some((cell.median(Metric::LatencyNs)?, cell.quantiles(Metric::StdDev)?));
        let cells = self.results.cells_at(self.node_count);
        let setting_cells = settings.map_or(&[][..], |settings| &settings.cells);
        let series = cells.clone().map(|cell| {
            let implementation = &cell.implementation;
            let is_variant = |other: &&Cell| other.implementation.algo() == implementation.algo();
            let mut line: Vec<&Cell> =
                setting_cells.iter().filter(is_variant).chain([cell]).collect();
            line.sort_by_key(|cell| cell.implementation.spec().and_then(|spec| spec.size()));
            implementation
                .build_series(line.iter().filter_map(|cell| get_point(cell)))
                .with_point_labels(line.iter().map(|cell| cell.implementation.label()))
                .with_selection(self.selected_names.contains(&implementation.name))
        });
        let latencies =
            cells.clone().chain(setting_cells).filter_map(|cell| cell.median(Metric::LatencyNs));
        let range = [latencies.clone().reduce(f64::min), latencies.reduce(f64::max)];
        let noise = self.results.find_reference(self.node_count, Metric::SamplingStdDev);
        let noise =
            Series::reference("sampling noise", range.into_iter().filter_map(|x| x.zip(noise)));
        let panel =
            Panel::new("", &build_latency_axis(), &build_std_dev_axis(), series.chain([noise]));
        let line_note = settings.map_or("", |_| {
            " A line varies one algorithm's virtual nodes, table size or probes, with more of them lower down."
        });
        report.add_chart(
            Chart::new(
                "tradeoff",
                "What does balance cost in latency?",
                format!("{} nodes and {} keys.{line_note}", count(self.node_count), count(self.results.sweep.key_count)),
                Body::lines([[Panel { corner: Some("↙ better"), height: 340.0, ..panel }]]),
            ),
            "This chart ignores remap and capabilities, so filter the table by your requirements first.",
        );
    }
}

fn build_std_dev_axis() -> Axis {
    Axis::log("std dev ÷ expected load", Unit::Percent)
}

pub(crate) fn build_latency_axis() -> Axis {
    Axis::log("time per lookup", Unit::Nanoseconds)
}
