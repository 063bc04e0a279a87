//! `--keys` and `--key-format`. The parsers themselves are tested in `ringlab-input`.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use crate::sandbox::Sandbox;

const LOCATE: &str = "locate --algo jump --nodes 1 --keys";

fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn encoding_and_compression_do_not_change_keys() {
    let sandbox = Sandbox::new();
    // Long enough that lines straddle the reader's blocks.
    let clean = "a b\n#é \n\"q\",1\n".repeat(40_000);
    let windows = format!("\u{FEFF}\r\n{}\r\n", clean.replace('\n', "\r\n  \r\n"));
    let (first, second) = clean.as_bytes().split_at(1001);
    let files: [(&str, Vec<u8>); 5] = [
        ("unterminated.txt", clean.trim_end().into()),
        ("windows.txt", windows.clone().into()),
        ("utf16.txt", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("windows.gz", compress(windows.as_bytes())),
        ("concatenated.gz", [compress(first), compress(second)].concat()),
    ];
    for (name, content) in files {
        sandbox.write(name, content);
        assert!(
            sandbox.run_text(&format!("{LOCATE} {name}")) == clean.replace('\n', "\t0\n"),
            "{name}"
        );
    }
}

#[test]
fn keys_are_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("raw.txt", b"caf\xE9\n\x1B[31m\x00\n");
    let output = sandbox.run_bytes(&format!("{LOCATE} raw.txt --key-format lines"));
    assert_eq!(output, b"caf\xE9\t0\n\x1B[31m\x00\t0\n");
    sandbox.assert_rejects(&format!("{LOCATE} raw.txt"), &["line 2", "binary"]);
}

#[test]
fn counts_and_dumps_are_read() {
    let sandbox = Sandbox::new();
    let read_totals = |options: &str| {
        let json = sandbox.run_json(&format!("compare --algo jump --nodes 2 --keys {options}"));
        (json["keys"].as_u64().unwrap(), json["requests"].as_u64().unwrap())
    };
    sandbox.write("counts.txt", "      3 a b\n      2 \n5000000000  c\n      4 a b\n");
    assert_eq!(
        sandbox.run_text(&format!("{LOCATE} counts.txt --key-format counts")),
        "a b\t0\n c\t0\na b\t0\n"
    );
    assert_eq!(read_totals("counts.txt --key-format counts"), (2, 5_000_000_007));

    let line = "key=cart%3A77 exp=-1 la=1 cas=4 fetch=no cls=1 size=90\n";
    sandbox.write("dump.txt", line.repeat(2));
    assert_eq!(read_totals("dump.txt --key-format metadump"), (1, 1));
    sandbox.write("ended.txt", format!("{line}END\r\n"));
    assert_eq!(
        sandbox.run_text(&format!("{LOCATE} ended.txt --key-format metadump")),
        "cart:77\t0\n"
    );

    sandbox.assert_rejects(&format!("{LOCATE} counts.txt"), &["--key-format counts"]);
    sandbox.assert_rejects(&format!("{LOCATE} dump.txt"), &["--key-format metadump"]);
    assert_eq!(read_totals("dump.txt --key-format lines"), (1, 2));
}

#[test]
fn sizes_are_not_part_of_the_key() {
    let sandbox = Sandbox::new();
    sandbox.write("sizes.tsv", "a b\t512\nc\t0\n");
    assert_eq!(
        sandbox.run_text(&format!("{LOCATE} sizes.tsv --key-format sizes")),
        "a b\t0\nc\t0\n"
    );
}

#[test]
fn invalid_files_are_rejected_with_their_line() {
    let sandbox = Sandbox::new();
    let compressed = compress(sandbox.read("keys.txt").as_bytes());
    let cases: [(&str, Vec<u8>, &[&str]); 7] = [
        ("tab.txt", "a\n\nb\t1\n".into(), &["tab.txt", "line 3", "tab"]),
        ("long.txt", [b"a\n".into(), vec![b'k'; 3 << 20]].concat(), &["line 2", "1 MiB"]),
        ("mac.txt", "a\rb\r".into(), &["carriage return"]),
        ("truncated.gz", compressed[..compressed.len() / 2].into(), &["truncated.gz"]),
        ("empty.txt", "\n\n".into(), &["no keys"]),
        ("bad.txt --key-format counts", "1 a\nb\n".into(), &["line 2", "uniq -c"]),
        (
            "busy.txt --key-format metadump",
            "BUSY currently processing\n".into(),
            &["line 1", "key="],
        ),
    ];
    for (options, content, fragments) in cases {
        sandbox.write(options.split(' ').next().unwrap(), content);
        sandbox.assert_rejects(&format!("compare --nodes 2 --keys {options}"), fragments);
    }
    sandbox.assert_rejects(&format!("{LOCATE} keys.zip --key-format lines"), &["zip archive"]);
    sandbox.assert_rejects("compare --nodes 2 --keys absent.txt", &["absent.txt"]);
}

#[test]
fn metadump_and_mgdump_replies_are_read() {
    let sandbox = Sandbox::new();
    for file in ["dump-with-ok.txt", "mgdump.txt"] {
        sandbox.assert_rejects(&format!("{LOCATE} {file}"), &["line 2", "--key-format metadump"]);
        let output = sandbox.run(&format!("{LOCATE} {file} --key-format metadump"));
        assert_eq!(output.stdout, b"user:1\t0\na+b\t0\n");
        assert!(!String::from_utf8_lossy(&output.stderr).contains("without `END`"));
    }
}

#[test]
fn truncated_dump_gives_a_warning() {
    let sandbox = Sandbox::new();
    let truncated = "key=cart%3A77 exp=-1 la=1 cas=4 fetch=no cls=1 size=90\n".repeat(2);
    for dump in [truncated.clone(), truncated + &sandbox.read("dump-with-ok.txt")] {
        sandbox.write("truncated.txt", dump);
        let keys = "truncated.txt --key-format metadump";
        let located = sandbox.run(&format!("{LOCATE} {keys}"));
        assert!(located.status.success() && located.stdout.starts_with(b"cart:77\t0\n"));
        assert!(String::from_utf8_lossy(&located.stderr).contains("line 2 without `END`"));
        for command in ["compare", "plan --algo vnode --to 3", "fail"] {
            let command = format!("{command} --nodes 2 --keys {keys}");
            assert!(sandbox.run_text(&command).contains("`END`"), "{command}");
            assert!(sandbox.run_json(&command).to_string().contains("`END`"), "{command}");
        }
    }
}
