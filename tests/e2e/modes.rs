//! Flight, swimming and crossing water on a game's own files.

use waypost_client::Code;
use waypost_client::api::*;
use waypost_client::glam::{Vec3, vec3};

use crate::collision::{TERRAIN, warcraft};
use crate::harness::*;

fn query(map: &str, mode: TravelMode, start: Vec3, goal: Vec3) -> FindPathRequest {
    FindPathRequest { mode: mode.into(), ..FindPathRequest::new(map, start, goal) }
}

#[tokio::test]
async fn each_mode_keeps_to_its_own_medium() {
    let server = warcraft().serve();
    let client = server.client();
    let modes: Vec<_> = get_map(&client, "7").await.unwrap().modes().collect();
    assert_eq!(modes, [TravelMode::Ground, TravelMode::Flight, TravelMode::Swim, TravelMode::Amphibious]);

    // The fence is 10 high and 10 wide, on a bed at 5 under a surface at 10.
    let swim = client.find_path(query("7", TravelMode::Swim, vec3(4.0, 4.0, 7.0), vec3(4.0, 36.0, 7.0))).await.unwrap();
    assert!(swim.outcome == PathOutcome::Complete && swim.length > 32.5, "{swim:?}");
    assert!(swim.points.iter().all(|point| (5.0..=10.0).contains(&point.z)), "{swim:?}");
    let ashore = client.find_path(query("7", TravelMode::Swim, vec3(4.0, 4.0, 60.0), vec3(4.0, 36.0, 7.0))).await;
    assert_eq!(ashore.unwrap().outcome, PathOutcome::StartOffMap);

    let flight =
        client.find_path(query("7", TravelMode::Flight, vec3(4.0, 4.0, 12.0), vec3(4.0, 36.0, 12.0))).await.unwrap();
    assert!(flight.outcome == PathOutcome::Complete && flight.points.len() > 2, "{flight:?}");
    let above = client.find_path(query("7", TravelMode::Flight, vec3(4.0, 4.0, 20.0), vec3(4.0, 36.0, 20.0))).await;
    assert_eq!(above.unwrap().length, 32.0);

    let afloat =
        client.find_path(query("7", TravelMode::Amphibious, vec3(4.0, 4.0, 5.0), vec3(4.0, 36.0, 10.0))).await.unwrap();
    assert!(afloat.outcome == PathOutcome::Complete && afloat.points.iter().all(|point| point.z == 10.0), "{afloat:?}");
}

#[tokio::test]
async fn an_amphibious_walker_crosses_the_lake_of_a_move_map() {
    let server = Server::demo();
    let client = server.client();
    let to_island = |mode| query("valley", mode, vec3(-30.0, 20.0, -62.0), vec3(-30.0, 20.0, -25.0));
    assert_eq!(client.find_path(to_island(TravelMode::Ground)).await.unwrap().outcome, PathOutcome::Unreachable);
    assert_eq!(client.find_path(to_island(TravelMode::Amphibious)).await.unwrap().outcome, PathOutcome::Complete);
    let filter = Some(Filter { exclude: vec![Surface::Water.into()], ..Default::default() });
    let dry = client.find_path(FindPathRequest { filter, ..to_island(TravelMode::Amphibious) }).await;
    assert_eq!(dry.unwrap().outcome, PathOutcome::Unreachable);
}

#[tokio::test]
async fn a_mode_without_its_files_is_refused_with_their_names() {
    let folder = warcraft();
    folder.write(TERRAIN, b"MAPSz1.4 cut short");
    folder.write("rooms.map", grid(ROOMS));
    let server = folder.serve();
    let fly = async |map| {
        server.client().find_path(query(map, TravelMode::Flight, vec3(4.0, 4.0, 12.0), vec3(4.0, 36.0, 12.0))).await
    };
    assert_refused(fly("7").await, Code::FailedPrecondition, "DATA_BROKEN", "0073131.map");
    assert_refused(fly("rooms").await, Code::FailedPrecondition, "MODE_UNAVAILABLE", "OBJ geometry");
}
