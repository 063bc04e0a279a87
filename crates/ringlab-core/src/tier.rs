/// A SIMD level: the upper bound on the instructions that a ring uses. Placement is the same at
/// every level.
///
/// A ring detects the CPU's highest level at run time. Tests and benchmarks lower it with
/// [`Ring::set_tier`](crate::Ring::set_tier).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// The build target's baseline: SSE2 on x86-64, NEON on 64-bit Arm.
    Baseline,
    /// x86-64-v2.
    Sse4,
    /// x86-64-v3.
    Avx2,
    /// AVX-512 as of Ice Lake and Zen 4.
    Avx512,
}

impl Tier {
    /// All SIMD levels, in ascending order.
    pub const ALL: [Self; 4] = [Self::Baseline, Self::Sse4, Self::Avx2, Self::Avx512];

    /// Returns the name of the instruction set.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Sse4 => "SSE4.2",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        }
    }
}

#[cfg(feature = "simd")]
mod dispatch {
    use fearless_simd::Level;

    use super::Tier;

    impl Tier {
        /// Returns the SIMD levels that this CPU supports, in ascending order.
        pub fn available() -> impl Iterator<Item = Self> {
            Self::ALL.into_iter().filter(|tier| tier.detect_level().is_some())
        }

        /// Returns the CPU's highest dispatch level that does not exceed `self`.
        pub fn level(self) -> Level {
            self.detect_level().unwrap_or_else(Level::new)
        }

        fn detect_level(self) -> Option<Level> {
            match self {
                Self::Baseline => Some(Level::baseline()),
                #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
                Self::Sse4 => Level::new().as_sse4_2().map(Level::Sse4_2),
                #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
                Self::Avx2 => Level::new().as_avx2().map(Level::Avx2),
                #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
                Self::Avx512 => Level::new().as_avx512().map(Level::Avx512),
                #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
                _ => None,
            }
        }
    }
}
