//! The viewer's routes. `tests/viewer` drives its page in a browser.

use crate::harness::*;

const QUERY: &str = r#"{"map": "rooms", "start": {"x": 0.5, "z": 0.5}, "goal": {"x": 3.5, "z": 0.5}}"#;
const DATA_ROUTES: [&str; 4] = ["layout", "tile", "floor", "places"];

#[test]
fn its_calls_obey_the_same_tokens_and_limits_and_are_counted() {
    let settings = "limits.coordinate = 100\n[auth]\ntokens = ['bot']\nadmin_tokens = ['boss']\nopen_metrics = true";
    let server = Folder::rooms().with_settings(settings).serve();
    let call = |method, token, body: &str| server.post(method, token, "application/json", body);
    let (status, reply) = call("FindPath", "bot", QUERY);
    assert!(status == 200 && reply.contains(r#""length":3.0"#), "{reply}");
    assert_eq!(server.metric("grpc_server_handled_total", &[r#"grpc_method="FindPath""#]), 1.0);

    assert_eq!(call("FindPath", "wrong", QUERY).0, 401);
    assert_eq!(call("ReloadMaps", "boss", "{}").0, 404);
    assert!(call("FindPath", "bot", &QUERY.replace("3.5", "350")).1.contains("goal has a coordinate beyond 100"));
    assert_eq!([call("FindPath", "bot", "{").0, call("StreamPaths", "bot", "{}").0], [400, 404]);
    assert_eq!(server.post("FindPath", "bot", "text/plain", QUERY).0, 400);

    assert_eq!(server.get("/", None).0, 200);
    for route in DATA_ROUTES.map(|route| format!("/viewer/data/{route}?map=rooms&pixel=1")) {
        assert_eq!(
            [None, Some("wrong"), Some("bot")].map(|token| server.get(&route, token).0),
            [401, 401, 200],
            "{route}"
        );
    }
    assert_eq!(server.get("/viewer/data/tile?map=rooms&pixel=NaN", Some("bot")).0, 400);
    assert_eq!(server.get("/viewer/data/tile?map=../rooms", Some("bot")).0, 404);
}

#[test]
fn an_open_viewer_answers_only_at_a_plain_address_and_can_be_turned_off() {
    let server = Folder::rooms().serve();
    let status = |host| server.http(&format!("GET /viewer/data/layout?map=rooms HTTP/1.0\r\nHost: {host}\r\n\r\n")).0;
    assert_eq!(["localhost:9464", "127.0.0.1:9464", "[::1]:9464", "other.example"].map(status), [200, 200, 200, 400]);

    let server = Folder::rooms().with_settings("viewer = false").serve();
    assert_eq!(
        ["/", "/viewer/data/layout?map=rooms", "/metrics"].map(|route| server.get(route, None).0),
        [404, 404, 200]
    );
}
