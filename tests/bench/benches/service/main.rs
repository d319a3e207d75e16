//! What the service adds to the engine: calls through gRPC, beside a bare echo and the engine alone.
//!
//! The parts are `unary`, `batch` and `world`.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use glam::vec3;
use waypost_bench::grpc::{self, Connection, Echo, Rate, Server};
use waypost_bench::{at_least, at_most, data, mean_micros, read, wanted};
use waypost_client::api::{self, FindPathRequest, FindPathResponse, PathOutcome, path_result};
use waypost_engine::budget::Budget;
use waypost_engine::query::{PathQuery, find_path};
use waypost_engine::space::{Filter, Space};

const MAP: &str = "TheFrozenSea";
/// Rivals take turns, and the best round of each counts.
const ROUNDS: usize = 3;
const ROUND: Duration = Duration::from_secs(2);
/// The longest path that counts as short, in cells.
const SHORT: f32 = 64.0;

fn main() -> std::process::ExitCode {
    grpc::serve_echo_if_asked();
    grpc::as_caller(async {
        if wanted("unary") {
            unary().await;
        }
        if wanted("batch") {
            batch().await;
        }
        if wanted("world") {
            world().await;
        }
    });
    waypost_bench::exit_code()
}

async fn indexed_server() -> Server {
    let server = Server::waypost(&data("movingai"), &[]);
    server.index(MAP).await;
    server
}

fn check(path: &FindPathResponse, optimal: f32) {
    assert!(path.outcome() == PathOutcome::Complete && path.length <= optimal + 0.02, "{path:?} is over {optimal}");
}

fn print(what: &str, Rate { per_second, per_server_second }: Rate) {
    println!("{what}: {per_second:.0} a second, {:.2} us of the server's time each", 1e6 / per_server_second);
}

async fn unary() {
    let (echo, server) = (Echo::start().await, indexed_server().await);
    let connection = Connection::to(&server).await;
    let queries: Vec<_> = grpc::scenario(MAP).into_iter().filter(|&(_, length)| length <= SHORT).collect();
    let call = async |number: usize| {
        let (query, optimal) = &queries[number % queries.len()];
        check(&connection.call("/waypost.v1.NavigationService/FindPath", query.clone()).await, *optimal);
        1
    };
    let (mut bare, mut ours) = (Rate::default(), Rate::default());
    for _ in 0..ROUNDS {
        bare = bare.best(echo.rate(ROUND).await);
        ours = ours.best(Rate::of(&server, Echo::CALLERS, ROUND, &call).await);
    }
    print("bare echo", bare);
    print("short FindPath", ours);
    println!("one at a time: {:.0} us a round trip", 1e6 / Rate::of(&server, 1, ROUND, &call).await.per_second);
    at_least("short paths over the echo, in calls a second", ours.per_second / bare.per_second, 0.7);
    println!("the same by the server's own time: {:.3}", ours.per_server_second / bare.per_server_second);
}

async fn batch() {
    let queries = grpc::scenario(MAP);
    let grid = waypost_formats::movingai::read(MAP, &read(&format!("movingai/{MAP}.map"))).expect("a sound map");
    grid.build_index(usize::MAX, &mut Budget::unlimited()).expect("no deadline");
    let point = |point: Option<api::Vec3>| glam::Vec3::from(point.unwrap_or_default()).as_dvec3();
    let direct: Vec<_> = queries
        .iter()
        .map(|(query, _)| PathQuery::new(point(query.start), point(query.goal), grid.default_snap()))
        .collect();

    let server = indexed_server().await;
    let (connection, batches) = (Connection::to(&server).await, queries.chunks(250).collect::<Vec<_>>());
    let call = async |number: usize| {
        let batch = batches[number % batches.len()];
        let request = api::FindPathsRequest { queries: batch.iter().map(|(query, _)| query.clone()).collect() };
        let reply: api::FindPathsResponse = connection.call("/waypost.v1.NavigationService/FindPaths", request).await;
        for (item, &(_, optimal)) in reply.results.iter().zip(batch) {
            let Some(path_result::Result::Path(path)) = &item.result else { panic!("{item:?}") };
            check(path, optimal);
        }
        reply.results.len()
    };
    let streamed = async |_| {
        let replies = server
            .client()
            .stream_paths(stream::iter((0..).zip(queries.clone()).map(|(id, (query, _))| (id, query))))
            .await;
        replies.expect("a stream").filter(|reply| std::future::ready(matches!(reply, Ok((_, Ok(_)))))).count().await
    };
    let (mut engine, mut batched) = (0.0_f64, Rate::default());
    for _ in 0..ROUNDS {
        let micros =
            mean_micros(&direct, 5, |query| find_path(&grid, query, &Filter::default(), &mut Budget::unlimited()));
        engine = engine.max(1e6 / micros);
        batched = batched.best(Rate::of(&server, 4, ROUND, &call).await);
    }
    println!("the engine alone: {engine:.0} a second");
    print("batches of 250", batched);
    print("streams", Rate::of(&server, 2, ROUND, streamed).await);
    at_least("batches over the engine", batched.per_second / engine, 0.6);
}

async fn world() {
    let began = Instant::now();
    let server = Server::waypost(&data(""), &[]);
    let across = FindPathRequest::new("world", vec3(2327.5, 0.0, -774.5), vec3(-3249.5, 0.0, -284.5));
    assert_eq!(server.client().find_path(across).await.expect("an answer").outcome, PathOutcome::Complete);
    at_most("seconds from a cold start to a path across world", began.elapsed().as_secs_f64(), 3.0);
    server.index("world").await;
    at_most("seconds until it is indexed", began.elapsed().as_secs_f64(), 20.0);
    at_most("megabytes resident", server.memory().resident, 600.0);
    at_most("megabytes at the peak", server.memory().peak, 1200.0);
}
