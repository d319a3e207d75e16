//! The passenger controller of the client crate, on a simulated clock against the real service.

mod barge;
mod journey;

use std::collections::BTreeMap;
use std::net::TcpListener;

use futures_util::{StreamExt, stream};
use waypost_client::Client;

use self::journey::Journey;
use crate::harness::*;

const JOURNEYS: u64 = 1000;

/// A client whose server hangs up on every call.
fn cut_off_client() -> Client {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    Client::builder([address]).attempts(1).deadline(PATIENCE).build().unwrap()
}

#[tokio::test]
async fn a_thousand_troubled_journeys_keep_everyone_on_the_floor_and_start_no_exit_too_late() {
    let server = Folder::new([(barge::NAME, barge::obj())]).serve();
    let (client, cut_off) = (server.client(), cut_off_client());
    let journeys = stream::iter(0..JOURNEYS).map(|seed| Journey::new(seed).run(&client, &cut_off));
    let mut seen = BTreeMap::<_, u32>::new();
    for event in journeys.buffer_unordered(8).concat().await {
        *seen.entry(event).or_default() += 1;
    }
    println!("{seen:#?}");

    // A controller that gave no orders would be safe too.
    for (event, least) in [
        ("walk out", 1500),
        ("walk back", 1000),
        ("walk round an obstacle", 300),
        ("exit", 1000),
        ("exit without a walk", 10),
        ("exit with under a second to spare", 10),
        ("calm journey", 50),
        ("stop: departed", 20),
        ("stop: departing", 20),
        ("stop: combat", 20),
        ("stop: death", 5),
        ("stop: timeout", 5),
        ("stop: no time", 20),
        ("stop at the anchor, too late to exit", 5),
        ("stay: no time", 100),
        ("stay: no path", 20),
        ("stay: call failed", 100),
        ("stall over a departure and an arrival", 20),
        ("stall over a whole pause", 20),
        ("reply after the departure", 20),
    ] {
        let count = seen.get(event).copied().unwrap_or(0);
        assert!(count >= least, "{event:?} happened {count} times, which is fewer than {least}");
    }
}
