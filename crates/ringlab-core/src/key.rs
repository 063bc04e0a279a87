use std::ops::Deref;

/// An integer as a key: its 64 bits, little-endian, on every platform.
///
/// The same number is the same key whatever its type, and a negative one is in two's complement.
/// It differs from the key that is the number's decimal string.
///
/// ```
/// use ringlab_core::IntKey;
///
/// assert_eq!(*IntKey::from(0x0102_u16), [2, 1, 0, 0, 0, 0, 0, 0]);
/// assert_eq!(IntKey::from(42_u8), IntKey::from(42_usize));
/// assert_eq!(*IntKey::from(-2_i32), [0xFE, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntKey([u8; 8]);

macro_rules! from_integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for IntKey {
            #[inline]
            fn from(number: $integer) -> Self {
                Self((number as u64).to_le_bytes())
            }
        }
    )*};
}
from_integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl Deref for IntKey {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for IntKey {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
