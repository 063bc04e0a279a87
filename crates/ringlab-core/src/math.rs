//! Integer arithmetic that placements are specified in. All of it wraps at 64 bits.

/// SplitMix64's increment.
pub const GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;

/// SplitMix64's finaliser.
#[inline(always)]
pub const fn mix(z: u64) -> u64 {
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// Returns output `i`, counting from 0, of SplitMix64 seeded with `seed`:
/// `mix(seed + (i + 1)·GAMMA)`.
#[inline(always)]
pub const fn draw(seed: u64, i: u64) -> u64 {
    mix(seed.wrapping_add(GAMMA.wrapping_mul(i.wrapping_add(1))))
}

/// Maps `x` uniformly onto `0..range`: the upper half of their 128-bit product.
#[inline(always)]
pub const fn scale(x: u64, range: u64) -> u64 {
    ((x as u128 * range as u128) >> 64) as u64
}

/// A fixed divisor, for computing exact remainders without a division.
///
/// It uses Granlund and Montgomery's round-up multiplier, which needs no correction step. The
/// compiler can turn such a step into an unpredictable branch.
#[derive(Clone, Copy, Debug)]
pub struct Divisor {
    divisor: u64,
    /// The low 64 bits of a 65-bit multiplier.
    multiplier: u64,
    first_shift: u32,
    second_shift: u32,
}

impl Divisor {
    /// Prepares `divisor`, treating 0 as 1.
    pub fn new(divisor: u64) -> Self {
        let divisor = divisor.max(1);
        let bits = u64::BITS - (divisor - 1).leading_zeros();
        let excess = (1 << bits) - u128::from(divisor);
        let multiplier = ((excess << 64) / u128::from(divisor)) as u64 + 1;
        Self { divisor, multiplier, first_shift: bits.min(1), second_shift: bits.saturating_sub(1) }
    }

    /// Returns `x % divisor`.
    #[inline(always)]
    pub fn remainder(&self, x: u64) -> u64 {
        let high = scale(x, self.multiplier);
        let quotient = (high + ((x - high) >> self.first_shift)) >> self.second_shift;
        x - quotient * self.divisor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_match_splitmix64() {
        assert_eq!([draw(0, 0), draw(0, 1)], [0xE220_A839_7B1D_CDAF, 0x6E78_9E6A_A1B9_65F4]);
    }

    #[test]
    fn remainder_matches_operator() {
        let around_powers = (1..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
        for n in around_powers.chain(1..200).chain([u64::MAX]) {
            let last_multiple = u64::MAX - u64::MAX % n;
            let edges = [0, n - 1, n, last_multiple - 1, last_multiple, u64::MAX];
            for x in (0..200).map(|i| draw(n, i)).chain(edges) {
                assert_eq!(Divisor::new(n).remainder(x), x % n, "{x} % {n}");
            }
        }
    }
}
