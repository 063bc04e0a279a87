use std::net::SocketAddr;

use ringlab_core::Node;
use ringlab_measure::{
    Cluster, LoadQuantiles, Placement, RemapQuantiles,
    sample::{KEY_BYTES, Keys},
    theory,
};
use serde::Serialize;

use super::{
    implementations::{list_peers, list_ringlab_algorithms},
    membership::{Factory, Implementation},
};
use crate::fixture::{SEED, index_to_address};

pub(crate) const NODE_COUNT: u32 = 50;
pub(crate) const KEY_COUNT: usize = 200_000;
pub(crate) const TRIAL_COUNT: u32 = 5;

/// The number of keys on which two instances must agree.
const DETERMINISM_KEY_COUNT: usize = 1000;

#[derive(Serialize)]
pub(crate) struct Metrics {
    pub(crate) name: &'static str,
    pub(crate) is_ringlab: bool,
    #[serde(flatten)]
    pub(crate) load: LoadQuantiles,
    pub(crate) sampling_noise: f64,
    pub(crate) addition: Option<RemapQuantiles>,
    pub(crate) arbitrary_removal: Option<RemapQuantiles>,
    /// Whether two instances with the same nodes give the same owners.
    pub(crate) is_deterministic: bool,
}

pub(crate) fn measure_all() -> Vec<Metrics> {
    let keys = Keys::random(SEED, KEY_COUNT, KEY_BYTES);
    let keys = keys.slices();
    let ringlab = list_ringlab_algorithms().into_iter().map(|entry| (entry, true));
    let peers = list_peers(NODE_COUNT).into_iter().map(|entry| (entry, false));
    let measure_entry = |((name, factory), is_ringlab)| measure(name, is_ringlab, &factory, &keys);
    ringlab.chain(peers).map(measure_entry).collect()
}

fn measure(name: &'static str, is_ringlab: bool, factory: &Factory, keys: &[&[u8]]) -> Metrics {
    let (mut loads, mut additions, mut removals) = (Vec::new(), Vec::new(), Vec::new());
    let (mut is_deterministic, mut sampling_noise) = (true, 0.0);
    for trial in 0..TRIAL_COUNT {
        let grown: Vec<_> = (0..=NODE_COUNT).map(|i| index_to_address(trial << 16 | i)).collect();
        let mut members = grown.clone();
        let added = members.remove(NODE_COUNT as usize);
        let (mut instance, other_instance) = (factory(&members), factory(&members));
        is_deterministic &= keys[..DETERMINISM_KEY_COUNT]
            .iter()
            .all(|key| instance.find_owner(key) == other_instance.find_owner(key));
        let before = compute_placement(&*instance, &members, keys);
        sampling_noise = theory::sampling_std_dev(before.nodes(), keys.len(), 1);
        loads.push(before.key_load());

        instance.add(added);
        additions.push(before.measure_remap(&compute_placement(&*instance, &grown, keys)));
        instance.remove(added);
        instance.remove(members.remove(NODE_COUNT as usize / 2));
        removals.push(before.measure_remap(&compute_placement(&*instance, &members, keys)));
    }
    Metrics {
        name,
        is_ringlab,
        load: LoadQuantiles::from_trials(&loads),
        sampling_noise,
        addition: RemapQuantiles::from_trials(additions.into_iter()),
        arbitrary_removal: RemapQuantiles::from_trials(removals.into_iter()),
        is_deterministic,
    }
}

/// `members` must be sorted.
fn compute_placement(
    instance: &dyn Implementation,
    members: &[SocketAddr],
    keys: &[&[u8]],
) -> Placement {
    let find_index = |key: &&[u8]| {
        members.binary_search(&instance.find_owner(key)).expect("the owner is a member") as u32
    };
    let nodes: Vec<Node> = members.iter().map(|member| Node::new(member.to_string())).collect();
    let owners = keys.iter().map(find_index).collect();
    Placement { cluster: Cluster::new(nodes), replica_count: 1, owners }
}
