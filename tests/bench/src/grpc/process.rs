//! A server as a child process.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use waypost_client::{Client, api};

use super::{Core, on_core};
use crate::Memory;

/// On an ephemeral loopback port, and killed on drop.
pub struct Server {
    process: Child,
    /// For gRPC.
    pub address: String,
    admin: String,
}

impl Server {
    /// The `waypost` binary of this profile, which must have been built, on one core.
    pub fn waypost(data: &Path, flags: &[&str]) -> Self {
        let benchmark = std::env::current_exe().expect("this program's path");
        let mut command = Command::new(benchmark.ancestors().nth(2).expect("the profile's folder").join("waypost"));
        command.env("WAYPOST_LISTEN", "127.0.0.1:0").args(["serve", "--admin-listen", "127.0.0.1:0"]).args(flags);
        Self::start(command.arg("--data").arg(data))
    }

    /// Waits for the line that gives its addresses, and then for `ready`.
    pub(super) fn start(command: &mut Command) -> Self {
        let spawned = on_core(Core::Server, || command.stderr(Stdio::piped()).spawn());
        let mut process = spawned.expect("the server; run `cargo build --release` first");
        let mut log = BufReader::new(process.stderr.take().expect("a pipe")).lines().map_while(Result::ok);
        let line = log.find(|line| line.contains("grpc=")).expect("the server listens");
        let field =
            |key| line.split_whitespace().find_map(|word| word.strip_prefix(key)).unwrap_or_default().to_owned();
        log.find(|line| line.ends_with("ready")).expect("the server becomes ready");
        std::thread::spawn(move || log.for_each(drop));
        Self { process, address: field("grpc="), admin: field("admin=") }
    }

    /// A client that does not retry.
    pub fn client(&self) -> Client {
        Client::builder([&self.address]).attempts(1).deadline(Duration::from_secs(60)).build().expect("an address")
    }

    /// Loads a map, and waits for its index.
    pub async fn index(&self, map: &str) {
        let (client, request) = (self.client(), api::GetMapRequest { map: map.to_owned() });
        while !client.call(request.clone()).await.expect("a sound map").map.is_some_and(|map| map.indexed) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Its resident memory.
    pub fn memory(&self) -> Memory {
        Memory::of(self.process.id())
    }

    /// Over all its threads, to a hundredth of a second.
    pub fn processor_time(&self) -> Duration {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.process.id())).expect("it is running");
        let user_and_system = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
        Duration::from_millis(10 * user_and_system.filter_map(|ticks| ticks.parse::<u64>().ok()).sum::<u64>())
    }

    /// The sum of the series of `name` whose labels hold `label`.
    pub fn metric(&self, name: &str, label: &str) -> f64 {
        let (mut stream, mut page) = (TcpStream::connect(&self.admin).expect("the admin port"), String::new());
        stream
            .write_all(b"GET /metrics HTTP/1.0\r\n\r\n")
            .and_then(|()| stream.read_to_string(&mut page))
            .expect("a page");
        let series = page.lines().filter(|line| line.split(['{', ' ']).next() == Some(name) && line.contains(label));
        series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
    }

    /// Sends it a signal.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).expect("it is running");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
