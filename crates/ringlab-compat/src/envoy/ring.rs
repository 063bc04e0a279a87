use ringlab_core::{Balance, Capabilities, Error, Members, Movement, Node};
use ringlab_vnode::Circle;

use super::{
    cluster::Envoy,
    levels::Levels,
    priorities::{Host, Level},
};
use crate::{
    labels::numbered_labels,
    rebuilt::{Method, RebuiltRing},
};

/// Envoy's `RING_HASH`, with the settings of an [`Envoy`] cluster.
///
/// The ring's size is divided among the hosts, so 100 hosts get 11 vnodes each by default, and most
/// membership changes remap keys between the other hosts. When the vnode counts are not integers,
/// the order of the list decides which hosts get one more.
///
/// It agrees with Envoy, and so with Istio's `ringHash`, given one hash policy, no subsets, and no
/// host over its `hash_balance_factor`. Envoy's docs call it ketama, but it agrees with no memcached
/// client.
///
/// ```
/// use ringlab_compat::{Envoy, EnvoyRing, Ring};
///
/// let cluster = Envoy { minimum_ring_size: 65_536, ..Envoy::default() };
/// let ring = EnvoyRing::new(cluster).with_nodes(["10.0.0.1:80", "10.0.0.2:80"])?;
/// assert!((ring.shares().unwrap()[0] - 0.5).abs() < 0.01);
/// # Ok::<(), ringlab_compat::Error>(())
/// ```
pub type EnvoyRing = RebuiltRing<RingHash>;

/// The method of [`EnvoyRing`].
#[derive(Clone, Debug)]
pub struct RingHash;

impl Envoy {
    /// Whether listing the localities in another order could give an [`EnvoyRing`] other owners.
    pub fn ring_depends_on_locality_order(&self, nodes: &[Node]) -> bool {
        let (levels, loads) = self.assign_loads(nodes);
        let mut loaded_levels = loads.iter().map(|&(priority, _)| &levels[priority]);
        !self.locality_weighted
            && loaded_levels.any(|level| level.locality_count() > 1 && self.depends_on_order(level))
    }

    fn depends_on_order(&self, level: &Level) -> bool {
        let hosts = self.select_hosts(level);
        if hosts.iter().all(|host| host.share == hosts[0].share) {
            let counts = self.count_vnodes(&hosts);
            return counts.iter().any(|&count| count != counts[0]);
        }
        let scale = self.compute_scale(&hosts);
        hosts.iter().any(|host| (scale * host.share).fract() != 0.0)
    }

    /// The ring's size, which gives the smallest share a whole number of vnodes if it can.
    fn compute_scale(&self, hosts: &[Host]) -> f64 {
        let smallest = hosts.iter().map(|host| host.share).fold(1.0, f64::min);
        let scale = (smallest * f64::from(self.minimum_ring_size)).ceil() / smallest;
        scale.min(self.maximum_ring_size.into())
    }

    /// The running sum must be an `f64`: its rounding gives some hosts one more vnode.
    fn count_vnodes(&self, hosts: &[Host]) -> Vec<usize> {
        let scale = self.compute_scale(hosts);
        let mut counts = Vec::with_capacity(hosts.len());
        let (mut target_total, mut total) = (0.0, 0);
        for host in hosts {
            target_total += scale * host.share;
            counts.push(target_total.ceil() as usize - total);
            total = target_total.ceil() as usize;
        }
        counts
    }

    fn validate_ring_sizes(&self) -> Result<(), Error> {
        let (minimum, maximum) = (self.minimum_ring_size, self.maximum_ring_size);
        if maximum > Self::MAX_RING_SIZE {
            let expected = format!("at most {}", Self::MAX_RING_SIZE);
            return Err(Error::invalid_setting("maximum_ring_size", maximum, expected));
        }
        if !(1..=maximum).contains(&minimum) {
            let expected = format!("from 1 to maximum_ring_size, which is {maximum}");
            return Err(Error::invalid_setting("minimum_ring_size", minimum, expected));
        }
        Ok(())
    }
}

impl Method for RingHash {
    type Settings = Envoy;
    type Lookup = Levels<Circle<u64>>;

    fn capabilities(_: &Envoy, _: &[Node]) -> Capabilities {
        Capabilities {
            weights: true,
            drains: false,
            ..Capabilities::new(Movement::NearMinimal, Balance::Close)
        }
    }

    #[inline]
    fn hash_key(cluster: &Envoy, key: &[u8]) -> Option<u64> {
        Some(cluster.key_hash.hash(key))
    }

    fn build(cluster: &Envoy, nodes: &Members) -> Result<Self::Lookup, Error> {
        cluster.validate_ring_sizes()?;
        Levels::build(cluster, nodes, |hosts| {
            let counts = cluster.count_vnodes(&hosts);
            let size = counts.iter().sum();
            let mut points = Vec::with_capacity(size);
            for (host, count) in hosts.iter().zip(counts) {
                numbered_labels(&format!("{}_", host.hashed_name), count, "", |label| {
                    points.push((cluster.hash_function.hash(label), host.index));
                });
            }
            (Circle::from_points(points, nodes.len()), size)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_adds_vnode_at_known_host_counts() {
        let depends_on_order = |&count: &usize| {
            let nodes: Vec<Node> = (0..count).map(|i| i.to_string().into()).collect();
            let cluster = Envoy::default();
            cluster.depends_on_order(&cluster.assign_loads(&nodes).0[0])
        };
        assert!((1..=128).filter(depends_on_order).eq([75, 77, 91, 93, 99, 105, 117]));
    }
}
