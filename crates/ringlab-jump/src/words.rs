use ringlab_core::math::draw;

/// Returns the low and high halves of SplitMix64's output number `i` for the seed `hash`.
#[inline(always)]
pub(crate) fn draw_words(hash: u64, i: u64) -> (u32, u32) {
    let output = draw(hash, i);
    (output as u32, (output >> 32) as u32)
}
