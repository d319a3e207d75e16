//! `waypost bench`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use clap::{Args, value_parser};
use hdrhistogram::Histogram;
use serde_json::json;
use tokio::task::JoinSet;
use waypost_client::api::{self, FindPathRequest, Vec3};
use waypost_client::{Client, Error, Path};

use super::source::{self, Credentials};
use super::{Answer, words};

const PLACES: u32 = 1_000;
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Args)]
pub(super) struct Options {
    /// The map to find paths on, between random points that are joined to its example start
    map: String,
    /// The server to load
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:50051")]
    server: String,
    /// How long to go on
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..=3600))]
    seconds: u32,
    /// Calls to keep in flight. Each is sent when the last is answered
    #[arg(long, value_name = "COUNT", default_value_t = 16, value_parser = value_parser!(u32).range(1..=10_000))]
    callers: u32,
    /// Queries in a call; more than 1 uses FindPaths
    #[arg(long, value_name = "COUNT", default_value_t = 1, value_parser = value_parser!(u32).range(1..=10_000))]
    batch: u32,
    /// Keep the points this near the example start [default: the whole map]
    #[arg(long, value_name = "UNITS")]
    radius: Option<f32>,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    credentials: Credentials,
}

#[derive(Default)]
struct Tally {
    outcomes: BTreeMap<String, u64>,
    errors: BTreeMap<String, u64>,
}

/// Shared by the callers. Latencies are in microseconds.
type Results = Arc<parking_lot::Mutex<(Histogram<u64>, Tally)>>;

pub(super) async fn run(options: &Options) -> anyhow::Result<Answer> {
    // A retry would hide the overload that is being looked for.
    let client = options.credentials.client_for(&options.server)?.attempts(1).build()?;
    let client = source::greet(client, &options.server).await?;
    let info = source::get_map(&client, &options.map).await?;
    let map = info.name;
    let center = info.example_start;
    let radius = options.radius;
    let places = api::FindRandomPointsRequest {
        map: map.clone(),
        center,
        radius,
        count: PLACES,
        reachable: true,
        seed: Some(1),
        ..Default::default()
    };
    let places: Arc<[Vec3]> = client.call(places).await?.points.into();
    ensure!(!places.is_empty(), "no points were found on {map}");

    let results = Results::new((Histogram::new(3)?, Tally::default()).into());
    let began = Instant::now();
    let mut callers = JoinSet::new();
    let until = began + Duration::from_secs(options.seconds.into());
    for number in 0..options.callers {
        let map = map.clone();
        let places = places.clone();
        let batch = options.batch;
        let mut rng = fastrand::Rng::with_seed(number.into());
        let mut place = move || rng.choice(places.iter().copied());
        let queries = move || {
            (0..batch)
                .map(|_| FindPathRequest { map: map.clone(), start: place(), goal: place(), ..Default::default() })
                .collect()
        };
        callers.spawn(call_until(client.with_deadline(DEADLINE), queries, until, results.clone()));
    }
    callers.join_all().await;

    let seconds = began.elapsed().as_secs_f64();
    let (micros, Tally { outcomes, errors }) = &*results.lock();
    let calls = micros.len();
    let answered = outcomes.values().sum::<u64>();
    let latency = [("p50", 0.5), ("p90", 0.9), ("p99", 0.99), ("p99.9", 0.999), ("max", 1.0)]
        .map(|(name, share)| (name, micros.value_at_quantile(share) as f64 / 1e3));
    let mut text = format!("{calls} calls in {seconds:.1} s: {:.0} paths a second\n", answered as f64 / seconds);
    writeln!(text, "latency of a call: {}", latency.map(|(name, ms)| format!("{name} {ms:.2} ms")).join(", "))?;
    for (name, count) in outcomes.iter().chain(errors) {
        writeln!(text, "{count:>10} {name}")?;
    }
    if !info.indexed {
        text += "the map was not yet indexed at the start, so run it again\n";
    }
    let json = json!({
        "calls": calls, "seconds": seconds, "paths_per_second": answered as f64 / seconds,
        "latency_ms": BTreeMap::from(latency), "outcomes": outcomes, "errors": errors, "indexed": info.indexed,
    });
    Ok(Answer { is_yes: errors.is_empty(), text, json })
}

async fn call_until(
    client: Client,
    mut queries: impl FnMut() -> Vec<FindPathRequest>,
    until: Instant,
    results: Results,
) {
    while Instant::now() < until {
        let queries = queries();
        let sent = Instant::now();
        let paths: Vec<Result<Path, Error>> = match <[_; 1]>::try_from(queries) {
            Ok([only]) => vec![client.find_path(only).await],
            Err(batch) => client.find_paths(batch).await.unwrap_or_else(|error| vec![Err(error)]),
        };
        let (micros, tally) = &mut *results.lock();
        let _ = micros.record(sent.elapsed().as_micros() as u64);
        for path in paths {
            let count = match path {
                Ok(path) => tally.outcomes.entry(words(path.outcome.as_str_name(), "PATH_OUTCOME_")),
                Err(error) => {
                    tally.errors.entry(error.reason().map_or_else(|| format!("{:?}", error.code()), str::to_owned))
                }
            };
            *count.or_default() += 1;
        }
    }
}
