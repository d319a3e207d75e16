//! Nearest and random points, rays, sliding and heights.

use waypost_client::api::*;
use waypost_client::glam::{self, vec3};

use crate::harness::*;

#[tokio::test]
async fn the_nearest_point_can_be_limited_to_what_is_reachable() {
    let server = Folder::rooms().serve();
    let client = server.client();
    let in_the_wall = vec3(8.8, 7.0, 0.5);
    let nearest = client.nearest_point("rooms", in_the_wall).await.unwrap().unwrap();
    assert!((9.0..=9.5).contains(&nearest.point.x) && nearest.point.y == 0.0, "{nearest:?}");
    assert_near(nearest.distance, nearest.point.distance(in_the_wall), 1e-4);

    let request =
        FindNearestPointRequest { map: "rooms".into(), point: Some(in_the_wall.into()), ..Default::default() };
    let reachable = FindNearestPointRequest { reachable_from: Some(cell(0, 0).into()), ..request.clone() };
    assert!((7.5..=8.0).contains(&client.call(reachable).await.unwrap().nearest.unwrap().point.unwrap().x));

    let tight = FindNearestPointRequest { snap: Some(Snap { radius: Some(0.1), ..Default::default() }), ..request };
    assert_eq!(client.call(tight).await.unwrap().outcome(), PointOutcome::OffMap);
}

#[tokio::test]
async fn random_points_keep_their_ring_and_spacing_and_repeat_by_seed() {
    let server = Folder::new([("field.map", grid(&format!("{}\n", ".".repeat(40)).repeat(40)))]).serve();
    let client = server.client();
    let center = cell(20, 20);
    let request = FindRandomPointsRequest {
        map: "field".into(),
        center: Some(center.into()),
        radius: Some(10.0),
        min_radius: 5.0,
        spacing: 2.0,
        count: 20,
        ..Default::default()
    };
    let reply = client.call(request.clone()).await.unwrap();
    let points: Vec<glam::Vec3> = reply.points.iter().map(|&point| point.into()).collect();
    assert_eq!((reply.outcome(), points.len()), (PointOutcome::Found, 20));
    for (index, point) in points.iter().enumerate() {
        assert!((5.0..10.0).contains(&point.distance(center)));
        assert!(points[..index].iter().all(|other| other.distance(*point) >= 2.0));
    }
    assert_eq!(
        client.call(FindRandomPointsRequest { seed: Some(reply.seed), ..request.clone() }).await.unwrap(),
        reply
    );

    let crowded = client.call(FindRandomPointsRequest { count: 500, ..request.clone() }).await.unwrap();
    assert_eq!(crowded.outcome(), PointOutcome::NotEnough);
    assert!(crowded.points.len() > 20);
    let far = FindRandomPointsRequest { center: Some(cell(900, 900).into()), ..request };
    assert_eq!(client.call(far).await.unwrap().outcome(), PointOutcome::OffMap);
    let anywhere = FindRandomPointsRequest { map: "field".into(), ..Default::default() };
    assert_eq!(client.call(anywhere).await.unwrap().points.len(), 1);
}

#[tokio::test]
async fn reachable_random_points_stay_in_a_sealed_room() {
    let server = Folder::rooms().serve();
    let found = server.client().random_points("rooms", cell(9, 0), 50.0, 100).await.unwrap();
    assert_eq!(found.outcome, PointOutcome::Found);
    assert!(found.points.iter().all(|point| point.x >= 9.0 && point.z <= 2.0));
}

#[tokio::test]
async fn a_ray_stops_at_a_wall_and_a_move_slides_along_it() {
    let server = Folder::rooms().serve();
    let client = server.client();
    let ray = client.raycast("rooms", cell(1, 0), cell(6, 0)).await.unwrap().unwrap();
    assert_eq!(ray.normal, Some(vec3(-1.0, 0.0, 0.0)));
    assert_near(ray.point.x, 4.0, 0.05);
    assert_near(ray.fraction, 0.5, 0.01);
    let clear = client.raycast("rooms", cell(0, 4), cell(10, 4)).await.unwrap().unwrap();
    assert_eq!((clear.normal, clear.point, clear.fraction), (None, cell(10, 4), 1.0));

    let slid = client.move_along_surface("rooms", cell(3, 0), cell(5, 2)).await.unwrap().unwrap();
    assert!(slid.distance(vec3(4.0, 0.0, 2.5)) < 0.05, "{slid}");
    assert_eq!(client.raycast("rooms", cell(900, 0), cell(0, 0)).await.unwrap(), None);
}

#[tokio::test]
async fn only_walkable_ground_has_a_height() {
    let server = Folder::rooms().serve();
    assert_eq!(server.client().heights("rooms", cell(0, 0).with_y(99.0)).await.unwrap(), [0.0]);
    assert_eq!(server.client().heights("rooms", cell(4, 0)).await.unwrap(), [0.0; 0]);
}
