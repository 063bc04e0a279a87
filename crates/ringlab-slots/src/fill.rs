//! Fills the table in about `M ln n` steps, where ranking every slot would take `M n`.

use std::{hint::select_unpredictable, ops::Range};

use ringlab_core::{Members, NO_OWNER, Node, OwnerTable, total_weight};
use ringlab_rendezvous::ranker::{Draw, Ranker};

use crate::permutation::{Permutation, SlotSpace};

/// The approximate number of nodes that the ranker scores in the time of one permutation step.
const RANKED_PER_STEP: f64 = 24.0;

/// The approximate extra cost of ranking a slot with unequal weights, in steps.
const WEIGHTED_RANKING_STEPS: f64 = 10.0;

/// The target number of visits per slot in one stage. Shorter stages have fewer collisions.
const STAGE_VISITS: f64 = 0.5;

/// The minimum target of steps per node in one stage, which has a fixed cost per node.
const STAGE_STEPS: f64 = 32.0;

/// The number of steps that a node takes in one batch.
const BATCH_SIZE: usize = 256;

/// In each stage every node follows its permutation up to a common score threshold, which decides
/// each slot that any of them reaches. The ranker decides the rest, so thresholds affect only
/// speed.
pub(crate) fn fill_table(
    slots: SlotSpace,
    members: &Members,
    permutation: impl Fn(&Node) -> Permutation,
    ranker: &Ranker<SlotSpace, { Permutation::WORDS }>,
) -> OwnerTable {
    // In order of name, which breaks ties.
    let order = members.live_by_name();
    if order.is_empty() {
        return OwnerTable::default();
    }
    let node_parameters: Vec<_> =
        members.iter().map(|node| NodeParameters::new(permutation(node), node.weight())).collect();
    let count = slots.count() as usize;
    let mut builder = TableBuilder {
        slots,
        ranker,
        node_parameters: &node_parameters,
        owners: OwnerTable::zeroed(members.len(), count),
        decided: SlotSet::new(count),
        reached: SlotSet::new(count),
        batch: [0; BATCH_SIZE],
    };

    let total_weight = total_weight(members) as f64;
    let mut next_steps = vec![0; order.len()];
    for visits in plan_stages(order.len(), count, ranker.is_weighted()) {
        for (&index, next) in order.iter().zip(&mut next_steps) {
            let end = builder.count_steps(index, visits / total_weight);
            for first in (*next..end).step_by(BATCH_SIZE) {
                builder.visit_slots(index, first..end.min(first + BATCH_SIZE as u32));
            }
            *next = end;
        }
        builder.decided.0.copy_from_slice(&builder.reached.0);
    }
    builder.rank_remaining_slots()
}

/// Returns the mean number of visits per slot at the end of each stage.
fn plan_stages(nodes: usize, slots: usize, is_weighted: bool) -> impl Iterator<Item = f64> {
    // After `v` visits per slot, a fraction e^-v is left; continue while that beats ranking them.
    let ranking_cost =
        nodes as f64 / RANKED_PER_STEP + if is_weighted { WEIGHTED_RANKING_STEPS } else { 0.0 };
    let visits = ranking_cost.ln();
    let stage = STAGE_VISITS.max(STAGE_STEPS * nodes as f64 / slots as f64);
    let count = (visits / stage).ceil();
    (1..=count as u32).map(move |stage| visits * f64::from(stage) / count)
}

/// A node's permutation, its inverse, and its weight.
struct NodeParameters {
    permutation: Permutation,
    words: [u32; Permutation::WORDS],
    weight: u32,
}

impl NodeParameters {
    fn new(permutation: Permutation, weight: u32) -> Self {
        Self { permutation, words: permutation.words(), weight }
    }
}

/// A table under construction. It recomputes scores instead of storing them, to stay in cache.
struct TableBuilder<'a> {
    slots: SlotSpace,
    ranker: &'a Ranker<SlotSpace, { Permutation::WORDS }>,
    node_parameters: &'a [NodeParameters],
    owners: OwnerTable,
    /// The slots reached in earlier stages.
    decided: SlotSet,
    /// Those, and the slots reached so far in this stage.
    reached: SlotSet,
    batch: [u32; BATCH_SIZE],
}

impl TableBuilder<'_> {
    /// Returns the number of steps of the node at `index` whose score is at most `score`.
    fn count_steps(&self, index: u32, score: f64) -> u32 {
        let (parameters, count) = (&self.node_parameters[index as usize], self.slots.count());
        let threshold = self.ranker.score_to_sort_key(score);
        let exceeds_threshold = |step| {
            self.ranker.compute_sort_key(
                self.slots.visit(parameters.permutation, step).1,
                parameters.weight,
            ) > threshold
        };
        // The estimate may be off by about one step, which the exact scores correct.
        let mut steps =
            (-(-score * f64::from(parameters.weight)).exp_m1() * f64::from(count)) as u32;
        while steps > 0 && exceeds_threshold(steps - 1) {
            steps -= 1;
        }
        (steps..count).find(|&step| exceeds_threshold(step)).unwrap_or(count)
    }

    /// Takes at most [`BATCH_SIZE`] of a node's steps. Each loop compacts the slots that the next
    /// one needs without a branch, since testing each slot would mispredict.
    fn visit_slots(&mut self, index: u32, steps: Range<u32>) {
        let permutation = self.node_parameters[index as usize].permutation;
        let mut pending = 0;
        for step in steps {
            let slot = self.slots.visit(permutation, step).0;
            self.batch[pending % BATCH_SIZE] = slot;
            pending += usize::from(!self.decided.contains(slot));
        }

        let (mut unclaimed, mut claim_count, mut collision_count) = ([0; BATCH_SIZE], 0, 0);
        for i in 0..pending {
            let slot = self.batch[i];
            let is_taken = self.reached.contains(slot);
            self.reached.insert(slot);
            (unclaimed[claim_count % BATCH_SIZE], self.batch[collision_count % BATCH_SIZE]) =
                (slot, slot);
            claim_count += usize::from(!is_taken);
            collision_count += usize::from(is_taken);
        }
        for &slot in &unclaimed[..claim_count] {
            self.owners.set(slot as usize, index);
        }
        for &slot in &self.batch[..collision_count] {
            let owner = self.owners.get(slot as usize).unwrap_or_default() as u32;
            let is_lower = self.compute_slot_key(index, slot) < self.compute_slot_key(owner, slot);
            self.owners.set(slot as usize, select_unpredictable(is_lower, index, owner));
        }
    }

    #[inline]
    fn compute_slot_key(&self, index: u32, slot: u32) -> u64 {
        let parameters = &self.node_parameters[index as usize];
        self.ranker
            .compute_sort_key(self.slots.draw([slot, 0], parameters.words), parameters.weight)
    }

    fn rank_remaining_slots(mut self) -> OwnerTable {
        let (mut pending, mut owners) = ([0; 4 * BATCH_SIZE], [NO_OWNER; 4 * BATCH_SIZE]);
        let mut slots = 0..self.slots.count();
        while !slots.is_empty() {
            let mut count = 0;
            while count < pending.len()
                && let Some(slot) = slots.next()
            {
                pending[count] = slot.into();
                count += usize::from(!self.reached.contains(slot));
            }
            self.ranker.find_owners(&pending[..count], &mut owners);
            for (&slot, &owner) in pending[..count].iter().zip(&owners) {
                self.owners.set(slot as usize, owner);
            }
        }
        self.owners
    }
}

/// A bit set of slots.
struct SlotSet(Vec<u64>);

impl SlotSet {
    fn new(slots: usize) -> Self {
        Self(vec![0; slots.div_ceil(64)])
    }

    #[inline(always)]
    fn contains(&self, slot: u32) -> bool {
        self.0[slot as usize / 64] >> (slot % 64) & 1 == 1
    }

    #[inline(always)]
    fn insert(&mut self, slot: u32) {
        self.0[slot as usize / 64] |= 1 << (slot % 64);
    }
}
