//! Keys on which ports fail: a hash has a code path for each range of lengths, and languages differ
//! in signed bytes, UTF-16 and normalization.

use ringlab_catalog::Algo;
use ringlab_core::math::draw;

/// Each key uses one alphabet. None has whitespace or a character that could end a line.
const ALPHABETS: [&str; 6] = [
    "abcdefxyz0123456789",
    "abcXYZ019:/._-%+@",
    "abcéüßñÿÅ",
    "aключΩשלום",
    "a鍵値キー한글",
    "ae\u{301}\u{308}😀𝄞🔑",
];

/// memcached's clients reject longer keys.
const MAX_CLIENT_KEY_LENGTH: usize = 250;

/// Lengths around the stripe and block boundaries of XXH3.
const LONG_KEY_LENGTHS: [usize; 10] = [255, 256, 257, 512, 1023, 1024, 1025, 2048, 2049, 5000];

/// Enough that a bug at one length almost certainly changes an owner, even on two nodes.
const KEYS_PER_LENGTH: usize = 3 * ALPHABETS.len();

/// Generates keys of every byte length that a port of `algo` must accept, shortest first.
pub(super) fn generate_edge_case_keys(algo: Algo) -> impl Iterator<Item = String> {
    let long_lengths = LONG_KEY_LENGTHS.into_iter().filter(|_| algo.program.is_none());
    let lengths = (1..=MAX_CLIENT_KEY_LENGTH).chain(long_lengths);
    lengths.flat_map(|length| (0..KEYS_PER_LENGTH).map(move |index| generate_key(length, index)))
}

fn generate_key(length: usize, index: usize) -> String {
    let alphabet: Vec<char> = ALPHABETS[index % ALPHABETS.len()].chars().collect();
    let seed = (length * KEYS_PER_LENGTH + index) as u64;
    let mut key = String::new();
    while key.len() < length {
        let character = alphabet[draw(seed, key.len() as u64) as usize % alphabet.len()];
        key.push(if key.len() + character.len_utf8() <= length { character } else { 'a' });
    }
    key
}
