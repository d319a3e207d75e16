//! A passenger walks to the demo's ferry, crosses on its deck and walks on. Start the server with
//! `cargo run --release`, then:
//!
//!     cargo run --example journey [ADDRESS]

use waypost_client::api::{self, LegKind, PathOutcome};
use waypost_client::glam::{Vec3, vec3};
use waypost_client::{Client, Error};

/// On the ferry, which lies with this side to the pier at both stops.
const GANGWAY: Vec3 = vec3(4.0, 4.5, 2.0);

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let client = Client::new(std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:50051".to_owned()))?;
    let request =
        api::PlanJourneyRequest::new(("harbour", vec3(20.0, 30.0, 2.0)), ("harbour", vec3(45.0, 315.0, 20.0)));
    let journey = client.call(request).await?;
    if journey.outcome() != PathOutcome::Complete {
        return Err(format!("there is no journey: {:?}", journey.outcome()).into());
    }

    // A game would use its own clock, less the ferry's phase.
    let mut now_ms = 0;
    for leg in &journey.legs {
        let to = Vec3::from(leg.to.as_ref().and_then(|to| to.position).unwrap_or_default());
        match leg.kind() {
            LegKind::Walk => say(now_ms, &format!("Walks through {} points to {to:.0}.", leg.points.len())),
            LegKind::Ship => now_ms = board(&client, leg, now_ms).await?,
            _ => say(now_ms, &format!("Takes {} to {to:.0}.", leg.link)),
        }
        now_ms += leg.duration_ms;
    }
    say(now_ms, "Arrives.");
    Ok(())
}

/// Waits at the pier, and finds a place on deck. Returns the time at which the ship leaves.
async fn board(client: &Client, leg: &api::Leg, now_ms: u64) -> Result<u64, Error> {
    let transport = leg.link.trim_start_matches("transport/").to_owned();
    let sample = async |at_ms: u64| {
        let times = Some(api::Times { at_ms: vec![at_ms], step_ms: None });
        client.call(api::SampleTransportRequest { transport: transport.clone(), times }).await
    };
    let route = sample(0).await?;
    let here = leg.from.as_ref().and_then(|from| from.position);
    let stop = route.stops.into_iter().find(|stop| stop.position == here).unwrap_or_default();
    let docks_ms = stop.arrival_ms + now_ms.saturating_sub(stop.arrival_ms).next_multiple_of(route.period_ms);
    say(now_ms, &format!("Waits for {}.", route.model));

    let api::TransportSample { pose, pause_remaining_ms, .. } = sample(docks_ms).await?.samples.remove(0);
    let walkers =
        vec![api::DeckWalker { id: "passenger".into(), position: Some(GANGWAY.into()), ..Default::default() }];
    let request = api::PlanDeckWalksRequest { transport, walkers, pose, pause_remaining_ms, ..Default::default() };
    match client.call(request).await?.plans.remove(0).world_points.pop() {
        Some(place) => say(docks_ms, &format!("Boards, and walks across the deck to {:.0}.", Vec3::from(place))),
        None => say(docks_ms, "Boards, and stays by the gangway."),
    }
    let leaves_ms = docks_ms + u64::from(pause_remaining_ms);
    say(leaves_ms, "The ferry sails.");
    Ok(leaves_ms)
}

fn say(time_ms: u64, news: &str) {
    println!("{:5.1} s  {news}", time_ms as f64 / 1000.0);
}
