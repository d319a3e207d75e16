//! Things that must not make memory grow.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use waypost_bench::grpc::{self, Rate, Server};
use waypost_bench::{at_least, at_most, data};
use waypost_client::api::{FindPathRequest, ListMapsRequest, PathShape};

use crate::MAP;

/// Calls go round eight maps, in a cache that holds half of them.
pub async fn cache() {
    let maps = [
        "Berlin_0_1024",
        "TheFrozenSea",
        "brc202d",
        "den520d",
        "icecrown",
        "maze512-8-0",
        "random512-10-0",
        "scene_mp_2p_01",
    ];
    let roomy = Server::waypost(&data("movingai"), &[]);
    for map in maps {
        roomy.index(map).await;
    }
    let listed = roomy.client().call(ListMapsRequest::default()).await.expect("a list").maps;
    let (working_set, largest) =
        listed.iter().fold((0, 0), |(sum, most), map| (sum + map.memory_bytes, map.memory_bytes.max(most)));
    let mebibytes = (working_set / 2).max(largest).div_ceil(1 << 20);
    drop(roomy);

    let server = Server::waypost(&data("movingai"), &["--cache-mib", &mebibytes.to_string()]);
    let (client, scenarios) = (server.client(), maps.map(grpc::scenario));
    let (calls, wrong, fullest) = (Cell::new(0), Cell::new(0), Cell::new(0.0_f64));
    let call = async |number: usize| {
        // Long enough on one map for it to be indexed.
        let scenario = &scenarios[number / 2000 % maps.len()];
        let (query, optimal) = &scenario[number % scenario.len()];
        let path = client.find_path(FindPathRequest { shape: PathShape::Grid.into(), ..query.clone() }).await;
        wrong.set(
            wrong.get() + u32::from(!path.is_ok_and(|path| (path.length - optimal).abs() < 0.02 + 1e-5 * optimal)),
        );
        if number.is_multiple_of(500) {
            fullest.set(fullest.get().max(server.metric("waypost_cache_bytes", "")));
        }
        calls.replace(calls.get() + 1)
    };
    let mut resident = Vec::new();
    for _ in 0..3 {
        Rate::of(&server, 8, Duration::from_secs(8), &call).await;
        resident.push(server.memory().resident.round());
    }
    println!("{} MiB of maps in a cache of {mebibytes} MiB; resident memory {resident:?} MB", working_set >> 20);
    at_least("evictions", server.metric("waypost_cache_evictions_total", ""), 1.0);
    at_most(&format!("of {} lengths, wrong", calls.get()), wrong.get().into(), 0.0);
    at_most("the fullest cache over its bound", fullest.get() / (mebibytes << 20) as f64, 1.1);
}

pub async fn connections() {
    let server = Server::waypost(&data("movingai"), &[]);
    server.index(MAP).await;
    let (query, mut resident) = (&grpc::scenario(MAP)[0].0, Vec::new());
    for _ in 0..5 {
        let visit = async |_| drop(server.client().find_path(query.clone()).await.expect("an answer"));
        stream::iter(0..2000).for_each_concurrent(20, visit).await;
        resident.push(server.memory().resident);
    }
    println!("resident memory after each 2,000 connections: {resident:.1?} MB");
    at_most("memory after 10,000 over after 2,000", resident[4] / resident[0], 1.1);
}

/// A client that sends queries as fast as they are taken, and reads no reply.
pub async fn unread() {
    let server = Server::waypost(&data("movingai"), &[]);
    server.index(MAP).await;
    let (query, taken) = (grpc::scenario(MAP).swap_remove(0).0, Arc::new(AtomicU64::new(0)));
    let counter = taken.clone();
    let queries =
        stream::repeat_with(move || (counter.fetch_add(1, Ordering::Relaxed), query.clone())).take(10_000_000);
    let mut seen = vec![(0, server.memory().resident)];
    let _unread = server.client().stream_paths(queries).await.expect("a stream");
    for _ in 0..2 {
        tokio::time::sleep(Duration::from_secs(3)).await;
        seen.push((taken.load(Ordering::Relaxed), server.memory().resident));
    }
    println!("queries sent and resident MB, at 0, 3 and 6 s: {seen:.1?}");
    at_most("queries sent in the last 3 s", (seen[2].0 - seen[1].0) as f64, 0.0);
    at_most("memory at 6 s over at 3 s", seen[2].1 / seen[1].1, 1.02);
}
