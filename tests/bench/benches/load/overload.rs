//! Calls that arrive on a schedule, whether or not the server keeps up.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::task::JoinSet;
use tokio::time::{interval, sleep_until};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};
use waypost_bench::grpc::{self, Connection, Rate, Server};
use waypost_bench::{at_least, at_most, data};
use waypost_client::api::{ComputeDistancesRequest, FindPathRequest, PathOutcome};
use waypost_client::{Client, Code};

use crate::MAP;

const ROUNDS: usize = 6;
const FLOOD: Duration = Duration::from_secs(5);
const DEADLINE: Duration = Duration::from_millis(500);
const TARGETS: usize = 200;

fn percentile(times: &mut [Duration], share: f64) -> f64 {
    times.sort();
    times[((times.len() - 1) as f64 * share) as usize].as_secs_f64() * 1e3
}

/// Times a call that must succeed, fifty times a second, during a flood.
async fn probe(times: &mut Vec<Duration>, call: impl AsyncFn()) {
    let (began, mut pace) = (Instant::now(), interval(Duration::from_millis(20)));
    while began.elapsed() < FLOOD {
        pace.tick().await;
        let sent = Instant::now();
        call().await;
        times.push(sent.elapsed());
    }
}

/// Sends calls at a fixed rate. Returns the rate that it kept, each call's end, and the time until the last.
async fn flood(
    client: &Client,
    rate: f64,
    request: impl Fn(usize) -> ComputeDistancesRequest,
) -> (f64, Vec<Option<Code>>, Duration) {
    let (began, mut calls) = (Instant::now(), JoinSet::new());
    for number in 0..(rate * FLOOD.as_secs_f64()) as usize {
        sleep_until((began + Duration::from_secs_f64(number as f64 / rate)).into()).await;
        let (client, request) = (client.with_deadline(DEADLINE), request(number));
        calls.spawn(async move { client.call(request).await.err().map(|error| error.code()) });
    }
    (calls.len() as f64 / began.elapsed().as_secs_f64(), calls.join_all().await, began.elapsed())
}

/// Expensive calls at five times the rate that the server can answer them.
pub async fn overload() {
    let server = Server::waypost(&data("movingai"), &[]);
    server.index(MAP).await;
    let (client, connection, queries) = (server.client(), Connection::to(&server).await, grpc::scenario(MAP));
    let matrix = |number: usize| ComputeDistancesRequest {
        map: MAP.into(),
        sources: queries[number % 64].0.start.into_iter().collect(),
        targets: queries[..TARGETS].iter().filter_map(|(query, _)| query.goal).collect(),
        ..Default::default()
    };
    let answered = async |number| client.call(matrix(number)).await.expect("an answer").rows.len();
    let check_health = async || {
        let reply: HealthCheckResponse =
            connection.call("/grpc.health.v1.Health/Check", HealthCheckRequest::default()).await;
        assert_eq!(reply.status(), ServingStatus::Serving);
    };
    let find_path = async || drop(client.find_path(queries[0].0.clone()).await.expect("a cheap call is answered"));

    // The peak and the flood take turns, so that a change in the machine's speed falls on both.
    let (mut health, mut cheap, mut ends, mut memory) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut peak, mut offered, mut seconds) = (0.0, 0.0, 0.0);
    for _ in 0..ROUNDS {
        let now = Rate::of(&server, 4, Duration::from_secs(2), &answered).await.per_second;
        let ((rate, ended, took), (), ()) = tokio::join!(
            flood(&client, 5.0 * now, &matrix),
            probe(&mut health, &check_health),
            probe(&mut cheap, &find_path)
        );
        (peak, offered, seconds) =
            (peak + now / ROUNDS as f64, offered + rate / ROUNDS as f64, seconds + took.as_secs_f64());
        ends.extend(ended);
        memory.push(server.memory().resident);
    }

    let [useful, shed, late] = [None, Some(Code::ResourceExhausted), Some(Code::DeadlineExceeded)]
        .map(|code| ends.iter().filter(|&&end| end == code).count());
    println!("peak {peak:.0} calls a second; of {} sent, {useful} answered, {shed} shed, {late} late", ends.len());
    println!("memory {memory:.1?} MB; a path takes {:.1} ms at the 99th percentile", percentile(&mut cheap, 0.99));
    at_least("offered load over the peak", offered / peak, 4.95);
    at_least("useful throughput over the peak", useful as f64 / seconds / peak, 0.8);
    at_most("memory after the last flood over after the first", memory[ROUNDS - 1] / memory[0], 1.1);
    at_most("the slowest health check, in ms", percentile(&mut health, 1.0), 1000.0);
}

/// A thousand bots on `world`, each with its own connection, each asking for a path twice a second.
pub async fn bots() {
    const BOTS: u32 = 1000;
    const SPAN: Duration = Duration::from_secs(12);
    const PACE: Duration = Duration::from_millis(500);
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).maximum;
    let _ = rustix::process::setrlimit(
        rustix::process::Resource::Nofile,
        rustix::process::Rlimit { current: limit, maximum: limit },
    );
    let server = Server::waypost(&data("perfect-world"), &[]);
    server.index("world").await;
    let home = glam::vec3(1795.7, 220.0, 532.9);
    let places = server.client().random_points("world", home, 500.0, 10_000).await.expect("points").points;
    let (idle, began) = (server.memory().resident, Instant::now());

    let bot = async |number: u32| {
        let (client, mut times) = (server.client(), Vec::new());
        for turn in 0..SPAN.div_duration_f32(PACE) as u32 {
            let due = began + PACE * turn + PACE * number / BOTS;
            sleep_until(due.into()).await;
            let [start, goal] = [0, 1].map(|end| places[(number * 7 + turn + end) as usize % places.len()]);
            let (sent, path) = (Instant::now(), client.find_path(FindPathRequest::new("world", start, goal)).await);
            assert_eq!(path.expect("an answer").outcome, PathOutcome::Complete);
            times.push(sent.elapsed());
        }
        (times, client)
    };
    let used = server.processor_time();
    let (times, _open): (Vec<_>, Vec<_>) = join_all((0..BOTS).map(bot)).await.into_iter().unzip();
    let (mut times, busy) = (times.concat(), (server.processor_time() - used).div_duration_f64(began.elapsed()));
    let (median, slow) = (percentile(&mut times, 0.5), percentile(&mut times, 0.99));
    println!(
        "{} paths: {median:.2} ms at the median, {slow:.2} ms at the 99th percentile, on {:.0} % of a core",
        times.len(),
        busy * 100.0
    );
    println!("memory {idle:.0} MB idle, {:.0} MB with the bots connected", server.memory().resident);
}
