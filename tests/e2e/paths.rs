//! `FindPath` and its options, batches, streams and distances.

use futures_util::{StreamExt, TryStreamExt, stream};
use waypost_client::Code;
use waypost_client::api::*;
use waypost_client::glam::vec3;

use crate::harness::*;

/// From the left room, round the foot of the wall, to the middle one.
fn round_the_wall() -> FindPathRequest {
    FindPathRequest::new("rooms", cell(3, 0), cell(5, 0))
}

fn shaped(shape: PathShape) -> FindPathRequest {
    FindPathRequest { shape: shape.into(), ..round_the_wall() }
}

#[tokio::test]
async fn each_shape_goes_round_the_wall_except_direct() {
    let server = Folder::rooms().serve();
    let client = server.client();
    let grid = client.find_path(shaped(PathShape::Grid)).await.unwrap();
    assert_eq!(grid.points, [cell(3, 0), cell(3, 4), cell(5, 4), cell(5, 0)]);
    assert_eq!((grid.outcome, grid.length), (PathOutcome::Complete, 10.0));
    assert_eq!(grid.map_version, get_map(&client, "rooms").await.unwrap().version);

    for shape in [PathShape::Unspecified, PathShape::Straight, PathShape::Surface, PathShape::Smooth] {
        let path = client.find_path(shaped(shape)).await.unwrap();
        assert_eq!((path.points[0], *path.points.last().unwrap()), (cell(3, 0), cell(5, 0)));
        assert!(path.points.iter().any(|point| point.z >= 4.0), "{path:?}");
        assert!((8.0..=10.3).contains(&path.length), "{path:?}");
        assert_eq!(path.points.len() > 6, shape == PathShape::Smooth, "{path:?}");
    }
    assert_eq!(client.find_path(shaped(PathShape::Direct)).await.unwrap().points, [cell(3, 0), cell(5, 0)]);
}

#[tokio::test]
async fn no_is_an_answer_that_says_why() {
    let server = Folder::rooms().serve();
    let far = vec3(500.0, 0.0, 500.0);
    for (query, outcome) in [
        (FindPathRequest::new("rooms", cell(0, 0), cell(10, 0)), PathOutcome::Unreachable),
        (FindPathRequest::new("rooms", far, cell(0, 0)), PathOutcome::StartOffMap),
        (FindPathRequest::new("rooms", cell(0, 0), far), PathOutcome::GoalOffMap),
        (FindPathRequest { max_length: Some(7.0), ..round_the_wall() }, PathOutcome::TooLong),
    ] {
        let path = server.client().find_path(query).await.unwrap();
        assert_eq!((path.outcome, path.points.len()), (outcome, 0));
        assert_eq!(path.start.is_none(), outcome == PathOutcome::StartOffMap);
        assert_eq!(path.goal.is_none(), outcome == PathOutcome::GoalOffMap);
    }
    assert_eq!(server.metric("waypost_path_outcomes_total", &[r#"map="rooms""#, r#"outcome="too_long""#]), 1.0);
}

#[tokio::test]
async fn a_partial_path_ends_nearest_the_goal() {
    let server = Folder::rooms().serve();
    let query = FindPathRequest { allow_partial: true, ..FindPathRequest::new("rooms", cell(0, 0), cell(9, 0)) };
    let path = server.client().find_path(query).await.unwrap();
    assert_eq!(path.outcome, PathOutcome::Partial);
    assert!(path.points.last().unwrap().distance(cell(7, 0)) <= 0.5, "{path:?}");
}

#[tokio::test]
async fn a_stop_distance_is_measured_along_the_path() {
    let server = Folder::rooms().serve();
    let client = server.client();
    let stop = async |stop_distance, stop_needs_sight| {
        client.find_path(FindPathRequest { stop_distance, stop_needs_sight, ..shaped(PathShape::Grid) }).await.unwrap()
    };
    // The goal is 2 away through the wall, which must not count as being in range.
    assert_eq!(stop(3.0, false).await.points, [cell(3, 0), cell(3, 4), cell(5, 4), cell(5, 3)]);
    assert_eq!(stop(10.0, false).await.points, [cell(3, 0)]);

    let in_sight = stop(10.0, true).await;
    let end = *in_sight.points.last().unwrap();
    assert!((5.0..=6.0).contains(&in_sight.length), "{in_sight:?}");
    assert_eq!(client.raycast("rooms", end, cell(5, 0)).await.unwrap().unwrap().normal, None);

    let leashed = FindPathRequest { stop_distance: 3.0, max_length: Some(7.0), ..shaped(PathShape::Grid) };
    assert_eq!(client.find_path(leashed).await.unwrap().outcome, PathOutcome::Complete);
}

#[tokio::test]
async fn a_path_fits_a_leash_of_its_own_length() {
    let server = Folder::rooms().serve();
    for (column, shape) in
        (1..8).flat_map(|column| [PathShape::Straight, PathShape::Grid, PathShape::Direct].map(|shape| (column, shape)))
    {
        let query =
            FindPathRequest { shape: shape.into(), ..FindPathRequest::new("rooms", cell(0, 0), cell(column, 4)) };
        let free = server.client().find_path(query.clone()).await.unwrap();
        let leashed =
            server.client().find_path(FindPathRequest { max_length: Some(free.length), ..query }).await.unwrap();
        assert_eq!(leashed.outcome, PathOutcome::Complete);
    }
}

#[tokio::test]
async fn avoid_shapes_block_or_cost() {
    let server = Folder::new([("field.map", grid(&".....................\n".repeat(21)))]).serve();
    let client = server.client();
    let length = async |filter| {
        let query =
            FindPathRequest { filter: Some(filter), ..FindPathRequest::new("field", cell(0, 10), cell(20, 10)) };
        let path = client.find_path(query).await.unwrap();
        (path.outcome == PathOutcome::Complete).then_some(path.length)
    };
    assert_eq!(length(sphere(cell(10, 10), 4.0, Some(1.0))).await, Some(20.0));
    for cost in [None, Some(10.0)] {
        let detour = length(sphere(cell(10, 10), 4.0, cost)).await.unwrap();
        assert!((21.6..25.0).contains(&detour), "{detour}");
    }
    let bounds = Bounds { min: Some(vec3(9.0, -1.0, -1.0).into()), max: Some(vec3(11.0, 1.0, 30.0).into()) };
    let fence =
        |cost| Filter { avoid: vec![Avoid { shape: Some(avoid::Shape::Bounds(bounds)), cost }], ..Default::default() };
    assert_eq!(length(fence(None)).await, None);
    let door = Bounds { min: Some(vec3(10.0, 0.0, -1.0).into()), max: Some(vec3(10.0, 0.0, 30.0).into()) };
    let shut =
        Filter { avoid: vec![Avoid { shape: Some(avoid::Shape::Bounds(door)), cost: None }], ..Default::default() };
    assert_eq!(length(shut).await, None);
    assert_eq!(length(fence(Some(10.0))).await, Some(20.0));
}

#[tokio::test]
async fn running_out_of_budget_is_not_unreachable() {
    let server = Folder::new([("thicket.map", thicket(128))]).with_settings("limits.query_expansions = 3").serve();
    let path = server.client().find_path(FindPathRequest::new("thicket", cell(0, 0), cell(126, 60))).await.unwrap();
    assert_eq!(path.outcome, PathOutcome::BudgetExceeded);
}

#[tokio::test]
async fn a_bad_item_of_a_batch_fails_alone() {
    let server = Folder::rooms().serve();
    let queries = vec![
        round_the_wall(),
        FindPathRequest { goal: None, ..round_the_wall() },
        FindPathRequest { map: "nowhere".into(), ..round_the_wall() },
        shaped(PathShape::Direct),
    ];
    let [first, no_goal, no_map, last] = server.client().find_paths(queries).await.unwrap().try_into().unwrap();
    assert_eq!(first.unwrap().outcome, PathOutcome::Complete);
    assert_refused(no_goal, Code::InvalidArgument, "INVALID_FIELD", "goal");
    assert_refused(no_map, Code::NotFound, "MAP_NOT_FOUND", "nowhere");
    assert_eq!(last.unwrap().length, 2.0);
}

#[tokio::test]
async fn queries_that_differ_only_in_their_ends_each_get_their_own_answer() {
    let server = Folder::rooms().serve();
    let client = server.client();
    let near = FindPathRequest { goal: round_the_wall().start, ..round_the_wall() };
    let lost = FindPathRequest { map: "nowhere".into(), ..round_the_wall() };
    let flown = FindPathRequest { mode: TravelMode::Flight.into(), ..round_the_wall() };
    let queries = [round_the_wall(), near.clone(), lost, near, flown.clone(), flown, round_the_wall()];
    for (query, batched) in queries.iter().zip(client.find_paths(queries.to_vec()).await.unwrap()) {
        let alone = client.find_path(query.clone()).await;
        assert_eq!(batched.map_err(|error| error.code()), alone.map_err(|error| error.code()));
    }
}

#[tokio::test]
async fn items_that_would_overflow_the_reply_fail_alone() {
    let server = Folder::rooms().with_settings("limits.message_bytes = 4096").serve();
    let queries = vec![shaped(PathShape::Smooth); 20];
    let reply = server.client().call(FindPathsRequest { queries }).await.unwrap();
    assert!(prost::Message::encoded_len(&reply) <= 4096);
    assert!(matches!(reply.results[0].result, Some(path_result::Result::Path(_))));
    assert!(
        matches!(&reply.results[19].result, Some(path_result::Result::Error(error)) if error.reason == "REPLY_TOO_LARGE")
    );
}

#[tokio::test]
async fn a_stream_answers_every_id_once() {
    let server = Folder::rooms().with_settings("limits.stream_items = 4").serve();
    let query =
        |id| (id, FindPathRequest { map: if id == 7 { "nowhere" } else { "rooms" }.into(), ..round_the_wall() });
    let replies = server.client().stream_paths(stream::iter(0..500).map(query)).await.unwrap();
    let mut replies: Vec<_> = replies.try_collect().await.unwrap();
    replies.sort_by_key(|(id, _)| *id);
    assert!(replies.iter().map(|(id, path)| (*id, path.is_ok())).eq((0..500).map(|id| (id, id != 7))));
    assert_eq!(server.metric("grpc_server_msg_sent_total", &[r#"grpc_method="StreamPaths""#]), 500.0);
}

#[tokio::test]
async fn the_nearest_target_is_the_nearest_to_walk_to() {
    let server = Folder::rooms().serve();
    let (behind_the_wall, sealed, across_the_room) = (cell(5, 0), cell(10, 0), cell(0, 0));
    let targets = [behind_the_wall, sealed, across_the_room];
    let all = server.client().distances("rooms", cell(3, 0), &targets).await.unwrap();
    assert_eq!(all[0], Ok(server.client().find_path(round_the_wall()).await.unwrap().length));
    assert_eq!(all[1..], [Err(PathOutcome::Unreachable), Ok(3.0)]);

    let nearest = async |count, max_length| {
        let request = ComputeDistancesRequest {
            map: "rooms".into(),
            sources: vec![cell(3, 0).into(), cell(6, 0).into()],
            targets: targets.map(Into::into).to_vec(),
            nearest: Some(count),
            max_length,
            ..Default::default()
        };
        let rows = server.client().call(request).await.unwrap().rows;
        rows.iter().map(|row| row.entries.iter().map(|entry| entry.target).collect()).collect::<Vec<Vec<_>>>()
    };
    assert_eq!(nearest(1, None).await, [[2], [0]]);
    assert_eq!(nearest(3, None).await, [[2, 0], [0, 2]]);
    assert_eq!(nearest(3, Some(5.0)).await, [[2], [0]]);
}

#[tokio::test]
#[ignore = "needs WAYPOST_TEST_DATA"]
async fn a_path_crosses_the_real_world_map() {
    let server = Server::on(&real_data());
    let query = FindPathRequest::new("world", vec3(2327.5, 0.0, -774.5), vec3(-3249.5, 0.0, -284.5));
    let path = server.client().find_path(FindPathRequest { shape: PathShape::Grid.into(), ..query }).await.unwrap();
    let in_plan = path.points.windows(2).map(|pair| (pair[1] - pair[0]).with_y(0.0).length()).sum();
    assert_near(in_plan, 7871.18, 0.05);
}
