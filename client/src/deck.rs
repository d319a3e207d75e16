//! A controller for passengers of ships and other transports: it spreads them out after boarding, and gets them off
//! in time or not at all.
//!
//! Keep one [`Controller`] for each vehicle, and tell it on every tick who is aboard. It answers at once, with
//! [`Order`]s for the game to carry out and [`Call`]s to run in the background. Positions are local to the model.
//!
//! ```no_run
//! use std::time::{Duration, Instant};
//!
//! use waypost_client::Client;
//! use waypost_client::deck::{Action, Controller, Options, Passenger};
//! use waypost_client::glam::vec3;
//!
//! # async fn sail(pause_remaining: impl Fn() -> Duration) -> Result<(), waypost_client::Error> {
//! let (client, started) = (Client::new("127.0.0.1:50051")?, Instant::now());
//! let mut ferry = Controller::new("Ferry.wmo.vmo", Options::default());
//! let gangway = vec3(4.0, 4.5, 2.0);
//! let aboard = [Passenger::new(7, gangway, gangway, Duration::from_secs(3))];
//! loop {
//!     // The game moves its passengers first, and sets `Status::Leaving` at their destination.
//!     let update = ferry.update(started.elapsed(), pause_remaining(), &aboard);
//!     for call in update.calls {
//!         tokio::spawn(call.send(&client));
//!     }
//!     for order in update.orders {
//!         match order.action {
//!             Action::Walk { points, duration, .. } => println!("follow {points:?} in {duration:?}"),
//!             Action::Stop(reason) => println!("stand still: {reason}"),
//!             Action::Exit => println!("step ashore"),
//!             _ => {}
//!         }
//!     }
//!     tokio::time::sleep(Duration::from_millis(100)).await;
//! }
//! # }
//! ```

mod call;
mod controller;
mod options;
mod order;
mod passenger;
mod rider;
#[cfg(test)]
mod tests;
mod time;

pub use self::call::Call;
pub use self::controller::{Controller, Update};
pub use self::options::Options;
pub use self::order::{Action, Order, Reason};
pub use self::passenger::{Passenger, Status};
