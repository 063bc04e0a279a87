//! A temporary directory to run the command in.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use ringlab_core::math::draw;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    /// Starts with the fixtures, and `keys.txt`: 6,000 requests, the low-numbered keys the hottest.
    pub(crate) fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        for fixture in fs::read_dir("tests/fixtures").unwrap().map(Result::unwrap) {
            fs::copy(fixture.path(), sandbox.path(fixture.file_name())).unwrap();
        }
        let key = |i| format!("key {}\n", draw(1, i) % (1 + draw(2, i) % 4000));
        sandbox.write("keys.txt", (0..6000).map(key).collect::<Vec<_>>().concat());
        sandbox
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// Writes the keys that `create_key` makes of `0..key_count`, one a line.
    pub(crate) fn write_keys(
        &self,
        name: &str,
        key_count: u32,
        create_key: impl Fn(u32) -> String,
    ) {
        self.write(name, (0..key_count).map(|index| create_key(index) + "\n").collect::<String>());
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are separated by single spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ringlab"));
        command.args(arguments.split(' ')).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    #[track_caller]
    pub(crate) fn run_bytes(&self, arguments: &str) -> Vec<u8> {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    #[track_caller]
    pub(crate) fn run_text(&self, arguments: &str) -> String {
        String::from_utf8(self.run_bytes(arguments)).unwrap()
    }

    /// Returns the text output on one line.
    #[track_caller]
    pub(crate) fn run_unwrapped(&self, arguments: &str) -> String {
        self.run_text(arguments).replace('\n', " ")
    }

    #[track_caller]
    pub(crate) fn run_json(&self, arguments: &str) -> Value {
        serde_json::from_slice(&self.run_bytes(&format!("{arguments} --json"))).unwrap()
    }

    /// Asserts exit status 2, and a message with each of `words`.
    #[track_caller]
    pub(crate) fn assert_rejects(&self, arguments: &str, words: &[&str]) {
        let output = self.run(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{arguments}: {message}");
        assert!(words.iter().all(|word| message.contains(word)), "{arguments}: {message}");
    }

    /// Returns each request of `keys.txt`, with its owner.
    pub(crate) fn locate_requests(&self, algo: &str, nodes: &str) -> Vec<(String, String)> {
        let lines = self.run_text(&format!("locate --algo {algo} --nodes {nodes} --keys keys.txt"));
        lines
            .lines()
            .map(|line| line.split_once('\t').unwrap())
            .map(|(key, node)| (key.into(), node.into()))
            .collect()
    }

    /// Returns each distinct key of `keys.txt`, with its owner.
    pub(crate) fn locate_owners(&self, algo: &str, nodes: &str) -> BTreeMap<String, String> {
        self.locate_requests(algo, nodes).into_iter().collect()
    }

    /// Returns the total weight of a node list, and its key counts.
    pub(crate) fn read_cluster(&self, options: &str) -> (Value, Value) {
        let mut json =
            self.run_json(&format!("compare --algo rendezvous --keys keys.txt --nodes {options}"));
        (json["total_weight"].take(), json["algorithms"][0]["key_counts"].take())
    }
}

pub(crate) fn count_by_node<'a>(
    nodes: impl IntoIterator<Item = &'a String>,
) -> BTreeMap<&'a str, f64> {
    let mut counts = BTreeMap::new();
    nodes.into_iter().for_each(|node| *counts.entry(node.as_str()).or_default() += 1.0);
    counts
}

pub(crate) fn list_names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap()).collect()
}

#[track_caller]
pub(crate) fn assert_close(actual: &Value, expected: f64) {
    assert!((actual.as_f64().unwrap() - expected).abs() < 1e-9, "{actual}, expected {expected}");
}

/// Returns the first diagnostic with this `code`.
pub(crate) fn find_diagnostic<'a>(json: &'a Value, code: &str) -> Option<&'a Value> {
    json["diagnostics"].as_array().unwrap().iter().find(|diagnostic| diagnostic["code"] == code)
}

#[track_caller]
pub(crate) fn get_diagnostic<'a>(json: &'a Value, code: &str) -> &'a Value {
    find_diagnostic(json, code).unwrap_or_else(|| panic!("no {code} in {}", json["diagnostics"]))
}

#[track_caller]
pub(crate) fn to_number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
