//! Meshes from each kind of file, in each game's own axes.

use waypost_client::Code;
use waypost_client::api::*;
use waypost_client::glam::vec3;
use waypost_engine::bake::{self, Settings};
use waypost_formats::{navmesh, obj};

use crate::harness::*;

/// A floor at a height of 5, which is 40 along the engine's x and 10 along its z.
const STRIP: &str = "v 0 5 0\nv 0 5 10\nv 40 5 10\nv 40 5 0\nf 1 2 3 4\n";

pub(crate) fn strip_tiles() -> Vec<waypost_engine::mesh::Tile> {
    bake::bake_tiles(&obj::read("strip.obj", STRIP.as_bytes()).unwrap(), &Settings::default()).unwrap()
}

#[tokio::test]
async fn each_kind_of_file_answers_in_its_own_axes() {
    let (tiles, agent) = (strip_tiles(), Settings::default().agent());
    let family = "trinitycore".parse().unwrap();
    let server = Folder::new([
        ("strip.obj", STRIP.into()),
        ("any-name.data", navmesh::write::mset(&tiles, agent, 50.0)),
        ("nav/zone.NAV", navmesh::write::nav(&tiles, agent, 50.0)),
        ("mmaps/007.mmap", navmesh::write::mmap(&tiles, 50.0)),
        ("mmaps/0073232.mmtile", navmesh::write::mmtile(&tiles[0], agent, family)),
        ("mmaps/0083232.mmtile", navmesh::write::mmtile(&tiles[0], agent, family)),
        ("main.obj", b"\x64\x86\x07\0\0\0\0\0".to_vec()),
    ])
    .serve();
    let client = server.client();
    let list = list_maps(&client).await;
    assert_eq!(list.maps.len(), 4);
    assert!(matches!(&list.problems[..], [orphan] if orphan.message.contains("0083232.mmtile")), "{:?}", list.problems);

    for (map, up_axis, start, goal) in [
        ("strip", UpAxis::Y, vec3(3.0, 5.0, 4.0), vec3(36.0, 5.0, 4.0)),
        ("any-name", UpAxis::Y, vec3(3.0, 5.0, 4.0), vec3(36.0, 5.0, 4.0)),
        ("zone", UpAxis::Z, vec3(3.0, 4.0, 5.0), vec3(36.0, 4.0, 5.0)),
        ("7", UpAxis::Z, vec3(4.0, 3.0, 5.0), vec3(4.0, 36.0, 5.0)),
    ] {
        let info = get_map(&client, map).await.unwrap();
        assert_eq!(info.up_axis(), up_axis);
        let (low, high) = (info.bounds.unwrap().min.unwrap().into(), info.bounds.unwrap().max.unwrap().into());
        assert!((goal + 0.3).cmpge(low).all() && (goal - 0.3).cmple(high).all(), "{map}");
        let path = client.find_path(FindPathRequest::new(map, start, goal)).await.unwrap();
        assert!(
            matches!(path.points[..], [a, b] if a.distance(start) < 0.3 && b.distance(goal) < 0.3),
            "{map}: {path:?}"
        );
        assert_near(client.heights(map, start).await.unwrap()[0], 5.0, 0.3);

        let along = (goal - start).normalize();
        let ray = client.raycast(map, start, goal + along * 20.0).await.unwrap().unwrap();
        assert!(ray.normal.unwrap().distance(-along) < 0.01, "{map}: {ray:?}");
        let filter = Some(sphere(start.midpoint(goal), 2.0, None));
        let detour =
            client.find_path(FindPathRequest { filter, ..FindPathRequest::new(map, start, goal) }).await.unwrap();
        assert!((33.2..34.5).contains(&detour.length), "{map}: {detour:?}");
    }
}

#[tokio::test]
async fn the_agent_of_a_baked_map_is_a_setting() {
    let margin = async |settings| {
        let server = Folder::new([("strip.obj", STRIP)]).with_settings(settings).serve();
        let edge =
            server.client().raycast("strip", vec3(20.0, 5.0, 5.0), vec3(20.0, 5.0, -5.0)).await.unwrap().unwrap();
        (edge.point.z, get_map(&server.client(), "strip").await.unwrap().version)
    };
    let (usual, wide) = (margin("").await, margin("maps.strip.agent_radius = 3").await);
    assert_near(usual.0, 0.6, 0.35);
    assert_near(wide.0, 3.0, 0.35);
    assert_ne!(usual.1, wide.1);
}

#[tokio::test]
async fn a_model_that_cannot_be_walked_can_still_be_flown() {
    let server = Folder::new([("wall.obj", "v 0 0 0\nv 0 9 0\nv 9 9 0\nv 9 0 0\nf 1 2 3 4\n")]).serve();
    let query = FindPathRequest::new("wall", vec3(4.0, 4.0, -3.0), vec3(4.0, 4.0, 3.0));
    assert!(server.client().find_path(query.clone()).await.unwrap().length > 9.0);
    let walk = FindPathRequest { mode: TravelMode::Ground.into(), ..query };
    assert_refused(server.client().find_path(walk).await, Code::FailedPrecondition, "DATA_BROKEN", "wall.obj");
}

#[tokio::test]
async fn the_demo_house_has_two_floors_joined_by_stairs() {
    let server = Server::demo();
    let client = server.client();
    let (hall, terrace) = (vec3(5.0, 0.0, -4.0), vec3(5.0, 4.0, -4.0));
    let heights = client.heights("house", hall).await.unwrap();
    assert!(matches!(heights[..], [low, high] if low.abs() < 0.3 && (high - 4.0).abs() < 0.3), "{heights:?}");
    let path = client.find_path(FindPathRequest::new("house", hall, terrace)).await.unwrap();
    assert!(path.outcome == PathOutcome::Complete && path.length > 30.0, "{path:?}");

    let on_grid = FindPathRequest { shape: PathShape::Grid.into(), ..FindPathRequest::new("house", hall, terrace) };
    assert_refused(client.find_path(on_grid).await, Code::FailedPrecondition, "OPTION_UNSUPPORTED", "shape");
    let filter = Some(Filter { exclude: vec![Surface::Ground.into()], ..Default::default() });
    let nowhere =
        client.find_path(FindPathRequest { filter, ..FindPathRequest::new("house", hall, terrace) }).await.unwrap();
    assert_eq!(nowhere.outcome, PathOutcome::StartOffMap);
}
