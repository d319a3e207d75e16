//! Folders as operators have them: `check` calls nothing sound broken, and passes over nothing in silence.

use serde_json::{Value, json};
use waypost_client::api::*;
use waypost_client::glam::vec3;
use waypost_engine::bake::Settings;
use waypost_formats::navmesh;

use crate::cli::run_json;
use crate::collision::{TERRAIN, warcraft};
use crate::harness::*;
use crate::meshes::strip_tiles;

fn check(folder: &Folder) -> (i32, Value) {
    run_json("check", Some(folder))
}

fn route(table: &str, points: &[[f32; 3]]) -> String {
    let rows: Vec<_> = (1..).zip(points).map(|(number, [x, y, z])| format!("(1, {number}, {x}, {y}, {z})")).collect();
    let columns = match table {
        "script_waypoint" => "entry, pointid, location_x, location_y, location_z",
        _ => "id, point, position_x, position_y, position_z",
    };
    format!("INSERT INTO {table} ({columns}) VALUES {};", rows.join(", "))
}

#[test]
fn a_route_with_no_map_is_counted_once_and_judged_where_it_fits_best() {
    let judge = |points: &[[f32; 3]]| {
        let folder = Folder::new([("closet.map", grid(".. ..")), ("rooms.map", grid(ROOMS))]);
        folder.write("patrols/routes.sql", route("script_waypoint", points));
        check(&folder)
    };
    let (status, sound) = judge(&[[0.5, 0.0, 0.5], [7.5, 0.0, 4.5]]);
    assert_eq!((status, &sound["patrols"], &sound["warnings"]), (0, &json!(1), &json!({})));
    let (status, broken) = judge(&[[0.5, 0.0, 0.5], [10.5, 0.0, 0.5]]);
    assert_eq!((status, broken["broken_patrols"].as_array().unwrap().len()), (1, 1));
    assert_eq!(broken["broken_patrols"][0]["map"], "rooms");
    let (status, near_miss) = judge(&[[0.5, 0.0, 0.5], [7.5, 0.0, 5.6]]);
    assert!(
        status == 0 && near_miss["warnings"].to_string().contains("point 2 misses the route's ground by 0.60"),
        "{near_miss}"
    );
    let (status, stray) = judge(&[[0.5, 0.0, 0.5], [90.0, 0.0, 4.5], [95.0, 0.0, 4.5]]);
    assert!(status == 0 && stray["warnings"].to_string().contains("1 patrol not checked"), "{stray}");
}

#[tokio::test]
async fn a_route_on_water_is_straight_legs_and_one_in_the_air_is_a_warning() {
    let folder = warcraft();
    folder.write("patrols/7.sql", route("waypoint_data", &[[4.0, 4.0, 10.5], [64.0, 84.0, 10.5]]));
    folder.write("patrols/7.creature_movement.sql", route("creature_movement", &[[4.0, 4.0, 60.0], [4.0, 30.0, 70.0]]));
    let (status, found) = check(&folder);
    let warnings = found["warnings"]["patrols"].to_string();
    assert!(status == 0 && warnings.contains("waypoint_data/1 on 7: it lies on water"), "{found}");
    assert!(warnings.contains("creature_movement/1 on 7: it is in the air"), "{found}");

    let server = folder.serve();
    let source = Some(sample_patrol_request::Source::Patrol("waypoint_data/1".into()));
    let times = Some(Times { at_ms: vec![5000], step_ms: None });
    let request = SamplePatrolRequest { map: "7".into(), source, speed: Some(10.0), times, ..Default::default() };
    assert_eq!(server.client().call(request).await.unwrap().samples[0].position, Some(vec3(34.0, 44.0, 10.5).into()));
}

#[tokio::test]
async fn an_everquest_grid_has_its_servers_reach() {
    let nav = navmesh::write::nav(&strip_tiles(), Settings::default().agent(), 50.0);
    let server = Folder::new([("misty.nav", nav)]).serve();
    let client = server.client();
    let info = get_map(&client, "misty").await.unwrap();
    let is_ok = async |lift: f32, snap| {
        let point = |at: Option<Vec3>| RoutePoint {
            position: at.map(|at| Vec3 { z: at.z + lift, ..at }),
            ..Default::default()
        };
        let route =
            Some(Route { points: vec![point(info.example_start), point(info.example_goal)], ..Default::default() });
        client
            .call(CheckPatrolsRequest { map: "misty".into(), route, snap, ..Default::default() })
            .await
            .unwrap()
            .reports[0]
            .ok
    };
    assert!(is_ok(190.0, None).await && !is_ok(210.0, None).await);
    assert!(!is_ok(190.0, Some(Snap { height: Some(6.0), ..Default::default() })).await);
}

#[tokio::test]
async fn copies_alternative_tiles_and_ignored_leftovers_are_no_problem() {
    let folder = warcraft();
    folder.write("mmaps/0073232_01.mmtile", "swapped in by the game");
    for name in ["rooms.map", "copy/rooms.map"] {
        folder.write(name, grid(ROOMS));
    }
    assert_eq!(check(&folder).0, 0);
    folder.write("Old/rooms.map", grid(&ROOMS.replacen('@', ".", 1)));
    folder.write("spare.map", grid(ROOMS));
    assert!(check(&folder).1["problems"].to_string().contains("list it in `ignore`"));

    let server = folder.serve();
    get_map(&server.client(), "spare").await.unwrap();
    server.folder().write("waypost.toml", "ignore = ['old/', 'spare.*']");
    let reload = server.client().call(ReloadMapsRequest {}).await.unwrap();
    assert_eq!((reload.removed, reload.problems), (vec!["spare".to_owned()], vec![]));
}

#[test]
fn an_empty_table_is_a_warning() {
    let folder = Folder::rooms();
    for name in ["coord_data.txt", "patrols/grid.csv", "links/doors.sql"] {
        folder.write(name, "\r\n");
    }
    let (status, found) = check(&folder);
    assert_eq!((status, found["warnings"]["tables"].as_array().unwrap().len()), (0, 3), "{found}");
}

#[tokio::test]
#[ignore = "needs WAYPOST_TEST_DATA"]
async fn gs_conf_is_found_one_folder_up_and_gives_aliases_and_playable_regions() {
    let folder = Folder::new([
        ("gs.conf", std::fs::read(real_data().join("../samples/gs.conf")).unwrap()),
        ("config/102.map", grid(ROOMS)),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink(real_data().join("perfect-world/a02"), folder.path().join("config/a02")).unwrap();
    let server = Server::on(&folder.path().join("config"));
    let info = get_map(&server.client(), "is02").await.unwrap();
    assert_eq!((info.name.as_str(), &info.aliases[..]), ("a02", &["is02".to_owned()][..]));
    assert!(
        info.warnings.iter().all(|warning| !warning.contains("gs.conf") && !warning.contains("missing")),
        "{info:?}"
    );
}

#[test]
fn a_folder_with_no_tiles_is_a_problem_only_if_gs_conf_uses_it() {
    let status = |used: &str| {
        let folder = Folder::new([("rooms.map", grid(ROOMS))]);
        folder.write(
            "a03/movemap/movemap.conf",
            "Map Width = 1\nMap Length = 1\nSubmap Width = 8\nSubmap Length = 8\nPixel Size = 1.0\n",
        );
        folder.write("gs.conf", format!("[World_is01]\ntag = 101\nbase_path = {used}/\n"));
        check(&folder).0
    };
    assert_eq!((status("a01"), status("a03")), (0, 1));
}

#[test]
fn a_point_on_the_real_ground_is_sound_where_the_mesh_is_too_high() {
    let judge = |z: f32| {
        // The strip is at 5, over dry terrain at -1.
        let folder = warcraft();
        folder.write(TERRAIN, waypost_formats::vmap::write::terrain(|_, _| -1.0, None));
        folder.write(
            "patrols/7.sql",
            route(
                "waypoint_data",
                &[[4.0, 4.0, 5.0], [4.0, 8.0, 5.0], [4.0, 10.0, z], [4.0, 14.0, 5.0], [4.0, 16.0, 5.0]],
            ),
        );
        check(&folder).0
    };
    assert_eq!((judge(-1.0), judge(11.0)), (0, 1));
}

#[test]
fn one_mistyped_height_is_not_taken_for_a_flight() {
    let folder = warcraft();
    folder.write(TERRAIN, waypost_formats::vmap::write::terrain(|_, _| 5.0, None));
    folder.write("patrols/7.sql", route("waypoint_data", &[[4.0, 4.0, 5.0], [4.0, 8.0, 50.0], [4.0, 12.0, 5.0]]));
    assert_eq!(check(&folder).1["broken_patrols"][0]["report"]["points"][1]["status"], "POINT_STATUS_WRONG_FLOOR");
}
