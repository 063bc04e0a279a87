//! The gain and cost of bounded loads, with a fixed number of requests in flight.

use std::{collections::VecDeque, sync::Arc};

use anyhow::{Context as _, Result};
use ringlab_bounded::BoundedLoads;
use ringlab_core::{KeyHasher, Xxh3};
use ringlab_measure::{LoadStats, Quantiles, TimedRing, sample};
use ringlab_report::{
    Report,
    chart::{Axis, Body, Chart, Panel, Series, Unit},
    format::{self, count},
};
use serde::Serialize;

use super::context::Context;
use crate::{
    captions::{format_load, format_range},
    render::{WHISKER_NOTE, build_max_load_axis},
};

const NODE_COUNT: usize = 20;
const IN_FLIGHT_COUNT: usize = 1000;
const ZIPF_SKEW: f64 = 1.2;
const TRIAL_COUNT: usize = 5;

/// The bounds in percent of the expected load. The last one is no bound.
const BOUNDS: [u32; 7] = [105, QUOTED_BOUND, 200, 300, 400, 600, u32::MAX];
const QUOTED_BOUND: u32 = 125;

#[derive(Serialize)]
struct Row<'a> {
    algorithm: &'a str,
    /// `None` for no bound.
    bound_percent: Option<u32>,
    /// Of the requests in flight, averaged over time.
    max_to_mean: Quantiles,
    /// The share of requests that did not go to their key's owner.
    displaced_share: Quantiles,
}

/// Returns the mean max/mean load and the displaced share, in the steady state. The oldest request
/// ends first.
fn replay_requests(
    ring: Arc<dyn TimedRing>,
    bound_percent: u32,
    hashes: &[u64],
) -> Result<(f64, f64)> {
    let mut loads = BoundedLoads::new(ring, bound_percent)?;
    let mut tickets = VecDeque::new();
    let (mut max_loads, mut displaced_count) = (Vec::new(), 0);
    for (index, &hash) in hashes.iter().enumerate() {
        let is_steady = index >= IN_FLIGHT_COUNT;
        if let Some(oldest) = tickets.pop_front_if(|_| is_steady) {
            loads.release(oldest);
        }
        let ticket = loads.admit_hashed(hash).context("no node admitted a request")?;
        displaced_count += usize::from(is_steady && ticket.passed_over() > 0);
        tickets.push_back(ticket);
        if is_steady && index % 100 == 0 {
            let in_flight: Vec<u64> = loads.in_flight().collect();
            max_loads.push(LoadStats::from_counts(loads.ring().nodes(), &in_flight).max_to_mean);
        }
    }
    let mean_max_load = max_loads.iter().sum::<f64>() / max_loads.len() as f64;
    Ok((mean_max_load, displaced_count as f64 / (hashes.len() - IN_FLIGHT_COUNT) as f64))
}

pub(super) fn add_section(report: &mut Report, context: &Context) -> Result<()> {
    let config = context.config;
    let key_ids =
        sample::zipf_trace(config.seed, 100_000, ZIPF_SKEW, config.select_size(15_000, 3000));
    let hashes: Vec<u64> =
        key_ids.into_iter().map(|id| Xxh3.hash(&sample::key(config.seed, id))).collect();
    let implementations = context.list_replicating();
    let mut rows = Vec::new();
    for implementation in &implementations {
        let trials = config.run_trials(TRIAL_COUNT, |seed| {
            let ring: Arc<dyn TimedRing> =
                implementation.build_ring(&sample::cluster(seed, NODE_COUNT))?.into_ring().into();
            BOUNDS
                .iter()
                .map(|&bound| replay_requests(ring.clone(), bound, &hashes))
                .collect::<Result<Vec<_>>>()
        })?;
        rows.extend(BOUNDS.into_iter().enumerate().map(|(index, bound)| Row {
            algorithm: &implementation.name,
            bound_percent: (bound != u32::MAX).then_some(bound),
            max_to_mean: Quantiles::from_samples(trials.iter().map(|trial| trial[index].0)),
            displaced_share: Quantiles::from_samples(trials.iter().map(|trial| trial[index].1)),
        }));
    }

    let get_bound = |row: &Row| row.bound_percent.map(|percent| f64::from(percent) / 100.0);
    let build_series = |get_value: fn(&Row) -> Quantiles| {
        implementations.iter().zip(rows.chunks(BOUNDS.len())).map(move |(implementation, rows)| {
            implementation
                .build_series(rows.iter().filter_map(|row| Some((get_bound(row)?, get_value(row)))))
        })
    };
    let bound_line = Series::reference(
        "the bound",
        rows[..BOUNDS.len()].iter().filter_map(get_bound).map(|bound| (bound, bound)),
    );
    let x = Axis::linear("bound ÷ expected load", Unit::Number);
    let panels = [
        Panel::new(
            "Max/mean load",
            &x,
            &build_max_load_axis(),
            build_series(|row| row.max_to_mean).chain([bound_line]),
        ),
        Panel::new(
            "Displaced requests",
            &x,
            &Axis::linear("share of requests", Unit::Percent),
            build_series(|row| row.displaced_share),
        ),
    ];
    let rows_at = |bound| rows.iter().filter(move |row| row.bound_percent == bound);
    let format_max_loads =
        |bound| format_range(rows_at(bound).map(|row| row.max_to_mean.median), format_load);
    report.add_chart(
        Chart::new(
            "bounded",
            "What does a bound on load gain, and what does it cost?",
            format!(
                "{} requests in flight on {NODE_COUNT} nodes, from a Zipf trace of skew {ZIPF_SKEW}: \
                 medians of {TRIAL_COUNT} trials. {WHISKER_NOTE} A displaced request goes to a node other than its key's owner.",
                count(IN_FLIGHT_COUNT)
            ),
            Body::lines([panels]),
        ),
        format!(
            "No placement spreads a hot key, but a bound does. Without one the max/mean load is {}. \
             A bound of {QUOTED_BOUND}% gives {}, and displaces {} of requests.",
            format_max_loads(None),
            format_max_loads(Some(QUOTED_BOUND)),
            format_range(rows_at(Some(QUOTED_BOUND)).map(|row| row.displaced_share.median), format::rough_percent)
        ),
    );
    report.add_csv("bounded", &rows)
}
