//! Starting, being watched and stopping.

use std::net::TcpListener;

use futures_util::{StreamExt, stream};
use tonic::transport::Endpoint;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use waypost_client::Code;
use waypost_client::api::*;

use crate::harness::*;

fn query() -> FindPathRequest {
    FindPathRequest::new("rooms", cell(0, 0), cell(3, 3))
}

pub(crate) async fn health(endpoint: Endpoint) -> ServingStatus {
    let mut client = HealthClient::new(endpoint.connect().await.unwrap());
    client.check(HealthCheckRequest::default()).await.unwrap().into_inner().status()
}

pub(crate) fn plain(server: &Server) -> Endpoint {
    format!("http://{}", server.address).parse().unwrap()
}

fn failure(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_bad_start_names_its_cause() {
    assert!(failure(waypost().args(["--data", "no/such/folder"])).contains("no/such/folder"));
    let folder = Folder::rooms().with_settings("\n[limits]\nbatch = 1");
    assert!(
        failure(waypost().arg("--data").arg(folder.path())).contains("waypost.toml: line 3: unknown field `batch`")
    );

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let mut command = bare_waypost();
    assert!(failure(command.args(["--listen", &address])).contains(&format!("cannot listen on {address}")));
}

#[test]
fn a_flag_overrides_a_variable_which_overrides_the_file() {
    let folder = Folder::rooms().with_settings("cache_mib = 1");
    let capacity = |command: &mut std::process::Command| {
        Server::start(command.env("WAYPOST_DATA", folder.path())).metric("waypost_cache_capacity_bytes", &[])
            / 1048576.0
    };
    assert_eq!(capacity(&mut waypost()), 1.0);
    assert_eq!(capacity(waypost().env("WAYPOST_CACHE_MIB", "2")), 2.0);
    assert_eq!(capacity(waypost().env("WAYPOST_CACHE_MIB", "2").args(["--cache-mib", "3"])), 3.0);
}

#[tokio::test]
async fn readiness_waits_for_the_preload_and_liveness_does_not() {
    // A database that does not answer holds up the preload.
    let (folder, silent) = (Folder::rooms(), TcpListener::bind("127.0.0.1:0").unwrap());
    let database = format!("mysql://bot@{}/world", silent.local_addr().unwrap());
    let mut command = waypost();
    command.arg("--data").arg(folder.path()).args(["--preload", "rooms"]).env("WAYPOST_PATROL_DATABASE", database);
    let server = Server::spawn(&mut command);
    assert_eq!([server.get("/healthz", None).0, server.get("/readyz", None).0], [200, 503]);
    assert_eq!(health(plain(&server)).await, ServingStatus::NotServing);

    drop(silent);
    server.logged("ready");
    assert_eq!(server.get("/readyz", None).0, 200);
    assert!(list_maps(&server.client()).await.maps[0].indexed);
    assert_eq!(health(plain(&server)).await, ServingStatus::Serving);
}

#[tokio::test]
async fn calls_are_counted_by_code_and_timed() {
    let server = Folder::rooms().serve();
    let method = r#"grpc_method="FindPath""#;
    for map in ["rooms", "rooms", "a-stranger's-text"] {
        let _ = server.client().find_path(FindPathRequest { map: map.into(), ..query() }).await;
    }
    server.metric_reaches("grpc_server_handled_total", &[method, r#"grpc_code="OK""#], 2.0).await;
    server.metric_reaches("grpc_server_handled_total", &[method, r#"grpc_code="NotFound""#], 1.0).await;
    assert_eq!(server.metric("grpc_server_started_total", &[method]), 3.0);
    assert_eq!(server.metric("grpc_server_handling_seconds_bucket", &[method, r#"le="+Inf""#]), 3.0);
    assert_eq!(server.metric("waypost_cache_lookups_total", &[r#"kind="map""#, r#"result="hit""#]), 1.0);
    assert!(server.metric("waypost_cache_bytes", &[]) > 0.0);
    assert!(!server.get("/metrics", None).1.contains("stranger"));
}

#[tokio::test]
async fn a_call_is_logged_under_its_request_id() {
    let server = Server::start(waypost().args(["--log-level", "debug"]));
    let mut request = tonic::Request::new(HealthCheckRequest { service: "unknown".into() });
    request.metadata_mut().insert("x-request-id", "bot-7".parse().unwrap());
    let status = HealthClient::new(plain(&server).connect().await.unwrap()).check(request).await.unwrap_err();
    assert_eq!(status.metadata().get("x-request-id").unwrap(), "bot-7");
    let line = server.logged_where(|line| line["request_id"] == "bot-7");
    assert_eq!((&line["method"], &line["code"]), (&"Check".into(), &"NotFound".into()));
}

#[tokio::test]
async fn a_full_server_sheds_calls_and_still_answers_health() {
    let server = Folder::rooms().with_settings("limits.calls = 2").serve();
    let client = server.client();
    let open = async || client.stream_paths(stream::pending()).await.unwrap();
    let streams = [open().await, open().await];
    assert_refused(client.find_path(query()).await, Code::ResourceExhausted, "OVERLOADED", "in flight");
    assert_eq!(health(plain(&server)).await, ServingStatus::Serving);
    assert_eq!(server.metric("waypost_shed_total", &[]), 1.0);

    drop(streams);
    server.metric_reaches("waypost_calls_in_flight", &[], 0.0).await;
    assert!(server.client().find_path(query()).await.is_ok());
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_ends_streams_and_exits_cleanly_despite_idle_peers() {
    let server = Folder::rooms().with_settings("connections.drain_ms = 3_600_000").serve();
    let _silent = std::net::TcpStream::connect(&server.address).unwrap();
    let mut watcher = HealthClient::new(plain(&server).connect().await.unwrap());
    let mut watch = watcher.watch(HealthCheckRequest::default()).await.unwrap().into_inner();
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
    let mut replies =
        server.client().stream_paths(stream::iter([(1, query())]).chain(stream::pending())).await.unwrap();
    assert_eq!(replies.next().await.unwrap().unwrap().0, 1);

    server.signal(rustix::process::Signal::TERM);
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
    assert_refused(replies.next().await.unwrap(), Code::Unavailable, "SHUTTING_DOWN", "shutting down");
    assert!(server.exit_status().await.success());
}

#[cfg(unix)]
#[tokio::test]
async fn a_unix_socket_is_served_replaced_when_stale_and_removed_on_exit() {
    let (folder, run) = (Folder::rooms(), tempfile::tempdir().unwrap());
    let path = run.path().join("grpc.sock");
    let address = format!("unix:{}", path.display());
    let command = || {
        let mut command = bare_waypost();
        command.args(["serve", "--listen", &address, "--admin-listen", "127.0.0.1:0", "--data"]).arg(folder.path());
        command
    };
    std::fs::write(&path, "precious").unwrap();
    assert!(failure(&mut command()).contains("not a socket"));
    assert_eq!(std::fs::read(&path).unwrap(), b"precious");
    std::fs::remove_file(&path).unwrap();

    let killed = Server::start(&mut command());
    assert!(failure(&mut command()).contains(&format!("cannot listen on {address}")));
    assert!(killed.client().find_path(query()).await.is_ok());
    drop(killed);
    assert!(path.exists());

    let server = Server::start(&mut command());
    let listed = bare_waypost().args(["maps", "--server", &address]).output().unwrap();
    assert!(String::from_utf8_lossy(&listed.stdout).contains("rooms"), "{listed:?}");
    server.signal(rustix::process::Signal::TERM);
    assert!(server.exit_status().await.success());
    assert!(!path.exists());
}

#[tokio::test]
async fn a_watch_on_an_unknown_service_says_so_and_stays_open() {
    let server = Folder::rooms().serve();
    let mut client = HealthClient::new(plain(&server).connect().await.unwrap());
    let mut watch = client.watch(HealthCheckRequest { service: "unknown".into() }).await.unwrap().into_inner();
    assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::ServiceUnknown);
    // An ending would have arrived before this later reply on the same connection.
    client.check(HealthCheckRequest::default()).await.unwrap();
    assert!(futures_util::FutureExt::now_or_never(watch.message()).is_none());
}
