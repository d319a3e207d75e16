//! Running other programs on the shipped files.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::{Folder, PATIENCE};

/// Between two looks at a program that announces nothing.
pub(super) const POLL: Duration = Duration::from_millis(100);

/// A path under `deploy/`.
pub(super) fn shipped(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deploy").join(name).canonicalize().unwrap()
}

/// A shipped file with each pair's first text, which must be there, replaced by its second.
pub(super) fn substituted(name: &str, pairs: &[(impl AsRef<str>, String)]) -> String {
    pairs.iter().fold(fs::read_to_string(shipped(name)).unwrap(), |text, (old, new)| {
        assert!(text.contains(old.as_ref()), "{name} does not hold {:?}", old.as_ref());
        text.replace(old.as_ref(), new)
    })
}

pub(super) fn empty_folder() -> Folder {
    Folder::new::<&str, &str>([])
}

/// Loopback addresses that are free now, for programs that cannot report a port of their own choice.
pub(super) fn free_addresses<const COUNT: usize>() -> [SocketAddr; COUNT] {
    [(); COUNT].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).map(|listener| listener.local_addr().unwrap())
}

/// A program on `PATH` that runs in `home`, and sees none of the caller's settings, clusters or proxies.
pub(super) fn program(name: &str, home: &Folder) -> Command {
    let mut command = Command::new(name);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).stdin(Stdio::null());
    command.current_dir(home.path()).env("HOME", home.path()).env("KUBECONFIG", home.path().join("kubeconfig"));
    command
}

/// Standard output if the program succeeds, and all that it wrote if not.
pub(super) fn attempt(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|error| missing(command, &error));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(stdout) } else { Err(stdout + &stderr) }
}

#[track_caller]
pub(super) fn run(command: &mut Command) -> String {
    attempt(command).unwrap_or_else(|output| panic!("{command:?} failed:\n{output}"))
}

fn missing(command: &Command, error: &std::io::Error) -> ! {
    panic!("cannot run {}: {error}; .ci/deploy-tools installs it", command.get_program().display())
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Programs leave out a list that is empty.
pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The body of a successful reply to a form.
pub(super) fn post(address: SocketAddr, route: &str, field: &str, value: &str) -> Result<String, String> {
    let form = format!("{field}={}", value.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>());
    let headers = format!("Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {}", form.len());
    exchange(address, &format!("POST {route} HTTP/1.0\r\n{headers}\r\n\r\n{form}"))
}

/// The body of a successful reply.
pub(super) fn get(address: SocketAddr, route: &str) -> Result<String, String> {
    exchange(address, &format!("GET {route} HTTP/1.0\r\n\r\n"))
}

fn exchange(address: SocketAddr, request: &str) -> Result<String, String> {
    let mut reply = String::new();
    TcpStream::connect(address)
        .and_then(|mut stream| {
            stream.set_read_timeout(Some(PATIENCE))?;
            stream.write_all(request.as_bytes())?;
            stream.read_to_string(&mut reply)
        })
        .map_err(|error| error.to_string())?;
    match reply.split_once("\r\n\r\n") {
        Some((head, body)) if head.get(9..12) == Some("200") => Ok(body.to_owned()),
        _ => Err(reply),
    }
}

/// A running program, killed on drop.
pub(super) struct Daemon {
    process: Child,
    log: PathBuf,
}

impl Daemon {
    /// Takes a command from [`program`].
    pub(super) fn start(command: &mut Command) -> Self {
        let log = command.get_current_dir().unwrap().join(command.get_program()).with_extension("log");
        let file = File::create(&log).unwrap();
        let process = command.stdout(file.try_clone().unwrap()).stderr(file).spawn();
        Self { process: process.unwrap_or_else(|error| missing(command, &error)), log }
    }

    pub(super) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Tries `probe` until it succeeds, for as long as the program lives.
    pub(super) fn until<T>(&mut self, mut probe: impl FnMut(&Self) -> Result<T, String>) -> T {
        let began = Instant::now();
        loop {
            match probe(self) {
                Ok(value) => return value,
                Err(cause) => {
                    let is_running = self.process.try_wait().unwrap().is_none();
                    assert!(is_running && began.elapsed() < PATIENCE, "{cause}\nThe log is:\n{}", self.log());
                }
            }
            std::thread::sleep(POLL);
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
