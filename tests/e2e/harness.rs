//! Starting the binary, and watching it without guessing at time.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use waypost_client::glam::{Vec3, vec3};
use waypost_client::{Client, Code, Error, api};

/// Reached only when a test is about to fail.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

/// A room, a room reached round a wall, and a sealed cell at (9, 1).
pub(crate) const ROOMS: &str = "
    ....@...@..
    ....@...@..
    ....@...@@@
    ....@......
    ...........
";

/// A Moving AI map from a drawing.
pub(crate) fn grid(drawing: &str) -> Vec<u8> {
    let rows: Vec<_> = drawing.split_whitespace().collect();
    format!("type octile\nheight {}\nwidth {}\nmap\n{}\n", rows.len(), rows[0].len(), rows.join("\n")).into_bytes()
}

/// A square map of scattered posts, on which long searches are slow.
pub(crate) fn thicket(side: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut cell = |x: usize, z: usize| if x % 2 == 1 && z % 2 == 1 && rng.bool() { '@' } else { '.' };
    grid(&(0..side).map(|z| (0..side).map(|x| cell(x, z)).collect::<String>() + "\n").collect::<String>())
}

/// The centre of a cell of a drawn map.
pub(crate) fn cell(column: u16, row: u16) -> Vec3 {
    vec3(f32::from(column) + 0.5, 0.0, f32::from(row) + 0.5)
}

pub(crate) fn sphere(center: Vec3, radius: f32, cost: Option<f32>) -> api::Filter {
    let shape = api::avoid::Shape::Sphere(api::Sphere { center: Some(center.into()), radius });
    api::Filter { avoid: vec![api::Avoid { shape: Some(shape), cost }], ..Default::default() }
}

#[track_caller]
pub(crate) fn assert_near(actual: f32, expected: f32, tolerance: f32) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

/// Checks an error's code and reason, and that its message holds `words`.
#[track_caller]
pub(crate) fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, code: Code, reason: &str, words: &str) {
    let error = result.unwrap_err();
    assert_eq!((error.code(), error.reason()), (code, Some(reason)), "{error}");
    assert!(error.message().contains(words), "{error} does not say {words:?}");
}

/// The real game files.
pub(crate) fn real_data() -> PathBuf {
    std::env::var_os("WAYPOST_TEST_DATA").expect("WAYPOST_TEST_DATA names the data folder").into()
}

/// A temporary data folder.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new<Name: AsRef<str>, Bytes: AsRef<[u8]>>(files: impl IntoIterator<Item = (Name, Bytes)>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.into_iter().for_each(|(name, bytes)| folder.write(name.as_ref(), bytes));
        folder
    }

    pub(crate) fn rooms() -> Self {
        Self::new([("rooms.map", grid(ROOMS))])
    }

    /// Adds a `waypost.toml`.
    pub(crate) fn with_settings(self, settings: &str) -> Self {
        self.write("waypost.toml", settings);
        self
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Starts a server that keeps this folder.
    pub(crate) fn serve(self) -> Server {
        let mut server = Server::on(self.path());
        server.folder = Some(self);
        server
    }
}

/// The binary, free of the caller's own `WAYPOST_*` variables.
pub(crate) fn bare_waypost() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_waypost"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("WAYPOST_")) {
        command.env_remove(name);
    }
    command
}

/// `waypost serve`, on ephemeral ports.
pub(crate) fn waypost() -> Command {
    let mut command = bare_waypost();
    command.args(["serve", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]).stdin(Stdio::null());
    command
}

#[derive(Default)]
struct Log {
    /// `None` marks the end.
    lines: Mutex<Vec<Option<Value>>>,
    grown: Condvar,
}

/// A running server, killed on drop.
pub(crate) struct Server {
    process: Child,
    log: Arc<Log>,
    folder: Option<Folder>,
    pub(crate) address: String,
    pub(crate) admin: String,
}

impl Server {
    pub(crate) fn demo() -> Self {
        Self::start(&mut waypost())
    }

    pub(crate) fn on(data: &Path) -> Self {
        Self::start(waypost().arg("--data").arg(data))
    }

    /// Returns once the server is ready.
    pub(crate) fn start(command: &mut Command) -> Self {
        let server = Self::spawn(command);
        server.logged("ready");
        server
    }

    /// Returns once the server is listening.
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let mut process =
            command.args(["--log-format", "json"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (log, stderr) = (Arc::<Log>::default(), BufReader::new(process.stderr.take().unwrap()));
        let written = log.clone();
        std::thread::spawn(move || {
            let lines = stderr.lines().map_while(Result::ok);
            for line in lines.map(|line| Some(serde_json::from_str(&line).unwrap_or(Value::String(line)))).chain([None])
            {
                written.lines.lock().unwrap().push(line);
                written.grown.notify_all();
            }
        });
        let mut server = Self { process, log, folder: None, address: String::new(), admin: String::new() };
        let listening = server.logged("listening");
        server.address = listening["grpc"].as_str().unwrap().to_owned();
        server.admin = listening["admin"].as_str().unwrap().to_owned();
        server
    }

    /// A client that does not retry, so that each call is seen once.
    pub(crate) fn client(&self) -> Client {
        Client::builder([&self.address]).attempts(1).deadline(PATIENCE).build().unwrap()
    }

    pub(crate) fn folder(&self) -> &Folder {
        self.folder.as_ref().unwrap()
    }

    pub(crate) fn stdout(&mut self) -> impl BufRead + use<> {
        BufReader::new(self.process.stdout.take().unwrap())
    }

    /// Waits for a log line whose message starts with `message`.
    pub(crate) fn logged(&self, message: &str) -> Value {
        self.logged_where(|line| line["message"].as_str().is_some_and(|own| own.starts_with(message)))
    }

    pub(crate) fn logged_where(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        let waiting = |lines: &mut Vec<Option<Value>>| !lines.iter().any(|line| line.as_ref().is_none_or(&wanted));
        let lines =
            self.log.grown.wait_timeout_while(self.log.lines.lock().unwrap(), PATIENCE, waiting).unwrap().0.clone();
        let found = lines.iter().flatten().find(|line| wanted(line));
        found.unwrap_or_else(|| panic!("the line never came; the log is {lines:#?}")).clone()
    }

    /// Everything logged so far.
    pub(crate) fn log(&self) -> String {
        self.log.lines.lock().unwrap().iter().flatten().map(|line| format!("{line}\n")).collect()
    }

    /// The status and body of a GET on the admin port.
    pub(crate) fn get(&self, route: &str, token: Option<&str>) -> (u16, String) {
        let authorization = token.map(|token| format!("Authorization: Bearer {token}\r\n")).unwrap_or_default();
        self.http(&format!("GET {route} HTTP/1.0\r\n{authorization}\r\n"))
    }

    /// A call through the viewer's bridge. `kind` is the body's content type.
    pub(crate) fn post(&self, method: &str, token: &str, kind: &str, body: &str) -> (u16, String) {
        let headers =
            format!("Authorization: Bearer {token}\r\nContent-Type: {kind}\r\nContent-Length: {}", body.len());
        self.http(&format!("POST /viewer/call/{method} HTTP/1.0\r\n{headers}\r\n\r\n{body}"))
    }

    pub(crate) fn http(&self, request: &str) -> (u16, String) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.admin).unwrap(), Vec::new());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_end(&mut reply).unwrap();
        let reply = String::from_utf8_lossy(&reply);
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    /// The sum of the series of `name` that have all of `labels`, each written `key="value"`.
    pub(crate) fn metric(&self, name: &str, labels: &[&str]) -> f64 {
        let page = self.get("/metrics", None).1;
        let series = page.lines().filter(|line| line.split(['{', ' ']).next() == Some(name));
        let matching = series.filter(|line| labels.iter().all(|label| line.contains(label)));
        matching.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    /// Scrapes until a metric has `value`. A call is counted a moment after its reply is sent.
    pub(crate) async fn metric_reaches(&self, name: &str, labels: &[&str], value: f64) {
        let began = std::time::Instant::now();
        loop {
            let now = self.metric(name, labels);
            if now == value {
                return;
            }
            assert!(began.elapsed() < PATIENCE / 4, "{name}{labels:?} is {now}, not {value}");
            tokio::task::yield_now().await;
        }
    }

    /// From here on, an allocation past `bytes` of address space ends the process.
    #[cfg(target_os = "linux")]
    pub(crate) fn cap_memory(&self, bytes: u64) {
        use rustix::process::{Pid, Resource, Rlimit, prlimit};
        let cap = Rlimit { current: Some(bytes), maximum: Some(bytes) };
        prlimit(Some(Pid::from_child(&self.process)), Resource::As, cap).unwrap();
    }

    /// The most that has been resident.
    #[cfg(target_os = "linux")]
    pub(crate) fn peak_bytes(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()).unwrap();
        peak.parse::<u64>().unwrap() << 10
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.process), signal).unwrap();
    }

    /// Waits for the process to end, without holding up the test's runtime.
    pub(crate) async fn exit_status(mut self) -> ExitStatus {
        let ended = move || {
            let open = |lines: &mut Vec<Option<Value>>| lines.last() != Some(&None);
            let waited = self.log.grown.wait_timeout_while(self.log.lines.lock().unwrap(), PATIENCE, open).unwrap().1;
            assert!(!waited.timed_out(), "the server is still running");
            self.process.wait().unwrap()
        };
        tokio::task::spawn_blocking(ended).await.unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub(crate) async fn get_map(client: &Client, map: &str) -> Result<api::MapInfo, Error> {
    Ok(client.call(api::GetMapRequest { map: map.into() }).await?.map.unwrap())
}

pub(crate) async fn list_maps(client: &Client) -> api::ListMapsResponse {
    client.call(api::ListMapsRequest::default()).await.unwrap()
}
