//! Runs every test that applies.

use anyhow::{Context, Result, ensure};
use ringlab_input::{NodeInput, RingConfig};
use serde::Serialize;

use super::{
    agreement::{test_any_order, test_repeatable, test_same_as},
    balance::{test_balance, test_weights},
    diagnostic::CheckDiagnostic,
    property::{Observation, Property, PropertyResult, Status, UntestedReason},
    remap::test_excess_remap,
    replication::{test_replicas, test_zones},
    runs::Runs,
};
use crate::{
    candidate::{Candidate, Implementation, Role},
    context::{RunContext, load_context},
    diagnostic::Diagnostic,
    external::AlgorithmMatch,
    input_diagnostics::diagnose_input,
    keys::KeyRequest,
};

/// How strictly a placement is tested.
#[derive(Serialize)]
pub struct CheckCriteria {
    /// The algorithm whose answers it must equal.
    #[serde(rename = "same_as")]
    pub reference: Option<RingConfig>,
    /// The number of replicas of each key.
    #[serde(rename = "copies")]
    pub replica_count: usize,
    /// The limit on max/mean load.
    #[serde(rename = "max_peak")]
    pub max_load: f64,
    /// The limit on excess remap, as a share of the keys.
    #[serde(rename = "max_needless")]
    pub max_excess_remap: f64,
    /// The properties that are not to be tested.
    #[serde(skip)]
    pub skipped: Vec<Property>,
}

/// The results of all tests.
pub struct CheckResult {
    /// The result for each property, in the order of [`Property::ALL`].
    pub properties: Vec<(Property, PropertyResult)>,
    /// The catalogue's algorithm that equals an external program.
    pub matches: Option<AlgorithmMatch>,
    /// The findings, most important first.
    pub diagnostics: Vec<Diagnostic>,
}

impl CheckResult {
    /// Returns the properties that have `status`.
    pub fn list_properties(&self, status: Status) -> Vec<Property> {
        let properties = self.properties.iter().filter(|(_, result)| result.status == status);
        properties.map(|&(property, _)| property).collect()
    }
}

/// Tests `implementation` for every property on the nodes of `input`, and also returns the context
/// that it was tested in.
pub fn check_properties<'a>(
    input: &'a NodeInput,
    implementation: Implementation,
    keys: KeyRequest,
    criteria: &CheckCriteria,
) -> Result<(CheckResult, RunContext<'a>)> {
    let (context, candidate, reference) =
        load_check_context(input, implementation, keys, criteria)?;
    let runs = Runs::new(&context, context.deploy(&candidate)?);
    let (mut properties, mut is_repeatable) = (Vec::new(), true);
    for property in Property::ALL {
        let result = test_property(property, &runs, reference.as_ref(), criteria, is_repeatable)?;
        is_repeatable &= (property, result.status) != (Property::Repeatable, Status::Failed);
        properties.push((property, result));
    }
    ensure!(
        properties.iter().any(|(_, result)| result.observation.is_some()),
        "no property is left to test; give fewer to --skip"
    );
    let diagnostics = list_diagnostics(&properties, &context, criteria);
    let matches = context.external_match.clone();
    drop(runs);
    Ok((CheckResult { properties, matches, diagnostics }, context))
}

/// Returns the context, the candidate to test, and the reference algorithm.
fn load_check_context<'a>(
    input: &'a NodeInput,
    implementation: Implementation,
    keys: KeyRequest,
    criteria: &CheckCriteria,
) -> Result<(RunContext<'a>, Candidate, Option<RingConfig>)> {
    let cluster = match implementation.config() {
        Some(config) => input.cluster.with_nodes(config.serving_nodes(input.cluster.nodes())),
        None => input.cluster.clone(),
    };
    ensure!(cluster.live_count() > 1, "no property can fail on one live node; list two or more");
    if let Some(reference) = &criteria.reference {
        reference.deploy(&cluster).context("--same-as")?;
    }
    let reference = criteria.reference.clone().map(Implementation::Ring);
    let implementations = [implementation].into_iter().chain(reference);
    let mut candidates: Vec<_> =
        implementations.map(|it| Candidate::new(it, Role::Reference, &cluster)).collect();
    let keys = KeyRequest { keeps_keys: true, ..keys };
    let replica_count = criteria.replica_count.min(cluster.live_count());
    let mut context = load_context(input, &cluster, &mut candidates, keys, replica_count)?;

    let candidate = candidates.remove(0);
    let reference = match (&candidate.implementation, &criteria.reference) {
        // A program applies its own key rule, even to generated keys, so its reference must too.
        (Implementation::External, Some(reference)) => {
            context.workload.add_hashing(reference.hashing())?;
            Some(reference.clone())
        }
        _ => candidates.first().and_then(Candidate::config).cloned(),
    };
    Ok((context, candidate, reference))
}

fn test_property(
    property: Property,
    runs: &Runs,
    reference: Option<&RingConfig>,
    criteria: &CheckCriteria,
    is_repeatable: bool,
) -> Result<PropertyResult> {
    use Property as P;
    let skip = |reason| Ok(PropertyResult::untested(reason));
    let (baseline, remap_limit) = (&runs.baseline, criteria.max_excess_remap);
    match property {
        _ if criteria.skipped.contains(&property) => skip(UntestedReason::Skipped),
        P::AnyOrder | P::Join | P::AnyRemoval if !is_repeatable => {
            skip(UntestedReason::NotRepeatable)
        }
        P::AnyRemoval if runs.cluster().live_count() < 3 => skip(UntestedReason::TooFewNodes),
        P::Weights if !runs.cluster().is_weighted() => skip(UntestedReason::EqualWeights),
        P::Copies | P::Zones if runs.context.replica_count == 1 => skip(UntestedReason::OneReplica),

        P::Repeatable => test_repeatable(runs),
        P::AnyOrder => test_any_order(runs),
        P::Join => test_excess_remap(baseline, runs.get_additions()?, remap_limit),
        P::AnyRemoval => test_excess_remap(baseline, runs.get_removals()?, remap_limit),
        P::Balance => test_balance(runs, criteria.max_load),
        P::Weights => test_weights(runs, criteria.max_load),
        P::Copies => test_replicas(runs, is_repeatable),
        P::Zones => test_zones(runs),
        P::SameAs => match reference {
            Some(reference) => test_same_as(runs, reference),
            None => skip(UntestedReason::NoReference),
        },
    }
}

fn list_diagnostics(
    properties: &[(Property, PropertyResult)],
    context: &RunContext,
    criteria: &CheckCriteria,
) -> Vec<Diagnostic> {
    let findings = properties.iter().flat_map(|(name, it)| diagnose_property(*name, it, criteria));
    let limit = criteria.max_excess_remap;
    let allowance = (limit > 0.0).then_some(CheckDiagnostic::ExcessRemapAllowed { limit });

    // A match on ordinary keys must not read as a pass for a port that fails on others.
    let fails_reference = properties
        .iter()
        .any(|(name, it)| (*name, it.status) == (Property::SameAs, Status::Failed));
    let is_misleading = |diagnostic: &Diagnostic| match (diagnostic, &criteria.reference) {
        (Diagnostic::KnownAlgorithm(AlgorithmMatch { config, also, .. }), Some(reference)) => {
            fails_reference && also.iter().chain([config]).any(|it| it.has_same_spec(reference))
        }
        _ => false,
    };
    let input_diagnostics = diagnose_input(context).into_iter().filter(|it| !is_misleading(it));
    findings.chain(allowance).map(Diagnostic::Check).chain(input_diagnostics).collect()
}

fn diagnose_property(
    property: Property,
    result: &PropertyResult,
    criteria: &CheckCriteria,
) -> Vec<CheckDiagnostic> {
    let (failure, limit) = (CheckDiagnostic::PropertyFailed { property }, criteria.max_load);
    match (result.status, &result.observation) {
        (Status::Failed, Some(Observation::ExcessRemap { is_last_minimal: true, .. }))
            if property == Property::AnyRemoval =>
        {
            vec![failure, CheckDiagnostic::LastRemovalIsMinimal]
        }
        (Status::Failed, _) => vec![failure],
        (_, &Some(Observation::NodeLoad { load, confidence_interval, .. })) if load > limit => {
            vec![CheckDiagnostic::MaxLoadWithinNoise { max_load: load, confidence_interval, limit }]
        }
        _ => Vec::new(),
    }
}
