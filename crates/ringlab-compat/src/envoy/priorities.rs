//! How Envoy divides keys among priority levels, and a level's keys among its hosts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ringlab_core::Node;

use super::cluster::{Envoy, EnvoyGroup};

/// A node that gets keys.
pub(super) struct Host<'a> {
    pub(super) index: u32,
    pub(super) hashed_name: &'a str,
    /// Its fraction of its level's keys. Owners depend on how this was rounded.
    pub(super) share: f64,
}

/// A node with its index and its group.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    index: u32,
    node: &'a Node,
    group: &'a EnvoyGroup,
}

/// The nodes of one priority.
#[derive(Default)]
pub(super) struct Level<'a> {
    members: Vec<Member<'a>>,
    /// Whether it is in panic mode, and so ignores health.
    panics: bool,
}

/// The percentages of keys that the levels get, as `(priority, percentage)`. A hash selects the
/// first whose running total exceeds it modulo 100. Healthy loads precede degraded ones, so a level
/// can appear twice.
pub(super) type Loads = Vec<(usize, u64)>;

static DEFAULT_GROUP: EnvoyGroup =
    EnvoyGroup { priority: 0, locality: None, weight: None, hosts: Vec::new() };

/// A level's healthy, degraded and total hosts or weights, without those that are draining.
struct HealthTotals {
    healthy: u64,
    degraded: u64,
    all: u64,
}

impl Envoy {
    /// Whether a priority level that gets keys is in panic mode, and so uses its down nodes too.
    pub fn panics(&self, nodes: &[Node]) -> bool {
        let (levels, loads) = self.assign_loads(nodes);
        loads.iter().any(|&(priority, _)| levels[priority].panics)
    }

    /// For each of `nodes`, the percentage of keys that its priority level gets.
    pub fn priority_loads(&self, nodes: &[Node]) -> Vec<u32> {
        let (levels, loads) = self.assign_loads(nodes);
        let mut by_node = vec![0; nodes.len()];
        for (priority, load) in loads {
            for member in &levels[priority].members {
                by_node[member.index as usize] += load as u32;
            }
        }
        by_node
    }

    /// Returns every level, by priority, and the loads that are not 0.
    pub(super) fn assign_loads<'a>(&'a self, nodes: &'a [Node]) -> (Vec<Level<'a>>, Loads) {
        let mut levels = self.split_levels(nodes);
        let mut scores = vec![0; 2 * levels.len()];
        for (priority, level) in levels.iter().enumerate() {
            let totals = self.sum_health(level, self.weighted_priority_health);
            let factor = u64::from(self.overprovisioning_factor);
            let score = |part: u64| (factor.saturating_mul(part) / totals.all.max(1)).min(100);
            scores[priority] = score(totals.healthy);
            scores[levels.len() + priority] = score(totals.degraded);
        }
        let mut total = scores.iter().sum::<u64>().min(100);
        for level in &mut levels {
            let HealthTotals { healthy, degraded, all } = self.sum_health(level, false);
            let threshold = u64::from(self.panic_threshold) * all.max(1);
            level.panics = total < 100 && 100 * (healthy + degraded) < threshold;
        }
        if levels.iter().all(|level| level.panics) {
            scores = levels.iter().map(|level| level.members.len() as u64).collect();
            total = nodes.len() as u64;
        }
        let percentages = normalize_scores(&scores, total);
        let loads = (0..levels.len()).cycle().zip(percentages).filter(|&(_, load)| load > 0);
        let loads = loads.collect();
        (levels, loads)
    }

    /// Returns at least one level. A priority number that is skipped is an empty level.
    fn split_levels<'a>(&'a self, nodes: &'a [Node]) -> Vec<Level<'a>> {
        let (mut by_host, mut by_zone) = (HashMap::new(), HashMap::new());
        for group in self.groups.iter().rev() {
            by_host.extend(group.hosts.iter().map(|name| (name.as_str(), group)));
            if let Some(locality) = &group.locality {
                by_zone.extend([(locality.zone.clone(), group), (locality.to_string(), group)]);
            }
        }
        let first_group = self.groups.iter().min_by_key(|group| group.priority);
        let mut levels = vec![Level::default()];
        for (node, index) in nodes.iter().zip(0..) {
            let group = by_host.get(node.name()).or_else(|| by_zone.get(node.zone()?));
            let group = group.copied().or(first_group).unwrap_or(&DEFAULT_GROUP);
            let priority = group.priority.min(Self::MAX_PRIORITY) as usize;
            levels.resize_with(levels.len().max(priority + 1), Level::default);
            levels[priority].members.push(Member { index, node, group });
        }
        levels
    }

    fn sum_health(&self, level: &Level, by_weight: bool) -> HealthTotals {
        let mut totals = HealthTotals { healthy: 0, degraded: 0, all: 0 };
        for &Member { node, .. } in &level.members {
            let amount = if by_weight { node.listed_weight().into() } else { 1 };
            if !node.is_down() {
                totals.healthy += amount;
            } else if self.draining.contains(node.name()) {
                continue;
            } else if self.degraded.contains(node.name()) {
                totals.degraded += amount;
            }
            totals.all += amount;
        }
        totals
    }

    /// Returns the hosts of `level` that get keys, in the order that its ring is built.
    pub(super) fn select_hosts<'a>(&'a self, level: &Level<'a>) -> Vec<Host<'a>> {
        let mut hosts = Vec::new();
        for (members, fraction) in self.split_localities(level) {
            let used = members.iter().filter(|member| level.panics || !member.node.is_down());
            let weight = |member: &Member| f64::from(member.node.listed_weight());
            let total_weight: f64 = used.clone().map(weight).sum();
            hosts.extend(used.map(|member| Host {
                index: member.index,
                hashed_name: self.hashed_name(member.node),
                share: weight(member) * fraction / total_weight,
            }));
        }
        hosts
    }

    /// Returns each weighted locality's members and its fraction of the level's keys. Without
    /// locality weights the level is one locality.
    fn split_localities<'a>(&self, level: &Level<'a>) -> Vec<(Vec<Member<'a>>, f64)> {
        if !self.locality_weighted {
            return vec![(level.members.clone(), 1.0)];
        }
        // The proxy's own locality sorts first.
        let mut localities: BTreeMap<_, (Vec<Member>, u64)> = BTreeMap::new();
        for &member in &level.members {
            let Some(locality) = &member.group.locality else { continue };
            let is_remote = self.local_locality.as_ref() != Some(locality);
            let (members, weight) = localities.entry((is_remote, locality)).or_default();
            members.push(member);
            *weight = match self.sums_locality_weights {
                true => *weight + u64::from(member.node.listed_weight()),
                false => member.group.weight.map_or(*weight, u64::from),
            };
        }
        localities.retain(|_, (_, weight)| *weight > 0);
        let total_weight = localities.values().map(|(_, weight)| weight).sum::<u64>() as f64;
        let localities = localities.into_values();
        localities.map(|(members, weight)| (members, weight as f64 / total_weight)).collect()
    }
}

impl Level<'_> {
    /// The number of different localities among its nodes.
    pub(super) fn locality_count(&self) -> usize {
        self.members.iter().map(|member| &member.group.locality).collect::<BTreeSet<_>>().len()
    }
}

/// Converts `scores` out of `total` to percentages that add up to 100. What rounding leaves goes to
/// the first score that is not 0, or else to the first.
fn normalize_scores(scores: &[u64], total: u64) -> Vec<u64> {
    let mut remaining = 100;
    let mut percentages = Vec::with_capacity(scores.len());
    for score in scores {
        let percentage = (100 * score / total.max(1)).min(remaining);
        remaining -= percentage;
        percentages.push(percentage);
    }
    percentages[scores.iter().position(|&score| score > 0).unwrap_or(0)] += remaining;
    percentages
}
