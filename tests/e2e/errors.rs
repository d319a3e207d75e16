//! Calls that cannot be answered say which field, and why.

use std::time::Duration;

use waypost_client::Code;
use waypost_client::api::*;
use waypost_client::glam::vec3;

use crate::harness::*;

fn query() -> FindPathRequest {
    FindPathRequest::new("rooms", cell(0, 0), cell(3, 3))
}

#[tokio::test]
async fn an_invalid_field_is_named_and_loads_nothing() {
    let server = Folder::rooms().serve();
    let client = server.client();
    let filter = |filter| FindPathRequest { filter: Some(filter), ..query() };
    let cost = |surface, cost| Filter { costs: vec![SurfaceCost { surface, cost: Some(cost) }], ..Default::default() };
    for (request, field) in [
        (FindPathRequest { map: String::new(), ..query() }, "map"),
        (FindPathRequest { start: None, ..query() }, "start"),
        (FindPathRequest { goal: Some(vec3(0.0, f32::NAN, 0.0).into()), ..query() }, "goal"),
        (FindPathRequest { shape: 99, ..query() }, "shape"),
        (FindPathRequest { mode: -1, ..query() }, "mode"),
        (FindPathRequest { stop_distance: -1.0, ..query() }, "stop_distance"),
        (FindPathRequest { max_length: Some(f32::INFINITY), ..query() }, "max_length"),
        (FindPathRequest { snap: Some(Snap { radius: Some(-1.0), ..Default::default() }), ..query() }, "snap.radius"),
        (filter(Filter { exclude: vec![0], ..Default::default() }), "filter.exclude[0]"),
        (filter(cost(Surface::Water.into(), 0.0)), "filter.costs[0].cost"),
        (filter(Filter { avoid: vec![Avoid::default()], ..Default::default() }), "filter.avoid[0]"),
        (filter(sphere(cell(1, 1), -1.0, None)), "filter.avoid[0].sphere.radius"),
        (filter(sphere(cell(1, 1), 1.0, Some(0.5))), "filter.avoid[0].cost"),
    ] {
        assert_refused(client.call(request).await, Code::InvalidArgument, "INVALID_FIELD", field);
    }
    let no_center = FindRandomPointsRequest { map: "rooms".into(), radius: Some(1.0), ..Default::default() };
    assert_refused(client.call(no_center).await, Code::InvalidArgument, "INVALID_FIELD", "center");
    assert!(!list_maps(&client).await.maps[0].loaded);
}

#[tokio::test]
async fn limits_are_published_and_kept() {
    let server = Folder::rooms().with_settings("[limits]\nbatch_queries = 2\nmessage_bytes = 100000").serve();
    let client = server.client();
    let limits = list_maps(&client).await.limits.unwrap();
    assert_eq!((limits.batch_queries, limits.avoid_shapes, limits.coordinate), (2, 64, 1_000_000));

    let over = |result: Result<(), _>, words| assert_refused(result, Code::InvalidArgument, "OVER_LIMIT", words);
    over(client.find_paths(vec![query(); 3]).await.map(drop), "queries");
    over(client.find_path(FindPathRequest::new("rooms", vec3(2e6, 0.0, 0.0), cell(0, 0))).await.map(drop), "start");
    let avoid = vec![sphere(cell(1, 1), 1.0, None).avoid[0]; 65];
    over(
        client
            .find_path(FindPathRequest { filter: Some(Filter { avoid, ..Default::default() }), ..query() })
            .await
            .map(drop),
        "filter.avoid",
    );
    over(client.random_points("rooms", cell(0, 0), 1.0, 10_001).await.map(drop), "count");
    let (sources, targets) = (vec![cell(0, 0).into(); 101], vec![cell(0, 0).into(); 100]);
    let matrix = ComputeDistancesRequest { map: "rooms".into(), sources, targets, ..Default::default() };
    over(client.call(matrix).await.map(drop), "sources");
    over(get_map(&client, &"x".repeat(100_001)).await.map(drop), "100000 bytes");
    assert_refused(
        client.random_points("rooms", cell(0, 0), 9.0, 10_000).await,
        Code::InvalidArgument,
        "REPLY_TOO_LARGE",
        "100000",
    );
}

#[tokio::test]
async fn a_name_is_looked_up_and_never_opened() {
    let folder = Folder::new([("inner/rooms.map", grid(ROOMS)), ("outer.map", grid(ROOMS))]);
    let server = Server::on(&folder.path().join("inner"));
    for name in ["../outer", "../outer.map", "./rooms"] {
        assert_refused(get_map(&server.client(), name).await, Code::NotFound, "MAP_NOT_FOUND", name);
    }
    assert_refused(get_map(&server.client(), "Room").await, Code::NotFound, "MAP_NOT_FOUND", r#"did you mean "rooms""#);
}

#[tokio::test]
async fn an_option_that_a_grid_cannot_honour_is_refused() {
    let server = Folder::rooms().serve();
    let flight = FindPathRequest { mode: TravelMode::Flight.into(), ..query() };
    assert_refused(
        server.client().call(flight).await,
        Code::FailedPrecondition,
        "MODE_UNAVAILABLE",
        "nothing to fly through",
    );
    let dry = FindPathRequest {
        filter: Some(Filter { exclude: vec![Surface::Water.into()], ..Default::default() }),
        ..query()
    };
    assert_refused(server.client().call(dry).await, Code::FailedPrecondition, "OPTION_UNSUPPORTED", "filter.exclude");
}

#[tokio::test]
async fn a_deadline_stops_the_search() {
    let settings = "[limits]\nmax_deadline_ms = 50\ncall_expansions = 100_000_000_000\nbatch_queries = 30_000";
    let server = Folder::new([("thicket.map", thicket(512))]).with_settings(settings).serve();
    let filter = Some(sphere(cell(256, 256), 200.0, Some(3.0)));
    // Minutes of work.
    let queries =
        vec![FindPathRequest { filter, ..FindPathRequest::new("thicket", cell(0, 0), cell(510, 510)) }; 20_000];
    let client = server.client().with_deadline(Duration::from_secs(3600));
    assert_refused(client.find_paths(queries).await, Code::DeadlineExceeded, "DEADLINE_EXCEEDED", "deadline");
    server.metric_reaches("waypost_calls_waiting", &[], 0.0).await;
}

#[tokio::test]
async fn bad_bytes_are_the_callers_error() {
    use tonic_types::StatusExt;
    let server = Folder::rooms().serve();
    let mut grpc = tonic::client::Grpc::new(crate::lifecycle::plain(&server).connect().await.unwrap());
    grpc.ready().await.unwrap();
    let path = "/waypost.v1.NavigationService/FindPath".parse().unwrap();
    let refusal = grpc
        .unary::<_, (), _>(tonic::Request::new(1.5_f32), path, tonic_prost::ProstCodec::default())
        .await
        .unwrap_err();
    assert_eq!(
        (refusal.code(), refusal.get_details_error_info().unwrap().reason.as_str()),
        (tonic::Code::InvalidArgument, "INVALID_FIELD")
    );

    let hollow = vec![FindPathRequest::default(); 200_000];
    assert_refused(server.client().find_paths(hollow).await, Code::InvalidArgument, "OVER_LIMIT", "too many items");
}
