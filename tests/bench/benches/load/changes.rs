//! Calls that go on while data is replaced, replicas stop and maps load.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use rustix::process::Signal;
use waypost_bench::grpc::{self, Rate, Server};
use waypost_bench::{at_least, at_most, data, read};
use waypost_client::api::{FindPathRequest, PathShape, ReloadMapsRequest};
use waypost_client::{Client, Code};

use crate::MAP;

/// A real map and the same with its trees felled take turns, so that a length tells which one answered.
pub async fn reloads() {
    const SWAPPED: &str = "den520d";
    let (folder, wooded) = (tempfile::tempdir().expect("a folder"), read(&format!("movingai/{SWAPPED}.map")));
    let felled: Vec<u8> = wooded.iter().map(|&letter| if letter == b'T' { b'.' } else { letter }).collect();
    let install = |bytes| std::fs::write(folder.path().join(format!("{SWAPPED}.map")), bytes).expect("a file");
    install(&wooded);
    let server = Server::waypost(folder.path(), &["--preload", SWAPPED]);
    let (client, queries) = (server.client(), grpc::scenario(SWAPPED));
    let query = |number: usize| FindPathRequest { shape: PathShape::Grid.into(), ..queries[number % 50].0.clone() };

    let (done, calls, lost, mixed) = (Cell::new(false), Cell::new(0), Cell::new(0), Cell::new(0));
    let lengths = RefCell::new(BTreeMap::new());
    let caller = async |_| {
        while !done.get() {
            let number = calls.replace(calls.get() + 1);
            match client.find_path(query(number)).await {
                Ok(path) => {
                    let known = *lengths.borrow_mut().entry((path.map_version, number % 50)).or_insert(path.length);
                    mixed.set(mixed.get() + u32::from((known - path.length).abs() > 0.01));
                }
                Err(_) => lost.set(lost.get() + 1),
            }
        }
    };
    let reloader = async {
        for bytes in [&felled, &wooded].repeat(50) {
            install(bytes);
            assert_eq!(client.call(ReloadMapsRequest::default()).await.expect("a reload").updated, [SWAPPED]);
        }
        done.set(true);
    };
    tokio::join!(join_all((0..32).map(caller)), reloader);
    println!("{} calls during 100 reloads, with {} pairs of version and query", calls.get(), lengths.borrow().len());
    at_most("calls lost", lost.get().into(), 0.0);
    at_most("answers that disagree with their version", mixed.get().into(), 0.0);
}

pub async fn replicas() {
    for (name, signal) in [("SIGTERM", Signal::TERM), ("SIGKILL", Signal::KILL)] {
        let servers = [(); 3].map(|()| Server::waypost(&data("movingai"), &["--preload", MAP]));
        let client = Client::builder(servers.iter().map(|server| &server.address)).build().expect("addresses");
        let (queries, calls, lost) = (grpc::scenario(MAP), Cell::new(0), Cell::new(0));
        let call = async |number: usize| {
            let failed = client.find_path(queries[number % queries.len()].0.clone()).await.is_err();
            lost.set(lost.get() + u32::from(failed));
            calls.replace(calls.get() + 1)
        };
        let stop = async {
            tokio::time::sleep(Duration::from_secs(2)).await;
            servers[1].signal(signal);
        };
        tokio::join!(Rate::of(&servers[0], 64, Duration::from_secs(6), call), stop);
        at_most(&format!("of {} calls, lost to {name}", calls.get()), lost.get().into(), 0.0);
    }
}

/// Callers that give up long before `world` has loaded, and do not call again.
pub async fn cold() {
    let server = Server::waypost(&data("perfect-world"), &[]);
    let client = server.client().with_deadline(Duration::from_millis(30));
    let results = join_all((0..200).map(|_| client.heights("world", glam::Vec3::ZERO))).await;
    let gave_up =
        results.iter().filter(|result| result.as_ref().is_err_and(|error| error.code() == Code::DeadlineExceeded));
    at_least("callers that gave up", gave_up.count() as f64, 200.0);
    tokio::time::sleep(Duration::from_secs(5)).await;
    at_most("loads", server.metric("waypost_load_seconds_count", r#"kind="map""#), 1.0);
    at_least("loads that finished", server.metric("waypost_loads_total", r#"kind="map",result="loaded""#), 1.0);
}
