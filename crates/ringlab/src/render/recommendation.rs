//! The recommendation sentence, which must be safe to act on alone.

use ringlab_analysis::{
    Action, Analysis, Basis, Gain, Metrics, RecommendationSummary, Role, RunContext,
    thresholds::MAX_LOAD_TIE,
};
use ringlab_input::RingConfig;
use ringlab_report::{
    Report,
    format::{list, percent, ratio},
};

use super::{diagnostic::name_gain, snippet::create_rust_snippet};

/// Adds `sentence`, and the lines that carry out the recommendation.
pub(crate) fn add_recommendation<E>(
    report: &mut Report,
    sentence: &str,
    analysis: &Analysis<E>,
    context: &RunContext,
) {
    report.add_text(sentence);
    let Some(winner) = analysis.get_winner().filter(|winner| !winner.is_current()) else { return };
    let is_external =
        |config: Option<&RingConfig>| config.is_none_or(|it| it.algo().program.is_some());
    let has_external_program = context.input.integration().is_some()
        || analysis.get_current().is_some_and(|current| is_external(current.candidate.config()));
    let config = winner.candidate.config().filter(|_| !has_external_program);
    let snippet = config
        .map(|config| create_rust_snippet(config, context.cluster.nodes(), context.replica_count));
    if let Some(code) = winner.candidate.configuration.clone().or(snippet) {
        report.add_code(code);
    }
}

/// States the action with its gain and cost.
pub(crate) fn describe_recommendation<E>(analysis: &Analysis<E>, context: &RunContext) -> String {
    let Some(recommendation) = &analysis.recommendation else {
        return "No candidate meets the requirements; compare others, or change --need.".into();
    };
    let (title, metrics) = (&recommendation.winner.title, &recommendation.winner.metrics);
    let scope = if analysis.has_named() && !analysis.criteria.selects_option {
        " among those named"
    } else {
        ""
    };
    let Some(current) = analysis.get_current() else {
        return format!("Use {title}{scope}: {}.", describe_metrics(metrics));
    };
    let program = current.candidate.config().and_then(|config| config.algo().program);
    let current_title = if current.candidate.config().is_some() {
        &current.candidate.title
    } else {
        "your placement"
    };
    if recommendation.action == Action::Keep {
        let others = match program.filter(|_| analysis.criteria.selects_option) {
            Some(program) => format!("other {program} option"),
            None => format!("alternative{scope}"),
        };
        // The key space's balance would mislead when one hash tag alone overloads a node.
        let dominant_share = (context.key_groups.as_ref().map(|groups| groups.largest_share))
            .filter(|share| share * context.cluster.live_count() as f64 > MAX_LOAD_TIE);
        let reason = match dominant_share {
            Some(share) => format!("one hash tag holds {} of your keys", percent(share)),
            None => describe_metrics(metrics),
        };
        return format!("Keep {current_title}: {reason}, and no {others} is worth the remap.");
    }
    let is_option =
        analysis.get_winner().is_some_and(|winner| winner.candidate.role == Role::Option);
    let change = match program.filter(|_| is_option) {
        Some(program) => format!("Switch {program} to {title}"),
        None => format!("Switch from {current_title} to {title}"),
    };
    let unit = match (context.workload.has_sizes, context.replica_count) {
        (true, _) => "bytes",
        (false, 1) => "keys",
        (false, _) => "replicas",
    };
    let cost = match recommendation.switch_remap {
        Some(0.0) | None => "remaps no key".into(),
        Some(share) => format!("remaps {} of {unit} once", percent(share)),
    };
    format!(
        "{change}: that {}, and {cost}.",
        list(describe_effects(recommendation, current.metrics()))
    )
}

/// Lists the gains of a switch from `current`, and then what it makes worse.
fn describe_effects(recommendation: &RecommendationSummary, current: &Metrics) -> Vec<String> {
    let next = &recommendation.winner.metrics;
    let loads =
        format!("max/mean load from {} to {}", format_max_load(current), format_max_load(next));
    let [old_excess, new_excess] = [current, next].map(|it| it.excess_remap.unwrap_or(0.0));
    let remaps = format!("excess remap from {} to {}", percent(old_excess), percent(new_excess));
    let describe_gain = |gain: &Gain| match gain {
        Gain::MaxLoad => format!("lowers {loads}"),
        Gain::ExcessRemap => format!("lowers {remaps}"),
        _ => format!("provides {}", name_gain(gain)),
    };
    let losses = [
        (next.max_load.value > current.max_load.value * MAX_LOAD_TIE)
            .then(|| format!("raises {loads}")),
        (new_excess > old_excess && current.excess_remap.is_some())
            .then(|| format!("raises {remaps}")),
    ];
    recommendation.gains.iter().map(describe_gain).chain(losses.into_iter().flatten()).collect()
}

fn describe_metrics(metrics: &Metrics) -> String {
    let load = format!("its max/mean load is {}", format_max_load(metrics));
    match metrics.excess_remap {
        None => load,
        Some(0.0) => format!("{load} with no excess remap"),
        Some(share) => format!("{load} with an excess remap of {}", percent(share)),
    }
}

fn format_max_load(metrics: &Metrics) -> String {
    match metrics.max_load.basis {
        Basis::Sampled => format!("about {:.2}", metrics.max_load.value),
        _ => ratio(metrics.max_load.value),
    }
}
