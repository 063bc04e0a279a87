//! Every test reads its file in chunks of several sizes, which must not affect the result.

use std::io::{self, Read, Write};

use flate2::{Compression, write::GzEncoder};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Rng, seq::IndexedRandom};

use super::{KeyFile, KeyFormat};
use crate::source::{decode_text, decompress};

/// Returns a random number of bytes from each read, as a pipe may.
struct ChunkedReader {
    bytes: io::Cursor<Vec<u8>>,
    max_chunk_bytes: u32,
    rng: Rng,
}

impl Read for ChunkedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.rng.random_range(1..=self.max_chunk_bytes) as usize);
        self.bytes.read(&mut buffer[..length])
    }
}

/// A key, its request count and its size.
type Record = (Vec<u8>, Option<u64>, Option<u64>);

/// Returns the records and any warning, or the error message.
fn read_keys(
    file: &[u8],
    format: Option<KeyFormat>,
) -> Result<(Vec<Record>, Option<String>), String> {
    let results = [1, 7, 300, u32::MAX].map(|max_chunk_bytes| {
        let rng = Rng::seed_from_u64(max_chunk_bytes.into());
        let reader = ChunkedReader { bytes: io::Cursor::new(file.to_vec()), max_chunk_bytes, rng };
        let reader = Box::new(decode_text(decompress(reader).unwrap()));
        let mut records = Vec::new();
        let warning = KeyFile::new("keys".into(), reader, format).for_each_batch(|batch| {
            let entries = batch.keys.iter().zip(batch.entries);
            records.extend(entries.map(|(key, entry)| (key.to_vec(), entry.requests, entry.bytes)));
            Ok(())
        });
        warning.map(|warning| (records, warning)).map_err(|error| format!("{error:#}"))
    });
    assert!(results.iter().all(|result| *result == results[0]), "{:?}", file.escape_ascii());
    results[0].clone()
}

#[track_caller]
fn assert_fails_with(file: &[u8], format: Option<KeyFormat>, fragments: &[&str]) {
    let message = read_keys(file, format).unwrap_err();
    assert!(fragments.iter().all(|fragment| message.contains(fragment)), "{message}");
}

fn generate_keys(rng: &mut Rng) -> Vec<String> {
    let parts = ["a", "user:", "42", " b", "é", "鍵", "%20", "+", "\"", "#", "{tag}", "END"];
    let generate_key = |rng: &mut Rng| {
        let part_count = rng.random_range(0..6);
        (0..part_count).fold(String::from("k"), |key, _| key + parts.choose(rng).unwrap())
    };
    (0..rng.random_range(1..40)).map(|_| generate_key(rng)).collect()
}

/// Encodes `lines` with a random line ending, encoding and compression.
fn encode_file(lines: &[String], rng: &mut Rng) -> Vec<u8> {
    let ending = *["\n", "\r\n", "\n\n"].choose(rng).unwrap();
    let text = lines.join(ending) + if rng.random() { ending } else { "" };
    let bytes = match rng.random_range(0..3) {
        0 => text.into_bytes(),
        1 => format!("\u{FEFF}{text}").into_bytes(),
        _ => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    };
    if rng.random() { bytes } else { compress(&bytes) }
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn format_dump(keys: &[String]) -> Vec<String> {
    let format_entry = |key: &String| {
        format!("key={} exp=-1 la=1 size=63", percent_encode(key.as_bytes(), NON_ALPHANUMERIC))
    };
    ["OK".into()].into_iter().chain(keys.iter().map(format_entry)).chain(["END".into()]).collect()
}

#[test]
fn keys_round_trip_in_every_format() {
    for seed in 0..100 {
        let rng = &mut Rng::seed_from_u64(seed);
        let keys = generate_keys(rng);
        let number = 10u64.pow(rng.random_range(0..13));
        let counts: Vec<_> = keys.iter().map(|key| format!("{number:>7} {key}")).collect();
        let sizes: Vec<_> = keys.iter().map(|key| format!("{key}\t{number}")).collect();
        for (lines, format, requests, bytes) in [
            (&keys, None, Some(1), None),
            (&counts, Some(KeyFormat::Counts), Some(number), None),
            (&sizes, Some(KeyFormat::Sizes), None, Some(number)),
            (&format_dump(&keys), Some(KeyFormat::Metadump), None, None),
        ] {
            let file = encode_file(lines, rng);
            let expected = keys.iter().map(|key| (key.clone().into_bytes(), requests, bytes));
            assert_eq!(read_keys(&file, format), Ok((expected.collect(), None)), "seed {seed}");
            if format.is_some() && keys.len() > 1 {
                assert_fails_with(&file, None, &["--key-format"]);
            }
        }
    }
}

#[test]
fn sizes_allow_a_header_empty_rows_and_zero() {
    let file = b"\t\nKey\tSize (bytes)\na b\t0\t\n\t\nc\t 7\n";
    let expected = vec![(b"a b".to_vec(), None, Some(0)), (b"c".to_vec(), None, Some(7))];
    assert_eq!(read_keys(file, Some(KeyFormat::Sizes)), Ok((expected, None)));
}

#[test]
fn invalid_sizes_are_rejected_with_their_line() {
    for line in ["b", "b 1", "b\t", "\t1", "b\t1.5", "b\t2K", "b\t-1", "b\t1\t2", "key\tbytes"] {
        let file = format!("a\t1\n{line}\n");
        assert_fails_with(file.as_bytes(), Some(KeyFormat::Sizes), &["line 2", "size in bytes"]);
    }
}

#[test]
fn total_row_and_overflow_of_sizes_are_rejected() {
    assert_fails_with(b"a\t1\nb\t2\nTotal\t3\n", Some(KeyFormat::Sizes), &["line 3", "total"]);
    let file = format!("a\t{}\nb\t1\n", u64::MAX);
    assert_fails_with(file.as_bytes(), Some(KeyFormat::Sizes), &["line 2", "16 EiB"]);
}

#[test]
fn failed_dump_is_rejected_with_or_without_a_format() {
    for file in ["OK\r\nERROR locked try again later\r\n", "\nBUSY currently processing crawler"] {
        for format in [None, Some(KeyFormat::Metadump)] {
            assert_fails_with(file.as_bytes(), format, &["line 2", "BUSY", "metadump hash"]);
        }
    }
}

#[test]
fn truncated_dump_yields_complete_keys_and_a_warning() {
    let keys = ["user:1", "a+b", "é"].map(String::from);
    let dump = format_dump(&keys).join("\r\n");
    for length in "OK".len()..dump.len() - "ND".len() {
        let (records, warning) =
            read_keys(&dump.as_bytes()[..length], Some(KeyFormat::Metadump)).unwrap();
        assert!(records.iter().zip(&keys).all(|((actual, ..), key)| actual == key.as_bytes()));
        assert!(warning.is_some_and(|warning| warning.contains("without `END`")), "{length}");
    }
}

#[test]
fn other_formats_are_rejected_by_name() {
    let tar = [b"keys.txt".into(), vec![0; 249], b"ustar\0".to_vec()].concat();
    let cases: [(&[u8], &str); 13] = [
        (b"a \nb \n", "padded"),
        (&compress(&tar), "tar archive"),
        (b"\x28\xB5\x2F\xFD\x04\x58a\nb\n", "zstd"),
        (b"\xFD7zXZ\0\0\x04", "xz"),
        (b"a\nb\tc\0\n", "binary"),
        (b"a\0\n\0b\0\n\0", "UTF-8"),
        (b"a\rb\r", "carriage return"),
        (b"a\t512\n", "--key-format sizes"),
        (b"1200000 /hot\n1100000 /warm\n", "--key-format counts"),
        (b"1) \"a\"\n2) \"b\"\n", "--scan"),
        (b"OK\n1700000000.123456 [0 127.0.0.1:50000] \"GET\" \"a\"\n", "MONITOR"),
        (b"::1 - - [01/May/2024:10:00:00 +0000] \"GET /a HTTP/1.1\" 200 5\n", "access log"),
        (b"[\n  \"a\",\n  \"b\"\n]\n", "JSON"),
    ];
    for (file, expected) in cases {
        assert_fails_with(file, None, &[expected]);
    }
}

#[test]
fn errors_in_corrupt_files_name_a_line() {
    for seed in 0..150 {
        let rng = &mut Rng::seed_from_u64(seed);
        let mut file = format_dump(&generate_keys(rng)).join("\n").into_bytes();
        for _ in 0..3 {
            file[rng.random_range(0..20u32) as usize] = *b"\0\t\r\n \xFF%".choose(rng).unwrap();
        }
        let formats = [None, Some(KeyFormat::Lines), Some(KeyFormat::Metadump)];
        if let Err(error) = read_keys(&file, *formats.choose(rng).unwrap()) {
            assert!(error.starts_with("keys: line "), "{error}");
        }
    }
}
