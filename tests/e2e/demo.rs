//! The built-in world.

use waypost_client::api::*;
use waypost_client::glam::vec3;

use crate::harness::*;

#[tokio::test]
async fn every_map_loads_cleanly_and_its_example_is_complete() {
    let server = Server::demo();
    let client = server.client();
    let maps = list_maps(&client).await.maps;
    assert!(maps.len() >= 2);
    for listed in maps {
        let info = get_map(&client, &listed.name).await.unwrap();
        assert_eq!(info.modes, listed.modes, "{}", info.name);
        assert_eq!(info.warnings.len(), usize::from(info.relative_heights), "{:?}", info.warnings);
        let query = FindPathRequest {
            map: info.name,
            start: info.example_start,
            goal: info.example_goal,
            ..Default::default()
        };
        assert_eq!(client.find_path(query).await.unwrap().outcome, PathOutcome::Complete);
    }
    assert_eq!(list_maps(&client).await.problems, []);
}

#[tokio::test]
async fn the_welcome_asks_for_a_path_that_exists() {
    let mut server = Server::demo();
    let line =
        std::io::BufRead::lines(server.stdout()).map(Result::unwrap).find(|line| line.contains("grpcurl")).unwrap();
    assert!(line.contains(&server.address));
    let query: serde_json::Value = serde_json::from_str(line.split('\'').nth(1).unwrap()).unwrap();
    let point = |name: &str| ["x", "y", "z"].map(|axis| query[name][axis].as_f64().unwrap_or(0.0) as f32).into();
    let request = FindPathRequest::new(query["map"].as_str().unwrap(), point("start"), point("goal"));
    let path = server.client().find_path(request).await.unwrap();
    assert!(path.outcome == PathOutcome::Complete && path.points.len() > 3, "{path:?}");
}

#[tokio::test]
async fn a_surface_path_follows_the_hills() {
    let server = Server::demo();
    let client = server.client();
    let query = FindPathRequest::new("valley", vec3(-100.0, 0.0, -90.0), vec3(60.0, 0.0, 50.0));
    let worst_gap = async |shape: PathShape| {
        let path = client.find_path(FindPathRequest { shape: shape.into(), ..query.clone() }).await.unwrap();
        let mut worst = 0.0_f32;
        for pair in path.points.windows(2) {
            for point in [0.25, 0.5, 0.75].map(|fraction| pair[0].lerp(pair[1], fraction)) {
                worst =
                    worst.max((client.nearest_point("valley", point).await.unwrap().unwrap().point.y - point.y).abs());
            }
        }
        worst
    };
    assert!(worst_gap(PathShape::Straight).await > 1.0);
    assert!(worst_gap(PathShape::Surface).await <= 0.55);
}
