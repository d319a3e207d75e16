//! Sight, ground and liquids from each game's files, and the path options that rest on them.

use waypost_client::Code;
use waypost_client::api::*;
use waypost_client::glam::{Vec3, vec3};
use waypost_engine::bake::Settings;
use waypost_formats::vmap::write::Spawn;
use waypost_formats::{eqemu, navmesh, obj, vmap, vmo};

use crate::cli::run;
use crate::harness::*;
use crate::meshes::strip_tiles;

/// Across the strip, and 10 high. The files turn it half round.
const WALL: &str = "v 0 0 0\nv 0 10 0\nv 0 10 -10\nv 0 0 -10\nf 1 2 3 4\n";
pub(crate) const TERRAIN: &str = "maps/0073131.map";

/// Map 7: the strip of ground, under 5 of water, with a fence at y 20. Map 8 has only terrain.
pub(crate) fn warcraft() -> Folder {
    let (tiles, agent) = (strip_tiles(), Settings::default().agent());
    let fence = Spawn { name: "Fence.m2", position: vec3(0.0, 20.0, 5.0), angles: Vec3::ZERO, scale: 1.0 };
    Folder::new([
        ("mmaps/007.mmap", navmesh::write::mmap(&tiles, 50.0)),
        ("mmaps/0073232.mmtile", navmesh::write::mmtile(&tiles[0], agent, "trinitycore".parse().unwrap())),
        (TERRAIN, vmap::write::terrain(|_, _| 5.0, Some(10.0))),
        ("maps/0083131.map", vmap::write::terrain(|_, _| -3.0, None)),
        ("vmaps/007.vmtree", vmap::write::tree(&[])),
        ("vmaps/007_31_31.vmtile", vmap::write::tile(&[fence, Spawn { name: "Absent.wmo", ..fence }])),
        ("vmaps/Fence.m2.vmo", vmo::write(&obj::read("wall.obj", WALL.as_bytes()).unwrap())),
    ])
}

const START: Vec3 = vec3(4.0, 4.0, 7.0);
const GOAL: Vec3 = vec3(4.0, 36.0, 7.0);

fn line(map: &str) -> CheckSightRequest {
    let lines = vec![SightLine { start: Some(START.into()), goal: Some(GOAL.into()) }];
    CheckSightRequest { map: map.into(), lines, ..Default::default() }
}

#[tokio::test]
async fn a_warcraft_folder_gives_sight_probes_and_wet_ground() {
    let server = warcraft().serve();
    let client = server.client();
    let hit = client.check_sight("7", &[(START, GOAL)]).await.unwrap()[0].unwrap();
    assert!(hit.point.distance(vec3(4.0, 20.0, 7.0)) < 0.01 && hit.normal.distance(Vec3::NEG_Y) < 1e-4, "{hit:?}");
    let through = client.call(CheckSightRequest { ignore_props: true, ..line("7") }).await.unwrap();
    assert_eq!(through.results, [SightResult { fraction: 1.0, ..Default::default() }]);
    let probe = client.probe_points("7", &[START]).await.unwrap()[0];
    assert_eq!(
        (probe.ground, probe.liquid(), probe.liquid_level, probe.submerged),
        (Some(5.0), Liquid::Water, Some(10.0), true)
    );
    assert_eq!(server.metric("waypost_sight_lines_total", &["blocked"]), 1.0);

    let info = get_map(&client, "7").await.unwrap();
    assert_eq!(
        (info.version.as_str(), info.surfaces().collect()),
        (through.map_version.as_str(), vec![Surface::Water])
    );
    assert!(matches!(&info.warnings[..], [absent] if absent.contains("Absent.wmo.vmo")), "{:?}", info.warnings);

    let chase = FindPathRequest {
        stop_distance: 30.0,
        stop_needs_sight: true,
        with_surfaces: true,
        ..FindPathRequest::new("7", START, GOAL)
    };
    let end = async |eye_height| {
        let path = client.find_path(FindPathRequest { eye_height, ..chase.clone() }).await.unwrap();
        assert_eq!(path.surfaces, [Surface::Water]);
        path.points[1].y
    };
    assert_near(end(None).await, 6.0, 0.1);
    assert_near(end(Some(2.0)).await, 21.0, 1.0);
    assert_near(end(Some(12.0)).await, 6.0, 0.1);
}

#[tokio::test]
async fn a_map_with_no_mesh_answers_collision_calls_alone() {
    let server = warcraft().serve();
    let client = server.client();
    assert_eq!(client.probe_points("8", &[START]).await.unwrap()[0].ground, Some(-3.0));
    let info = get_map(&client, "8").await.unwrap();
    assert!(
        info.loaded
            && info.modes().all(|mode| mode != TravelMode::Ground)
            && info.bounds.is_some()
            && !info.version.is_empty(),
        "{info:?}"
    );
    let walk = client.find_path(FindPathRequest::new("8", START, GOAL)).await;
    assert_refused(walk, Code::FailedPrecondition, "MODE_UNAVAILABLE", "nothing to travel on");
}

#[tokio::test]
async fn a_damaged_tile_fails_the_queries_that_need_it_until_it_is_replaced() {
    let folder = warcraft();
    let whole = std::fs::read(folder.path().join(TERRAIN)).unwrap();
    folder.write(TERRAIN, &whole[..1000]);
    let (status, report) = run("check", Some(&folder));
    assert!(status == 1 && report.contains("0073131.map\n    cut short"), "{report}");

    let server = folder.serve();
    let client = server.client();
    assert_refused(client.call(line("7")).await, Code::FailedPrecondition, "DATA_BROKEN", "0073131.map");
    assert!(list_maps(&client).await.problems[0].path.ends_with("0073131.map"));
    assert!(client.call(CheckSightRequest { ignore_terrain: true, ..line("7") }).await.unwrap().results[0].blocked);
    assert_eq!(client.find_path(FindPathRequest::new("7", START, GOAL)).await.unwrap().outcome, PathOutcome::Complete);
    let info = get_map(&client, "7").await.unwrap();
    assert!(
        info.surfaces().eq([Surface::Ground])
            && info.warnings.iter().any(|text| text.contains("the mesh's own surfaces")),
        "{info:?}"
    );

    server.folder().write(TERRAIN, whole);
    assert_eq!(client.call(ReloadMapsRequest {}).await.unwrap().updated, ["7"]);
    assert!(client.call(line("7")).await.unwrap().results[0].blocked);
    assert!(get_map(&client, "7").await.unwrap().surfaces().eq([Surface::Water]));
}

#[tokio::test]
async fn a_reload_keeps_a_map_when_a_collision_file_in_use_is_half_copied() {
    // The first is read for the mesh's liquids, and the second only once a line has needed it.
    for file in [TERRAIN, "vmaps/Fence.m2.vmo"] {
        let server = warcraft().serve();
        let client = server.client();
        get_map(&client, "7").await.unwrap();
        client.call(line("7")).await.unwrap();
        server.folder().write(file, &std::fs::read(server.folder().path().join(file)).unwrap()[..60]);
        assert_eq!(client.call(ReloadMapsRequest {}).await.unwrap().kept, ["7"], "{file}");
        assert!(client.call(line("7")).await.unwrap().results[0].blocked);
    }
}

#[tokio::test]
async fn absent_solids_are_a_warning_before_any_collision_call() {
    for (removed, words) in [("vmaps/007_31_31.vmtile", "no building"), (TERRAIN, "no terrain")] {
        let folder = warcraft();
        std::fs::remove_file(folder.path().join(removed)).unwrap();
        let server = folder.serve();
        let warnings = get_map(&server.client(), "7").await.unwrap().warnings;
        assert!(warnings.iter().any(|text| text.contains(words)), "{warnings:?}");
    }
}

#[tokio::test]
async fn each_copy_of_a_zone_takes_the_collision_files_that_are_nearest_it() {
    let nav = navmesh::write::nav(&strip_tiles(), Settings::default().agent(), 50.0);
    let floor = |z| eqemu::write::map(&[[vec3(-90.0, -9.0, z), vec3(90.0, -9.0, z), vec3(0.0, 90.0, z)]]);
    let folder = Folder::new([
        ("live/nav/zone.nav", nav.clone()),
        ("live/base/Zone.map", floor(5.0)),
        ("live/water/zone.wtr", eqemu::write::water(&[(2, vec3(4.0, 4.0, 5.0), Vec3::splat(5.0))])),
        ("test/nav/zone.nav", nav),
        ("test/base/lone.map", floor(1.0)),
    ]);
    let server = folder.with_settings("maps.other.path = 'test/nav/zone.nav'").serve();
    let client = server.client();
    let probe = client.probe_points("zone", &[START]).await.unwrap()[0];
    assert_eq!((probe.ground, probe.liquid(), probe.liquid_level), (Some(5.0), Liquid::Lava, None));
    assert!(get_map(&client, "zone").await.unwrap().surfaces().any(|surface| surface == Surface::Lava));
    assert_eq!(client.probe_points("lone", &[START]).await.unwrap()[0].ground, Some(1.0));
    assert_refused(client.call(line("other")).await, Code::FailedPrecondition, "OPTION_UNSUPPORTED", ".map");
    let ignoring = client.call(CheckSightRequest { ignore_terrain: true, ..line("zone") }).await;
    assert_refused(ignoring, Code::FailedPrecondition, "OPTION_UNSUPPORTED", "ignore_terrain");
}

#[test]
fn the_sight_command_says_what_is_in_the_way() {
    let (status, text) = run("sight valley --from 20,22,40 --to 60,22,40", None);
    assert_eq!(
        (status, text.lines().next()),
        (1, Some("blocked after 14.00 of 40.00, at 34.00,22.00,40.00, facing -1.00,0.00,0.00"))
    );
    let (status, text) = run("sight valley --from -30,8,-45 --to -30,60,-45", None);
    assert!(status == 0 && text.contains("start: ground at 4.50, no ceiling, under water at 10.50"), "{text}");
    assert_eq!(run("sight maze --from 1,1,1 --to 2,2,2", None).0, 2);
}
