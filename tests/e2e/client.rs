//! The client crate's deadlines, retries and failover.

use std::net::TcpListener;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::stream;
use waypost_client::api::*;
use waypost_client::{Client, Code};

use crate::harness::*;

fn query() -> FindPathRequest {
    FindPathRequest::new("rooms", cell(0, 0), cell(3, 3))
}

fn started(server: &Server) -> f64 {
    server.metric("grpc_server_started_total", &[r#"grpc_method="FindPath""#])
}

#[tokio::test]
async fn a_server_that_never_answers_costs_only_the_deadline() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let client =
        Client::new(silent.local_addr().unwrap().to_string()).unwrap().with_deadline(Duration::from_millis(50));
    assert_eq!(client.find_path(query()).await.unwrap_err().code(), Code::DeadlineExceeded);
}

#[tokio::test]
async fn a_hung_replica_is_passed_over() {
    let (server, hung) = (Folder::rooms().serve(), TcpListener::bind("127.0.0.1:0").unwrap());
    let client = Client::builder([server.address.clone(), hung.local_addr().unwrap().to_string()]).build().unwrap();
    // One of any two calls meets it.
    let hurried = client.with_deadline(Duration::from_secs(2));
    assert!(join_all([(); 2].map(|()| hurried.find_path(query()))).await.iter().any(Result::is_err));
    let results = join_all([(); 20].map(|()| hurried.find_path(query()))).await;
    assert!(results.iter().filter(|result| result.is_ok()).count() >= 19);
}

#[tokio::test]
async fn an_unreachable_server_is_named() {
    let address = Folder::rooms().serve().address.clone();
    let error = Client::builder([&address]).attempts(2).build().unwrap().find_path(query()).await.unwrap_err();
    assert_eq!(error.code(), Code::Unavailable);
    assert!(error.message().starts_with(&address), "{error}");
}

#[tokio::test]
async fn overload_is_retried_and_a_bad_request_is_not() {
    let server = Folder::rooms().with_settings("limits.calls = 2").serve();
    let client =
        Client::builder([&server.address]).attempts(3).backoff(Duration::ZERO, Duration::ZERO).build().unwrap();
    assert_eq!(
        client.find_path(FindPathRequest { goal: None, ..query() }).await.unwrap_err().code(),
        Code::InvalidArgument
    );
    assert_eq!(started(&server), 1.0);

    server.metric_reaches("waypost_calls_in_flight", &[], 0.0).await;
    let _full = join_all([(); 2].map(|()| client.stream_paths(stream::pending()))).await;
    assert_eq!(client.find_path(query()).await.unwrap_err().code(), Code::ResourceExhausted);
    assert_eq!(started(&server), 4.0);
}

#[cfg(unix)]
#[tokio::test]
async fn stopping_one_of_three_replicas_loses_no_call() {
    use rustix::process::Signal;
    for signal in [Signal::TERM, Signal::KILL] {
        let folder = Folder::rooms();
        let servers = [(); 3].map(|()| Server::on(folder.path()));
        let client = Client::builder(servers.iter().map(|server| &server.address)).deadline(PATIENCE).build().unwrap();
        let caller = async |number| {
            for call in 0..60 {
                if (number, call) == (0, 20) {
                    assert!(servers.iter().all(|server| started(server) > 0.0));
                    servers[1].signal(signal);
                }
                assert_eq!(client.find_path(query()).await.unwrap().outcome, PathOutcome::Complete);
            }
        };
        join_all((0..16).map(caller)).await;
    }
}

#[tokio::test]
async fn calls_go_on_across_connections_that_reach_their_age() {
    let server = Folder::rooms().with_settings("connections.max_age_ms = 20").serve();
    let client = Client::builder([&server.address]).deadline(PATIENCE).build().unwrap();
    let began = std::time::Instant::now();
    let caller = async || {
        while began.elapsed() < Duration::from_millis(300) {
            client.find_path(query()).await.unwrap();
        }
    };
    join_all((0..8).map(|_| caller())).await;
    assert_eq!(server.metric("waypost_panics_total", &[]), 0.0);
}
