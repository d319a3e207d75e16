//! What the benchmarks share: the data folder, a clock, memory readings and targets.
//!
//! Run one with `WAYPOST_TEST_DATA=<folder> cargo bench -p waypost-bench --bench <name>`.

#[cfg(feature = "recast")]
pub mod detour;
#[cfg(feature = "grpc")]
pub mod grpc;
pub mod maps;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// The server's allocator, for the engine and for the peers that are written in Rust.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A path in the data folder. Expected answers lie beside it, in `../cases`.
pub fn data(relative: &str) -> PathBuf {
    let root = std::env::var_os("WAYPOST_TEST_DATA").expect("WAYPOST_TEST_DATA names the data folder");
    PathBuf::from(root).join(relative)
}

/// The bytes of a file in the data folder.
pub fn read(relative: &str) -> Vec<u8> {
    std::fs::read(data(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
}

/// The rows of a table of cases. A field that is no number is NaN.
pub fn table(name: &str) -> Vec<Vec<f64>> {
    let text = String::from_utf8(read(&format!("../cases/{name}"))).expect("the cases are text");
    text.lines().skip(1).map(|row| row.split('\t').map(|field| field.parse().unwrap_or(f64::NAN)).collect()).collect()
}

/// Whether the command line asks for the part called `name`. With no names, it asks for all.
pub fn wanted(name: &str) -> bool {
    let mut names = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).peekable();
    names.peek().is_none() || names.any(|asked| asked == name)
}

/// Runs `work` and returns the processor time that this thread spent on it, which other load hardly changes.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).expect("processor time is positive");
    let began = now();
    let result = std::hint::black_box(work());
    (result, now() - began)
}

/// Mean microseconds for `work` on one of `items`: the best of `passes` passes over all of them.
pub fn mean_micros<Item, T>(items: &[Item], passes: usize, mut work: impl FnMut(&Item) -> T) -> f64 {
    let pass = |_| timed(|| items.iter().for_each(|item| drop(std::hint::black_box(work(item))))).1;
    (0..passes).map(pass).min().unwrap_or_default().as_secs_f64() * 1e6 / items.len() as f64
}

/// The mean that suits ratios.
pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// The resident memory of a process, in megabytes.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// At this moment.
    pub resident: f64,
    /// The most since it started.
    pub peak: f64,
}

impl Memory {
    /// Reads it from Linux's `/proc`.
    pub fn of(process: u32) -> Self {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).expect("the process is running");
        let megabytes = |key: &str| {
            let value = status.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next());
            value.and_then(|kibibytes| kibibytes.parse::<f64>().ok()).expect("a memory figure") * 1024.0 / 1e6
        };
        Self { resident: megabytes("VmRSS:"), peak: megabytes("VmHWM:") }
    }
}

/// Prints a figure beside the least that it should be.
pub fn at_least(what: &str, value: f64, target: f64) {
    println!("{} {what}: {value:.3} (at least {target})", verdict(value >= target));
}

/// Prints a figure beside the most that it should be.
pub fn at_most(what: &str, value: f64, target: f64) {
    println!("{} {what}: {value:.3} (at most {target})", verdict(value <= target));
}

fn verdict(met: bool) -> &'static str {
    MISSED.fetch_or(!met, Ordering::Relaxed);
    if met { "met   " } else { "MISSED" }
}

static MISSED: AtomicBool = AtomicBool::new(false);

/// For the end of `main`: a failure if any target was missed.
pub fn exit_code() -> ExitCode {
    if MISSED.load(Ordering::Relaxed) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
