//! Flying along a path, a step at a time, with the state carried by the caller.
//!
//! An agent has two positions. The path position moves exactly along a clear path, so it cannot get stuck. The
//! visible position flies nose first after it, and is held near it by a soft corridor.

mod body;
mod course;
mod flight;
mod planner;
mod state;
#[cfg(test)]
mod tests;
mod tuning;

use std::num::NonZeroU32;

use glam::DVec3;
pub use state::{FlightState, FlightStatus};
pub use tuning::Tuning;

use self::flight::Flight;
use crate::budget::{Budget, Interrupted};
use crate::space::{Filter, Space};

/// Why an agent was not flown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlightError {
    /// Something that the caller sent is wrong.
    #[error("{field} {problem}")]
    Invalid {
        /// Its name within the agent, such as `state.path` or `tuning.speed`.
        field: &'static str,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// Nobody is waiting for the answer any more.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
}

fn require(holds: bool, field: &'static str, problem: &'static str) -> Result<(), FlightError> {
    holds.then_some(()).ok_or(FlightError::Invalid { field, problem })
}

/// What the caller wants of one agent. The default carries on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Orders {
    /// Where to fly.
    pub destination: Option<DVec3>,
    /// The destination is where a moving target is now, so it earns a new plan only now and then.
    pub track_target: bool,
    /// Flies straight to the destination, with no search and no check.
    pub direct: bool,
    /// Drops the path and the target, and coasts to a stop. It comes before any destination.
    pub cancel: bool,
    /// A direction to turn to, while not following a path.
    pub face: Option<DVec3>,
}

impl Orders {
    fn check(&self) -> Result<(), FlightError> {
        require(self.destination.is_none_or(DVec3::is_finite), "destination", "must be finite")?;
        require(self.destination.is_some() || !self.track_target, "track_target", "needs a destination")?;
        require(self.destination.is_some() || !self.direct, "direct", "needs a destination")?;
        require(self.face.is_none_or(|face| face.try_normalize().is_some()), "face", "must be a direction")
    }
}

/// One agent of a call, as the caller sent it. [`fly`] checks every part.
#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    /// From the last call, or at rest with no path for a new flight.
    pub state: FlightState,
    /// Whether the state comes from another version of the map, so that its path must be planned again.
    pub stale: bool,
    /// What to do.
    pub orders: Orders,
    /// How it flies.
    pub tuning: Tuning,
}

/// How much time a call covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Steps {
    /// The length of each.
    pub step_ms: NonZeroU32,
    /// How many. The caller limits it, since each makes a sample.
    pub count: u32,
}

/// An agent at the end of one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// Since the start of the call.
    pub time_ms: u64,
    /// Where to draw it.
    pub position: DVec3,
    /// The direction of its nose.
    pub forward: DVec3,
    /// The direction of its top, which leans with the bank.
    pub up: DVec3,
    /// Where it is on its path.
    pub path_position: DVec3,
}

/// An agent after a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Flown {
    /// To send with the next call. It tells the status and the failure.
    pub state: FlightState,
    /// Whether it is moving and within its braking distance of the end.
    pub approaching: bool,
    /// Along the path; 0 without one.
    pub remaining_distance: f64,
    /// Radians from its nose to [`Orders::face`]; 0 without one.
    pub remaining_turn_angle: f64,
    /// One for each step.
    pub samples: Vec<Sample>,
}

/// Checks `agent`, carries out its orders and advances it by `steps`.
pub fn fly(
    space: &dyn Space,
    agent: &Agent,
    steps: Steps,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Flown, FlightError> {
    let Agent { state, stale, orders, tuning } = agent;
    tuning.check()?;
    orders.check()?;
    let mut flight = Flight::resume(space, filter, tuning, state)?;
    let must_replan = !orders.cancel && flight.is_outdated(*stale, budget)?;
    flight.obey(orders, must_replan, budget)?;
    if steps.count == 0 {
        flight.track(orders, budget)?;
    }

    let step_ms = steps.step_ms.get();
    let mut samples = Vec::new();
    for step in 1..=steps.count {
        budget.tick(3)?;
        flight.track(orders, budget)?;
        flight.advance(step_ms, orders.face);
        samples.push(flight.sample(u64::from(step) * u64::from(step_ms)));
    }
    Ok(flight.finish(orders.face, samples))
}
