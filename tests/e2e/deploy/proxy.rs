//! HAProxy in front of three replicas.

use std::cell::Cell;
use std::net::TcpStream;

use futures_util::future::{join, join_all};
use futures_util::{StreamExt, stream};
use rustix::process::Signal;
use waypost_client::api::*;
use waypost_client::{Client, ClientBuilder};

use super::programs::*;
use crate::harness::*;

/// Not a multiple of three, or taking turns would also keep each map on one replica.
const MAPS: usize = 25;

struct Fleet {
    proxy: Daemon,
    replicas: Vec<Server>,
    address: String,
    _folders: [Folder; 2],
}

impl Fleet {
    fn start(settings: &str) -> Self {
        let data = Folder::new((0..MAPS).map(|map| (format!("zone{map}.map"), grid(ROOMS)))).with_settings(settings);
        let replicas: Vec<_> = (0..3).map(|_| Server::on(data.path())).collect();
        let [address] = free_addresses().map(|address| address.to_string());
        let mut changes = vec![("127.0.0.1:50051".to_owned(), address.clone())];
        for (number, replica) in (1..).zip(&replicas) {
            let (name, admin_port) = (format!("waypost-{number}:50051"), replica.admin.rsplit_once(':').unwrap().1);
            changes.push((format!("{name} port 9464"), format!("{} port {admin_port}", replica.address)));
            changes.push((name, replica.address.clone()));
        }
        let home = Folder::new([("haproxy.cfg", substituted("haproxy.cfg", &changes))]);
        let mut proxy = Daemon::start(program("haproxy", &home).args(["-db", "-f", "haproxy.cfg"]));
        proxy.until(|_| TcpStream::connect(&address).map_err(|error| error.to_string()));
        Self { proxy, replicas, address, _folders: [data, home] }
    }

    fn client(&self) -> ClientBuilder {
        Client::builder([&self.address]).deadline(PATIENCE)
    }

    /// The maps that each replica has loaded.
    async fn loaded(&self) -> Vec<Vec<String>> {
        let loaded = async |replica: &Server| {
            let maps = list_maps(&replica.client()).await.maps;
            maps.into_iter().filter(|map| map.loaded).map(|map| map.name).collect()
        };
        join_all(self.replicas.iter().map(loaded)).await
    }

    fn calls(&self, method: &str) -> Vec<f64> {
        let label = format!("grpc_method=\"{method}\"");
        self.replicas.iter().map(|replica| replica.metric("grpc_server_started_total", &[&label])).collect()
    }

    /// Calls on every map without a pause, from before the first replica gets `signal` until after it has ended.
    async fn stop_one_under_load(&mut self, client: &Client, signal: Signal) {
        let (is_stopped, victim) = (Cell::new(false), self.replicas.remove(0));
        let load = async {
            while !is_stopped.get() {
                call_every_map(client).await;
            }
            call_every_map(client).await;
        };
        let stop = async {
            while victim.metric("waypost_path_outcomes_total", &[]) < 50.0 {
                tokio::time::sleep(POLL).await;
            }
            victim.signal(signal);
            victim.exit_status().await;
            is_stopped.set(true);
        };
        join(load, stop).await;
    }
}

fn query(map: usize) -> FindPathRequest {
    FindPathRequest::new(format!("zone{map}"), cell(0, 0), cell(6, 0))
}

async fn call_every_map(client: &Client) {
    for path in join_all((0..MAPS).map(|map| client.find_path(query(map)))).await {
        assert_eq!(path.unwrap().outcome, PathOutcome::Complete);
    }
}

#[tokio::test]
#[ignore = "needs haproxy"]
async fn each_map_stays_on_one_replica_and_other_calls_are_spread() {
    let fleet = Fleet::start("");
    for _ in 0..5 {
        let client = fleet.client().attempts(1).build().unwrap();
        join(call_every_map(&client), call_every_map(&client)).await;
        for _ in 0..6 {
            list_maps(&client).await;
        }
    }
    let spread = fleet.calls("ListMaps");
    assert!(spread.iter().all(|&calls| calls >= 5.0), "{spread:?}");
    let loaded = fleet.loaded().await;
    assert!(loaded.concat().len() == MAPS && loaded.iter().all(|maps| !maps.is_empty()), "{loaded:?}");
}

#[tokio::test]
#[ignore = "needs haproxy"]
async fn a_stream_is_answered_while_it_is_still_open() {
    let fleet = Fleet::start("");
    let (sender, mut queue) = tokio::sync::mpsc::unbounded_channel();
    let queries = stream::poll_fn(move |context| queue.poll_recv(context));
    let client = fleet.client().build().unwrap();
    let mut replies = client.stream_paths(queries).await.unwrap();
    for id in 0..3 {
        sender.send((id, query(0))).unwrap();
        let (answered, path) = tokio::time::timeout(PATIENCE, replies.next()).await.unwrap().unwrap().unwrap();
        assert_eq!((answered, path.unwrap().outcome), (id, PathOutcome::Complete));
    }
    drop(sender);
    assert!(replies.next().await.is_none());
}

#[tokio::test]
#[ignore = "needs haproxy"]
async fn a_busy_map_spills_over_to_the_other_replicas() {
    let fleet = Fleet::start("");
    let client = fleet.client().build().unwrap();
    // Streams that name a map stand in for slow calls.
    let mut open = Vec::new();
    for (count, replicas_in_use) in [(32, 1), (38, 3)] {
        while open.len() < count {
            open.push(client.stream_paths_on("zone0", stream::pending()).await.unwrap());
        }
        assert_eq!(fleet.calls("StreamPaths").iter().filter(|&&calls| calls > 0.0).count(), replicas_in_use);
    }
}

#[tokio::test]
#[ignore = "needs haproxy"]
async fn a_draining_replica_is_left_before_any_call_needs_a_retry() {
    let mut fleet = Fleet::start("connections.shutdown_delay_ms = 3000");
    let client = fleet.client().attempts(1).build().unwrap();
    fleet.stop_one_under_load(&client, Signal::TERM).await;
    let log = fleet.proxy.log();
    assert!(log.lines().any(|line| line.contains("by_map/one is DOWN") && line.contains("code: 503")), "{log}");
}

#[tokio::test]
#[ignore = "needs haproxy"]
async fn a_killed_replica_loses_no_call_and_only_its_own_maps_move() {
    let mut fleet = Fleet::start("");
    let client = fleet.client().build().unwrap();
    call_every_map(&client).await;
    let before = fleet.loaded().await;
    fleet.stop_one_under_load(&client, Signal::KILL).await;
    fleet.proxy.until(|proxy| proxy.log().find("by_map/one is DOWN").ok_or_else(|| "not noticed".to_owned()));
    call_every_map(&client).await;
    for (kept, now) in before[1..].iter().zip(fleet.loaded().await) {
        assert!(now.iter().all(|map| kept.contains(map) || before[0].contains(map)), "{before:?} became {now:?}");
    }
}
