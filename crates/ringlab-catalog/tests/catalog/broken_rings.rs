//! The conformance suite must catch a ring with any one of these faults.

use ringlab_core::{
    Capabilities, Error, KeyHasher, Node, Ring,
    conformance::{TestHasher, Verdict, check, check_law},
};
use ringlab_vnode::VnodeRing;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    PanicsWhenEmpty,
    BatchDiffers,
    UsesOnlyTheHighBits,
    AcceptsDuplicates,
    RemembersRemovals,
    FollowsListOrder,
    LabelsCollide,
    FavoursOneNode,
    IgnoresWeights,
    GivesKeysToWeightZero,
    ReshufflesOnGrowth,
    RepeatsAReplica,
    IgnoresDown,
    TruncatesFallbacks,
    FallsBackOnOneNode,
    SyncKeepsTheOldList,
    ClaimsToPreserveIndices,
    RemovalReversesTheList,
    HashesZones,
    IgnoresZones,
    ReshufflesReplicas,
    FallbackOrderIsReversed,
}

/// The vnode ring with an injected fault.
#[derive(Clone)]
struct FaultyRing {
    fault: Fault,
    ring: VnodeRing<TestHasher>,
    listed: Vec<Node>,
    hasher: TestHasher,
    removals: u64,
}

impl Ring for FaultyRing {
    fn capabilities(&self) -> Capabilities {
        let inner = self.ring.capabilities();
        let zones = self.fault == Fault::IgnoresZones;
        Capabilities { zones, keeps_places: self.fault == Fault::ClaimsToPreserveIndices, ..inner }
    }

    fn nodes(&self) -> &[Node] {
        &self.listed
    }

    fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        let placed = nodes.iter().enumerate().map(|(i, node)| match self.fault {
            Fault::AcceptsDuplicates | Fault::FollowsListOrder | Fault::ClaimsToPreserveIndices => {
                Node::weighted(i.to_string(), node.weight())
            }
            Fault::IgnoresWeights => Node::new(node.name()),
            Fault::GivesKeysToWeightZero => Node::weighted(node.name(), node.weight().max(1)),
            Fault::IgnoresDown => node.clone().up(),
            Fault::HashesZones => Node::weighted(format!("{node}{:?}", node.zone()), node.weight()),
            Fault::LabelsCollide => {
                for i in 0..20 {
                    self.hasher.hash(format!("{node}{i}").as_bytes());
                }
                node.clone()
            }
            _ => node.clone(),
        });
        if self.fault == Fault::IgnoresZones && nodes.iter().any(|node| node.zone().is_none()) {
            return Err(Error::MissingZone("zoneless".into()));
        }
        self.ring.set_nodes(placed.collect())?;
        self.removals += u64::from(nodes.len() < self.listed.len());
        self.listed = nodes;
        Ok(())
    }

    fn sync_nodes(&mut self, nodes: Vec<Node>) -> Result<(), Error> {
        if self.fault == Fault::SyncKeepsTheOldList && nodes.len() == self.listed.len() {
            return Ok(());
        }
        self.set_nodes(nodes)
    }

    fn remove(&mut self, name: &str) -> Result<Node, Error> {
        let mut rest = self.listed.clone();
        let index = rest.iter().position(|node| node.name() == name);
        let node = rest.remove(index.ok_or(Error::UnknownNode(name.into()))?);
        if self.fault == Fault::RemovalReversesTheList {
            rest.reverse();
        }
        self.set_nodes(rest).map(|()| node)
    }

    fn hash_key(&self, key: &[u8]) -> Option<u64> {
        let hash = self.hasher.hash(key);
        Some(match self.fault {
            Fault::UsesOnlyTheHighBits => hash >> 32,
            Fault::RemembersRemovals => hash.rotate_left(self.removals as u32),
            Fault::ReshufflesOnGrowth => hash.rotate_left(self.listed.len() as u32),
            _ => hash,
        })
    }

    fn index_hashed(&self, hash: u64) -> Option<usize> {
        match self.fault {
            Fault::PanicsWhenEmpty => Some(self.ring.index_hashed(hash).unwrap()),
            Fault::FavoursOneNode if hash.is_multiple_of(50) => self.ring.index_hashed(0),
            _ => self.ring.index_hashed(hash),
        }
    }

    fn index_hashed_batch(&self, hashes: &[u64], indices: &mut [u32]) {
        self.ring.index_hashed_batch(hashes, indices);
        if self.fault == Fault::BatchDiffers && hashes.len().min(indices.len()) == 33 {
            indices.swap(0, 32);
        }
    }

    fn index_where_hashed(
        &self,
        hash: u64,
        accept: &mut dyn FnMut(usize) -> bool,
    ) -> Option<usize> {
        match self.fault {
            Fault::TruncatesFallbacks => {
                let mut replicas = [0; 8];
                let count = self.ring.copies_hashed(hash, &mut replicas).ok()?;
                replicas[..count].iter().map(|&index| index as usize).find(|&index| accept(index))
            }
            Fault::FallsBackOnOneNode => (0..self.listed.len()).find(|&index| accept(index)),
            _ => self.ring.index_where_hashed(hash, accept),
        }
    }

    fn fallback_order(&self, hash: u64, limit: usize) -> Vec<u32> {
        let mut order = self.ring.fallback_order(hash, limit);
        if self.fault == Fault::FallbackOrderIsReversed {
            order.reverse();
        }
        order
    }

    fn copies_hashed(&self, hash: u64, indices: &mut [u32]) -> Result<usize, Error> {
        let count = self.ring.copies_hashed(hash, indices)?;
        if self.fault == Fault::RepeatsAReplica && count > 2 {
            indices[2] = indices[0];
        }
        if self.fault == Fault::ReshufflesReplicas {
            return self.ring.copies_hashed(hash.rotate_left(self.listed.len() as u32), indices);
        }
        Ok(count)
    }

    fn shares(&self) -> Option<Vec<f64>> {
        self.ring.shares()
    }

    fn memory_bytes(&self) -> usize {
        self.ring.memory_bytes()
    }
}

#[test]
fn each_fault_fails_its_property() {
    let cases = [
        (Fault::PanicsWhenEmpty, "an empty ring has no owners"),
        (Fault::BatchDiffers, "every lookup method agrees at every SIMD level"),
        (Fault::UsesOnlyTheHighBits, "a 32-bit hash reaches every node"),
        (Fault::AcceptsDuplicates, "a rejected change leaves the ring unchanged"),
        (Fault::RemembersRemovals, "incremental changes equal a new build"),
        (Fault::FollowsListOrder, "placement is independent of list order"),
        (Fault::LabelsCollide, "point labels are distinct"),
        (Fault::FavoursOneNode, "loads follow the shares"),
        (Fault::IgnoresWeights, "weights are followed or rejected"),
        (Fault::GivesKeysToWeightZero, "weight 0 owns nothing"),
        (Fault::ReshufflesOnGrowth, "changes remap what is declared"),
        (Fault::RepeatsAReplica, "replicas are distinct and consistent"),
        (Fault::IgnoresDown, "a node that is down owns nothing until it is up"),
        (Fault::TruncatesFallbacks, "the first accepted fallback gets the key"),
        (Fault::FallsBackOnOneNode, "a rejected node's keys spread over the rest"),
        (Fault::FallsBackOnOneNode, "rejecting a node equals marking it down"),
        (Fault::SyncKeepsTheOldList, "sync_nodes remaps as few keys as it can"),
        (Fault::ClaimsToPreserveIndices, "sync_nodes remaps as few keys as it can"),
        (Fault::RemembersRemovals, "returning nodes regain their keys"),
        (Fault::RemovalReversesTheList, "a key reaches its owner's value"),
        (Fault::RemembersRemovals, "clients with the same list agree"),
        (Fault::SyncKeepsTheOldList, "clients with the same list agree"),
        (Fault::FallbackOrderIsReversed, "generic lookups agree with indices"),
        (Fault::HashesZones, "zones change no owner and no plain replica"),
        (Fault::IgnoresZones, "replicas alternate between zones"),
        (Fault::ReshufflesReplicas, "a removal changes only that node's replicas"),
    ];
    for (fault, property) in cases {
        let verdict = check_law(property, |hasher: TestHasher| FaultyRing {
            fault,
            ring: VnodeRing::with_hasher(hasher.clone()),
            listed: Vec::new(),
            hasher,
            removals: 0,
        });
        assert!(matches!(verdict, Some(Verdict::Broken(_))), "{fault:?} gave {verdict:?}");
    }
    for finding in check(VnodeRing::with_hasher) {
        assert!(cases.iter().any(|case| case.1 == finding.law), "no fault for {}", finding.law);
    }
}

#[test]
fn inapplicable_property_is_reported() {
    for property in
        ["placement is independent of list order", "replicas are distinct and consistent"]
    {
        let verdict = check_law(property, ringlab_jump::JumpRing::with_hasher);
        assert!(matches!(verdict, Some(Verdict::NotApplicable(_))), "{property}: {verdict:?}");
        assert_eq!(check_law(property, VnodeRing::with_hasher), Some(Verdict::Held));
    }
}
