//! One trial of one cell: balance and remap.

use anyhow::{Result, ensure};
use rand::seq::SliceRandom;
use ringlab_analysis::{MaxLoad, get_declared_shares};
use ringlab_core::{NO_OWNER, Node};
use ringlab_measure::{LiveRing, LoadStats, Placement, Source, sample, theory};

use super::{
    metric::{Metric, Sample},
    parameters::Sweep,
};
use crate::implementation::Implementation;

/// The keys on which replicas are validated and two node orders are compared.
const SPOT_CHECK_KEY_COUNT: usize = 20_000;

pub(super) struct TrialResult {
    pub(super) samples: Vec<Sample>,
    /// Whether the key counts contradict the shares that the ring declares.
    pub(super) contradicts_shares: bool,
    /// The share of keys whose replicas are missing or not distinct.
    pub(super) invalid_replica_share: f64,
}

/// The inputs of one trial.
pub(super) struct Trial<'a> {
    pub(super) sweep: &'a Sweep<'a>,
    pub(super) implementation: &'a Implementation,
    pub(super) nodes: &'a [Node],
    pub(super) hashes: &'a [u64],
    pub(super) index: usize,
}

impl Trial<'_> {
    pub(super) fn run(&self) -> Result<TrialResult> {
        ensure!(
            !self.hashes.is_empty(),
            "its hash rejects these keys; give --keys that it accepts"
        );
        let capabilities = self.implementation.capabilities();
        ensure!(capabilities.weights || !self.sweep.is_weighted(), "no support for weights");
        ensure!(capabilities.copies || self.sweep.replica_count == 1, "no support for replicas");
        let ring = self.implementation.build_ring(self.nodes)?;
        let placement = self.place_keys(&ring, self.hashes.len())?;
        let (nodes, counts) = (placement.nodes(), placement.key_counts());
        let verify =
            |counts: &[u64]| MaxLoad::verify(nodes, get_declared_shares(ring.ring()), counts);
        let (max_load, invalid_replica_share) = match placement.replica_count {
            1 => (verify(&counts), 0.0),
            // A ring declares the shares of first replicas only.
            replica_count => {
                let MaxLoad { contradicts_declaration, .. } = verify(&count_owners(&placement));
                let estimate = MaxLoad::estimate(nodes, &counts, replica_count);
                (
                    MaxLoad { contradicts_declaration, ..estimate },
                    measure_invalid_replicas(&placement),
                )
            }
        };
        let mut samples = self.measure_balance(nodes, &counts, &max_load);
        if self.sweep.measures_changes {
            samples.extend(self.measure_remap(&ring, &placement)?);
            if self.index == 0 {
                samples.push(self.measure_reorder(&placement)?);
            }
        }
        let contradicts_shares = max_load.contradicts_declaration;
        Ok(TrialResult { samples, contradicts_shares, invalid_replica_share })
    }

    /// Places the first `key_count` keys.
    fn place_keys(&self, ring: &LiveRing, key_count: usize) -> Result<Placement> {
        let hashes = &self.hashes[..key_count];
        Ok(match self.sweep.replica_count {
            1 => ring.place_hashes(hashes),
            count => Placement::from_hashes_replicated(ring.ring(), hashes, count)?,
        })
    }

    fn measure_balance(&self, nodes: &[Node], counts: &[u64], max_load: &MaxLoad) -> Vec<Sample> {
        let key_count = self.hashes.len();
        let load = LoadStats::from_counts(nodes, counts);
        let noise = theory::sampling_std_dev(nodes, key_count, self.sweep.replica_count);
        let values = [
            (Metric::StdDev, load.relative_std_dev),
            (Metric::MaxToMean, load.max_to_mean),
            (Metric::MinToMean, load.min_to_mean),
            (Metric::SamplingStdDev, noise),
            (Metric::KeySpaceMaxToMean, max_load.value),
            (Metric::KeySpaceMinToMean, max_load.by_node.iter().copied().fold(1.0, f64::min)),
        ];
        values.map(|(metric, value)| metric.to_sample(value, Some(key_count))).into()
    }

    fn measure_remap(&self, ring: &LiveRing, placement: &Placement) -> Result<Vec<Sample>> {
        let key_count = self.sweep.count_remap_keys(self.nodes.len()).min(self.hashes.len());
        let before = truncate_placement(placement, key_count);
        let mut samples = Vec::new();
        for (change, metrics) in Metric::REMAPS {
            let event = change.to_event(ring.cluster());
            // A ring may reject a change, such as an addition at full capacity.
            let Some(Ok(changed)) = event.map(|event| ring.apply_events(&[event])) else {
                continue;
            };
            let remap = before.measure_remap(&self.place_keys(&changed, key_count)?);
            let values = metrics.into_iter().zip([remap.remapped, remap.excess, remap.minimum]);
            samples.extend(values.map(|(metric, value)| metric.to_sample(value, Some(key_count))));
        }
        Ok(samples)
    }

    fn measure_reorder(&self, placement: &Placement) -> Result<Sample> {
        let key_count = SPOT_CHECK_KEY_COUNT.min(self.hashes.len());
        let mut shuffled = self.nodes.to_vec();
        shuffled.shuffle(&mut sample::rng(self.sweep.config.seed));
        if shuffled == self.nodes {
            shuffled.reverse();
        }
        let after = self.place_keys(&self.implementation.build_ring(&shuffled)?, key_count)?;
        let remap = truncate_placement(placement, key_count).measure_remap(&after);
        Ok(Metric::RemapOnReorder.to_sample(remap.remapped, Some(key_count)))
    }
}

fn truncate_placement(placement: &Placement, key_count: usize) -> Placement {
    let owners = placement.owners[..key_count * placement.replica_count].to_vec();
    Placement { cluster: placement.cluster.clone(), replica_count: placement.replica_count, owners }
}

fn count_owners(placement: &Placement) -> Vec<u64> {
    let owners = placement.owners.iter().copied().step_by(placement.replica_count).collect();
    Placement { cluster: placement.cluster.clone(), replica_count: 1, owners }.key_counts()
}

fn measure_invalid_replicas(placement: &Placement) -> f64 {
    let key_count = placement.key_count().min(SPOT_CHECK_KEY_COUNT);
    let expected_count = placement.replica_count.min(placement.cluster.live_count());
    let is_invalid = |&key: &usize| {
        let replicas = &placement.replicas_of(key)[..expected_count];
        let is_repeated = |index: usize| replicas[..index].contains(&replicas[index]);
        replicas.contains(&NO_OWNER) || (1..expected_count).any(is_repeated)
    };
    (0..key_count).filter(is_invalid).count() as f64 / key_count as f64
}
