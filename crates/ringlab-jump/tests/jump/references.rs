//! Literal, slow translations of the placement specifications.

use std::collections::HashMap;

use ringlab_core::math::{draw, mix, scale};

pub(crate) const JUMP_MULTIPLIER: u64 = 2_862_933_555_777_941_757;

pub(crate) fn jump(mut state: u64, count: u32) -> u32 {
    let mut bucket = 0;
    loop {
        state = state.wrapping_mul(JUMP_MULTIPLIER).wrapping_add(1);
        let next = (f64::from(bucket) + 1.0) * (2f64.powi(31) / ((state >> 33) + 1) as f64);
        if next >= count.into() {
            return bucket;
        }
        bucket = next as u32;
    }
}

fn list_words(hash: u64) -> impl Iterator<Item = u64> {
    (0..).map(move |i| draw(hash, i)).flat_map(|x| [x % (1 << 32), x >> 32])
}

pub(crate) fn jumpback(hash: u64, count: u32) -> u32 {
    let mut words = list_words(hash);
    let mut next_word = || words.next().unwrap();
    let (lo, hi) = (next_word(), next_word());
    let mut u = (lo ^ hi) % u64::from(count).next_power_of_two();
    while u != 0 {
        let q = 1 << u.ilog2();
        let mut b = q + if u.count_ones() % 2 == 1 { hi } else { lo } % q;
        while b >= count.into() {
            b = next_word() % (2 * q);
        }
        if b >= q {
            return b as u32;
        }
        u -= q;
    }
    0
}

pub(crate) fn flip(hash: u64, count: u32) -> u32 {
    let g = |l: u32, i: u64| {
        let x = hash.wrapping_mul((2 * l + 1).into());
        let x = (x ^ (x >> 27)).wrapping_mul(0x3C79_AC49_2BA7_B653).wrapping_mul(2 * i + 1);
        let x = (x ^ (x >> 33)).wrapping_mul(0x1C69_B3F7_4AC4_AE35);
        x ^ (x >> 27)
    };
    let flip = |x: u64| x.checked_ilog2().map_or(0, |l| x ^ (g(l, 0) % (1 << l))) as u32;
    let range = u64::from(count).next_power_of_two();
    if flip(g(0, 0) % range) < count {
        return flip(g(0, 0) % range);
    }
    let retries = (1..=64).map(|i| g(range.ilog2() - 1, i) % range);
    match retries.take_while(|&d| d >= range / 2).find(|&d| d < count.into()) {
        Some(d) => d as u32,
        None => flip(g(0, 0) % (range / 2)),
    }
}

pub(crate) fn choose_k(hash: u64, rank: u32, count: u32) -> u32 {
    let candidate = |i: u32| flip(draw(hash, i.into()), count - i) + i;
    match (0..rank).map(candidate).max() {
        Some(highest) if highest >= candidate(rank) => choose_k(hash, rank - 1, highest),
        _ => candidate(rank),
    }
}

/// Slots, with a full copy of the list of occupied slots as it was after each removal.
pub(crate) struct Slots {
    count: u32,
    occupied_after: HashMap<u32, Vec<u32>>,
}

impl Slots {
    pub(crate) fn new(count: u32, vacated: &[u32]) -> Self {
        let mut occupied: Vec<u32> = (0..count).collect();
        let remove = |&slot: &u32| {
            occupied.swap_remove(occupied.iter().position(|&other| other == slot).unwrap());
            (slot, occupied.clone())
        };
        Self { count, occupied_after: vacated.iter().map(remove).collect() }
    }

    pub(crate) fn is_occupied(&self, slot: u32) -> bool {
        slot < self.count && !self.occupied_after.contains_key(&slot)
    }

    fn rehash(&self, hash: u64, mut slot: u32) -> u32 {
        while let Some(occupied) = self.occupied_after.get(&slot) {
            slot =
                occupied[scale(mix(hash ^ draw(0, slot.into())), occupied.len() as u64) as usize];
        }
        slot
    }

    pub(crate) fn memento(&self, hash: u64) -> u32 {
        self.rehash(hash, jumpback(hash, self.count))
    }

    pub(crate) fn anchor(&self, hash: u64, capacity: u32) -> u32 {
        let (mut words, mut slot) = (list_words(hash), u64::from(capacity));
        while slot >= self.count.into() {
            slot = (words.next().unwrap() * slot) >> 32;
        }
        self.rehash(hash, slot as u32)
    }

    pub(crate) fn dx(&self, hash: u64, capacity: u32) -> u32 {
        let mut probes = (0..).map(|i| scale(draw(hash, i), capacity.into()) as u32);
        probes.find(|&slot| self.is_occupied(slot)).unwrap()
    }

    pub(crate) fn choose_k(&self, hash: u64) -> u32 {
        let mut preferences = (0..).map(|rank| choose_k(hash, rank, self.count));
        preferences.find(|&slot| self.is_occupied(slot)).unwrap()
    }
}
