use std::{
    fmt::Debug,
    ops::{BitAnd, BitOr, BitXor, Shl, Shr},
};

use fearless_simd::{Simd, prelude::*, u32x16};

/// The function by which a node, described by `N` words, draws a pseudorandom number for a key.
pub trait Draw<const N: usize>: Copy + Debug + Send + Sync + 'static {
    /// Returns the draw, given the low and high halves of a key's hash and a node's words. It must
    /// be `#[inline(always)]`, so that it is compiled for each SIMD level.
    fn draw<W: Word>(&self, key: [W; 2], node: [W; N]) -> W;
}

/// A 32-bit word, or a vector of them, so that a [`Draw`] is written once for both.
pub trait Word:
    Copy
    + BitAnd<u32, Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// Returns `value` in as many lanes as `self` has.
    fn broadcast(self, value: u32) -> Self;

    /// Returns the product modulo 2³².
    fn wrapping_mul(self, factor: Self) -> Self;

    /// Returns the difference modulo 2³².
    fn wrapping_sub(self, term: Self) -> Self;
}

impl Word for u32 {
    #[inline(always)]
    fn broadcast(self, value: u32) -> Self {
        value
    }

    #[inline(always)]
    fn wrapping_mul(self, factor: Self) -> Self {
        u32::wrapping_mul(self, factor)
    }

    #[inline(always)]
    fn wrapping_sub(self, term: Self) -> Self {
        u32::wrapping_sub(self, term)
    }
}

impl<S: Simd> Word for u32x16<S> {
    #[inline(always)]
    fn broadcast(self, value: u32) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    fn wrapping_mul(self, factor: Self) -> Self {
        self * factor
    }

    #[inline(always)]
    fn wrapping_sub(self, term: Self) -> Self {
        self - term
    }
}
