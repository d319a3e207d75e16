//! Ten passengers cross on the demo's ferry, on a simulated clock. Start the server with `cargo run --release`, then:
//!
//!     cargo run --example ferry [ADDRESS]

use std::collections::HashMap;
use std::time::Duration;

use waypost_client::deck::{Action, Controller, Options, Passenger, Reason, Status};
use waypost_client::glam::{Vec3, vec3};
use waypost_client::{Client, Error};

const PASSENGERS: u64 = 10;
const NEAR_GANGWAY: Vec3 = vec3(4.0, -4.5, 2.0);
const FAR_GANGWAY: Vec3 = vec3(4.0, 4.5, 2.0);
const EXIT: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(100);

// The timetable, in ticks.
const DEPARTS: u32 = 200;
const ARRIVES: u32 = 600;
const DEPARTS_AGAIN: u32 = 850;
const BOARDING_INTERVAL: u32 = 10;
const FIGHTER: u64 = 4;
const FIGHT: std::ops::Range<u32> = 615..660;
const STALL: std::ops::Range<u32> = 625..640;

/// The game's part: moving a passenger along a path.
struct Walk {
    points: Vec<Vec3>,
    began: Duration,
    duration: Duration,
}

impl Walk {
    fn length(&self) -> f32 {
        self.points.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
    }

    fn position(&self, now: Duration) -> Vec3 {
        let mut left = self.length() * (now - self.began).div_duration_f32(self.duration);
        for leg in self.points.windows(2) {
            let length = leg[0].distance(leg[1]);
            if left < length {
                return leg[0].lerp(leg[1], left / length);
            }
            left -= length;
        }
        self.points[self.points.len() - 1]
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let client = Client::new(std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:50051".to_owned()))?;
    let mut options = Options::default();
    options.seed = Some(1);
    let mut ferry = Controller::new("Ferry.wmo.vmo", options);
    let (mut aboard, mut walks, mut ashore) = (Vec::<Passenger>::new(), HashMap::<u64, Walk>::new(), 0);

    for tick in (0..=DEPARTS_AGAIN).filter(|tick| !STALL.contains(tick)) {
        let now = TICK * tick;
        let say = |news: &str| println!("{:5.1} s  {news}", now.as_secs_f32());
        match tick {
            0 => say("The ferry is at the near dock for 20 s."),
            DEPARTS => say("The ferry sails. Everyone stands still."),
            ARRIVES => say("The ferry is at the far dock for 25 s."),
            DEPARTS_AGAIN => say(&format!("The ferry sails again. {ashore} of {PASSENGERS} passengers are ashore.")),
            _ if tick == STALL.end => say("The game server wakes from a stall of 1.5 s."),
            _ => {}
        }

        let next = u64::from(tick / BOARDING_INTERVAL) + 1;
        if tick % BOARDING_INTERVAL == 0 && next <= PASSENGERS {
            aboard.push(Passenger::new(next, NEAR_GANGWAY, FAR_GANGWAY, EXIT));
        }
        for passenger in &mut aboard {
            passenger.position = walks.get(&passenger.id).map_or(passenger.position, |walk| walk.position(now));
            passenger.status = match tick {
                _ if passenger.id == FIGHTER && FIGHT.contains(&tick) => Status::InCombat,
                ..ARRIVES => Status::Riding,
                _ => Status::Leaving,
            };
        }

        let departure = if tick < ARRIVES { DEPARTS } else { DEPARTS_AGAIN };
        let update = ferry.update(now, TICK * departure.saturating_sub(tick), &aboard);
        for call in update.calls {
            // A game would spawn this. A simulated clock can wait.
            call.send(&client).await;
        }
        for order in update.orders {
            let id = order.passenger;
            match order.action {
                Action::Walk { points, duration, .. } => {
                    let walk = Walk { points, began: now, duration };
                    let (length, end) = (walk.length(), walk.position(now + duration));
                    let errand = if tick < ARRIVES { "boards and walks" } else { "heads for the gangway:" };
                    say(&format!("Passenger {id} {errand} {length:.1} m to ({:.1}, {:.1}).", end.x, end.y));
                    walks.insert(id, walk);
                }
                Action::Stop(reason) => {
                    say(&format!("Passenger {id} stops: {reason}."));
                    walks.remove(&id);
                }
                Action::Exit => {
                    say(&format!("Passenger {id} steps ashore."));
                    aboard.retain(|passenger| passenger.id != id);
                    ashore += 1;
                }
                Action::Stay(Reason::CallFailed(error)) => return Err(error),
                Action::Stay(reason) => say(&format!("Passenger {id} stays: {reason}.")),
                _ => {}
            }
        }
    }
    Ok(())
}
