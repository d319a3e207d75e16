//! Flying along a path, a step at a time, with the state carried by the caller.
//!
//! An agent has two positions. The path position moves exactly along a clear path, so it cannot get stuck. The
//! visible position flies nose first after it, and is held near it by a soft corridor.

mod body;
mod course;
mod planner;
mod state;
#[cfg(test)]
mod tests;
mod tuning;

use std::num::NonZeroU32;

use glam::DVec3;
pub use state::{FlightState, FlightStatus};
pub use tuning::Tuning;

use self::body::Body;
use self::course::Course;
use self::planner::Planner;
use crate::budget::{Budget, Interrupted};
use crate::query::PathOutcome;
use crate::space::{Filter, Space};

/// The least time between plans for a moving target.
const REPATH_COOLDOWN_MS: u32 = 500;
/// The least that a target must move to earn a new plan.
const LEAST_TARGET_MOVE: f64 = 1.0;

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
    /// From the last call, or [`FlightState::at`] for a new flight.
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
    /// Its nose.
    pub forward: DVec3,
    /// Its top, which leans with the bank.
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
        flight.advance(f64::from(step_ms) / 1000.0, orders.face);
        flight.cooldown_ms = flight.cooldown_ms.saturating_sub(step_ms);
        samples.push(Sample {
            time_ms: u64::from(step) * u64::from(step_ms),
            position: flight.body.position,
            forward: flight.body.nose,
            up: flight.body.up(),
            path_position: flight.path_position,
        });
    }
    let remaining = flight.course.as_ref().map(Course::remaining);
    Ok(Flown {
        approaching: remaining.is_some_and(|remaining| remaining < tuning.braking_distance()),
        remaining_distance: remaining.unwrap_or_default(),
        remaining_turn_angle: orders.face.map_or(0.0, |face| flight.body.angle_to(face)),
        state: flight.suspend(),
        samples,
    })
}

/// An agent whose state has been checked.
struct Flight<'a> {
    planner: Planner<'a>,
    tuning: &'a Tuning,
    body: Body,
    /// Only while moving.
    course: Option<Course>,
    path_position: DVec3,
    path_speed: f64,
    direct: bool,
    planned_target: Option<DVec3>,
    cooldown_ms: u32,
    failure: Option<PathOutcome>,
}

impl Flight<'_> {
    /// Whether the course must be planned again, for a new map or a new obstacle.
    fn is_outdated(&self, stale: bool, budget: &mut Budget) -> Result<bool, FlightError> {
        let Some(course) = self.course.as_ref().filter(|_| !self.direct) else { return Ok(false) };
        if stale {
            return Ok(true);
        }
        require(self.planner.clears_solids(course, budget)?, "state.path", "passes through a solid")?;
        Ok(!self.planner.clears_obstacles(course, budget)?)
    }

    fn obey(&mut self, orders: &Orders, must_replan: bool, budget: &mut Budget) -> Result<(), Interrupted> {
        if orders.cancel {
            (self.course, self.planned_target, self.failure, self.cooldown_ms) = (None, None, None, 0);
        }
        let changes_mode = self.course.is_some() && self.direct != orders.direct;
        let is_under_way = |target| self.course.is_some() && self.planned_target == Some(target);
        match orders.destination {
            Some(target) if must_replan || changes_mode || !(orders.track_target || is_under_way(target)) => {
                self.plan(target, orders.direct, budget)
            }
            None if must_replan => {
                let target = self.planned_target.or(self.course.as_ref().map(Course::end));
                target.map_or(Ok(()), |target| self.plan(target, false, budget))
            }
            _ => Ok(()),
        }
    }

    /// Plans for a tracked target, if it is time to.
    fn track(&mut self, orders: &Orders, budget: &mut Budget) -> Result<(), Interrupted> {
        let (Some(target), true, None) = (orders.destination, orders.track_target, self.failure) else { return Ok(()) };
        // The default snap is two voxels.
        let two_voxels = self.planner.space.default_snap().radius;
        let moved = self.planned_target.map_or(f64::INFINITY, |planned| planned.distance(target));
        let is_due = if self.course.is_some() {
            self.cooldown_ms == 0 && moved > two_voxels.max(LEAST_TARGET_MOVE)
        } else {
            let reach = self.tuning.reached_distance.max(two_voxels / 4.0);
            let is_far = |point: DVec3| point.distance(self.path_position) > reach;
            // The agent may already be as near as a path can get to a target inside a solid.
            is_far(target) && (moved > 0.0 || orders.direct || self.planner.goal(target, budget)?.is_none_or(is_far))
        };
        if is_due {
            self.plan(target, orders.direct, budget)?;
            self.cooldown_ms = REPATH_COOLDOWN_MS;
        }
        Ok(())
    }

    fn plan(&mut self, target: DVec3, direct: bool, budget: &mut Budget) -> Result<(), Interrupted> {
        (self.planned_target, self.direct) = (Some(target), direct);
        let from = self.path_position;
        let plan = if direct { Ok(vec![from, target]).into() } else { self.planner.plan(from, target, budget)? };
        (self.failure, self.course) = (plan.failure, plan.points.map(Course::new));
        self.path_position = self.course.as_ref().map_or(self.path_position, Course::position);
        Ok(())
    }

    fn advance(&mut self, seconds: f64, face: Option<DVec3>) {
        let Self { tuning, body, .. } = self;
        match &mut self.course {
            Some(course) => {
                let angle = body.steer(course.ahead(tuning.look_ahead_distance) - body.position, tuning, seconds);
                let wanted = tuning.wanted_speed(angle, course.remaining());
                self.path_speed = tuning.ramp(self.path_speed, wanted, seconds);
                course.advance(self.path_speed * seconds);
                self.path_position = course.position();
                body.velocity = body.nose * tuning.ramp(body.velocity.length(), wanted, seconds);
                body.travel(self.path_position, tuning, seconds);
                let must_get_out =
                    !self.direct && course.remaining() > 0.0 && self.planner.filter.blocks(self.path_position);
                if course.remaining() <= tuning.reached_distance && !must_get_out {
                    self.course = None;
                }
            }
            None => {
                self.path_speed = tuning.ramp(self.path_speed, 0.0, seconds);
                body.coast(self.path_position, face, tuning, seconds);
            }
        }
    }
}
