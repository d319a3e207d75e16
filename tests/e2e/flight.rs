//! Voxel maps and `StepFlight`.

use waypost_client::api::*;
use waypost_client::glam::{self, vec3};
use waypost_client::{Client, Code};

use crate::harness::*;

const WEST: glam::Vec3 = vec3(8.5, 32.5, 32.5);
const EAST: glam::Vec3 = vec3(56.5, 32.5, 32.5);
/// The hollow of the demo's largest rock, whose radius is 12.
const HOLLOW: glam::Vec3 = vec3(32.5, 32.5, 32.5);

fn take_off(from: glam::Vec3, to: glam::Vec3) -> FlightAgent {
    let state = FlightState { position: Some(from.into()), ..Default::default() };
    FlightAgent { state: Some(state), destination: Some(to.into()), ..Default::default() }
}

async fn step(client: &Client, map: &str, agents: Vec<FlightAgent>, steps: u32) -> Vec<FlownAgent> {
    let request =
        StepFlightRequest { map: map.into(), step_ms: Some(50), steps: Some(steps), agents, ..Default::default() };
    client.call(request).await.unwrap().agents
}

fn carry_on(flown: &FlownAgent) -> Vec<FlightAgent> {
    vec![FlightAgent { state: flown.state.clone(), ..Default::default() }]
}

#[tokio::test]
async fn an_agent_flies_round_a_rock_on_state_that_the_caller_carries() {
    let server = Server::demo();
    let client = server.client();
    let mut flown = step(&client, "asteroids", vec![take_off(WEST, EAST)], 0).await.remove(0);
    assert!(flown.status() == FlightStatus::Moving && flown.remaining_distance > 52.0, "{flown:?}");
    for _ in 0..20 {
        flown = step(&client, "asteroids", carry_on(&flown), 25).await.remove(0);
        assert!(flown.samples.iter().all(|sample| HOLLOW.distance(sample.path_position.unwrap().into()) > 11.0));
    }
    assert_eq!(flown.status(), FlightStatus::Idle);
    assert!(EAST.distance(flown.state.unwrap().path_position.unwrap().into()) <= 1.01);
}

#[tokio::test]
async fn each_agent_fails_alone() {
    let server = Server::demo();
    let client = server.client();
    let tuning = Some(FlightTuning { speed: Some(-1.0), ..Default::default() });
    let agents = vec![
        take_off(WEST, HOLLOW),
        FlightAgent { tuning, ..take_off(WEST, EAST) },
        FlightAgent::default(),
        take_off(WEST, EAST),
    ];
    let [sealed, too_slow, stateless, fine] = step(&client, "asteroids", agents, 1).await.try_into().unwrap();
    assert_eq!((sealed.status(), sealed.failure()), (FlightStatus::Failed, PathOutcome::Unreachable));
    assert!(too_slow.error.unwrap().message.starts_with("tuning.speed"));
    assert!(stateless.error.unwrap().message.starts_with("state"));
    assert_eq!(fine.status(), FlightStatus::Moving);

    let request =
        StepFlightRequest { map: "asteroids".into(), agents: vec![take_off(WEST, EAST); 2], ..Default::default() };
    let endless = StepFlightRequest { steps: Some(25_001), ..request.clone() };
    assert_refused(client.call(endless).await, Code::InvalidArgument, "OVER_LIMIT", "steps");
    let grounded = StepFlightRequest { map: "maze".into(), ..request };
    assert_refused(client.call(grounded).await, Code::FailedPrecondition, "MODE_UNAVAILABLE", "maze");
}

#[tokio::test]
async fn a_flight_is_planned_again_when_the_map_changes() {
    let server = Folder::new([("sky.3dmap", "voxel 40 9 9\n")]).serve();
    let client = server.client();
    let flown = step(&client, "sky", vec![take_off(vec3(1.5, 4.5, 4.5), vec3(38.5, 4.5, 4.5))], 1).await.remove(0);
    assert_eq!(flown.state.as_ref().unwrap().path.len(), 2);
    server.folder().write("sky.3dmap", "voxel 40 9 9\n20 4 4\n");
    client.call(ReloadMapsRequest::default()).await.unwrap();
    let state = step(&client, "sky", carry_on(&flown), 1).await.remove(0).state.unwrap();
    assert!(state.path.len() > 2 && state.map_version != flown.state.unwrap().map_version);
}

#[tokio::test]
async fn a_map_of_several_grids_has_free_space_between_and_around_them() {
    let wall: String = (0..16).map(|voxel| format!("0 {} {}\n", voxel % 4, voxel / 4)).collect();
    let settings =
        "[maps.pair]\ngrids = [{ path = 'wall.3dmap' }, { path = 'wall.3dmap', origin = [20, 0, 0], voxel_size = 2 }]";
    let server = Folder::new([("wall.3dmap", format!("voxel 1 4 4\n{wall}"))]).with_settings(settings).serve();
    let client = server.client();
    let (start, goal) = (vec3(-5.0, 2.0, 2.0), vec3(30.0, 2.0, 2.0));
    let path = client.find_path(FindPathRequest::new("pair", start, goal)).await.unwrap();
    assert!(path.outcome == PathOutcome::Complete && (35.3..38.0).contains(&path.length), "{path:?}");
    assert_near(
        client.raycast("pair", vec3(10.0, 6.0, 6.0), goal.with_y(6.0)).await.unwrap().unwrap().point.x,
        20.0,
        0.05,
    );
    // On its own, the grid is surrounded by solid space.
    assert_eq!(
        client.find_path(FindPathRequest::new("wall", start, goal)).await.unwrap().outcome,
        PathOutcome::StartOffMap
    );
}

#[tokio::test]
async fn an_agent_radius_closes_narrow_gaps_and_a_huge_map_is_refused() {
    let holed: String =
        (0..81).filter(|&voxel| voxel != 40).map(|voxel| format!("10 {} {}\n", voxel % 9, voxel / 9)).collect();
    let holed = format!("voxel 21 9 9\n{holed}");
    let files = [("thin.3dmap", &*holed), ("fat.3dmap", &holed), ("huge.3dmap", "voxel 100000 100000 100000\n")];
    let server = Folder::new(files).with_settings("maps.fat.agent_radius = 1").serve();
    let client = server.client();
    let through =
        async |map| client.find_path(FindPathRequest::new(map, vec3(4.5, 4.5, 4.5), vec3(16.5, 4.5, 4.5))).await;
    assert_eq!(through("thin").await.unwrap().outcome, PathOutcome::Complete);
    assert_eq!(through("fat").await.unwrap().outcome, PathOutcome::Unreachable);
    assert_refused(through("huge").await, Code::FailedPrecondition, "DATA_BROKEN", "huge.3dmap");
}
