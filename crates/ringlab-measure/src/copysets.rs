//! The probability that simultaneous node failures destroy every replica of some key.

use ahash::AHashMap;
use rand::seq::SliceRandom;
use ringlab_core::{NO_OWNER, math::draw};

use crate::{placement::Placement, sample};

/// A difference of fewer standard deviations than this is treated as sampling noise.
const NOISE_SIGMAS: f64 = 3.0;

/// The distinct sets of nodes that hold all replicas of some key.
pub struct Copysets {
    /// The nodes of each copyset, concatenated.
    members: Vec<u32>,
    /// The number of nodes in a copyset.
    size: usize,
    /// The indices of the nodes with nonzero weight.
    live_indices: Vec<u32>,
    node_count: usize,
    key_count: usize,
    /// The number of copysets that hold exactly one, two and three keys.
    frequencies: [f64; 3],
}

impl Copysets {
    /// Collects the copysets of the placed keys. A key with missing replicas has none.
    pub fn from_placement(placement: &Placement) -> Self {
        let nodes = placement.nodes();
        let live_indices: Vec<u32> =
            (0..nodes.len() as u32).filter(|&index| nodes[index as usize].weight() > 0).collect();
        let size = placement.replica_count.min(live_indices.len()).max(1);
        // A sum of random words identifies a set whatever the order of its nodes.
        let words: Vec<u64> = (0..nodes.len() as u64).map(|index| draw(0, index)).collect();
        let (mut key_counts, mut members) = (AHashMap::<u64, u32>::new(), Vec::new());
        let sets =
            placement.owners.chunks_exact(placement.replica_count).map(|owners| &owners[..size]);
        for set in sets.filter(|set| !set.contains(&NO_OWNER)) {
            let id = set.iter().fold(0u64, |sum, &node| sum.wrapping_add(words[node as usize]));
            *key_counts.entry(id).or_insert_with(|| {
                members.extend(set);
                0
            }) += 1;
        }
        let mut frequencies = [0.0; 3];
        for key_count in key_counts.into_values().filter(|&key_count| key_count <= 3) {
            frequencies[key_count as usize - 1] += 1.0;
        }
        let (node_count, key_count) = (nodes.len(), placement.key_count());
        Self { members, size, live_indices, node_count, key_count, frequencies }
    }

    /// Returns the number of copysets.
    pub fn count(&self) -> usize {
        self.members.len() / self.size
    }

    /// Returns the number of possible copysets.
    pub fn count_possible(&self) -> f64 {
        let multiply = |product, chosen| {
            product * self.live_indices.len().saturating_sub(chosen) as f64 / (chosen + 1) as f64
        };
        (0..self.size).fold(1.0, multiply).max(1.0)
    }

    /// Returns the probability that a placed key is lost when as many random nodes fail as it has
    /// replicas.
    pub fn loss_probability(&self) -> f64 {
        self.count() as f64 / self.count_possible()
    }

    /// Returns the expected number of copysets once there are `key_count` keys, which is at least
    /// the number placed.
    ///
    /// Copysets' shares of the key space are modelled as Gamma-distributed, which is exact for the
    /// arcs of a ring and for equally likely sets. The counts of rare sets determine the
    /// distribution (Efron and Thisted, 1976).
    pub fn extrapolate_count(&self, key_count: u64) -> f64 {
        let (seen, possible) = (self.count() as f64, self.count_possible());
        let [once, twice, thrice] = self.frequencies;
        let growth = (key_count as f64 / self.key_count as f64 - 1.0).max(0.0);
        if once == 0.0 || seen >= possible {
            return seen;
        }
        let is_noise = |count: f64, expected: f64| {
            (count - expected).abs() <= NOISE_SIGMAS * expected.sqrt().max(1.0)
        };
        // The mean number of keys in a set, were all possible sets equally likely.
        let uniform_rate = self.key_count as f64 / possible;
        let new_count = if twice == 0.0 || is_noise(twice, once * uniform_rate / 2.0) {
            (possible - seen) * -(-uniform_rate * growth).exp_m1()
        } else if is_noise(thrice, 2.0 * twice * twice / (3.0 * once)) {
            let rate = 2.0 * twice / once;
            once / rate * -(-rate * growth).exp_m1()
        } else {
            let scale = (3.0 * thrice / twice - 2.0 * twice / once).max(1e-9);
            let shape = 2.0 * twice / once / scale - 1.0;
            once / (shape * scale) * -(-shape * (scale * growth).ln_1p()).exp_m1()
        };
        (seen + new_count).min(possible)
    }

    /// Returns the probability that some key is lost when 0, 1, 2, … live nodes fail, estimated from
    /// `trial_count` random failure orders.
    pub fn loss_probabilities(&self, trial_count: usize, seed: u64) -> Vec<f64> {
        let mut sets_by_node = vec![Vec::new(); self.node_count];
        for set in self.members.chunks_exact(self.size) {
            set.iter().for_each(|&node| sets_by_node[node as usize].push(set));
        }
        let (mut order, mut rng) = (self.live_indices.clone(), sample::rng(seed));
        let mut loss_counts = vec![0; order.len() + 1];
        for _ in 0..trial_count {
            order.shuffle(&mut rng);
            let mut has_failed = vec![false; self.node_count];
            let first_loss = order.iter().position(|&node| {
                has_failed[node as usize] = true;
                let is_lost = |set: &&[u32]| set.iter().all(|&node| has_failed[node as usize]);
                sets_by_node[node as usize].iter().any(is_lost)
            });
            let safe_count = first_loss.map_or(usize::MAX, |index| index + 1);
            loss_counts.iter_mut().skip(safe_count).for_each(|count| *count += 1);
        }
        loss_counts.into_iter().map(|count| f64::from(count) / trial_count as f64).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::Cluster;

    #[test]
    fn counts_each_set_once_and_computes_loss_probabilities() {
        let owners = vec![0, 1, 1, 0, 2, 3, 0, 1, NO_OWNER, NO_OWNER];
        let cluster = Cluster::new(sample::cluster(0, 5));
        let copysets = Copysets::from_placement(&Placement { cluster, replica_count: 2, owners });
        assert_eq!((copysets.count(), copysets.loss_probability()), (2, 0.2));
        // Six of the ten triples contain one of the two pairs.
        let actual = copysets.loss_probabilities(20_000, 1);
        let expected = [0.0, 0.0, 0.2, 0.6, 1.0, 1.0];
        assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01), "{actual:?}");
    }
}
