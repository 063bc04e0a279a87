//! The placements that the tests compare. Each costs one run of an external program.

use std::{cell::OnceCell, sync::Arc};

use anyhow::{Context, Result};
use ringlab_core::{NO_OWNER, Node};
use ringlab_measure::{Cluster, Event, Placement, Source, Workload};

use super::property::{Counterexample, ListedNode, RunAnswer, RunKind};
use crate::{
    context::{Deployment, RunContext},
    membership::MembershipChange,
};

/// The placement of a workload on one cluster.
pub(super) struct Run<'a> {
    pub(super) kind: RunKind,
    pub(super) placement: Arc<Placement>,
    pub(super) workload: &'a Workload,
}

/// The keys that violate a property.
#[derive(Clone, Copy)]
pub(super) struct Violations {
    pub(super) share: f64,
    pub(super) first_key: Option<usize>,
}

impl Run<'_> {
    pub(super) fn find_violations(&self, mut violates: impl FnMut(usize) -> bool) -> Violations {
        let key_count = self.placement.key_count();
        let mut keys = (0..key_count).filter(|&key| violates(key)).peekable();
        let first_key = keys.peek().copied();
        Violations { share: keys.count() as f64 / key_count as f64, first_key }
    }

    /// Finds the keys whose first `replica_count` replicas differ in `other`, on the same nodes.
    pub(super) fn find_differences(&self, other: &Run, replica_count: usize) -> Violations {
        let other_indices = self.placement.cluster.indices_in(other.placement.nodes());
        let translate = |node: &u32| other_indices.get(*node as usize).unwrap_or(&NO_OWNER);
        self.find_violations(|key| {
            let [own, other] = [self, other].map(|run| run.placement.replicas_of(key));
            !own[..replica_count].iter().map(translate).eq(&other[..replica_count])
        })
    }

    /// Returns the answers of this run and of `other` for `key`, if there is a key.
    pub(super) fn build_counterexample(
        &self,
        other: Option<&Run>,
        key: Option<usize>,
    ) -> Result<Option<Counterexample>> {
        let Some(key) = key else { return Ok(None) };
        let answers =
            [self.get_answer(key)].into_iter().chain(other.map(|run| run.get_answer(key)));
        Ok(Some(Counterexample {
            key: self.workload.spool()?.key(key)?,
            answers: answers.collect(),
        }))
    }

    fn get_answer(&self, key: usize) -> RunAnswer {
        let nodes = self.placement.nodes();
        let to_listed = |node: &Node| ListedNode {
            name: node.name().into(),
            weight: node.weight(),
            zone: node.zone().map(String::from),
        };
        let replicas = self.placement.replicas_of(key).iter();
        let replicas = replicas.filter_map(|&index| nodes.get(index as usize));
        RunAnswer {
            run: self.kind.clone(),
            nodes: nodes.iter().map(to_listed).collect(),
            replicas: replicas.map(|node| node.name().into()).collect(),
        }
    }
}

/// Makes each run when a test first needs it, and caches those that several tests share.
pub(super) struct Runs<'a> {
    pub(super) context: &'a RunContext<'a>,
    pub(super) source: Arc<dyn Source>,
    pub(super) baseline: Run<'a>,
    reversed: OnceCell<Vec<Run<'a>>>,
    additions: OnceCell<Vec<Run<'a>>>,
    removals: OnceCell<Vec<Run<'a>>>,
}

impl<'a> Runs<'a> {
    pub(super) fn new(
        context: &'a RunContext,
        Deployment { source, placement }: Deployment,
    ) -> Self {
        let baseline = Run { kind: RunKind::Baseline, placement, workload: &context.workload };
        let (reversed, additions, removals) = Default::default();
        Self { context, source, baseline, reversed, additions, removals }
    }

    pub(super) fn cluster(&self) -> &Cluster {
        self.source.cluster()
    }

    pub(super) fn run_again(&self) -> Result<Run<'a>> {
        self.run_on(RunKind::Repeated, self.cluster().nodes().iter().cloned())
    }

    pub(super) fn run_with_equal_weights(&self) -> Result<Run<'a>> {
        let median = self.cluster().median_weight();
        let nodes = self.cluster().nodes().iter().cloned();
        let nodes =
            nodes.map(|node| if node.weight() > 0 { node.with_weight(median) } else { node });
        self.run_on(RunKind::EqualWeights, nodes)
    }

    /// Reversal swaps every pair of nodes, so it reveals any tie that list order breaks.
    pub(super) fn get_reversed(&self) -> Result<&Run<'a>> {
        let nodes = self.cluster().nodes().iter().rev().cloned();
        let run = || Ok(vec![self.run_on(RunKind::Reversed, nodes)?]);
        Ok(&get_or_run(&self.reversed, run)?[0])
    }

    /// Adds a node of the median weight, then one of the most different weight: a ring that scales
    /// vnodes by the mean weight passes if the new node leaves that mean unchanged.
    pub(super) fn get_additions(&self) -> Result<&[Run<'a>]> {
        get_or_run(&self.additions, || {
            // The input includes the nodes that are down, whose names are taken.
            let node = self.context.input.cluster.create_next_node();
            let median = node.weight();
            let weights = self.list_live_nodes().map(Node::weight).filter(|&it| it != median);
            let other_weight = weights.max_by_key(|weight| weight.abs_diff(median));
            let add = |weight| self.run_after(Event::Add(node.clone().with_weight(weight)));
            [median].into_iter().chain(other_weight).map(add).collect()
        })
    }

    /// Removes the first, middle, heaviest and last live nodes, one at a time and in list order.
    pub(super) fn get_removals(&self) -> Result<&[Run<'a>]> {
        get_or_run(&self.removals, || {
            let changes = [MembershipChange::RemoveArbitrary, MembershipChange::RemoveLast];
            let mut events = changes.map(|change| change.to_event(self.cluster())).to_vec();
            let to_event = |node: &Node| Event::Remove(node.name().into());
            events.push(self.list_live_nodes().next().map(to_event));
            events.push(self.list_live_nodes().max_by_key(|node| node.weight()).map(to_event));
            let all_events = self.list_live_nodes().map(to_event);
            let selected = all_events.filter(|event| events.iter().flatten().any(|it| it == event));
            selected.map(|event| self.run_after(event)).collect()
        })
    }

    pub(super) fn list_cached(&self) -> impl Iterator<Item = &Run<'a>> {
        let caches = [&self.reversed, &self.additions, &self.removals];
        [&self.baseline].into_iter().chain(caches.into_iter().filter_map(OnceCell::get).flatten())
    }

    fn list_live_nodes(&self) -> impl Iterator<Item = &Node> {
        self.cluster().nodes().iter().filter(|node| node.weight() > 0)
    }

    fn run_on(&self, kind: RunKind, nodes: impl Iterator<Item = Node>) -> Result<Run<'a>> {
        let source =
            self.source.with_cluster(&self.cluster().with_nodes(nodes.collect::<Vec<_>>()))?;
        self.run(kind, &*source)
    }

    fn run_after(&self, event: Event) -> Result<Run<'a>> {
        let name = event.name().to_owned();
        let (kind, verb) = match event {
            Event::Add(_) => (RunKind::Added(name.clone()), "adding"),
            _ => (RunKind::Removed(name.clone()), "removing"),
        };
        let run = self.source.after_events(&[event]).and_then(|source| self.run(kind, &*source));
        run.with_context(|| format!("after {verb} node {name}"))
    }

    fn run(&self, kind: RunKind, source: &dyn Source) -> Result<Run<'a>> {
        let placement = self.context.place(source)?.into();
        Ok(Run { kind, placement, workload: self.baseline.workload })
    }
}

fn get_or_run<T>(cache: &OnceCell<Vec<T>>, run: impl FnOnce() -> Result<Vec<T>>) -> Result<&[T]> {
    if let Some(runs) = cache.get() {
        return Ok(runs);
    }
    let runs = run()?;
    Ok(cache.get_or_init(|| runs))
}
