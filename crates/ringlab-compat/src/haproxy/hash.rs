//! HAProxy's hash functions. All arithmetic wraps at 32 bits.

use crate::address::hash_address;

/// How HAProxy hashes a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HaproxyHash {
    /// `sdbm`.
    #[default]
    Sdbm,
    /// `djb2`.
    Djb2,
    /// `wt6`.
    Wt6,
    /// `crc32`.
    Crc32,
    /// `balance source`, under which the client's address is the hash, whatever function is named.
    /// The key is the address, as text or as its 4 or 16 bytes.
    Source,
}

impl HaproxyHash {
    #[inline]
    pub(super) fn hash(self, key: &[u8]) -> u32 {
        match self {
            Self::Sdbm => polynomial(key, 0, 65_599),
            Self::Djb2 => polynomial(key, 5381, 33),
            Self::Wt6 => wt6(key),
            Self::Crc32 => crc32fast::hash(key),
            Self::Source => hash_address(key, xor_of_words),
        }
    }
}

#[inline]
fn polynomial(key: &[u8], start: u32, factor: u32) -> u32 {
    key.iter().fold(start, |hash, &byte| hash.wrapping_mul(factor).wrapping_add(byte.into()))
}

fn wt6(key: &[u8]) -> u32 {
    let (mut p, mut q) = (0xA53C_965A_u32, 0x5CA6_953A_u32);
    let (mut p_rotation, mut q_rotation) = (6, 18);
    for byte in key.iter().map(|&byte| u32::from(byte)) {
        (p, q) =
            (!q.wrapping_add(byte).rotate_left(p_rotation), !(p ^ byte).rotate_left(q_rotation));
        let rotations = (p >> 16) ^ (q & 0xFFFF);
        (p_rotation, q_rotation) = (rotations & 31, rotations >> 11);
    }
    p ^ q
}

fn xor_of_words(address: &[u8]) -> u32 {
    let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
    address.chunks(4).fold(0, |hash, bytes| hash ^ word(bytes))
}

/// The bijective mixer of `avalanche` and of every vnode's position.
#[inline]
pub(super) fn mix(x: u32) -> u32 {
    let x = x.wrapping_mul(4097).wrapping_add(0x7ED5_5D16);
    let x = x ^ (x >> 19) ^ 0xC761_C23C;
    let x = x.wrapping_mul(33).wrapping_add(0x1656_67B1);
    let x = x.wrapping_add(0xD3A2_646C) ^ (x << 9);
    let x = x.wrapping_mul(9).wrapping_add(0xFD70_46C5);
    (x ^ (x >> 16) ^ 0xB55A_4F09).wrapping_mul(0xC000_0001)
}

#[cfg(test)]
mod tests {
    use super::{HaproxyHash::*, *};

    #[test]
    fn hashes_match_check_values() {
        let checks = [
            (Sdbm, [0xA643_7B0D, 0x00C3_30A6]),
            (Djb2, [0xFDE4_60BE, 0x0059_8411]),
            (Crc32, [0x9EF6_1F95, 0x0E04_8D3E]),
            (Wt6, [0xD680_A6CC, 0xDBB9_E1F5]),
        ];
        for (function, hashes) in checks {
            assert_eq!(["foobar", "é"].map(|key| function.hash(key.as_bytes())), hashes);
        }
        assert_eq!([mix(0), mix(1)], [0xAB4E_D927, 0x3486_81B6]);
        assert_eq!(Source.hash(b"192.0.2.7"), 0xC000_0207);
    }
}
