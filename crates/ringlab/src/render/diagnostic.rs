//! The bullet for each diagnostic.

use ringlab_analysis::{Diagnostic, Gain, Limit, LimitCause, NoReplayReason};
use ringlab_measure::failure::{MeanAndWorst, Outcome};
use ringlab_report::{
    Report,
    format::{count, counted, list, nanoseconds, percent, ratio, times},
};

use super::{check_diagnostic, plan_diagnostic};

/// Adds one bullet for each diagnostic.
pub(crate) fn add_diagnostics(report: &mut Report, diagnostics: &[Diagnostic]) {
    report.add_list(diagnostics.iter().map(describe));
}

fn describe(diagnostic: &Diagnostic) -> String {
    use Diagnostic as D;
    match diagnostic {
        D::IncompleteKeys { reason } => reason.clone(),
        D::ExcludedRequests(excluded) => format!(
            "Excluded {}, the first on line {}: {}.",
            counted(excluded.requests, "request"),
            excluded.first_line,
            excluded.reason
        ),
        D::KnownAlgorithm(known) => format!(
            "Your placement equals {} on all {}.",
            list([&known.config].into_iter().chain(&known.also)),
            counted(known.key_count as u64, "key")
        ),
        D::BalanceContradicted { candidate, max_load } => format!(
            "Measurement contradicts the balance that {candidate} declares: its max/mean load is {}.",
            ratio(*max_load)
        ),
        D::RemapContradicted { candidate } => {
            format!("{candidate} declares minimal remap, but has excess remap when measured.")
        }
        D::ChangeFailed { error } => format!("A membership change fails: {error}."),
        D::BalanceOnly => {
            "Only balance was measured: your placement cannot be given other nodes.".into()
        }
        D::TooFewReplicas { share, replica_count } => {
            format!("{} of keys lack {replica_count} distinct replicas.", percent(*share))
        }
        D::TooFewZones { share } => {
            format!("{} of keys have replicas in too few zones.", percent(*share))
        }
        D::UnmetRequirements { unmet } => {
            format!("The current placement lacks {}.", list(unmet.iter().map(name_gain)))
        }
        D::LacksCapabilities { candidate, lacks } => format!("{candidate} lacks {}.", list(lacks)),
        D::LastNodeFillsGap { candidate } => format!(
            "Under {candidate}, give a removed node's index to the last node; shifting the list \
             remaps far more keys."
        ),
        D::Caveat { candidate, caveat } => format!("{candidate}: {caveat}"),
        D::NotAnOption { program } => {
            format!("{program} cannot run it; whatever places your keys must do so instead.")
        }
        D::BreakEven { candidate, switch_remap, saving, change_count } => format!(
            "A switch to {candidate} remaps {} of keys once and saves {} on each change, so it \
             breaks even after {}.",
            percent(*switch_remap),
            percent(*saving),
            counted(*change_count as u64, "change")
        ),
        D::FasterAlternative { candidate, latency_ns, max_load, winner_latency_ns } => format!(
            "A lookup takes {} on this machine; {candidate} takes {}, with max/mean load {}.",
            nanoseconds(*winner_latency_ns),
            nanoseconds(*latency_ns),
            ratio(*max_load)
        ),
        D::WeakHash { candidate, hash, max_load } => format!(
            "The {hash} hash of {candidate} distributes your keys badly: max/mean load {}.",
            ratio(*max_load)
        ),
        D::HotKeys { node, load, keys, are_sizes } => {
            let (cause, remedy) = match are_sizes {
                true => ("Large objects", "Split them into chunks with their own keys"),
                false => (
                    "Hot keys",
                    "Cache them in the client, or store each under several suffixed keys",
                ),
            };
            let keys = list(keys.iter().map(|key| format!("{key:?}")));
            format!(
                "{cause}, led by {keys}, put {} its expected load on node {node}, which no \
                 algorithm prevents. {remedy}.",
                times(*load)
            )
        }
        D::BoundedLoads { lines, share } => format!(
            "If any node can serve any key, `{}` caps each node at 1.25×, and diverts at least {} \
             of requests.",
            lines.split_whitespace().collect::<Vec<_>>().join(" "),
            percent(*share)
        ),
        D::HashTags { group_count, largest_share, ideal_max_load } => format!(
            "Your keys hash as {} groups, such as hash tags, and the largest holds {} of them, so \
             no algorithm helps: expect max/mean load {} under any.",
            count(*group_count),
            percent(*largest_share),
            ratio(*ideal_max_load)
        ),
        D::TooFewKeys { effective_key_count, ideal_max_load } => format!(
            "With only {}, sampling noise alone gives max/mean load {}.",
            counted(*effective_key_count as u64, "independent key"),
            ratio(*ideal_max_load)
        ),
        D::UnplacedKeys { candidate, key_count, reason } => {
            format!(
                "Under {candidate}, {} have no owner: {reason}.",
                counted(*key_count as u64, "key")
            )
        }
        D::TooFewNodes { requested, replica_count } => {
            format!(
                "Each key has {replica_count} of {requested} replicas, as a node holds only one."
            )
        }
        D::LoadFloor { max_load, limit } => describe_floor(*max_load, limit),
        D::UnusedZoneColumn { column, share } => format!(
            "{} of keys have two replicas in one {column}; add --zones {}.",
            percent(*share),
            shell_words::quote(column)
        ),

        D::TunedValue { candidate, max_load, target, meets_target } => match meets_target {
            true => format!(
                "{candidate} meets the target of {target}, with max/mean load {max_load:.4}."
            ),
            false => format!(
                "The best setting, {candidate}, has max/mean load {max_load:.4} and does not \
                 reliably meet the target of {target}."
            ),
        },
        D::TargetNotRequired { max_load, target } => format!(
            "Max/mean load {} misses the default target; give --max-peak {target} to require it.",
            ratio(*max_load)
        ),
        D::OtherNames { max_load } => {
            format!(
                "With other node names, 95% of clusters stay under max/mean load {max_load:.4}."
            )
        }
        D::SmallerTable { candidate, excess_remap } => format!(
            "{candidate} meets the target too, but has an excess remap of {}.",
            percent(*excess_remap)
        ),
        D::AlgorithmsMeetingTarget { algorithms } => {
            format!("In your own code, the target is met by {}.", list(algorithms))
        }

        D::FailureCost { candidate, failed_nodes, remap, capacity, is_lower_bound } => format!(
            "Under {candidate}, the failure of {} remaps {} of the data. Each node needs capacity \
             for {}{} its expected load.",
            describe_nodes(failed_nodes),
            format_mean_and_worst(*remap),
            if *is_lower_bound { "at least " } else { "" },
            times(*capacity)
        ),
        D::RequestsFail { share } => format!(
            "{} of requests still go to a failed node, and fail. Capacity and cache misses are for \
             after you remove it.",
            format_mean_and_worst(*share)
        ),
        D::KeysLost { share } => {
            format!("The failure destroys every replica of {} of keys.", percent(*share))
        }
        D::OneReplicaLeft { share } => {
            format!("{} of keys are left with one replica until repair.", percent(*share))
        }
        D::DeletionCost { remap } => {
            format!("Deleting the failed nodes from the list remaps {} of keys.", percent(*remap))
        }
        D::Cascade { headroom, overloaded_count, outcome } => {
            let nodes = counted(*overloaded_count as u64, "more node");
            let effect = match outcome {
                Outcome::Stable => format!("overloads {nodes}"),
                Outcome::Unfinished => format!("overloads at least {nodes}"),
                Outcome::Collapsed => "overloads the whole cluster".into(),
                Outcome::PanicMode => {
                    format!("overloads {nodes}, and requests then go to failed nodes")
                }
            };
            format!("With capacity for {}, the failure {effect}.", times(*headroom))
        }
        D::DataLoss { probability, replica_count, key_count } => format!(
            "If {replica_count} random nodes fail, the probability of data loss is {} with {} \
             (--key-count).",
            percent(*probability),
            counted(*key_count, "stored key")
        ),
        D::NoCacheReplay { reason } => {
            format!("Cache misses are not simulated: {}.", describe_no_replay(*reason))
        }
        D::ColdCaches { fill } => format!(
            "The caches are only {} full at the failure; give a longer trace or a smaller --cache-size.",
            percent(*fill)
        ),

        D::Configuration(note) => note.to_string(),
        D::Plan(diagnostic) => plan_diagnostic::describe(diagnostic),
        D::Check(diagnostic) => check_diagnostic::describe(diagnostic),
    }
}

/// Names what `gain` provides.
pub(super) fn name_gain(gain: &Gain) -> String {
    match gain {
        Gain::MaxLoad => "a max/mean load within --max-peak".into(),
        Gain::ExcessRemap => "a lower excess remap".into(),
        Gain::Latency => "a lookup within --max-latency".into(),
        Gain::Zones => "replicas in distinct zones".into(),
        Gain::Configuration => "one owner for each key".into(),
        Gain::Requirement(requirement) => requirement.to_string(),
    }
}

/// Names a few failed `nodes`, or else counts them.
pub(crate) fn describe_nodes(nodes: &[String]) -> String {
    match nodes {
        [] => "any one node".into(),
        [node] => format!("node {node}"),
        [_, _] | [_, _, _] => format!("nodes {}", list(nodes)),
        _ => counted(nodes.len() as u64, "node"),
    }
}

pub(crate) fn describe_no_replay(reason: NoReplayReason) -> &'static str {
    match reason {
        NoReplayReason::NoRequestOrder => "this key format has no request order",
        NoReplayReason::NoRepeatedKey => "no key is requested twice",
        NoReplayReason::Replicas => "the cache model has one replica of each key",
    }
}

fn describe_floor(max_load: f64, limit: &Limit) -> String {
    let (subject, remedy) = match &limit.cause {
        LimitCause::SmallZone { zone } => {
            (format!("zone {zone}"), "add nodes to it, or add a zone")
        }
        LimitCause::HeavyNode { node } => (format!("node {node}"), "split it, or add nodes"),
    };
    format!(
        "No placement gets max/mean load under {}: {subject} has {} of the weight and {} of the \
         replicas; {remedy}.",
        ratio(max_load),
        percent(limit.weight_share),
        percent(limit.replica_share)
    )
}

fn format_mean_and_worst(share: MeanAndWorst) -> String {
    let (mean, worst) = (percent(share.mean), percent(share.worst));
    if share.worst <= share.mean || mean == worst {
        mean
    } else {
        format!("{mean} ({worst} at worst)")
    }
}
