//! Checks every case of `docs/placement/known-answers.json`, whose `format` member defines them.
//! A mismatch means that users' keys were remapped: fix the code, never a recorded case.

use std::{collections::HashMap, sync::LazyLock};

use ringlab_catalog::{Algorithm, AnyRing, Spec, Wrap};
use ringlab_core::{KeyHasher, Node, Ring, RingMap, Xxh3};
use ringlab_zones::Zoned;
use serde::Deserialize;

static ANSWERS: LazyLock<KnownAnswers> =
    LazyLock::new(|| serde_json::from_str(include_str!("../fixtures/known-answers.json")).unwrap());

#[derive(Deserialize)]
struct KnownAnswers {
    clusters: HashMap<String, Vec<Node>>,
    changes: HashMap<String, Vec<Change>>,
    owners: Vec<Case>,
    fallbacks: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    Add(Vec<usize>),
    Remove(Vec<usize>),
    MarkDown(Vec<usize>),
    SyncIncremental(Vec<usize>),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    algorithm: String,
    cluster: String,
    changes: Option<String>,
    #[serde(default)]
    across_zones: bool,
    key_prefix: String,
    key_count: usize,
    replica_count: Option<usize>,
    first_nodes: Vec<u32>,
    digest: String,
}

impl Case {
    /// Returns the ring after the case's changes, with each node's cluster index as its value.
    fn build_map(&self) -> RingMap<AnyRing, u32> {
        let cluster = &ANSWERS.clusters[&self.cluster];
        let find_index = |node: &Node| cluster.iter().position(|n| n == node).unwrap() as u32;
        let ring: AnyRing = self.algorithm.parse().unwrap();
        let mut map = RingMap::from_ring(ring.with_nodes(cluster).unwrap(), find_index);
        for change in self.changes.iter().flat_map(|name| &ANSWERS.changes[name]) {
            let result = match change {
                Change::Add(indices) => {
                    indices.iter().try_for_each(|&i| map.add(&cluster[i], i as u32))
                }
                Change::Remove(indices) => {
                    indices.iter().try_for_each(|&i| map.remove(cluster[i].name()).map(drop))
                }
                Change::MarkDown(indices) => {
                    indices.iter().try_for_each(|&i| map.mark_down(cluster[i].name()))
                }
                Change::SyncIncremental(indices) => {
                    map.sync_incremental(indices.iter().map(|&i| &cluster[i]), find_index).map(drop)
                }
            };
            result.unwrap();
        }
        if self.across_zones {
            map.set_ring(AnyRing::wrap(Zoned::new(map.ring().clone()).unwrap()), find_index);
        }
        map
    }

    fn generate_keys(&self) -> impl Iterator<Item = String> {
        (0..self.key_count).map(|i| format!("{}{i}", self.key_prefix))
    }

    fn assert_matches(&self, nodes: impl Iterator<Item = u32>, bytes: &[u8]) {
        let actual = (nodes.take(8).collect(), format!("{:016x}", Xxh3.hash(bytes)));
        assert_eq!(actual, (self.first_nodes.clone(), self.digest.clone()), "{self:?}");
    }
}

#[test]
fn owners_and_replicas_match_known_answers() {
    for case in &ANSWERS.owners {
        let map = case.build_map();
        let has_replicas = map.ring().capabilities().copies;
        assert_eq!(case.replica_count, Some(if has_replicas { 3 } else { 1 }), "{case:?}");
        let locate = |key: String| {
            let mut row = [0; 3];
            if let Ok(replicas) = map.get_copies::<3>(&key) {
                row.iter_mut().zip(replicas).for_each(|(entry, &replica)| *entry = replica);
                assert_eq!(map.get(&key), Some(&row[0]), "{case:?}");
            } else {
                row[0] = *map.get(&key).unwrap();
            }
            row
        };
        let rows: Vec<[u32; 3]> = case.generate_keys().map(locate).collect();
        let bytes: Vec<u8> = rows.as_flattened().iter().flat_map(|i| i.to_le_bytes()).collect();
        case.assert_matches(rows.iter().map(|row| row[0]), &bytes);
    }
}

#[test]
fn fallbacks_match_known_answers() {
    for case in &ANSWERS.fallbacks {
        let map = case.build_map();
        let nodes = case.generate_keys().flat_map(|key| map.fallbacks(key));
        let bytes: Vec<u8> = nodes.map(|&index| index as u8).collect();
        case.assert_matches(bytes.iter().map(|&index| index.into()), &bytes);
    }
}

#[test]
fn every_algorithm_has_known_answers() {
    for algorithm in Algorithm::all() {
        let assert_recorded = |cases: &[Case], cluster: &str, across_zones: bool| {
            let expected = (algorithm.name, cluster, across_zones);
            let is_recorded = cases.iter().any(|case| {
                (case.algorithm.as_str(), case.cluster.as_str(), case.across_zones) == expected
            });
            assert!(is_recorded, "no case has (algorithm, cluster, across_zones) {expected:?}");
        };
        let cluster = if algorithm.capabilities().weights { "weighted" } else { "equal" };
        assert_recorded(&ANSWERS.owners, "equal", false);
        assert_recorded(&ANSWERS.owners, cluster, false);
        assert_recorded(&ANSWERS.fallbacks, cluster, false);
        if Zoned::new(Spec::new(algorithm).ring()).is_ok() {
            assert_recorded(&ANSWERS.fallbacks, cluster, true);
        }
    }
}
