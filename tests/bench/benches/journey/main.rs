//! Journeys and zones through gRPC, beside plain paths on the same server, and how far journeys get.
//!
//! The parts are `journeys`, `zone` and `reach`, for which `WAYPOST_MMAPS` names the `mmaps` of a whole classic server
//! folder, and `trips`.

mod reach;

use std::path::Path;
use std::time::Instant;

use glam::{Vec3, vec3};
use waypost_bench::grpc::{self, Server};
use waypost_bench::{at_most, data, geometric_mean, wanted};
use waypost_client::api::{self, FindPathRequest, PathOutcome, PlanJourneyRequest};
use waypost_client::{Client, Request};

const STORMWIND: Vec3 = vec3(-8833.4, 628.6, 94.0);
const ORGRIMMAR: Vec3 = vec3(1677.6, -4315.7, 61.2);
const PAIRS: usize = 100;
const PASSES: usize = 3;
const SPHERES: u32 = 20_000;

fn main() -> std::process::ExitCode {
    grpc::as_caller(async {
        if ["journeys", "zone", "reach"].into_iter().any(wanted) {
            classic().await;
        }
        if wanted("trips") {
            reach::trips().await;
        }
    });
    waypost_bench::exit_code()
}

async fn classic() {
    let mmaps = std::env::var_os("WAYPOST_MMAPS").expect("WAYPOST_MMAPS names a folder of mmaps");
    let (root, own) = (Path::new(&mmaps).parent().expect("a server folder"), tempfile::tempdir().expect("a folder"));
    std::os::unix::fs::symlink(data("../samples/links"), own.path().join("links")).expect("a link");
    let server = Server::waypost(root, &["--data", &own.path().to_string_lossy(), "--cache-mib", "4096"]);
    for map in ["0", "1"] {
        server.index(map).await;
    }
    let client = server.client();
    let (east, west) = (points(&client, "0", STORMWIND, 10_000).await, points(&client, "1", ORGRIMMAR, 1000).await);
    let far = east.iter().zip(east.iter().rev()).filter(|(start, goal)| start.distance(**goal) > 6000.0);
    let crossings: Vec<_> = far.take(PAIRS).map(|(&start, &goal)| FindPathRequest::new("0", start, goal)).collect();

    if wanted("journeys") {
        let journey = |(&start, &goal)| PlanJourneyRequest::new(("0", start), ("1", goal));
        let journeys: Vec<_> = east.iter().zip(&west).take(PAIRS).map(journey).collect();
        let first = micros(&client, &journeys[..1], 1, |reply| reply.outcome()).await[0];
        let ours = geometric_mean(&micros(&client, &journeys, PASSES, |reply| reply.outcome()).await);
        let crossing = geometric_mean(&micros(&client, &crossings, PASSES, |reply| reply.outcome()).await);
        println!("the first journey: {first:.0} us; a warm one: {ours:.0} us; a crossing: {crossing:.0} us");
        at_most("a warm journey over a crossing", ours / crossing, 10.0);
    }
    if wanted("reach") {
        reach::flight_points(&client, root).await;
    }
    if wanted("zone") {
        let spawns = points(&client, "0", STORMWIND, SPHERES).await;
        let spheres: String = spawns.iter().map(|at| format!("{{ center = {at}, radius = 20 }},\n")).collect();
        let settings = format!("[maps.0.zones.hostile]\ncost = 10\nspheres = [{spheres}]");
        std::fs::write(own.path().join("waypost.toml"), settings).expect("room on the disk");
        client.call(api::ReloadMapsRequest {}).await.expect("a reload");
        server.index("0").await;
        zone(&client, "crossings", &crossings).await;
        for (name, reach) in [("within 100", 100.0), ("within 1,000", 1000.0)] {
            let nearest_to_reach = |&start: &Vec3| {
                let goal = east
                    .iter()
                    .filter(|goal| goal.distance(start) < reach)
                    .max_by(|a, b| a.distance(start).total_cmp(&b.distance(start)));
                FindPathRequest::new("0", start, *goal.unwrap_or(&start))
            };
            zone(&client, name, &east.iter().take(PAIRS).map(nearest_to_reach).collect::<Vec<_>>()).await;
        }
    }
}

async fn zone(client: &Client, name: &str, plain: &[FindPathRequest]) {
    let filter = Some(api::Filter { zones: vec!["hostile".into()], ..Default::default() });
    let zoned: Vec<_> = plain.iter().map(|query| FindPathRequest { filter: filter.clone(), ..query.clone() }).collect();
    let without = geometric_mean(&micros(client, plain, PASSES, |reply| reply.outcome()).await);
    let with = geometric_mean(&micros(client, &zoned, PASSES, |reply| reply.outcome()).await);
    println!("{name}: {without:.0} us, and {with:.0} us with the zone");
    at_most("with the zone over without", with / without, 3.0);
}

/// Drawn evenly from the ground that can be reached from `center`.
async fn points(client: &Client, map: &str, center: Vec3, count: u32) -> Vec<Vec3> {
    let mut points = Vec::new();
    for seed in 0..u64::from(count).div_ceil(1000) {
        let request = api::FindRandomPointsRequest {
            map: map.into(),
            center: Some(center.into()),
            radius: Some(30_000.0),
            count: 1000,
            reachable: true,
            seed: Some(u64::from(count) + seed),
            ..Default::default()
        };
        points.extend(client.call(request).await.expect("points").points.into_iter().map(Vec3::from));
    }
    points
}

/// The round trip of each request, at its best over `passes`. Every answer must be complete.
async fn micros<R: Request>(
    client: &Client,
    requests: &[R],
    passes: usize,
    outcome: fn(&R::Response) -> PathOutcome,
) -> Vec<f64> {
    let mut best = vec![f64::INFINITY; requests.len()];
    for _ in 0..passes {
        for (request, best) in requests.iter().zip(&mut best) {
            let began = Instant::now();
            let reply = client.call(request.clone()).await.expect("an answer");
            *best = best.min(began.elapsed().as_secs_f64() * 1e6);
            assert_eq!(outcome(&reply), PathOutcome::Complete);
        }
    }
    best
}
