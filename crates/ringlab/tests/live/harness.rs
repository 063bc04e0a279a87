//! What every live check needs: a directory, a seed, keys, a running program and `locate`.

use std::{
    fs,
    net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Child, Command},
    thread::sleep,
    time::{Duration, SystemTime},
};

use ringlab_core::{Node, math::draw};
use ringlab_input::{NodeInput, ParseOptions, RingConfig};
use tempfile::TempDir;

pub(crate) const KEY_COUNT: u64 = 2000;

pub(crate) struct Harness {
    directory: TempDir,
    seed: u64,
}

/// Stops a program however the test ends.
pub(crate) struct ProcessGuard(Child);

impl Drop for ProcessGuard {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Harness {
    pub(crate) fn new() -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
        let seed = std::env::var("SEED").map_or(now, |seed| seed.parse().unwrap());
        println!("SEED={seed}");
        Self { directory: TempDir::new().unwrap(), seed }
    }

    pub(crate) fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.directory().join(name);
        fs::write(&path, text).unwrap();
        path
    }

    /// The weight of a server, from 1 to `max_weight`.
    pub(crate) fn draw_weight(&self, server: u64, max_weight: u64) -> u64 {
        1 + draw(self.seed, server) % max_weight
    }

    /// Keys of many lengths: each of `patterns` in turn, with a number in place of its `#`.
    pub(crate) fn generate_keys(&self, patterns: &[&str]) -> Vec<String> {
        let number = |i| format!("{:x}", draw(self.seed, i) >> (i % 60));
        (0..KEY_COUNT)
            .zip(patterns.iter().cycle())
            .map(|(i, key)| key.replace('#', &number(i)))
            .collect()
    }

    /// Clients' addresses, a quarter of them IPv6. They are only ever sent as text in a header.
    pub(crate) fn generate_addresses(&self) -> Vec<String> {
        let address = |i| match (i % 4, draw(self.seed, i)) {
            (0, bits) => Ipv6Addr::from(0x2001_0DB8 << 96 | u128::from(bits) << 8).to_string(),
            (_, bits) => Ipv4Addr::from(bits as u32 >> 1 | 1 << 24).to_string(),
        };
        (0..KEY_COUNT).map(address).collect()
    }

    /// Reads `pool` of `configuration`.
    pub(crate) fn read_input(&self, configuration: &str, pool: &str) -> NodeInput {
        let is_haproxy = configuration.contains("balance ");
        let haproxy_version = is_haproxy.then(|| get_haproxy_version().parse().unwrap());
        let options =
            ParseOptions { pool: Some(pool.into()), haproxy_version, ..Default::default() };
        NodeInput::read(&self.write("input", configuration), &options).unwrap()
    }

    /// Returns the algorithm and the nodes of `pool` of `configuration`.
    pub(crate) fn read_config(&self, configuration: &str, pool: &str) -> (RingConfig, Vec<Node>) {
        let input = self.read_input(configuration, pool);
        (input.current_config(None).unwrap().unwrap(), input.cluster.nodes().to_vec())
    }

    /// Each key's owner in `pool` of `configuration`; empty where it has none.
    pub(crate) fn locate(
        &self,
        configuration: &str,
        pool: &str,
        options: &[&str],
        keys: &[String],
    ) -> Vec<String> {
        let output = Command::new(env!("CARGO_BIN_EXE_ringlab"))
            .args(["locate", "--key-format", "lines", "--pool", pool])
            .args(options)
            .arg("--nodes")
            .arg(self.write("located", configuration))
            .arg("--keys")
            .arg(self.write("keys", &keys.join("\n")))
            .output()
            .unwrap();
        let lines = String::from_utf8(output.stdout).unwrap();
        assert_eq!(
            lines.lines().count(),
            keys.len(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        lines.lines().map(|line| line.rsplit_once('\t').unwrap().1.to_owned()).collect()
    }
}

pub(crate) fn get_haproxy_version() -> String {
    let output = Command::new("haproxy").arg("-v").output().expect("haproxy is on PATH");
    String::from_utf8(output.stdout).unwrap().split(' ').nth(2).unwrap().to_owned()
}

pub(crate) fn start_process(command: &mut Command) -> ProcessGuard {
    let child = command.spawn();
    ProcessGuard(child.unwrap_or_else(|error| panic!("{command:?} must be on PATH: {error}")))
}

/// Returns `count` different ports that nothing listens on.
pub(crate) fn find_free_ports(count: usize) -> Vec<u16> {
    let listeners: Vec<_> = (0..count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    listeners.iter().map(|listener| listener.local_addr().unwrap().port()).collect()
}

/// Retries `attempt` for up to 10 s.
pub(crate) fn wait_until<T>(description: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    for _ in 0..200 {
        match attempt() {
            Some(found) => return found,
            None => sleep(Duration::from_millis(50)),
        }
    }
    panic!("timed out after 10 s waiting for {description}");
}

pub(crate) fn connect(port: u16) -> TcpStream {
    let stream =
        wait_until("the program to listen", || TcpStream::connect(("127.0.0.1", port)).ok());
    stream.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    stream
}
