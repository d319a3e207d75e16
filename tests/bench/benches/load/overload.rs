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
use waypost_client::{Code, Error};

use crate::MAP;

const SPAN: Duration = Duration::from_secs(12);
const DEADLINE: Duration = Duration::from_millis(500);
const TARGETS: usize = 200;

fn percentile(times: &mut [Duration], share: f64) -> f64 {
    times.sort();
    times[((times.len() - 1) as f64 * share) as usize].as_secs_f64() * 1e3
}

/// Times a call that must succeed, fifty times a second.
async fn probe(call: impl AsyncFn()) -> Vec<Duration> {
    let (began, mut pace, mut times) = (Instant::now(), interval(Duration::from_millis(20)), Vec::new());
    while began.elapsed() < SPAN {
        pace.tick().await;
        let sent = Instant::now();
        call().await;
        times.push(sent.elapsed());
    }
    times
}

/// Expensive calls at five times the rate that the server can answer them.
pub async fn overload() {
    let server = Server::waypost(&data("movingai"), &[]);
    server.index(MAP).await;
    let (client, queries) = (server.client(), grpc::scenario(MAP));
    let matrix = |number: usize| ComputeDistancesRequest {
        map: MAP.into(),
        sources: queries[number % 64].0.start.into_iter().collect(),
        targets: queries[..TARGETS].iter().filter_map(|(query, _)| query.goal).collect(),
        ..Default::default()
    };
    let answered = async |number| client.call(matrix(number)).await.expect("an answer").rows.len();
    let peak = Rate::of(&server, 4, Duration::from_secs(4), answered).await.per_second;

    let flood = async {
        let (began, hurried, mut calls) = (Instant::now(), server.client().with_deadline(DEADLINE), JoinSet::new());
        for number in 0..(5.0 * peak * SPAN.as_secs_f64()) as usize {
            sleep_until((began + Duration::from_secs_f64(number as f64 / (5.0 * peak))).into()).await;
            let (client, request) = (hurried.clone(), matrix(number));
            calls.spawn(async move { client.call(request).await.map(drop) });
        }
        let offered = calls.len() as f64 / began.elapsed().as_secs_f64();
        (offered, calls.join_all().await, began.elapsed())
    };
    let memory = async {
        tokio::time::sleep(SPAN / 3).await;
        let early = server.memory().resident;
        tokio::time::sleep(SPAN * 2 / 3).await;
        (early, server.memory().resident)
    };
    let connection = Connection::to(&server).await;
    let health = probe(async || {
        let reply: HealthCheckResponse =
            connection.call("/grpc.health.v1.Health/Check", HealthCheckRequest::default()).await;
        assert_eq!(reply.status(), ServingStatus::Serving);
    });
    let cheap = probe(async || drop(client.find_path(queries[0].0.clone()).await.expect("a cheap call is answered")));
    let ((offered, results, took), (early, late), mut health, mut cheap) = tokio::join!(flood, memory, health, cheap);

    let count = |code| results.iter().filter(|result| result.as_ref().err().map(Error::code) == code).count();
    let (useful, shed, late_calls) =
        (count(None), count(Some(Code::ResourceExhausted)), count(Some(Code::DeadlineExceeded)));
    println!(
        "peak {peak:.0} calls a second; of {} sent, {useful} answered, {shed} shed, {late_calls} late",
        results.len()
    );
    println!(
        "memory {early:.1} MB, then {late:.1} MB; a path takes {:.1} ms at the 99th percentile",
        percentile(&mut cheap, 0.99)
    );
    at_least("offered load over the peak", offered / peak, 4.95);
    at_least("useful throughput over the peak", useful as f64 / took.as_secs_f64() / peak, 0.8);
    at_most("memory at the end over a third of the way in", late / early, 1.1);
    at_most("the slowest health check, in ms", percentile(&mut health, 1.0), 1000.0);
}

/// A thousand bots on `world`, each with its own connection, each asking for a path twice a second.
pub async fn bots() {
    const BOTS: u32 = 1000;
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
