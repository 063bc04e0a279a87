//! Finds the catalogue algorithm, if any, that reproduces an external placement.

use anyhow::Result;
use rayon::prelude::*;
use ringlab_catalog::{Algo, Algorithm, Setting, Spec, Values};
use ringlab_core::{NO_OWNER, fair_shares, total_weight};
use ringlab_input::{NodeInput, RingConfig};
use ringlab_measure::{LiveRing, Placement, Spool, Workload, sample::Keys};
use serde::Serialize;

/// The vnode counts that tutorials and libraries choose.
const COMMON_VNODE_COUNTS: [u32; 19] =
    [1, 2, 3, 5, 10, 16, 20, 32, 40, 50, 64, 100, 128, 150, 160, 200, 256, 500, 1000];

/// The largest ring that is built to try non-default settings.
const MAX_TRIAL_VNODES: u64 = 200_000;

/// The information that the owners must carry for a match to be reported: 84 keys on 12 nodes. Far
/// less would rule out chance, but rings that differ by a few vnodes agree on most keys.
const MIN_EVIDENCE_BITS: f64 = 300.0;

/// Keys compared per batch. A wrong algorithm almost always fails in the first.
const BATCH_SIZE: usize = 32;

/// A catalogue algorithm that gives every key the same owner as an external placement.
#[derive(Clone, Debug, Serialize)]
pub struct AlgorithmMatch {
    /// The algorithm and its settings.
    #[serde(flatten)]
    pub config: RingConfig,
    /// Other algorithms that are indistinguishable from it on these nodes and keys.
    pub also: Vec<RingConfig>,
    /// The number of keys compared.
    #[serde(rename = "keys")]
    pub key_count: usize,
}

/// Returns the algorithm whose first replicas equal those of `placement`, or `None` if there is
/// none or `workload` has too few keys to tell.
pub fn identify_algorithm(
    placement: &Placement,
    workload: &Workload,
    input: &NodeInput,
) -> Result<Option<AlgorithmMatch>> {
    if count_evidence_bits(placement) < MIN_EVIDENCE_BITS {
        return Ok(None);
    }
    let (keys, weight) = (workload.spool()?, total_weight(placement.nodes()));
    let specs: Vec<Spec> = Algorithm::all()
        .filter(|algo| !algo.is_preset && !algo.capabilities().history)
        .flat_map(|algo| list_likely_specs(algo, weight))
        .collect();
    let try_spec = |spec: Spec| -> Result<Option<RingConfig>> {
        let config = input.ring_config(spec);
        // An algorithm that rejects the cluster cannot have placed keys on it.
        let Ok(ring) = config.deploy_as_running(&placement.cluster) else { return Ok(None) };
        Ok(has_same_owners(&ring, placement, keys)?.then_some(config))
    };
    let mut matches: Vec<RingConfig> = specs
        .into_par_iter()
        .filter_map(|spec| try_spec(spec).transpose())
        .collect::<Result<_>>()?;
    matches.dedup_by_key(|config| config.algo());
    let (mut matches, key_count) = (matches.into_iter(), placement.key_count());
    Ok(matches.next().map(|config| AlgorithmMatch { config, also: matches.collect(), key_count }))
}

fn count_evidence_bits(placement: &Placement) -> f64 {
    let nodes = placement.key_counts().into_iter().zip(fair_shares(placement.nodes()));
    let bits = nodes
        .filter(|&(_, share)| share > 0.0)
        .map(|(key_count, share)| key_count as f64 * -share.log2());
    bits.sum::<f64>() / placement.replica_count as f64
}

/// Returns `algo` at its defaults, then with likely settings. A proxy's settings are tried in every
/// combination. ringlab's own vary one at a time, as only a port of ringlab could match them.
fn list_likely_specs(algo: Algo, total_weight: u64) -> Vec<Spec> {
    let is_small =
        |spec: &Spec| u64::from(spec.value(Setting::VNODES)) * total_weight <= MAX_TRIAL_VNODES;
    let mut specs = vec![Spec::new(algo)];
    for setting in algo.settings {
        let values: Vec<String> = match setting.values {
            Values::Words(words) => words[1..].iter().map(ToString::to_string).collect(),
            _ if setting.name == Setting::VNODES => COMMON_VNODE_COUNTS
                .iter()
                .filter(|&&count| count != setting.default())
                .map(ToString::to_string)
                .collect(),
            _ => continue,
        };
        let bases = if algo.program.is_some() { specs.clone() } else { vec![Spec::new(algo)] };
        for base in bases {
            let variants = values.iter().flat_map(|value| base.clone().with(setting.name, value));
            specs.extend(variants.filter(is_small));
        }
    }
    specs
}

fn has_same_owners(ring: &LiveRing, placement: &Placement, keys: &Spool) -> Result<bool> {
    let ring_indices = placement.cluster.indices_in(ring.ring().nodes());
    let (mut keys, mut ring_owners) = (keys.reader(), [NO_OWNER; BATCH_SIZE]);
    for replicas in placement.owners.chunks(BATCH_SIZE * placement.replica_count) {
        let (mut batch, key_count) = (Keys::default(), replicas.len() / placement.replica_count);
        for _ in 0..key_count {
            batch.push(keys.next_key()?.expect("the spool holds every key of the workload"));
        }
        ring.locate(&batch.slices(), 1, &mut ring_owners[..key_count])?;
        let is_same = |(&owner, ring_owner): (&u32, &u32)| {
            *ring_owner != NO_OWNER && ring_indices.get(owner as usize) == Some(ring_owner)
        };
        if !replicas.iter().step_by(placement.replica_count).zip(&ring_owners).all(is_same) {
            return Ok(false);
        }
    }
    Ok(true)
}
